import numpy as np
import pytest
from scipy import stats
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from unghost.analysis.detectability import Classes, detectability
from unghost.options import Statistics
from unghost.stats import calibration, estimate, folds, hypothesis, linear


@pytest.mark.parametrize("levels", [None, 3], ids=["continuous", "tied"])
def test_intervals_cover_at_about_95_percent(levels):
    random = np.random.default_rng(0)
    of = np.repeat([0, 1, 2], [200, 100, 100])
    shifts = np.array([0, 0.4, 1.4])
    cuts = [0, 1]
    if levels:
        mass = [np.diff(stats.norm.cdf([-np.inf, *cuts, np.inf], shift)) for shift in shifts]
        truth = [errors @ (np.cumsum(mass[0]) - mass[0] / 2) for errors in mass[1:]]
    else:
        truth = stats.norm.cdf(shifts[1:] / np.sqrt(2))
    hits = []
    for seed in range(300):
        scores = random.normal(shifts[of])
        scores = np.digitize(scores, cuts).astype(float) if levels else scores
        found = detectability(
            scores, Classes(of, np.ones(400), np.zeros(400, int)), Statistics(resamples=400, seed=seed)
        )
        pairs = (found.ghost_auc, truth[0]), (found.gap, truth[1] - truth[0])
        hits.append([figure.low <= value <= figure.high for figure, value in pairs])
    assert np.mean(hits, axis=0) == pytest.approx([0.95, 0.95], abs=0.035)


@pytest.mark.parametrize("repeats", [1, 30])
def test_permutation_p_is_near_scipy(repeats):
    random = np.random.default_rng(1)
    values = random.integers(4, size=12 * repeats) / 4
    group = np.arange(len(values)) < len(values) // 2
    expected = stats.permutation_test(
        (values[group], values[~group]),
        lambda a, b, axis: np.abs(a.mean(axis) - b.mean(axis)),
        alternative="greater",
        rng=0,
    )
    assert hypothesis.permutation_p(values, group, 20000, 0) == pytest.approx(expected.pvalue, abs=0.02)


def test_permutation_p_is_never_zero():
    assert hypothesis.permutation_p(np.arange(100.0), np.arange(100) < 50, 2000, 0) == 1 / 2001


def test_mcnemar_is_the_exact_binomial_test():
    assert hypothesis.mcnemar_p(3, 9) == pytest.approx(stats.binomtest(3, 12).pvalue)
    assert hypothesis.mcnemar_p(0, 0) == 1


def test_holm_on_paper():
    assert hypothesis.holm([0.04, 0.01, 0.03]) == pytest.approx([0.06, 0.03, 0.06])


def test_a_share_has_the_wilson_interval():
    wilson = stats.binomtest(7, 20).proportion_ci(method="wilson")
    ours = estimate.share(7, 20, "")
    assert (ours.low, ours.high) == pytest.approx(tuple(wilson))


def test_calibration_error_on_paper():
    # Two bins of two: |0.9 - 0.5| and |0.1 - 0|.
    assert calibration.calibration_error(
        np.array([0.9, 0.9, 0.1, 0.1]), np.array([True, False, False, False])
    ) == pytest.approx(0.25)


@pytest.mark.parametrize("n", [29, 60, 400])
@pytest.mark.parametrize("levels", [None, 7])
def test_the_threshold_keeps_its_promise(n, levels):
    random = np.random.default_rng(0)
    rates = []
    for _ in range(2000):
        scores = random.random(n) if levels is None else np.ceil(random.random(n) * levels) / levels
        rates.append(1 - calibration.promised_threshold(scores, 0.1))
    broken = np.mean(np.array(rates) > 0.1)
    assert broken <= 0.062
    assert levels or broken > 0.005  # and it is not kept by flagging nothing


def test_too_few_negatives_cannot_promise():
    with pytest.raises(ValueError, match="29 negatives"):
        calibration.promised_threshold(np.arange(28.0), 0.1)


def test_folds_keep_groups_whole_and_score_each_row_once():
    random = np.random.default_rng(0)
    groups = random.integers(40, size=120)
    labels = random.random(120) < 0.3

    def learner(train, test):
        assert not set(groups[train]) & set(groups[test])
        return test.astype(float)

    np.testing.assert_array_equal(folds.out_of_fold(learner, labels, groups, shuffles=3), np.arange(120))


def test_logistic_equals_a_scikit_learn_pipeline():
    random = np.random.default_rng(0)
    features = random.normal(size=(200, 4)) * [1, 50, 0.1, 0] + 3
    labels = features[:, 0] + random.normal(size=200) > 3
    expected = (
        make_pipeline(StandardScaler(), LogisticRegression(alpha=1 / 0.2, tol=1e-8))
        .fit(features, labels)
        .predict_proba(features)
    )
    np.testing.assert_allclose(
        linear.sigmoid(linear.logistic(features, labels, 0.2)(features)), expected[:, 1], atol=1e-3
    )


@pytest.mark.parametrize("c", [0.05, 1.0, 10.0])
@pytest.mark.parametrize("noise", [0.0, 1.0], ids=["separable", "overlapping"])
def test_weighted_logistic_equals_scikit_learn_on_rare_labels_and_long_tails(c, noise):
    random = np.random.default_rng(1)
    features = random.standard_cauchy(size=(300, 3))[:, [0, 1, 2, 0]]
    labels = features[:, 0] + noise * random.normal(size=300) > 8
    weights = random.choice([0.05, 1.0], 300)
    scaled = StandardScaler().fit_transform(features)
    expected = LogisticRegression(alpha=1 / c, solver="newton-cg", tol=1e-12).fit(scaled, labels, weights)
    logits = linear.logistic(features, labels, c, weights)(features)
    np.testing.assert_allclose(logits, expected.decision_function(scaled), atol=1e-6)
