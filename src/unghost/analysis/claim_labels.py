"""A row's labels for parts of its served reply: `spans`, or `sentences` with `sentence_labels`."""

from dataclasses import dataclass

from unghost.corpus import cells
from unghost.corpus.records import Record
from unghost.errors import InputError

type Stretch = tuple[int, int]


@dataclass(frozen=True)
class Marks:
    """The `wrong` stretches of a reply. They are not `exact` if they are sentences, parts of which may be right."""

    wrong: tuple[Stretch, ...]
    exact: bool

    def touch(self, start: int, end: int) -> bool:
        return any(start < last and first < end for first, last in self.wrong)


def reply_label(record: Record) -> bool | None:
    """Whether the served reply is right, which is when no part of it is marked. None if the row has no such labels."""
    if (spans := _spans(record)) is not None:
        return not spans
    if (sentences := _sentences(record)) is not None:
        return not any(wrong for _, wrong in sentences)
    return None


def marks_on(record: Record, reply: str) -> Marks | None:
    """The marks as offsets into `reply`. None if the row has none, or if they are about another of its replies."""
    if (spans := _spans(record)) is not None:
        texts = [cell for cell in record.columns.values() if isinstance(cell, str)]
        if len(record.samples) == 1:
            texts.insert(0, record.samples[0].text)
        written = next((text for text in texts if text.rstrip().endswith(reply)), None)
        if written is None:
            return None
        if any(end > len(written) for _, end in spans):
            raise InputError(f"question {record.prompt.id}: one of its spans ends after the reply does")
        shift = written.rindex(reply)  # past any reasoning
        return Marks(tuple((start - shift, end - shift) for start, end in spans), exact=True)
    if (sentences := _sentences(record)) is None:
        return None
    marked = []
    end = 0
    for sentence, wrong in sentences:
        start = reply.find(sentence, end)
        if start < 0:
            return None
        end = start + len(sentence)
        if wrong:
            marked.append((start, end))
    return Marks(tuple(marked), exact=False)


def _spans(record: Record) -> list[Stretch] | None:
    listed = cells.listed(record.columns.get("spans"))
    if listed is None:
        return None
    spans = []
    for span in listed:
        match span:
            case {"start": int(start), "end": int(end)} | [int(start), int(end)] if 0 <= start <= end:
                spans.append((start, end))
            case dict() if "start" not in span:
                return None  # some other kind of span, such as a trace's
            case _:
                raise InputError(f"question {record.prompt.id}: each of its spans needs a start and an end, in order")
    return spans


def _sentences(record: Record) -> list[tuple[str, bool]] | None:
    labels = cells.listed(record.columns.get("sentence_labels"))
    if not labels:
        return None
    sentences = cells.listed(record.columns.get("sentences")) or []
    if len(sentences) != len(labels) or not all(label in (0, 1) for label in labels):
        raise InputError(
            f"question {record.prompt.id}: sentence_labels needs a 1 (wrong) or a 0 (right) for each of its sentences"
        )
    return [(str(sentence).strip(), bool(label)) for sentence, label in zip(sentences, labels, strict=True)]
