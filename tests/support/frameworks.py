"""Asks a proxy through LangChain or LiteLLM, and prints the text and the verdict that each way of asking gives.

It runs in a process of its own, because both libraries read their network settings when they are imported.
"""

import json
import os
import sys

OFFLINE = {
    "LITELLM_MODE": "PRODUCTION",  # reads no .env file
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
    "LITELLM_LOCAL_AUTOROUTER_PRESETS": "True",
    "LITELLM_LOCAL_BLOG_POSTS": "True",
    "LITELLM_LOCAL_POLICY_TEMPLATES": "True",
    "LANGSMITH_TRACING_V2": "false",
    "LANGSMITH_TRACING": "false",
    "LANGCHAIN_TRACING_V2": "false",
    "HF_HUB_OFFLINE": "1",
    "NO_PROXY": "*",
    "no_proxy": "*",
}
QUESTION = [{"role": "user", "content": "Say Cusco"}]


def stay_on_loopback(event, arguments):
    """End the process before it looks up or connects to any other address."""
    if event in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = arguments[0]
    elif event in ("socket.connect", "socket.sendto"):
        host = arguments[1][0]
    else:
        return
    if host not in ("127.0.0.1", b"127.0.0.1"):
        print(f"{event} for {host}", file=sys.stderr, flush=True)
        os._exit(3)


def langchain(url):
    import httpx2
    from langchain_openai import ChatOpenAI

    model = ChatOpenAI(model="m", base_url=url, api_key="key", include_response_headers=True)
    first, *rest = model.stream(QUESTION)
    for message in (model.invoke(QUESTION), first + rest):
        headers = message.response_metadata["headers"]
        yield message.content, httpx2.get(f"{url}/verdicts/{headers['x-unghost-id']}").json()


def litellm(url):
    import litellm

    litellm.disable_hf_tokenizer_download = True
    request = {"model": "openai/m", "api_base": url, "api_key": "key", "messages": QUESTION}
    reply = litellm.completion(**request)
    yield reply.choices[0].message.content, reply.unghost
    chunks = list(litellm.completion(**request, stream=True))
    text = "".join(chunk.choices[0].delta.content or "" for chunk in chunks)
    yield text, next(chunk.unghost for chunk in chunks if hasattr(chunk, "unghost"))


if __name__ == "__main__":
    os.environ.update(OFFLINE)
    sys.addaudithook(stay_on_loopback)
    framework, *urls = sys.argv[1:]
    ask = {"langchain_openai": langchain, "litellm": litellm}[framework]
    print(json.dumps([answer for url in urls for answer in ask(url)]))
