"""How one question's samples agree. Nothing here sees gold."""

from collections.abc import Callable, Sequence
from itertools import combinations
from operator import attrgetter

from unghost.answers.linkage import Copies, Links, clustering, first_copies
from unghost.answers.paper import abstains
from unghost.answers.paper.first_sentence import first_sentence
from unghost.answers.questions import Question, read_question, read_whole_question
from unghost.answers.reading import Reading, read_by_rules, unanswered, whole
from unghost.answers.sameness import agree, gists
from unghost.answers.status import Status, all_answered, status_of
from unghost.answers.words import words
from unghost.corpus.reasoning import final_answer
from unghost.corpus.records import Compact, Prompt, Sample
from unghost.options import Rules

_TEXT = attrgetter("text")
_ANSWER = attrgetter("answer")
_ENDING = attrgetter("finish", "error")
_ENDED_WELL = frozenset([("stop", None)])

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
        return [self.responses[first] for first in first_copies(_copies(self.responses, self.statuses, rules))]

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
    if all(map(_ANSWER, readings)) and _ENDED_WELL.issuperset(map(_ENDING, samples)):
        return Replies(prompt, samples, readings, all_answered(len(samples)))
    question = read_question(prompt.question)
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
    is_paper = rules.protocol == "paper"
    question = (read_whole_question if is_paper else read_question)(replies.prompt.question)
    responses = tuple(map(_TEXT, readings))
    copies = _copies(responses, replies.statuses, rules)
    firsts = first_copies(copies)
    links = _agreeing(firsts, readings, question, rules, same) if len(firsts) > 1 else ()
    clusters, served, plurality, disagreement = clustering(copies, links)
    if None in copies and not is_paper:
        served = _served(replies, served)
    reading = None if served is None else readings[served]
    return Attempt(
        replies.prompt,
        replies.samples,
        responses,
        readings,
        replies.statuses,
        clusters,
        plurality,
        disagreement,
        served,
        reading,
        question.two_way,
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
        copies = _copies(tuple(map(_TEXT, replies.readings)), replies.statuses, rules)
        distinct = [replies.readings[first] for first in first_copies(copies)]
        for first, second in combinations(distinct, 2):
            if first.text and second.text:  # the model finds that two blanks entail each other
                pairs[compared(first), compared(second)] = None
    mutual = dict(zip(pairs, entails(list(pairs)), strict=True))

    def same(first: Reading, second: Reading) -> bool:
        return mutual.get((compared(first), compared(second)), False)

    return [clustered(replies, rules, same) for replies in questions]


def _copies(responses: tuple[str, ...], statuses: tuple[Status, ...], rules: Rules) -> Copies:
    """The paper clusters an abstention like any other text."""
    if statuses == all_answered(len(statuses)):
        return tuple(map(responses.index, responses))
    taking_part = (Status.ANSWERED, Status.DECLINED) if rules.protocol == "paper" else (Status.ANSWERED,)
    texts = [text if status in taking_part else None for text, status in zip(responses, statuses, strict=True)]
    return tuple([None if text is None else texts.index(text) for text in texts])


def _agreeing(
    firsts: tuple[int, ...],
    readings: tuple[Reading, ...],
    question: Question,
    rules: Rules,
    same: Callable[[Reading, Reading], bool] | None,
) -> Links:
    """The pairs of different texts that give the same answer."""
    pairs = combinations(firsts, 2)
    if same:
        return tuple([(a, b) for a, b in pairs if same(readings[a], readings[b])])
    distinct = [readings[first] for first in firsts]
    if len(set(map(_ANSWER, distinct))) == 1 and rules.protocol != "paper":
        return tuple(pairs)
    gist_at = dict(zip(firsts, gists(distinct, question, rules), strict=True))
    return tuple([(a, b) for a, b in pairs if agree(gist_at[a], gist_at[b], rules, question)])


def _served(replies: Replies, largest: int | None) -> int | None:
    """Nothing is served where most samples only refuse. One that also asserts something is served, to be judged."""
    declined = [i for i, status in enumerate(replies.statuses) if status is Status.DECLINED]
    asserting = [i for i in declined if replies.readings[i].asserts]
    if 2 * (len(declined) - len(asserting)) > len(replies.samples):
        return None
    return asserting[0] if largest is None and asserting else largest
