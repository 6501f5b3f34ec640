"""The paper's controls. Each takes a `Context` and gives a typed result, or raises `Unavailable`."""

from collections.abc import Callable, Iterable

from unghost.analysis.control_results import Control
from unghost.analysis.controls import depth, description, early_warning, leakage, regimes
from unghost.analysis.controls.context import Context
from unghost.errors import InputError, ModelError, Unavailable

CONTROLS: dict[str, Callable[[Context], Control]] = {
    "entailment": regimes.entailment,
    "disjoint": depth.disjoint,
    "depth": depth.seed_depth,
    "tau": regimes.tau_sweep,
    "behaviour": description.behaviours,
    "reassess": regimes.reassess,
    "covariates": description.covariates,
    "examples": description.examples,
    "differences": description.differences,
    "online": early_warning.online,
    "leakage": leakage.leakage,
}


def select(names: Iterable[str]) -> list[str]:
    chosen: list[str] = []
    for name in names:
        if name == "all":
            chosen += CONTROLS
        elif name in CONTROLS:
            chosen.append(name)
        else:
            raise InputError(f"there is no control {name!r}. Choose from all, {', '.join(CONTROLS)}.")
    return list(dict.fromkeys(chosen))


def run(names: Iterable[str], context: Context) -> tuple[dict[str, Control], dict[str, str]]:
    """The results of the controls that the data supports, and why it does not support the others."""
    results: dict[str, Control] = {}
    skipped: dict[str, str] = {}
    for name in names:
        try:
            if not (context.study.correct.any() and context.study.wrong.any()):
                raise Unavailable("needs both right and wrong questions")
            results[name] = CONTROLS[name](context)
        except (Unavailable, ModelError) as error:
            skipped[f"{name} control"] = str(error)
    return results, skipped
