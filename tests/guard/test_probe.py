import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from unghost.guard import probe as probe_module
from unghost.guard.probe import Probes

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
