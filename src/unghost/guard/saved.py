"""A guard: its weights, its threshold and what it was fitted for, and how it is saved."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load, save

from unghost.corpus.guard_folder import DOCUMENT, WEIGHTS, read_guard, write_guard
from unghost.errors import InputError
from unghost.guard.claims import ClaimWeights, default_weights
from unghost.guard.default import AnswerWeights, shipped_weights
from unghost.guard.migration import from_format_1
from unghost.guard.scorer import Scorer
from unghost.guard.spec import GuardSpec
from unghost.options.values import FilePath
from unghost.stats.linear import Linear
from unghost.verifiers.trust import Trust

FORMAT = 2


@dataclass(frozen=True)
class Learned:
    """Weights learned from labels, with the names of each signal's features.

    `may_lack` are the signals that some of its questions lacked. Its threshold allows for that, so a question without
    them is judged on the rest.
    """

    scorer: Scorer
    feature_names: Mapping[str, tuple[str, ...]]
    may_lack: frozenset[str] = frozenset()


@dataclass(frozen=True)
class SavedGuard:
    """With no arguments, the default guard.

    A guard keeps the default weights that it was fitted with, so that a later release cannot move its risks.
    """

    spec: GuardSpec = field(default_factory=GuardSpec)
    learned: Learned | None = None
    chosen_threshold: float | None = None
    """Set by `fit` or by the user. Without one, answers and claims each have the default's."""
    fpr: float | None = None
    """The false-alarm rate promised, if there is a promise."""
    warning: str | None = None
    answer_weights: AnswerWeights = field(default_factory=shipped_weights)
    claim_weights: ClaimWeights = field(default_factory=default_weights)
    trust: Trust | None = None

    @property
    def is_default(self) -> bool:
        """Whether it weighs with the default weights, whatever its threshold."""
        return self.learned is None

    @property
    def threshold(self) -> float:
        """A risk strictly above this is flagged."""
        return self.answer_weights.threshold if self.chosen_threshold is None else self.chosen_threshold

    @property
    def signals(self) -> list[str]:
        """The signals that its weights were learned for."""
        return list(self.learned.scorer.parts) if self.learned else []

    def flagging_above(self, threshold: float | None) -> Self:
        """The same guard with the user's own threshold, if there is one. That promises nothing."""
        return self if threshold is None else replace(self, chosen_threshold=threshold, fpr=None)

    def save(self, path: FilePath) -> None:
        """Write the guard into a folder, replacing any guard there whole or not at all."""
        document: dict[str, Any] = {
            "format": FORMAT,
            "signals": self.signals,
            "threshold": self.chosen_threshold,
            "fpr": self.fpr,
            "warning": self.warning,
            "fitted_for": asdict(self.spec),
            "default_weights": {"answers": asdict(self.answer_weights), "claims": self.claim_weights.to_dict()},
            "trust": self.trust and self.trust.to_dict(),
        }
        arrays: dict[str, np.ndarray] = {}
        if self.learned:
            document["bias"] = self.learned.scorer.bias
            document["features"] = self.learned.feature_names
            document["may_lack"] = sorted(self.learned.may_lack)
            for signal, part in self.learned.scorer.parts.items():
                arrays |= {f"{signal}.{name}": np.array(values) for name, values in asdict(part).items()}
        write_guard(check_destination(Path(path)), document, save(arrays))

    @classmethod
    def load(cls, path: FilePath) -> Self:
        """Open a guard that this or any earlier release saved."""
        document, weights = read_guard(Path(path), FORMAT)
        try:
            return cls._from(from_format_1(document) if document["format"] == 1 else document, weights)
        except (KeyError, TypeError, ValueError, SafetensorError) as error:
            raise InputError(f"the guard in {path} is damaged ({error!s:.200}). Fit it again.") from None

    @classmethod
    def _from(cls, document: Mapping[str, Any], weights: bytes) -> Self:
        from pydantic import TypeAdapter

        defaults = document["default_weights"]
        return cls(
            spec=TypeAdapter(GuardSpec).validate_python(document["fitted_for"]),
            learned=_learned(document, weights) if document["signals"] else None,
            chosen_threshold=None if document["threshold"] is None else float(document["threshold"]),
            fpr=document["fpr"],
            warning=document["warning"],
            answer_weights=AnswerWeights(**defaults["answers"]) if defaults else shipped_weights(),
            claim_weights=ClaimWeights.from_dict(defaults["claims"]) if defaults else default_weights(),
            trust=document["trust"] and Trust.from_dict(document["trust"]),
        )


def check_destination(folder: Path) -> Path:
    """Refuse a folder that holds something other than a guard."""
    is_other_folder = folder.is_dir() and not (folder / DOCUMENT).exists()
    holds_other_files = is_other_folder and any(
        not item.name.startswith(".") and item.name != WEIGHTS for item in folder.iterdir()
    )
    if folder.is_file() or holds_other_files:
        raise InputError(f"{folder} exists and is not a guard. Give -o a new folder.")
    return folder


def _learned(document: Mapping[str, Any], weights: bytes) -> Learned:
    arrays = load(weights)
    parts = {
        signal: Linear(arrays[f"{signal}.centre"], arrays[f"{signal}.weights"], arrays[f"{signal}.bias"])
        for signal in document["signals"]
    }
    names = {signal: tuple(features) for signal, features in document["features"].items()}
    return Learned(Scorer(parts, float(document["bias"])), names, frozenset(document["may_lack"]))
