import logging
import os
import subprocess
import sys

import pytest

import unghost
from unghost.verifiers.documents import library
from unghost.verifiers.documents.formats import read_file
from unghost.verifiers.documents.library import Library
from unghost.verifiers.documents.retrieval import open_collection


def pdf(*pages):
    """A PDF with one line of text on each page."""
    font = "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    kids = " ".join(f"{3 + 2 * i} 0 R" for i in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>"]
    for i, text in enumerate(pages):
        stream = f"BT /F 12 Tf 20 700 Td ({text}) Tj ET"
        objects.append(f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]{font}/Contents {4 + 2 * i} 0 R>>")
        objects.append(f"<</Length {len(stream)}>>\nstream\n{stream}\nendstream")
    body = "".join(f"{number} 0 obj\n{content}\nendobj\n" for number, content in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R>>\n%%EOF".encode()


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "handbook"
    (folder / "travel").mkdir(parents=True)
    (folder / "leave.md").write_text("# Leave\n\nStaff get 25 days of annual leave.\n")
    (folder / "travel" / "hotels.txt").write_text("A hotel may cost 140 euros a night.")
    return folder


def sources(collection, query):
    return [excerpt.source for excerpt in collection.search(query, 5)]


def read(tmp_path, name, content):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_file(tmp_path / name, name)


def test_markdown_is_cut_at_headings_and_not_at_comments_in_code(tmp_path):
    text = "---\nowner: hr\n---\n# Leave\nIntro.\n## Sick\nCall **early**.\n```\n# code\n```\n## Annual\n25 days."
    assert [(excerpt.title, excerpt.text) for excerpt in read(tmp_path, "a.md", text)] == [
        ("Leave", "Intro."),
        ("Leave, Sick", "Call **early**.\n```\n# code\n```"),
        ("Leave, Annual", "25 days."),
    ]


def test_html_gives_the_words_that_a_browser_shows(tmp_path):
    page = "<title>Fees</title><script>x=1</script><p>Tea &amp; <b>cake</b>\n cost €4.<table><tr><td>A<td>5</table>"
    [excerpt] = read(tmp_path, "a.html", page)
    assert excerpt.titled == "Fees: Tea & cake cost €4.\n\nA | 5"


def test_a_pdf_is_named_with_its_page(tmp_path):
    excerpts = read(tmp_path, "a.pdf", pdf("Parking is free.", "Lunch is at noon."))
    assert [(excerpt.source, excerpt.text) for excerpt in excerpts] == [
        ("a.pdf, page 1", "Parking is free."),
        ("a.pdf, page 2", "Lunch is at noon."),
    ]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_text_is_read_in_the_encodings_that_editors_save(tmp_path, encoding):
    [excerpt] = read(tmp_path, "a.txt", "The café charges €4.\r\nIt opens at 8.".encode(encoding))
    assert excerpt.text == "The café charges €4.\nIt opens at 8."


@pytest.mark.parametrize(
    ("text", "encoding"),
    [("Отпуск составляет двадцать восемь дней.", "cp1251"), ("员工每年有二十五天的带薪年假，病假另算。", "gb18030")],
)
def test_older_encodings_of_other_scripts_are_read(tmp_path, text, encoding):
    assert read(tmp_path, "a.txt", text.encode(encoding))[0].text == text


def test_a_long_text_loses_no_sentence(tmp_path):
    sentences = [f"Rule {number} applies on weekdays." for number in range(200)]
    excerpts = read(tmp_path, "a.txt", " ".join(sentences))
    assert max(len(excerpt.text) for excerpt in excerpts) <= 1000
    assert all(any(sentence in excerpt.text for excerpt in excerpts) for sentence in sentences)


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("员工每年有二十五天年假。", "年假有多少天？"),
        ("พนักงานลาพักร้อนได้ปีละสิบวัน", "ลาพักร้อนกี่วัน"),
        ("Длительность отпуска составляет месяц.", "Какой отпуск?"),
        ("مدة الإجازة ثلاثون يوما", "كم إجازة؟"),
        ("कर्मचारियों को छुट्टी मिलती है", "छुट्टी कितनी?"),
        ("The Zürich offices close early.", "zurich office?"),
    ],
)
def test_passages_are_found_in_any_script(text, query):
    collection = open_collection(["Parking is free.", "停车免费。", "Парковка бесплатна.", text])
    assert collection.search(query, 1)[0].text == text


