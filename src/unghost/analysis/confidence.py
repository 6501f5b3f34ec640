"""How well a model's token probabilities say whether it is right. (Appendix B.)"""

from dataclasses import dataclass
from math import exp
from statistics import fmean

import numpy as np

from unghost.analysis.study import Study
from unghost.answers.consensus import Attempt
from unghost.signals.likelihood import token_scores
from unghost.stats.calibration import calibration_error
from unghost.stats.ranking import auc

HIGH_CONFIDENCE = 0.9


@dataclass(frozen=True)
class Confidence:
    """A question's confidence is the mean probability of its samples' tokens."""

    correct: float
    wrong: float
    ece: float
    error_auc: float
    confident_wrong_share: float


def confidence(study: Study) -> Confidence | None:
    """None without token scores for both right and wrong questions."""
    if not any(sample.logprobs for attempt in study.attempts for sample in attempt.samples):
        return None
    values = np.array([_mean_probability(attempt) for attempt in study.attempts])
    right = study.correct & ~np.isnan(values)
    wrong = study.wrong & ~np.isnan(values)
    if not (right.any() and wrong.any()):
        return None
    return Confidence(
        correct=float(values[right].mean()),
        wrong=float(values[wrong].mean()),
        ece=calibration_error(values[right | wrong], right[right | wrong]),
        error_auc=auc(-values, wrong, right),
        confident_wrong_share=float((values[wrong] >= HIGH_CONFIDENCE).mean()),
    )


def _mean_probability(attempt: Attempt) -> float:
    scored = filter(None, token_scores(attempt, "logprobs"))
    probabilities = [exp(min(logprob, 0)) for logprobs in scored for logprob in logprobs]
    return fmean(probabilities) if probabilities else np.nan
