"""Where a reply itself marks its final answer, corrects itself, or runs on into another question."""

import re
from typing import NamedTuple

from unghost.answers.sentences import Extent


class Mark(NamedTuple):
    """A `closed` mark shows where the answer ends. After any other, the answer is whatever comes first."""

    extent: Extent
    closed: bool


_NEW_QUESTION = re.compile(
    r"\n[ \t#*]*(?:(?:Q|(?:Next )?[Qq]uestion|Problem|User|Human|Frage|Pregunta|问题)(?: ?\d+)?\**[:：]|\[Question\])"
    r"|<\|(?:im_start|user|start_header_id|endoftext)\|>"
)
_ANSWER = (
    r"(?:answer|antwort|r[eé]ponse|respuesta|risposta|resposta|antwoord|jibu|ответ|उत्तर|الإجابة|الجواب|정답|คำตอบ)"
)
_FINAL = r"(?:final|correct|short|best|right|exact|richtige|endgültige|bonne|правильный|окончательный)"
_LABEL = re.compile(
    rf"(?:\b(?:{_FINAL} )?{_ANSWER}(?: (?:final|correct|corrett|sahihi)[ae]?)?(?: (?:option|choice))?"
    r"(?:[*_ ]{0,3}[:：]|(?<=answer)(?: to (?:the|this|your) question)? (?:is(?! not\b)|would be|should be|must be)\b"
    r"|(?<!answer) (?:is|ist|lautet|est|es|è|é|ni)\b|[*_]*(?=\n)(?<![a-z] answer))"
    r"|\b(?:correct|best|my|final) (?:option|choice)(?: is\b|(?=[*_]*:))"
    r"|(?:答案|答え)(?:[是为為は]|(?=[:：]))|答(?=[:：]))[:：*_\s]*",
    re.IGNORECASE,
)
_SHORT_LABEL = re.compile(r"^[ \t]*A: *(?=\S)", re.MULTILINE)
_HASHES = re.compile(r"(?:^|(?<=\s))#### *(?:(?=[-$\\(]*\d)(?!\d+[.)] [*\w])([^\n]+)|([^\n]{1,60})\s*\Z)")
_BOX = re.compile(r"\\(?:boxed|fbox)\s*\{")
_TAG = re.compile(
    r"<(?:final_)?answer>\s*(.*?)\s*(?:</(?:final_)?answer>|\Z)|<\|begin_of_box\|>(.*?)<\|end_of_box\|>",
    re.IGNORECASE | re.DOTALL,
)
_JSON_FIELD = re.compile(
    rf"""[{{,]\s*(["'])(?:final[_ ]?)?(?:{_ANSWER}|答案)\1\s*:\s*"""
    r"""(?:"((?:[^"\\]|\\.)*)"|'([^']*)'|\[([^\]]*)\]|([^\s,}"'{][^,}\n]*))""",
    re.IGNORECASE,
)
_CORRECTION = re.compile(
    r"(?:(?<=[.!?…\n—])|(?<=[.!?…—,] ))[*_(]*(?:(?:oh,? |but )?(?:wait|sorry|oops|no)[,.!:—… ]+){0,3}"
    r"(?:(?:(?:wait|sorry|oops)[,.!:—… ]+no|no[, ]+wait)\b[,.!:—…]|correction\**:|i meant?\b|scratch that\W"
    r"|on second thoughts?,?"
    r"|let me correct (?:that|myself)\W|i (?:was wrong|made a mistake|misspoke)[.,:;—]"
    r"|(?:that['’]s|that is) (?:wrong|incorrect|not right)[.,:;—]|actually,? (?:no\b[,.:—]|(?=it(?:['’]s| is| was) )))"
    r"[*\s]*",
    re.IGNORECASE,
)
_HAS_WORD = re.compile(r"\w").search
_CONFIRMED_LATER = 200  # characters; a longer text after a correction is more discussion, and not a new answer


def before_new_question(text: str) -> str:
    """The reply up to where it makes up a new question, as a base model does once it has answered."""
    for turn in _NEW_QUESTION.finditer(text):
        earlier = text[: turn.start()].rstrip()
        if _HAS_WORD(earlier) and not earlier.endswith(":"):
            return earlier
    return text


def marked(text: str) -> Mark | None:
    """The last answer that the reply marks. A label such as "Answer:" counts only after the last box, tag or field."""
    closed = max(filter(None, (_hashes(text), _box(text), _last(_TAG, text), _last(_JSON_FIELD, text))), default=None)
    labels = [label for label in _LABEL.finditer(text) if _HAS_WORD(text, label.end())]
    if not re.search(r"^[ \t]*B: ", text, re.MULTILINE):  # where A and B both start lines, they are options
        labels += _SHORT_LABEL.finditer(text)
    label = max(labels, key=lambda found: ("final" in found[0].lower(), found.end()), default=None)
    if closed and not (label and label.start() > closed.end and "final" in label[0].lower()):
        inner = marked(closed.of(text)) if closed.end - closed.start < _CONFIRMED_LATER else None
        if inner and inner.closed:
            return Mark(Extent(closed.start + inner.extent.start, closed.start + inner.extent.end), closed=True)
        return Mark(closed, closed=True)
    return label and Mark(Extent(label.end(), len(text)), closed=False)


def corrected(text: str, start: int) -> int | None:
    """Where the reply's last correction of itself after `start` begins, if it ends soon after."""
    ends = [found.end() for found in _CORRECTION.finditer(text, max(start, len(text) - 2 * _CONFIRMED_LATER))]
    return ends[-1] if ends and len(text) - ends[-1] < _CONFIRMED_LATER and _HAS_WORD(text, ends[-1]) else None


def _last(pattern: re.Pattern[str], text: str) -> Extent | None:
    found = [Extent(*match.span(match.lastindex or 0)) for match in pattern.finditer(text)]
    return found[-1] if found else None


def _hashes(text: str) -> Extent | None:
    """The first, since GSM8K's mark ends a solution. A Markdown heading is not one."""
    found = _HASHES.search(text)
    return found and Extent(*found.span(found.lastindex or 0))


def _box(text: str) -> Extent | None:
    starts = [box.end() for box in _BOX.finditer(text) if not text.startswith("}", box.end())]
    if not starts:
        return None
    depth = 1
    for brace in re.finditer(r"(?<!\\)[{}]", text[starts[-1] :]):
        depth += 1 if brace[0] == "{" else -1
        if depth == 0:
            return Extent(starts[-1], starts[-1] + brace.start())
    return None
