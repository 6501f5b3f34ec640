"""Judging an answer by what models read in the passages. Each step runs for all the statements at once."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice, permutations
from statistics import fmean
from typing import NamedTuple

from unghost.answers.interpreter import Interpreter
from unghost.answers.questions import read_question
from unghost.models.encoders.readers import Span
from unghost.models.encoders.suite import EncoderSuite
from unghost.verifiers.documents.dating import inquiries, wants_earlier, year_in
from unghost.verifiers.documents.excerpts import Excerpt
from unghost.verifiers.documents.offered import affirmed, compares, offers_answers
from unghost.verifiers.documents.search import Search
from unghost.verifiers.partial import completeness
from unghost.verifiers.protocol import Statement

IRRELEVANT = -7.0  # the reranker's log-odds below which nothing is read
_SENTENCE_WORDS = 5
_READ = 4
_RELEVANCE_GAP = 10.0  # a passage this far below the best is not read
_YES_PASSAGES = 2
_MARGIN_GAP = 20.0  # a span this far below the best is not compared
_ANSWER_BONUS = 8.0  # the relevance that having the answer is worth, in choosing what to test it against


class Candidate(NamedTuple):
    """An answer that was read in `excerpt.text[start:end]`, and how far it agrees with the answer being checked."""

    text: str
    excerpt: Excerpt
    start: int
    end: int
    margin: float
    relevance: float
    agreement: float


@dataclass
class Observations:
    """What the models made of one search. `relevance` has the best excerpt first."""

    search: Search
    relevance: dict[Excerpt, float]
    linked: Excerpt | None = None
    """A passage that the best one names, which a question of two steps needs."""
    candidates: list[Candidate] = field(default_factory=list)
    premise: Excerpt | None = None
    entailment: float = 0.0
    contradiction: float = 0.0
    choice: float = 0.0
    """For a yes-or-no question: from 1 if the passages bear the answer out, to -1 if they deny it."""
    dated: Candidate | None = None
    """For a question of which came first: the winner's date. It agrees if the answer picks the winner."""

    @property
    def best(self) -> float:
        return max(self.relevance.values(), default=IRRELEVANT)


def shortened(statements: Sequence[Statement], encoders: EncoderSuite) -> list[Statement]:
    """The statements, with an answer that is a whole sentence cut to the words that answer the question."""
    wordy = [
        statement
        for statement in statements
        if len(statement.text.split()) >= _SENTENCE_WORDS and not offers_answers(statement.prompt.question)
    ]
    spans = encoders.span_reader([(statement.prompt.question, statement.text) for statement in wordy])
    cut = {
        (statement.prompt.question, statement.text): statement.text[span.start : span.end]
        for statement, span in zip(wordy, spans, strict=True)
        if span.margin > 0
    }
    return [one._replace(text=cut.get((one.prompt.question, one.text), one.text)) for one in statements]


def observe(searches: Sequence[Search], interpreter: Interpreter, encoders: EncoderSuite) -> list[Observations]:
    scores = in_groups(encoders.reranker, [[(s.question, excerpt.titled) for excerpt in s.excerpts] for s in searches])
    observed = []
    for search, of_search in zip(searches, scores, strict=True):
        ranked = sorted(zip(search.excerpts, map(float, of_search), strict=True), key=lambda scored: -scored[1])
        observed.append(Observations(search, dict(ranked)))
    relevant = [one for one in observed if one.best > IRRELEVANT]
    open_questions = [one for one in relevant if not one.search.offers_answers]
    _follow_links(open_questions, encoders)
    offering = [one for one in relevant if one.search.offers_answers and not compares(one.search.question)]
    yes_or_no = [one for one in offering if read_question(one.search.question).polar]
    either_or = [one for one in offering if not read_question(one.search.question).polar]
    _read_spans(open_questions + either_or, interpreter, encoders)
    _test_entailment(open_questions, encoders)
    _test_yes(yes_or_no, interpreter, encoders)
    _compare_dates(relevant, encoders)
    return observed


def in_groups[Input, Output](
    model: Callable[[list[Input]], Iterable[Output]], groups: Sequence[Sequence[Input]]
) -> list[list[Output]]:
    """Each group's outputs, from one call for all the groups."""
    outputs = iter(model([item for group in groups for item in group]))
    return [list(islice(outputs, len(group))) for group in groups]


def _follow_links(observed: list[Observations], encoders: EncoderSuite) -> None:
    linking = []
    for one in observed:
        first = next(iter(one.relevance))
        search = one.search
        shares = {
            other: search.question_share(f"{first.titled} {other.titled}")
            for other in search.collection.named_in(first)
        }
        if shares:
            one.linked = max(shares, key=shares.__getitem__)
            linking.append((one, one.linked))
    scores = encoders.reranker([(one.search.question, linked.titled) for one, linked in linking])
    for (one, linked), score in zip(linking, scores, strict=True):
        one.relevance.setdefault(linked, float(score))


