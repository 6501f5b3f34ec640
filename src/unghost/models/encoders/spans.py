"""The network that finds a question's answer in a text."""

from collections.abc import Sequence

import numpy as np
from transformers import AutoModelForQuestionAnswering

from unghost.models.checkpoint import Checkpoint
from unghost.models.encoders.batches import BatchedModel, tokenisable
from unghost.models.encoders.encoder import Texts
from unghost.models.encoders.memory import Vectors
from unghost.models.encoders.readers import Span
from unghost.options import Runtime

CANDIDATES = 5
_ANSWER_TOKENS = 30
_CONSIDERED = 60  # the best spans of a window, among which the candidates are chosen
_QUESTION_CHARACTERS = 4000
_TEXT_CHARACTERS = 1 << 24  # float32 holds no larger offset exactly


class SpanNetwork:
    """For each pair of a question and a text, the start, end and margin of each candidate, in one flat vector."""

    def __init__(self, checkpoint: Checkpoint, runtime: Runtime) -> None:
        self.batched = BatchedModel(AutoModelForQuestionAnswering, checkpoint, runtime)

    def __call__(self, pairs: Sequence[Texts]) -> list[Vectors]:
        texts = [tokenisable(text[:_TEXT_CHARACTERS]) for _, text in pairs]
        windows = self.batched.tokenizer(
            self._endings([question for question, _ in pairs]),
            texts,
            truncation="only_second",
            max_length=self.batched.limit,
            stride=self.batched.limit // 8,
            return_overflowing_tokens=True,
            return_offsets_mapping=True,
        )
        spans: list[list[Span]] = [[] for _ in pairs]
        for rows, output, _ in self.batched.run(windows):
            starts = output.start_logits.float().cpu().numpy()
            ends = output.end_logits.float().cpu().numpy()
            for row, start_scores, end_scores in zip(rows, starts, ends, strict=True):
                in_text = [position for position, side in enumerate(windows.sequence_ids(row)) if side == 1]
                offsets = [windows["offset_mapping"][row][position] for position in in_text]
                no_answer = start_scores[0] + end_scores[0]
                pair = windows["overflow_to_sample_mapping"][row]
                spans[pair] += _best_spans(start_scores[in_text] - no_answer, end_scores[in_text], offsets)
        vectors = []
        for (_, whole), text, found in zip(pairs, texts, spans, strict=True):
            numbers = [number for span in _apart(found, text) for number in span]
            vectors.append(np.array([*numbers, len(whole) > len(text)], np.float32))
        return vectors

    def _endings(self, questions: list[str]) -> list[str]:
        """The end of each question, where the asking is, short enough to leave most of a window for the text."""
        questions = [tokenisable(question[-_QUESTION_CHARACTERS:]).strip() for question in questions]
        encoded = self.batched.tokenizer(questions, add_special_tokens=False, return_offsets_mapping=True)
        most = self.batched.limit // 4
        return [
            question[offsets[-most][0] :] if len(offsets) > most else question
            for question, offsets in zip(questions, encoded["offset_mapping"], strict=True)
        ]


def _best_spans(start_scores: Vectors, end_scores: Vectors, offsets: list[tuple[int, int]]) -> list[Span]:
    padded_ends = np.concatenate([end_scores, np.full(_ANSWER_TOKENS, -np.inf)])
    # margins[i, n] is that of the span from token i to token i + n.
    margins = start_scores[:, None] + np.lib.stride_tricks.sliding_window_view(padded_ends, _ANSWER_TOKENS)[:-1]
    firsts, extents = np.unravel_index(np.argsort(-margins, axis=None)[:_CONSIDERED], margins.shape)
    return [
        Span(offsets[first][0], offsets[first + extent][1], float(margins[first, extent]))
        for first, extent in zip(firsts, extents, strict=True)
        if first + extent < len(offsets)
    ]


def _apart(spans: list[Span], text: str) -> list[Span]:
    """The best spans that do not overlap, each widened to whole words."""
    kept: list[Span] = []
    for start, end, margin in sorted(spans, key=lambda span: -span.margin):
        if len(kept) == CANDIDATES:
            break
        if any(start < other.end and other.start < end for other in kept) or not text[start:end].strip():
            continue
        while text[start].isspace():
            start += 1
        while text[end - 1].isspace():
            end -= 1
        while _inside_word(text, start):
            start -= 1
        while _inside_word(text, end):
            end += 1
        kept.append(Span(start, end, margin))
    return kept


def _inside_word(text: str, position: int) -> bool:
    """Whether a position parts two digits, or two letters of a script that has case and so has spaces."""
    if not 0 < position < len(text):
        return False
    around = text[position - 1 : position + 1]
    return around.isdigit() or all(letter.lower() != letter.upper() for letter in around)
