import numpy as np
import pytest
import torch
from support.corpora import simulated
from transformers import AutoModelForSequenceClassification, AutoTokenizer

import unghost
from unghost.models.encoders import networks
from unghost.models.encoders.readers import Embedder, Entailment
from unghost.options import Runtime

OPTIONS = Runtime(encoder_batch=600)


@pytest.fixture(scope="module")
def entailment(tmp_path_factory):
    return Entailment(OPTIONS.nli, OPTIONS, tmp_path_factory.mktemp("cache"))


def test_embedding_distances_are_the_published_ones():
    first, contradiction, year = Embedder(OPTIONS.embedder, OPTIONS, None)(
        ["The bridge opened in 1932.", "The bridge opened in 1937.", "1932"]
    )
    assert [1 - first @ contradiction, 1 - first @ year] == pytest.approx([0.11, 0.43], abs=0.006)


def test_entailment_equals_the_stock_model_for_short_and_long_pairs(entailment):
    pairs = [("Lima", "Cusco"), ("It is Lima.", "Lima"), ("He sailed far away. " * 40, "He stayed at home, " * 25)]
    tokenizer, model = (
        AutoTokenizer.from_pretrained(OPTIONS.nli),
        AutoModelForSequenceClassification.from_pretrained(OPTIONS.nli),
    )
    with torch.inference_mode():
        expected = torch.cat([model(**tokenizer(*pair, return_tensors="pt")).logits.softmax(-1) for pair in pairs])
    np.testing.assert_allclose(
        entailment(pairs),
        expected[:, [model.config.label2id["entailment"], model.config.label2id["contradiction"]]],
        atol=1e-4,
    )


def test_neutral_answers_do_not_merge_and_calls_do_not_affect_each_other(entailment):
    pairs = [("She is a painter.", "She is a Norwegian."), ("The capital is Lima.", "Lima is the capital.")]
    assert entailment.mutual(pairs) == [False, True]
    assert entailment.mutual([pair[::-1] for pair in pairs[::-1]]) == [True, False]


def test_long_answers_are_cut_counted_and_batched_within_bounds(entailment):
    shapes, texts = [], [f"Reply {i} " + "goes on and on " * 150 for i in range(2)]
    with entailment._network._model.register_forward_pre_hook(
        lambda _, __, named: shapes.append(named["input_ids"].shape), with_kwargs=True
    ):
        entailment([(texts[0], texts[1]), (texts[1], texts[0])] * 150)
    assert (shapes, len(entailment.truncated)) == ([(1, 512)] * 2, 2)


def test_unnamed_labels_are_refused(tmp_path):
    (tmp_path / "config.json").write_text('{"id2label": {"0": "LABEL_0", "1": "LABEL_1"}}')
    with pytest.raises(unghost.ModelError, match="label_0"):
        Entailment(str(tmp_path), OPTIONS, None)([("a", "b")])


def test_entailment_controls_run_and_a_second_audit_loads_no_model(monkeypatch):
    table = simulated(40)[0]
    table[0] |= {"answers": ["The film was a success."], "responses": ["The movie was successful."] * 3}
    options = {
        "signals": "semantic,semantic_entropy",
        "controls": "entailment,reassess",
        "reassess_embedder": OPTIONS.embedder,
    }
    first = unghost.audit(table, **options)
    before, after = first.settings[0].controls[1].rows
    assert (first.settings[0].skipped, before["ghosts"] - after["ghosts"]) == ({}, 1)
    monkeypatch.setattr(networks, "load_model", lambda *_: pytest.fail("a model was loaded"))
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
