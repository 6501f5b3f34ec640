"""From what the models observed to a stance, a quote, and the features that a guard weighs.

Every feature is 0 where the documents say nothing, so that silence moves no risk. `heard` has no weight: it
says how far the documents take the place of the model's own signals.
"""

from math import exp

from unghost.verifiers.documents.by_models import IRRELEVANT, Candidate, Observations
from unghost.verifiers.documents.excerpts import Excerpt
from unghost.verifiers.documents.search import NOT_COVERED, Finding, compared_terms, quoted
from unghost.verifiers.protocol import Stance

# All in log-odds of the reranker or the reader.
_RELEVANT = 5.0  # from here a passage counts in full
_RELEVANCE_SCALE = 3.0
_RELEVANCE_IN_SCORE = 0.7
_QUESTION_IN_SCORE = 10.0
_VOTING_SCALE = 5.0
_CONFIDENCE_SCALE = 4.0

# Shares and probabilities.
_BACKED = 0.25
_LIKELY = 0.5
_SURE = 0.6
_VERY_SURE = 0.8
_ENTAILED = 0.9


def finding_from(observed: Observations) -> Finding:
    if observed.best <= IRRELEVANT:
        return NOT_COVERED
    if observed.search.offers_answers:
        return _of_choice(observed)
    return _of_open_question(observed)


def _of_choice(observed: Observations) -> Finding:
    """A yes-or-no question is settled by entailment, and any other by dates or by the best span that is an option."""
    search = observed.search
    options = [
        candidate
        for candidate in observed.candidates
        if (terms := compared_terms(candidate.text)) and terms <= search.question_terms
    ]
    if dated := observed.dated:
        choice = (2 * dated.agreement - 1) * _confidence(dated.margin)
        excerpt = dated.excerpt
        quote = _sentence_of(dated, observed)
    elif options:
        best = max(options, key=lambda candidate: _score(candidate, observed))
        choice = (2 * best.agreement - 1) * _confidence(_score(best, observed))
        excerpt = best.excerpt
        quote = _sentence_of(best, observed)
    else:
        choice = observed.choice
        excerpt = next(iter(observed.relevance))
        quote = quoted(excerpt, search.best_sentences(excerpt, 1))
    strength = choice * _coverage(observed)
    if abs(strength) < _SURE:
        return _undecided(observed, {"chosen": strength * abs(strength)})
    features = {"chosen": strength * abs(strength), "heard": abs(strength)}
    return Finding(Stance.SUPPORTS if strength > 0 else Stance.CONTRADICTS, features, abs(strength), excerpt, quote)


def _of_open_question(observed: Observations) -> Finding:
    scores = {
        candidate: _score(candidate, observed) for candidate in observed.candidates if not _echoes(candidate, observed)
    }
    features = _features(observed, scores)
    finding = _support(observed, scores) or _contradiction(observed, scores)
    if finding is None:
        return _undecided(observed, features)
    if finding.stance is Stance.CONTRADICTS:
        # Where a passage denies the answer and yet has its words, they are there about something else.
        for name in ("read", "mentioned", "matched", "entailed"):
            features[name] *= 1 - observed.contradiction
        features["contradicted"] = finding.strength * observed.contradiction
    return finding._replace(features=features)


def _echoes(candidate: Candidate, observed: Observations) -> bool:
    """Whether a span only repeats words of the question, as a title often does. That is no rival answer."""
    return candidate.agreement <= _LIKELY and compared_terms(candidate.text) <= observed.search.question_terms


def _features(observed: Observations, scores: dict[Candidate, float]) -> dict[str, float]:
    coverage = _coverage(observed)
    rivalry = [_confidence(score) * (1 - candidate.agreement) for candidate, score in scores.items()]
    return {
        "heard": coverage,
        "covered": coverage,
        "read": _backing(scores) * coverage,
        "rival": max(rivalry, default=0.0) * coverage,
        "mentioned": sum(_mentions(observed)) / sum(_passage_weights(observed).values()) * coverage,
        "matched": max(observed.search.matches(observed.relevance).values()),
        "entailed": observed.entailment,
    }


def _support(observed: Observations, scores: dict[Candidate, float]) -> Finding | None:
    """The reader finds the same answer, or a passage has its words and entails it."""
    agreeing = [candidate for candidate, score in scores.items() if candidate.agreement > _LIKELY and score > 0]
    if agreeing and _backing(scores) > _BACKED:
        ally = max(agreeing, key=scores.__getitem__)
        return Finding(Stance.SUPPORTS, {}, _confidence(scores[ally]), ally.excerpt, _sentence_of(ally, observed))
    premise = observed.premise
    if premise and observed.entailment > _ENTAILED and observed.search.answer_share(premise.titled) > _LIKELY:
        quote = quoted(premise, observed.search.best_sentences(premise, 1))
        return Finding(Stance.SUPPORTS, {}, observed.entailment * _coverage(observed), premise, quote)
    return None


def _contradiction(observed: Observations, scores: dict[Candidate, float]) -> Finding | None:
    """The reader finds another answer, and this one is denied. Or it is very sure, and this one is nowhere."""
    if not scores:
        return None
    rival = max(scores, key=scores.__getitem__)
    if rival.agreement > _LIKELY or observed.entailment > _LIKELY:
        return None
    strength = _confidence(scores[rival]) * _coverage(observed)
    denied = strength > _SURE and observed.contradiction > _LIKELY
    absent = strength > _VERY_SURE and max(_mentions(observed)) < _BACKED
    if not (denied or absent):
        return None
    return Finding(Stance.CONTRADICTS, {}, strength, rival.excerpt, _sentence_of(rival, observed))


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


def _backing(scores: dict[Candidate, float]) -> float:
    """The share of the reader's belief that goes to the answer being checked."""
    votes = {candidate: exp(score / _VOTING_SCALE) for candidate, score in scores.items()}
    return sum(vote * candidate.agreement for candidate, vote in votes.items()) / sum(votes.values()) if votes else 0.0


def _passage_weights(observed: Observations) -> dict[Excerpt, float]:
    """1 for the best passage, and less for the others."""
    return {excerpt: exp((score - observed.best) / _RELEVANCE_SCALE) for excerpt, score in observed.relevance.items()}


def _mentions(observed: Observations) -> list[float]:
    """For each passage, how far it has the answer's words, times its weight."""
    weights = _passage_weights(observed)
    return [observed.search.answer_share(excerpt.titled) ** 2 * weight for excerpt, weight in weights.items()]


def _sentence_of(candidate: Candidate, observed: Observations) -> str:
    """The sentences that hold a span or, for a span of the title, the one that is nearest the question."""
    excerpt = candidate.excerpt
    holding = [s for s in excerpt.sentences() if s.start < candidate.end and candidate.start < s.end]
    return quoted(excerpt, holding or observed.search.best_sentences(excerpt, 1))


def _confidence(score: float) -> float:
    return 1 / (1 + exp(-score / _CONFIDENCE_SCALE))
