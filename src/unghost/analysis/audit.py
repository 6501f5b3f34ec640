"""The audit: how many errors are Ghosts, and which signals see them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import exp
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Any

import numpy as np

from unghost.analysis.detectability import Classes, Detectability, detectability, ghost_auc_difference
from unghost.analysis.study import Study
from unghost.analysis.table import Table, ratio
from unghost.answers.grade import echoes, grade
from unghost.answers.status import Status
from unghost.guard.verdict import Checked
from unghost.options import Rules, Statistics
from unghost.signals.likelihood import token_scores
from unghost.stats.calibration import calibration_error
from unghost.stats.estimate import Floats, Measured, share
from unghost.stats.hypothesis import holm
from unghost.stats.ranking import auc

if TYPE_CHECKING:
    from unghost.analysis.claims import ClaimAudit
    from unghost.analysis.estimate import ErrorEstimate

COLLAPSED = 0.99
HIGH_CONFIDENCE = 0.9
_PAPER = Rules(protocol="paper")


@dataclass(frozen=True)
class Confidence:
    """The paper's appendix B. A question's confidence is the mean probability of its samples' tokens."""

    correct: float
    wrong: float
    ece: float
    error_auc: float
    confident_wrong_share: float


@dataclass(frozen=True)
class Setting:
    """One model on one data set, or on one `group` of it. `study`, `classes` and `scores` hold its questions."""

    model: str | None
    dataset: str | None
    group: str | None
    k: int
    counts: Mapping[str, int]
    excluded: Mapping[str, int]
    collapsed: bool
    hallucinated_share: Measured
    ghost_share: Measured
    two_way_ghosts: int
    open_ghost_share: Measured
    correct_but_served_wrong: int
    signals: Mapping[str, Detectability]
    study: Study = field(repr=False)
    classes: Classes = field(repr=False)
    scores: Mapping[str, Floats] = field(repr=False)
    statistics: Statistics = field(repr=False)
    skipped: Mapping[str, str] = field(default_factory=dict)
    labels_differ: int | None = None
    echoed_matches: int = 0
    confidence: Confidence | None = None
    controls: Sequence[Table] = ()
    source: str | None = None
    """Which of several sources it is from."""
    named_by_source: bool = field(default=False, repr=False)
    checks: Sequence[Checked | None] | None = field(default=None, repr=False)
    """A guard's verdict on each question's served answer."""
    estimate: "ErrorEstimate | None" = None
    """The shares of wrong answers, where gold is missing."""
    claims: "ClaimAudit | None" = None

    @property
    def name(self) -> str:
        parts = (self.source if self.named_by_source else None, self.model, self.dataset, self.group)
        return " · ".join(filter(None, parts)) or "All questions"

    def difference(self, first: str, second: str) -> Measured:
        """The first signal's Ghost AUC less the second's, with a paired interval."""
        return ghost_auc_difference(self.scores[first], self.scores[second], self.classes, self.statistics)


@dataclass(frozen=True)
class Findings:
    """`sources` says how each source was sampled, where that is known."""

    options: Mapping[str, Any]
    settings: Sequence[Setting]
    sources: Mapping[str, Mapping[str, Any]]
    versions: Mapping[str, str]
    notes: Sequence[str]
    inputs: Sequence[Path] = field(default=(), kw_only=True, repr=False)
    """The files that were read, which no output may replace."""

    def question_columns(self) -> dict[str, list[Any]]:
        """One entry a question, over all settings."""
        names = list({name: None for setting in self.settings for name in setting.scores})
        columns: dict[str, list[Any]] = {}
        for setting in self.settings:
            study = setting.study
            own: dict[str, list[Any]] = {
                "id": [one.prompt.id for one in study.attempts],
                **({"source": [setting.source] * len(study.attempts)} if setting.source else {}),
                "model": [setting.model] * len(study.attempts),
                "dataset": [setting.dataset] * len(study.attempts),
                "question": [one.question for one in study.attempts],
                "state": [verdict.state.value for verdict in study.verdicts],
                "reason": [verdict.reason for verdict in study.verdicts],
                "plurality": study.plurality.tolist(),
                "served": [one.answer for one in study.attempts],
                "served_correct": [verdict.served_correct for verdict in study.verdicts],
            }
            for name in names:
                own[f"{name}_score" if name in own else name] = setting.scores.get(
                    name, study.plurality * np.nan
                ).tolist()
            for name, values in own.items():
                columns.setdefault(name, []).extend(values)
        return columns


