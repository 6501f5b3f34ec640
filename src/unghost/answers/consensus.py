"""How one question's samples agree. Nothing here sees gold."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import combinations
from typing import TypeVar

from unghost.answers.paper import abstains
from unghost.answers.paper.first_sentence import first_sentence
from unghost.answers.questions import Question, read_question, read_whole_question
from unghost.answers.reading import Reading, read_by_rules, unanswered, whole
from unghost.answers.sameness import agree, gists
from unghost.answers.status import Status, status_of
from unghost.answers.words import words
from unghost.corpus.reasoning import final_answer
from unghost.corpus.records import Compact, Prompt, Sample
from unghost.options import Rules

Item = TypeVar("Item")

# For each pair of texts, whether they entail each other.
Entails = Callable[[Sequence[tuple[str, str]]], Sequence[bool]]


class Replies(Compact, frozen=True):
    """A question's samples once they are read, and before they are compared."""

    prompt: Prompt
    samples: tuple[Sample, ...]
    readings: tuple[Reading, ...]
    statuses: tuple[Status, ...]


class Attempt(Compact, frozen=True):
    """A model's K tries at one question. This is all that a signal sees: it has no gold field.

    `responses` are the samples without their reasoning, and `clusters[i]` is the first sample of sample i's cluster.
    `served` is the position of the served sample, or None for an abstention or an answer that was given apart.
    `reading` is that of the served reply, and `readings` each sample's.
    """

    prompt: Prompt
    samples: tuple[Sample, ...]
    responses: tuple[str, ...]
    readings: tuple[Reading, ...]
    statuses: tuple[Status, ...]
    clusters: tuple[int, ...]
    plurality: float
    disagreement: float
    served: int | None
    reading: Reading | None
    two_way: bool

    @property
    def question(self) -> str:
        return self.prompt.question

    @property
    def answer(self) -> str | None:
        """The whole served reply, or None where nothing that asserts anything is served."""
        return None if self.reading is None else self.reading.text

    @property
    def declined(self) -> list[int]:
        return [i for i, status in enumerate(self.statuses) if status is Status.DECLINED]

    def replies(self, positions: Sequence[int] | None = None) -> Replies:
        """The samples at these positions, or all of them, ready to be clustered anew."""
        if positions is None:
            return Replies(self.prompt, self.samples, self.readings, self.statuses)
        return Replies(
            self.prompt,
            tuple([self.samples[i] for i in positions]),
            tuple([self.readings[i] for i in positions]),
            tuple([self.statuses[i] for i in positions]),
        )

    def distinct(self, rules: Rules) -> list[str]:
        """The different responses that take part in clustering, in order."""
        return list(_copies(self.replies(), rules))

    def serving(self, reading: Reading, rules: Rules) -> "Attempt":
        """The same attempt, where production serves this reply instead of the plurality answer."""
        if not reading.asserts and rules.protocol != "paper":
            return self._replace(served=None, reading=None)
        same = [i for i, response in enumerate(self.responses) if words(response) == words(reading.text)]
        served = min(same, key=lambda i: self.responses[i] != reading.text, default=None)
        return self._replace(served=served, reading=reading)


def read_alone(reply: str, question: Question, rules: Rules) -> Reading:
    """Read a reply with no model, under either protocol."""
    text = final_answer(reply)
    if rules.protocol != "paper":
        return read_by_rules(text, question)
    return unanswered(text, asserts=False) if abstains(text) else whole(text)


def replies_of(prompt: Prompt, samples: tuple[Sample, ...], readings: tuple[Reading, ...], rules: Rules) -> Replies:
    """A reply that its server calls a refusal is one, whatever it says."""
    question = read_question(prompt.question)
    if any(sample.error for sample in samples):
        readings = tuple(
            unanswered(reading.text, asserts=False) if (sample.error or "").startswith("refused:") else reading
            for sample, reading in zip(samples, readings, strict=True)
        )
    statuses = [status_of(sample, reading, question, rules) for sample, reading in zip(samples, readings, strict=True)]
    return Replies(prompt, samples, readings, tuple(statuses))


def attempt(prompt: Prompt, samples: tuple[Sample, ...], rules: Rules) -> Attempt:
    """Read samples by rules alone, and cluster them. `Interpreter.attempts` also has prose read by a model."""
    question = read_question(prompt.question)
    readings = tuple([read_alone(sample.text, question, rules) for sample in samples])
    return clustered(replies_of(prompt, samples, readings, rules), rules)


