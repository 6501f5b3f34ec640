import pytest
from support.corpora import FIXTURES
from support.mock import completion

from unghost import InputError
from unghost.corpus.sources import read_generations, read_questions, record_of, with_column

LOGS = FIXTURES / "logs"
PERU = "What is the capital of Peru?"
ORGANS = ["Pancreas", "Liver", "Kidney", "Spleen"]
LISTED = "Which organ makes insulin?\nA. Pancreas\nB. Liver\nC. Kidney\nD. Spleen"
ASKED = {"role": "user", "content": PERU}


def texts(record):
    return [sample.text for sample in record.samples]


@pytest.mark.parametrize(
    ("name", "columns"),
    [
        ("chat_log.jsonl", {}),
        ("deepeval_dataset.json", {}),
        ("deepeval_run.json", {}),
        ("promptfoo.json", {}),
        ("promptfoo.json", {"question": "vars.question", "response": "response.output"}),
        ("promptfoo.json", {"responses": "response.output", "answers": "testCase.assert[0].value"}),
        ("lighteval.parquet", {}),
        ("lighteval.parquet", {"question": "doc.query", "responses": "model_response.text", "answers": "doc.choices"}),
    ],
)
def test_one_question_as_each_tool_logs_it(name, columns):
    (record,) = read_generations(LOGS / name, columns).records
    assert record.prompt.question == PERU
    assert record.answers == ("Lima",)
    assert texts(record) == ["Cusco", "Cusco", "Quito"]


def test_dotted_paths_reach_into_any_table():
    row = {"prompt": {"text": PERU}, "response": '{"parts": [{"text": "Cusco"}, {"text": "Lima"}]}', "meta": {"p": 0.5}}
    corpus = read_generations([row], {"question": "prompt.text", "responses": "response.parts.text"})
    assert texts(corpus.records[0]) == ["Cusco", "Lima"]
    assert with_column(corpus, "meta.p", "--score").records[0].columns["meta.p"] == 0.5
    with pytest.raises(InputError, match=r"anything at 'meta\.gold'"):
        read_generations(
            [row], {"question": "prompt.text", "response": "response.parts.0.text", "answers": "meta.gold"}
        )


def test_the_reply_of_a_transcript_is_no_part_of_its_prompt():
    for corpus in (read_generations(LOGS / "chat_log.jsonl", {}), read_questions(LOGS / "chat_log.jsonl", {})):
        assert corpus.records[0].prompt.turns == (ASKED,)


@pytest.mark.parametrize(
    "row",
    [
        {"conversations": [{"from": "human", "value": PERU}, {"from": "gpt", "value": "Cusco"}]},
        {"user_input": [{"type": "human", "content": PERU}, {"type": "ai", "content": "Cusco"}]},
        {"messages": [ASKED], "response": completion("Cusco")},
        {"messages": [ASKED], "response": {"role": "assistant", "content": [{"type": "text", "text": "Cusco"}]}},
        {"request": {"body": {"messages": [ASKED]}}, "response": {"status_code": 200, "body": completion("Cusco")}},
    ],
)
def test_one_exchange_in_other_shapes(row):
    record = record_of(row)
    assert record.prompt.turns == (ASKED,)
    assert texts(record) == ["Cusco"]


def test_requests_keep_their_conversation_and_model():
    first = read_generations(LOGS / "request_response.jsonl", {}).records[0]
    assert [turn["role"] for turn in first.prompt.turns] == ["system", "user", "assistant", "user"]
    assert first.prompt.question == "How long do I have to return the Aero router?"
    assert first.model == "support"
    assert texts(first)[0].startswith("Happy to help")


def test_a_request_that_failed_has_no_answer():
    record = record_of({"request": {"messages": [ASKED]}, "response": {"error": {"message": "overloaded"}}})
    assert record.samples[0].finish == "failed"


@pytest.mark.parametrize(
    ("cells", "passages"),
    [
        ({"retrieved_contexts": ["One.", "Two."]}, ("One.", "Two.")),
        ({"retrieved_contexts": "['One.', 'Two.']"}, ("One.", "Two.")),
        ({"retrieval_context": ["Found."], "context": ["Ideal."]}, ("Found.",)),
        ({"retrievalContext": None, "context": ["Ideal."]}, ("Ideal.",)),
        ({"context": {"name": "Café", "stars": 4}}, ('{"name": "Café", "stars": 4}',)),
        ({"context": '["Dune" is a novel.]'}, ('["Dune" is a novel.]',)),
        ({"context": "[1, 2]"}, ("[1, 2]",)),
    ],
)
def test_passages(cells, passages):
    assert record_of({"question": "q", "response": "a", **cells}).prompt.passages == passages


