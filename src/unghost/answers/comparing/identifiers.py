"""Addresses, paths and codes, which are right only when they are exact."""

import re

_ADDRESS = re.compile(
    r"(?:https?://|www\.)\S+|[\w.+-]+@[\w-]+\.[\w.-]+|[\w-]+(?:\.[\w-]+)+/\S*|~?\.?(?:/[\w.-]+){2,}/?"
    r"|[\w-]+(?:/[\w-]+)+\.[a-z]{1,5}"
)
_CODE = re.compile(
    r"(?=\S*\d)(?=\S*[A-Za-z])[A-Za-z0-9]+(?:[-_.:/][A-Za-z0-9]+){2,}"  # CVE-2021-44228
    r"|[A-Za-z]{1,8}[-#]?\d{3,}[A-Za-z0-9]*"  # INV-20931
    r"|[A-Za-z0-9.]+(?:_[A-Za-z0-9.]+)+(?:\(\))?"  # max_retries
    r"|[a-z]+(?:[A-Z][a-z]+){2,}(?:\(\))?"  # getUserName
    r"|--[a-z][a-z-]+"
    r"|[\w-]+\.(?:ya?ml|json|toml|ini|cfg|conf|txt|xml|csv|md|py|sh|log)"
)
_NOT_A_CODE = re.compile(r"\d+(?:st|nd|rd|th)?-[A-Za-z]{3,}-\w+")  # 4-Jul-1969 and 24-year-old
_SCHEME = re.compile(r"^(?:https?://)?(?:www\.)?")
_AROUND = "\"'`*<>()[]{},;:!?“”‘’。，"


def is_identifier(text: str) -> bool:
    if " " in text or (text.isalpha() and text[1:].islower()) or len(text) > 2000:
        return False
    return bool(_ADDRESS.fullmatch(text) or (_CODE.fullmatch(text) and not _NOT_A_CODE.fullmatch(text)))


def identifiers_in(text: str) -> frozenset[str]:
    return frozenset(_plain(word) for word in _candidates(text) if is_identifier(word))


def has_identifier(wanted: str, text: str) -> bool:
    """Case, a URL's scheme and a closing slash do not count, nor a space or hyphen between letters and digits."""
    closed_up = re.sub(r"\b([A-Za-z]{1,8}) (?=\d{3})", r"\1", text)
    return _plain(wanted.strip(_AROUND)) in map(_plain, _candidates(f"{text} {closed_up}"))


def _candidates(text: str) -> list[str]:
    return [word.rstrip(".").strip(_AROUND).rstrip(".") for word in re.split(r"\s+|\]\(|[\u3000-\u9fff]+", text)]


def _plain(identifier: str) -> str:
    bare = _SCHEME.sub("", identifier.lower()).rstrip("/")
    return re.sub(r"^([a-z]+)[-#](?=\d)", r"\1", bare)
