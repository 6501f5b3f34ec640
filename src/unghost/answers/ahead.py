"""Grading a large source in other processes, while this one clusters it."""

import warnings
from collections.abc import Iterator, Sequence
from itertools import repeat

from unghost.answers.grade import Grade, grade
from unghost.corpus.reasoning import final_answer
from unghost.corpus.records import Record
from unghost.options import Rules

Graded = dict[tuple[int, str], Grade]  # by a question's position in its part, and a response

LARGE = 3_000_000  # characters of responses; fewer are graded before a process would start
_MOST_PROCESSES = 4


def graded_ahead(parts: Sequence[Sequence[Record]], k: int, rules: Rules) -> Iterator[Graded]:
    """The alias rules' grades for each part in turn, or none where the source is too small to gain."""
    if sum(len(sample.text) for part in parts for record in part for sample in record.samples[:k]) < LARGE:
        yield from repeat({}, len(parts))
        return
    from joblib import Parallel, cpu_count, delayed

    texts = ([(r.prompt.question, r.answers, {s.text for s in r.samples[:k]}) for r in part] for part in parts)
    parallel = Parallel(min(cpu_count(), _MOST_PROCESSES), return_as="generator", batch_size=1)
    results = parallel(delayed(_graded)(part, rules) for part in texts)
    try:
        while (graded := next(results, None)) is not None:  # `yield from` would close it before the filter below
            yield graded
    finally:
        with warnings.catch_warnings(action="ignore"):  # after Ctrl-C, joblib warns of the work left unused
            results.close()


def _graded(part: Sequence[tuple[str, Sequence[str], set[str]]], rules: Rules) -> Graded:
    return {
        (i, response): grade(question, answers, response, rules)
        for i, (question, answers, texts) in enumerate(part)
        for response in map(final_answer, texts)
    }
