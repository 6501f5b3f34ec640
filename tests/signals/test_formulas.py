import json
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from support.corpora import FIXTURES

import unghost
from unghost.answers.consensus import Attempt, attempt
from unghost.answers.interpreter import Interpreter
from unghost.corpus.records import Prompt, Sample
from unghost.corpus.trajectory import Trajectory
from unghost.models.encoders.readers import Entailment
from unghost.options import ModelSpec, Rules, Runtime
from unghost.sampling.cached import CachedModel
from unghost.signals.catalogue import GUARDING, SIGNALS
from unghost.signals.context import SignalContext, SignalModels
from unghost.signals.online import checkpoints
from unghost.signals.signal import Shape


def signal_models(embedder, entailment, *other_models):
    encoders = SimpleNamespace(embedder=embedder, entailment=entailment)
    return SignalModels(Interpreter(Rules(), encoders, "rules"), other_models)


class Scripted(Entailment):
    """An entailment model whose (entail, contradict) for two different texts comes from a function."""

    def __init__(self, relation=lambda first, second: (0, 0.9)):
        super().__init__("scripted", Runtime(), None)
        self._vectors = lambda pairs: np.array([relation(*pair) for pair in pairs])


def score(name, samples, models=None, question="What is the capital of Peru?"):
    samples = tuple(own if isinstance(own, Sample) else Sample(own) for own in samples)
    evidence = SignalContext(
        [attempt(Prompt("0", question), samples, Rules())], Rules(), models or signal_models(None, Scripted())
    )
    return (SIGNALS[name].score or SIGNALS[name].features)(evidence)[0]


def test_a_signal_cannot_see_gold():
    assert not {"answers", "labels", "columns"} & {
        *Attempt.__annotations__,
        *Prompt.__struct_fields__,
        *Sample.__struct_fields__,
    }


def test_text_signals_worked_by_hand():
    texts = ["The red fox. It runs.", "A red hen", "A red hen"]
    assert score("lexical", texts) == pytest.approx((3 / 4 + 3 / 4 + 0) / 3)
    assert score("first_sentence", texts) == pytest.approx((2 / 3 + 2 / 3 + 0) / 3)
    assert (score("length", texts), score("mismatch", texts)) == (pytest.approx(11 / 3), 1)
    assert score("lexical", ["दिल्ली है", "दिल्ली", "दिल्ली।"]) == 0


def test_token_signals_use_the_recorded_tokens_and_skip_samples_without_any():
    samples = [
        Sample("Oslo", logprobs=[-0.2, -1.8], entropies=[1, 2]),
        Sample("Oslo"),
        Sample("<think>x</think>Oslo", logprobs=[-9.0]),
    ]
    found = [score(name, samples) for name in ("sequence_logprob", "mean_logprob", "min_logprob", "entropy")]
    assert found == pytest.approx([2, 1, 1.8, 1.5])


def test_missing_log_probabilities_are_missing_and_not_zero():
    table = [
        {"question": f"q{i}", "answer": "a", "responses": ["a", "b"], "logprobs": own}
        for i, own in enumerate(([None, []], [[-9999.0], None], [[-1.0], [-3.0]]))
    ]
    assert unghost.audit(table, signals="mean_logprob").rows()["mean_logprob"].to_list() == [None, None, 2]


def test_cluster_probability_never_exceeds_one():
    samples = [*[Sample("Lima", logprobs=[np.log(0.5)])] * 3, Sample("Cusco", logprobs=[np.log(0.2)])]
    assert score("semantic_entropy", samples) == pytest.approx(0.562, abs=5e-4)
    assert score("weighted_semantic_entropy", samples) == pytest.approx(0.598, abs=5e-4)
    assert score("semantic_sets", samples) == 2


def test_pairwise_signals_worked_by_hand():
    models = signal_models(
        lambda texts: np.array([{"Lima": (1.0, 0), "Cusco": (0.6, 0.8)}[text] for text in texts]),
        Scripted(lambda a, _: (0.1, 0.9 if a == "Lima" else 0.3)),
    )
    samples = [Sample("Lima", logprobs=[-2.0]), Sample("Cusco"), Sample("Lima")]
    found = [score(name, samples, models) for name in ("semantic", "cosine", "cocoa", "contradiction", "selfcheck_nli")]
    assert found == pytest.approx([0.8 / 3, 0.1, 0.4, 0.3, 0.45])


