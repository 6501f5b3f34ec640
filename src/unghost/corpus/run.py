"""The run folder: a manifest, the questions, an append-only log of samples, and their arrays."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from hashlib import blake2b
from pathlib import Path
from typing import Any

from msgspec import structs
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from unghost.corpus.files import append_log, read_log, read_versioned, to_json, write_whole
from unghost.corpus.records import MISSING, NO_COLUMNS, Corpus, Prompt, Record, Row, Sample, Usage
from unghost.errors import InputError

FORMAT = 1
FILES = ("manifest.json", "questions.jsonl", "samples.jsonl", "replies.jsonl")
ARRAYS = "arrays"


def is_run(folder: Path) -> bool:
    """Whether a folder holds a run, and not just some file named manifest.json."""
    return (folder / "manifest.json").is_file() and (folder / "questions.jsonl").is_file()


@dataclass(frozen=True)
class StoredArrays:
    """A sample's arrays, read from disk when they are asked for."""

    path: Path

    def __call__(self) -> Mapping[str, NDArray[Any]]:
        try:
            return load_file(self.path)
        except (OSError, SafetensorError) as error:
            raise InputError(f"{self.path} is missing or damaged ({error})") from None


@dataclass(frozen=True)
class RunFolder:
    """Reads and writes one run. Writers hold `lock()`; readers need nothing."""

    path: Path

    @property
    def started(self) -> bool:
        return (self.path / "manifest.json").exists()

    def manifest(self) -> dict[str, Any]:
        return read_versioned(self.path / "manifest.json", "run folder", FORMAT)

    def questions(self) -> list[Record]:
        path = self.path / "questions.jsonl"
        records = []
        for number, row in read_log(path):
            try:
                records.append(_question(row))
            except (KeyError, TypeError, AttributeError) as error:
                raise InputError(f"{path}, line {number} is not a question ({error!r})") from None
        return records

    def samples(self) -> dict[tuple[str, int], Sample]:
        """Samples by question id and position. A retry replaces the failure before it."""
        found = {}
        for number, row in read_log(self.path / "samples.jsonl"):
            try:
                found[row["id"], row["sample"]] = self._sample(row)
            except (KeyError, TypeError) as error:
                raise InputError(f"{self.path / 'samples.jsonl'}, line {number} is not a sample ({error!r})") from None
        return found

    def read(self) -> Corpus:
        """The whole run. Each question has its samples up to the last one drawn, with any gap marked missing."""
        manifest = self.manifest()
        if not {"model", "k"} <= manifest.keys():
            raise InputError(f"{self.path / 'manifest.json'} is damaged: it needs a model and a k")
        samples = self.samples()
        drawn: dict[str, int] = {}
        for id, position in samples:
            drawn[id] = max(drawn.get(id, 0), position + 1)
        records = []
        for question in self.questions():
            id = question.prompt.id
            found = tuple(samples.get((id, position), MISSING) for position in range(drawn.get(id, 0)))
            records.append(question._replace(samples=found, model=manifest["model"]))
        settings = {name: manifest.get(name, {}) for name in ("model", "decoding", "used", "questions")}
        return Corpus(str(self.path), records, manifest.get("has_ids", True), settings, inputs=(self.path.absolute(),))

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Be the only writer. The system lets go of the lock if this process dies."""
        from filelock import FileLock, Timeout

        if not self.started and self.path.exists():
            strangers = not self.path.is_dir() or any(not item.name.startswith(".") for item in self.path.iterdir())
            if strangers and not self.started:  # another process may have started the run meanwhile
                raise InputError(f"{self.path} exists and is not a run folder. Give -o a new folder.")
        self.path.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.path / ".lock", blocking=False)
        try:
            lock.acquire()
        except Timeout:
            raise InputError(
                f"another process is writing to {self.path}. Wait for it, or use another folder."
            ) from None
        try:
            yield
        finally:
            lock.release()

    def save(self, manifest: Mapping[str, Any], questions: Sequence[Record]) -> None:
        write_whole(self.path / "manifest.json", to_json({"format": FORMAT, **manifest}, indent=True))
        write_whole(self.path / "questions.jsonl", b"".join(to_json(_question_row(record)) for record in questions))

    @contextmanager
    def writer(self) -> Iterator[Callable[[str, int, Sample, str], None]]:
        """A function that stores a sample with its status: the arrays first, then the line that names them."""
        with append_log(self.path / "samples.jsonl") as append:

            def store(id: str, position: int, sample: Sample, status: str) -> None:
                row: dict[str, Any] = {"id": id, "sample": position, "status": status} | structs.asdict(sample)
                row["usage"] = sample.usage and sample.usage._asdict()
                if sample.arrays:
                    row["arrays"] = f"{blake2b(id.encode(), digest_size=10).hexdigest()}-{position}.safetensors"
                    write_whole(self.path / ARRAYS / row["arrays"], save(dict(sample.arrays())))
                append(_present(row))

            yield store

    def _sample(self, row: Row) -> Sample:
        return Sample(
            row["text"],
            row.get("finish", "stop"),
            row.get("logprobs"),
            row.get("entropies"),
            row.get("reasoning"),
            row.get("error"),
            Usage(**row["usage"]) if "usage" in row else None,
            StoredArrays(self.path / ARRAYS / Path(row["arrays"]).name) if "arrays" in row else None,
        )


def _question(row: Row) -> Record:
    context = row.get("context")
    passages = row.get("passages") or ([context] if context else [])
    prompt = Prompt(row["id"], row["question"], tuple(passages), tuple(row.get("messages") or ()))
    answers = tuple(row.get("answers", ()))
    return Record(prompt, answers, dataset=row.get("dataset"), columns=row.get("columns") or NO_COLUMNS)


def _question_row(record: Record) -> Row:
    """`context` is the text that the model was given, and `passages` its parts where it has several."""
    row = record.prompt.as_stored()
    if len(record.prompt.passages) > 1:
        row["passages"] = record.prompt.passages
    return _present(row | {"answers": record.answers, "dataset": record.dataset, "columns": dict(record.columns)})


def _present(row: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in row.items() if value is not None}
