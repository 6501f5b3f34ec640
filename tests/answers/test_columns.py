"""The work that is done on whole columns, against the same work done on one question at a time."""

import json
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse.csgraph import connected_components

from unghost.answers.grade import WRONG, grade_reading
from unghost.answers.grids import Distinct, grid
from unghost.answers.linkage import single_linkage
from unghost.answers.obvious import ReadCase, graded_by_rules
from unghost.answers.outlines import outlines, unrelated
from unghost.answers.questions import read_question
from unghost.answers.reading import read_by_rules
from unghost.answers.sameness import agree, gists, support
from unghost.corpus.records import Prompt
from unghost.options import Rules

SEEDED = settings(derandomize=True, max_examples=200, deadline=None)
QUESTION = "What was it called?"
NAMES = [
    "Philip", "Filip", "Katherine", "Catherine", "Zoë", "Soe", "Aaron", "Aron", "Saint Louis", "St Louis", "X-Men",
    "Xmen", "New Zealand", "NZ", "N.Z.", "The Who", "who", "Henry VIII", "8", "eight", "1,200", "twelve hundred",
    "Sept", "September", "yes", "True", "O'Brien", "Obrien", "base ball", "baseball", "Mount Kenya", "Mt Kenya", "50%",
    "half", "1/2", "北京", "Beijing", r"\pi", "3.14", "C++", "tomatoes", "tomato", "Lima", "Oslo", "Ørsted", "Orsted",
    "Oxana", "Oksana", "c.a.t.s.", "Cats", "Slovakia", "Slovak Republic",
]  # fmt: skip


@st.composite
def spellings(draw):
    """A name, perhaps with a letter lost, doubled or swapped."""
    name = draw(st.sampled_from(NAMES))
    at = draw(st.integers(0, len(name) - 1))
    lost, doubled = name[:at] + name[at + 1 :], name[: at + 1] + name[at:]
    swapped = name[:at] + name[at + 1 : at + 2] + name[at] + name[at + 2 :]
    return draw(st.sampled_from([name, name.lower(), lost or name, doubled, swapped]))


def assert_graded_as_by_the_rules(rows):
    cases = [
        ReadCase(Prompt("0", asked), tuple(aliases), read_by_rules(reply, read_question(asked)))
        for asked, aliases, reply in rows
    ]
    one_by_one = [grade_reading(read_question(c.prompt.question), c.aliases, c.reading, Rules()) for c in cases]
    found = graded_by_rules(cases, Rules())
    assert [row for row, ours, theirs in zip(rows, found, one_by_one, strict=True) if ours != theirs] == []
    return found


def test_outlines_tell_different_names_apart_and_leave_the_rest_to_the_rules():
    pairs = [("Lima", "Oslo"), ("The Beatles", "the Kinks"), ("Philip", "Filip"), ("8", "eight"), ("NZ", "Lima")]
    first, second = (outlines(side) for side in zip(*pairs, strict=True))
    assert unrelated(first, second).tolist() == [True, True, False, False, False]


def test_a_null_character_does_not_shift_the_outlines_after_it():
    shapes = outlines(["Li\0ma", "Oslo", "Oslo"])
    assert shapes[1].tolist() == shapes[2].tolist()


@SEEDED
@given(spellings())
def test_nothing_that_the_rules_would_pass_is_called_obviously_wrong(reply):
    assert_graded_as_by_the_rules([(QUESTION, [name], reply) for name in NAMES])


@SEEDED
@given(spellings())
def test_answers_with_disjoint_outlines_neither_agree_nor_back_each_other(reply):
    question = read_question(QUESTION)
    for name in np.compress(unrelated(outlines([reply]), outlines(NAMES)), NAMES).tolist():
        readings = [read_by_rules(text, question) for text in (reply, name)]
        assert not agree(*gists(readings, question, Rules()), Rules(), question)
        assert support(question, *readings) == 0


def test_recorded_replies_are_graded_as_by_the_rules(shared_data):
    lines = (shared_data / "generations" / "triviaqa_mistral-7b-instruct_k10.jsonl").read_text().splitlines()
    rows = [(row["question"], row["answers"], text) for row in map(json.loads, lines) for text in row["responses"][:2]]
    assert WRONG in assert_graded_as_by_the_rules(rows)


@SEEDED
@given(st.integers(2, 7), st.integers(0, 10_000))
def test_clusters_are_the_connected_components(k, seed):
    random = np.random.default_rng(seed)
    letters = random.choice(list("abcde"), (4, k))
    among = random.random((4, k)) < 0.8
    linked = {pair for pair in combinations("abcde", 2) if random.random() < 0.25}
    cells = grid(letters.tolist())
    texts = Distinct(cells, among)
    first, second = texts.pairs()
    distinct = texts.of(cells)
    agreeing = np.array([tuple(sorted(pair)) in linked for pair in zip(distinct[first], distinct[second], strict=True)])
    found = single_linkage(texts, *(side[agreeing.astype(bool)] for side in (first, second)))
    for row in range(4):
        same = np.array([[a == b or tuple(sorted((a, b))) in linked for a in letters[row]] for b in letters[row]])
        same &= np.outer(among[row], among[row])
        _, component = connected_components(same)
        assert found.clusters[row].tolist() == [component.tolist().index(label) for label in component]
        assert found.plurality[row] == pytest.approx(np.bincount(component).max() / k)
        assert found.disagreement[row] == pytest.approx(1 - same[np.triu_indices(k, 1)].mean())