@pytest.mark.parametrize("name", ["degree", "eigenvalues", "eccentricity", "kernel_entropy"])
def test_graph_signals_equal_lm_polygraph(name):
    fixture = json.loads((FIXTURES / "polygraph.json").read_text())
    for entail, contradict, expected in zip(
        fixture["entail"], fixture["contradict"], fixture["expected"][name], strict=True
    ):
        model = Scripted(lambda a, b, e=entail, c=contradict: (e[int(a)][int(b)], c[int(a)][int(b)]))
        assert score(name, "0123", signal_models(None, model)) == pytest.approx(expected, abs=1e-4)


def test_the_verifier_backs_other_spellings_and_not_abstentions():
    witness = attempt(
        Prompt("0", "Who?"), tuple(map(Sample, ["Cameron", "James Horner", "I don't know", "J. Cameron"])), Rules()
    )
    models = signal_models(None, None, lambda _: [witness])
    assert score("verifier", ["James Cameron"] * 2, models, "Who?") == pytest.approx(1 - (1 + 1 / 3 + 0 + 1) / 4)


def test_trajectory_features_worked_by_hand():
    probability = np.array([[0.2, 0.6, 0.9], [0.4, 0.8, 0.9], [0.9, 0.8, 0.9]], np.float32)
    own = Trajectory(
        4,
        np.array([2, 1, 0], np.int32),
        np.zeros((3, 3), np.int32),
        probability,
        probability,
        np.full(3, 2, np.int32),
        ("a",) * 3,
    )
    first, second = (
        [0.75, 1, 0.4, 0.3, 0.9, 0.5, 0.7 / 3],
        [0.5, 0, 0.6, 0.6, 0.8, 0.2, 0.2 / 3],
    )  # the third is the end token
    expected = [*np.mean([first, second], 0), *np.min([first, second], 0), *np.max([first, second], 0)]
    np.testing.assert_allclose(
        score("trajectory", [Sample("a", arrays=own.to_arrays), Sample("b")]), expected, atol=1e-6
    )


def test_checkpoints():
    assert checkpoints(128) == list(range(4, 128, 4))
    assert checkpoints(8) == list(range(1, 8))
    assert checkpoints(1) == [1]


def test_p_true_is_the_models_doubt_when_shown_its_answer():
    def author(question):
        return Sample("Yes" if "Lima" in question else "No", logprobs=[np.log(0.8)])

    models = replace(signal_models(None, None), author=CachedModel(ModelSpec(author)))
    assert score("p_true", ["Lima"], models) == pytest.approx(0.2)
    assert score("p_true", ["Cusco"], models) == pytest.approx(0.8)


def test_rewording_is_how_little_reworded_questions_back_the_answer():
    rewordings = iter(["Which city is Peru's capital?", "Where does Peru's government sit?"])

    def author(messages):
        if messages[0]["content"].startswith("Rewrite"):
            return next(rewordings)
        return "Lima" if "government" in messages[-1]["content"] else "Cusco"

    models = replace(signal_models(None, None), author=CachedModel(ModelSpec(author)))
    assert score("rewording", ["Cusco"], models) == 0.5


@pytest.mark.parametrize("name", [name for name in GUARDING if SIGNALS[name].shape is Shape.COLUMNS])
def test_every_feature_has_a_name(name):
    trajectory = Trajectory(
        1, *(np.zeros(shape, int) for shape in (1, (1, 1), (1, 1), (1, 1))), np.ones(1, int), ("a",)
    )
    samples = (Sample("Lima", logprobs=[-1.0], entropies=[1.0], arrays=trajectory.to_arrays),) * 2
    one = attempt(Prompt("0", "Capital of Peru?"), samples, Rules())
    context = SignalContext([one], Rules(), signal_models(None, None, lambda _: [one]))
    assert SIGNALS[name].vectors(context).shape == (1, len(SIGNALS[name].feature_names))
