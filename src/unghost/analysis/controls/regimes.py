"""Does the gap survive other rules for what agrees and what is right? (Appendices E, H and N.1.)"""

from dataclasses import replace

import numpy as np

from unghost.analysis.control_results import AtTau, Clustering, Reassessment, Reclustering, Standing, TauSweep
from unghost.analysis.controls.context import Context, ghost_share
from unghost.analysis.detectability import Classes, detectability, point_gap
from unghost.analysis.study import Study
from unghost.answers.consensus import by_entailment
from unghost.answers.paper.first_sentence import first_sentence
from unghost.answers.state import State
from unghost.errors import Unavailable
from unghost.stats.estimate import ratio
from unghost.stats.ranking import auc

TAUS = (0.34, 0.5, 0.67, 1.0)
SIMILAR = 0.75
ENTAILED = 0.5
REASSESS_FPR = 0.3


def entailment(context: Context) -> Reclustering:
    study = context.study
    if study.rules.agree == "entailment":
        raise Unavailable("the regimes already come from entailment")
    attempts = list(study.attempts)
    errors = np.flatnonzero(study.wrong).tolist()
    reclustered = by_entailment([attempts[row] for row in errors], study.rules, context.models.entailment.mutual)
    for row, attempt in zip(errors, reclustered, strict=True):
        attempts[row] = attempt
    return Reclustering(spans=_clustering(study, context), entailment=_clustering(study.reclustered(attempts), context))


def tau_sweep(context: Context) -> TauSweep:
    thresholds = []
    for tau in TAUS:
        study = context.study.resampled(range(context.study.k), replace(context.study.rules, tau=tau, agree="span"))
        scores = {"disagreement": study.disagreement, **context.dispersions}
        gaps = {name: point_gap(values, study) for name, values in scores.items()}
        thresholds.append(AtTau(tau, ghost_share(study), gaps))
    return TauSweep(thresholds)


def reassess(context: Context) -> Reassessment:
    study = context.study
    verdicts = list(study.verdicts)
    for row in _equivalent_to_gold(context):
        verdicts[row] = verdicts[row]._replace(state=State.CORRECT)
    return Reassessment(
        embedder=context.retriever.name,
        cosine=SIMILAR,
        fpr=REASSESS_FPR,
        before=_standing(study, context),
        after=_standing(replace(study, verdicts=verdicts), context),
    )


def _clustering(study: Study, context: Context) -> Clustering:
    classes = Classes.by_state(study)
    return Clustering(
        reassigned_share=ratio((study.states != context.study.states).sum(), context.study.wrong.sum()),
        ghost_share=ghost_share(study),
        gaps={
            name: detectability(scores, classes, context.statistics).gap for name, scores in context.dispersions.items()
        },
    )


def _equivalent_to_gold(context: Context) -> set[int]:
    """The Ghosts whose answer is close to an alias by embedding, where each also entails the other."""
    study = context.study
    rows: list[int] = []
    answers: list[str] = []
    aliases: list[str] = []
    for row in np.flatnonzero(study.ghost).tolist():
        for alias in study.records[row].answers:
            rows.append(row)
            answers.append(first_sentence(study.attempts[row].answer or ""))
            aliases.append(alias)
    if not rows:
        raise Unavailable("needs Ghosts that have gold answers")
    cosines = (context.retriever(answers) * context.retriever(aliases)).sum(axis=1)
    close = np.flatnonzero(cosines >= SIMILAR).tolist()
    entailed = context.models.entailment.mutual([(answers[i], aliases[i]) for i in close], ENTAILED)
    return {rows[i] for i, holds in zip(close, entailed, strict=True) if holds}


def _standing(study: Study, context: Context) -> Standing:
    lexical = context.dispersions["lexical"]
    flagged = lexical > np.quantile(lexical[study.correct], 1 - REASSESS_FPR, method="higher")
    return Standing(
        ghosts=int(study.ghost.sum()),
        ghost_share=ghost_share(study),
        disagreement_auc=auc(study.disagreement, study.wrong, study.correct),
        ghost_auc=auc(study.disagreement, study.ghost, study.correct),
        ghost_recall=ratio(flagged[study.ghost].sum(), study.ghost.sum()),
    )
