"""How one question's samples agree. Nothing here sees gold."""

from collections.abc import Callable, Sequence
from itertools import combinations, starmap

import numpy as np

from unghost.answers.grids import Distinct, Objects, attribute, batches, grid, rows_of, shared
from unghost.answers.linkage import single_linkage
from unghost.answers.outlines import can_be_outlined, outlines, unrelated
from unghost.answers.paper import abstains
from unghost.answers.paper.first_sentence import first_sentence
from unghost.answers.questions import Question, read_question, read_whole_question
from unghost.answers.reading import Reading, read_by_rules, unanswered, whole
from unghost.answers.sameness import Gist, agree, gists
from unghost.answers.status import Status, status_of
from unghost.answers.words import words
from unghost.corpus.reasoning import final_answer
from unghost.corpus.records import Compact, Prompt, Sample
from unghost.options import Rules
from unghost.stats.estimate import Integers, Mask

# For each pair of texts, whether they entail each other.
type Entails = Callable[[Sequence[tuple[str, str]]], Sequence[bool]]
type Same = Callable[[Reading, Reading], bool]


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
        return [reading.text for reading in _distinct_readings(self.replies(), rules)]

    def serving(self, reading: Reading, rules: Rules) -> Attempt:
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
    return clustered([replies_of(prompt, samples, readings, rules)], rules)[0]


def clustered(questions: Sequence[Replies], rules: Rules, same: Same | None = None) -> list[Attempt]:
    """Cluster samples by single linkage on their final answers. `same` replaces the rules of agreement.

    The questions are all of one K.
    """
    k = len(questions[0].samples) if questions else 0
    if k == 1:
        return [_alone(replies, rules) for replies in questions]
    return [attempt for batch in batches(questions, k) for attempt in _clustered(batch, rules, same)]


def _alone(replies: Replies, rules: Rules) -> Attempt:
    """A proxy checks one reply at a time, for which arrays would cost more than all else."""
    (reading,) = replies.readings
    served = _served(replies, 0 if replies.statuses[0] in _taking_part(rules) else None, rules)
    return Attempt(
        replies.prompt,
        replies.samples,
        (reading.text,),
        replies.readings,
        replies.statuses,
        clusters=(0,),
        plurality=1.0,
        disagreement=np.nan,
        served=served,
        reading=None if served is None else reading,
        two_way=_question_reader(rules)(replies.prompt.question).two_way,
    )


def _clustered(questions: Sequence[Replies], rules: Rules, same: Same | None) -> list[Attempt]:
    prompts = [replies.prompt for replies in questions]
    asked = list(map(_question_reader(rules), [prompt.question for prompt in prompts]))
    readings = [replies.readings for replies in questions]
    statuses = [replies.statuses for replies in questions]
    cells = grid(readings)
    responses = attribute("text", cells)
    texts = Distinct(responses, np.isin(grid(statuses), _taking_part(rules)))
    first, second = texts.pairs()
    distinct = texts.of(cells)
    if same:
        agreeing = np.fromiter(map(same, distinct[first], distinct[second], strict=True), np.bool_)
    else:
        agreeing = _agreeing(asked, texts.owners, distinct, first, second, rules)
    found = single_linkage(texts, first[agreeing], second[agreeing])

    served: list[int | None] = found.largest.tolist()
    for row in np.flatnonzero(~texts.among.all(axis=1)).tolist():
        served[row] = _served(questions[row], served[row] if texts.among[row].any() else None, rules)
    fields = (
        prompts,
        [replies.samples for replies in questions],
        rows_of(responses),
        readings,
        statuses,
        shared(rows_of(found.clusters)),
        shared(found.plurality.tolist()),
        shared(found.disagreement.tolist()),
        served,
        [None if position is None else row[position] for row, position in zip(readings, served, strict=True)],
        [question.two_way for question in asked],
    )
    return list(starmap(Attempt, zip(*fields, strict=True)))