def measure(
    study: Study, scores: Mapping[str, Floats], statistics: Statistics, classes: Classes | None = None
) -> Setting:
    """The counts of a study and the detectability of each score."""
    counts, first, classes = study.counts(), study.records[0], classes or Classes.by_state(study)
    errors, collapsed = counts["ghost"] + counts["flickering"], is_collapsed(study)
    two_way = np.array([one.two_way for one in study.attempts])
    for i in np.flatnonzero(study.wrong).tolist():
        two_way[i] |= "".join(study.records[i].answers[:1]).lower() in ("yes", "no")
    unknown = "the run is collapsed: its samples are identical" if collapsed else "there are no errors"
    return Setting(
        model=first.model,
        dataset=first.dataset,
        group=None,
        k=study.k,
        counts=counts,
        excluded=dict(Counter(verdict.reason for verdict in study.verdicts if verdict.reason)),
        collapsed=collapsed,
        hallucinated_share=share(errors, len(study.records) - counts["excluded"], "no question could be graded"),
        ghost_share=share(counts["ghost"], 0 if collapsed else errors, unknown),
        two_way_ghosts=int((study.ghost & two_way).sum()),
        open_ghost_share=share(
            int((study.ghost & ~two_way).sum()), 0 if collapsed else int((study.wrong & ~two_way).sum()), unknown
        ),
        correct_but_served_wrong=sum(
            v.served_correct is False for v, right in zip(study.verdicts, study.correct, strict=True) if right
        ),
        signals={name: detectability(values, classes, statistics) for name, values in scores.items()},
        study=study,
        classes=classes,
        scores=scores,
        statistics=statistics,
    )


def audited(study: Study, scores: Mapping[str, Floats], skipped: Mapping[str, str], statistics: Statistics) -> Setting:
    """A measured study, with the checks on its labels and its confidence."""
    return replace(
        measure(study, scores, statistics),
        skipped=skipped,
        labels_differ=_labels_differ(study) if study.rules.protocol != "paper" else None,
        echoed_matches=_echoed_matches(study),
        confidence=_confidence(study),
    )


def is_collapsed(study: Study) -> bool:
    """Whether nearly every question got one text K times, as happens under greedy decoding or behind a cache."""
    same = [
        len({sample.text for sample in one.samples}) == 1 for one in study.attempts if Status.LOST not in one.statuses
    ]
    return study.k > 1 and len(same) > 1 and fmean(same) >= COLLAPSED


def with_holm(settings: Sequence[Setting]) -> list[Setting]:
    """Adjust every gap's p-value for all those in the audit."""
    tested = {
        (i, name): own.gap_p
        for i, s in enumerate(settings)
        for name, own in s.signals.items()
        if isinstance(own.gap_p, float)
    }
    adjusted = dict(zip(tested, holm(list(tested.values())), strict=True))
    return [
        replace(
            s,
            signals={
                name: replace(own, gap_holm_p=adjusted.get((i, name), own.gap_p)) for name, own in s.signals.items()
            },
        )
        for i, s in enumerate(settings)
    ]


def _labels_differ(study: Study) -> int:
    """Questions that the paper's containment would call right where we do not, or the reverse."""
    return sum(
        right != any(grade(one.question, record.answers, text, _PAPER).correct for text in dict.fromkeys(one.responses))
        for record, one, right, wrong in zip(
            study.records, study.attempts, study.correct.tolist(), study.wrong.tolist(), strict=True
        )
        if record.answers and (right or wrong)
    )


def _echoed_matches(study: Study) -> int:
    """Correct open questions whose every match is an alias made of the question's own words."""
    return sum(
        all(alias and echoes(one.question, alias) for alias in {own.alias for own in verdict.grades if own.correct})
        for one, verdict, right in zip(study.attempts, study.verdicts, study.correct, strict=True)
        if right and not one.two_way
    )


def _confidence(study: Study) -> Confidence | None:
    if not any(sample.logprobs for one in study.attempts for sample in one.samples):
        return None
    tokens = (
        [exp(min(value, 0)) for values in token_scores(one, "logprobs") for value in values or ()]
        for one in study.attempts
    )
    confidence = np.array([fmean(own) if own else np.nan for own in tokens])
    right, wrong = study.correct & ~np.isnan(confidence), study.wrong & ~np.isnan(confidence)
    if not (right.any() and wrong.any()):
        return None
    return Confidence(
        correct=float(confidence[right].mean()),
        wrong=float(confidence[wrong].mean()),
        ece=calibration_error(confidence[right | wrong], right[right | wrong]),
        error_auc=auc(-confidence, wrong, right),
        confident_wrong_share=ratio((confidence[wrong] >= HIGH_CONFIDENCE).sum(), wrong.sum()),
    )
