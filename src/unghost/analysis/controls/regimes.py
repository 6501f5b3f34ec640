"""Does the gap survive other rules for what agrees and what is right? (Appendices E, H and N.1.)"""

from dataclasses import replace
from typing import Any

import numpy as np

from unghost.analysis.controls.context import Context, ghost_share
from unghost.analysis.detectability import Classes, detectability, point_gap
from unghost.analysis.study import Study
from unghost.analysis.table import Table, ratio
from unghost.answers.consensus import by_entailment
from unghost.answers.sentences import first_sentence
from unghost.answers.state import State
from unghost.errors import Unavailable
from unghost.stats.ranking import auc

TAUS = (0.34, 0.5, 0.67, 1.0)
SIMILAR, ENTAILED = 0.75, 0.5


def entailment(context: Context) -> list[Table]:
    study = context.study
    if study.rules.agree == "entailment":
        raise Unavailable("the regimes already come from entailment")
    attempts, errors = list(study.attempts), np.flatnonzero(study.wrong)
    for i, one in zip(
        errors, by_entailment([attempts[i] for i in errors], study.rules, context.models.entailment.mutual), strict=True
    ):
        attempts[i] = one
    rows = [
        {
            "clustering": name,
            "reassigned_share": ratio((own.states != study.states).sum(), len(errors)),
            "ghost_share": ghost_share(own),
        }
        | {
            f"{signal}_gap": detectability(scores, Classes.by_state(own), context.statistics).gap
            for signal, scores in context.dispersions.items()
        }
        for name, own in (("spans", study), ("entailment", study.reclustered(attempts)))
    ]
    return [
        Table(
            "entailment",
            "Regimes under entailment",
            rows,
            "Errors clustered again by whether first sentences entail each other.",
        )
    ]


def tau_sweep(context: Context) -> list[Table]:
    rows = []
    for tau in TAUS:
        own = context.study.resampled(range(context.study.k), replace(context.study.rules, tau=tau, agree="span"))
        gaps = {
            f"{name}_gap": point_gap(scores, own)
            for name, scores in {"disagreement": own.disagreement, **context.dispersions}.items()
        }
        rows.append({"tau": tau, "ghost_share": ghost_share(own), **gaps})
    return [Table("tau", "The gap at other thresholds of agreement", rows)]


def reassess(context: Context) -> list[Table]:
    study = context.study
    claims = [
        (i, first_sentence(study.attempts[i].answer or ""), alias)
        for i in np.flatnonzero(study.ghost).tolist()
        for alias in study.records[i].answers
    ]
    if not claims:
        raise Unavailable("needs Ghosts that have gold answers")
    answers, aliases = (context.retriever([str(claim[side]) for claim in claims]) for side in (1, 2))
    close = [claim for claim, cosine in zip(claims, (answers * aliases).sum(1), strict=True) if cosine >= SIMILAR]
    entailed = context.models.entailment.mutual([claim[1:] for claim in close], ENTAILED)
    cleared = {claim[0] for claim, holds in zip(close, entailed, strict=True) if holds}
    verdicts = [
        verdict._replace(state=State.CORRECT) if i in cleared else verdict for i, verdict in enumerate(study.verdicts)
    ]
    rows = [
        _standing(name, own, context) for name, own in (("before", study), ("after", replace(study, verdicts=verdicts)))
    ]
    note = (
        f"{len(cleared)} of {study.ghost.sum()} Ghosts are relabelled correct: cosine {SIMILAR} with an alias under "
        f"{context.retriever.name}, then entailment both ways. Recall is lexical dispersion's at 30% false positives."
    )
    return [Table("reassess", "Ghosts reassessed by meaning", rows, note)]


def _standing(name: str, study: Study, context: Context) -> dict[str, Any]:
    lexical = context.dispersions["lexical"]
    flagged = lexical > np.quantile(lexical[study.correct], 0.7, method="higher")
    return {
        "labels": name,
        "ghosts": int(study.ghost.sum()),
        "ghost_share": ghost_share(study),
        "disagreement_auc": auc(study.disagreement, study.wrong, study.correct),
        "ghost_auc": auc(study.disagreement, study.ghost, study.correct),
        "ghost_recall": ratio(flagged[study.ghost].sum(), study.ghost.sum()),
    }
