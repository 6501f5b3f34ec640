"""The verifiers that the options name, or that a guard records."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import chain, count
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from unghost.analysis.study import common_k
from unghost.api.opening import ModelOpener
from unghost.corpus.datasets import BUNDLED
from unghost.corpus.records import Corpus
from unghost.corpus.sources import read_generations
from unghost.errors import InputError
from unghost.guard.saved import SavedGuard
from unghost.guard.spec import GuardSpec, KnownModel, KnownVerifier
from unghost.models.opening import model_name
from unghost.options import Model, Source, Verifying
from unghost.signals.catalogue import SIGNALS
from unghost.verifiers.function import FunctionVerifier
from unghost.verifiers.models import AskedModel, RecordedModel
from unghost.verifiers.protocol import Verifier

log = logging.getLogger("unghost")

DEMO_HANDBOOK = BUNDLED / "demo" / "handbook"
_RESERVED_NAMES = ("samples", "tokens", "documents", "passages", "claims", "other_models")


class _ToAsk(NamedTuple):
    model: Model
    url: str | None
    key_env: str | None


@dataclass(frozen=True)
class Verifiers:
    """The verifiers in the order of asking, and what a guard that is fitted with them records."""

    all: Sequence[Verifier]
    known_models: tuple[KnownVerifier, ...]
    documents: str | None
    functions: tuple[str, ...]

    def recorded_in(self, spec: GuardSpec) -> GuardSpec:
        return replace(spec, verifiers=self.known_models, documents=self.documents, verifier_functions=self.functions)


def open_verifiers(options: Verifying, opener: ModelOpener, guard: SavedGuard, k: int) -> Verifiers:
    """Those given, with any that the guard records and that can be opened again. `k` is the model's own samples."""
    spec = guard.spec
    functions = [FunctionVerifier(item) for item in options.verifier if callable(item)]
    corpora = [_recorded(item) for item in options.verifier if not callable(item)]
    to_ask = _to_ask(options, spec if not corpora else GuardSpec())
    seen = [KnownModel.of(corpus) for corpus in corpora]
    seen += [KnownModel(model_name(item.model) if isinstance(item.model, str) else None) for item in to_ask]
    partners = _partners(seen, spec, options.verifier_k)

    taken = [*_RESERVED_NAMES, *SIGNALS]
    for function in functions:
        if function.name in taken:
            raise InputError(f"a signal or another verifier is already named {function.name}. Rename your function.")
        taken.append(function.name)
    models: list[RecordedModel | AskedModel] = []
    for corpus, partner in zip(corpora, partners, strict=False):
        name = partner.name if partner else _unique(corpus.records[0].model or Path(corpus.name).name, taken)
        samples = partner.k if partner else _recorded_k(corpus, options.verifier_k, k)
        models.append(RecordedModel(name, corpus, samples, opener.interpreter))
    for item, partner in zip(to_ask, partners[len(corpora) :], strict=True):
        name = partner.name if partner else _unique(model_name(item.model), taken)
        decoding = (partner and partner.model.decoding) or {}
        decoding = decoding | {
            "base_url": item.url if options.verifier_url else decoding.get("base_url"),
            "hidden": False,
        }
        model = opener.model(item.model, "verifier", decoding, item.key_env)
        models.append(AskedModel(name, model, partner.k if partner else options.verifier_k or 1, opener.interpreter))

    source = options.documents if options.documents is not None else spec.documents or None
    documents: list[Verifier] = []
    if source is not None:
        from unghost.verifiers.documents import open_documents

        source = DEMO_HANDBOOK if isinstance(source, str) and source == "demo" and not Path(source).exists() else source
        documents.append(open_documents(source, opener.interpreter, opener.interpreter.encoders))
    verifiers = Verifiers(
        all=[*documents, *functions, *models],
        known_models=tuple(map(_known, models)),
        documents=None if source is None else str(Path(source).resolve()) if isinstance(source, str | PathLike) else "",
        functions=tuple(function.name for function in functions),
    )
    if guard.fpr is not None:
        _require_as_fitted(guard, verifiers)
    return verifiers


def identified(verifiers: Verifiers) -> Verifiers:
    """The same, with what each model that was asked turned out to be, so that a guard notices a change."""
    asked = {each.name: each.model for each in verifiers.all if isinstance(each, AskedModel)}
    known = []
    for verifier in verifiers.known_models:
        model = asked.get(verifier.name)
        if model and isinstance(model.spec.model, str) and model.spent:
            verifier = replace(verifier, model=replace(verifier.model, used={"identity": model.identity}))
        known.append(verifier)
    return replace(verifiers, known_models=tuple(known))


