import json
import math

import pandas as pd
import polars as pl
import pytest
from openpyxl import load_workbook
from support.corpora import rows, write_lines

import unghost
from unghost import InputError
from unghost.corpus import cells
from unghost.corpus.export import write_table
from unghost.corpus.sources import read_generations, read_questions, with_column

ROWS = [
    {
        "id": "a",
        "question": "Capital of Peru, today?",
        "answers": ["Lima"],
        "responses": ["NA", 'He said "Lima"', "None"],
    },
    {
        "id": "b",
        "question": "中国的首都？",
        "answers": ["北京", "Beijing"],
        "responses": ["北京", "南京\n北京", "上海"],
    },
]
EXPECTED = [(row["id"], row["question"], row["answers"], row["responses"]) for row in ROWS]
COLUMNS = {name: [row[name] for row in ROWS] for name in ROWS[0]}


def read(source, **columns):
    return [
        (r.prompt.id, r.prompt.question, list(r.answers), [s.text for s in r.samples])
        for r in read_generations(source, columns).records
    ]


@pytest.mark.parametrize("suffix", ["jsonl", "json", "csv", "tsv", "parquet", "xlsx"])
def test_every_format_reads_what_was_written(tmp_path, suffix):
    write_table(tmp_path / f"t.{suffix}", COLUMNS)
    assert read(tmp_path / f"t.{suffix}") == EXPECTED


def test_frames_and_what_pandas_saves(tmp_path):
    frame = pd.DataFrame(ROWS)
    frame.to_csv(tmp_path / "t.csv")
    frame.to_json(tmp_path / "t.json")
    for source in (frame, frame.set_index("id"), pl.DataFrame(ROWS), ROWS, tmp_path / "t.csv", tmp_path / "t.json"):
        assert read(source) == EXPECTED


def test_one_row_a_sample_and_one_column_a_sample():
    long = [{**row, "responses": None, "response": row["responses"][i], "sample": i} for i in (2, 0, 1) for row in ROWS]
    wide = [
        {**row, "responses": None, **{f"Response {i + 1}": text for i, text in enumerate(row["responses"])}}
        for row in ROWS
    ]
    for table in (long, wide):
        assert read([{name: cell for name, cell in row.items() if cell is not None} for row in table]) == EXPECTED


def test_a_spreadsheet_export_with_titles_and_semicolons(tmp_path):
    path = tmp_path / "t.csv"
    path.write_text(
        "\ufeffMy results;;\r\n\r\n Question ;Gold Answer;Response\r\nWhen?;1066;1,066\r\n;;\r\nWhen?;1066;NA\r\n",
        encoding="utf-8",
    )
    assert read(path) == [("0", "When?", ["1066"], ["1,066", "NA"])]


@pytest.mark.parametrize(
    ("cell", "aliases"),
    [
        ("Oslo", ["Oslo"]), (["Oslo"], ["Oslo"]), ('["Oslo", "Kristiania"]', ["Oslo", "Kristiania"]), (1066, ["1066"]),
        (1066.0, ["1066"]), ("None", ["None"]), ("NA", ["NA"]),
        ("['a' 'b']", ["a", "b"]), ("[REC]", ["[REC]"]), ([""], []),
        ([], []), (float("nan"), []), ({"value": "Zürich", "aliases": ["Zuric", "Zürich"]}, ["Zürich", "Zuric"]),
        ("#N/A", []), ("#REF!", []), ("nan", []), ("NaN", []), ('["#DIV/0!", "Oslo"]', ["Oslo"]), (["NaN"], ["NaN"]),
        ("Nan", ["Nan"]), ("Zu\u0308rich", ["Zürich"]),
    ],
)  # fmt: skip
def test_gold_cells(cell, aliases):
    assert list(read_questions([{"question": "q", "answer": cell}], {}).records[0].answers) == aliases


def test_other_names_are_given_by_option_and_a_wrong_one_lists_the_columns():
    table = [{"frage": "q", "loesung": "a", "texte": ["x", "y"]}]
    assert read(table, question="frage", answers="loesung", responses="texte") == [("0", "q", ["a"], ["x", "y"])]
    with pytest.raises(InputError, match=r"no column 'answers'.*frage, loesung, texte"):
        read(table, question="frage", answers="answers")


def test_missing_gold_stops_a_run_before_any_sampling(tmp_path):
    with pytest.raises(InputError, match=r"no gold answers.*truth"):
        unghost.run([{"question": "q", "truth": "a"}], lambda _: pytest.fail("sampled"), tmp_path / "run")