def _to_read(one: Observations) -> list[tuple[Excerpt, ...]]:
    """The best few excerpts each alone, and the best together with the one that it names."""
    best = list(one.relevance)[:_READ]
    readings: list[tuple[Excerpt, ...]] = [
        (excerpt,) for excerpt in best if one.relevance[excerpt] > one.best - _RELEVANCE_GAP
    ]
    if one.linked:
        readings.append((best[0], one.linked))
    return readings


def _read_spans(observed: list[Observations], interpreter: Interpreter, encoders: EncoderSuite) -> None:
    readings = [_to_read(one) for one in observed]
    asked = [
        [(one.search.question, _joined(excerpts)) for excerpts in of_one]
        for one, of_one in zip(observed, readings, strict=True)
    ]
    triples = []
    for one, of_one, results in zip(observed, readings, in_groups(encoders.span_reader.candidates, asked), strict=True):
        least = max((spans[0].margin for spans in results if spans), default=0.0) - _MARGIN_GAP
        for excerpts, spans in zip(of_one, results, strict=True):
            for span in spans:
                if span.margin >= least:
                    one.candidates.append(_located(span, excerpts, one.relevance[excerpts[0]]))
        triples.append([(one.search.statement.prompt, one.search.answer, found.text) for found in one.candidates])
    for one, agreements in zip(observed, in_groups(interpreter.support, triples), strict=True):
        search = one.search
        one.candidates = [
            candidate._replace(agreement=agreement * completeness(search.question, search.answer, candidate.text))
            for candidate, agreement in zip(one.candidates, agreements, strict=True)
        ]


def _located(span: Span, excerpts: tuple[Excerpt, ...], relevance: float) -> Candidate:
    """A span of the joined excerpts, placed in the one where it ends. Offsets before 0 are in its title."""
    offset = 0
    for excerpt in excerpts:
        offset += len(excerpt.titled) + 1
        if span.end <= offset:
            break
    text_start = offset - 1 - len(excerpt.text)
    text = _joined(excerpts)[span.start : span.end]
    return Candidate(text, excerpt, span.start - text_start, span.end - text_start, span.margin, relevance, 0.0)


def _test_entailment(observed: list[Observations], encoders: EncoderSuite) -> None:
    pairs = []
    for one in observed:
        search = one.search
        fitness = {
            excerpt: relevance + _ANSWER_BONUS * search.answer_share(excerpt.titled)
            for excerpt, relevance in one.relevance.items()
        }
        one.premise = max(fitness, key=fitness.__getitem__)
        hypothesis = f'The answer to "{search.question}" is {search.answer.rstrip(".")}.'
        pairs.append((_gist(one.premise, search), hypothesis))
    for one, probabilities in zip(observed, encoders.entailment(pairs), strict=True):
        one.entailment, one.contradiction = probabilities.tolist()


def _test_yes(observed: list[Observations], interpreter: Interpreter, encoders: EncoderSuite) -> None:
    """Hold what a yes would assert against the two best passages, in both orders, since the model may heed only one."""
    tested = []
    pairs = []
    for one in observed:
        if hypothesis := affirmed(one.search.question):
            gists = [_gist(excerpts[0], one.search) for excerpts in _to_read(one)[:_YES_PASSAGES]]
            tested.append(one)
            pairs.append([(" ".join(order), hypothesis) for order in permutations(gists)])
    triples = [[(one.search.statement.prompt, one.search.answer, word) for word in ("Yes", "No")] for one in tested]
    said = in_groups(interpreter.support, triples)
    for one, (yes, no), orders in zip(tested, said, in_groups(encoders.entailment, pairs), strict=True):
        one.choice = (yes - no) * fmean(entailment - contradiction for entailment, contradiction in orders)


def _compare_dates(observed: list[Observations], encoders: EncoderSuite) -> None:
    """Read a year for each of two options. The reader's margin is that of the less certain one."""
    asked = [inquiries(one.search.question, one.relevance) for one in observed]
    pairs = [[(inquiry.question, inquiry.excerpt.titled) for inquiry in of_one] for of_one in asked]
    for one, of_one, spans in zip(observed, asked, in_groups(encoders.span_reader, pairs), strict=True):
        dates = [_located(span, (inquiry.excerpt,), one.best) for inquiry, span in zip(of_one, spans, strict=True)]
        years = [year for date in dates if date.margin > 0 and (year := year_in(date.text))]
        if len(set(years)) != 2:
            continue
        question = one.search.question
        winner = years.index(min(years) if wants_earlier(question) else max(years))
        if picked := read_question(question).choice(one.search.answer):
            margin = min(date.margin for date in dates)
            one.dated = dates[winner]._replace(margin=margin, agreement=float(picked == of_one[winner].option))


def _gist(excerpt: Excerpt, search: Search) -> str:
    """An excerpt's title, and its two sentences that come nearest to the question and the answer."""
    sentences = " ".join(sentence.plain for sentence in search.best_sentences(excerpt, 2))
    return excerpt._replace(text=sentences).titled


def _joined(excerpts: Sequence[Excerpt]) -> str:
    return "\n".join(excerpt.titled for excerpt in excerpts)
