"""Tiny random checkpoints."""

import shutil

import torch
from tokenizers import AddedToken, Tokenizer, models, pre_tokenizers
from transformers import AutoConfig, AutoModelForCausalLM, PreTrainedTokenizerFast

from support.corpora import FIXTURES

TEMPLATE = "{% for m in messages %}{{ m.content }} w3 {% endfor %}w4"
SIZES = {"vocab_size": 24, "hidden_size": 32, "intermediate_size": 48, "num_hidden_layers": 4, "num_attention_heads": 4}


def tokenizer(size=24, eos=1, **specials):
    """The words w0, w1 and so on."""
    core = Tokenizer(models.WordLevel({f"w{i}": i for i in range(size)}, unk_token="w2"))
    core.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    return PreTrainedTokenizerFast(
        tokenizer_object=core, eos_token=AddedToken(f"w{eos}", single_word=True), chat_template=TEMPLATE, **specials
    )


def causal(kind="llama", seed=0, **changes):
    torch.manual_seed(seed)
    settings = SIZES | {"initializer_range": 0.25, "eos_token_id": 1, "bos_token_id": 0, "pad_token_id": 0} | changes
    return AutoModelForCausalLM.from_config(AutoConfig.for_model(kind, **settings)).eval()


def save_causal(folder, seed=0):
    model = causal(seed=seed, num_key_value_heads=2)
    model.generation_config.update(do_sample=True, top_k=1, repetition_penalty=5.0)  # settings that must be ignored
    model.save_pretrained(folder)
    tokenizer().save_pretrained(folder)
    return str(folder)


def save_llada(folder):
    shutil.copytree(FIXTURES / "llada", folder)
    tokenizer(128, eos=121).save_pretrained(folder)
    return str(folder)


def questions(n):
    return [
        {
            "id": f"q{i}",
            "question": " ".join(f"w{5 + (i * 7 + j * i // 3) % 19}" for j in range(2 + i % 6)),
            "answers": ["w7"],
        }
        for i in range(n)
    ]
