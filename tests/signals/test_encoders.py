import pytest
from support.corpora import simulated

import unghost
from unghost.models.encoders import batches
from unghost.options import Encoders


def test_entailment_controls_run_and_a_second_audit_loads_no_model(monkeypatch):
    table = simulated(40)[0]
    table[0] |= {"answers": ["The film was a success."], "responses": ["The movie was successful."] * 3}
    options = {
        "signals": "semantic,semantic_entropy",
        "controls": "entailment,reassess",
        "reassess_embedder": Encoders().embedder,
    }
    first = unghost.audit(table, **options)
    reassessment = first.settings[0].controls["reassess"]
    assert first.settings[0].skipped == {}
    assert reassessment.before.ghosts - reassessment.after.ghosts == 1
    monkeypatch.setattr(batches, "load_model", lambda *_: pytest.fail("a model was loaded"))
    assert unghost.audit(table, **options).to_dict() == first.to_dict()


def test_entailment_as_the_main_rule():
    table = [
        {
            "question": "Why?",
            "answer": "rain",
            "responses": ["The film was a success.", "The movie was successful.", ""],
        }
    ]
    assert [unghost.grade(table, agree=rule)[0].state for rule in ("span", "entailment")] == ["flickering", "ghost"]
