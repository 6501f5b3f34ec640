"""Other tools' output, rewritten as plain rows, and the values that dotted paths name."""

import re
from collections.abc import Callable, Collection, Mapping
from itertools import chain
from string import ascii_uppercase
from typing import Any, NamedTuple

from unghost.corpus import cells
from unghost.corpus.completions import from_completion, from_error
from unghost.corpus.layout import NAMES, follow, layout, plain, spelling_in, steps_of
from unghost.corpus.records import Record, Row, Rows, Sample
from unghost.errors import InputError
from unghost.options import MAX_K

_PART_NAMES = frozenset(chain.from_iterable(NAMES.values()))
_GOLD_ASSERTIONS = ("equals", "contains", "icontains", "contains-any", "icontains-any")


class _Tool(NamedTuple):
    """`entries` splits or thins the file's rows, and `rewrite` makes a plain row of each entry."""

    name: str
    rewrite: Callable[[Row], Row] = dict
    entries: Callable[[Rows], Rows] = iter


def plain_rows(name: str, rows: Rows, questions: Mapping[str, Record] | None, named: Collection[str]) -> Rows:
    """Recognise the tool from the first row. `named` are the columns and dotted paths that the user has given.

    `questions` are those that batch output answers, by id. None means that the rows are read as questions.
    """
    first = next(rows, None)
    if first is None:
        return iter(())
    rows = chain([first], rows)
    tool = _tool_of(first[1], name, questions)
    paths = [path for path in named if len(steps_of(path)) > 1 and spelling_in(first[1], path) is None]
    if tool is None and not paths:
        return rows
    return _rewritten(name, rows, tool or _Tool("a table"), paths)


def batch_samples(row: Row) -> list[Sample]:
    """The samples in one line of batch output. A null `error` does not mean that the request succeeded."""
    response = row.get("response") or {}
    body = response.get("body", response)
    if row.get("error") or not 200 <= response.get("status_code", 200) < 300:
        return [from_error(row.get("error") or body)]
    return from_completion(body)


def _tool_of(row: Row, name: str, questions: Mapping[str, Record] | None) -> _Tool | None:
    keys = row.keys()
    if {"resps", "doc"} <= keys:
        return _Tool("lm-eval", _lm_eval, _first_filter)
    if {"eval", "samples"} <= keys:
        return _Tool("Inspect", _inspect, _inspect_samples)
    if {"doc", "model_response"} <= keys and isinstance(row["doc"], dict):
        return _Tool("lighteval", _lighteval)
    if {"provider", "prompt", "vars"} <= keys and isinstance(row["prompt"], dict):
        return _Tool("promptfoo", _promptfoo)
    if _request_in(row) is not None:
        return _Tool("a log of requests", _exchange)
    if {"custom_id", "response"} <= keys:
        return _Tool("batch", entries=lambda rows: _batch(name, rows, questions or {}))
    if "sampled_responses" in keys:
        return _Tool("uqlm", _uqlm)
    if keys == {"question", "answer", "contexts"} and questions is not None:
        return _Tool("Ragas", lambda row: {"response" if key == "answer" else key: row[key] for key in row})
    return None


def _rewritten(name: str, rows: Rows, tool: _Tool, paths: Collection[str]) -> Rows:
    unseen = {path: steps_of(path) for path in paths}
    steps = dict(unseen)
    try:
        for number, entry in tool.entries(rows):
            row = dict(tool.rewrite(entry))
            for path in paths:
                root = steps[path][0]
                if isinstance(cells.unnested(row.get(root)), dict) and plain(root) in _PART_NAMES:
                    del row[root]  # an object named "response" is not itself the reply
                row[path] = follow(entry, steps[path])
                if row[path] is not None:
                    unseen.pop(path, None)
            yield number, row
    except InputError:
        raise
    except (LookupError, TypeError, AttributeError, ValueError) as error:
        raise InputError(f"{name} looks like {tool.name} output, but a row is incomplete ({error!r})") from None
    if unseen:
        raise InputError(f"no row of {name} has anything at {min(unseen)!r}. Check that path.")


def _request_in(row: Row) -> Row | None:
    """A chat request, under `request` or beside its completion in the row itself."""
    request = cells.unnested(row.get("request"))
    if isinstance(request, dict):
        body = cells.unnested(request.get("body", request))
        return body if isinstance(body, dict) and "messages" in body else None
    if "messages" in row and follow(row, ["response", "choices", "0", "message"]) is not None:
        return row
    return None


def _exchange(row: Row) -> Row:
    """An OpenAI chat request with its completion."""
    request = _request_in(row)
    if request is None:
        return row
    rewritten = {key: value for key, value in row.items() if key not in ("request", "response")}
    rewritten["messages"] = request["messages"]
    rewritten["model"] = row.get("model") or request.get("model")
    response = cells.unnested(row.get("response"))
    if isinstance(response, str):
        return rewritten | {"response": response}
    samples = batch_samples({"response": response, "error": row.get("error")})
    return rewritten | ({"response": samples[0]} if len(samples) == 1 else {"responses": samples})


def _first_filter(rows: Rows) -> Rows:
    """lm-eval writes each question once for each filter."""
    seen = set()
    for number, row in rows:
        if row.get("doc_id") not in seen:
            seen.add(row.get("doc_id"))
            yield number, row


