"""The paper's controls, by name. Each takes a `Context` and gives tables, or raises `Unavailable`."""

from collections.abc import Callable, Iterable

from unghost.analysis.controls import depth, description, early_warning, leakage, regimes
from unghost.analysis.controls.context import Context
from unghost.analysis.table import Table
from unghost.errors import InputError, ModelError, Unavailable

CONTROLS: dict[str, Callable[[Context], list[Table]]] = {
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
    chosen = list({own: None for name in names for own in (CONTROLS if name == "all" else [name])})
    if unknown := [name for name in chosen if name not in CONTROLS]:
        raise InputError(f"there is no control {unknown[0]!r}. Choose from all, {', '.join(CONTROLS)}.")
    return chosen


def run(names: Iterable[str], context: Context) -> tuple[list[Table], dict[str, str]]:
    """The tables of the controls that the data supports, and why it does not support the others."""
    tables, skipped = [], {}
    for name in names:
        try:
            if not (context.study.correct.any() and context.study.wrong.any()):
                raise Unavailable("needs both right and wrong questions")
            tables += CONTROLS[name](context)
        except (Unavailable, ModelError) as error:
            skipped[f"{name} control"] = str(error)
    return tables, skipped
