import json

import pytest
from support.corpora import FIXTURES, rows, write_lines
from support.mock import completion

import unghost
from unghost import InputError
from unghost.corpus import sources
from unghost.corpus.completions import from_completion
from unghost.corpus.pairing import pair
from unghost.corpus.records import Prompt

TOOLS = FIXTURES / "tools"
GOLD = [
    {"id": "pe", "question": "What is the capital of Peru?", "answer": "Lima"},
    {"id": "fr", "question": "What is the capital of France?", "answer": "Paris"},
]


def texts(record):
    return [sample.text for sample in record.samples]


@pytest.mark.parametrize("name", ["inspect.eval", "inspect.json"])
def test_inspect_logs(name):
    records = sources.read_generations(TOOLS / name, {}).records
    assert [texts(record) for record in records[:2]] == [["Cusco"] * 3, ["Paris", "Lyon", "Paris"]]
    assert records[0].answers == ("Lima", "Ciudad de los Reyes")
    assert texts(records[2])[2].endswith("long ago.")


def test_lm_eval_logs_have_one_line_for_each_filter():
    lines = [json.loads(line) for line in (TOOLS / "lm_eval.jsonl").read_text().splitlines()]
    records = sources.read_generations(TOOLS / "lm_eval.jsonl", {}).records
    assert (len(lines), [texts(record) for record in records]) == (6, [line["resps"][0] for line in lines[:3]])
    assert (records[2].prompt.question, records[2].answers) == (
        "Who wrote Things Fall Apart?",
        ("Chinua Achebe", "Achebe"),
    )


@pytest.mark.parametrize("name", ["uqlm.csv", "uqlm.parquet"])
def test_uqlm_frames_take_their_gold_from_the_questions(name):
    assert [row.correct for row in unghost.grade(TOOLS / name, questions=GOLD)] == [[False] * 3, [True, False, True]]


def test_batch_output_is_joined_on_custom_id(tmp_path):
    lines = [
        {
            "custom_id": "fr-1",
            "error": None,
            "response": {"status_code": 400, "body": {"error": {"code": "content_filter"}}},
        },
        *(
            {"custom_id": id, "error": None, "response": {"status_code": 200, "body": completion(id)}}
            for id in ("pe-1", "fr-0", "pe-0")
        ),
    ]
    path = write_lines(tmp_path / "out.jsonl", lines)
    france, peru = sources.read_generations(path, {}, GOLD).records
    assert (texts(peru), peru.answers, [sample.finish for sample in france.samples]) == (
        ["pe-0", "pe-1"],
        ("Lima",),
        ["stop", "filtered"],
    )
    with pytest.raises(InputError, match="--questions"):
        sources.read_generations(path, {})


def test_placeholders_and_reasoning_leave_no_false_log_probabilities():
    def logprobs(text, tokens, **message):
        content = [{"token": token, "logprob": value} for token, value in tokens]
        return from_completion(completion(text, logprobs={"content": content}, **message))[0].logprobs

    assert logprobs("Oslo", []) is None
    assert logprobs("Oslo", [("Os", -0.2), ("lo", -9999.0)]) is None
    assert logprobs("Oslo", [("Hmm", -3), ("Os", -0.2), ("lo", -1.8)], reasoning="Hmm") == [-0.2, -1.8]
    assert logprobs("<think>Hmm</think>Oslo", [("<think>", -1), ("Hmm", -3), ("</think>", -1), ("Oslo", -0.5)]) == [
        -0.5
    ]


@pytest.mark.parametrize(
    ("name", "file", "count", "first"),
    [
        ("nq-open", "NQ-open.dev.jsonl", 30, "14 December 1972 UTC"),
        ("simpleqa", "simple_qa_test_set.csv", 30, "Michio Sugeno"),
        ("hotpotqa", "hotpot_train_v1.1.json", 30, "a spirit"),
        ("popqa", "popqa_test.tsv", 30, "politician"),
        ("triviaqa", "triviaqa_wikipedia-train.json", 4, "York"),
        ("triviaqa", "triviaqa_hf_style.jsonl", None, "David Seville"),
    ],
)
def test_data_sets_in_their_own_layouts_and_by_name(shared_data, monkeypatch, name, file, count, first):
    records = sources.read_questions(shared_data / "native" / file, {}).records
    assert (len(records), records[0].answers[0], records[0].prompt.context) == (count or len(records), first, None)
    monkeypatch.setattr(sources, "fetch", lambda _: shared_data / "native" / file)
    few, more, other = (
        [r.prompt.question for r in sources.read_questions(name, {}, limit, seed).records]
        for limit, seed in ((3, 0), (99, 0), (99, 1))
    )
    assert few == more[:3]
    assert more != other
    assert sorted(more) == sorted({record.prompt.question for record in records})


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "jsonl"])
def test_ghosts_go_out_for_review_and_come_back_as_labels(tmp_path, suffix):
    from unghost.corpus.export import write_table
    from unghost.corpus.tables import read_rows

    table, path = rows(correct=2, ghost=3), tmp_path / f"review.{suffix}"
    table[2] |= {"id": "=q2", "responses": ["=Cusco"] * 3}
    unghost.audit(table, signals="lexical").save_review(path)
    reviewed = [row for _, row in read_rows(path, lambda cells: "id" in cells)]
    reviewed[0]["correct"] = "TRUE"
    write_table(path, {name: [row[name] for row in reviewed] for name in reviewed[0]})
    assert [row.state for row in unghost.grade(table, labels=path)] == ["correct"] * 3 + ["ghost"] * 2


def test_labels_and_a_grader_need_no_gold():
    table = [{"id": "a", "question": "Why?", "responses": ["Because", "Magic", "Magic"]}]
    assert unghost.grade([table[0] | {"labels": [True, False, 0]}])[0].correct == [True, False, False]
    assert unghost.grade(table, grader=lambda question, answers, response: response == "Magic")[0].correct == [
        False,
        True,
        True,
    ]
    assert unghost.grade(table, labels=[{"id": "a", "sample": 0, "correct": False}])[0].state == "excluded"
    with pytest.raises(InputError, match="no such sample or response"):
        unghost.grade(table, labels=[{"id": "a", "sample": 0, "response": "Another run's", "correct": True}])


def test_pairing_never_trusts_an_id_alone():
    first = [Prompt("1", "Who?"), Prompt("2", "Where?"), Prompt("3", "When?"), Prompt("4", "Twice?")]
    second = [
        Prompt("1", "Why?"),
        Prompt("9", "where? "),
        Prompt("3", "When?"),
        Prompt("7", "Twice?"),
        Prompt("8", "Twice?"),
    ]
    assert pair(first, second) == [None, 1, 2, None]


def test_labels_and_gold_reach_only_their_own_answer_and_question():
    table = [{"id": "q", "question": "How cold?", "answer": "7", "responses": ["-40", "40", "I don't know"]}]
    assert unghost.grade(table, labels=[{"id": "q", "response": "-40", "correct": True}])[0].correct == [
        True,
        False,
        False,
    ]
    assert unghost.grade([table[0] | {"labels": [0, 0, 1]}])[0].status == ["answered"] * 3
    twins = [{"question": "Who wrote it?", "context": context, "responses": ["Ann"]} for context in "AB"]
    gold = [twins[1] | {"id": "b", "answer": "Bob"}, twins[0] | {"id": "a", "answer": "Ann"}]
    assert [row.correct for row in unghost.grade(twins, questions=gold)] == [[True], [False]]
