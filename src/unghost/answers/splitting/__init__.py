"""Splitting a reply into the claims that it makes."""

from typing import NamedTuple

from unghost.answers.memo import remembered
from unghost.answers.splitting.assertions import asserted
from unghost.answers.splitting.layout import Sentence, sentences_in, trimmed
from unghost.answers.splitting.wording import Subjects, plain, word_set

__all__ = ["Claim", "claims_of"]

_LABEL_WORDS = 2  # a heading or lead-in of at most this many words is a label, unless it has a number or a verb
_FRAGMENT_WORDS = 5  # a list item of at most this many words is read after the line that introduces the list
_LEAD_IN_LENGTH = 200
_VERBS = word_set("is are was were has have had can cannot will should must never always not")


class Claim(NamedTuple):
    """`text` is `reply[start:end]`. `standalone` says the same in a form that can be judged without the reply."""

    start: int
    end: int
    text: str
    standalone: str


@remembered
def claims_of(text: str) -> tuple[Claim, ...]:
    """What a reply asserts, sentence by sentence. Greetings, questions, code, labels and refusals are left out."""
    sentences = [sentence for sentence in sentences_in(text) if sentence.role != "code"]
    outside_data = [sentence for sentence in sentences if sentence.role != "data"]
    claims = _claims(text, outside_data)
    if not claims and len(outside_data) < len(sentences):
        return _claims(text, sentences)  # a block of data is an example beside prose, but alone it is the answer
    return claims


def _claims(text: str, sentences: list[Sentence]) -> tuple[Claim, ...]:
    subjects = Subjects()
    claims = []
    lead_in = ""
    for position, sentence in enumerate(sentences):
        if sentence.role == "row":
            claims.append(
                Claim(sentence.start, sentence.end, text[sentence.start : sentence.end], plain(sentence.plain))
            )
            continue
        stretches = asserted(sentence.plain)
        introduces = _introduces(sentence) and position + 1 < len(sentences)
        if introduces and _is_label(sentence, sentences[position + 1]):
            lead_in = ""
            continue
        for first, last in stretches:
            start, end = trimmed(text, sentence.start + first, sentence.start + last)
            standalone = subjects.resolve(plain(text[start:end]))
            if lead_in and sentence.role == "item" and _is_fragment(standalone):
                standalone = f"{lead_in}: {standalone}"
            claims.append(Claim(start, end, text[start:end], standalone))
        if sentence.role != "item":
            lead_in = plain(sentence.plain).rstrip(":：")[-_LEAD_IN_LENGTH:] if introduces and stretches else ""
    return tuple(claims)


def _introduces(sentence: Sentence) -> bool:
    return sentence.role == "heading" or sentence.plain.rstrip("*_[{ ").endswith((":", "："))


def _is_label(sentence: Sentence, following: Sentence) -> bool:
    """A line in bold is often the answer itself, unless it ends in a colon or a list follows."""
    label = plain(sentence.plain)
    if sentence.plain.startswith(("**", "__")) and not label.endswith((":", "：")) and following.role != "item":
        return False
    parts = label.lower().rstrip(":").split()
    short = len(parts) <= _LABEL_WORDS and max(map(len, parts), default=0) <= (20 if label.isascii() else 12)
    return short and _VERBS.isdisjoint(parts) and not any(map(str.isdigit, label))


def _is_fragment(item: str) -> bool:
    return len(item.split()) <= _FRAGMENT_WORDS and len(item) <= 50
