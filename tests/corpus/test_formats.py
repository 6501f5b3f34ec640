import bz2
import gzip
import io
import json
import lzma
import sys
import zipfile
from datetime import datetime, time, timedelta

import polars as pl
import pytest
from xlsxwriter import Workbook

from unghost import InputError
from unghost.corpus import cells, limits
from unghost.corpus.export import write_table
from unghost.corpus.sources import read_generations

ROW = {"question": "Où est le Grossmünster?", "answer": "Zürich", "response": "It’s in Genève"}
CSV = ",".join(ROW) + "\r\n" + ",".join(ROW.values()) + "\r\n"
JSON = json.dumps(ROW, ensure_ascii=False) + "\n"


def last_row(source):
    record = read_generations(source, {}).records[-1]
    return {"question": record.prompt.question, "answer": record.answers[0], "response": record.samples[0].text}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.csv", CSV.encode("cp1252")),
        ("t.csv", CSV.replace("\r\n", "\r\n" + f"{'q' * 999},a,b\r\n" * 600, 1).encode("cp1252")),
        ("t.txt", CSV.replace(",", "\t").encode("utf-16")),
        ("t.jsonl", JSON.encode("utf-16")),
        ("t.json", JSON.encode("utf-8-sig")),
        ("t.jsonl.gz", gzip.compress(JSON.encode())),
        ("t.csv.bz2", bz2.compress(CSV.encode("cp1252"))),
        ("t.json.xz", lzma.compress(JSON.encode())),
    ],
    ids=range(8),
)
def test_encodings_and_compression(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert last_row(tmp_path / name) == ROW


@pytest.mark.parametrize("suffix", ["jsonl", "json", "csv", "tsv", "parquet", "xlsx"])
def test_standard_input_in_any_format(tmp_path, monkeypatch, suffix):
    path = tmp_path / f"t.{suffix}"
    write_table(path, {name: [cell] for name, cell in ROW.items()})
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(path.read_bytes())))
    assert last_row("-") == ROW


def test_a_packed_file_that_was_cut_short_is_refused(tmp_path):
    (tmp_path / "t.jsonl.gz").write_bytes(gzip.compress(JSON.encode() * 100)[:-20])
    with pytest.raises(InputError, match=r"t\.jsonl\.gz cannot be read"):
        last_row(tmp_path / "t.jsonl.gz")


def workbook(path, value, number_format="General"):
    """A workbook with this value as its gold and its score, and one far cell on a sheet of notes."""
    with Workbook(path) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["question", "response", "answer", "score"])
        sheet.write_row(1, 0, ["When?", "Then\r\nand now"])
        sheet.write_row(1, 2, [value, value], book.add_format({"num_format": number_format}))
        book.add_worksheet("notes").write("AZ5000", "a note")
    (record,) = read_generations(path, {}).records
    return record


@pytest.mark.parametrize(
    ("value", "number_format", "answers"),
    [
        (datetime(2025, 7, 4), "d-mmm", ("4-Jul", "4 July")),
        (datetime(1969, 7, 1), "mmm-yy", ("Jul-69", "July 1969")),
        (datetime(1969, 7, 1), r"[$-409]mmmm\ yyyy;@", ("July 1969",)),
        (datetime(1969, 7, 20), 'mmmm d", "yyyy', ("July 20, 1969", "20 July 1969")),
        (datetime(1969, 7, 20), "dd/mm/yyyy", ("1969-07-20",)),
        (datetime(1969, 7, 20), "yyyy", ("1969",)),
        (time(2, 20), "h:mm", ("2:20",)),
        (time(14, 5), "h:mm AM/PM", ("2:05 PM",)),
        (time(0, 3, 59, 400_000), "m:ss.0", ("3:59.4",)),
        (timedelta(hours=26, minutes=5), "[h]:mm", ("26:05",)),
        (0.25, "# ?/?", ("1/4", "0.25")),
        (2.5, "# ?/8", ("2 4/8", "2.5")),
        (0.78, "0%", ("78%", "0.78")),
        (2134, "00000", ("02134", "2134")),
        (1066, "#,##0", ("1066",)),
    ],
)
def test_gold_in_a_workbook_is_what_the_cell_shows(tmp_path, value, number_format, answers):
    assert workbook(tmp_path / "t.xlsx", value, number_format).answers == answers


def test_a_score_in_a_workbook_keeps_the_digits_that_are_not_shown(tmp_path):
    assert cells.number(workbook(tmp_path / "t.xlsx", 0.12345, "0%").columns["score"]) == 0.12345


