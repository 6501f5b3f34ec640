"""Opening the readers, verifiers and guards that the options name."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from unghost.answers.interpreter import ChatReader, Interpreter
from unghost.corpus.records import Prompt, Sample
from unghost.errors import InputError
from unghost.guard.spec import GuardSpec
from unghost.models.encoders.memory import cache_folder
from unghost.models.encoders.suite import EncoderSuite
from unghost.options import LONG_REPLY, Checking, Decoding, Encoders, Model, ModelSpec, Reader, Rules, Runtime, flag
from unghost.options.models import Role
from unghost.sampling.cached import CachedModel
from unghost.sampling.progress import progress
from unghost.verifiers.claims import ClaimChecker, needs_chat, open_checker

log = logging.getLogger("unghost")

_LABELS: dict[Role, str] = {
    "answering": "Asking again",
    "judge": "Judging",
    "verifier": "Asking a verifier",
    "reader": "Reading replies",
    "checker": "Checking claims",
}
_MAY_BE_CHANGED = ("reader", "reader_url", "checker_url", "encoder_dtype", "claims", "checker")


@dataclass(frozen=True)
class ModelOpener:
    """Opens the models of one command. With no `replies` file nothing is cached, as suits live questions."""

    rules: Rules
    reader: Reader
    encoders: Encoders
    runtime: Runtime
    replies: Path | None

    @cached_property
    def interpreter(self) -> Interpreter:
        if self.replies is None:
            encoders = EncoderSuite(self.encoders, self.runtime)
        else:
            encoders = EncoderSuite(self.encoders, self.runtime, cache_folder(), progress)
        if self.reader.reader is None:
            return Interpreter(self.rules, encoders)
        if self.reader.reader == "rules":
            return Interpreter(self.rules, encoders, "rules")
        model = self.chat(self.reader.reader, "reader", self.reader.reader_url, self.reader.reader_key_env)

        def ask(prompts: Sequence[Prompt]) -> list[Sample]:
            return [sample for (sample,) in model.ask(prompts)]

        return Interpreter(self.rules, encoders, ChatReader(self.reader.reader, ask))

    def claim_checker(self, checking: Checking) -> ClaimChecker:
        if checking.checker_url and not checking.checker:
            raise InputError("--checker-url needs --checker, the name of the model on that server")
        chat = None
        if checking.checker and (checking.checker_url or needs_chat(checking.checker)):
            chat = self.chat(checking.checker, "checker", checking.checker_url, checking.checker_key_env)
        return open_checker(checking.checker, chat, self.interpreter.encoders)

    def chat(self, model: Model, role: Role, url: str | None, key_env: str | None, system: str = "") -> CachedModel:
        """A model that is asked for its judgement, and so does not sample."""
        room = LONG_REPLY if role == "checker" else None
        return self.model(
            model, role, {"base_url": url, "system": system, "temperature": 0, "max_tokens": room}, key_env
        )

    def model(
        self, model: Model, role: Role, decoding: Mapping[str, Any], key_env: str | None, *, preflight: bool = False
    ) -> CachedModel:
        """`key_env` alone names its key, so that no other server's key can reach it."""
        spec = ModelSpec(model, Decoding(**decoding), replace(self.runtime, api_key_env=key_env), role, preflight)
        return CachedModel(spec, self.replies, _LABELS[role])


def as_fitted(spec: GuardSpec, keywords: Mapping[str, Any]) -> dict[str, Any]:
    """The keywords, with the options that a guard was fitted with. One that would change its risks is refused."""
    if spec.k is None:
        return dict(keywords)
    fitted = {
        **asdict(spec.rules),
        **asdict(spec.encoders),
        **asdict(spec.reader),
        **asdict(spec.checking),
        "k": spec.k,
        "served": spec.served,
        "encoder_dtype": spec.encoder_dtype,
    }
    for name, value in fitted.items():
        if keywords.get(name, value) != value and name not in _MAY_BE_CHANGED and not name.endswith("key_env"):
            was = f"with {flag(name)} {value}, not {keywords[name]}" if value else f"without {flag(name)}"
            raise InputError(f"the guard was fitted {was}")
    return fitted | dict(keywords)


def announce(notes: Sequence[str]) -> None:
    """Pass on notes, where the result has no place for them."""
    for note in notes:
        log.info("%s", note)
