import numpy as np
import pytest
from sklearn.linear_model import Ridge

from unghost.stats.ridge import SubsetRidge

RANDOM = np.random.default_rng(0)
FEATURES = RANDOM.normal(size=(60, 25))
LABELS = FEATURES[:, 0] + RANDOM.normal(size=60) > 0
GROUPS = RANDOM.integers(30, size=60)
WITH_BIAS = np.column_stack([FEATURES, np.ones(60)])


def scikit_learn(rows, mean):
    return Ridge(alpha=2.0, fit_intercept=False).fit(WITH_BIAS[rows], LABELS[rows] - mean)


@pytest.mark.parametrize("kept", [GROUPS >= 0, GROUPS % 4 > 0], ids=["all", "some"])
def test_a_subset_gives_the_weights_of_a_fit_on_it_alone(kept):
    dual, _ = SubsetRidge(FEATURES @ FEATURES.T, 2.0).fit(kept, LABELS, GROUPS)
    np.testing.assert_allclose(dual @ WITH_BIAS, scikit_learn(kept, LABELS[kept].mean()).coef_, atol=1e-9)


def test_held_out_predictions_equal_refitting_without_the_group():
    kept = GROUPS % 4 > 0
    _, held_out = SubsetRidge(FEATURES @ FEATURES.T, 2.0).fit(kept, LABELS, GROUPS)
    expected = [
        scikit_learn(kept & (GROUPS[row] != GROUPS), LABELS[kept].mean()).predict(WITH_BIAS[[row]])[0]
        for row in np.flatnonzero(kept)
    ]
    np.testing.assert_allclose(held_out[kept], expected, atol=1e-9)