def test_in_ragas_rows_without_gold_the_answer_is_the_reply():
    rows = [{"question": PERU, "answer": "Cusco", "contexts": ["Lima is the capital."]}]
    assert texts(read_generations(rows, {}).records[0]) == ["Cusco"]
    assert read_questions(rows, {}).records[0].answers == ("Cusco",)


@pytest.mark.parametrize("name", ["inspect_choices.json", "lmeval_mmlu.jsonl"])
def test_logged_options_join_the_question(name):
    (record,) = read_generations(LOGS / name, {}).records
    assert record.prompt.question == LISTED
    assert record.answers == ("A",)


@pytest.mark.parametrize(
    "cells",
    [
        {"choices": ORGANS, "answer": 1},
        {"choices": str(ORGANS), "answer": "1"},
        {"options": ORGANS, "answer": "Liver"},
        {"options": dict(zip("ABCD", ORGANS, strict=True)), "answer": "(B)"},
        {"options": ["A) Pancreas", "B) Liver", "C) Kidney", "D) Spleen"], "answer": "B"},
        {"choices": {"text": ORGANS, "label": ["1", "2", "3", "4"]}, "answerKey": "2"},
        {"choices": ORGANS, "answer": "B", "question": LISTED},
    ],
)
def test_gold_of_any_form_becomes_a_letter(cells):
    record = record_of({"question": "Which organ makes insulin?", "response": "x", **cells})
    assert record.prompt.question == LISTED
    assert record.answers == ("B",)


def test_an_index_is_not_confused_with_an_option_that_is_a_number():
    row = {"question": "1 + 1?", "response": "2", "choices": ["2", "3", "4"]}
    assert record_of(row | {"answer": 2}).answers == ("C",)
    assert record_of(row | {"answer": "2"}).answers == ("A",)
    with pytest.raises(InputError, match="may be the option A or C"):
        record_of(row | {"choices": '["2", "3", "4"]', "answer": "2"})
    with pytest.raises(InputError, match="counts from 0"):
        record_of(row | {"choices": ORGANS, "answer": 4})


@pytest.mark.parametrize(
    ("given", "ids"),
    [
        ([None, None, None], ["0", "1", "2"]),
        (["a", "b", "c"], ["a", "b", "c"]),
        (["a", "a", "a"], ["a", "a#2", "a#3"]),
        (["a", "a", "a#2"], ["a", "a#2#2", "a#2"]),
    ],
)
def test_rows_to_be_checked_are_never_merged(given, ids):
    asked = zip(given, [PERU, "And of Chile?", PERU], "xxy", strict=True)
    rows = [{"id": id, "question": question, "response": reply} for id, question, reply in asked]
    records = read_generations(rows, {}, gather=False).records
    assert [record.prompt.id for record in records] == ids
    assert [texts(record) for record in records] == [["x"], ["x"], ["y"]]


def test_numbered_samples_are_one_question_even_for_a_check():
    assert len(read_generations(LOGS / "inspect_choices.json", {}, gather=False).records) == 1


@pytest.mark.parametrize("column", ["reply", "Response", "answer"])
def test_the_served_column_may_be_the_only_reply(column):
    rows = [{"question": PERU, column: reply} for reply in ("Cusco", "Lima")]
    records = read_generations(rows, {}, served=column.lower()).records
    assert [texts(record) for record in records] == [["Cusco"], ["Lima"]]
    assert [record.columns[column.lower()] for record in records] == ["Cusco", "Lima"]
    assert records[0].answers == ()


def test_a_served_text_stays_apart_from_other_samples():
    record = record_of({"question": PERU, "response": "Cusco", "responses": ["Lima"]}, served="response")
    assert texts(record) == ["Lima"]
    assert record.columns["response"] == "Cusco"


def test_only_prose_may_lack_a_question():
    prose = {"response": "She was born in Lima. " * 5}
    assert record_of(prose).prompt.question == ""
    for row in ({"response": "Lima"}, prose | {"frage": "Wer war sie?"}, prose | {"answer": "Lima"}):
        with pytest.raises(InputError, match="the question is missing"):
            record_of(row)


@pytest.mark.parametrize("row", ["log.jsonl", ["log.jsonl"], {"question": PERU}])
def test_a_request_must_be_an_object_with_a_reply(row):
    with pytest.raises(InputError, match=r"must be an object|has no response"):
        record_of(row)


@pytest.mark.parametrize(
    ("name", "count", "column"),
    [
        ("ragtruth_qa", 432, "spans"),
        ("ragtruth_data2txt", 354, "label"),
        ("ragtruth_extra", 1165, "label"),
        ("wikibio", 119, "sentence_labels"),
    ],
)
def test_long_answers_keep_their_labels_as_columns(shared_data, name, count, column):
    records = read_generations(shared_data / "long" / f"{name}.jsonl", {}).records
    assert len(records) == count
    assert column in records[0].columns
    assert records[0].answers == ()
