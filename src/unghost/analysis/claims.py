"""The paper's analysis for claims: how many wrong ones the samples repeat, and which scores still see those."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import nan
from typing import NamedTuple

import numpy as np

from unghost.analysis.claim_labels import Marks, marks_on, reply_label
from unghost.answers.consensus import Attempt
from unghost.corpus.records import Record
from unghost.guard.verdict import Checked, CheckedClaim
from unghost.options import Statistics
from unghost.stats.estimate import Floats, Integers, Mask, Measured, Undefined, percentile, share_among
from unghost.stats.ranking import weighted_auc
from unghost.stats.resample import Cells, Statistic, bootstrap
from unghost.verifiers.claims.checker import REPEATED, other_samples
from unghost.verifiers.claims.particulars import KINDS, particulars_in
from unghost.verifiers.claims.terms import terms_of

__all__ = ["ClaimAudit", "audit_claims", "reply_label"]


@dataclass(frozen=True)
class Repetition:
    """Of one kind of thing that replies assert. Only `with_samples` of them can be `repeated`, by most of the samples.

    `ghosts` are wrong and repeated, and `ghost_share` is their share of the wrong ones that have samples.
    """

    count: int
    with_samples: int
    wrong: int
    ghosts: int
    wrong_share: Measured
    ghost_share: Measured
    right_repeated_share: Measured


@dataclass(frozen=True)
class Separation:
    """A score's AUC against right claims. The gap is the Flickering AUC less the Ghost AUC."""

    auc: Measured
    ghost_auc: Measured
    flickering_auc: Measured
    gap: Measured


@dataclass(frozen=True)
class ClaimAudit:
    """Intervals resample prompts. Where no reply is labelled, a claim counts as wrong if it is flagged on evidence from
    outside the model, and there are no AUCs. `repetition` has "sentences", "names", "dates" and "numbers"."""

    replies: int
    labelled_replies: int
    claims: int
    flagged_claims: int
    repetition: Mapping[str, Repetition]
    claim_scores: Mapping[str, Separation]
    reply_scores: Mapping[str, Measured]


class _Reply(NamedTuple):
    prompt: int
    attempt: Attempt
    risk: float
    claims: Sequence[CheckedClaim]
    marks: Marks | None


class _Item(NamedTuple):
    """A sentence, name, date or number. `repeated` is the share of samples that say it, or NaN without samples."""

    kind: str
    reply: _Reply
    risk: float
    wrong: bool | None
    repeated: float


def audit_claims(
    records: Sequence[Record], attempts: Sequence[Attempt], checks: Sequence[Checked], statistics: Statistics
) -> ClaimAudit:
    prompts: dict[object, int] = {}
    replies = []
    for record, attempt, checked in zip(records, attempts, checks, strict=True):
        if checked.claims and checked.answer and checked.risk is not None:
            asked = (record.prompt.question or record.prompt.id, record.prompt.passages)
            prompt = prompts.setdefault(asked, len(prompts))
            replies.append(_Reply(prompt, attempt, checked.risk, checked.claims, marks_on(record, checked.answer)))
    labelled = [reply for reply in replies if reply.marks is not None]
    items = [item for reply in labelled or replies for item in _items(reply)]
    by_kind = {kind: [item for item in items if item.kind == kind] for kind in ("sentences", *KINDS)}
    return ClaimAudit(
        replies=len(replies),
        labelled_replies=len(labelled),
        claims=sum(len(reply.claims) for reply in replies),
        flagged_claims=sum(claim.flagged for reply in replies for claim in reply.claims),
        repetition={kind: _repetition(found, statistics) for kind, found in by_kind.items() if found},
        claim_scores=_claim_scores(by_kind["sentences"], statistics) if labelled else {},
        reply_scores=_reply_scores(labelled, statistics) if labelled else {},
    )


