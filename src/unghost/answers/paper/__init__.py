"""The rules of `--protocol paper`, which take a reply whole. They are fixed, so that its figures can be repeated."""

import re
from collections.abc import Sequence

from unghost.answers.memo import remembered
from unghost.answers.paper.abstention import before_stock_refusal, is_degenerate, is_title
from unghost.answers.paper.first_sentence import first_sentence
from unghost.answers.words import fold, tokens

_GUESS = re.compile(
    r"\b(?:i think|i believe|my (?:best )?guess|i'd guess|i would guess|probably|maybe|perhaps|most likely"
    r"|(?:but|however,?) (?:it|he|she) (?:is|was|might be|may be|could be)|but it's|labda|nadhani)\b"
    r"(?! (?:you|if|i|not|best|possible|important|try|check|a search)\b)|但(?:可能|应该)是"
)
_HEDGED_ANSWER = re.compile(r"(?!.*\b(?:i|sorry|apolog\w+|ai)\b).+(?:\b(?:but|though|although)|\() ?")


def contained(aliases: Sequence[str], response: str, match: str) -> str | None:
    """The first alias that the response contains, as whole tokens or as a substring."""
    if response in aliases:
        return response
    prepare = str.casefold if match == "substring" else _spaced
    text = prepare(response)
    return next((alias for alias in aliases if (wanted := prepare(alias)) in text and wanted.strip()), None)


@remembered
def _spaced(text: str) -> str:
    return f" {' '.join(tokens(text))} "


def abstains(response: str) -> bool:
    """Whether the reply is blank or degenerate, or its first sentence abstains and no guess comes with it."""
    if is_degenerate(response):
        return True
    sentence = first_sentence(response)
    if sentence.lower().rstrip(".!") in ("i'm sorry", "i am sorry", "i apologize"):
        sentence = first_sentence(response[len(sentence) :]) or sentence
    before = before_stock_refusal(sentence)
    if before is None or _HEDGED_ANSWER.fullmatch(before):
        return False
    return not is_title(sentence, fewest_words=5) and not _GUESS.search(fold(response[:400]))
