import numpy as np
from sklearn.linear_model import Ridge

from unghost.stats.ridge import lower_gram, ridge

RANDOM = np.random.default_rng(0)
FEATURES = RANDOM.normal(size=(60, 25))
LABELS = FEATURES[:, 0] + RANDOM.normal(size=60) > 0
GROUPS = RANDOM.integers(30, size=60)
WITH_BIAS = np.column_stack([FEATURES / 5, np.ones(60)])


def scikit_learn(rows):
    return Ridge(alpha=2.0, fit_intercept=False).fit(WITH_BIAS[rows], LABELS[rows] - LABELS.mean())


def test_the_gram_matrix_is_the_mean_product_of_two_rows():
    np.testing.assert_allclose(lower_gram(FEATURES), np.tril(FEATURES @ FEATURES.T / 25), atol=1e-12)


def test_the_weights_equal_those_of_scikit_learn():
    dual, _ = ridge(lower_gram(FEATURES), LABELS, GROUPS, 2.0)
    np.testing.assert_allclose(dual @ WITH_BIAS, scikit_learn(GROUPS >= 0).coef_, atol=1e-9)


def test_held_out_predictions_equal_refitting_without_the_group():
    _, held_out = ridge(lower_gram(FEATURES), LABELS, GROUPS, 2.0)
    expected = [scikit_learn(GROUPS[row] != GROUPS).predict(WITH_BIAS[[row]])[0] for row in range(60)]
    np.testing.assert_allclose(held_out, expected, atol=1e-9)