def test_a_workbook_keeps_its_line_ends(tmp_path):
    assert workbook(tmp_path / "t.xlsx", "x").samples[0].text == "Then\r\nand now"


def table_of(path, count):
    write_table(path, {"question": [f"Line\nbreak {i}?" for i in range(count)], "response": ["a"] * count})
    return path


@pytest.mark.parametrize("suffix", ["jsonl", "json", "csv", "parquet", "xlsx"])
def test_the_limit_on_rows(tmp_path, monkeypatch, suffix):
    monkeypatch.setattr(limits, "MAX_ROWS", 10)
    assert len(read_generations(table_of(tmp_path / f"a.{suffix}", 9), {}).records) == 9
    with pytest.raises(InputError, match="limit of 10 rows"):
        read_generations(table_of(tmp_path / f"b.{suffix}", 11), {})


@pytest.mark.parametrize("suffix", ["csv", "parquet", "xlsx"])
def test_the_limit_on_cells(tmp_path, monkeypatch, suffix):
    monkeypatch.setattr(limits, "MAX_CELLS", 20)
    with pytest.raises(InputError, match="limit of 20 cells"):
        read_generations(table_of(tmp_path / f"t.{suffix}", 11), {})


def test_entries_of_lists_in_parquet_count_as_cells(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CELLS", 100)
    pl.DataFrame({"question": ["q"], "meta": [{"ids": [[0] * 60] * 2}]}).write_parquet(tmp_path / "t.parquet")
    with pytest.raises(InputError, match="limit of 100 cells"):
        read_generations(tmp_path / "t.parquet", {})


@pytest.mark.parametrize("dtype", [pl.String, pl.Categorical])
def test_repeated_text_in_parquet_counts_each_time(tmp_path, monkeypatch, dtype):
    monkeypatch.setattr(limits, "MAX_PARQUET_TEXT", 2**20)
    pl.DataFrame({"question": ["q" * 10_000] * 2000}, {"question": dtype}).write_parquet(tmp_path / "t.parquet")
    with pytest.raises(InputError, match="unpacks to more than"):
        read_generations(tmp_path / "t.parquet", {})


@pytest.mark.parametrize("name", ["t.json.gz", "t.xlsx", "t.eval"])
def test_a_small_file_that_unpacks_to_a_vast_one_is_refused(tmp_path, monkeypatch, name):
    monkeypatch.setattr(limits, "MAX_UNPACKED", 2**20)
    content = b" " * 2**22
    if name.endswith(".gz"):
        (tmp_path / name).write_bytes(gzip.compress(content))
    else:
        with zipfile.ZipFile(tmp_path / name, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("header.json", content)
    with pytest.raises(InputError, match="unpacks to more than the limit of 1 MiB"):
        read_generations(tmp_path / name, {})


def test_the_limit_on_a_line(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_LINE", 2**20)
    (tmp_path / "t.jsonl").write_text(JSON + " " * 2**21 + JSON, encoding="utf-8")
    with pytest.raises(InputError, match="a line that is over the limit"):
        read_generations(tmp_path / "t.jsonl", {})


@pytest.mark.parametrize(("answer", "encoding"), [("Où", "cp1252"), ("£5 – “a”", "cp1252"), ("Москва", "cp1251")])
def test_a_small_file_from_excel_keeps_its_letters(tmp_path, answer, encoding):
    path = tmp_path / "t.csv"
    path.write_bytes(f"question,answer,response\r\nx,{answer},y\r\n".encode(encoding))
    assert read_generations(path, {}).records[0].answers == (answer,)


def test_parquet_with_binary_text_single_precision_and_an_empty_row(tmp_path):
    table = pl.DataFrame({"question": ["Où?", None], "answer": [2.54, None], "response": ["Zürich", None]})
    table.cast({pl.String: pl.Binary, pl.Float64: pl.Float32}).write_parquet(tmp_path / "t.parquet")
    (record,) = read_generations(tmp_path / "t.parquet", {}).records
    assert record.prompt.question == "Où?"
    assert record.answers == ("2.54",)
    assert record.samples[0].text == "Zürich"


@pytest.mark.parametrize("written", ["1234567.125", "0.1", "0.30000000000000004", "9.5367431640625e-07"])
def test_a_number_in_double_precision_keeps_its_digits(written):
    assert cells.text(float(written)) == written
