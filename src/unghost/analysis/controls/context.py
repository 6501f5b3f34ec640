"""What a control works from."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from unghost.analysis.audit import Setting
from unghost.analysis.scoring import scores_of
from unghost.analysis.study import Study
from unghost.analysis.table import ratio
from unghost.answers.state import State
from unghost.models.encoders.readers import Embedder
from unghost.options import AuditOptions
from unghost.signals.catalogue import SIGNALS
from unghost.signals.evidence import Aids, Evidence
from unghost.stats.estimate import Floats


@dataclass(frozen=True)
class Context:
    """`others` are the same model's other data sets. `retriever` is the embedder that reassesses Ghosts."""

    setting: Setting
    others: Sequence[Setting]
    aids: Aids
    retriever: Embedder
    options: AuditOptions

    @cached_property
    def study(self) -> Study:
        """The setting's questions that are not excluded."""
        return graded(self.setting.study)

    @cached_property
    def dispersions(self) -> dict[str, Floats]:
        return self.dispersion_of(self.study)

    def dispersion_of(self, study: Study) -> dict[str, Floats]:
        """The paper's decoupled signals: lexical, and semantic if the audit has it."""
        names = ["lexical", *{"semantic"} & self.setting.scores.keys()]
        return scores_of(study, [SIGNALS[name] for name in names], self.aids, self.options.seed)[0]

    def evidence(self, study: Study) -> Evidence:
        return Evidence(study.attempts, study.rules, self.aids)

    def resampled(self, positions: Sequence[int]) -> Study:
        return self.study.resampled(positions, entails=self.aids.entailment.mutual)


def graded(study: Study) -> Study:
    return study.take(np.flatnonzero(study.states != State.EXCLUDED))


def ghost_share(study: Study) -> float:
    return ratio(study.ghost.sum(), study.wrong.sum())
