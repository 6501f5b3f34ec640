import pytest

import unghost
from unghost import InputError
from unghost.corpus.labels import with_labels
from unghost.corpus.sources import read_generations


def labelled(source, labels, served=None):
    return with_labels(read_generations(source, {}, served=served), labels, served=served).records


def test_some_questions_of_a_source_without_gold():
    source = [{"id": id, "question": f"{id}?", "response": "x"} for id in "abc"]
    records = labelled(source, [{"id": "a", "correct": "FALSCH"}, {"id": "b", "correct": ""}])
    assert [record.labels for record in records] == [(False,), None, None]


@pytest.mark.parametrize(
    ("row", "served_label", "labels"),
    [
        ({}, True, None),
        ({"response": "Lima", "sample": []}, True, None),
        ({"response": "Cusco"}, None, (True, None)),
        ({"sample": 1}, None, (None, True)),
    ],
)
def test_a_served_text_that_is_no_sample(row, served_label, labels):
    source = [{"id": "a", "question": "Capital?", "responses": ["Cusco", "Quito"], "greedy": "Lima"}]
    (record,) = labelled(source, [{"id": "a", "correct": True, **row}], served="greedy")
    assert record.served_label == served_label
    assert record.labels == labels


def test_the_label_of_a_served_text_reaches_only_the_samples_that_equal_it():
    source = [{"id": "a", "question": "Capital?", "responses": ["Cusco", "Lima"], "greedy": "Lima"}]
    (record,) = labelled(source, [{"id": "a", "correct": True}], served="greedy")
    assert record.labels == (None, True)


def test_what_grade_prints_labels_a_source_whose_ids_name_samples(tmp_path):
    source = [
        {"id": f"s{sample}", "sample": sample, "question": "Capital?", "answer": "Lima", "response": response}
        for sample, response in ((2, "Lima"), (0, "Cusco"), (1, "Quito"))
    ]
    path = tmp_path / "graded.jsonl"
    path.write_bytes(b"".join(unghost.grade(source).json_lines()))
    (record,) = labelled(source, path)
    assert record.labels == (False, False, True)


def reviewed(response, cell, id="a", saved_id="a"):
    source = [{"id": id, "question": "When?", "responses": ["Never", response]}]
    row = {"id": saved_id, "question": "When?", "sample": "[1]", "response": cell, "correct": "TRUE"}
    return labelled(source, [row])[0].labels


@pytest.mark.parametrize(
    ("response", "cell"),
    [
        ("July 1969", "Jul-69"),
        ("July 4", "4-Jul"),
        ("1/4", "04. Jan"),
        ("20 July 1969", "7/20/1969"),
        ("2:20 am", "2:20:00 AM"),
        ("007", "7"),
        ("1.50", "1,5"),
        ("1234567890123456", "1.23457E+15"),
        ("-x", "#NAME?"),
        ("Łódź", "?ód?"),
        ("Zürich", "ZÃ¼rich"),
    ],
)
def test_a_review_that_a_spreadsheet_rewrote(response, cell):
    assert reviewed(response, cell) == (None, True)


@pytest.mark.parametrize(
    ("response", "cell"), [("July 1969", "Jul-72"), ("1969", "1970"), ("Lima", "Jul-69"), ("北京", "上海")]
)
def test_a_review_of_other_responses_is_refused(response, cell):
    with pytest.raises(InputError, match="no such sample or response"):
        reviewed(response, cell)


def test_an_id_that_a_spreadsheet_rewrote_is_found_by_its_question():
    assert reviewed("x", "x", id="007", saved_id="7") == (None, True)
    with pytest.raises(InputError, match="Are these its labels"):
        reviewed("x", "x", id="007", saved_id="8")


def test_row_numbers_that_have_moved_do_not_label_another_question():
    log = [{"question": question, "response": reply} for question, reply in ("Ax", "Ay", "Bz", "Bw")]
    second_check_line = {"id": "1", "answer": "y", "risk": 0.5, "flagged": True, "correct": False}
    with pytest.raises(InputError, match="no such sample or response"):
        labelled(log, [second_check_line])
    with pytest.raises(InputError, match="is another question"):
        labelled(log, [{"id": "1", "question": "A", "correct": False}])
    ungathered = with_labels(read_generations(log, {}, gather=False), [second_check_line])
    assert [record.labels for record in ungathered.records] == [None, (False,), None, None]
