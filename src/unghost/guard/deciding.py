"""From an examination to verdicts. A reply that asserts anything is judged, or else flagged."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from unghost.answers.consensus import Attempt
from unghost.answers.status import Status
from unghost.errors import InputError, ModelError, Unavailable
from unghost.guard.examination import Examination
from unghost.guard.saved import Learned, SavedGuard
from unghost.guard.verdict import Checked, CheckedClaim
from unghost.guard.weighing import Weighing
from unghost.signals.signal import complete
from unghost.stats.estimate import Floats
from unghost.verifiers.protocol import Evidence, Stance

# In `Learned.may_lack`: some of the guard's questions had a lost sample.
ALL_SAMPLES = "all samples"
NOTHING_TO_CHECK_WITH = (
    "there is nothing to check with. Add --documents, --verifier or --verifier-model, passages as a context, "
    "or a second sample"
)


def decide(guard: SavedGuard, examination: Examination) -> list[Checked]:
    """The verdict on each attempt."""
    weighings, reasons = dict(examination.weighings), dict[int, str]()
    if guard.learned and weighings:
        weighings, reasons = _reweighed(guard.learned, examination)
    verdicts = []
    for row, attempt in enumerate(examination.attempts):
        if row in weighings:
            verdicts.append(_judged(attempt, weighings[row], guard.chosen_threshold, reasons.get(row)))
        else:
            verdicts.append(_without_answer(attempt))
    return verdicts


def _reweighed(learned: Learned, examination: Examination) -> tuple[dict[int, Weighing], dict[int, str]]:
    """Each reply's weighing under learned weights, and why any cannot be judged."""
    features, reasons = dict[str, Floats](), dict[int, str]()
    for name, part in learned.scorer.parts.items():
        try:
            features[name] = examination.features(name, learned.feature_names.get(name, ()))
        except (Unavailable, ModelError) as error:
            features[name] = np.full((len(examination.attempts), part.weights.size), np.nan)
            if name not in learned.may_lack or isinstance(error, ModelError):
                reasons |= dict.fromkeys(examination.weighings, f"the signal {name} cannot be had: {error}")
        if features[name][0].size != part.weights.size:
            raise InputError(
                f"the signal {name} has {features[name][0].size} features here, "
                f"and the guard was fitted on {part.weights.size}"
            )
    present = {name: complete(values) for name, values in features.items()}
    shares, risks = learned.scorer.contributions(features), learned.scorer.risk(features)
    weighings = {}
    for row, weighing in examination.weighings.items():
        lacking = [name for name in features if not present[name][row]]
        if reason := _cannot_be_judged(learned, examination.attempts[row], weighing, lacking):
            reasons.setdefault(row, reason)
        drivers = {name: float(values[row]) for name, values in shares.items() if name not in lacking}
        weighings[row] = replace(weighing, risk=None if row in reasons else float(risks[row]), drivers=drivers)
    return weighings, reasons


def _cannot_be_judged(learned: Learned, attempt: Attempt, weighing: Weighing, lacking: Sequence[str]) -> str | None:
    """Learned weights judge only what their threshold allows for."""
    if Status.LOST in attempt.statuses and ALL_SAMPLES not in learned.may_lack:
        return _lost(attempt)
    if weighing.evidence and all(item.failed for item in weighing.evidence):
        return _failures(weighing.evidence)
    for name in lacking:
        if name not in learned.may_lack or len(lacking) == len(learned.scorer.parts):
            return f"the signal {name} is missing for this question"
    return None


def _judged(attempt: Attempt, weighing: Weighing, threshold: float | None, reason: str | None) -> Checked:
    if weighing.claims == []:
        reason = "the reply makes no claim"
        return Checked(attempt.prompt.id, attempt.answer, "declined", None, False, reason=reason, claims=[])
    if weighing.risk is None:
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
        reason=_failures(weighing.evidence),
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
