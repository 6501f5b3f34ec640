"""The samplers and the entailment model on a CUDA GPU, against plain transformers. Nothing is downloaded.

The weights are random, at the shapes of Llama-3-8B, LLaDA-8B, Dream-7B and nli-deberta-v3-base. Random weights never
end a reply early and never agree, which is our worst case.
"""

from dataclasses import fields, replace
from functools import partial
from itertools import cycle, islice, permutations

import numpy as np
import torch
from against_generate import best_generate, texts
from timing import faster, timed
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForSequenceClassification, PreTrainedTokenizerFast

from unghost.corpus.sources import read_questions
from unghost.models.causal.sampler import CausalSampler
from unghost.models.checkpoint import Checkpoint
from unghost.models.diffusion.denoiser import Shortcuts
from unghost.models.diffusion.families import DREAM, LLADA
from unghost.models.diffusion.sampler import DiffusionSampler
from unghost.models.encoders.readers import Entailment
from unghost.models.sampler import Request
from unghost.options import DEFAULT_SYSTEM, Decoding, ModelSpec, Runtime

DEVICE = "cuda"
SIZES = ("vocab_size", "hidden_size", "intermediate_size", "num_hidden_layers", "num_attention_heads")
SHAPES = {  # the kind, its SIZES, and the heads that have keys
    "Llama-3-8B": ("llama", (128256, 4096, 14336, 32, 32), 8),
    "LLaDA-8B": ("llama", (126464, 4096, 12288, 32, 32), 32),
    "Dream-7B": ("qwen2", (152064, 3584, 18944, 28, 28), 4),
}
DEBERTA_V3_BASE = {
    **dict(zip(SIZES, (128100, 768, 3072, 12, 12), strict=True)),
    "relative_attention": True,
    "share_att_key": True,
    "pos_att_type": ["p2c", "c2p"],
    "position_biased_input": False,
    "position_buckets": 256,
    "norm_rel_ebd": "layer_norm",
    "pooler_hidden_size": 768,
    "id2label": {0: "contradiction", 1: "entailment", 2: "neutral"},
}
CHAT_FORMAT = "{% for turn in messages %}<{{ turn.role }}> {{ turn.content }} <end> {% endfor %}<assistant>"
PROMPTS = [record.prompt for record in read_questions(None, {}, None).records]


def word_tokenizer(size):
    """One token for each word of the example's questions, and made-up ones for the rest."""
    splitter = pre_tokenizers.Whitespace()
    text = " ".join([DEFAULT_SYSTEM, CHAT_FORMAT, *(prompt.question for prompt in PROMPTS)])
    words = list(dict.fromkeys(["[PAD]", "[UNK]", "[EOS]", "[MASK]", *dict(splitter.pre_tokenize_str(text))]))
    words += [f"word{number}" for number in range(size - len(words))]
    core = Tokenizer(models.WordLevel({word: id for id, word in enumerate(words)}, unk_token="[UNK]"))
    core.pre_tokenizer = splitter
    specials = {"pad_token": "[PAD]", "eos_token": "[EOS]", "mask_token": "[MASK]"}
    return PreTrainedTokenizerFast(tokenizer_object=core, chat_template=CHAT_FORMAT, **specials)


def random_model(name, **settings):
    kind, sizes, key_heads = SHAPES[name]
    settings |= dict(zip(SIZES, sizes, strict=True)) | {"num_key_value_heads": key_heads, "pad_token_id": 0}
    torch.manual_seed(0)
    with torch.device(DEVICE):
        model = AutoModelForCausalLM.from_config(AutoConfig.for_model(kind, **settings), dtype=torch.bfloat16)
    return model.eval(), word_tokenizer(model.config.vocab_size)


def requests(count, k):
    """The example's questions, repeated under other ids if there are too few."""
    prompts = islice(cycle(PROMPTS), count)
    return [Request(prompt._replace(id=str(number)), tuple(range(k))) for number, prompt in enumerate(prompts)]


def sampling():
    model, tokenizer = random_model("Llama-3-8B")
    tokenizer.padding_side = "left"
    sampler = CausalSampler(model, tokenizer, ModelSpec("random"))
    recording = CausalSampler(model, tokenizer, ModelSpec("random", Decoding(hidden=True)))
    texts(sampler, requests(1, 1))
    for k, count, sizes in ((3, 1000, (250, 500)), (10, 300, (75, 150))):
        asked = requests(count, k)
        rival = best_generate(model, tokenizer, asked, sizes)
        work = f"Sampling {count} questions, K = {k}, at Llama-3-8B's shape"
        yield faster(work, *rival, timed(partial(texts, sampler, asked))[0])
        yield faster(f"{work}, with hidden states", *rival, timed(partial(texts, recording, asked))[0])


def diffusion(name, family):
    model, tokenizer = random_model(name, is_causal=False, use_cache=False)
    spec = ModelSpec("random", Decoding(steps=32))
    sampler = DiffusionSampler(model, tokenizer, Checkpoint(name, "random", {}), family, spec)
    texts(sampler, requests(1, 1))
    asked = requests(100, 3)
    ours, _ = timed(partial(texts, sampler, asked))
    sampler.denoiser = replace(sampler.denoiser, shortcuts=Shortcuts(*[False] * len(fields(Shortcuts))))
    plain, _ = timed(partial(texts, sampler, asked[:2]))
    work = f"Diffusion, 100 questions, K = 3, 32 steps, at {name}'s shape"
    yield faster(work, "one sample at a time, from 2 questions", 50 * plain, ours)


def entailment(folder):
    torch.manual_seed(0)
    model = AutoModelForSequenceClassification.from_config(AutoConfig.for_model("deberta-v2", **DEBERTA_V3_BASE))
    tokenizer = word_tokenizer(model.config.vocab_size)
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    model.eval().to(DEVICE)
    pairs = list(islice(permutations(dict.fromkeys(prompt.question for prompt in PROMPTS), 2), 20_000))

    @torch.inference_mode()
    def stock(pairs, size):
        chances = []
        for start in range(0, len(pairs), size):
            sides = map(list, zip(*pairs[start : start + size], strict=True))
            batch = tokenizer(*sides, padding=True, return_tensors="pt").to(DEVICE)
            chances.append(model(**batch).logits.softmax(-1)[:, [1, 0]].cpu().numpy())
        return np.concatenate(chances)

    encoder = Entailment(str(folder), Runtime(device=DEVICE), None)
    encoder(pairs[:1])
    stock(pairs[:1], 1)
    ours, found = timed(partial(encoder, pairs))
    batched, expected = timed(partial(stock, pairs, 512))
    np.testing.assert_allclose(found, expected, atol=1e-4)
    singly, _ = timed(partial(stock, pairs[:200], 1))
    work = "Entailment of 20,000 pairs in float32"
    yield faster(work, "one pair at a time, from 200", 100 * singly, ours)
    yield faster(work, "transformers in batches of 512", batched, ours)


def everything(folder, _):
    if not torch.cuda.is_available():
        return
    yield from sampling()
    yield from diffusion("LLaDA-8B", LLADA)
    yield from diffusion("Dream-7B", DREAM)
    yield from entailment(folder)
