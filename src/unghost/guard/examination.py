"""All that is known of a batch of replies before a verdict: the verifiers' evidence, and each signal's features."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from unghost.answers.consensus import Attempt
from unghost.answers.status import Status
from unghost.guard.weighing import Weighing
from unghost.signals.catalogue import SIGNALS
from unghost.signals.context import Need, SignalContext, SignalModels
from unghost.signals.signal import Shape, Signal
from unghost.stats.estimate import Floats
from unghost.verifiers.trust import Trust


@dataclass(frozen=True)
class Examination:
    """`weighings` has an entry, by its row, for each attempt that serves an answer.

    `columns` are scores from the source, and `functions` the user's own signals.
    """

    attempts: Sequence[Attempt]
    weighings: Mapping[int, Weighing]
    trust: Trust
    models: SignalModels
    columns: Mapping[str, Floats] = field(default_factory=dict)
    functions: Mapping[str, Signal] = field(default_factory=dict)
    _computed: dict[str, Floats] = field(default_factory=dict)

    @cached_property
    def context(self) -> SignalContext:
        """What the signals see: the attempts that serve an answer."""
        served = [self.attempts[row] for row in self.weighings]
        return SignalContext(served, self.models.interpreter.rules, self.models)

    def signal(self, name: str) -> Signal | None:
        """None for a column, or for a verifier's evidence."""
        return self.functions.get(name) or SIGNALS.get(name)

    def shape(self, name: str) -> Shape:
        signal = self.signal(name)
        return signal.shape if signal else Shape.COLUMNS

    def feature_names(self, name: str) -> tuple[str, ...]:
        if signal := self.signal(name):
            return signal.feature_names
        if name in self.columns:
            return ("score",)
        features = (weighing.signals.get(name, {}) for weighing in self.weighings.values())
        return tuple(sorted({feature for row in features for feature in row}))

    def features(self, name: str, feature_names: Sequence[str] = ()) -> Floats:
        """`[attempts, ...]`, with NaN where an attempt lacks the signal. Raises `Unavailable` if all do."""
        if name in self.columns:
            return self.columns[name][:, None]
        if name not in self._computed:
            signal = self.signal(name)
            self._computed[name] = self._of_signal(signal) if signal else self._of_evidence(name, feature_names)
        return self._computed[name]

    def _of_signal(self, signal: Signal) -> Floats:
        values = signal.vectors(self.context)
        features = np.full((len(self.attempts), *values.shape[1:]), np.nan, values.dtype)
        features[list(self.weighings)] = values
        if Need.SAMPLES in signal.needs:
            features[[Status.LOST in attempt.statuses for attempt in self.attempts]] = np.nan
        return features

    def _of_evidence(self, name: str, feature_names: Sequence[str]) -> Floats:
        feature_names = feature_names or self.feature_names(name)
        features = np.full((len(self.attempts), len(feature_names)), np.nan)
        for row, weighing in self.weighings.items():
            if name in weighing.signals:
                features[row] = [weighing.signals[name].get(feature, 0.0) for feature in feature_names]
        return features
