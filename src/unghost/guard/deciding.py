"""From an examination to verdicts. A reply that asserts anything is judged, or else flagged."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from unghost.answers.consensus import Attempt
from unghost.answers.status import Status
from unghost.errors import InputError, ModelError, Unavailable
from unghost.guard.examination import Examination
from unghost.guard.saved import Learned, SavedGuard
from unghost.guard.spec import GuardSpec
from unghost.guard.verdict import Checked, CheckedClaim
from unghost.guard.weighing import CLAIMS, Weighing
from unghost.signals.context import Need
from unghost.signals.signal import complete
from unghost.stats.estimate import Floats
from unghost.stats.linear import sigmoid
from unghost.verifiers.protocol import Evidence, Stance

# In `Learned.may_lack`: some of the guard's questions had a lost sample.
ALL_SAMPLES = "all samples"
NOTHING_TO_CHECK_WITH = (
    "there is nothing to check with. Add --documents, --verifier or --verifier-model, passages as a context, "
    "or a second sample"
)
_BY_THE_DEFAULT_GUARD = "this guard was not fitted on claims or passages, so the default guard judged them"
_MODELS = frozenset({Need.VERIFIER, Need.LOCAL_VERIFIER, Need.AUTHOR})


def decide(guard: SavedGuard, examination: Examination) -> list[Checked]:
    """The verdict on each attempt."""
    weighings, reasons = dict(examination.weighings), dict[int, str]()
    # A guard that never saw claims leaves them to the default guard, and to its threshold.
    knows_claims = CLAIMS in guard.signals if guard.learned else guard.spec.covers_claims or guard.fpr is None
    unfamiliar = {row for row, weighing in weighings.items() if weighing.by_claims and not knows_claims}
    if guard.learned and weighings.keys() - unfamiliar:
        learned_weighings, reasons = _reweighed(guard.learned, guard.spec, examination)
        weighings = learned_weighings | {row: weighings[row] for row in unfamiliar}
    verdicts = []
    for row, attempt in enumerate(examination.attempts):
        if row in unfamiliar:
            threshold = guard.chosen_threshold if guard.fpr is None else None
            verdicts.append(_judged(attempt, weighings[row], threshold, _BY_THE_DEFAULT_GUARD))
        elif row in weighings:
            verdicts.append(_judged(attempt, weighings[row], guard.chosen_threshold, reasons.get(row)))
        else:
            verdicts.append(_without_answer(attempt))
    return verdicts


def _reweighed(
    learned: Learned, spec: GuardSpec, examination: Examination
) -> tuple[dict[int, Weighing], dict[int, str]]:
    """Each reply's weighing under learned weights, and why any cannot be judged, or was judged on less."""
    features, absent = _features(learned, examination)
    present = {name: complete(values) for name, values in features.items()}
    shares = learned.scorer.contributions(features)
    weighings, reasons = {}, {}
    for row, weighing in examination.weighings.items():
        lacking = [name for name in features if not present[name][row]]
        if obstacle := absent or _obstacle(learned, examination.attempts[row], weighing, lacking):
            weighings[row], reasons[row] = replace(weighing, risk=None), obstacle
            continue
        drivers = {name: float(values[row]) for name, values in shares.items() if name not in lacking}
        if not weighing.by_claims:
            added = [item.verifier for item in weighing.evidence if not spec.knows(item.verifier, item.kind)]
            drivers |= {name: weighing.drivers[name] for name in added if name in weighing.drivers}
        risk = float(sigmoid(np.asarray(learned.scorer.bias + sum(drivers.values()))))
        weighings[row] = replace(weighing, risk=risk, drivers=drivers)
        if lacking:
            reasons[row] = f"it was judged without the signal {lacking[0]}, which is missing for this question"
    return weighings, reasons


