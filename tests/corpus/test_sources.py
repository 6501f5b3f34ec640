import json

import pytest
from support.corpora import FIXTURES, rows, write_lines
from support.mock import completion

import unghost
from unghost import InputError
from unghost.corpus import sources
from unghost.corpus.completions import from_completion
from unghost.corpus.export import write_table
from unghost.corpus.pairing import Lookup, pair
from unghost.corpus.records import Prompt, Record
from unghost.corpus.run import RunFolder
from unghost.corpus.tables import read_rows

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
    assert len(lines) == 6
    assert [texts(record) for record in records] == [line["resps"][0] for line in lines[:3]]
    assert records[2].prompt.question == "Who wrote Things Fall Apart?"
    assert records[2].answers == ("Chinua Achebe", "Achebe")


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
    assert texts(peru) == ["pe-0", "pe-1"]
    assert peru.answers == ("Lima",)
    assert [sample.finish for sample in france.samples] == ["stop", "filtered"]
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
        ("triviaqa", "triviaqa_hf_style.jsonl", 9, "David Seville"),
    ],
)
def test_data_sets_in_their_own_layouts_and_by_name(shared_data, monkeypatch, name, file, count, first):
    records = sources.read_questions(shared_data / "native" / file, {}).records
    assert len(records) == count
    assert records[0].answers[0] == first
    assert records[0].prompt.passages == ()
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
    table = rows(correct=2, ghost=3)
    path = tmp_path / f"review.{suffix}"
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


@pytest.mark.parametrize(
    ("prompt", "position"),
    [
        (Prompt("x", "who? "), 0),
        (Prompt("b", "Who?"), 1),
        (Prompt("a", "Why?"), None),
        (Prompt("x", "When?", ("Second.",)), 3),
        (Prompt("c", "When?", ("Third.",)), None),
        (Prompt("x", "When?"), None),
        (Prompt("x", "Where?", ("Any passage.",)), 4),
    ],
)
def test_a_lookup_finds_the_same_question_in_the_same_setting(prompt, position):
    recorded = [
        Prompt("a", "Who?"),
        Prompt("b", "Who?"),
        Prompt("c", "When?", ("First.",)),
        Prompt("d", "When?", ("Second.",)),
        Prompt("e", "Where?"),
    ]
    assert Lookup(recorded).find(prompt) == position


def test_a_run_folder_keeps_passages_apart_and_the_text_that_was_sent(tmp_path):
    prompts = [Prompt("a", "Who?", ("One.\n\nStill one.", "Two.")), Prompt("b", "Who?", ('["not", "a list"]',))]
    folder = RunFolder(tmp_path)
    folder.save({"model": "m", "k": 1}, [Record(prompt) for prompt in prompts])
    assert [record.prompt for record in folder.questions()] == prompts
    first_line = (tmp_path / "questions.jsonl").read_text().splitlines()[0]
    assert json.loads(first_line)["context"] == "One.\n\nStill one.\n\nTwo."


def test_a_run_whose_passages_were_stored_joined_resumes(tmp_path):
    unghost.sample([{"question": "Who?", "context": "One.\n\nTwo."}], say_ann, tmp_path / "run", k=1)
    unghost.sample([{"question": "Who?", "context": ["One.", "Two."]}], say_ann, tmp_path / "run", k=2)
    (record,) = RunFolder(tmp_path / "run").read().records
    assert texts(record) == ["Ann", "Ann"]
    assert record.prompt.passages == ("One.", "Two.")


def say_ann(question):
    return "Ann"


def test_the_demo_is_a_source_even_beside_a_folder_of_its_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "demo").mkdir()
    corpus = sources.read_generations("demo", {})
    assert corpus.name == "demo"
    assert corpus.inputs[0].name == "log.jsonl"
