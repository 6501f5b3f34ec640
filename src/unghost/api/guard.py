"""A guard in use: `Guard`, `check` and `ask`."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from unghost.analysis.study import common_k
from unghost.answers.consensus import Attempt
from unghost.answers.interpreter import Interpreter
from unghost.answers.status import Status
from unghost.api.results import Listing
from unghost.api.wiring import Workbench, asked_opinions, bulk, memory_of, one_model, reopens, verifier_for
from unghost.corpus.records import Prompt, Record
from unghost.corpus.rows import as_sample
from unghost.errors import InputError, ModelError, Unavailable
from unghost.guard.frozen import FrozenGuard
from unghost.guard.verdict import Checked
from unghost.models.encoders.suite import EncoderSuite
from unghost.options import (
    CheckOptions,
    Encoders,
    Rules,
    Runtime,
    Source,
    Verifying,
    configured,
    flag,
)
from unghost.sampling.plan import differences, pinned
from unghost.signals.catalogue import SIGNALS, complete
from unghost.signals.context import SignalContext, SignalModels
from unghost.stats.estimate import Floats
from unghost.stats.linear import sigmoid

log = logging.getLogger("unghost")

_MAY_DIFFER = ("seeds", "base_url", "hidden", "dtype", "server", "hidden_layers")


class Guard(FrozenGuard):
    """Load one with `Guard.load(path)`, or take it from the result of `fit`."""

    @property
    def k(self) -> int:
        return int(self.fitted_for["k"])

    @property
    def rules(self) -> Rules:
        return Rules(**self.fitted_for["rules"])

    def check(
        self, source: Source, responses: Sequence[str] | None = None, *, verifier: Source = None, **options: Any
    ) -> Any:
        """Check a source, giving a `Listing`; or one question and its `responses`, giving a `Checked`.

        For one question, `verifier` is the verifier's responses. `options` are those of `CheckOptions`.
        """
        if responses is None:
            return self._check_source(source, verifier, options)
        if isinstance(responses, str) or len(responses) < self.k:
            raise InputError(f"the guard was fitted for a list of {self.k} responses to a question")
        prompt, models = Prompt("0", source), self._private_models
        if verifier is not None:
            opinions = [verifier] if isinstance(verifier, str) else verifier
            witness = Record(prompt, samples=tuple(map(as_sample, opinions)))
            k = (self.fitted_for["verifier"] or {"k": 1})["k"]
            models = replace(
                models, second_opinions=lambda _: [*self._private_models.interpreter.attempts([witness], k)]
            )
        samples = tuple(map(as_sample, responses))
        record = Record(prompt, samples=samples, columns={"served": options.pop("served", None)})
        if options or bool(self.fitted_for["served"]) != (record.columns["served"] is not None):
            raise InputError(
                "one question takes only `verifier`, and `served` text if and only if the guard was fitted "
                "with --served"
            )
        return self.judge(
            models.interpreter.attempts([record], self.k, self.fitted_for["served"] and "served"),
            models,
        )[0]

    def judge(self, attempts: Sequence[Attempt], models: SignalModels) -> list[Checked]:
        """The verdict on each attempt."""
        verdicts = [self._without_risk(one) for one in attempts]
        rows = [i for i, verdict in enumerate(verdicts) if verdict is None]
        evidence = SignalContext([attempts[i] for i in rows], self.rules, models)
        features, lacking = dict[str, Floats](), dict[int, str]()
        for name, part in self.scorer.parts.items() if rows else ():
            try:
                values, why = SIGNALS[name].vectors(evidence), "is missing for this question"
            except (Unavailable, ModelError) as error:
                values, why = np.full((len(rows), part.weights.size), np.nan), f"cannot be had: {error}"
            if values[0].size != part.weights.size:
                raise InputError(
                    f"the signal {name} has {values[0].size} features here, "
                    f"and the guard was fitted on {part.weights.size}"
                )
            features[name] = np.nan_to_num(values)
            lacking |= {int(row): f"the signal {name} {why}" for row in np.flatnonzero(~complete(values))}
        shares = self.scorer.contributions(features) if rows else {}
        for row, i in enumerate(rows):
            one, drivers = attempts[i], {name: float(values[row]) for name, values in shares.items()}
            risk = float(sigmoid(np.asarray(sum(drivers.values()) + self.scorer.bias)))
            ranked = {name: round(drivers[name], 3) for name in sorted(drivers, key=drivers.__getitem__, reverse=True)}
            verdicts[i] = (
                unchecked(one, lacking[row])
                if row in lacking
                else Checked(one.prompt.id, one.answer, "answered", risk, risk > self.threshold, ranked)
            )
        return [verdict for verdict in verdicts if verdict]

    @cached_property
    def _private_models(self) -> SignalModels:
        return self.models(Runtime())

    def models(self, runtime: Runtime) -> SignalModels:
        """Encoders that keep nothing, since live questions are private."""
        encoders = Encoders(**self.fitted_for["encoders"])
        return SignalModels(Interpreter(self.rules, EncoderSuite(encoders, runtime)))

    def with_verifier(
        self, models: SignalModels, options: Verifying, runtime: Runtime, memory: Path | None = None
    ) -> SignalModels:
        """The models with the guard's verifier, if the guard or the options say how to reach it."""
        second, named = self.fitted_for["verifier"], next(iter(options.verifier_model), None)
        if not second or not (named or (second["model"] and (options.verifier_url or reopens(second)))):
            return models
        refuse_other(second, named if isinstance(named, str) else None, {}, "--verifier-model")
        verifier = verifier_for(named or second["model"], second["decoding"] or {}, options, runtime, memory)
        return replace(models, verifier=verifier, second_opinions=asked_opinions(verifier, second["k"], self.rules))

    def _without_risk(self, one: Attempt) -> Checked | None:
        if Status.LOST in one.statuses:
            lost = one.samples[one.statuses.index(Status.LOST)]
            return unchecked(one, f"a sample is lost ({lost.error or lost.finish})")
        if one.answer is None:
            return Checked(one.prompt.id, next((one.responses[i] for i in one.declined), None), "declined", None, False)
        return None

    @bulk()
    def _check_source(self, source: Source, verifier: Source, options: Mapping[str, Any]) -> Listing[Checked]:
        fitted, second = self.fitted_for, self.fitted_for["verifier"] or {}
        fixed = {
            **fitted["rules"],
            **fitted["encoders"],
            "k": self.k,
            "served": fitted["served"],
            "verifier_k": second.get("k"),
        }
        if clash := next((name for name in fixed if options.get(name, fixed[name]) != fixed[name]), None):
            raise InputError(f"the guard was fitted with {flag(clash)} {fixed[clash]}, not {options[clash]}")
        bench = Workbench(configured(CheckOptions, {**options, **fixed, "k": None, "verifier": verifier}))
        corpus = one_model(bench.read(source, graded=False, gather=self.k > 1), "a guard")
        if max(len(record.samples) for record in corpus.records) < self.k:
            raise InputError(
                f"the guard was fitted for {self.k} samples a question, "
                f"and {corpus.name} has {common_k(corpus.records, None, '')}"
            )
        refuse_other(fitted, corpus.records[0].model, corpus.settings, corpus.name)
        if witness := bench.verifier_corpus:
            refuse_other(second, witness.records[0].model, witness.settings, f"the verifier {witness.name}")
        models = bench.models(corpus, self.k)
        models = (
            models if witness else self.with_verifier(models, bench.options.verifying, bench.runtime, memory_of(corpus))
        )
        verdicts = self.judge(bench.interpreter.attempts(corpus.records, self.k, fitted["served"]), models)
        if reasons := [verdict.reason for verdict in verdicts if verdict.status == "unchecked"]:
            log.warning("%d answers are unchecked, and so flagged. The first: %s.", len(reasons), reasons[0])
        return Listing(verdicts)


