"""What the errors are like. (Appendices L, M and P.3.)"""

from collections import Counter
from contextlib import suppress
from itertools import combinations

import numpy as np

from unghost.analysis.behaviour import BEHAVIOURS, behaviour
from unghost.analysis.controls.context import Context
from unghost.analysis.detectability import GHOST, LEFT_OUT, RIGHT, Classes, detectability
from unghost.analysis.table import Table
from unghost.errors import InputError, Unavailable
from unghost.stats.estimate import share

EXAMPLES = 3


def behaviours(context: Context) -> list[Table]:
    study = context.study
    found = Counter(behaviour(one) for one, right in zip(study.attempts, study.correct, strict=True) if not right)
    rows = [
        {"behaviour": name, "questions": found[name], "question_share": share(found[name], found.total(), "")}
        for name in BEHAVIOURS
    ]
    return [Table("behaviour", "What the model did when no sample was right", rows)]


def covariates(context: Context) -> list[Table]:
    study, rows = context.study, []
    classes = Classes(
        np.select([study.ghost, study.flickering], [GHOST, RIGHT], LEFT_OUT), study.plurality, study.strata
    )
    for name in {name: None for record in study.records for name in record.columns}:
        with suppress(InputError):  # a column that is not numeric is no covariate
            values = study.column(name)
            if not np.isnan(values[study.ghost]).all() and not np.isnan(values[study.flickering]).all():
                own = detectability(values, classes, context.statistics)
                medians = {
                    f"{regime}_median": np.nanmedian(values[getattr(study, regime)])
                    for regime in ("ghost", "flickering")
                }
                rows.append({"column": name, "auc": own.auc, "mann_whitney_p": own.mann_whitney_p, **medians})
    if not rows:
        raise Unavailable("needs a numeric column, with values for errors of both regimes")
    return [
        Table(
            "covariates",
            "Which columns predict that an error is a Ghost",
            rows,
            "Above 0.5, higher values go with Ghosts.",
        )
    ]


def examples(context: Context) -> list[Table]:
    study, random = context.study, np.random.default_rng(context.statistics.seed)
    rows = [
        {
            "state": study.verdicts[i].state.value,
            "question": study.attempts[i].question,
            "gold": "".join(study.records[i].answers[:1]),
            "samples": " / ".join(text[:80] for text in study.attempts[i].responses[:5]),
            "plurality": study.plurality[i],
        }
        for regime in (study.ghost, study.flickering)
        for i in random.permutation(np.flatnonzero(regime))[:EXAMPLES].tolist()
    ]
    return [Table("examples", "Errors of each regime, drawn at random", rows)]


def differences(context: Context) -> list[Table]:
    setting = context.setting
    if len(setting.scores) < 2:
        raise Unavailable("needs two signals")
    rows = [
        {"signal": second, "against": first, "difference": setting.difference(second, first)}
        for first, second in combinations(setting.scores, 2)
    ]
    return [
        Table(
            "differences", "Differences in Ghost AUC", rows, "Paired: each resample of questions scores both signals."
        )
    ]
