"""A fitted guard: its frozen scorer, the threshold that keeps its promise, and how it is saved."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any, Self

import numpy as np
from safetensors.numpy import load, save

from unghost.corpus.files import read_versioned, to_json, write_whole
from unghost.errors import InputError
from unghost.guard.scorer import Scorer, Trainer
from unghost.stats.calibration import negatives_needed, promised_threshold
from unghost.stats.estimate import Integers
from unghost.stats.linear import Linear

FORMAT = 1
HELD_OUT = 0.3
FEWEST = 15  # right answers, and wrong ones, left to learn from
_ARRAYS = ("centre", "weights", "bias")


@dataclass(frozen=True)
class FrozenGuard:
    """Flags a risk strictly above `threshold`. `fitted_for` holds the model, K, rules and settings of its data."""

    scorer: Scorer
    threshold: float
    fpr: float
    fitted_for: Mapping[str, Any]

    def save(self, path: str | Path) -> None:
        folder = check_destination(Path(path))
        arrays = {
            f"{name}.{key}": np.array(getattr(part, key)) for name, part in self.scorer.parts.items() for key in _ARRAYS
        }
        weights = save(arrays)
        document = {
            "format": FORMAT,
            "signals": list(self.scorer.parts),
            "bias": self.scorer.bias,
            "threshold": self.threshold,
            "fpr": self.fpr,
            "fitted_for": self.fitted_for,
            "weights_sha256": sha256(weights).hexdigest(),
        }
        write_whole(folder / "weights.safetensors", weights)
        write_whole(folder / "guard.json", to_json(document, indent=True))

    @classmethod
    def load(cls, path: str | Path) -> Self:
        folder = Path(path)
        document = read_versioned(folder / "guard.json", "guard", FORMAT)
        try:
            weights = (folder / "weights.safetensors").read_bytes()
            if sha256(weights).hexdigest() != document["weights_sha256"]:
                raise ValueError("its weights are not the ones it was saved with")
            arrays = load(weights)
            parts = {name: Linear(*(arrays[f"{name}.{key}"] for key in _ARRAYS)) for name in document["signals"]}
            return cls(
                Scorer(parts, float(document["bias"])),
                float(document["threshold"]),
                document["fpr"],
                document["fitted_for"],
            )
        except (OSError, KeyError, TypeError, ValueError) as error:
            raise InputError(f"the guard in {folder} is damaged ({error}). Fit it again.") from None


def check_destination(folder: Path) -> Path:
    others = folder.is_dir() and any(
        item.name[0] != "." and item.name != "weights.safetensors" for item in folder.iterdir()
    )
    if folder.is_file() or (others and not (folder / "guard.json").exists()):
        raise InputError(f"{folder} exists and is not a guard. Give -o a new folder.")
    return folder


def hold_out(trainer: Trainer, fpr: float, seed: int) -> tuple[Integers, Integers, Integers]:
    """The rows to learn from, the rows held out, and among those one right answer for each distinct question."""
    order = np.random.default_rng(seed).permutation(trainer.groups.max() + 1)[trainer.groups]
    firsts = np.unique(order, return_index=True)[1]
    right, needed = firsts[~trainer.wrong[firsts]], negatives_needed(fpr)
    edge = max(order[firsts[int(HELD_OUT * len(firsts))]], order[right[:needed]].max(initial=0))
    train = np.flatnonzero(order > edge)
    if len(right) < needed + FEWEST or min(trainer.wrong[train].sum(), (~trainer.wrong[train]).sum()) < FEWEST:
        raise InputError(
            f"promising --fpr {fpr:g} needs {needed} distinct questions with a right served answer to set the "
            "threshold, "
            f"and apart from those {FEWEST} right and {FEWEST} wrong to learn from. There are {len(right)} right and "
            f"{len(firsts) - len(right)} wrong in all. Add questions, or raise --fpr."
        )
    return train, np.flatnonzero(order <= edge), right[order[right] <= edge]


def freeze(trainer: Trainer, names: Sequence[str], fpr: float, seed: int) -> tuple[Scorer, float]:
    """Fit on some questions, then set the threshold on right answers to others. Nothing is refitted afterwards."""
    train, _, right = hold_out(trainer, fpr, seed)
    scorer = trainer.fit(names, train)
    # The margin keeps a tie with the threshold unflagged when another batch shape rounds it differently.
    return scorer, promised_threshold(scorer.risk(trainer.of(names, right)), fpr) + 1e-6
