"""The pipeline that every command shares: read, verify, weigh and decide."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from unghost.answers.consensus import Attempt
from unghost.answers.interpreter import Interpreter
from unghost.corpus.records import Prompt, Record
from unghost.guard.deciding import decide
from unghost.guard.examination import Examination
from unghost.guard.saved import SavedGuard
from unghost.guard.verdict import Checked
from unghost.guard.weighing import CLAIMS, AnswerWeigher, ClaimWeigher, Weighing
from unghost.sampling.cached import CachedModel
from unghost.signals.columns import column_scores
from unghost.signals.context import SignalModels
from unghost.signals.signal import Signal
from unghost.verifiers.asking import AskedOnce, InBackground
from unghost.verifiers.claims import ClaimChecker
from unghost.verifiers.models import AskedModel, OtherModel
from unghost.verifiers.protocol import Verifier


@dataclass(frozen=True)
class Pipeline:
    """A guard with its verifiers and models. It keeps nothing of a reply, and may be used from many threads.

    `author` is the model that answered, for the signals that ask it again. `functions` are the user's own signals.
    """

    guard: SavedGuard
    interpreter: Interpreter
    verifiers: Sequence[Verifier]
    claim_checker: ClaimChecker
    claims: bool = False
    author: CachedModel | None = None
    functions: Mapping[str, Signal] = field(default_factory=dict)
    learning: bool = False
    """Whether weights are about to be learned from what it finds."""
    weighs_claims: bool = True

    def check_records(self, records: Sequence[Record], served: str | None = None) -> list[Checked]:
        """The verdict on each record's plurality answer, or on the text in its column `served`."""
        rows_by_k = defaultdict(list)
        for row, record in enumerate(records):
            rows_by_k[self.guard.spec.k if self.guard.learned else self._samples_used(record)].append(row)
        attempts: dict[int, Attempt] = {}
        for k, rows in rows_by_k.items():
            of_one_k = self.interpreter.attempts([records[row] for row in rows], k or 1, served)
            attempts.update(zip(rows, of_one_k, strict=True))
        in_order = [attempts[row] for row in range(len(records))]
        return decide(self.guard, self.examine(records, in_order))

    def examine(self, records: Sequence[Record], attempts: Sequence[Attempt]) -> Examination:
        """Ask the verifiers. Weights that are learned, or are about to be, need every verifier on every question."""
        guard = self.guard
        cascades = guard.is_default and not self.learning
        doubt_around = self._doubt_around() if cascades else None
        verifiers = [AskedOnce(each) if isinstance(each, AskedModel) else each for each in self.verifiers]
        answering = [row for row, attempt in enumerate(attempts) if attempt.answer is not None]
        by_claims = [row for row in answering if self.judges_claims(attempts[row].prompt)]
        by_answer = [row for row in answering if not self.judges_claims(attempts[row].prompt)]

        answer_weigher = AnswerWeigher(guard.answer_weights, verifiers, guard.trust, doubt_around)
        of_answers, trust = answer_weigher.weigh([attempts[row] for row in by_answer])
        claim_weigher = ClaimWeigher(guard.claim_weights, verifiers, self.claim_checker, doubt_around)
        of_claims = claim_weigher.weigh([attempts[row] for row in by_claims])

        weighings = dict(zip(by_answer + by_claims, of_answers + of_claims, strict=True))
        columns = {name: column_scores(records, name, guard.spec.k or 1) for name in guard.spec.score_columns}
        return Examination(attempts, weighings, trust, self.signal_models(verifiers), columns, self.functions)

    def examine_signals(self, attempts: Sequence[Attempt], earlier: Examination) -> Examination:
        """Other attempts at the questions of an earlier examination, for their signals alone. No verifier is asked."""
        unweighed = Weighing(None, self.guard.threshold, {}, ())
        weighings = {row: unweighed for row, attempt in enumerate(attempts) if attempt.answer is not None}
        return Examination(attempts, weighings, earlier.trust, earlier.models, functions=self.functions)

    def judges_claims(self, prompt: Prompt) -> bool:
        """Whether a reply to this prompt is judged claim by claim."""
        guard = self.guard
        weighs_claims = guard.is_default or CLAIMS in guard.signals or not guard.spec.had_passages or self.claims
        return weighs_claims and self.weighs_claims and (self.claims or bool(prompt.passages))

    def ahead(self, prompt: Prompt) -> Pipeline:
        """A pipeline that has already put this prompt to the models that it is sure to need. They need no reply."""
        asked = [verifier for verifier in self.verifiers if isinstance(verifier, AskedModel)]
        needed = asked[:1] if self.guard.is_default else asked
        started = {
            verifier.name: verifier.ahead(prompt, InBackground(), at_length=self.judges_claims(prompt))
            for verifier in needed
        }
        return replace(self, verifiers=[started.get(verifier.name, verifier) for verifier in self.verifiers])

    def signal_models(self, verifiers: Sequence[Verifier] | None = None) -> SignalModels:
        """The models that signals may call."""
        verifiers = self.verifiers if verifiers is None else verifiers
        others = [verifier.attempts for verifier in verifiers if isinstance(verifier, OtherModel)]
        asked = (verifier.model for verifier in self.verifiers if isinstance(verifier, AskedModel))
        local = next((model for model in asked if model.is_local), None)
        return SignalModels(self.interpreter, others, local, self.author)

    def notes(self) -> list[str]:
        """What the user should know of this guard before relying on it."""
        guard, notes = self.guard, []
        if guard.warning:
            notes.append(guard.warning)
        added = [verifier.name for verifier in self.verifiers if not guard.spec.knows(verifier.name, verifier.kind)]
        if added and guard.fpr is not None:
            notes.append(
                f"This guard was not fitted with {', '.join(added)}. That evidence is weighed as the default guard "
                "weighs it, and no false-alarm rate is promised until you run fit with it."
            )
        if guard.fpr is None:
            notes.append(
                "No false-alarm rate is promised. With 29 right answers, unghost fit sets a threshold for one."
            )
        elif guard.spec.reading != dict(self.interpreter.versions):
            notes.append(
                "This guard's threshold was set under another reading of replies. Its verdicts on terse answers are "
                "the same, but its promise may not hold for prose. To set the threshold again, run: "
                "unghost fit SOURCE --guard GUARD -o NEW_GUARD"
            )
        return notes

    def _samples_used(self, record: Record) -> int:
        return min(len(record.samples), self.guard.spec.k or len(record.samples))

    def _doubt_around(self) -> float:
        """A promised threshold was set on risks that did not depend on it, so it must not move the cascade."""
        return self.guard.threshold if self.guard.fpr is None else self.guard.answer_weights.threshold
