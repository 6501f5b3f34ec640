"""The words by which a claim and its evidence are compared, with the names and numbers among them."""

import re
from itertools import pairwise
from typing import NamedTuple

import regex

from unghost.answers.lexicon import FUNCTION_WORDS, MONTHS, NEGATIONS, UNITS
from unghost.answers.memo import remembered
from unghost.answers.splitting.wording import word_set
from unghost.answers.words import singular, stem, terms, words

_PREFIX = 6  # letters compared, so that inflections meet in languages for which there is no stemmer

# Words that hold a text together, which a faithful reply adds freely.
_CONNECTING = word_set(
    "additionally addition however therefore furthermore moreover overall finally thus first second next lastly "
    "include includes including included like can may will could other others another more most many several various "
    "variety range different example instance following follow follows step steps here based according given provided "
    "passage passages mention mentions mentioned state states stated note noted notes suggest suggests described "
    "describes information question well use using used one way ways method methods make sure need help helps "
    "typically generally usually often all up out over through after before until once between within without "
    "although though despite whereas whether i s etc yes"
)
DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_DAY = "|".join(DAYS)
_DAY_RANGE = re.compile(rf"\b({_DAY})s? ?(?:to|through|thru|until|[-–]) ?({_DAY})s?\b", re.IGNORECASE | re.ASCII)
_DAY_GROUPS = (
    (re.compile(r"\b(?:daily|every ?day|(?:seven|7) days a week)\b", re.IGNORECASE), DAYS),
    (re.compile(r"\bweekdays?\b", re.IGNORECASE), DAYS[:5]),
    (re.compile(r"\bweekends?\b", re.IGNORECASE), DAYS[5:]),
)
TIME = re.compile(
    r"(?<![\d:.])(?P<hour>[01]?\d|2[0-4])(?::(?P<minute>[0-5]?\d)(?::\d\d)?(?!\d)(?: ?[ap]\.?m\b)?| ?[ap]\.?m\b)"
    r"|\b(?:noon|midnight)\b",
    re.IGNORECASE,
)
_NOT_COUNTS = re.compile(  # "passage 2" and "one reviewer" state no amount
    r"\b(?:passage|step|method|option)s? ?\d+(?:(?:, | and |, and |[-–])\d+)*|\bone\b(?= (?:of|\w+er|person|way|can)\b)"
    r"|\b(?:the|a) (?:first|second|third)(?= (?:passage|step|review\w*|customer)\b)|\b(?:seven|7)(?= days a week)"
    r"|(?<=out of )(?:5|five|10|ten)\b",
    re.IGNORECASE,
)
_SPLIT_NAME = re.compile(r"(?<=\b[A-Z][a-z])-(?=[A-Z][a-z]\b)")  # Wi-Fi is WiFi
_CAPITALISED = regex.compile(r"(?<![\w'’])\p{Lu}[\p{L}\p{M}]+")
_OPENS = re.compile(r"(?:^|[:.!?]\s)[\W]*$")
_NAME_GOES_ON = regex.compile(r" \p{Lu}| (?:is|was|has|had)\b|['’]s|\W*$")


class Terms(NamedTuple):
    """`sequence` holds a text's content words in order, and `numbers` has its times and months too."""

    sequence: tuple[str, ...]
    every: frozenset[str]
    names: frozenset[str]
    numbers: frozenset[str]
    measures: frozenset[tuple[str, str]]
    """Each number that has a unit, with that unit."""

    @property
    def pairs(self) -> frozenset[tuple[str, str]]:
        return frozenset(pairwise(self.sequence))


@remembered
def terms_of(text: str) -> Terms:
    text = _SPLIT_NAME.sub("", text)
    times = [clock(time) for time in TIME.finditer(text)]
    written = words(_NOT_COUNTS.sub(" ", TIME.sub(" ", text))) or words(text)
    content = terms(written)
    content = content - _CONNECTING or content
    ordered = [word for word in written if word in content]
    sequence = (*map(key, ordered), *sorted(map(key, content.difference(ordered))), *times)
    every = frozenset(sequence)
    numbers = {key(word) for word in content if any(map(str.isdigit, word))}
    capitalised = {word for name in _names(text) for word in words(name)}
    months = {key(word) for word in capitalised if word in MONTHS}
    names = frozenset(map(key, capitalised - FUNCTION_WORDS)) & every
    measures = {(number, UNITS[unit]) for number, unit in pairwise(written) if number in numbers and unit in UNITS}
    numbers.update(times, months & every)
    return Terms(sequence, every, names - numbers, frozenset(numbers), frozenset(measures))


def key(word: str) -> str:
    """The form in which a folded word is compared."""
    return stem(singular(word))[:_PREFIX] if word.isalpha() else word


# Words of reporting, degree and summary, which a faithful paraphrase brings in. They help to find evidence, but their
# absence from it counts for nothing.
_VAGUE = word_set(
    "word article due provide highly particularly express receive make made consider appear experience important "
    "praise potential specific offer issue positive negative remain involve located location concern continue option "
    "found find criticize popular currently ensure expect operate recent lead allow emphasize significant stating "
    "discuss individual further believe quality determine become among available additional seem support serve area "
    "focus feature appreciate possible term fact require argue create result previous impact part cause still suggest "
    "recommend regarding address affect highlight suitable certain mixed taken consist choice aim necessary reveal "
    "situation occur able report relate summarize summary need show comment rather process general item present "
    "depend alternatively number multiple person main try indicate similar even type primarily describe compare "
    "conclude mean worth numerous essential identify customer reviewer people refer explain understand thing"
)
VAGUE = frozenset(map(key, _VAGUE))


def is_negated(text: str) -> bool:
    return not NEGATIONS.isdisjoint(words(text)) or "cannot" in text.lower()


def days_meant(text: str) -> list[str]:
    """The days of the week that a text names, or that its "Monday to Friday", "weekends" or "daily" stand for."""
    days = {day for pattern, group in _DAY_GROUPS if pattern.search(text) for day in group}
    days.update(day for day in DAYS if day in text.lower())
    for first, last in _DAY_RANGE.findall(text):
        start = DAYS.index(first.casefold())
        length = (DAYS.index(last.casefold()) - start) % 7 + 1
        days.update((DAYS + DAYS)[start : start + length])
    return [day for day in DAYS if day in days]


def clock(time: re.Match[str]) -> str:
    """A time on the twelve-hour dial, so that 17:00, 5:00 and 5 PM meet."""
    return f"{int(time['hour'] or 0) % 12}:{int(time['minute'] or 0):02}"


def _names(text: str) -> list[str]:
    """Capitalised words. One that opens a sentence counts only if what follows marks it as a name."""
    return [
        found[0]
        for found in _CAPITALISED.finditer(text)
        if not _OPENS.search(text[max(0, found.start() - 8) : found.start()]) or _NAME_GOES_ON.match(text, found.end())
    ]
