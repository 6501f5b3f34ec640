"""The kinds of diffusion checkpoint, and the recipe that each is sampled with."""

from dataclasses import dataclass

from unghost.errors import InputError
from unghost.models.checkpoint import Checkpoint
from unghost.options import Decoding

LLADA_ORDERS = ("low_confidence", "random")
DREAM_ORDERS = ("entropy", "maskgit_plus", "topk_margin", "origin")


@dataclass(frozen=True)
class Recipe:
    """Every setting of a denoising run. The last five keep upstream's names, and are set through `extra`."""

    order: str
    steps: int
    length: int
    block_length: int
    temperature: float
    top_p: float
    cfg_scale: float = 0.0
    logits_eos_inf: bool = False
    confidence_eos_eot_inf: bool = False
    top_k: int | None = None
    alg_temp: float = 0.0

    @property
    def is_random(self) -> bool:
        return self.temperature > 0 or self.order in ("random", "origin") or self.alg_temp > 0


@dataclass(frozen=True)
class Family:
    """`shifted` models predict a position from the output before it. `longest` bounds the default answer length."""

    name: str
    orders: tuple[str, ...]
    extras: tuple[str, ...]
    shifted: bool = False
    longest: int = 128

    def recipe(self, decoding: Decoding) -> Recipe:
        order = decoding.order or self.orders[0]
        length = decoding.max_tokens or min(decoding.steps, self.longest)
        block = decoding.block_length or length
        if order not in self.orders:
            raise InputError(f"--order for {self.name} is one of {', '.join(self.orders)}, not {order}")
        if unknown := decoding.extra.keys() - set(self.extras):
            raise InputError(f"--extra for {self.name} takes {', '.join(self.extras)}, not {min(unknown)}")
        if not all(isinstance(value, int | float) and value >= 0 for value in decoding.extra.values()):
            raise InputError(f"--extra for {self.name} takes numbers from 0 up, true or false")
        if decoding.hidden or (self.shifted and block != length):
            raise InputError(f"{self.name} does not take {'--hidden' if decoding.hidden else '--block-length'}")
        if length % block or decoding.steps % (length // block):
            raise InputError(
                f"blocks of {block} must divide the {length} tokens, and their number the {decoding.steps} steps"
            )
        return Recipe(order, decoding.steps, length, block, decoding.temperature, decoding.top_p, **decoding.extra)


_LLADA_EXTRAS = ("cfg_scale", "logits_eos_inf", "confidence_eos_eot_inf")
LLADA = Family("LLaDA", LLADA_ORDERS, _LLADA_EXTRAS)
DREAM = Family("Dream", DREAM_ORDERS, ("top_k", "alg_temp"), shifted=True)
MASKED = Family("a masked language model", LLADA_ORDERS, _LLADA_EXTRAS, longest=8)


def family_of(checkpoint: Checkpoint) -> Family | None:
    """None for a checkpoint that is not a diffusion model."""
    config = checkpoint.config
    classes = [*(config.get("architectures") or ()), *(config.get("auto_map") or ())]
    masked = any(name.endswith("ForMaskedLM") for name in classes)
    return {"llada": LLADA, "dream": DREAM}.get(str(config.get("model_type")).lower(), MASKED if masked else None)
