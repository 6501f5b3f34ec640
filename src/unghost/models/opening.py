"""Choosing the sampler for a model."""

from pathlib import Path

from unghost.errors import InputError, require
from unghost.models.checkpoint import find
from unghost.models.function import FunctionSampler, function_identity, function_name
from unghost.models.identity import Identity
from unghost.models.sampler import Generates
from unghost.options import Model, ModelSpec


def model_name(model: Model) -> str:
    return model if isinstance(model, str) else function_name(model)


def identity_at_hand(spec: ModelSpec) -> Identity | None:
    """The identity of a function or a checkpoint folder, which takes no loading and no request."""
    if not isinstance(spec.model, str):
        return function_identity(spec.model)
    if not spec.decoding.base_url and Path(spec.model).is_dir():
        return {"weights": find(spec.model).identity}
    return None


def open_sampler(spec: ModelSpec, k: int = 1) -> Generates:
    """A function, a server's model if there is a base URL, or the local sampler that the config calls for."""
    model = spec.model
    if not isinstance(model, str):
        return FunctionSampler(model, spec)
    if spec.decoding.base_url:
        from unghost.models.server.sampler import ServerSampler

        _need_randomness(spec.decoding.temperature > 0, k)
        return ServerSampler(model, spec.decoding.base_url, spec)
    require("local", "A local model")
    checkpoint = find(model, spec.decoding.revision)
    from unghost.models.diffusion.families import family_of

    if family := family_of(checkpoint):
        from unghost.models.diffusion.sampler import DiffusionSampler

        _need_randomness(family.recipe(spec.decoding).is_random, k)
        return DiffusionSampler.load(checkpoint, family, spec)
    from unghost.models.causal.sampler import CausalSampler

    _need_randomness(spec.decoding.temperature > 0, k)
    return CausalSampler.load(checkpoint, spec)


def _need_randomness(is_random: bool, k: int) -> None:
    if k > 1 and not is_random:
        raise InputError(
            f"at temperature 0 nothing is random, so all {k} samples would be the same. Raise --temperature."
        )
