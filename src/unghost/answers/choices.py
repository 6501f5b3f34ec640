"""Multiple choice: the options that a question lists, and the one that an answer picks."""

import re
from typing import NamedTuple

from unghost.answers.words import content_words, stems, words

_LABELLED = re.compile(r"(?:^|(?<=\s))[(（]?([A-Ja-j]|[K-Z]|\d{1,2})(?:[.):] ?|[）、．：])(?!\d\b(?<=\d\.\d))")
_MAY_LIST = re.compile(r"[Bb2][.):）、．：]").search
_NOUN = r"(?i:option|choice|letter|answer|alternative|antwort|opci[oó]n|r[eé]ponse|opzione|la|die|选项|选)"
_ALONE = re.compile(rf"[\W_]*(?:{_NOUN}\W*)?(?P<label>[A-Za-z]|\d{{1,2}})[\W_]*")
_OPENING = re.compile(
    rf"[\W_]*(?:{_NOUN}\W*)?(?:(?P<label>[A-Z])|(?<=\()(?P<small>[a-z])|(?P<bracketed>[a-z])(?=\)))"
    r"[*_]*(?:[):：）、，。\n]|[.,](?![A-Z]\.)(?! [A-Z]\.)| +[-–—(]| (?=because\b|since\b|as\b))"
)
_RIGHT = r"(?:the )?(?:correct|right|best|answer|most \w+)\b"
_PICKED = re.compile(
    rf"(?:(?i:\b(?:choose|pick|select|go(?:ing)? with|say|be|leaves|left with|so|hence|thus|therefore"
    rf"|it'?s|is|ist|es|est|è)\b)|[是选为])[\s:*]*(?:{_NOUN} ?)?"
    r"\(?(?P<label>[A-HJ-Z]|I(?=[.)]))(?![\w'’-](?<![\u4e00-\u9fff]))(?!(?<=A) (?!as\b|is\b|because\b)[a-z])"
)
_CALLED_RIGHT = re.compile(rf"\b(?P<subject>[A-Z])\)?\**(?: \([^()]{{1,60}}\))? (?:is|ist|es|est) {_RIGHT}")
_NAMED = re.compile(rf"\((?P<label>[A-Z])\)|{_NOUN} (?P<after>[A-Z])\b|\*\*(?P<bold>[A-Z])[.)*]|\b(?P<before>[A-Z])\) ")
_ORDINALS = ("first", "second", "third", "fourth", "fifth")
_BY_PLACE = re.compile(rf"(?i)(?:it(?:'s| is) )?(?:the )?({'|'.join(_ORDINALS)}) (?:one|option|choice|answer)\W*")
_SEVERAL = re.compile(r"[\W_]*[A-Z](?:\)?(?:,? (?:and|or|&) |, ?|/)\(?[A-Z]\b)+[\W_]*")
LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"


class Option(NamedTuple):
    label: str
    text: str


def options_in(question: str) -> tuple[Option, ...]:
    """The last run of options labelled A, B, C or 1, 2, 3. Numbered ones need lines of their own after a question."""
    if not _MAY_LIST(question):
        return ()
    question = question[-4000:]
    marks = list(_LABELLED.finditer(question))
    for labels in (LETTERS, LETTERS.lower(), [str(number) for number in range(1, 27)]):
        for on_lines in (True, False):
            run = _last_run([mark for mark in marks if not on_lines or _starts_line(mark)], labels)
            if len(run) >= (2 if on_lines else 3) and (labels[0] != "1" or (on_lines and _follows_question(run[0]))):
                ends = [mark.start() for mark in run[1:]] + [len(question)]
                texts = [question[mark.end() : end].strip() for mark, end in zip(run, ends, strict=True)]
                return tuple(
                    Option(mark[1].upper(), text.partition("\n")[0].rstrip(",; "))
                    for mark, text in zip(run, texts, strict=True)
                )
    return ()


def _starts_line(mark: re.Match[str]) -> bool:
    return not mark.string[: mark.start()].rpartition("\n")[2].strip(" -*")


def _follows_question(mark: re.Match[str]) -> bool:
    return mark.string[: mark.start()].rstrip().endswith(("?", "？"))


def _last_run(marks: list[re.Match[str]], labels: str | list[str]) -> list[re.Match[str]]:
    last: list[re.Match[str]] = []
    run: list[re.Match[str]] = []
    for mark in marks:
        if mark[1] == labels[0] and not mark.string[mark.end() :].startswith("\n"):
            run = [mark]
        elif run and len(run) < len(labels) and mark[1] == labels[len(run)]:
            run.append(mark)
            last = run
    return last


def gold_label(gold: str, options: tuple[Option, ...]) -> str | None:
    """The option that a gold answer names: by letter, by text, or by its index from 0, as data sets store it."""
    lettered = bool(options) and options[0].label == "A"
    if lettered and gold.isdigit() and int(gold) < len(options) and not _by_whole_text(gold, options):
        return options[int(gold)].label
    if not options:
        letter = re.fullmatch(r"\(?([A-J])[).]?", gold)
        return letter[1] if letter else None
    return picked_by_label(gold, options) or _by_whole_text(gold, options)


def picked(answer: str, options: tuple[Option, ...]) -> str | None:
    """The label of the one option that an answer picks, by its label or its text. Without options, a letter."""
    return picked_by_label(answer, options) or _by_whole_text(answer, options) or _by_words(answer, options)


def picks_several(answer: str) -> bool:
    return bool(_SEVERAL.fullmatch(answer))


def picked_by_label(answer: str, options: tuple[Option, ...]) -> str | None:
    labels = [option.label for option in options] or list(LETTERS)
    if (alone := _ALONE.fullmatch(answer)) and not answer.endswith(("+", "#", "-")):
        label = alone["label"].upper()
        if label.isdigit() and _by_whole_text(label, options) and answer.strip(".* ").isdigit():
            return None
        if label.isdigit() and options and not any(option.text[:1].isdigit() for option in options):
            return labels[int(label) - 1] if 0 < int(label) <= len(labels) else None
        return label if label in labels else None
    if picks_several(answer) or _by_whole_text(answer, options):
        return None
    if (opening := _OPENING.match(answer)) and (label := opening[opening.lastgroup or 0].upper()) in labels:
        return label
    if (place := _BY_PLACE.fullmatch(answer)) and (index := _ORDINALS.index(place[1].lower())) < len(options):
        return labels[index]
    if labels[0] == "1" and (number := re.match(r"\W*(\d{1,2})[.)] ", answer)):
        return number[1] if number[1] in labels else None
    for pattern in (_CALLED_RIGHT, _PICKED, _NAMED):
        found = {match[match.lastgroup or 0] for match in pattern.finditer(answer)}.intersection(labels)
        if len(found) == 1:
            return found.pop()
    return None


def _by_whole_text(answer: str, options: tuple[Option, ...]) -> str | None:
    same = [option.label for option in options if words(option.text) == words(answer)]
    return same[0] if len(same) == 1 else None


def _by_words(answer: str, options: tuple[Option, ...]) -> str | None:
    """The option whose words the answer holds or, failing that, the only one that holds the answer's."""
    given = stems(content_words(answer))
    offered = {option.label: stems(content_words(option.text)) for option in options}
    held = {label: wanted for label, wanted in offered.items() if wanted and wanted <= given}
    fullest = [label for label, wanted in held.items() if not any(wanted < other for other in held.values())]
    found = fullest or [label for label, wanted in offered.items() if given and given <= wanted]
    return found[0] if len(found) == 1 else None