def unchecked(one: Attempt, reason: str) -> Checked:
    return Checked(one.prompt.id, one.answer, "unchecked", None, True, reason=reason)


def refuse_other(fitted: Mapping[str, Any], model: str | None, settings: Mapping[str, Any], name: str) -> None:
    """Refuse a model or settings that contradict the fitted ones. What is not recorded contradicts nothing."""
    ours = {"model": fitted.get("model"), "decoding": fitted.get("decoding"), "used": fitted.get("used")}
    theirs: dict[str, Any] = {"model": model, "decoding": pinned(settings), "used": settings.get("used")}
    for part, own in ours.items():
        other = theirs[part]
        if isinstance(own, Mapping) and other:
            own, other = (
                {key: side[key] for key in own.keys() & other.keys() if key not in _MAY_DIFFER} for side in (own, other)
            )
        for setting, before, now in differences({part: own}, {part: other}) if own and other else ():
            if (before, now) not in (("batch", "server"), ("server", "batch")):  # two ways to send one request
                raise InputError(
                    f"the guard was fitted with {setting} {before!r}, and {name} has {now!r}. Fit a guard on such data."
                )


def loaded(guard: Guard | str | Path) -> Guard:
    return guard if isinstance(guard, Guard) else Guard.load(guard)


def check(guard: Guard | str | Path, source: Source, *, verifier: Source = None, **options: Any) -> Listing[Checked]:
    """The risk of each served answer in a source, which needs no gold. `options` are those of `CheckOptions`."""
    return loaded(guard)._check_source(source, verifier, options)
