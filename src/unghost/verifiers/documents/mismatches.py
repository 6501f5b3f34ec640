"""Where a passage has an answer's words and still does not bear it out."""

from itertools import pairwise

from unghost.answers.denials import NEGATION, asserted
from unghost.answers.lexicon import UNITS
from unghost.answers.questions import read_question
from unghost.answers.words import words
from unghost.verifiers.documents.offered import compares
from unghost.verifiers.documents.search import Finding, Search, compared_terms, numbers_among
from unghost.verifiers.protocol import Stance

_STRENGTH = 0.9
_HALF = 0.5


def reconsidered(finding: Finding, search: Search) -> Finding:
    """The finding, unless the reply denies the words that were found, or they have another unit or another row."""
    if not finding.features or not search.answer_terms:
        return finding
    quote = finding.quote if finding.stance is Stance.SUPPORTS else None
    if quote and (_denies(search, quote) or _has_another_unit(search, quote)):
        return _contradicted(finding)
    return _by_named_row(finding, search) or finding


def _contradicted(finding: Finding) -> Finding:
    features = {"heard": _STRENGTH, "words_contradicted": _STRENGTH}
    return Finding(Stance.CONTRADICTS, features, _STRENGTH, finding.excerpt, finding.quote)


def _denies(search: Search, quote: str) -> bool:
    """Whether the reply has the answer's words that the quote asserts only in order to deny them."""
    if NEGATION.search(quote):
        return False
    reply = search.statement.reply
    shared = search.answer_terms & compared_terms(quote) & compared_terms(reply)
    return bool(shared) and shared.isdisjoint(compared_terms(asserted(reply, read_question(search.question))))


def _has_another_unit(search: Search, quote: str) -> bool:
    for number in numbers_among(search.answer_terms):
        given = _units_after(number, search.statement.reply)
        stated = _units_after(number, quote)
        if given and stated and given.isdisjoint(stated):
            return True
    return False


def _units_after(number: str, text: str) -> set[str]:
    return {UNITS[word] for before, word in pairwise(words(text)) if before == number and word in UNITS}


def _by_named_row(finding: Finding, search: Search) -> Finding | None:
    """What follows if the question names one row of a table, and the answer is in another."""
    excerpt = finding.excerpt or max(search.excerpts, key=lambda one: search.question_share(one.titled))
    if compares(search.question) or not (finding.excerpt or search.question_share(excerpt.titled) >= _HALF):
        return None
    rows = [line for line in excerpt.text.splitlines() if "|" in line][1:]  # the first is the header
    if not rows or (finding.quote and "|" not in finding.quote):
        return None
    counts = [_cells_named(row, search) for row in rows]
    if not max(counts) or counts.count(max(counts)) > 1:
        return None
    named = rows[counts.index(max(counts))]
    if search.answer_share(named) > _HALF or all(search.answer_share(row) <= _HALF for row in rows):
        return None
    other_number = numbers_among(search.answer_terms) and numbers_among(compared_terms(named) - search.question_terms)
    if other_number or finding.stance is Stance.CONTRADICTS:
        return _contradicted(finding._replace(excerpt=excerpt, quote=named))
    return Finding(Stance.SILENT, {}, reason="the answer is in another row of the table than the question names")


def _cells_named(row: str, search: Search) -> int:
    cells = [compared_terms(cell) for cell in row.split("|")]
    return sum(cell <= search.question_terms for cell in cells if cell)
