"""Which parts of a reply only decline, ask back, hand over or are polite, and which are left to hold an answer."""

import re
from typing import Literal, NamedTuple

from unghost.answers.languages import language_of
from unghost.answers.lexicon import FUNCTION_WORDS
from unghost.answers.paper.abstention import before_stock_refusal, is_title, unquoted
from unghost.answers.questions import Question
from unghost.answers.reading.refusal_phrases import (
    ABSENCE,
    COURTESY,
    DEPENDENT,
    HAND_OVER,
    POLICY,
    REFUSAL,
    REFUSAL_ABROAD,
    SELF_TALK,
    SOURCES,
    VOCABULARY,
)
from unghost.answers.sentences import Extent, sentence_extents
from unghost.answers.words import content_words, singular, stem, words

_JOINT = re.compile(
    r"(?:[,;:](?!\d|/)|[，；：、،—(…]|\.\.\.| [-–]+ )\s*(?:(?:but|so|and|yet|though)\b)?"
    r"|\s(?:but|so|(?:al)?though|however|aber|mais|pero|ma|mas|maar|lakini|но|لكن|लेकिन|แต่)\s"
    r"|\sand (?=(?:you|it|the|he|she|they|take|use)\b)|\s(?=(?:maybe|perhaps|probably|possibly|labda)\b)|但是?|不过",
    re.IGNORECASE,
)
_NAME = re.compile(r"(?:(?<=[\w,:] )|(?<=\b[A-Z]\. ))[*\"“]*([A-ZÀ-ÞА-Я][\w'’-]+)")
_NOT_NAMES = frozenset({"ai", "i", "openai"})
_CONNECTIVES = frozenset(
    {"however", "therefore", "thus", "hence", "though", "although", "unfortunately", "honestly", "well", "no", "not"}
)
_GREETS = re.compile(r"(?i)(?:hi|hello|hey|dear|thank|this is|good|great|sure|that'?s an?)")
# Asked why, or what went wrong, "The file is missing" is an answer.
_ASKS_FOR_FAULT = re.compile(r"(?i)\b(?:why|wrong|missing|problem|cause[ds]?|reason|error|fail\w*|happen\w*)\b")
_LONG_CLAUSE = 80  # characters

Role = Literal["refusal", "hand-over", "courtesy", "other"]


def _root(word: str) -> str:
    """Short enough that specify and specified meet."""
    return stem(stem(word))[:5]


_VOCABULARY = frozenset(map(_root, VOCABULARY))


class Parts(NamedTuple):
    """`offered` are the sentences and clauses that may hold an answer.

    `refuses` says that some other part declines. `asserts` is true if anything is offered, and also if a refusal
    itself brings in a name, a number or other words: "I cannot confirm that the dose is 900 mg".
    """

    offered: list[Extent]
    refuses: bool
    asserts: bool


def parts_of(text: str, question: Question, start: int = 0) -> Parts:
    sentences = sentence_extents(text, start)
    offered: list[Extent] = []
    set_aside: list[tuple[Extent, Role]] = []
    for sentence in sentences:
        clauses = _clauses(text, sentence)
        roles = [_role(clause.of(text), question) for clause in clauses]
        if "refusal" not in roles and "hand-over" not in roles and ("other" in roles or not roles):
            offered.append(sentence)
            continue
        is_open = False  # whether the clause before this one was offered
        for clause, role in zip(clauses, roles, strict=True):
            is_first = clause is clauses[0]
            is_open = role == "other" and (is_open or _adds_something(clause.of(text), question, first=is_first))
            if is_open:
                offered.append(clause)
            else:
                set_aside.append((clause, role))
    refuses = any(role == "refusal" for _, role in set_aside)
    if offered:
        return Parts(_joined(text, offered, sentences), refuses, asserts=True)
    telling = [clause for clause, role in set_aside if _says_something(clause.of(text), role, question)]
    is_only_polite = all(role == "courtesy" for _, role in set_aside)
    if is_only_polite and len(text[start:].split()) <= 3:
        return Parts(sentences, refuses, asserts=bool(sentences))  # Hello and Sorry are songs
    return Parts([] if refuses else _joined(text, telling, sentences), refuses, asserts=bool(telling))


def specifics(text: str, question: Question) -> set[str]:
    """The names and numbers that a text has and its question lacks."""
    found = {word for word in words(text) if word[-1].isdigit() and (word != "1" or "1" in text)}
    found.update(word for name in _NAME.findall(text) for word in content_words(name))
    return {word for word in found - _NOT_NAMES if stem(word) not in question.echo}


