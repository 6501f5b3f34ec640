"""`fit`."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from time import perf_counter
from typing import Any, Unpack

import numpy as np

from unghost.analysis import guarding
from unghost.analysis.audit import is_collapsed
from unghost.analysis.guarding import Assessment, Candidate, Cost
from unghost.analysis.study import Study, common_k
from unghost.api.auditing import Names
from unghost.api.guard import Guard
from unghost.api.results import Audit
from unghost.api.wiring import Workbench, bulk, listed, one_model, recorded
from unghost.corpus.records import Corpus
from unghost.errors import InputError, Unavailable
from unghost.guard.frozen import check_destination, freeze
from unghost.models.opening import model_name
from unghost.options import FitOptions, Source, configured
from unghost.options.keywords import (
    FitKeywords,
)
from unghost.options.values import GradeFunction
from unghost.report.sentences import COLLAPSED
from unghost.sampling.plan import pinned, versions
from unghost.signals.catalogue import GUARDING, SIGNALS, complete, select
from unghost.signals.context import SignalContext
from unghost.stats.estimate import Floats

_COVERAGE = 0.9  # a signal that was not asked for is used if this share of the questions have it
_FROM_ONE_SAMPLE = (*GUARDING[1:], "mean_logprob", "min_logprob")


@dataclass(frozen=True, repr=False)
class Fit(Audit, Assessment):
    """The result of `fit`: the guard, and how well it does."""

    guard: Guard = field(repr=False)


@bulk()
def fit(
    source: Source,
    out: str | Path | None = None,
    *,
    signals: Names = "default",
    grader: GradeFunction | None = None,
    **options: Unpack[FitKeywords],
) -> Fit:
    """Learn a guard that flags wrong served answers, and save it in the folder `out`.

    By default it uses every signal that the source supports at no further cost, and the verifier if there is one.
    `options` are those of `FitOptions`.
    """
    own = configured(FitOptions, options)
    if out:
        check_destination(Path(out))
    bench = Workbench(own.check, grader)
    corpus = one_model(bench.read(source, gather=own.check.grade.source.k != 1), "a guard")
    k = common_k(corpus.records, own.check.grade.source.k, corpus.name)
    study = bench.study(corpus, corpus.records, k)
    if is_collapsed(study):
        raise InputError(f"{COLLAPSED} Or fit a one-sample guard, with -k 1.")
    regimes = (
        study if k > 1 else bench.study(corpus, corpus.records, min(3, common_k(corpus.records, None, corpus.name)))
    )
    required, optional = _wanted(
        listed(signals), bool(own.check.verifying.verifier or own.check.verifying.verifier_model)
    )
    candidate = _candidate(bench, corpus, study, regimes, required, [*optional, "question"])
    names = [name for name in candidate.trainer.features if name in required + optional]
    if "probe" in names and "question" in names and "question" not in required:
        names.remove("question")  # the probe reads the question's own hidden state
    if not len(candidate.rows):
        raise InputError(f"no question in {corpus.name} has a graded served answer and every one of {', '.join(names)}")
    scorer, threshold = freeze(candidate.trainer, names, own.fpr, own.statistics.seed)
    guard = Guard(scorer, threshold, own.fpr, _fitted_for(bench, corpus, study, names))
    if out:
        guard.save(out)
    risk, alone = (
        candidate.out_of_fold(names, own.statistics.seed),
        [name for name in names if name in _FROM_ONE_SAMPLE],
    )
    single = (
        _candidate(bench, corpus, bench.study(corpus, corpus.records, 1), regimes, alone, [])
        if k > 1 and alone
        else None
    )
    tables = [
        guarding.promise(candidate, scorer, threshold, own),
        guarding.choices(candidate, single, names, risk, own),
        *guarding.transfer(candidate, names, risk),
        guarding.calibration(candidate, risk),
    ]
    unused = len(corpus.records) - len(candidate.rows)
    notes = bench.notes([corpus]) + [
        f"{unused:,} questions are left out: they abstain, are excluded, or lack a signal."
    ] * bool(unused)
    record = recorded(own, source=corpus.name, verifier=bench.verifier_corpus and bench.verifier_corpus.name)
    settings = guarding.settings_of(candidate, risk, own)
    return Fit(
        record, settings, {corpus.name: corpus.settings}, versions(), notes, names, own.fpr, threshold, tables, guard
    )


def _wanted(names: list[Any], verifying: bool) -> tuple[list[str], list[str]]:
    """The signals that must be there, and those to use if they are."""
    if not names or not all(isinstance(name, str) for name in names):
        raise InputError("a guard needs signals by name, since a saved guard cannot hold a function")
    required = [signal.name for signal in select(name for name in names if name != "default")]
    if "online" in required and len(names) > 1:
        raise InputError("the online detector is a guard by itself. Use --signals online alone.")
    if "default" not in names:
        return required, []
    return [*["verifier"] * verifying, *required], list(GUARDING)


def _candidate(
    bench: Workbench, corpus: Corpus, study: Study, regimes: Study, required: Sequence[str], optional: Sequence[str]
) -> Candidate:
    models = bench.models(corpus, study.k)
    evidence, features, costs = (
        SignalContext(study.attempts, study.rules, models),
        dict[str, Floats](),
        dict[str, Cost](),
    )
    consultants, count = [own for own in (models.verifier, models.author) if own], len(study.attempts)
    graded = np.array([verdict.served_correct is not None for verdict in study.verdicts])
    for name in [name for name in SIGNALS if name in required or name in optional]:
        start = perf_counter()
        try:
            values = SIGNALS[name].vectors(evidence)
        except Unavailable as error:
            if name in required:
                raise InputError(f"the signal {name} cannot be used: {error}") from None
            continue
        if name in required or complete(values)[graded].sum() >= _COVERAGE * graded.sum():
            features[name] = values
            spent: list[Any] = [usage for own in consultants for usage in own.spent]
            if name == "verifier" and not spent:
                spent = [sample.usage for witness in evidence.second_opinions if witness for sample in witness.samples]
            asked = sum(map(bool, evidence.second_opinions)) if name == "verifier" else count
            costs[name] = Cost.of(spent, max(asked, 1)) if spent else Cost(seconds=(perf_counter() - start) / count)
        for own in consultants:
            own.spent.clear()
    return Candidate.of(study, regimes, features, costs)


def _fitted_for(bench: Workbench, corpus: Corpus, study: Study, names: Sequence[str]) -> Mapping[str, Any]:
    options, witness = bench.options.grade, bench.verifier_corpus
    verifier: dict[str, Any] | None = None
    if any(name.startswith("verifier") for name in names):
        model = next(iter(bench.options.verifying.verifier_model), None)
        verifier = {
            "model": model and model_name(model),
            "decoding": {"base_url": next(iter(bench.options.verifying.verifier_url), None)}
            if isinstance(model, str)
            else None,
            "k": bench.verifier_k(study.k),
        }
        if witness:
            verifier |= {"model": witness.records[0].model, "decoding": pinned(witness.settings)}
            verifier["used"] = witness.settings.get("used")
    return {
        "model": corpus.records[0].model,
        "k": study.k,
        "decoding": pinned(corpus.settings),
        "used": corpus.settings.get("used"),
        "rules": asdict(options.rules),
        "encoders": {"embedder": options.encoders.embedder, "nli": options.encoders.nli},
        "served": options.source.served,
        "conversations": any(record.prompt.turns for record in corpus.records),
        "verifier": verifier,
        "datasets": sorted({record.dataset for record in corpus.records if record.dataset}),
        "versions": versions(),
    }
