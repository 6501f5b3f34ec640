"""Which signals a guard learns from, and what each costs."""

from collections.abc import Sequence
from dataclasses import dataclass
from time import perf_counter

from unghost.analysis.candidate import Candidate
from unghost.analysis.choices import Expense
from unghost.api.choosing import Signals, listed, scores_in
from unghost.corpus.records import Usage
from unghost.errors import InputError, Unavailable
from unghost.guard.examination import Examination
from unghost.guard.pipeline import Pipeline
from unghost.guard.weighing import OTHER_MODELS
from unghost.signals.catalogue import GUARDING, SIGNALS, SignalFunction, select
from unghost.signals.context import Need
from unghost.signals.signal import Shape, Signal, complete
from unghost.verifiers.models import AskedModel, OtherModel, RecordedModel

_COVERAGE = 0.5  # a signal that was not asked for is used if this share of the questions have it


@dataclass(frozen=True)
class Wanted:
    """The signals that must be used, and whether to add all others that cost nothing more."""

    named: Sequence[str]
    columns: Sequence[str]
    functions: Sequence[SignalFunction]
    with_defaults: bool

    @classmethod
    def of(cls, signals: Signals, score: Signals) -> Wanted:
        items, scores = listed(signals), scores_in(score)
        functions = [item for item in items if callable(item)] + scores.functions
        named = [signal.name for signal in select(item for item in items if item != "default" and not callable(item))]
        wanted = cls(named, scores.columns, functions, "default" in items)
        if not wanted.with_defaults and not wanted.required:
            raise InputError("a guard needs at least one signal")
        if clash := next((column for column in scores.columns if column in SIGNALS), None):
            raise InputError(f"a signal is already named {clash}. Rename that column.")
        is_alone = len(wanted.required) == 1 and not wanted.with_defaults
        for name in named:
            if SIGNALS[name].shape is Shape.STAGES and not is_alone:
                raise InputError(f"the {name} detector is a guard by itself. Use --signals {name} alone.")
        return wanted

    @property
    def own_signals(self) -> dict[str, Signal]:
        return {signal.name: signal for signal in select(self.functions)}

    @property
    def required(self) -> list[str]:
        return [*self.named, *self.columns, *self.own_signals]


def usable_signals(
    wanted: Wanted, pipeline: Pipeline, examination: Examination, candidate: Candidate
) -> dict[str, Expense]:
    """The signals to learn from, in order, with what each adds to a question's cost."""
    other_models = [verifier for verifier in pipeline.verifiers if isinstance(verifier, OtherModel)]
    outside = list({name: None for weighing in examination.weighings.values() for name in weighing.signals})
    if len(other_models) < 2 and OTHER_MODELS in outside:
        outside.remove(OTHER_MODELS)  # the signal verifier says all there is to say of one
    required = wanted.required + (outside if wanted.with_defaults else [])
    if wanted.with_defaults and other_models and not pipeline.claims:
        required.append("verifier")
    names = dict.fromkeys([*GUARDING, *required] if wanted.with_defaults else required)
    if pipeline.claims and "verifier" not in required:
        names.pop("verifier", None)
    expenses = {}
    for name in names:
        started, spent_before = perf_counter(), _spent(pipeline)
        try:
            coverage = complete(examination.features(name))[candidate.rows].mean()
        except Unavailable as error:
            if name in required:
                raise InputError(f"the signal {name} cannot be used: {error}") from None
            continue
        if name in required and not coverage:
            raise InputError(f"the signal {name} cannot be used: no question with a graded answer has it")
        if name in required or coverage >= _COVERAGE:
            questions = len(examination.weighings)
            spent = _spent(pipeline)[len(spent_before) :]
            seconds = (perf_counter() - started) / questions
            expenses[name] = Expense.of(spent, questions) if spent else Expense(seconds=seconds)
    if "verifier" in expenses:
        expenses["verifier"] = _of_verifiers(other_models)
    reads_the_question = any(examination.shape(name) is Shape.LAYERS for name in expenses)
    if reads_the_question and "question" not in required:
        expenses.pop("question", None)
    return expenses


def from_one_sample(examination: Examination, names: Sequence[str]) -> list[str]:
    """Those of the signals that need no second sample, and that a second look at the source can give."""
    signals = filter(None, map(examination.signal, names))
    return [signal.name for signal in signals if {Need.SAMPLES, Need.AUTHOR}.isdisjoint(signal.needs)]


def _spent(pipeline: Pipeline) -> list[Usage]:
    return list(pipeline.author.spent) if pipeline.author else []


def _of_verifiers(models: Sequence[OtherModel]) -> Expense:
    total = [0.0, 0.0, 0.0]
    for model in models:
        usages: list[Usage | None] = [None]
        if isinstance(model, RecordedModel):
            usages = [sample.usage for record in model.corpus.records for sample in record.samples[: model.k]]
        elif isinstance(model, AskedModel):
            usages = list(model.model.spent) or usages
        of_one_call = Expense.of(usages, len(usages))
        total = [so_far + model.k * value for so_far, value in zip(total, of_one_call, strict=True)]
    return Expense(*total)
