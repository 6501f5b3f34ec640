"""The audit: how many errors are Ghosts, and which signals see them."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from unghost.analysis.catching import Catch, best_catch
from unghost.analysis.claims import ClaimAudit
from unghost.analysis.confidence import Confidence, confidence
from unghost.analysis.control_results import Control
from unghost.analysis.detectability import GHOST, RIGHT, Classes, Detectability, detectability, ghost_auc_difference
from unghost.analysis.estimate import ErrorEstimate, backed_by_all, disputed
from unghost.analysis.gold_checks import echoed_matches, labels_differ
from unghost.analysis.study import Study
from unghost.answers.grade import NO_GOLD
from unghost.answers.state import State
from unghost.guard.verdict import Checked
from unghost.options import Statistics
from unghost.stats.estimate import Floats, Mask, Measured, Undefined, share_among
from unghost.stats.hypothesis import holm

COLLAPSED = 0.99
DEFAULT_GUARD = "default_guard"
_NEGLIGIBLE = 0.05  # of the errors


@dataclass(frozen=True, repr=False)
class Setting:
    """One model on one data set, or on one `group` of it. `study`, `classes` and `scores` hold its questions."""

    model: str | None
    dataset: str | None
    group: str | None
    k: int
    counts: Mapping[str, int]
    excluded: Mapping[str, int]
    collapsed: bool
    lacks_gold: bool
    """Whether most questions have no gold, or many have labels for only some of their samples."""
    hallucinated_share: Measured
    ghost_share: Measured
    two_way_ghosts: int
    open_ghost_share: Measured
    correct_but_served_wrong: int
    signals: Mapping[str, Detectability]
    study: Study
    classes: Classes
    scores: Mapping[str, Floats]
    statistics: Statistics
    skipped: Mapping[str, str] = field(default_factory=dict)
    labels_differ: int | None = None
    echoed_matches: int = 0
    confidence: Confidence | None = None
    controls: Mapping[str, Control] = field(default_factory=dict)
    source: str | None = None
    """Which of several sources it is from."""
    named_by_source: bool = False
    checks: Sequence[Checked | None] | None = None
    """A guard's verdict on each question's served answer."""
    estimate: ErrorEstimate | None = None
    """The shares of wrong answers, where gold is missing."""
    claims: ClaimAudit | None = None

    def __repr__(self) -> str:
        return f"Setting({self.name!r}, k={self.k}, counts={self.counts}, ghost_share={self.ghost_share})"

    @property
    def name(self) -> str:
        parts = (self.source if self.named_by_source else None, self.model, self.dataset, self.group)
        return " · ".join(filter(None, parts)) or "All questions"

    @cached_property
    def flagged(self) -> Mask:
        return self._where(lambda checked: checked.flagged)

    @cached_property
    def disputed(self) -> Mask:
        """The answers that the model repeats and the verifiers dispute. At K = 1, all that they dispute."""
        return self._where(disputed) & (self.study.plurality > 0.5)

    @cached_property
    def backed_ghosts(self) -> Mask:
        """The Ghosts that every verifier with an opinion backs. The gold may be at fault."""
        return self._where(backed_by_all) & self.study.ghost

    @cached_property
    def recommended(self) -> Catch | Undefined:
        """The one check to use against Ghosts, or why none can be named."""
        if self.collapsed:
            return Undefined("the run is collapsed")
        right = (self.classes.of == RIGHT) & ~self.study.served_wrong
        return best_catch(self.scores, self.classes.of == GHOST, right, self.study.groups)

    def difference(self, first: str, second: str) -> Measured:
        """The first signal's Ghost AUC less the second's, with a paired interval."""
        return ghost_auc_difference(self.scores[first], self.scores[second], self.classes, self.statistics)

    def _where(self, holds: Callable[[Checked], bool]) -> Mask:
        if self.checks is None:
            return np.zeros(len(self.study.records), dtype=np.bool_)
        return np.array([checked is not None and holds(checked) for checked in self.checks])


@dataclass(frozen=True)
class Findings:
    """`sources` says how each source was sampled, where that is known."""

    options: Mapping[str, Any]
    settings: Sequence[Setting]
    sources: Mapping[str, Mapping[str, Any]]
    versions: Mapping[str, str]
    notes: Sequence[str]
    inputs: Sequence[Path] = field(default=(), kw_only=True)
    """The files that were read, which no output may replace."""
    review: Path | None = field(default=None, kw_only=True)
    """Where the command writes answers to label. Its advice is then what to do with them."""


def measure(
    study: Study, scores: Mapping[str, Floats], statistics: Statistics, classes: Classes | None = None
) -> Setting:
    """The counts of a study and the detectability of each score."""
    classes = classes or Classes.by_state(study)
    counts = study.counts()
    graded = study.states != State.EXCLUDED
    ungraded = np.flatnonzero(~graded).tolist()
    excluded = Counter(str(study.verdicts[row].reason) for row in ungraded)
    collapsed = is_collapsed(study)
    two_way = _two_way_errors(study)

    hallucinated_share = share_among(study.wrong, graded, study.groups, "no question could be graded")
    ghost_share = share_among(study.ghost, study.wrong, study.groups, "there are no errors")
    open_ghost_share = share_among(study.ghost, study.wrong & ~two_way, study.groups, "there are no errors")
    partly_labelled = sum(_is_partly_labelled(study, row) for row in ungraded) > _NEGLIGIBLE * int(study.wrong.sum())
    if partly_labelled:
        # One right label settles a question, but a wrong one does only if the samples are alike: a biased selection.
        hallucinated_share = ghost_share = open_ghost_share = Undefined("only some samples are labelled")
    elif collapsed:
        ghost_share = open_ghost_share = Undefined("the run is collapsed: its samples are identical")
    elif study.k == 1:
        ghost_share = open_ghost_share = Undefined("one response a question cannot show what repeats")

    return Setting(
        model=study.records[0].model,
        dataset=study.records[0].dataset,
        group=None,
        k=study.k,
        counts=counts,
        excluded=dict(excluded),
        collapsed=collapsed,
        lacks_gold=partly_labelled or _has_little_gold(study, excluded[str(NO_GOLD.reason)]),
        hallucinated_share=hallucinated_share,
        ghost_share=ghost_share,
        two_way_ghosts=int((study.ghost & two_way).sum()),
        open_ghost_share=open_ghost_share,
        correct_but_served_wrong=int((study.correct & study.served_wrong).sum()),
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
        labels_differ=labels_differ(study) if study.rules.protocol != "paper" else None,
        echoed_matches=echoed_matches(study),
        confidence=confidence(study),
    )


def is_collapsed(study: Study) -> bool:
    """Whether nearly every question got one text K times, as happens under greedy decoding or behind a cache."""
    if study.k == 1:
        return False
    whole = list(compress(study.attempts, study.complete))
    varied = 0
    for attempt in whole:
        varied += len({sample.text for sample in attempt.samples}) > 1
        if len(whole) - varied < COLLAPSED * len(whole):
            return False
    return len(whole) > 1


def with_holm(settings: Sequence[Setting]) -> list[Setting]:
    """Adjust every gap's p-value for all those in the audit."""
    tested = {
        (number, name): signal.gap_p
        for number, setting in enumerate(settings)
        for name, signal in setting.signals.items()
        if isinstance(signal.gap_p, float)
    }
    adjusted = dict(zip(tested, holm(list(tested.values())), strict=True))
    result = []
    for number, setting in enumerate(settings):
        signals = {
            name: replace(signal, gap_holm_p=adjusted.get((number, name), signal.gap_p))
            for name, signal in setting.signals.items()
        }
        result.append(replace(setting, signals=signals))
    return result


def _has_little_gold(study: Study, without_gold: int) -> bool:
    return without_gold > int((study.correct | study.wrong).sum())


def _is_partly_labelled(study: Study, row: int) -> bool:
    labels = study.records[row].labels or ()
    return study.verdicts[row].reason == NO_GOLD.reason and any(label is not None for label in labels)


def _two_way_errors(study: Study) -> Mask:
    two_way = np.zeros(len(study.records), dtype=np.bool_)
    for row in np.flatnonzero(study.wrong).tolist():
        answers = study.records[row].answers
        two_way[row] = study.attempts[row].two_way or (bool(answers) and answers[0].lower() in ("yes", "no"))
    return two_way
