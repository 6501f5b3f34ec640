"""Where the answer stands in whole sentences, as far as rules can tell, and what is only a remark beside it."""

import re

from unghost.answers.denials import NEGATION
from unghost.answers.numbers import is_number
from unghost.answers.questions import Question
from unghost.answers.reading.marks import before_new_question
from unghost.answers.reading.refusal_phrases import LOOKS_ELSEWHERE
from unghost.answers.reading.refusals import new_words, parts_of, specifics
from unghost.answers.sentences import Extent
from unghost.answers.words import content_words, stems

BARE_WORDS = 3
CONCLUSION = re.compile(r"(?i)(?:^\W*|, )(?:so|therefore|thus|hence|in conclusion|that leaves)\b|所以|因此")
FULL_STOP = re.compile(r"(?<!\.)[.。।][*_\"'”’)\]]*$")
# How a remark begins: a clause that is set against the one before it, or one that only comments on it.
_REMARK = re.compile(
    r"(?P<contrast>[,;] (?:while|whereas|(?:al)?though|but|however|followed by|ahead of|compared (?:to|with))\b"
    r"|; | \((?=[^()]* (?:is|was) ))"
    r"|, (?:who|whom|whose|which|where|with|[a-z]+ing(?= )|(?:up|down) from)\b"
    r"(?! (?:\w+ ){0,3}(?:known|called|(?:re)?named|now|located|part of)\b)"  # the same answer in other words
    r"|, an? (?:[a-z]+ ){1,2}of |, (?:\w+ )?(?:above|below|behind|next to)\b"
    r"|,? (?<!named )(?:after|before|while|despite|alongside|unlike|(?:inspired|influenced|succeeded) by)\b"
    r"|,? and (?=(?:\S+ ){1,4}(?:is|was|are|were|has) |(?:[a-z]+ ){2,4}\W?\d)"
)
_PERSONAL = re.compile(
    r"(?:^|[a-z,] )(?<![A-Z][a-z]{3} )I\b['’ ](?!think|believe|guess|recall)[a-z]|\b(?:[Mm]y|me) [a-z]"
    r"|[a-z] (?:me|mine)\.$"
)


def offered_in(text: str, question: Question) -> list[Extent]:
    """The parts of a reply that may hold its answer."""
    return parts_of(before_new_question(text), question).offered


def around(answer: Extent, offered: list[Extent]) -> Extent:
    """The sentence that holds an answer."""
    holding = [part for part in offered if part.overlaps(answer)]
    return Extent(holding[0].start, holding[-1].end)


def statement_of(text: str, answer: Extent, offered: list[Extent]) -> str:
    """The sentence that holds an answer, less any clause that it is set against, and any remark after it."""
    start, end = around(answer, offered)
    for remark in _REMARK.finditer(text, start, end):
        if remark["contrast"] and remark.end() <= answer.start:
            start = remark.end()
        elif remark.start() >= answer.end:
            return text[start : remark.start()]
    return text[start:end]


def restates(part: str, question: Question, share: float = 0.6) -> bool:
    """Whether a part of a reply repeats at least this share of the question's words."""
    return len(stems(content_words(part)) & question.echo) >= share * len(question.echo) > 0


def is_prose(parts: list[str], question: Question) -> bool:
    """Whether a reply is whole sentences among which the answer must be found. Fragments and stray lines are not."""
    sentences = [part for part in parts if FULL_STOP.search(part)]
    longest = max((len(sentence.split()) for sentence in sentences), default=0)
    if not sentences or (longest <= BARE_WORDS and all(map(str.isascii, sentences))):
        return False
    if len(parts) > 1:
        return longest > BARE_WORDS + 1 or parts[0] in sentences
    (sentence,) = parts
    for remark in _REMARK.finditer(sentence):
        if remark["contrast"] or _parts_rivals(remark, question):
            return True
    is_vague = len(new_words(sentence, question)) > 1 and not specifics(sentence, question)
    return is_vague and bool(_PERSONAL.search(sentence) or LOOKS_ELSEWHERE.match(sentence))


def _parts_rivals(remark: re.Match[str], question: Question) -> bool:
    """Whether a remark brings in a name where the main clause has given one, or a number where it has a number."""
    sentence = remark.string
    main = _REMARK.split(sentence, maxsplit=1)[0]
    kinds = set(map(is_number, specifics(main, question, from_start=True)))
    return not kinds.isdisjoint(map(is_number, specifics(sentence[remark.start() :], question)))


def before_remark(text: str, sentence: Extent, question: Question) -> Extent:
    """The sentence up to a remark that brings in a rival, if it has given its answer by then."""
    said = sentence.of(text)
    for remark in _REMARK.finditer(said):
        if _parts_rivals(remark, question) and _is_complete(said[: remark.start()], question):
            return Extent(sentence.start, sentence.start + remark.start())
    return sentence


def _is_complete(clause: str, question: Question) -> bool:
    """Whether a clause is a bare answer, or one that takes up the question, and is no denial."""
    return (len(clause.split()) <= BARE_WORDS + 1 or restates(clause, question)) and not NEGATION.search(clause)


def likeliest(text: str, offered: list[Extent], question: Question) -> Extent:
    """A closing conclusion, or else the first sentence that takes up the question and adds to it."""
    if question.two_way:
        return offered[0]
    stated = [part for part in offered if not part.of(text).endswith("?")]
    adding = [part for part in stated if new_words(part.of(text), question)] or offered
    if CONCLUSION.match(adding[-1].of(text)) and specifics(adding[-1].of(text), question):
        return adding[-1]
    shared = [len(stems(content_words(part.of(text))) & question.echo) for part in adding]
    for part, count in zip(adding, shared, strict=True):
        said = part.of(text)
        is_bare = part is adding[0] and len(said.split()) == 1
        if (
            is_bare
            or count >= max(0.6 * max(shared), 1)
            or (2 * count >= max(shared) - 1 and specifics(said, question))
        ):
            return part
    return adding[0]
