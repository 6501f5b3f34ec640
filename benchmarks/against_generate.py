"""The local samplers against plain transformers loops. Model loading is left out on both sides."""

from dataclasses import fields, replace
from functools import partial

import torch
from timing import faster, timed
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer

from unghost.corpus.sources import read_questions
from unghost.models.causal.sampler import CausalSampler
from unghost.models.diffusion.denoiser import Shortcuts
from unghost.models.opening import open_sampler
from unghost.models.sampler import Request
from unghost.options import DEFAULT_SYSTEM, Decoding, ModelSpec, Runtime

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
CPU = Runtime(device="cpu")
# Where bfloat16 is emulated it is many times slower, so it is not timed there.
FLOATS = ("float32", "bfloat16") if torch.ops.mkldnn._is_mkldnn_bf16_supported() else ("float32",)
SETTINGS = {"do_sample": True, "temperature": 0.8, "top_p": 0.95, "top_k": 0, "max_new_tokens": 32}
SIZES = {"hidden_size": 512, "intermediate_size": 1536, "num_hidden_layers": 8, "head_dim": 64}
HEADS = {"num_attention_heads": 8, "num_key_value_heads": 2}
UNPOOLED = {
    "qwen3_5_text": {"linear_num_key_heads": 4, "linear_num_value_heads": 4},
    "gemma4_text": {
        "layer_types": ["sliding_attention", "full_attention"] * 4,
        "num_kv_shared_layers": 2,
        "global_head_dim": 64,
        "vocab_size_per_layer_input": 49152,
        "hidden_size_per_layer_input": 32,
    },
    "recurrent_gemma": {"lru_width": 512},
    "xlstm": {"num_heads": 4, "num_blocks": 8},
    "minimax": {"num_local_experts": 4},
    "rwkv": {},
}


def requests(count, k):
    return [Request(record.prompt, tuple(range(k))) for record in read_questions(None, {}, count).records]


def generate(model, tokenizer, asked, size):
    if model.config.model_type == "rwkv":  # whose cached step is right only for one row at a time
        asked = [request._replace(indices=(index,)) for request in asked for index in request.indices]
    for start in range(0, len(asked), size):
        chats = [request.prompt.chat(DEFAULT_SYSTEM) for request in asked[start : start + size]]
        batch = tokenizer.apply_chat_template(chats, add_generation_prompt=True, padding=True, return_tensors="pt")
        batch.to(model.device)
        tokenizer.batch_decode(model.generate(**batch, **SETTINGS, num_return_sequences=len(asked[0].indices)))


def best_generate(model, tokenizer, asked, sizes):
    """The label and seconds of `generate` at its best batch size."""
    torch.manual_seed(0)
    generate(model, tokenizer, asked[:1], 1)
    seconds, size = min((timed(partial(generate, model, tokenizer, asked, size))[0], size) for size in sizes)
    return f"`generate`, best at batch {size}", seconds


def texts(sampler, asked):
    return {(draw.id, draw.position): draw.sample.text for draw in sampler.sample(asked)}


def sampling(*_):
    model = AutoModelForCausalLM.from_pretrained(MODEL, dtype="float32").eval()
    tokenizer = AutoTokenizer.from_pretrained(MODEL, padding_side="left")
    samplers = {f", ours in {dtype}": open_sampler(ModelSpec(MODEL, Decoding(dtype=dtype), CPU)) for dtype in FLOATS}
    samplers[", without oneDNN"] = CausalSampler(model, tokenizer, ModelSpec(MODEL))
    for k, count, sizes in ((3, 64, (8, 16, 32, 64)), (10, 32, (4, 8, 16))):
        asked = requests(count, k)
        rival = best_generate(model, tokenizer, asked, sizes)
        for label, sampler in samplers.items():
            seconds, _ = timed(partial(texts, sampler, asked))
            yield faster(f"Sampling {count} questions, K = {k}{label}", *rival, seconds)


def unpooled(*_):
    """Random weights never end a reply early, so no row leaves a batch. That is our worst case."""
    tokenizer = AutoTokenizer.from_pretrained(MODEL, padding_side="left")
    asked = requests(16, 3)
    for kind, settings in UNPOOLED.items():
        config = AutoConfig.for_model(kind, vocab_size=len(tokenizer), **SIZES, **HEADS, **settings)
        model = AutoModelForCausalLM.from_config(config).eval()
        rival = best_generate(model, tokenizer, asked, (1,) if kind == "rwkv" else (8, 16))
        seconds, _ = timed(partial(texts, CausalSampler(model, tokenizer, ModelSpec(kind)), asked))
        yield faster(f"Sampling 16 questions, K = 3, a random `{kind}`", *rival, seconds)


def diffusion(*_):
    """Each shortcut is added to those before it. The plain loop has the same weights and kernels."""
    sampler = open_sampler(ModelSpec("answerdotai/ModernBERT-base", Decoding(steps=16, block_length=4), CPU))
    asked = requests(12, 3)
    names = [shortcut.name for shortcut in fields(Shortcuts)]
    shortcuts = Shortcuts(**dict.fromkeys(names, False))
    sampler.denoiser = replace(sampler.denoiser, shortcuts=shortcuts)
    plain_seconds, plain_answers = timed(partial(texts, sampler, asked))
    for name in names:
        shortcuts = replace(shortcuts, **{name: True})
        sampler.denoiser = replace(sampler.denoiser, shortcuts=shortcuts)
        seconds, answers = timed(partial(texts, sampler, asked))
        if answers != plain_answers:
            raise RuntimeError(f"{name} changed an answer")
        work = f"Diffusion, 2 blocks of 4 in 16 steps, + {name.replace('_', ' ')}"
        yield faster(work, "one sample at a time", plain_seconds, seconds)
