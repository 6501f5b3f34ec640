"""The rules of `--protocol paper`, which take a reply whole. They are fixed, so that its figures can be repeated."""

from collections.abc import Sequence

from unghost.answers.memo import remembered
from unghost.answers.paper.abstention import abstains
from unghost.answers.words import tokens

__all__ = ["abstains", "contained"]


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