def by_entailment(
    attempts: Sequence[Attempt], rules: Rules, entails: Entails, part: Callable[[str], str] | None = None
) -> list[Attempt]:
    """The same attempts, clustered anew by whether their answers, or this part of each response, entail each other."""
    return clustered_by_entailment([one.replies() for one in attempts], rules, entails, part)


def clustered_by_entailment(
    questions: Sequence[Replies], rules: Rules, entails: Entails, part: Callable[[str], str] | None = None
) -> list[Attempt]:
    def compared(reading: Reading) -> str:
        if part:
            return part(reading.text)
        return first_sentence(reading.text) if rules.protocol == "paper" else reading.answer or reading.text

    pairs: dict[tuple[str, str], None] = {}
    for replies in questions:
        for first, second in combinations(_distinct_readings(replies, rules), 2):
            if first.text and second.text:  # the model finds that two blanks entail each other
                pairs[compared(first), compared(second)] = None
    mutual = dict(zip(pairs, entails(list(pairs)), strict=True))

    def same(first: Reading, second: Reading) -> bool:
        return mutual.get((compared(first), compared(second)), False)

    return clustered(questions, rules, same)


def _question_reader(rules: Rules) -> Callable[[str], Question]:
    return read_whole_question if rules.protocol == "paper" else read_question


def _taking_part(rules: Rules) -> list[Status]:
    """The paper clusters an abstention like any other text."""
    return [Status.ANSWERED, Status.DECLINED] if rules.protocol == "paper" else [Status.ANSWERED]


def _distinct_readings(replies: Replies, rules: Rules) -> list[Reading]:
    counted = _taking_part(rules)
    pairs = zip(replies.readings, replies.statuses, strict=True)
    return list({reading.text: reading for reading, status in pairs if status in counted}.values())


def _agreeing(
    asked: Sequence[Question], owners: Integers, readings: Objects, first: Integers, second: Integers, rules: Rules
) -> Mask:
    """Whether each pair of readings gives the same answer. The rules see only the pairs that are not obvious."""
    agreeing = np.zeros(len(first), dtype=np.bool_)
    in_doubt = ~agreeing
    if rules.protocol != "paper" and len(first):
        answers = attribute("answer", readings)
        agreeing = answers[first] == answers[second]
        in_doubt = ~agreeing
        in_doubt[~agreeing] = ~_obviously_differ(asked, owners, answers, first[~agreeing], second[~agreeing])
    starts = np.searchsorted(owners, np.arange(len(asked) + 1)).tolist()
    gist_of: dict[int, Gist] = {}
    for row in np.unique(owners[first[in_doubt]]).tolist():
        start, end = starts[row : row + 2]
        gist_of.update(enumerate(gists(readings[start:end].tolist(), asked[row], rules), start))
    doubtful = zip(first[in_doubt].tolist(), second[in_doubt].tolist(), owners[first[in_doubt]].tolist(), strict=True)
    agreeing[in_doubt] = [agree(gist_of[one], gist_of[other], rules, asked[row]) for one, other, row in doubtful]
    return agreeing


def _obviously_differ(
    asked: Sequence[Question], owners: Integers, answers: Objects, first: Integers, second: Integers
) -> Mask:
    """For each pair of answers, whether their outlines settle it. Only the answers in some pair are outlined."""
    paired, (one, other) = np.unique([first, second], return_inverse=True)
    shapes = outlines(answers[paired].tolist())
    rows, row_of_pair = np.unique(owners[first], return_inverse=True)
    is_open = np.array([can_be_outlined(asked[row]) for row in rows.tolist()], dtype=np.bool_)
    return np.asarray(is_open[row_of_pair] & unrelated(shapes[one], shapes[other]))


def _served(replies: Replies, largest: int | None, rules: Rules) -> int | None:
    """Nothing is served where most samples only refuse. One that also asserts something is served, to be judged."""
    if rules.protocol == "paper":
        return largest
    declined = [i for i, status in enumerate(replies.statuses) if status is Status.DECLINED]
    asserting = [i for i in declined if replies.readings[i].asserts]
    if 2 * (len(declined) - len(asserting)) > len(replies.samples):
        return None
    return asserting[0] if largest is None and asserting else largest
