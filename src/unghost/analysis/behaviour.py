"""What a model did on a question that it got wrong (the paper's appendix L, under rules of our own)."""

from unghost.answers.consensus import Attempt
from unghost.answers.lexicon import FUNCTION_WORDS
from unghost.answers.questions import read_question
from unghost.answers.words import content_words, stems, words

BEHAVIOURS = ("verbatim repeat", "paraphrased repeat", "diverse", "fragmented", "repeated abstention")


def behaviour(one: Attempt) -> str:
    """The first of these that holds for most samples: they decline, are fragments, have the same words, or agree."""
    k = len(one.samples)
    spelled = [words(text) for text in one.responses]
    if 2 * sum(bool(one.responses[i].strip(" .")) for i in one.declined) > k:
        return "repeated abstention"
    if 2 * sum(_is_fragment(one, position) for position in range(k)) > k:
        return "fragmented"
    if 2 * max(map(spelled.count, spelled)) > k:
        return "verbatim repeat"
    return "paraphrased repeat" if one.plurality > 0.5 else "diverse"


def _is_fragment(one: Attempt, position: int) -> bool:
    """Blank, a lone letter, breaking off on a function word, or nothing but the words of an open question."""
    text = one.responses[position]
    written = words(text)
    if (
        not written
        or (len(text) == 1 and text.isascii() and text.isalpha())
        or (written[-1] in FUNCTION_WORDS and text[-1].islower())
    ):
        return True
    return not one.two_way and stems(content_words(text)) <= read_question(one.question).echo
