"""The verdict is within reach of the clients that people use."""

import json
import subprocess
import sys
from importlib.util import find_spec

import openai
import pytest
from support import frameworks

NOTICE = "Ask a person."


@pytest.fixture
def urls(proxy):
    """A proxy that annotates, and one that withholds."""
    clients = [proxy(), proxy(on_flag="withhold", withheld_message=NOTICE)]
    return [str(client.base_url.join("/v1")) for client in clients]


@pytest.mark.parametrize(("position", "shown"), [(0, "Cusco"), (1, NOTICE)])
def test_the_openai_client(urls, position, shown):
    request = {"model": "m", "messages": frameworks.QUESTION}
    with openai.OpenAI(base_url=urls[position], api_key="key") as client:
        reply = client.chat.completions.create(**request)
        chunks = list(client.chat.completions.create(**request, stream=True))
        with client.chat.completions.stream(**request) as stream:
            gathered = stream.get_final_completion()
    assert reply.choices[0].message.content == shown
    assert reply.unghost["risk"] == 0.9
    assert chunks[-1].unghost["risk"] == 0.9
    assert gathered.choices[0].message.content == shown


@pytest.mark.parametrize("framework", ["langchain_openai", "litellm"])
def test_a_framework_gets_the_verdict_whole_and_streamed(urls, framework):
    if not find_spec(framework):
        pytest.skip(f"{framework} is not installed")
    command = [sys.executable, "-P", frameworks.__file__, framework, *urls]
    finished = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert finished.returncode == 0, finished.stderr
    answers = json.loads(finished.stdout.splitlines()[-1])
    assert [text for text, _ in answers] == ["Cusco", "Cusco", NOTICE, NOTICE]
    assert [verdict["risk"] for _, verdict in answers] == [0.9] * 4
