import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics

from unghost.stats import ranking

tied = st.lists(
    st.tuples(st.integers(0, 4), st.booleans(), st.integers(0, 2), st.integers(1, 3)), min_size=4, max_size=60
)
both_classes = tied.filter(lambda rows: len({row[1] for row in rows}) == 2).map(
    lambda rows: [np.array(c) for c in zip(*rows, strict=True)]
)


@given(both_classes)
def test_ranking_measures_equal_scikit_learn_under_heavy_ties(columns):
    scores, labels, _, weights = columns
    assert ranking.auc(scores, labels, ~labels) == pytest.approx(metrics.roc_auc_score(labels, scores))
    assert ranking.average_precision(scores, labels) == pytest.approx(metrics.average_precision_score(labels, scores))
    weighted = ranking.weighted_auc(scores, labels, ~labels)(weights[None])[0]
    assert weighted == pytest.approx(metrics.roc_auc_score(labels, scores, sample_weight=weights))
    false, true, _ = metrics.roc_curve(labels, scores, drop_intermediate=False)
    np.testing.assert_allclose(ranking.roc(scores, labels, ~labels), (false, true))


@given(both_classes)
def test_matched_auc_counts_only_pairs_within_a_stratum(columns):
    scores, labels, strata, _ = columns
    pairs = [
        (a > b) + (a == b) / 2
        for a, y, s in zip(*columns[:3], strict=True)
        for b, z, t in zip(*columns[:3], strict=True)
        if y and not z and s == t
    ]
    if pairs:
        assert ranking.weighted_auc(scores, labels, ~labels, strata)(np.ones((1, len(scores)), int))[
            0
        ] == pytest.approx(np.mean(pairs))


@given(both_classes)
def test_tests_and_correlation_equal_scipy(columns):
    scores, labels, strata, _ = columns
    if len(set(scores)) > 1 and len(set(strata)) > 1:
        expected = [
            stats.mannwhitneyu(scores[labels], scores[~labels], method="asymptotic", alternative=side).pvalue
            for side in ("two-sided", "greater")
        ]
        assert ranking.rank_test(scores, labels, ~labels) == pytest.approx(expected)
        assert ranking.spearman(scores, strata) == pytest.approx(stats.spearmanr(scores, strata).statistic)


def test_stratified_test_ignores_what_the_strata_explain():
    random = np.random.default_rng(0)
    strata = random.integers(3, size=600)
    labels = random.random(600) < 0.2 + 0.3 * strata
    scores = strata + random.random(600)
    assert ranking.rank_test(scores, labels, ~labels).higher < 1e-10
    assert ranking.rank_test(scores, labels, ~labels, strata).higher > 0.05


def test_rejection_ratio_is_the_mean_over_all_ways_to_break_ties():
    scores = np.array([0.0, 0, 1, 1, 1])
    wrong = np.array([False, True, False, True, True])

    def area(order):
        return np.mean(np.cumsum(~wrong[list(order)]) / np.arange(1, 6))

    orders = [order for order in itertools.permutations(range(5)) if (np.diff(scores[list(order)]) >= 0).all()]
    expected = (np.mean([area(order) for order in orders]) - 0.4) / (area([0, 2, 1, 3, 4]) - 0.4)
    assert ranking.rejection_ratio(scores, wrong) == pytest.approx(expected)
    assert ranking.rejection_ratio(np.zeros(5), wrong) == pytest.approx(0)