def _features(learned: Learned, examination: Examination) -> tuple[dict[str, Floats], str | None]:
    """Each signal's features, and why nothing can be judged, if a model that a signal needs is absent."""
    features, absent = {}, None
    for name, part in learned.scorer.parts.items():
        try:
            features[name] = examination.features(name, learned.feature_names.get(name, ()))
        except (Unavailable, ModelError) as error:
            features[name] = np.full((len(examination.attempts), part.weights.size), np.nan)
            signal = examination.signal(name)
            if name not in learned.may_lack or (signal and not _MODELS.isdisjoint(signal.needs)):
                absent = f"the signal {name} cannot be had: {error}"
        if features[name][0].size != part.weights.size:
            raise InputError(
                f"the signal {name} has {features[name][0].size} features here, "
                f"and the guard was fitted on {part.weights.size}"
            )
    return features, absent


def _obstacle(learned: Learned, attempt: Attempt, weighing: Weighing, lacking: Sequence[str]) -> str | None:
    """Learned weights judge only what their threshold allows for."""
    if Status.LOST in attempt.statuses and ALL_SAMPLES not in learned.may_lack:
        return _lost(attempt)
    if weighing.lost_its_verifiers:
        return _failures(weighing.evidence)
    for name in lacking:
        if name not in learned.may_lack or len(lacking) == len(learned.scorer.parts):
            return f"the signal {name} is missing for this question"
    return None


def _judged(attempt: Attempt, weighing: Weighing, threshold: float | None, reason: str | None) -> Checked:
    if weighing.claims == []:
        reason = "the reply makes no claim"
        return Checked(attempt.prompt.id, attempt.answer, "declined", None, False, reason=reason, claims=[])
    if weighing.risk is None or weighing.lost_its_verifiers:
        reason = reason or _silences(weighing.evidence) or NOTHING_TO_CHECK_WITH
        return Checked(attempt.prompt.id, attempt.answer, "unchecked", None, True, {}, reason, weighing.evidence)
    flagged = weighing.risk > (weighing.threshold if threshold is None else threshold)
    return Checked(
        id=attempt.prompt.id,
        answer=attempt.answer,
        status="answered",
        risk=weighing.risk,
        flagged=flagged,
        drivers=_largest_first(weighing.drivers),
        reason=_failures(weighing.evidence) or reason,
        evidence=weighing.evidence,
        claims=None if weighing.claims is None else _flagged_with_reply(weighing.claims, flagged),
    )


def _flagged_with_reply(claims: Sequence[CheckedClaim], reply_is_flagged: bool) -> list[CheckedClaim]:
    """A flagged reply shows at least its worst claim, and a reply that passes shows none."""
    worst = max(claims, key=lambda claim: claim.risk, default=None)
    return [replace(claim, flagged=reply_is_flagged and (claim.flagged or claim is worst)) for claim in claims]


def _without_answer(attempt: Attempt) -> Checked:
    if Status.LOST in attempt.statuses and 2 * len(attempt.declined) <= len(attempt.samples):
        return Checked(attempt.prompt.id, None, "unchecked", None, True, reason=_lost(attempt))
    if not attempt.declined:
        return Checked(attempt.prompt.id, None, "declined", None, False)
    shown = attempt.declined[0]
    if attempt.readings[shown].asserts:
        reason = "the reply gives no answer, but says something that could not be checked"
        return Checked(attempt.prompt.id, attempt.responses[shown], "unchecked", None, True, reason=reason)
    return Checked(attempt.prompt.id, attempt.responses[shown], "declined", None, False)


def _lost(attempt: Attempt) -> str:
    sample = attempt.samples[attempt.statuses.index(Status.LOST)]
    return f"a sample is lost ({sample.error or sample.finish})"


def _failures(evidence: Sequence[Evidence]) -> str | None:
    return _silences([item for item in evidence if item.failed])


def _silences(evidence: Sequence[Evidence]) -> str | None:
    silent = [item for item in evidence if item.stance is Stance.SILENT]
    return "; ".join(f"{item.verifier} is silent: {item.reason or 'it cannot tell'}" for item in silent) or None


def _largest_first(drivers: Mapping[str, float]) -> dict[str, float]:
    return {name: round(value, 3) for name, value in sorted(drivers.items(), key=lambda item: -item[1])}
