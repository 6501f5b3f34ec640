"""The causal sampler against CTranslate2. Converting and loading the model are left out on both sides."""

from functools import partial
from itertools import takewhile

import torch
from against_generate import CPU, FLOATS, requests, texts
from peers import run_peer
from timing import faster, timed
from transformers import AutoTokenizer

from unghost.models.opening import open_sampler
from unghost.options import DEFAULT_MODEL, DEFAULT_SYSTEM, Decoding, ModelSpec

PACKAGES = ["ctranslate2>=4.9,<5", "torch", "transformers"]
QUESTIONS = 96
K = 3


def sampling(folder, arguments):
    """Each side runs in float32, and then in its fastest precision for a CPU."""
    asked = requests(QUESTIONS, K)
    tokenizer = AutoTokenizer.from_pretrained(DEFAULT_MODEL)
    chats = [request.prompt.chat(DEFAULT_SYSTEM) for request in asked]
    prompts = [
        tokenizer.convert_ids_to_tokens(tokens)
        for tokens in tokenizer.apply_chat_template(chats, add_generation_prompt=True)["input_ids"]
    ]
    shared = [tokens[0] for tokens in takewhile(lambda tokens: len(set(tokens)) == 1, zip(*prompts, strict=False))]
    given = {
        "model": DEFAULT_MODEL,
        "shared": shared,
        "prompts": [tokens[len(shared) :] for tokens in prompts],
        "k": K,
        "sizes": [32, QUESTIONS],
        "threads": torch.get_num_threads(),
    }
    for theirs, ours in (("float32", "float32"), ("int8", FLOATS[-1])):
        _, by_size = run_peer(arguments.ctranslate2, PACKAGES, "ctranslate2_side.py", theirs, given, folder)
        size = min(by_size, key=by_size.get)
        sampler = open_sampler(ModelSpec(DEFAULT_MODEL, Decoding(dtype=ours), CPU))
        seconds, _ = timed(partial(texts, sampler, asked))
        work = f"Sampling {QUESTIONS} questions, K = {K}, SmolLM2-360M, ours in {ours}"
        yield faster(work, f"CTranslate2 in {theirs}, best at batch {size}", by_size[size], seconds)