GOOD = json.dumps(ROWS[0])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.jsonl", f"{GOOD}\n{GOOD}\n", "rows 1 and 2 have the duplicate id"),
        ("t.jsonl", f'{GOOD}\n{{"id": "b", "quest\n', "row 2 is not valid JSON"),
        ("t.jsonl", f"{GOOD}\n[1]\n", "row 2 is a list"),
        ("t.jsonl", f"[\n{GOOD}\n]", "Rename it .json"),
        ("t.jsonl", "[" * 100_000, "row 1 is not valid JSON"),
        ("t.jsonl", "", "has no rows"),
        ("t.jsonl", json.dumps(ROWS[0] | {"responses": ["x"] * 1001}), "over the limit of 1,000"),
        ("t.jsonl", json.dumps(ROWS[0] | {"responses": ["x" * 1_000_001]}), "over the limit of 1,000,000"),
        ("t.jsonl", json.dumps(ROWS[0] | {"logprobs": [[-1.0]]}), "3 responses but 1 entries"),
        ("t.jsonl", json.dumps(ROWS[0] | {"labels": [1, 0, "maybe"]}), "neither true nor false"),
        ("t.csv", "question,answer,response\nq,a,b,c\n", "row 2 has more cells"),
        ("t.csv", 'question,answer,response\nq,a,"b\nq,a,c\n', "Check the quotes"),
        ("t.parquet", "no", "cannot be read as Parquet"),
        ("t.xlsx", "no", "cannot be read as a workbook"),
        ("t.pkl", "no", "cannot tell its format"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_bad_input_exits_2_with_one_message(cli, tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    code, out, err = cli("audit", tmp_path / name)
    assert code == 2
    assert out == ""
    assert err.count("\n") == 1
    assert name in err
    assert message in err


def test_uneven_k_missing_gold_and_nan_scores_are_counted(tmp_path):
    table = [row | {"mine": i} for i, row in enumerate(rows(correct=4, ghost=4, flickering=2))]
    table[0]["responses"] = ["Lima"]
    table[1]["answers"] = []
    table[4]["mine"] = float("nan")
    table[5]["responses"] = ["Cusco"] * 5
    result = unghost.audit(write_lines(tmp_path / "t.jsonl", table), signals="lexical", score="mine")
    (setting,) = result.settings
    assert setting.excluded == {"a sample is missing": 1, "no gold answer": 1}
    assert setting.signals["mine"].questions == 7
    assert setting.signals["mine"].missing == 1
    assert "1 with more use their first 3" in result.notes[0]


def test_a_workbook_that_we_write_holds_no_formula(tmp_path):
    texts = ["=1+1", "+cmd", "-2+3", "@SUM(A1)", "\t=1", "{=1}", "-40"]
    write_table(tmp_path / "t.xlsx", {"text": texts})
    column = load_workbook(tmp_path / "t.xlsx").active["A"][1:]
    assert [cell.value for cell in column] == texts
    assert {cell.data_type for cell in column} == {"s"}


def graded(tmp_path, text, **options):
    (tmp_path / "g.csv").write_text(text, encoding="utf-8")
    return [row.correct for row in unghost.grade(tmp_path / "g.csv", **options)]


def test_gold_is_never_guessed_between_two_columns(tmp_path):
    text = "question,answer,reference,response\nCapital of Peru?,Lima,Britannica,Lima\n"
    with pytest.raises(InputError, match="both 'answer' and 'reference'"):
        graded(tmp_path, text)
    assert graded(tmp_path, text, columns={"answers": "answer"}) == [[True]]
    notes = read_generations([ROWS[0] | {"answer": "Cusco"}], {}).notes
    assert "'answers', and not 'answer'" in notes[0]


@pytest.mark.parametrize(
    ("second", "message"), [("Bob won,Bob,Ann", "ask different questions"), ("Ann won,Bob,Ann", "different gold")]
)
def test_rows_that_share_an_id_must_be_one_question(tmp_path, second, message):
    with pytest.raises(InputError, match=message):
        graded(tmp_path, f"id,question,context,answer,response\n1,Who?,Ann won,Ann,Bob\n1,Who?,{second}\n")


def test_an_unnumbered_response_is_the_first_of_a_wide_row(tmp_path):
    text = "question,answer,response,response_2,response_3\nCapital?,Lima,Lima,Cusco,Cusco\n"
    assert graded(tmp_path, text) == [[True, False, False]]


def test_a_label_never_spreads_to_responses_that_only_look_alike():
    source = [{"id": "q", "question": "Which language?", "answers": ["cpp"], "responses": ["C++", "C#", "C"]}]
    with pytest.raises(InputError, match="Copy it exactly"):
        unghost.grade(source, labels=[{"id": "q", "response": "c++", "correct": True}])
    exact = unghost.grade(source, labels=[{"id": "q", "response": "C++", "correct": True}])
    assert exact[0].correct == [True, False, False]


@pytest.mark.parametrize("id", [{"id": "a"}, {}])
def test_decomposed_accents_do_not_split_a_question(id):
    composed = {"question": "Près du lac?", "answer": "Zürich", "response": "Bern"}
    decomposed = {"question": "Pre\u0300s du lac?", "answer": "Zu\u0308rich", "response": "Basel"}
    (record,) = read_generations([id | composed, id | decomposed], {}).records
    assert record.answers == ("Zürich",)


@pytest.mark.parametrize(
    ("column", "values"),
    [
        (["0,75", "1,250", "-3", "1,5E-2", ""], [0.75, 1.25, -3, 0.015, math.nan]),
        (["0,75", "1.250", "1.234,5", "1\xa0234,5"], [0.75, 1250, 1234.5, 1234.5]),
        (["0.75", "1.250", "1,234.5", "1,000,000", "25%", "#DIV/0!"], [0.75, 1.25, 1234.5, 1e6, 0.25, math.nan]),
        (["1.250", "1e-3", "inf", "true"], [1.25, 0.001, math.inf, 1]),
    ],
)
def test_scores_as_spreadsheets_write_them(column, values):
    assert scores(column) == pytest.approx(values, nan_ok=True)


@pytest.mark.parametrize("column", [["1,250", "3"], ["1,250", "0,5", "0.5"]])
def test_a_comma_that_may_mark_thousands_is_not_guessed_at(column):
    with pytest.raises(ValueError, match="decimals or thousands"):
        scores(column)


def scores(column):
    table = [{"question": f"q{i}", "response": "a", "Score": cell} for i, cell in enumerate(column)]
    corpus = with_column(read_generations(table, {}), "score", "--score")
    return [cells.number(record.columns["score"]) for record in corpus.records]
