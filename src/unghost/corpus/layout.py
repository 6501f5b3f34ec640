"""Which column of a table plays which part."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from unghost.corpus import cells
from unghost.errors import InputError

# The usual names of each part, the most telling first.
NAMES = {
    "id": ("question_id", "questionid", "id", "qid", "_id", "doc_id", "uid"),
    "question": ("question", "questions", "problem", "query", "prompt", "prompts", "input", "user_input", "request"),
    "messages": ("messages", "conversations"),
    "context": (
        "retrieved_contexts", "retrieval_context", "retrievalcontext", "context", "passage", "contexts", "passages",
    ),
    "choices": ("choices", "options"),
    "answers": (
        "answers", "possible_answers", "gold_answers", "gold_answer", "golden_answers", "gold", "ground_truth",
        "ground_truths", "correct_answer", "correct_answers", "reference_answer", "references", "reference",
        "expected_answer", "expected_output", "expectedoutput", "expected", "targets", "target", "answer", "answerkey",
        "aliases",
    ),
    "responses": ("responses", "samples", "generations", "completions", "outputs", "predictions"),
    "response": (
        "response", "generation", "completion", "output", "prediction", "model_answer", "model_response",
        "actual_output", "actualoutput",
    ),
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
_NUMBERED = re.compile(r"(?:response|sample|generation|completion|output|prediction)_?(\d+)")


@dataclass(frozen=True)
class Layout:
    """The column for each part, the numbered response columns of a wide table, and the columns left over.

    Beside the parts of `NAMES` there may be `aliases`, which adds to the gold, and `spare_context`, which stands in
    for an empty context.
    """

    parts: Mapping[str, str]
    numbered: tuple[str, ...]
    others: tuple[str, ...]


def plain(column: str) -> str:
    """A column's name without regard to case, spaces and hyphens."""
    return cells.canonical(str(column)).lower().replace(" ", "_").replace("-", "_")


def spelling_in(columns: Iterable[str], name: str) -> str | None:
    """How a table spells the column that a user has named."""
    matches = [column for column in columns if plain(column) == plain(name)]
    return name if name in matches else next(iter(matches), None)


def steps_of(path: str) -> list[str]:
    """The keys and positions of a dotted path, such as doc.choices.0 or doc.choices[0]."""
    return re.findall(r"[^.\[\]]+", path) or [path]


def follow(value: Any, steps: Sequence[str]) -> Any:
    """What a path leads to, or None. A key that meets a list is looked up in each of its items."""
    if not steps:
        return value
    value = cells.unnested(value)
    if isinstance(value, Mapping):
        key = steps[0] if steps[0] in value else spelling_in(value, steps[0])
        return follow(value.get(key), steps[1:])
    items = None if isinstance(value, str) else cells.listed(value)
    if items is None:
        return None
    if not re.fullmatch(r"-?\d+", steps[0]):
        return [follow(item, steps) for item in items]
    position = int(steps[0])
    return follow(items[position], steps[1:]) if -len(items) <= position < len(items) else None


def names_part(header: Sequence[str], parts: Sequence[str], given: Mapping[str, str]) -> bool:
    """Whether a row of cells is a header that has one of these parts."""
    wanted: list[str] = []
    for part in parts:
        wanted += [given[part], steps_of(given[part])[0]] if part in given else NAMES[part]
    return not set(map(plain, wanted)).isdisjoint(map(plain, header))


def layout(columns: Sequence[str], given: Mapping[str, str], served: str | None = None) -> Layout:
    """Recognise the usual names. The user's `given` names come first, and the `served` column is never the gold."""
    if unknown := given.keys() - NAMES.keys():
        raise InputError(f"--columns.{min(unknown)} is not a part. The parts are {', '.join(NAMES)}.")
    free = {plain(column): column for column in columns}
    parts = {part: free[plain(name)] for part, name in given.items() if plain(name) in free}
    for column in parts.values():
        free.pop(plain(column), None)
    for part, names in NAMES.items():
        found = [
            name for name in names if name in free and not (part == "answers" and served and name == plain(served))
        ]
        if found and part not in given:
            parts[part] = free.pop(found[0])
    numbered = _take_numbered(free, parts, given)
    _settle_gold(free, parts, given, has_replies=bool(numbered or parts.keys() & {"response", "responses"}))
    _settle_context(free, parts, given)
    return Layout(parts, numbered, tuple(free.values()))


def _take_numbered(free: dict[str, str], parts: dict[str, str], given: Mapping[str, str]) -> tuple[str, ...]:
    """The columns response_1, response_2 and so on, of which the first may lack its number."""
    numbered = sorted((int(match[1]), free.pop(match[0])) for match in map(_NUMBERED.fullmatch, list(free)) if match)
    if numbered and numbered[0][0] == 2 and "response" in parts and "response" not in given:
        numbered.insert(0, (1, parts.pop("response")))
    return tuple(column for _, column in numbered)


def _settle_gold(free: dict[str, str], parts: dict[str, str], given: Mapping[str, str], *, has_replies: bool) -> None:
    if "answers" not in parts:
        return
    gold = plain(parts["answers"])
    if "answers" not in given and gold in VAGUE and not parts.keys() & {"question", "messages"}:
        free[gold] = parts.pop("answers")  # where nothing is asked, a reference is a document and not an answer
    elif "answers" not in given and "answer" in free:
        if gold not in ("answers", "possible_answers") and not has_replies:
            parts["response"] = free.pop("answer")  # beside ground_truth, "answer" is the model's
    elif "aliases" in free:
        parts["aliases"] = free.pop("aliases")


def _settle_context(free: dict[str, str], parts: dict[str, str], given: Mapping[str, str]) -> None:
    if "context" in given:
        return
    if "supporting_facts" in free:
        parts.pop("context", None)  # HotpotQA is asked closed-book, as in the paper
    elif "context" in free:
        parts["spare_context"] = free.pop("context")  # DeepEval has what was retrieved, and what should have been
