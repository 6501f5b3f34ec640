"""Which language a text is in, as far as its script and its commonest words tell."""

import re
from collections import Counter

import regex

from unghost.answers.lexicon import listed
from unghost.answers.memo import remembered
from unghost.answers.words import fold, tokens

_SCRIPTS = (
    "Latin Cyrillic Greek Arabic Hebrew Devanagari Bengali Tamil Telugu Gujarati Gurmukhi Kannada Malayalam Sinhala "
    "Thai Lao Khmer Myanmar Ethiopic Georgian Armenian Hangul"
)
_SCRIPT = regex.compile(
    "|".join([*(rf"(?P<{name}>\p{{{name}}}+)" for name in _SCRIPTS.split()), r"(?P<Han>[\p{Han}\p{Kana}\p{Hira}]+)"])
)
_KANA = regex.compile(r"[\p{Kana}\p{Hira}]")
_BY_SCRIPT = {"Han": "zh", "Hangul": "ko", "Thai": "th", "Devanagari": "hi", "Arabic": "ar", "Cyrillic": "ru"}
_ENGLISH = listed(
    "the of is are was were what which who whose when where why how does did do and to it that this for with by from "
    "you not on at has have can"
)
_OPENS_IN_ENGLISH = re.compile(r"(?i)\W*(?:\w+ )?(?:who|what|which|when|where|why|how|the)\b").match
_COMMON_WORDS = {
    "de": listed(
        "der die das den dem des ein eine einer ist sind wird wurde hat was wie wer wann wo warum welche welcher "
        "welches viele viel und nicht ich sie es fur von mit im zu auf lautet kostet keine"
    ),
    "fr": listed(
        "le la les un une des du de est sont quel quelle quels quelles qui quand combien comment pourquoi ou et ne pas "
        "je il elle vous dans pour au en ete compte"
    ),
    "es": listed(
        "el la los las un una del de es son fue que cual cuales quien cuando cuantos cuantas cuanto donde como y en "
        "por para se lo tiene tengo hay"
    ),
    "it": listed(
        "il lo la gli le un una del della di e sono ha ho qual quale chi quando quanti quante quanto dove che non per "
        "nel stato"
    ),
    "pt": listed(
        "os um uma da de e sao foi qual quais quem quando quantos quantas quanto onde que nao em para tem tenho"
    ),
    "nl": listed("de het een van zijn wat wie wanneer waar welke hoe hoeveel niet ik heeft werd voor geen"),
    "sw": listed(
        "ni na ya wa za la kwa katika gani nani nini wapi lini ngapi wangapi "
        "vingapi mangapi mingapi ipi upi je ina una mwaka alikuwa"
    ),
}
_FOREIGN = frozenset().union(*_COMMON_WORDS.values())
# A word that only one language has counts a little more, and so breaks ties.
_WEIGHTS = {word: 1 + 0.1 / sum(word in common for common in _COMMON_WORDS.values()) for word in _FOREIGN}
_LOOKED_AT = 600  # characters


@remembered
def language_of(text: str) -> str:
    """A language code, or "und" for a script that is not listed. Latin text is English unless its words say not."""
    text = text[:_LOOKED_AT]
    if not text.isascii():
        runs: Counter[str | None] = Counter()
        for run in _SCRIPT.finditer(text):
            runs[run.lastgroup] += len(run[0]) if run.lastgroup in ("Han", "Thai") else 1
        for script, _ in runs.most_common(1):
            if script != "Latin":
                return "ja" if _KANA.search(text) else _BY_SCRIPT.get(script or "", "und")
    if _OPENS_IN_ENGLISH(text):
        return "en"
    written = tokens(text)
    if _FOREIGN.isdisjoint(written):
        return "en"
    votes = {
        language: sum(_WEIGHTS[word] for word in common.intersection(written))
        for language, common in _COMMON_WORDS.items()
    }
    likeliest = max(votes, key=votes.__getitem__)
    english = len(_ENGLISH.intersection(written))
    return likeliest if votes[likeliest] > 2.2 * english else "en"


def scripts_of(text: str) -> frozenset[str | None]:
    return frozenset(run.lastgroup for run in _SCRIPT.finditer(fold(text)))
