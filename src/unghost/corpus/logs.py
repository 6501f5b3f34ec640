"""Other tools' output, rewritten as plain rows: lm-eval, Inspect, uqlm and OpenAI batch results."""

import re
from collections.abc import Mapping
from itertools import chain
from typing import Any

from unghost.corpus import cells
from unghost.corpus.completions import from_completion, from_error
from unghost.corpus.layout import layout
from unghost.corpus.records import Record, Sample
from unghost.corpus.tables import Row, Rows
from unghost.errors import InputError


def plain_rows(name: str, rows: Rows, questions: Mapping[str, Record]) -> Rows:
    """Recognise the tool from the first row. A plain table passes through."""
    first = next(rows, None)
    if first is None:
        return
    keys, rows = first[1].keys(), chain([first], rows)
    if {"resps", "doc"} <= keys:
        tool, converted = "lm-eval", _lm_eval(rows)
    elif {"eval", "samples"} <= keys:
        tool, converted = "Inspect", _inspect(first[1])
    elif {"custom_id", "response"} <= keys:
        tool, converted = "batch", _batch(name, rows, questions)
    elif "sampled_responses" in keys:
        tool, converted = "uqlm", _uqlm(rows)
    else:
        yield from rows
        return
    try:
        yield from converted
    except InputError:
        raise
    except (LookupError, TypeError, AttributeError, ValueError) as error:
        raise InputError(f"{name} looks like {tool} output, but a row is incomplete ({error!r})") from None


def batch_samples(row: Row) -> list[Sample]:
    """The samples in one line of batch output. A null `error` does not mean that the request succeeded."""
    response = row.get("response") or {}
    body = response.get("body", response)
    if row.get("error") or not 200 <= response.get("status_code", 200) < 300:
        return [from_error(row.get("error") or body)]
    return from_completion(body)


def _lm_eval(rows: Rows) -> Rows:
    seen = set()
    for number, row in rows:
        if row["doc_id"] not in seen:  # there is one line for each filter
            seen.add(row["doc_id"])
            doc, responses = row["doc"], row["resps"][0]
            if not all(isinstance(response, str) for response in responses) or len(row["resps"]) > 1:
                raise InputError(
                    "this lm-eval log holds likelihoods, not generations. Use a generate_until task with repeats."
                )
            parts = layout(list(doc), {}).parts
            gold = doc[parts["answers"]] if "answers" in parts else None
            aliased = isinstance(gold, dict | list)  # otherwise `target` is better: it is the answer after processing
            yield (
                number,
                {
                    "id": row["doc_id"],
                    "question": doc[parts["question"]]
                    if "question" in parts
                    else row["arguments"]["gen_args_0"]["arg_0"],
                    "answers": gold if aliased else row["target"],
                    "responses": responses,
                },
            )


def _inspect(log: Row) -> Rows:
    for number, sample in enumerate(log["samples"], 1):
        output, attachments = sample.get("output") or {}, sample.get("attachments") or {}
        drawn = from_error(sample["error"]) if sample.get("error") else from_completion(output)[0]
        text = attachments.get(drawn.text.removeprefix("attachment://"), drawn.text)
        yield (
            number,
            {
                **{
                    key: value
                    for key, value in (sample.get("metadata") or {}).items()
                    if key not in ("response", "responses")
                },
                "question_id": sample["id"],
                "sample": sample["epoch"],
                "question": sample["input"],
                "answers": sample["target"],
                "response": drawn._replace(text=text),
                "model": log["eval"]["model"],
                "dataset": log["eval"]["task"],
            },
        )


def _uqlm(rows: Rows) -> Rows:
    """The K answers are the main response and the sampled ones. Scores stay as they are: higher is more confident."""
    for number, row in rows:
        own: dict[str, Any] = {key: value for key, value in row.items() if "logprob" not in key}
        main = [row[key] for key in ("response", "responses") if key in row][:1]
        own["responses"] = [*main, *(cells.listed(own.pop("sampled_responses")) or ())]
        if "logprob" in row and "sampled_logprob" in row:
            own["logprobs"] = [row["logprob"], *(cells.listed(row["sampled_logprob"]) or ())]
        yield number, own


def _batch(name: str, rows: Rows, questions: Mapping[str, Record]) -> Rows:
    if not questions:
        raise InputError(f"{name} is batch output, which holds no questions. Add --questions FILE.")
    answered = set()
    for number, row in rows:
        custom = str(row["custom_id"])
        cuts = [len(custom), *reversed([mark.start() for mark in re.finditer(r"[-_:#/|.]", custom)])]
        cut = next((cut for cut in cuts if custom[:cut] in questions), None)
        if cut is None:
            raise InputError(f"{name}, row {number}: the custom_id {custom!r} starts with no question's id")
        position = re.search(r"\d+", custom[cut:])
        answered.add(custom[:cut])
        for choice, sample in enumerate(batch_samples(row)):
            index = int(position[0]) if position else 0
            yield number, _joined(questions[custom[:cut]], sample, index + choice / 1000)
    for id in questions.keys() - answered:
        yield 0, _joined(questions[id], None, 0)


def _joined(question: Record, sample: Sample | None, position: float) -> Row:
    return {"id": question.prompt.id, "question": question.prompt.question, "response": sample, "sample": position}
