from math import log

import pytest

from unghost.answers.interpreter import Interpreter
from unghost.corpus.records import Prompt, Record, Sample
from unghost.models.encoders.suite import EncoderSuite
from unghost.options import Encoders, Rules, Runtime
from unghost.signals.default_features import sample_features, token_features


def attempt_of(*samples, k=None):
    interpreter = Interpreter(Rules(), EncoderSuite(Encoders(), Runtime()), "rules")
    return interpreter.attempts([Record(Prompt("q", "Which city?"), (), samples)], k or len(samples))[0]


@pytest.mark.parametrize(
    ("texts", "odds"),
    [(["Lima"] * 3, 1 / 3), (["Lima", "Lima", "Cusco"], 1), (["Lima", "Cusco", "Quito"], 3), (["Lima"] * 30, 1 / 4)],
)
def test_dissent_is_the_bounded_log_odds_that_another_sample_disagrees(texts, odds):
    assert sample_features(attempt_of(*map(Sample, texts)))["dissent"] == pytest.approx(log(odds))


@pytest.mark.parametrize(("served", "odds"), [("Cusco", 3), ("It is Lima.", 1 / 3)])
def test_a_reply_served_apart_is_held_against_every_sample(served, odds):
    interpreter = Interpreter(Rules(), EncoderSuite(Encoders(), Runtime()), "rules")
    record = Record(Prompt("q", "Which city?"), (), (Sample("Lima"),) * 2, columns={"shown": served})
    [attempt] = interpreter.attempts([record], 3, "shown")
    assert sample_features(attempt)["dissent"] == pytest.approx(log(odds))


def test_lost_samples_are_no_evidence():
    assert sample_features(attempt_of(Sample("Lima"), k=3)) == {}


def test_an_abstention_has_no_features():
    attempt = attempt_of(*[Sample("I don't know.", logprobs=(-1.0,))] * 3)
    assert sample_features(attempt) == {}
    assert token_features(attempt) == {}


def test_entropies_take_the_place_of_log_probabilities():
    both = token_features(attempt_of(Sample("Lima", logprobs=(-0.8, -0.1), entropies=(0.2, 2.0))))
    assert both == pytest.approx({"has_entropy": 1, "entropy": log(2)})
    logprobs = token_features(attempt_of(Sample("Lima", logprobs=(-0.8, -0.1))))
    assert logprobs == pytest.approx({"has_surprise": 1, "surprise": log(2)})


def test_the_tokens_of_a_long_reply_count_for_little():
    assert token_features(attempt_of(Sample("Lima", logprobs=(-0.8,) * 80)))["has_surprise"] == pytest.approx(0.01)
