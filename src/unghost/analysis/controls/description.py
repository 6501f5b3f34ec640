"""What the errors are like. (Appendices L, M and P.3.)"""

from collections import Counter
from dataclasses import replace
from itertools import combinations

import numpy as np

from unghost.analysis.behaviour import BEHAVIOURS, behaviour
from unghost.analysis.control_results import (
    Behaviours,
    Covariate,
    Covariates,
    Difference,
    Differences,
    ExampleError,
    Examples,
)
from unghost.analysis.controls.context import Context
from unghost.analysis.detectability import GHOST, LEFT_OUT, RIGHT, Classes, detectability
from unghost.errors import InputError, Unavailable

EXAMPLES = 3


def behaviours(context: Context) -> Behaviours:
    study = context.study
    found = Counter(behaviour(study.attempts[row]) for row in np.flatnonzero(~study.correct).tolist())
    return Behaviours({name: found[name] for name in BEHAVIOURS})


def covariates(context: Context) -> Covariates:
    study = context.study
    ghosts_against_flickering = np.select([study.ghost, study.flickering], [GHOST, RIGHT], LEFT_OUT)
    classes = replace(Classes.by_state(study), of=ghosts_against_flickering)
    columns = {}
    for name in dict.fromkeys(name for record in study.records for name in record.columns):
        try:
            values = study.column(name)
        except InputError:  # a column that is not numeric is no covariate
            continue
        if np.isnan(values[study.ghost]).all() or np.isnan(values[study.flickering]).all():
            continue
        measured = detectability(values, classes, context.statistics)
        columns[name] = Covariate(
            auc=measured.auc,
            mann_whitney_p=measured.mann_whitney_p,
            ghost_median=float(np.nanmedian(values[study.ghost])),
            flickering_median=float(np.nanmedian(values[study.flickering])),
        )
    if not columns:
        raise Unavailable("needs a numeric column, with values for errors of both regimes")
    return Covariates(columns)


def examples(context: Context) -> Examples:
    study = context.study
    random = np.random.default_rng(context.statistics.seed)
    errors = []
    for regime in (study.ghost, study.flickering):
        for row in random.permutation(np.flatnonzero(regime))[:EXAMPLES].tolist():
            attempt = study.attempts[row]
            state = study.verdicts[row].state
            answers = study.records[row].answers
            errors.append(ExampleError(state, attempt.question, answers, attempt.responses, attempt.plurality))
    return Examples(errors)


def differences(context: Context) -> Differences:
    setting = context.setting
    if len(setting.scores) < 2:
        raise Unavailable("needs two signals")
    pairs = combinations(setting.scores, 2)
    return Differences([Difference(second, first, setting.difference(second, first)) for first, second in pairs])
