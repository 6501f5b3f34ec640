"""What a control works from."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from unghost.analysis.audit import Setting
from unghost.analysis.scoring import scores_of
from unghost.analysis.study import Study
from unghost.answers.state import State
from unghost.models.encoders.readers import Embedder
from unghost.options import Statistics
from unghost.signals.catalogue import SIGNALS
from unghost.signals.context import SignalContext, SignalModels
from unghost.stats.estimate import Floats, ratio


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
        signals = [SIGNALS["lexical"]]
        if "semantic" in self.setting.scores:
            signals.append(SIGNALS["semantic"])
        scores, _ = scores_of(study, signals, self.models, self.statistics.seed)
        return scores

    def for_signals(self, study: Study) -> SignalContext:
        return SignalContext(study.attempts, study.rules, self.models)

    def resampled(self, positions: Sequence[int]) -> Study:
        return self.study.resampled(positions, entails=self.models.entailment.mutual)


def graded(study: Study) -> Study:
    return study.take(np.flatnonzero(study.states != State.EXCLUDED))


def ghost_share(study: Study) -> float:
    return ratio(study.ghost.sum(), study.wrong.sum())
