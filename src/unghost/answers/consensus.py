"""How one question's samples agree. Nothing here sees gold."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import combinations
from typing import Any, NamedTuple

from unghost.answers.questions import read_question
from unghost.answers.reading import Reading, read_by_rules
from unghost.answers.sentences import first_sentence
from unghost.answers.span import span, spans_agree
from unghost.answers.status import Status, status
from unghost.answers.words import content_words, stems, words
from unghost.corpus.reasoning import final_answer
from unghost.corpus.records import Prompt, Sample
from unghost.options import Rules

_LEADS_UP = re.compile(r"[^,(]* (?:by|is|was|are|were|called|named)(?: the| an?)?")

# For each pair of texts, whether they entail each other.
Entails = Callable[[Sequence[tuple[str, str]]], Sequence[bool]]


class Attempt(NamedTuple):
    """A model's K tries at one question. This is all that a signal sees: it has no gold field.

    `responses` are the samples without their reasoning, and `clusters[i]` is the first sample of sample i's cluster.
    `served` is the position of the served sample, or None for an abstention or an answer that was given apart.
    """

    prompt: Prompt
    samples: tuple[Sample, ...]
    responses: tuple[str, ...]
    statuses: tuple[Status, ...]
    clusters: tuple[int, ...]
    plurality: float
    disagreement: float
    served: int | None
    answer: str | None
    two_way: bool

    @property
    def question(self) -> str:
        return self.prompt.question

    @property
    def reading(self) -> Reading | None:
        """The reading of the served reply."""
        return None if self.answer is None else read_by_rules(self.answer)

    @property
    def readings(self) -> tuple[Reading, ...]:
        return tuple(map(read_by_rules, self.responses))

    @property
    def declined(self) -> list[int]:
        return [i for i, own in enumerate(self.statuses) if own is Status.DECLINED]

    def distinct(self, rules: Rules) -> list[str]:
        """The different responses that take part in clustering, in order."""
        return list(
            {text: None for text, own in zip(self.responses, self.statuses, strict=True) if _counts(own, rules)}
        )

    def serving(self, text: str, rules: Rules) -> "Attempt":
        """The same attempt, where production serves `text` instead of the plurality answer."""
        answer = final_answer(text)
        if not _counts(_status(Sample(text), read_question(self.question).echo), rules):
            return self._replace(served=None, answer=None)
        same = [i for i, own in enumerate(self.responses) if words(own) == words(answer)]
        return self._replace(served=min(same, key=lambda i: self.responses[i] != answer, default=None), answer=answer)


def attempt(
    prompt: Prompt,
    samples: tuple[Sample, ...],
    rules: Rules,
    agree: Callable[[str, str], bool] | None = None,
    statuses: Sequence[Status] | None = None,
) -> Attempt:
    """Cluster the samples by single linkage. `agree` replaces span overlap; `statuses` replaces the rules."""
    question = read_question(prompt.question)
    responses = tuple([final_answer(sample.text) for sample in samples])
    statuses = tuple(statuses or [_status(sample, question.echo) for sample in samples])
    copies: dict[str, list[int]] = {}
    clusters = list(range(len(samples)))
    for i, response in enumerate(responses):
        if _counts(statuses[i], rules):
            copies.setdefault(response, []).append(i)
            clusters[i] = copies[response][0]
    k, groups = len(samples), list(copies.values())
    agreeing = sum([len(group) * (len(group) - 1) // 2 for group in groups])
    if len(groups) > 1:
        texts, conflicts = list(copies), rules.protocol != "paper"
        spans = [] if agree else [span(text, question) for text in texts]
        for a, b in combinations(range(len(groups)), 2):
            if agree(texts[a], texts[b]) if agree else spans_agree(spans[a], spans[b], rules.tau, conflicts=conflicts):
                agreeing += len(groups[a]) * len(groups[b])
                kept, merged = sorted((clusters[groups[a][0]], clusters[groups[b][0]]))
                if kept != merged:
                    clusters = [kept if cluster == merged else cluster for cluster in clusters]
    largest = max([clusters[group[0]] for group in groups], key=lambda c: (clusters.count(c), -c), default=None)
    abstains = rules.protocol != "paper" and 2 * statuses.count(Status.DECLINED) > k
    served = None if abstains else largest
    return Attempt(
        prompt,
        samples,
        responses,
        _shared(statuses),
        _shared(tuple(clusters)),
        plurality=(1 if largest is None else clusters.count(largest)) / max(k, 1),
        disagreement=1 - agreeing / (k * (k - 1) // 2) if k > 1 else float("nan"),
        served=served,
        answer=None if served is None else responses[served],
        two_way=question.two_way,
    )


def by_entailment(
    attempts: Sequence[Attempt], rules: Rules, entails: Entails, part: Callable[[str], str] = first_sentence
) -> list[Attempt]:
    """The same attempts, clustered by whether a part of each response and of another entail each other."""
    pairs = {
        (part(first), part(second)): None
        for one in attempts
        for first, second in combinations(one.distinct(rules), 2)
        if first and second  # the model finds that two blanks entail each other
    }
    mutual = dict(zip(pairs, entails(list(pairs)), strict=True))

    def agree(first: str, second: str) -> bool:
        return mutual.get((part(first), part(second)), False)

    return [attempt(one.prompt, one.samples, rules, agree, one.statuses) for one in attempts]


@lru_cache(1024)
def _shared(pattern: tuple[Any, ...]) -> tuple[Any, ...]:
    """One copy of each common pattern of statuses or clusters, since a large audit holds millions."""
    return pattern


def _counts(own: Status, rules: Rules) -> bool:
    """Whether a sample is clustered and can be served. The paper treats an abstention like any other text."""
    return own is Status.ANSWERED or (own is Status.DECLINED and rules.protocol == "paper")


def _status(sample: Sample, echo: frozenset[str]) -> Status:
    """A reply cut off while restating the question, or just before the answer, holds no answer."""
    own = status(sample)
    if sample.finish == "length" and own is Status.ANSWERED:
        text = final_answer(sample.text)
        unfinished = text[-1].isalnum() and first_sentence(text) == text
        if unfinished and (stems(content_words(text)) <= echo or _LEADS_UP.fullmatch(text)):
            return Status.LOST
    return own
