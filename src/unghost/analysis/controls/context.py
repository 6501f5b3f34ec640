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
from unghost.options import Statistics
from unghost.signals.catalogue import SIGNALS
from unghost.signals.context import SignalContext, SignalModels
from unghost.stats.estimate import Floats


@dataclass(frozen=True)
class Context:
    """`others` are the same model's other data sets. `retriever` is the embedder that reassesses Ghosts."""

    setting: Setting
    others: Sequence[Setting]
    models: SignalModels
    retriever: Embedder
    statistics: Statistics
    online_fpr: float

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
        return scores_of(study, [SIGNALS[name] for name in names], self.models, self.statistics.seed)[0]

    def evidence(self, study: Study) -> SignalContext:
        return SignalContext(study.attempts, study.rules, self.models)

    def resampled(self, positions: Sequence[int]) -> Study:
        return self.study.resampled(positions, entails=self.models.entailment.mutual)


def graded(study: Study) -> Study:
    return study.take(np.flatnonzero(study.states != State.EXCLUDED))


def ghost_share(study: Study) -> float:
    return ratio(study.ghost.sum(), study.wrong.sum())
