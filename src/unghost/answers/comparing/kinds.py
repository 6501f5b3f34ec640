"""Comparing an answer with the gold by what kind of thing it is: a choice, a code, mathematics, an amount or a name."""

import re
from collections.abc import Sequence

from unghost.answers.choices import gold_label, picked, picked_by_label, picks_several
from unghost.answers.comparing.identifiers import has_identifier, is_identifier
from unghost.answers.comparing.localising import local_spellings
from unghost.answers.comparing.maths import is_formula, is_maths, lone_number, same_maths, value_of, without_latex
from unghost.answers.comparing.naming import named_alias
from unghost.answers.comparing.span import yes_or_no
from unghost.answers.comparing.units import same_amount
from unghost.answers.denials import asserted
from unghost.answers.languages import language_of
from unghost.answers.lexicon import NO, YES
from unghost.answers.questions import Question
from unghost.answers.words import fold, words
from unghost.corpus.records import Compact


class Grade(Compact, frozen=True):
    """`correct` is None where there is no way to tell, and `reason` then says why."""

    correct: bool | None
    alias: str | None = None
    reason: str | None = None


WRONG = Grade(False)
TOO_HARD = Grade(None, reason="a formula that could not be compared in time")

_ONLY_WORDS = re.compile(r"[A-Za-z ,.'\"\n!?:;&()‘’“”-]*").fullmatch
_EASTERN_COUNT = re.compile(r"(?:第 ?|约 ?)?([\d.]+) ?[\u3040-\u9fff]{1,3}[.。]?")
_INSIDE_A_CODE = re.compile(r"\b[a-z]+[A-Z]|\w\.[a-z]{2}").search
_VERSION_MARK = re.compile(r"\bv(?=\d+\.\d)")
_NAME_DOT = re.compile("[·•・‧]")


def compared(question: Question, aliases: Sequence[str], answer: str) -> Grade:
    """Whether an answer is one of the aliases."""
    if (choice := _as_choice(question, aliases, answer)) is not None:
        return choice
    if (verdict := _as_yes_or_no(question, aliases[0], answer)) is not None:
        return verdict
    language = language_of(question.text)
    if language == "en" and not answer.isascii() and language_of(answer) in ("zh", "ja"):
        language = language_of(answer)
    if language == "en" and _is_only_words(answer) and "\\" not in "".join(aliases):
        names = [alias for alias in aliases if " " in alias or not is_identifier(alias)]
        return _graded(named_alias(question, names, answer))
    plain = _VERSION_MARK.sub("", without_latex(answer))
    if len(written := words(plain)) == 1 and "/" in written[0] and _ONLY_WORDS(plain):
        plain = written[0]  # three quarters
    worded: dict[str, str] = {}
    undecided = False
    may_be_maths = len(plain) == 1 or value_of(plain) is not None or is_formula(plain)
    for alias in aliases:
        gold = without_latex(alias)
        if is_identifier(gold):
            same: bool | None = has_identifier(gold, asserted(answer, question))
        elif may_be_maths and is_maths(gold, plain):
            same = same_maths(gold, plain)
        elif "\\" in gold and is_maths(gold, predicate := plain.rpartition(" is ")[2]):
            same = same_maths(gold, predicate)
        elif ("/" in gold + plain or "%" in gold) and _gives_fraction(gold, asserted(plain, question)):
            same = True
        else:
            worded.update(dict.fromkeys(local_spellings(gold, language), alias))
            continue
        if same:
            return Grade(True, alias)
        undecided |= same is None
    for spelling in local_spellings(plain, language):
        if not worded:
            break
        if named := named_alias(question, list(worded), spelling) or _same_in_part(list(worded), spelling):
            return Grade(True, worded[named])
    return TOO_HARD if undecided else WRONG


def _is_only_words(answer: str) -> bool:
    """Whether an answer can be no number, formula or code."""
    is_words = len(answer) > 2 and _ONLY_WORDS(answer) and "".join(words(answer)).isalpha()
    return bool(is_words) and not _INSIDE_A_CODE(answer)


def _gives_fraction(gold: str, sentence: str) -> bool:
    number = lone_number(sentence)
    return value_of(gold) is not None and value_of(number) is not None and bool(same_maths(gold, number))


def _graded(alias: str | None) -> Grade:
    return WRONG if alias is None else Grade(True, alias)


def _as_yes_or_no(question: Question, alias: str, answer: str) -> Grade | None:
    """Where the gold is a bare yes or no, an answer passes by its verdict, whatever its words."""
    gold = fold(alias.partition(" (")[0]).rstrip(".!。।")
    if gold not in YES and gold not in NO:
        return None
    given = yes_or_no(answer, question)
    if given is None and not question.polar:
        return None
    return Grade(True, alias) if given == ("yes" if gold in YES else "no") else WRONG


def _as_choice(question: Question, aliases: Sequence[str], answer: str) -> Grade | None:
    """Where the question's options are not known, a gold letter is still compared with an answer's letter."""
    if not question.choices and len(aliases[0]) > 3:
        return None
    right = {label: alias for alias in reversed(aliases) if (label := gold_label(alias, question.choices))}
    if not right:
        return None
    if not question.choices:
        label = picked_by_label(answer, ())
        return _graded(right.get(label)) if label and len(right) == len(aliases) else None
    if picks_several(answer):
        return WRONG
    if label := chosen(question, answer):
        return _graded(right.get(label))
    unlabelled = Question("")
    fitting = [option.label for option in question.choices if compared(unlabelled, [option.text], answer).correct]
    return _graded(right.get(fitting[0])) if len(fitting) == 1 else WRONG


def chosen(question: Question, answer: str) -> str | None:
    """The label of the option that an answer picks, and does not deny."""
    plain = without_latex(answer)
    if any(words(option.text) == words(plain) for option in question.choices):
        return picked(plain, question.choices)
    return picked(asserted(plain, question), question.choices)


def _same_in_part(aliases: Sequence[str], answer: str) -> str | None:
    """An alias that the answer gives in other units, without its counting word, or by a transliterated surname."""
    for alias in aliases:
        if same_amount(alias, answer):
            return alias
        if alias.isascii():
            continue
        if (count := _EASTERN_COUNT.fullmatch(alias)) and value_of(count[1]) == value_of(answer) is not None:
            return alias
        *given_names, surname = _NAME_DOT.split(alias.partition("（")[0].partition(" (")[0].strip())
        if given_names and len(surname) > 1 and (at := answer.find(surname)) >= 0:
            before = answer[:at]
            if not _NAME_DOT.fullmatch(before[-1:]) or given_names[0] + before[-1] in before:
                return alias
    return None
