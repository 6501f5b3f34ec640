"""Questions that offer their answers. A passage has the words of every option, so finding them shows nothing."""

import re

from unghost.answers.questions import read_question

_AUXILIARIES = "is|are|was|were|do|does|did|has|have|had|can|could|will|would|should|may|must"
_INVERTED = re.compile(rf"(?:^|[.,:!?]\s+)({_AUXILIARIES})\b,? (\S+) ([^?]+)\W*$", re.IGNORECASE)
_PRONOUNS = ("i", "we", "you", "he", "she", "it", "they", "there")
_COMPARES = re.compile(
    r"\b(?:more|most|less|least|fewer|first|last|than"
    r"|(?:old|young|earli|lat|long|short|larg|bigg|small|high|low|tall|clos|near|f[au]rth|cheap|fast|new)(?:er|est))\b"
)


def offers_answers(question: str) -> bool:
    """Whether a question is a yes-or-no, an either-or or a multiple-choice one."""
    asked = read_question(question)
    return bool(asked.polar or asked.options or asked.choices)


def compares(question: str) -> bool:
    """Whether the options must be weighed against each other, which these small models do no better than chance."""
    return _COMPARES.search(question) is not None


def affirmed(question: str) -> str | None:
    """What a yes to the question would assert, near enough for an entailment model: I can cancel."""
    found = _INVERTED.search(question)
    if found is None:
        return None
    auxiliary, first_word, rest = found.groups()
    if first_word.lower() in _PRONOUNS and not auxiliary.lower().startswith("d"):
        return f"{first_word} {auxiliary.lower()} {rest.strip()}."
    return f"{first_word} {rest.strip()}."  # the end of a longer subject cannot be found, so the verb is left out
