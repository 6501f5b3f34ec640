"""Audits of a source's own data, for answers or labels that reach where they should not."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from math import ceil

import numpy as np

from unghost.analysis.control_results import LeakageAudit
from unghost.analysis.study import Study
from unghost.answers.words import content_words, words
from unghost.stats.estimate import Floats, Integers
from unghost.stats.folds import FOLDS, splits
from unghost.stats.ranking import auc

NEAR_DUPLICATE = 0.8  # the Jaccard similarity of two prompts' words
DUPLICATES_TOLERATED = 0.01  # of the questions: too few to move an AUC
GOLD_TOLERATED = 0.05  # ordinary questions name their answer now and then, as when a city shares its country's name
TOO_GOOD = 0.99
GOLD_IN_PASSAGES = "questions whose passages hold the gold answer"
_EXAMPLES = 3


def data_audits(study: Study, user_scores: Mapping[str, Floats], seed: int) -> Iterator[LeakageAudit]:
    """`user_scores` are the columns and functions that the user gave, which unghost cannot keep from the gold."""
    prompts = [attempt.prompt for attempt in study.attempts]
    yield near_duplicates(study, seed)
    asked = [" ".join([prompt.question, *(turn["content"] for turn in prompt.turns)]) for prompt in prompts]
    yield gold_in("questions whose prompt holds the gold answer", asked, study)
    if any(prompt.passages for prompt in prompts):
        yield gold_in(GOLD_IN_PASSAGES, [prompt.context or "" for prompt in prompts], study)
    for name, scores in user_scores.items():
        yield too_good(name, scores, study)


def near_duplicates(study: Study, seed: int) -> LeakageAudit:
    """Questions with the gold and nearly the words of one in another fold, from which a detector could learn them."""
    fold = np.empty(len(study.records), dtype=np.int64)
    for number, (_, test) in enumerate(splits(study.wrong, study.groups, FOLDS, seed)):
        fold[test] = number
    word_sets = [frozenset(content_words(attempt.prompt.text)) for attempt in study.attempts]
    frequency = Counter(word for word_set in word_sets for word in word_set)
    boilerplate = {word for word, count in frequency.items() if 2 * count > len(word_sets)}
    word_sets = [word_set - boilerplate for word_set in word_sets]
    # Two similar sets must share one of their rarest words, so only those that do are compared.
    candidates: dict[tuple[str, str], list[int]] = {}
    for row, word_set in enumerate(word_sets):
        rarest_first = sorted(word_set, key=lambda word: (frequency[word], word))
        for word in rarest_first[: len(word_set) - ceil(NEAR_DUPLICATE * len(word_set)) + 1]:
            candidates.setdefault((_main_answer(study, row), word), []).append(row)
    crossing = {row for rows in candidates.values() for row in _crossing(rows, word_sets, fold)}
    allowed = int(DUPLICATES_TOLERATED * len(word_sets))
    return _counted("questions with a near duplicate in another fold", sorted(crossing), allowed, study)


def gold_in(name: str, texts: Sequence[str], study: Study) -> LeakageAudit:
    """Open questions whose text holds their main answer, beyond the rate at which it holds another question's."""
    answers = {row: _main_answer(study, row) for row, attempt in enumerate(study.attempts) if not attempt.two_way}
    answers = {row: answer for row, answer in answers.items() if answer}
    spelled = {row: f" {' '.join(words(texts[row]))} " for row in answers}
    leaking = [row for row, answer in answers.items() if f" {answer} " in spelled[row]]
    shuffled = np.random.default_rng(0).permutation(list(answers)).tolist()
    by_chance = [
        f" {answers[other]} " in spelled[row]
        for row, other in zip(answers, shuffled, strict=True)
        if answers[other] != answers[row]
    ]
    chance = sum(by_chance) / max(len(by_chance), 1)
    return _counted(name, leaking, int((chance + GOLD_TOLERATED) * len(answers)), study)


def too_good(name: str, scores: Floats, study: Study) -> LeakageAudit:
    """A score that tells right from wrong almost perfectly, in either direction, was probably made from the gold."""
    scored = ~np.isnan(scores)
    served = [verdict.served_correct for verdict in study.verdicts]
    served_right = np.array([correct is True for correct in served])
    aucs = [
        auc(scores, study.wrong & scored, study.correct & scored),
        auc(scores, study.served_wrong & scored, served_right & scored),
    ]
    found = max((max(value, 1 - value) for value in aucs if not np.isnan(value)), default=0.5)
    return LeakageAudit(f"AUC of {name}, in either direction", found, TOO_GOOD)


def _crossing(rows: Sequence[int], word_sets: Sequence[frozenset[str]], fold: Integers) -> Iterator[int]:
    for row in rows:
        others = (word_sets[other] for other in rows if fold[other] != fold[row])
        if any(len(word_sets[row] & other) >= NEAR_DUPLICATE * len(word_sets[row] | other) for other in others):
            yield row


def _main_answer(study: Study, row: int) -> str:
    answers = study.records[row].answers
    return " ".join(words(answers[0])) if answers else ""


def _counted(name: str, rows: Sequence[int], allowed: int, study: Study) -> LeakageAudit:
    return LeakageAudit(name, len(rows), allowed, [study.attempts[row].prompt.id for row in rows[:_EXAMPLES]])
