"""One question as the data of a card, which `templates/cards.js` draws."""

from collections.abc import Sequence

import numpy as np

from unghost.analysis.audit import Setting
from unghost.analysis.study import Study
from unghost.answers.grade import WRONG
from unghost.answers.reading import Reading
from unghost.answers.state import state
from unghost.corpus.records import Prompt
from unghost.guard.verdict import Checked
from unghost.report.cells import risk_text
from unghost.verifiers.protocol import Evidence

type Card = dict[str, object]

LONGEST_TEXT = 50_000


def prompt_card(prompt: Prompt) -> Card:
    return {
        "id": prompt.id,
        "question": _cut(prompt.question),
        "passages": [_cut(passage) for passage in prompt.passages],
        "turns": [_cut(f"{turn['role']}: {turn['content']}") for turn in prompt.turns[:-1]],
    }


def question_card(settings: Sequence[Setting], row: int) -> Card:
    """A question of one setting, or of two whose questions are in step."""
    first = settings[0]
    card = prompt_card(first.study.attempts[row].prompt)
    checked = first.checks[row] if first.checks else None
    card["sides"] = [_side(setting.study, row, checked.answer if checked else None) for setting in settings]
    card["scores"] = {
        name: float(f"{scores[row]:.6g}") for name, scores in first.scores.items() if np.isfinite(scores[row])
    }
    if checked:
        card["check"] = verdict(checked, with_reply=bool(checked.claims))
    return card


def verdict(checked: Checked, *, with_reply: bool) -> Card:
    claims = sorted(checked.claims or (), key=lambda claim: claim.start)
    return {
        "status": checked.status,
        "flagged": checked.flagged,
        "risk": None if checked.risk is None else risk_text(checked.risk),
        "reason": checked.reason,
        "drivers": {name: round(share, 2) for name, share in checked.drivers.items()},
        "evidence": _evidence(checked.evidence),
        "reply": _around_claims(checked) if with_reply else None,
        "claims": [
            {
                "text": _cut(claim.text),
                "risk": risk_text(claim.risk),
                "flagged": claim.flagged,
                "evidence": _evidence(claim.evidence),
            }
            for claim in claims
        ],
    }


def _side(study: Study, row: int, checked_answer: str | None) -> Card:
    """A one-sample guard checks the first sample, whichever the study would serve."""
    attempt = study.attempts[row]
    served = attempt.served
    if checked_answer != attempt.answer and checked_answer in attempt.responses:
        served = attempt.responses.index(checked_answer)
    judged = study.verdicts[row]
    clusters = list(dict.fromkeys(attempt.clusters))
    copies: dict[tuple[object, ...], list[int]] = {}
    for position, alike in enumerate(zip(attempt.responses, attempt.statuses, judged.grades, strict=True)):
        copies.setdefault(alike, []).append(position)
    readings = attempt.readings
    replies = []
    for samples in copies.values():
        first = samples[0]
        reply = _reply(attempt.responses[first], readings[first]) | {
            "samples": samples,
            "cluster": clusters.index(attempt.clusters[first]) + 1,
            "status": attempt.statuses[first].value,
            "correct": judged.grades[first].correct,
            "alias": judged.grades[first].alias,
            "served": served in samples,
        }
        replies.append(reply)
    if attempt.served is None and attempt.answer is not None:
        apart: Card = {"samples": [], "status": "answered", "correct": judged.served_correct, "served": True}
        replies.append(_reply(attempt.answer, attempt.reading) | apart)
    state_if_wrong, _ = state(attempt, [WRONG] * len(judged.grades), study.rules)
    return {
        "state": judged.state.value,
        "k": len(attempt.samples),
        "stateIfWrong": state_if_wrong.value,
        "reason": judged.reason,
        "gold": [_cut(alias) for alias in study.records[row].answers],
        "replies": sorted(replies, key=lambda reply: not reply["served"]),
    }


def _reply(text: str, reading: Reading | None) -> Card:
    """`parts` are the text before the final answer, that answer, and the text after it."""
    parts = [text, "", ""]
    if reading and reading.answer is not None and reading.text == text:
        parts = [text[: reading.start], text[reading.start : reading.end], text[reading.end :]]
    return {"parts": [_cut(part) for part in parts], "cut": any(len(part) > LONGEST_TEXT for part in parts)}


def _around_claims(checked: Checked) -> list[tuple[str, int | None]]:
    """The reply in pieces, each with the number of the claim that it is. JavaScript counts characters differently."""
    reply = checked.answer or ""
    pieces: list[tuple[str, int | None]] = []
    done = 0
    for number, claim in enumerate(sorted(checked.claims or (), key=lambda claim: claim.start)):
        start = max(claim.start, done)
        end = max(claim.end, done)
        pieces += [(reply[done:start], None), (reply[start:end], number)]
        done = end
    pieces.append((reply[done:], None))
    return [(_cut(text), number) for text, number in pieces if text]


def _evidence(evidence: Sequence[Evidence]) -> list[Card]:
    return [item.to_dict() | {"quote": item.quote and _cut(item.quote)} for item in evidence]


def _cut(text: str) -> str:
    if len(text) <= LONGEST_TEXT:
        return text
    return f"{text[:LONGEST_TEXT]} [{len(text) - LONGEST_TEXT:,} more characters are left out]"