def _lm_eval(row: Row) -> Row:
    responses = row["resps"][0]
    if not all(isinstance(response, str) for response in responses) or len(row["resps"]) > 1:
        raise InputError("this lm-eval log holds likelihoods, not generations. Use a generate_until task with repeats.")
    doc = {part: row["doc"][column] for part, column in layout(list(row["doc"]), {}).parts.items()}
    gold = doc.get("answers")
    if not isinstance(gold, dict | list) and str(gold) != row["target"]:
        gold = row["target"]  # the answer after processing, though always as text
    rewritten = {
        "id": row["doc_id"],
        "question": doc["question"] if "question" in doc else row["arguments"]["gen_args_0"]["arg_0"],
        "answers": gold,
        "responses": responses,
    }
    if "choices" in doc:
        rewritten["choices"] = doc["choices"]
    return rewritten


def _inspect_samples(logs: Rows) -> Rows:
    for _, log in logs:
        for number, sample in enumerate(log["samples"], 1):
            yield number, sample | {"eval": log["eval"]}


def _inspect(sample: Row) -> Row:
    drawn = from_error(sample["error"]) if sample.get("error") else from_completion(sample.get("output") or {})[0]
    attachments = sample.get("attachments") or {}
    text = attachments.get(drawn.text.removeprefix("attachment://"), drawn.text)
    metadata = {key: value for key, value in (sample.get("metadata") or {}).items() if key != "responses"}
    if sample.get("choices"):
        metadata["choices"] = sample["choices"]
    return metadata | {
        "question_id": sample["id"],
        "sample": sample["epoch"],
        "question": sample["input"],
        "answers": sample["target"],
        "response": drawn._replace(text=text),
        "model": sample["eval"]["model"],
        "dataset": sample["eval"]["task"],
    }


def _lighteval(row: Row) -> Row:
    """`choices` holds a task's options, or their letters, or for a task with no options its gold answers."""
    doc = row["doc"]
    choices = [str(choice).strip() for choice in cells.listed(doc.get("choices")) or ()]
    gold = cells.listed(doc.get("gold_index"))
    if gold is None:
        gold = [doc["gold_index"]] if choices else []
    rewritten = {
        "id": doc.get("id"),
        "question": doc["query"],
        "responses": row["model_response"]["text"],
        "dataset": doc.get("task_name"),
        "metric": row.get("metric"),
    }
    if len(gold) == len(choices) or choices == list(ascii_uppercase[: len(choices)]):
        return rewritten | {"answers": [choices[index] for index in gold]}
    return rewritten | {"choices": choices, "answers": [ascii_uppercase[index] for index in gold]}


def _promptfoo(result: Row) -> Row:
    """The test's variables are the columns, and the gold is what it asserts that the output equals or contains."""
    row = dict(result["vars"] or {})
    parts = layout(list(row), {}).parts
    if "question" not in parts:
        prompt = cells.unnested(result["prompt"]["raw"])
        row["question"] = prompt if isinstance(prompt, list) else result["prompt"]["raw"]
    if "answers" not in parts:
        checks = follow(result, ["testCase", "assert"]) or []
        row["answers"] = [check["value"] for check in checks if check.get("type") in _GOLD_ASSERTIONS]
    response = result.get("response") or {}
    row["response"] = response.get("output")
    row["model"] = result["provider"].get("label") or result["provider"]["id"]
    return row | {key: result[key] for key in ("success", "score", "promptIdx") if key in result}


def _uqlm(row: Row) -> Row:
    """The K answers are the main response and the sampled ones. Scores stay as they are: higher is more confident."""
    rewritten: dict[str, Any] = {key: value for key, value in row.items() if "logprob" not in key}
    main = [row[key] for key in ("response", "responses") if key in row][:1]
    rewritten["responses"] = [*main, *(cells.listed(rewritten.pop("sampled_responses")) or ())]
    if "logprob" in row and "sampled_logprob" in row:
        rewritten["logprobs"] = [row["logprob"], *(cells.listed(row["sampled_logprob"]) or ())]
    return rewritten


def _batch(name: str, rows: Rows, questions: Mapping[str, Record]) -> Rows:
    if not questions:
        raise InputError(f"{name} is batch output, which holds no questions. Add --questions FILE.")
    unanswered = dict(questions)
    for number, row in rows:
        custom_id = str(row["custom_id"])
        ends = [len(custom_id), *reversed([mark.start() for mark in re.finditer(r"[-_:#/|.]", custom_id)])]
        id = next((custom_id[:end] for end in ends if custom_id[:end] in questions), None)
        if id is None:
            raise InputError(f"{name}, row {number}: the custom_id {custom_id!r} starts with no question's id")
        unanswered.pop(id, None)
        request = re.search(r"\d+", custom_id.removeprefix(id))
        first_position = MAX_K * int(request[0]) if request else 0
        for position, sample in enumerate(batch_samples(row), first_position):
            yield number, _batch_row(questions[id], sample, position)
    for question in unanswered.values():
        yield 0, _batch_row(question, None, 0)


def _batch_row(question: Record, sample: Sample | None, position: int) -> Row:
    prompt = question.prompt
    return {
        "id": prompt.id,
        "question": prompt.question,
        "context": prompt.passages,
        "messages": prompt.turns,
        "response": sample,
        "sample": position,
    }
