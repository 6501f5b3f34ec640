"""Refusals are looked for only where they can begin. That must lose none."""

import re
from pathlib import Path
from random import Random

import pytest

from unghost.answers.reading import refusal_phrases
from unghost.answers.reading.refusal_phrases import REFUSAL, REFUSAL_IN_OTHER_SCRIPTS
from unghost.answers.words import fold


@pytest.fixture(scope="module")
def clauses():
    """Stretches of the test replies, cut at any character."""
    paths = sorted((Path(__file__).parent / "cases").glob("*.jsonl"))
    replies = fold("".join(path.read_text(encoding="utf-8") for path in paths))
    starts = Random(0).sample(range(len(replies)), 10_000)
    return ["there cannot enough information", "it isn't mentioned", *(replies[start : start + 60] for start in starts)]


def test_a_refusal_begins_only_where_it_is_looked_for(clauses):
    anywhere = re.compile(REFUSAL.pattern.removeprefix(refusal_phrases._MAY_BEGIN), REFUSAL.flags)
    assert list(filter(REFUSAL.search, clauses)) == list(filter(anywhere.search, clauses))


def test_the_refusals_of_other_scripts_are_not_found_in_ascii(clauses):
    found = list(filter(REFUSAL_IN_OTHER_SCRIPTS.search, clauses))
    assert found
    assert not any(map(str.isascii, found))
