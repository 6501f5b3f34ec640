"""A run, a verifier's run and guards that earlier releases saved from real English answers."""

import json

import pytest
from support.corpora import FIXTURES

import unghost

SAVED = FIXTURES / "format1_english"
FORMAT_2 = FIXTURES / "format2"


def is_terse(rows):
    return all(len(text.split()) <= 4 and finish == "stop" for text, finish in rows.iter_rows())


@pytest.fixture(scope="module")
def terse_ids():
    """The questions on which every reply of both models is a few words."""
    import polars as pl

    samples = pl.concat(
        pl.read_ndjson(SAVED / run / "samples.jsonl").select("id", "text", "finish") for run in ("run", "verifier")
    )
    return {id for (id,), rows in samples.group_by("id") if is_terse(rows.drop("id"))}


@pytest.mark.parametrize(
    ("guard", "verdicts"),
    [
        (SAVED / "guard", SAVED / "checked.jsonl"),
        (FORMAT_2 / "learned", FORMAT_2 / "learned.jsonl"),
        (FORMAT_2 / "threshold_only", FORMAT_2 / "threshold_only.jsonl"),
    ],
)
def test_a_released_guard_gives_the_same_verdicts_on_terse_answers(terse_ids, guard, verdicts):
    released = map(json.loads, verdicts.read_text(encoding="utf-8").splitlines())
    checked = unghost.check(guard, SAVED / "run", verifier=SAVED / "verifier", reader="rules")
    pairs = [(now, before) for now, before in zip(checked, released, strict=True) if now.id in terse_ids]
    assert len(pairs) > 10
    for now, before in pairs:
        assert now.answer == before["answer"]
        assert now.status == before["status"]
        assert now.flagged == before["flagged"]
        assert now.risk == pytest.approx(before["risk"], abs=1e-6)


def test_it_says_once_that_its_threshold_predates_the_reading(cli, tmp_path):
    options = "--verifier", SAVED / "verifier", "--reader", "rules"
    _, _, err = cli("check", SAVED / "guard", SAVED / "run", *options)
    assert err.count("unghost fit SOURCE --guard GUARD") == 1
    assert cli("fit", SAVED / "run", "--guard", SAVED / "guard", "-o", tmp_path / "new", *options)[0] == 0
    _, _, err = cli("check", tmp_path / "new", SAVED / "run", *options)
    assert "--guard GUARD" not in err


def test_it_is_the_same_guard_once_saved_in_todays_format(tmp_path):
    unghost.Guard.load(SAVED / "guard").save(tmp_path / "again")
    before, after = (
        unghost.check(guard, SAVED / "run", verifier=SAVED / "verifier", reader="rules")
        for guard in (SAVED / "guard", tmp_path / "again")
    )
    assert list(after) == list(before)
