"""The local samplers against plain transformers loops. Model loading is left out on both sides."""

from dataclasses import fields, replace

import torch
from timing import faster, timed
from transformers import AutoModelForCausalLM, AutoTokenizer

from unghost.corpus.sources import read_questions
from unghost.models.causal.sampler import CausalSampler
from unghost.models.diffusion.denoiser import Shortcuts
from unghost.models.opening import open_sampler
from unghost.models.sampler import Request
from unghost.options import DEFAULT_SYSTEM, ModelOptions

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def requests(count, k):
    return [Request(record.prompt, tuple(range(k))) for record in read_questions(None, {}, count).records]


def sampling(*_):
    model = AutoModelForCausalLM.from_pretrained(MODEL, dtype="float32").eval()
    tokenizer = AutoTokenizer.from_pretrained(MODEL, padding_side="left")
    ours = open_sampler(MODEL, ModelOptions(device="cpu"))
    unpacked = CausalSampler(model, tokenizer, ModelOptions())

    def generate(asked, k, size):
        for start in range(0, len(asked), size):
            chats = [request.prompt.chat(DEFAULT_SYSTEM) for request in asked[start : start + size]]
            batch = tokenizer.apply_chat_template(chats, add_generation_prompt=True, padding=True, return_tensors="pt")
            settings = {"do_sample": True, "temperature": 0.8, "top_p": 0.95, "top_k": 0, "max_new_tokens": 32}
            tokenizer.batch_decode(model.generate(**batch, **settings, num_return_sequences=k))

    torch.manual_seed(0)
    generate(requests(1, 3), 3, 1)
    for k, count, sizes in ((3, 64, (8, 16, 32, 64)), (10, 32, (4, 8, 16))):
        asked = requests(count, k)
        best, size = min((timed(lambda a=asked, k=k, size=size: generate(a, k, size))[0], size) for size in sizes)
        for label, sampler in (("", ours), (", without oneDNN", unpacked)):
            own = timed(lambda sampler=sampler, asked=asked: list(sampler.sample(asked)))[0]
            yield faster(f"Sampling {count} questions, K = {k}{label}", f"`generate`, best at batch {size}", best, own)


def diffusion(*_):
    """Each shortcut is added to those before it. The plain loop has the same weights and kernels."""
    sampler = open_sampler("answerdotai/ModernBERT-base", ModelOptions(device="cpu", steps=16, block_length=4))
    asked, names, runs = requests(12, 3), [own.name for own in fields(Shortcuts)], []
    for count in range(len(names) + 1):
        shortcuts = Shortcuts(*(i < count for i in range(len(names))))
        sampler.denoiser = replace(sampler.denoiser, shortcuts=shortcuts)
        runs.append(timed(lambda: {draw[:2]: draw.sample.text for draw in sampler.sample(asked)}))
        if runs[-1][1] != runs[0][1]:
            raise RuntimeError(f"{names[count - 1]} changed an answer")
        if count:
            work = f"Diffusion, 2 blocks of 4 in 16 steps, + {names[count - 1].replace('_', ' ')}"
            yield faster(work, "one sample at a time", runs[0][0], runs[-1][0])
