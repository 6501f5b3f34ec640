import json

import pytest
from support.corpora import row, rows, write_lines

import unghost

STATES = ["correct", "ghost", "flickering"]
APPENDIX_K = [[194, 9, 16], [27, 67, 181], [7, 17, 82]]


def test_the_papers_appendix_k(cli, tmp_path):
    moves = [
        (a, b)
        for a, counts in zip(STATES, APPENDIX_K, strict=True)
        for b, n in zip(STATES, counts, strict=True)
        for _ in range(n)
    ]
    first = write_lines(tmp_path / "a.jsonl", [row(i, a) for i, (a, _) in enumerate(moves)])
    second = write_lines(tmp_path / "b.jsonl", [row(i, b) for i, (_, b) in enumerate(moves)][::-1])
    code, out, _ = cli("compare", first, second, "--json", tmp_path / "c.json")
    found = json.loads((tmp_path / "c.json").read_text())
    assert code == 0
    assert found["states"] == STATES
    assert found["transitions"] == APPENDIX_K
    assert found["regime_transitions"] == [[67, 181], [17, 82]]
    assert found["mcnemar_p"] == pytest.approx(8.4e-36, rel=0.01, abs=0)
    assert all(figure in out for figure in ("57.1%", "90.2%", "8.4e-36"))
    assert [cli("compare", *pair, "--max-ghost-rise", 0.05)[0] for pair in ((first, second), (second, first))] == [0, 1]


def test_runs_are_compared_at_a_common_k_and_their_settings_are_named(tmp_path):
    def model(question, seed):
        return f"city {seed % 3}"

    questions = rows(correct=6)
    first = unghost.sample(questions, model, tmp_path / "a", k=5)
    second = unghost.sample(
        [*questions[:5], questions[5] | {"question": "Another?"}], model, tmp_path / "b", system="Be brief."
    )
    result = unghost.compare(first, second)
    assert result.k == 3
    assert result.paired == 5
    assert result.unpaired == [1, 1]
    assert {difference.setting for difference in result.differing_settings} == {"samples", "system"}


def test_without_ids_the_gold_tells_apart_questions_with_one_text():
    source = [
        {"question": "Who wrote Home?", "answers": [gold], "responses": ["Toni Morrison"] * 3}
        for gold in ("Toni Morrison", "Marilynne Robinson", "Marilynne Robinson")
    ]
    paired = unghost.compare(source, source[::-1]).to_frame()
    assert paired["first_state"].to_list() == paired["second_state"].to_list() == ["correct", "ghost", "ghost"]


def test_rows_hold_both_states_and_both_answers(cli, tmp_path):
    first = write_lines(tmp_path / "a.jsonl", [row(0, "ghost"), row(1, "flickering")])
    second = write_lines(tmp_path / "b.jsonl", [row(1, "flickering"), row(0, "correct")])
    cli("compare", first, second, "--rows", tmp_path / "rows.jsonl")
    assert json.loads((tmp_path / "rows.jsonl").read_text().splitlines()[0]) == {
        "id": "q0",
        "question": "What is the capital of country 0?",
        "first_state": "ghost",
        "second_state": "correct",
        "first_served": "Cusco",
        "second_served": "Lima",
    }


def test_a_collapsed_run_is_named_and_gets_no_test_of_change():
    sampled = [line | {"model": "sampled"} for line in rows(flickering=9)]
    greedy = [line | {"model": "greedy"} for line in rows(ghost=9)]
    result = unghost.compare(sampled, greedy)
    assert result.to_dict()["mcnemar_p"] is None
    assert "the samples of greedy are identical" in " ".join(repr(result).split())
    assert "McNemar" not in repr(result)
