"""Judging everything that a reply asserts, claim by claim."""

from importlib.util import find_spec

from unghost.errors import EXTRAS, require
from unghost.models.checkpoint import find
from unghost.models.encoders.suite import EncoderSuite
from unghost.models.encoders.tagger import Tagger
from unghost.sampling.cached import CachedModel
from unghost.verifiers.claims.chat import ChatBackend
from unghost.verifiers.claims.checker import ClaimChecker, ClaimEvidence
from unghost.verifiers.claims.local import LocalBackend
from unghost.verifiers.claims.tagging import TaggerBackend

__all__ = ["WORDS", "ClaimChecker", "ClaimEvidence", "needs_chat", "open_checker"]

WORDS = "words"  # the name of the checker that uses no model


def open_checker(name: str | None, chat: CachedModel | None, encoders: EncoderSuite) -> ClaimChecker:
    """The checker that asks `chat`, or else the one called `name`: an entailment model, a token classifier or "words".

    The default is an entailment model for each reply's language, or words alone without the local extra.
    """
    if chat is not None:
        return ClaimChecker(ChatBackend(chat))
    if name == WORDS or (name is None and not all(map(find_spec, EXTRAS["local"]))):
        return ClaimChecker(LocalBackend(None))
    if name is not None and _is_for(name, "ForTokenClassification"):
        return ClaimChecker(TaggerBackend(Tagger(name, encoders.runtime, encoders.cache, encoders.progress)))
    return ClaimChecker(LocalBackend(encoders, name))


def needs_chat(name: str | None) -> bool:
    """Whether a checker named without a server is a local chat model, and so is to be opened as `chat`."""
    return name not in (None, WORDS) and _is_for(str(name), "ForCausalLM")


def _is_for(name: str, task: str) -> bool:
    require("local", f"The checker {name}")
    return any(architecture.endswith(task) for architecture in find(name).config.get("architectures") or ())
