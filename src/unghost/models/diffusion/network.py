"""A diffusion checkpoint in a stock transformers class, attending in both directions, with no remote code."""

from typing import Any

import torch
from torch import Tensor
from transformers import AutoModelForMaskedLM, LlamaConfig, LlamaForCausalLM, Qwen2Config, Qwen2ForCausalLM

from unghost.errors import ModelError
from unghost.models.checkpoint import Checkpoint, loading
from unghost.models.diffusion.families import DREAM, LLADA, Family
from unghost.models.weights import load_model
from unghost.options import ModelSpec

_BLOCK = r"^model\.transformer\.blocks\.(\d+)\."
_LLADA_WEIGHTS = {
    r"^model\.transformer\.wte": "model.embed_tokens",
    r"^model\.transformer\.ln_f": "model.norm",
    r"^model\.transformer\.ff_out": "lm_head",
    **{
        _BLOCK + theirs: rf"model.layers.\1.{ours}"
        for theirs, ours in {
            "attn_norm": "input_layernorm",
            "q_proj": "self_attn.q_proj",
            "k_proj": "self_attn.k_proj",
            "v_proj": "self_attn.v_proj",
            "attn_out": "self_attn.o_proj",
            "ff_norm": "post_attention_layernorm",
            "ff_proj": "mlp.gate_proj",
            "up_proj": "mlp.up_proj",
            "ff_out": "mlp.down_proj",
        }.items()
    },
}
# LLaDA is Llama only with these values.
_LLADA_ASSUMES = {
    "block_type": "llama",
    "activation_type": "silu",
    "layer_norm_type": "rms",
    "block_group_size": 1,
    **dict.fromkeys(("rope", "layer_norm_with_affine"), True),
    **dict.fromkeys(("alibi", "include_bias", "include_qkv_bias", "bias_for_layer_norm"), False),
    **dict.fromkeys(("attention_layer_norm", "input_emb_norm", "scale_logits"), False),
}
_DREAM_KEYS = (
    "vocab_size", "hidden_size", "intermediate_size", "num_hidden_layers", "num_attention_heads", "num_key_value_heads",
    "hidden_act", "rms_norm_eps", "max_position_embeddings", "tie_word_embeddings",
)  # fmt: skip


def load_network(checkpoint: Checkpoint, family: Family, spec: ModelSpec) -> Any:
    kind: Any = AutoModelForMaskedLM
    arguments: dict[str, Any] = {"trust_remote_code": spec.runtime.trust_remote_code}
    with loading(checkpoint.name):
        if family is LLADA:
            kind = LlamaForCausalLM
            arguments = {"config": _llama(checkpoint), "key_mapping": _LLADA_WEIGHTS}
        elif family is DREAM:
            kind = Qwen2ForCausalLM
            arguments = {"config": _qwen(checkpoint)}
    model = load_model(kind, checkpoint, spec.runtime.device, spec.decoding.dtype, **arguments)
    require_bidirectional(model)
    return model


@torch.inference_mode()
def require_bidirectional(model: Any) -> None:
    """Changing the last token must change the output before it. Stock decoder classes are silently causal."""
    one, other = (model(input_ids=torch.tensor([[5, 6, 7, last]], device=model.device)).logits[0, 2] for last in (8, 9))
    if torch.allclose(one, other, rtol=0, atol=1e-6):
        raise ModelError("the model attends only to earlier tokens, so it cannot be sampled as a diffusion model")


def logits_at(model: Any, tokens: Tensor, wanted: Tensor) -> Tensor:
    """Logits `[wanted, vocabulary]` at the true places of `wanted [rows, positions]`. The head runs nowhere else."""

    def narrow(_module: Any, _inputs: Any, output: Any) -> Any:
        output.last_hidden_state = output.last_hidden_state[wanted][None]
        return output

    with model.base_model.register_forward_hook(narrow):
        logits: Tensor = model(input_ids=tokens).logits
    return logits[0]


def _llama(checkpoint: Checkpoint) -> Any:
    config = checkpoint.config
    for name, value in _LLADA_ASSUMES.items():
        if (config.get(name, value) or False) != value:
            raise ModelError(f"{checkpoint.name} has {name} = {config[name]}, and only LLaDA with {value} is supported")
    return LlamaConfig(
        vocab_size=config.get("embedding_size") or config["vocab_size"],
        hidden_size=config["d_model"],
        intermediate_size=config["mlp_hidden_size"],
        num_hidden_layers=config["n_layers"],
        num_attention_heads=config["n_heads"],
        num_key_value_heads=config.get("n_kv_heads") or config["n_heads"],
        rms_norm_eps=config["rms_norm_eps"],
        max_position_embeddings=config["max_sequence_length"],
        tie_word_embeddings=config["weight_tying"],
        **_shared(config),
    )


def _qwen(checkpoint: Checkpoint) -> Any:
    config = checkpoint.config
    if config.get("rope_scaling") or config.get("use_sliding_window"):
        raise ModelError(
            f"{checkpoint.name} scales its rotary positions or slides its attention, which is not supported"
        )
    return Qwen2Config(**{name: config[name] for name in _DREAM_KEYS}, **_shared(config))


def _shared(config: dict[str, Any]) -> dict[str, Any]:
    rope = {"rope_type": "default", "rope_theta": config["rope_theta"]}
    return {"rope_parameters": rope, "is_causal": False, "use_cache": False}
