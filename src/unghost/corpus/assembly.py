"""A whole table's rows to a corpus."""

from array import array
from collections.abc import Hashable, Iterable, Mapping, Sequence
from statistics import median

from unghost.corpus.gathering import (
    SampleRow,
    full_id,
    gathered,
    ids_repeat,
    is_traffic,
    with_distinct_ids,
    with_id,
    without_repeats,
)
from unghost.corpus.layout import VAGUE, Layout, layout, plain, spelling_in
from unghost.corpus.records import Corpus, Prompt, Record, Row
from unghost.corpus.rows import RowReader
from unghost.errors import InputError

_PROSE_WORDS = 20


class Table:
    """The record of each row of one table, as it was before any rows were joined."""

    def __init__(
        self, name: str, rows: Iterable[tuple[int, Row]], given: Mapping[str, str], served: str | None
    ) -> None:
        self.name = name
        self._given = given
        self._served = served
        self._layouts: dict[tuple[str, ...], Layout] = {}
        self._records: list[Record] = []
        self._numbers = array("q")
        self._positions = array("d")  # of the rows that hold one sample
        self._rows_without_id = array("q")
        self._read(rows)
        self._check()

    def corpus(self, *, gather: bool, keep_ids: bool) -> Corpus:
        """The corpus, with its rows joined as `read_generations` describes."""
        has_ids = not self._rows_without_id
        notes = self._notes_on_columns()
        gather = gather and not self._serves_its_one_reply() and bool(self._records[0].prompt.question)
        gather = gather and not self._labels_parts_of_its_reply()
        one_sample_a_row = len(self._positions) == len(self._records)
        records = self._records
        if has_ids and ids_repeat(records):
            numbers_its_samples = any("sample" in found.parts for found in self._layouts.values())
            if one_sample_a_row and (gather or numbers_its_samples or self._ids_name_questions()):
                records = gathered(self.name, self._sample_rows(), by_text=False)
            elif gather:
                records = without_repeats(self.name, records, self._numbers)
                notes.append(f"{len(self._records) - len(records)} repeated questions are counted once.")
            else:
                records = with_distinct_ids(records)
                notes.append(
                    f"Ids repeat in {self.name}. Each row is kept, and a repeated id ends in #2, #3 and so on."
                )
        elif one_sample_a_row and gather and not (has_ids and keep_ids) and not is_traffic(records):
            records = gathered(self.name, self._sample_rows(), by_text=True)
            if not has_ids and len(records) < len(self._records):
                records = [with_id(record, str(i))._replace(sample_ids=()) for i, record in enumerate(records)]
        return Corpus(self.name, records, has_ids, notes=tuple(notes))

    def _read(self, rows: Iterable[tuple[int, Row]]) -> None:
        readers: dict[tuple[str, ...], RowReader] = {}
        for number, row in rows:
            columns = tuple(row)
            reader = readers.get(columns)
            if reader is None:
                reader = readers[columns] = self._reader(columns)
            try:
                id = reader.id(row)
                if id is None:
                    id = str(len(self._records))
                    self._rows_without_id.append(number)
                record, single = reader.read(row, id)
                if single:
                    self._positions.append(reader.position(row))
            except ValueError as error:
                raise InputError(f"{self.name}, row {number}: {error}") from None
            self._records.append(record)
            self._numbers.append(number)

    def _reader(self, columns: tuple[str, ...]) -> RowReader:
        found = self._layouts[columns] = layout(columns, self._given, self._served)
        answer = self._unused_answer(columns)
        gold = found.parts.get("answers", "")
        if answer and plain(gold) in VAGUE:
            raise InputError(f"{self.name} has both {answer!r} and {gold!r}. Name the gold one with --columns.answers.")
        return RowReader(found, spelling_in(columns, self._served) if self._served else None)

    def _unused_answer(self, columns: Sequence[str]) -> str | None:
        """A column named answer, which would be the gold but for another, where the user has not said what it is."""
        named = [*self._given.values(), self._served or ""]
        if "answers" in self._given or spelling_in(named, "answer"):
            return None
        return spelling_in(columns, "answer")

    def _check(self) -> None:
        if not self._records:
            raise InputError(f"{self.name} has no rows")
        columns = list(dict.fromkeys(str(column) for columns in self._layouts for column in columns))
        for part, column in self._given.items():
            if spelling_in(columns, column) is None:
                raise InputError(
                    f"{self.name} has no column {column!r} for --columns.{part}. It has {', '.join(columns)}."
                )
        unasked = next((i for i, record in enumerate(self._records) if not record.prompt.question), None)
        if unasked is not None and not self._is_prose_alone():
            raise InputError(
                f"{self.name}, row {self._numbers[unasked]}: the question is missing. The columns are "
                f"{', '.join(columns)}. Fill it in, or name its column with --columns.question."
            )
        if 0 < len(self._rows_without_id) < len(self._records):
            raise InputError(f"{self.name}, row {self._rows_without_id[0]} has no id, and other rows do. Give it one.")

    def _is_prose_alone(self) -> bool:
        """Whether the rows are texts that answer no recorded question, and not rows whose question we cannot find."""
        for record in self._records:
            if record.prompt.question or record.answers or not record.samples:
                return False
        spare = [
            value
            for column, value in self._records[0].columns.items()
            if plain(column) not in (*VAGUE, "response", plain(self._served or ""))
        ]
        if any(isinstance(value, str) and len(value.split()) > 1 for value in spare):
            return False
        return median(len(record.samples[0].text.split()) for record in self._records) >= _PROSE_WORDS

    def _labels_parts_of_its_reply(self) -> bool:
        """Offsets and sentences belong to one reply, which must stay the one that is judged."""
        return bool(self._positions) and not {"spans", "sentence_labels"}.isdisjoint(self._records[0].columns)

    def _ids_name_questions(self) -> bool:
        """Whether rows that share an id ask the same thing, unlike those of a log whose id is a session's."""
        prompts: dict[Hashable, Prompt] = {}
        same = all(prompts.setdefault(full_id(record), record.prompt) == record.prompt for record in self._records)
        return same and not self._serves_its_one_reply()

    def _serves_its_one_reply(self) -> bool:
        """Joining such rows would give a question several served answers."""
        if not self._served:
            return False
        reply_columns = [found.parts.get("response", self._served) for found in self._layouts.values()]
        return bool(self._positions) and spelling_in(reply_columns, self._served) is not None

    def _sample_rows(self) -> list[SampleRow]:
        return list(map(SampleRow, self._records, self._numbers, self._positions, strict=True))

    def _notes_on_columns(self) -> list[str]:
        notes = []
        for columns, found in self._layouts.items():
            answer = self._unused_answer(columns)
            if answer in found.others:
                notes.append(f"The gold of {self.name} is the column {found.parts['answers']!r}, and not {answer!r}.")
        label_columns = [found.parts["labels"] for found in self._layouts.values() if "labels" in found.parts]
        if label_columns and any(record.labels for record in self._records):
            column = label_columns[0]
            notes.append(
                f"The column {column!r} replaces the grader where it is filled; true or 1 means a right answer."
            )
        if not self._records[0].prompt.question:
            notes.append(f"{self.name} has no questions, so each reply is read as a text that stands alone.")
        return list(dict.fromkeys(notes))
