"""From what the models observed to a stance, a quote, and the features that a guard weighs.

Every feature is 0 where the documents say nothing, so that silence moves no risk.
"""

from math import exp, log

from unghost.verifiers.documents.by_models import IRRELEVANT, Candidate, Observations
from unghost.verifiers.documents.search import NOT_COVERED, Finding, quoted
from unghost.verifiers.protocol import Stance

# All in log-odds of the reranker or the reader.
_RELEVANT = 5.0  # from here a passage counts in full
_RELEVANCE_SCALE = 3.0
_RELEVANCE_IN_SCORE = 0.7
_QUESTION_IN_SCORE = 10.0
_VOTING_SCALE = 5.0
_CONFIDENCE_SCALE = 4.0

_AGREES = 0.5
_SURE = 0.6
_ENTAILED = 0.9


def finding_from(observed: Observations) -> Finding:
    if observed.best <= IRRELEVANT:
        return NOT_COVERED
    if observed.search.offers_answers:
        return _of_choice(observed)
    return _of_open_question(observed)


def _of_choice(observed: Observations) -> Finding:
    strength = observed.choice * _coverage(observed)
    features = {"chosen": strength}
    if abs(strength) < _SURE / 2 or abs(observed.choice) < _SURE:
        return _undecided(observed, features)
    excerpt = next(iter(observed.relevance))
    quote = quoted(excerpt, observed.search.best_sentences(excerpt, 1))
    return Finding(Stance.SUPPORTS if strength > 0 else Stance.CONTRADICTS, features, abs(strength), excerpt, quote)


def _of_open_question(observed: Observations) -> Finding:
    search = observed.search
    coverage = _coverage(observed)
    scores = {candidate: _score(candidate, observed) for candidate in observed.candidates}
    backing = _votes({candidate: (score, candidate.agreement) for candidate, score in scores.items()})
    confidence = {candidate: _sigmoid(score / _CONFIDENCE_SCALE) for candidate, score in scores.items()}
    rival = max((sure * (1 - candidate.agreement) for candidate, sure in confidence.items()), default=0.0)
    weights = {e: exp((relevance - observed.best) / _RELEVANCE_SCALE) for e, relevance in observed.relevance.items()}
    mentions = [search.answer_share(excerpt.titled) ** 2 * weight for excerpt, weight in weights.items()]
    features = {
        "covered": coverage,
        "read": log((backing + 0.02) / 0.02) / log(51),
        "rival": rival * coverage,
        "mentioned": sum(mentions) / sum(weights.values()) * coverage,
        "distinctive": max(mentions) * search.answer_rarity,
        "entailed": max(0.0, 1 + log(observed.entailment + 1e-9) / 9),
        "denied": observed.contradiction * coverage,
    }
    if not scores:
        return _undecided(observed, features)
    best = max(scores, key=scores.__getitem__)
    agreeing = [candidate for candidate in scores if candidate.agreement > _AGREES and confidence[candidate] > 0.5]
    if agreeing and backing > 0.25:
        ally = max(agreeing, key=scores.__getitem__)
        return Finding(Stance.SUPPORTS, features, confidence[ally], ally.excerpt, _sentence_of(ally, observed))
    if observed.premise and observed.entailment > _ENTAILED and search.answer_share(observed.premise.titled) > _AGREES:
        quote = quoted(observed.premise, search.best_sentences(observed.premise, 1))
        return Finding(Stance.SUPPORTS, features, observed.entailment * coverage, observed.premise, quote)
    strength = confidence[best] * coverage
    if best.agreement <= _AGREES and strength > _SURE and observed.entailment < _AGREES:
        features["contradicted"] = strength
        return Finding(Stance.CONTRADICTS, features, strength, best.excerpt, _sentence_of(best, observed))
    return _undecided(observed, features)


def _undecided(observed: Observations, features: dict[str, float]) -> Finding:
    if _coverage(observed) < _SURE:
        return NOT_COVERED._replace(features=features)
    return Finding(Stance.SILENT, features, reason="the passages on the question give no clear answer")


def _coverage(observed: Observations) -> float:
    """From 0 to 1: how surely the best passage is about the question."""
    return min(1.0, (observed.best - IRRELEVANT) / (_RELEVANT - IRRELEVANT))


def _score(candidate: Candidate, observed: Observations) -> float:
    """The reader's margin, less for a passage that is not the best or that lacks part of the question."""
    text = candidate.excerpt.titled
    if observed.linked == candidate.excerpt:
        text += " " + next(iter(observed.relevance)).titled
    lacking = 1 - observed.search.question_share(text)
    return candidate.margin - _RELEVANCE_IN_SCORE * (observed.best - candidate.relevance) - _QUESTION_IN_SCORE * lacking


def _votes(ballots: dict[Candidate, tuple[float, float]]) -> float:
    """The share of the reader's belief that goes to the answer being checked."""
    total = sum(exp(score / _VOTING_SCALE) for score, _ in ballots.values())
    return (
        sum(exp(score / _VOTING_SCALE) * agreement for score, agreement in ballots.values()) / total if total else 0.0
    )


def _sentence_of(candidate: Candidate, observed: Observations) -> str:
    """The sentences that hold a span or, for a span of the title, the one that is nearest the question."""
    excerpt = candidate.excerpt
    holding = [s for s in excerpt.sentences() if s.start < candidate.end and candidate.start < s.end]
    return quoted(excerpt, holding or observed.search.best_sentences(excerpt, 1))


def _sigmoid(log_odds: float) -> float:
    return 1 / (1 + exp(-log_odds))