@contextmanager
def counting_calls(verifiers: Sequence[Verifier], questions: int) -> Iterator[None]:
    """Say how many calls to other models there can be, and afterwards how many there were."""
    asked = [verifier for verifier in verifiers if isinstance(verifier, AskedModel)]
    if asked:
        most = questions * sum(verifier.k for verifier in asked)
        log.info("The verifiers will take at most %s calls for %s questions.", f"{most:,}", f"{questions:,}")
    yield
    counts = []
    for verifier in asked:
        failures = verifier.model.failures + verifier.unhurried_model.failures
        failed = f" ({failures:,} failed)" if failures else ""
        counts.append((verifier.name, verifier.calls, failed))
    if counts:
        each = ", ".join(f"{calls:,} to {name}{failed}" for name, calls, failed in counts)
        log.info("The verifiers took %s calls: %s.", f"{sum(calls for _, calls, _ in counts):,}", each)


def one_model(corpus: Corpus, role: str) -> Corpus:
    models = sorted({record.model for record in corpus.records if record.model})
    if len(models) > 1:
        raise InputError(
            f"{corpus.name} holds {len(models)} models ({', '.join(models[:4])}), and {role} needs one. Split the file."
        )
    return corpus


def _recorded(source: Source) -> Corpus:
    return one_model(read_generations(source, {}), "a verifier")


def _recorded_k(corpus: Corpus, wanted: int | None, k: int) -> int:
    available = common_k(corpus.records, wanted, corpus.name)
    return available if wanted else min(k, available)


def _to_ask(options: Verifying, spec: GuardSpec) -> list[_ToAsk]:
    """Each model with its own server and key. Where none is named, they are the guard's, if they can be reached."""
    models: list[Model] = list(options.verifier_model)
    if not models and all(known.model.can_be_opened or options.verifier_url for known in spec.verifiers):
        models = [known.model.name for known in spec.verifiers if known.model.name]
    if not models:
        if options.verifier_url and not spec.verifiers:
            raise InputError("--verifier-url needs --verifier-model, the name of the model on that server")
        return []
    urls = _one_for_each(options.verifier_url, len(models), "--verifier-url")
    saved_urls = [(known.model.decoding or {}).get("base_url") for known in spec.verifiers]
    servers = list(dict.fromkeys(urls if any(urls) else saved_urls or [None]))
    keys = options.verifier_key_env
    if len(keys) == 1 and len({url for url in servers if url}) > 1:
        raise InputError(
            "the verifiers are on several servers, and one key must not go to them all. "
            'Give --verifier-key-env once for each --verifier-model, with "" for none.'
        )
    if any(urls) and len(keys) == len(servers):
        keys = tuple(keys[servers.index(url)] for url in urls)
    return list(map(_ToAsk, models, urls, _one_for_each(keys, len(models), "--verifier-key-env"), strict=True))


def _one_for_each(values: Sequence[str], models: int, option: str) -> list[str | None]:
    if len(values) not in (0, 1, models):
        raise InputError(
            f"give {option} once for all {models} verifier models, or once for each, not {len(values)} times"
        )
    given = [value or None for value in values] or [None]
    return given * models if len(given) == 1 else given


def _partners(seen: Sequence[KnownModel], spec: GuardSpec, k: int | None) -> list[KnownVerifier | None]:
    """Which of the guard's verifiers each model is: the one of its name, or else the next in order."""
    if not spec.verifiers or not seen:
        return [None] * len(seen)
    if len(seen) != len(spec.verifiers):
        names = ", ".join(known.name for known in spec.verifiers)
        raise InputError(f"the guard was fitted with the verifiers {names}, and {len(seen)} are given. Give the same.")
    free = list(spec.verifiers)
    partners: list[KnownVerifier | None] = []
    for model in seen:
        partner = next((known for known in free if model.name and known.model.name == model.name), free[0])
        partner.model.refuse_other(model, "the verifier given")
        if k not in (None, partner.k):
            raise InputError(f"the guard was fitted with --verifier-k {partner.k}, not {k}")
        free.remove(partner)
        partners.append(partner)
    return partners


def _known(verifier: RecordedModel | AskedModel) -> KnownVerifier:
    if isinstance(verifier, RecordedModel):
        return KnownVerifier(verifier.name, KnownModel.of(verifier.corpus), verifier.k)
    spec = verifier.model.spec
    model = (
        KnownModel(spec.model, {"base_url": spec.decoding.base_url}) if isinstance(spec.model, str) else KnownModel()
    )
    return KnownVerifier(verifier.name, model, verifier.k)


def _require_as_fitted(guard: SavedGuard, verifiers: Verifiers) -> None:
    """A promise holds only for the evidence that its threshold was set on."""
    spec = guard.spec
    if missing := [name for name in spec.verifier_functions if name not in verifiers.functions]:
        raise InputError(
            f"the guard was fitted with the function {missing[0]} as a verifier. Give it again, in Python."
        )
    if spec.documents is not None and verifiers.documents is None:
        raise InputError("the guard was fitted with documents. Give them with --documents.")
    if guard.is_default and spec.verifiers and not verifiers.known_models:
        names = ", ".join(known.name for known in spec.verifiers)
        raise InputError(f"the guard was fitted with the verifiers {names}. Give --verifier or --verifier-model.")


def _unique(name: str, taken: list[str]) -> str:
    candidates = chain([name], (f"{name} {number}" for number in count(2)))
    unique = next(candidate for candidate in candidates if candidate not in taken)
    taken.append(unique)
    return unique
