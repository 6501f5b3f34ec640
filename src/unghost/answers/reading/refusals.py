"""Which parts of a reply only decline, ask back, hand over or are polite, and which are left to hold an answer."""

import re
from typing import Literal, NamedTuple

from unghost.answers.languages import language_of
from unghost.answers.lexicon import FUNCTION_WORDS
from unghost.answers.questions import Question
from unghost.answers.reading.refusal_phrases import (
    ABOUT_KNOWING,
    ABSENCE,
    COURTESY,
    DEPENDENT,
    HAND_OVER,
    LOST_THING,
    POLICY,
    REFUSAL,
    REFUSAL_ABROAD,
    REFUSAL_IN_OTHER_SCRIPTS,
    SELF_TALK,
    SOURCES,
    VOCABULARY,
)
from unghost.answers.sentences import Extent, sentence_extents
from unghost.answers.words import content_words, fold, singular, stem, words

_JOINT = re.compile(
    r"(?:[,;:](?!\d|/)|[，；：、،—(…]|\.\.\.| [-–]+ )\s*(?:(?:but|so|and|yet|though)\b)?"
    r"|\s(?:but|so|(?:al)?though|however|aber|mais|pero|ma|mas|maar|lakini|но|لكن|लेकिन|แต่)\s"
    r"|\sand (?=(?:you|it|the|he|she|they|take|use)\b)|\s(?=(?:maybe|perhaps|probably|possibly|labda)\b)|但是?|不过",
    re.IGNORECASE,
)
_NAME = re.compile(r"(?:(?<=[\w,:] )|(?<=\b[A-Z]\. ))[*\"“]*([A-ZÀ-ÞА-Я][\w'’-]+)")
_CONNECTIVES = frozenset(
    {"however", "therefore", "thus", "hence", "though", "although", "unfortunately", "honestly", "well", "no", "not"}
)
_NOT_NAMES = FUNCTION_WORDS | _CONNECTIVES | {"ai", "i", "openai"}
_ADDRESSES = re.compile(r"(?i:hi|hello|thanks?|good|great)\b[^,]*, [A-Z][a-z]+[.!]").fullmatch
_GREETS = re.compile(r"(?i)(?:hi|hello|hey|dear|thank|this is|good|great|sure|that'?s an?)")
# Asked why, or what went wrong, "The file is missing" is an answer.
_ASKS_FOR_FAULT = re.compile(r"(?i)\b(?:why|wrong|missing|problem|cause[ds]?|reason|error|fail\w*|happen\w*)\b")
_QUOTED = re.compile(r'"[^"]{1,200}"|“[^”]{1,200}”|《[^》]{1,200}》')
_DEGENERATE = re.compile(r"[\s.…]*|([^\w\s])(?:\s*\1){3,}\s*|(\w{1,30})(?:\W{1,3}\2){7,}\W*")
_TITLE_WITH_A_CRY = re.compile(r"(?:Oh|Ah|Hello|Hey|Sorry|Please), [A-Z][a-z]")  # Oh, Pretty Woman
_INNER_SUBJECT = re.compile(
    r"(?i)\b(?:because|since|(?:say|claim|state|confirm|deny) that) ((?:\w+ ){1,4}?)(?:is|are|was|were|has|have|had)\b"
)
_LONG_CLAUSE = 80  # characters

type Role = Literal["refusal", "hand-over", "courtesy", "other"]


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
        if roles == ["courtesy", "other"] and sentence is not sentences[-1] and _ADDRESSES(sentence.of(text)):
            roles[1] = "courtesy"
        if "refusal" not in roles and "hand-over" not in roles and ("other" in roles or not roles):
            is_led_in = roles[:1] == ["courtesy"] and not _TITLE_WITH_A_CRY.match(text, *sentence)
            offered.append(Extent(clauses[roles.index("other")].start, sentence.end) if is_led_in else sentence)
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


def specifics(text: str, question: Question, *, from_start: bool = False) -> set[str]:
    """The names and numbers that a text has and its question lacks. `from_start` lets its first word be a name."""
    found = {word for word in words(text) if word[-1].isdigit() and (word != "1" or "1" in text)}
    found.update(word for name in _NAME.findall(f": {text}" if from_start else text) for word in content_words(name))
    return {word for word in found - _NOT_NAMES if stem(word) not in question.echo}


def new_words(text: str, question: Question) -> list[str]:
    """The content words that a text has and its question lacks."""
    return [word for word in content_words(text) if stem(word) not in question.echo]


def unquoted(sentence: str) -> str:
    """The sentence folded, and without what it only quotes."""
    return fold(_QUOTED.sub("", sentence))


def is_degenerate(text: str) -> bool:
    """Whether a reply is blank, or one word or sign over and over."""
    return bool(_DEGENERATE.fullmatch(text))


def is_title(sentence: str, fewest_words: int) -> bool:
    """As I Don't Know How to Love Him is."""
    parts = sentence.split()
    capitalised = all(part[0].isupper() for part in parts if len(part) > 3)
    return len(parts) >= fewest_words and capitalised and not sentence.isupper()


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
        return "refusal" if _refuses(folded) else "courtesy"
    if not _is_title(clause):
        if _refuses(folded) and not (question.polar and _is_about_the_subject(clause, question)):
            return "refusal"
        if _finds_source_silent(clause, folded, question) and not LOST_THING.match(folded):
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
    if specifics(clause, question) or _holds_a_statement(clause):
        return True
    if clause.endswith("?") or "question" in words(clause):
        return False
    if role == "refusal" and (ABOUT_KNOWING.search(fold(clause)) or len(clause.split()) <= 2):
        return False
    allowed = 1 if role == "other" or (role != "courtesy" and "i" in words(clause)) else 0
    return len(_unusual_words(clause, question)) > allowed


def _holds_a_statement(clause: str) -> bool:
    """Whether a reason or a report is about the world, and not the speaker or its sources: "because Peru has none"."""
    subjects = [word for subject in _INNER_SUBJECT.findall(clause) for word in words(subject)]
    return any(word not in _NOT_NAMES and _root(word) not in _VOCABULARY for word in subjects)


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


def _refuses(folded: str) -> bool:
    in_another_script = not folded.isascii() and REFUSAL_IN_OTHER_SCRIPTS.search(folded)
    refuses = in_another_script or REFUSAL.search(folded) or REFUSAL_ABROAD.search(folded)
    return bool(refuses) and not POLICY.search(folded)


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
        gap = text[joined[-1].end : part.start].strip() if joined else None
        if gap is not None and part.start not in starts and (not gap or _JOINT.fullmatch(gap)):
            joined[-1] = Extent(joined[-1].start, part.end)
        else:
            joined.append(part)
    return joined