def _items(reply: _Reply) -> Iterator[_Item]:
    """A name, date or number in a wrong sentence may itself be right, so it is left out if the passages have it."""
    samples = [terms_of(text).every for text in other_samples(reply.attempt)]
    in_passages = terms_of(reply.attempt.prompt.context or "").every
    seen = set(terms_of(reply.attempt.question).every)
    for position, claim in enumerate(reply.claims):
        wrong = reply.marks.touch(claim.start, claim.end) if reply.marks else _found_wrong(claim)
        repeated = next((item.features.get(REPEATED, nan) for item in claim.evidence if item.kind == "samples"), nan)
        yield _Item("sentences", reply, claim.risk, wrong, repeated)
        for found in particulars_in(claim.text):
            is_topic = position == 0 and found.start == 0 and len(claim.text) > found.end + 1
            is_new = not found.terms <= seen and not is_topic
            seen |= found.terms
            if not is_new:
                continue
            repeated = float(np.mean([found.terms <= sample for sample in samples])) if samples else nan
            if reply.marks and reply.marks.exact:
                marked = reply.marks.touch(claim.start + found.start, claim.start + found.end)
                yield _Item(found.kind, reply, claim.risk, marked, repeated)
            elif not (wrong and found.terms <= in_passages):
                yield _Item(found.kind, reply, claim.risk, wrong, repeated)


def _found_wrong(claim: CheckedClaim) -> bool | None:
    """The samples alone cannot say which of the claims that they repeat are wrong."""
    outside = any(item.kind != "samples" and not item.failed for item in claim.evidence)
    return claim.flagged if outside else None


def _repetition(items: Sequence[_Item], statistics: Statistics) -> Repetition:
    groups = np.array([item.reply.prompt for item in items])
    wrong = np.array([item.wrong is True for item in items])
    right = np.array([item.wrong is False for item in items])
    shares = np.array([item.repeated for item in items])
    sampled = ~np.isnan(shares)
    repeated = shares > 0.5

    return Repetition(
        count=len(items),
        with_samples=int(sampled.sum()),
        wrong=int(wrong.sum()),
        ghosts=int((wrong & repeated).sum()),
        wrong_share=share_among(wrong, wrong | right, groups, "there are no labels, and no outside evidence"),
        ghost_share=share_among(repeated, wrong & sampled, groups, "nothing wrong has samples"),
        right_repeated_share=share_among(repeated, right & sampled, groups, "nothing right has samples"),
    )


def _claim_scores(items: Sequence[_Item], statistics: Statistics) -> dict[str, Separation]:
    groups = np.array([item.reply.prompt for item in items])
    wrong = np.array([bool(item.wrong) for item in items])
    repeated = np.array([item.repeated for item in items])
    scores = {
        "risk": np.array([item.risk for item in items]),
        "disagreement": 1 - repeated,
        "reply_length": np.array([len(item.reply.attempt.answer or "") for item in items], float),
    }
    separations = {}
    for name, score in scores.items():
        if (known := ~np.isnan(score)).any():
            separations[name] = _separation(score[known], wrong[known], repeated[known], groups[known], statistics)
    return separations


def _reply_scores(replies: Sequence[_Reply], statistics: Statistics) -> dict[str, Measured]:
    groups = np.array([reply.prompt for reply in replies])
    wrong = np.array([bool(reply.marks and reply.marks.wrong) for reply in replies])
    scores = {
        "risk": np.array([reply.risk for reply in replies]),
        "reply_length": np.array([len(reply.attempt.answer or "") for reply in replies], float),
    }
    unsampled = np.full(len(replies), nan)
    return {name: _separation(score, wrong, unsampled, groups, statistics).auc for name, score in scores.items()}


def _separation(scores: Floats, wrong: Mask, repeated: Floats, groups: Integers, statistics: Statistics) -> Separation:
    if wrong.all() or not wrong.any():
        undefined = Undefined("everything labelled is right, or everything is wrong")
        return Separation(undefined, undefined, undefined, undefined)
    ghost = wrong & (repeated > 0.5)
    flickering = wrong & (repeated <= 0.5)
    cells = Cells.by(scores, wrong, ghost, flickering)
    rows = cells.members
    overall, of_ghosts, of_flickering = (
        weighted_auc(scores[rows], positive[rows], ~wrong[rows]) for positive in (wrong, ghost, flickering)
    )
    measures = [overall, of_ghosts, of_flickering, lambda counts: of_flickering(counts) - of_ghosts(counts)]
    return Separation(*_intervals(cells, measures, groups, statistics))


def _intervals(cells: Cells, measures: list[Statistic], groups: Integers, statistics: Statistics) -> list[Measured]:
    values, replicates = bootstrap(cells, measures, statistics.resamples, statistics.seed, groups)
    return [
        Undefined("there is no such claim") if np.isnan(value) else percentile(value, drawn)
        for value, drawn in zip(values, replicates, strict=True)
    ]
