"""Guards of earlier formats, as today's documents. Their files are never rewritten."""

from collections.abc import Mapping
from typing import Any

from unghost.guard.spec import ANY_SYSTEM, SEVERAL_TURNS


def from_format_1(document: Mapping[str, Any]) -> dict[str, Any]:
    """Format 1 has at most one verifier, float32 encoders, and a threshold for questions that have every signal."""
    fitted = document["fitted_for"]
    verifiers = []
    if verifier := fitted["verifier"]:
        verifiers.append({"name": verifier["model"] or "verifier", "model": _model(verifier), "k": verifier["k"]})
    spec = {
        "model": _model(fitted),
        "k": fitted["k"],
        "served": fitted["served"],
        "rules": fitted["rules"],
        "encoders": fitted["encoders"],
        "encoder_dtype": "float32",
        "reading": {"reading": "1", "sameness": "1", "grading": "1", "reader": "rules"},
        "verifiers": verifiers,
        "had_passages": True,  # it is not recorded, and the weights must go on judging such rows
        "prompt_kinds": [SEVERAL_TURNS, ANY_SYSTEM] if fitted["conversations"] else [],
        "datasets": fitted["datasets"],
        "versions": fitted["versions"],
    }
    added: dict[str, Any] = {"features": {}, "may_lack": [], "warning": None, "default_weights": None, "trust": None}
    return {**document, **added, "fitted_for": spec}


def _model(record: Mapping[str, Any]) -> dict[str, Any]:
    return {"name": record["model"], "decoding": record["decoding"], "used": record.get("used")}
