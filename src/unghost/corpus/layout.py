"""Which column of a table plays which part."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from unghost.errors import InputError

# The usual names of each part, the most telling first.
NAMES = {
    "id": ("question_id", "questionid", "id", "qid", "_id", "doc_id", "uid"),
    "question": ("question", "questions", "problem", "query", "prompt", "prompts", "input", "user_input"),
    "messages": ("messages",),
    "context": ("context", "passage"),
    "answers": (
        "answers", "possible_answers", "gold_answers", "gold_answer", "golden_answers", "gold", "ground_truth",
        "correct_answer", "correct_answers", "reference_answer", "references", "reference", "expected_answer",
        "expected_output", "expected", "targets", "target", "answer", "aliases",
    ),
    "responses": ("responses", "samples", "generations", "completions", "outputs", "predictions"),
    "response": ("response", "generation", "completion", "output", "prediction", "model_answer", "model_response"),
    "sample": ("sample", "sample_index", "sample_idx", "epoch"),
    "labels": ("labels", "correct", "is_correct"),
    "logprobs": ("logprobs", "logprob", "token_logprobs", "log_probs"),
    "entropies": ("entropies",),
    "finish": ("finish_reasons", "finish_reason", "finish"),
    "model": ("model", "model_name"),
    "dataset": ("dataset", "data_set"),
}  # fmt: skip
# Beside a column named answer, these may be the gold, or a citation or a language.
VAGUE = ("references", "reference", "targets", "target")
_NUMBERED = re.compile(r"(response|sample|generation|completion|output|prediction)_?(\d+)")


@dataclass(frozen=True)
class Layout:
    """The column for each part, the numbered response columns of a wide table, and the columns left over."""

    parts: Mapping[str, str]
    numbered: tuple[str, ...]
    others: tuple[str, ...]


def plain(column: str) -> str:
    return re.sub(r"[\s-]+", "_", str(column).strip().lower())


def names_part(cells: Sequence[str], parts: Sequence[str], given: Mapping[str, str]) -> bool:
    """Whether a row of cells is a header that has one of these parts."""
    wanted = {plain(name) for part in parts for name in ([given[part]] if part in given else NAMES[part])}
    return not wanted.isdisjoint(map(plain, cells))


def layout(columns: Sequence[str], given: Mapping[str, str]) -> Layout:
    """Recognise the usual names. The user's `given` names come first."""
    if unknown := given.keys() - NAMES.keys():
        raise InputError(f"--columns.{min(unknown)} is not a part. The parts are {', '.join(NAMES)}.")
    free = {plain(column): column for column in columns}
    parts = {part: free.pop(plain(name)) for part, name in given.items() if plain(name) in free}
    for part, names in NAMES.items():
        if part not in given and (found := next((name for name in names if name in free), None)):
            parts[part] = free.pop(found)
    numbered = sorted((int(match[2]), free.pop(match[0])) for match in map(_NUMBERED.fullmatch, list(free)) if match)
    if numbered and numbered[0][0] == 2 and "response" in parts and "response" not in given:
        numbered.insert(0, (1, parts.pop("response")))
    if "answer" in free and "answers" not in given:
        if plain(parts["answers"]) not in ("answers", "possible_answers") and not (
            numbered or parts.keys() & {"response", "responses"}
        ):
            parts["response"] = free.pop("answer")  # beside ground_truth, "answer" is the model's
    elif "aliases" in free and "answers" in parts:
        parts["aliases"] = free.pop("aliases")
    if "supporting_facts" in free and "context" not in given:
        parts.pop("context", None)  # HotpotQA is asked closed-book, as in the paper
    return Layout(parts, tuple(column for _, column in numbered), tuple(free.values()))