def test_only_changed_files_are_read_again(folder, monkeypatch):
    open_collection(folder)
    read_again = []
    monkeypatch.setattr(library, "read_file", lambda path, name: read_again.append(name) or read_file(path, name))
    (folder / "leave.md").write_text("Staff get 28 days of annual leave.")
    collection = open_collection(folder)
    assert read_again == ["leave.md"]
    assert [excerpt.text for excerpt in collection.search("annual leave", 5)] == ["Staff get 28 days of annual leave."]
    assert sources(collection, "hotel") == ["travel/hotels.txt"]


def test_an_edit_that_keeps_the_size_and_the_date_is_seen(folder):
    file = folder / "leave.md"
    before = file.stat()
    open_collection(folder)
    file.write_text(file.read_text().replace("25", "28"))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert sources(open_collection(folder), "28") == ["leave.md"]


def test_an_open_collection_forgets_a_deleted_file(folder, monkeypatch):
    monkeypatch.setattr(library, "_LEAST_PAUSE", 0)
    monkeypatch.setattr(library, "_PAUSE_A_SECOND_OF_LOOKING", 0)
    collection = open_collection(folder)
    (folder / "leave.md").unlink()
    assert sources(collection, "annual leave") == []


def test_an_update_that_was_interrupted_is_done_again(folder, monkeypatch):
    def interrupted(path, name):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(library, "read_file", interrupted)
        with pytest.raises(KeyboardInterrupt):
            open_collection(folder)
    assert sources(open_collection(folder), "annual leave") == ["leave.md"]


def test_two_processes_index_each_file_once(folder):
    script = "import sys; from unghost.verifiers.documents.retrieval import open_collection as o; o(sys.argv[1])"
    processes = [subprocess.Popen([sys.executable, "-c", script, folder]) for _ in range(2)]
    assert [process.wait() for process in processes] == [0, 0]
    assert sources(open_collection(folder), "annual leave") == ["leave.md"]


def test_unreadable_files_are_named_on_every_run_and_hidden_ones_are_passed_over(folder, caplog):
    (folder / "broken.pdf").write_bytes(b"%PDF-1.4 nothing")
    (folder / "rules.docx").write_bytes(b"PK")
    (folder / ".draft.md").write_text("Staff get 99 days of annual leave.")
    open_collection(folder)
    caplog.clear()
    with caplog.at_level(logging.WARNING, "unghost"):
        collection = open_collection(folder)
    assert "broken.pdf (it is damaged" in caplog.text
    assert "rules.docx (it is not text, Markdown" in caplog.text
    assert sources(collection, "annual leave") == ["leave.md"]


def test_a_table_names_the_row(tmp_path):
    (tmp_path / "faq.csv").write_text("Title,Text\nParking,It is free.\nLunch,It is served at noon.\n")
    assert sources(open_collection(tmp_path / "faq.csv"), "lunch") == ["faq.csv, row 3 (Lunch)"]


def test_only_the_indexes_used_last_are_kept(tmp_path, monkeypatch):
    monkeypatch.setattr(library, "KEPT_INDEXES", 2)
    for name in "abc":
        (tmp_path / f"{name}.txt").write_text("Some words.")
        Library(tmp_path / f"{name}.txt", tmp_path / "cache")
    assert sum(path.is_dir() for path in (tmp_path / "cache" / "documents").iterdir()) == 2


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.jsonl", '{"body": "words"}', "no text column: it has body"),
        ("a.txt", " \n", "holds no text"),
        ("a.pdf", "not a PDF", "damaged"),
    ],
)
def test_documents_that_cannot_be_used_are_refused(tmp_path, name, content, cause):
    (tmp_path / name).write_text(content)
    with pytest.raises(unghost.InputError, match=cause):
        open_collection(tmp_path / name)
