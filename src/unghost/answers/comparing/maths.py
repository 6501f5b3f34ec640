"""Answers that are numbers or formulas, in plain text or LaTeX."""

import re
from fractions import Fraction

from unghost.answers.comparing.symbolic import same_formula

_WRAPPER = re.compile(r"\\(?:boxed|text(?:bf|rm|it|normal)?|math(?:rm|bf)|mbox)\s*\{([^{}]*)\}")
_LAYOUT = re.compile(r"\\(?:left|right|displaystyle)\b|\\[()\[\]!]|(?<=\d)(?:\{,\}|\\[,; ])(?=\d{3}(?!\d))")
_MATHS_MODE = re.compile(r"(?<!\\)\$\$?(?=\S)([^$]{1,400}?)(?<=[^\s\\])\$\$?(?!\d)")
_SYMBOLS = {r"\$": "$", r"\%": "%", r"^\circ": "°", r"^{\circ}": "°", "{,}": ".", r"\,": " ", r"\;": " ", "\\ ": " "}
_SIMPLE_FRACTION = re.compile(r"\\[dt]?frac\s*(?:\{(-?\d+)\}|(\d))\s*(?:\{(\d+)\}|(\d))")
_VULGAR = {"½": " 1/2", "¼": " 1/4", "¾": " 3/4", "⅓": " 1/3", "⅔": " 2/3", "−": "-"}
_DIGITS = r"\d{1,3}(?:,\d{3}){1,9}|\d{1,30}"
_VALUE = re.compile(
    r"(?:[a-z] ?= ?)?(?P<minus>-)?[$£€]?(?:(?:(?P<whole>\d{1,9}) )?(?P<above>\d{1,9}) ?/ ?(?P<below>[1-9]\d{0,8})"
    rf"|(?P<decimal>(?:{_DIGITS})(?:\.\d{{1,30}})?|\.\d{{1,30}}))(?P<percent> ?%)?"
)
_IN_A_SENTENCE = re.compile(r"(?<![\w\\{^])-?\d(?:[\d,./]*\d)?(?: ?%)?")
_FORMULA = re.compile(
    r"\\[a-zA-Z{]|[\^√π∞²³]|\b(?:sqrt|pi)\b|\d ?[*+×=] ?[\w(]"
    r"|\b\d*[a-z] ?[+*=/] ?[\d(]|\b\d*[a-z] ?[+*=] ?\d*[a-z]\b|\b\d*[a-z] - \d|^[(\[]-?\d.*,"
)
_WORDS_OF_MATHS = re.compile(r"\\(?:begin|end)\{\w+\}|\\[a-zA-Z]+|sqrt|sin|cos|tan|log|exp")
_PLAIN_TO_LATEX = [
    (re.compile(r"(?:√|(?<!\\)sqrt) ?(?:\(([^()]*)\)|(\w+))"), lambda root: rf"\sqrt{{{root[1] or root[2]}}}"),
    (re.compile(r"π|(?<![\\a-z])pi\b"), lambda _: r"\pi "),
    (re.compile("[²³]"), lambda power: "^2" if power[0] == "²" else "^3"),
    (re.compile(r"(?:\*\*|\^)(-?\d+)"), lambda power: f"^{{{power[1]}}}"),
    (re.compile("×"), lambda _: r"\times "),
    (re.compile("∞"), lambda _: r"\infty "),
]
_ROUNDED_AT = 3  # decimal places from which a decimal may stand for a fraction


def without_latex(text: str) -> str:
    """The text without LaTeX that only sets it out, and with fractions of whole numbers as 1/2."""
    if "\\" not in text and "{" not in text and text.count("$") < 2:
        return text
    text = _LAYOUT.sub("", _MATHS_MODE.sub(r"\1", text))
    text = _SIMPLE_FRACTION.sub(_slashed, text)
    for latex, plain in _SYMBOLS.items():
        text = text.replace(latex, plain)
    return _WRAPPER.sub(r"\1", _WRAPPER.sub(r"\1", text)).strip()


def _slashed(fraction: re.Match[str]) -> str:
    before = fraction.string[: fraction.start()]
    after = fraction.string[fraction.end() :]
    if re.match(r"[\\a-z(^]", after) or before.endswith("^"):  # a factor of a longer formula
        return fraction[0]
    gap = " " if before[-1:].isdigit() else ""
    return f"{gap}{fraction[1] or fraction[2]}/{fraction[3] or fraction[4]}"


def value_of(text: str) -> Fraction | None:
    """The value of a text that is one number and nothing else."""
    found = _number(text)
    if found is None:
        return None
    if found["decimal"]:
        value = Fraction(found["decimal"].replace(",", ""))
    else:
        value = int(found["whole"] or 0) + Fraction(int(found["above"]), int(found["below"]))
    return (-value if found["minus"] else value) / (100 if found["percent"] else 1)


def _number(text: str) -> re.Match[str] | None:
    if not text.isascii():
        text = text.translate(str.maketrans(_VULGAR))
    return _VALUE.fullmatch(text.removesuffix(".").strip("* ")) if len(text) < 80 else None


def lone_number(text: str) -> str:
    """The number of a sentence that has only one, however often it is put, or else the text itself."""
    numbers = _IN_A_SENTENCE.findall(text)
    return numbers[0] if len(set(map(value_of, numbers))) == 1 and not is_formula(text) else text


def is_formula(text: str) -> bool:
    """Whether a text is mathematics with no words in it."""
    return bool(_FORMULA.search(text)) and not _has_words(text)


def is_maths(first: str, second: str) -> bool:
    """Whether two answers, without their LaTeX, can be compared as mathematics and not as words.

    Two plain numbers are left to the words, which know when a figure is only rough.
    """
    if value_of(first) is not None and value_of(second) is not None:
        return "/" in first + second or not (first + second).isascii()
    is_number = [value_of(text) is not None or (len(text) == 1 and text.isascii()) for text in (first, second)]
    return (is_formula(first) and (is_number[1] or is_formula(second))) or (is_number[0] and is_formula(second))


def _has_words(text: str) -> bool:
    return bool(re.search(r"[^\W\d_]{4}", _WORDS_OF_MATHS.sub(" ", text)))


def same_maths(gold: str, answer: str) -> bool | None:
    """Whether two answers of which `is_maths` holds are equal, or None where that cannot be told in time."""
    wanted = value_of(gold)
    given = value_of(answer)
    if wanted is None or given is None:
        return _written(gold) == _written(answer) or same_formula(_as_latex(gold), _as_latex(answer))
    places = [len(decimals) for decimals in re.findall(r"\.(\d+)", f"{gold} {answer}")]
    if places and max(places) >= _ROUNDED_AT:
        return round(wanted, max(places)) == round(given, max(places))
    return wanted == given


def _written(formula: str) -> str:
    return formula.replace(" ", "").lower()


def _as_latex(formula: str) -> str:
    formula = formula.removesuffix(".").strip("* ")
    for pattern, replacement in _PLAIN_TO_LATEX:
        formula = pattern.sub(replacement, formula)
    return formula
