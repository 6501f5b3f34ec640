import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import scale

from unghost.guard import probe as probe_module
from unghost.guard.probe import Probes
from unghost.signals.signal import complete

ROWS = np.arange(300)


@pytest.fixture
def labels():
    return np.random.default_rng(0).random(300) < 0.5


@pytest.fixture
def noise():
    return np.random.default_rng(1).normal(size=(300, 3, 200)).astype(np.float32)


@pytest.fixture
def states(noise, labels):
    """Only the middle layer knows the label."""
    noise[:, 1, :20] += 0.7 * labels[:, None]
    return noise


def test_the_probe_finds_its_layer(states, labels):
    probe, _ = Probes(states, labels, ROWS).fit(ROWS)
    assert probe.weights.reshape(3, -1).any(1).tolist() == [False, True, False]


def test_the_probe_ranks_rows_that_it_never_saw(states, labels):
    probe, _ = Probes(states, labels, ROWS).fit(ROWS[:200])
    assert roc_auc_score(labels[200:], probe(states[200:].reshape(100, -1))) > 0.85


def test_the_units_of_the_states_change_no_score(states, labels):
    rescaled = states * np.linspace(0.1, 30, 200, dtype=np.float32) + 50
    first, _ = Probes(states, labels, ROWS).fit(ROWS[:200])
    second, _ = Probes(rescaled, labels, ROWS).fit(ROWS[:200])
    np.testing.assert_allclose(first(states.reshape(300, -1)), second(rescaled.reshape(300, -1)), atol=1e-3)


def test_a_copy_of_a_row_does_not_leak_into_its_held_out_score(noise, labels):
    twice = np.tile(ROWS, 2)
    _, held_out = Probes(noise[twice], labels[twice], twice).fit(np.arange(600))
    assert roc_auc_score(labels[twice], held_out) < 0.62


def test_labels_outside_the_training_rows_change_nothing(states, labels):
    flipped = np.where(ROWS < 200, labels, ~labels)
    first, _ = Probes(states, labels, ROWS).fit(ROWS[:200])
    second, _ = Probes(states, flipped, ROWS).fit(ROWS[:200])
    np.testing.assert_array_equal(first.weights, second.weights)


def test_rows_past_the_limit_are_scored_too(states, labels, monkeypatch):
    monkeypatch.setattr(probe_module, "MOST_ROWS", 150)
    monkeypatch.setattr(probe_module, "_CHOOSING_ROWS", 120)
    rows = ROWS[::-1][:250]
    _, held_out = Probes(states, labels, ROWS).fit(rows)
    assert roc_auc_score(labels[rows], held_out) > 0.8


@pytest.mark.parametrize("layers", [[1], [0, 1, 2]], ids=["one layer", "every layer"])
def test_a_subset_gives_the_scores_of_scikit_learn_fitted_on_it_alone(noise, labels, layers):
    noise[:, layers, :20] += 0.7 / len(layers) ** 0.7 * labels[:, None, None]
    rows = ROWS[ROWS % 4 > 0][::-1]
    probe, _ = Probes(noise, labels, ROWS).fit(rows)
    features = scale(noise[:, layers].reshape(300, -1).astype(float)) / np.sqrt(200 * len(layers))
    with_bias = np.column_stack([features, np.ones(300)])
    expected = Ridge(alpha=2.0, fit_intercept=False).fit(with_bias[rows], labels[rows] - labels[rows].mean())
    np.testing.assert_allclose(probe(noise.reshape(300, -1)), expected.predict(with_bias), atol=1e-4)


def test_separate_rows_in_half_precision_give_the_probe_of_one_array_in_full(states, labels):
    half = states.astype(np.float16)
    first, _ = Probes(list(half), labels, ROWS).fit(ROWS)
    second, _ = Probes(half.astype(np.float32), labels, ROWS).fit(ROWS)
    np.testing.assert_array_equal(first.weights, second.weights)


def test_every_half_precision_value_is_complete_only_if_it_is_finite():
    every = np.arange(2**16, dtype=np.uint16).view(np.float16)
    beside_others = np.column_stack([every, np.full_like(every, -1), np.full_like(every, 1)])
    np.testing.assert_array_equal(complete(beside_others), np.isfinite(every))