def clustered(replies: Replies, rules: Rules, same: Callable[[Reading, Reading], bool] | None = None) -> Attempt:
    """Cluster the samples by single linkage on their final answers. `same` replaces the rules of agreement."""
    readings = replies.readings
    question = (read_whole_question if rules.protocol == "paper" else read_question)(replies.prompt.question)
    k = len(readings)
    groups = list(_copies(replies, rules).values())
    clusters = list(range(k))
    agreeing = 0
    for group in groups:
        agreeing += len(group) * (len(group) - 1) // 2
        for position in group:
            clusters[position] = group[0]
    for first, second in _agreeing(groups, readings, question, rules, same):
        agreeing += len(first) * len(second)
        kept, merged = sorted((clusters[first[0]], clusters[second[0]]))
        clusters = [kept if cluster == merged else cluster for cluster in clusters]
    firsts = [group[0] for group in groups if clusters[group[0]] == group[0]]
    largest = max(firsts, key=clusters.count, default=None)
    served = largest
    if rules.protocol != "paper" and Status.DECLINED in replies.statuses:
        served = _served(replies, largest)
    return Attempt(
        replies.prompt,
        replies.samples,
        tuple([reading.text for reading in readings]),
        readings,
        _shared(replies.statuses),
        _shared(tuple(clusters)),
        plurality=_shared((1 if largest is None else clusters.count(largest)) / max(k, 1)),
        disagreement=_shared(1 - agreeing / (k * (k - 1) // 2)) if k > 1 else float("nan"),
        served=served,
        reading=None if served is None else readings[served],
        two_way=question.two_way,
    )


def by_entailment(
    attempts: Sequence[Attempt], rules: Rules, entails: Entails, part: Callable[[str], str] | None = None
) -> list[Attempt]:
    """The same attempts, clustered anew by whether their answers, or this part of each response, entail each other."""
    return clustered_by_entailment([one.replies() for one in attempts], rules, entails, part)


def clustered_by_entailment(
    questions: Sequence[Replies], rules: Rules, entails: Entails, part: Callable[[str], str] | None = None
) -> list[Attempt]:
    def compared(reading: Reading) -> str:
        return part(reading.text) if part else first_sentence(reading.answer or reading.text)

    pairs: dict[tuple[str, str], None] = {}
    for replies in questions:
        distinct = [replies.readings[group[0]] for group in _copies(replies, rules).values()]
        for first, second in combinations(distinct, 2):
            if first.text and second.text:  # the model finds that two blanks entail each other
                pairs[compared(first), compared(second)] = None
    mutual = dict(zip(pairs, entails(list(pairs)), strict=True))

    def same(first: Reading, second: Reading) -> bool:
        return mutual.get((compared(first), compared(second)), False)

    return [clustered(replies, rules, same) for replies in questions]


@lru_cache(1024)
def _shared(value: Item) -> Item:
    """One copy of each common share, or pattern of K statuses or clusters, since a large audit holds millions."""
    return value


def _copies(replies: Replies, rules: Rules) -> dict[str, list[int]]:
    """The positions of each response that is clustered. The paper treats an abstention like any other text."""
    copies: dict[str, list[int]] = {}
    for position, status in enumerate(replies.statuses):
        if status is Status.ANSWERED or (status is Status.DECLINED and rules.protocol == "paper"):
            copies.setdefault(replies.readings[position].text, []).append(position)
    return copies


def _agreeing(
    groups: list[list[int]],
    readings: tuple[Reading, ...],
    question: Question,
    rules: Rules,
    same: Callable[[Reading, Reading], bool] | None,
) -> list[tuple[list[int], list[int]]]:
    """The pairs of groups of copies that give the same answer."""
    if len(groups) < 2:
        return []
    if same:
        return [(a, b) for a, b in combinations(groups, 2) if same(readings[a[0]], readings[b[0]])]
    answers = {readings[group[0]].answer for group in groups}
    if len(answers) == 1 and rules.protocol != "paper":
        return list(combinations(groups, 2))
    compared = zip(groups, gists([readings[group[0]] for group in groups], question, rules), strict=True)
    return [(a, b) for (a, first), (b, second) in combinations(compared, 2) if agree(first, second, rules, question)]


def _served(replies: Replies, largest: int | None) -> int | None:
    """Nothing is served where most samples only refuse. One that also asserts something is served, to be judged."""
    declined = [i for i, status in enumerate(replies.statuses) if status is Status.DECLINED]
    asserting = [i for i in declined if replies.readings[i].asserts]
    if 2 * (len(declined) - len(asserting)) > len(replies.samples):
        return None
    return asserting[0] if largest is None and asserting else largest