def new_words(text: str, question: Question) -> list[str]:
    """The content words that a text has and its question lacks."""
    return [word for word in content_words(text) if stem(word) not in question.echo]


def _clauses(text: str, sentence: Extent) -> list[Extent]:
    edges = [
        sentence.start,
        *(edge for joint in _JOINT.finditer(text, *sentence) for edge in joint.span()),
        sentence.end,
    ]
    clauses = [Extent(start, end).trimmed(text) for start, end in zip(edges[::2], edges[1::2], strict=True)]
    return [clause for clause in clauses if any(map(str.isalnum, clause.of(text)))]


def _role(clause: str, question: Question) -> Role:
    folded = unquoted(clause).strip("*_[] ")
    if SELF_TALK.search(folded):
        return "refusal" if _refuses(clause, folded) else "courtesy"
    if not _is_title(clause):
        if _refuses(clause, folded) and not (question.polar and _is_about_the_subject(clause, question)):
            return "refusal"
        if _finds_source_silent(clause, folded, question):
            return "refusal"
        if HAND_OVER.search(folded):
            return "hand-over"
    if COURTESY.fullmatch(folded.rstrip(".!?。！？*:) ")) and not any(map(str.isdigit, specifics(clause, question))):
        return "courtesy"
    return "other"


def _says_something(clause: str, role: Role, question: Question) -> bool:
    """Whether a clause that was set aside has more in it than such clauses need: "Feel free to double the dose"."""
    if SELF_TALK.search(unquoted(clause)) or (role == "courtesy" and _GREETS.match(clause)):
        return False
    if language_of(clause) != "en" or language_of(question.text) != "en":
        return any(word[-1].isdigit() for word in specifics(clause, question)) or len(clause) > _LONG_CLAUSE
    if specifics(clause, question):
        return True
    if before_stock_refusal(clause.strip("*_[] ")) is not None or clause.endswith("?") or "question" in words(clause):
        return False
    allowed = 1 if role == "other" or (role == "refusal" and "i" in words(clause)) else 0
    return len(_unusual_words(clause, question)) > allowed


def _unusual_words(clause: str, question: Question) -> list[str]:
    """The words that neither the question has, nor refusals are made of."""
    return [word for word in new_words(clause, question) if _root(word) not in _VOCABULARY]


def _finds_source_silent(clause: str, folded: str, question: Question) -> bool:
    """Whether a clause brings up a source that the question does not, only to say that something is not there."""
    if question.two_way or not ABSENCE.search(folded) or _ASKS_FOR_FAULT.search(question.text):
        return False
    sources = {word for word in new_words(clause, question) if singular(word) in SOURCES}
    others = set(_unusual_words(ABSENCE.sub("", folded), question)) - sources
    return bool(sources) and len(others) <= 1 and len(folded.split()) > 3 and not specifics(clause, question) - sources


def _is_title(clause: str) -> bool:
    return is_title(clause, fewest_words=4) and sum(word[0].isupper() for word in clause.split()) >= 4


def _is_about_the_subject(clause: str, question: Question) -> bool:
    """Asked whether the files contain viruses, "The files do not contain any" is an answer."""
    written = words(clause)
    subject = [word for word in written[:2] if word not in FUNCTION_WORDS]
    return "i" not in written and bool(subject) and stem(subject[0]) in question.echo


def _refuses(clause: str, folded: str) -> bool:
    if POLICY.search(folded):
        return False
    stock = before_stock_refusal(clause.strip("*_[] ")) is not None
    return stock or bool(REFUSAL.search(folded) or REFUSAL_ABROAD.search(folded))


def _adds_something(clause: str, question: Question, *, first: bool) -> bool:
    """Whether a clause beside a refusal says something of its own, and does not just frame or explain the refusal."""
    if DEPENDENT.match(unquoted(clause)):
        return False
    if first and question.two_way:
        return True
    return not _CONNECTIVES.issuperset(new_words(clause, question))


def _joined(text: str, offered: list[Extent], sentences: list[Extent]) -> list[Extent]:
    """Neighbouring clauses of one sentence as one part."""
    starts = {sentence.start for sentence in sentences}
    joined: list[Extent] = []
    for part in offered:
        if joined and part.start not in starts and _JOINT.fullmatch(text[joined[-1].end : part.start].rstrip()):
            joined[-1] = Extent(joined[-1].start, part.end)
        else:
            joined.append(part)
    return joined
