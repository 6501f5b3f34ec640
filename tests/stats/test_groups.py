"""Asking every question ten times adds no information, so it must narrow no interval and shrink no p-value."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from unghost.analysis.detectability import Classes, detectability, ghost_auc_difference
from unghost.options import Statistics
from unghost.stats.estimate import share_among
from unghost.stats.hypothesis import mcnemar_p_by_group
from unghost.stats.resample import Cells, bootstrap

RANDOM = np.random.default_rng(0)
ROWS = np.arange(150)
KINDS = RANDOM.integers(3, size=150)
SCORES = RANDOM.normal(0.25 * KINDS)
ONCE = Classes(KINDS, RANDOM.random(150), RANDOM.integers(3, size=150), ROWS)
TENFOLD = np.tile(ROWS, 10)


@pytest.fixture(scope="module")
def once():
    return detectability(SCORES, ONCE, Statistics())


@pytest.fixture(scope="module")
def tenfold():
    return detectability(SCORES[TENFOLD], ONCE.take(TENFOLD), Statistics())


def width(interval):
    return interval.high - interval.low


@pytest.mark.parametrize("figure", ["auc", "ghost_auc", "flickering_auc", "matched_ghost_auc", "gap"])
def test_repeats_do_not_narrow_an_interval(once, tenfold, figure):
    assert width(getattr(tenfold, figure)) == pytest.approx(width(getattr(once, figure)), rel=0.1)


@pytest.mark.parametrize("test", ["gap_p", "matched_p", "mann_whitney_p"])
def test_repeats_do_not_shrink_a_p_value(once, tenfold, test):
    assert getattr(tenfold, test) == pytest.approx(getattr(once, test), rel=0.15)


def test_repeats_do_not_narrow_a_paired_difference():
    single = ghost_auc_difference(SCORES, ONCE.plurality, ONCE, Statistics())
    repeated = ghost_auc_difference(SCORES[TENFOLD], ONCE.plurality[TENFOLD], ONCE.take(TENFOLD), Statistics())
    assert width(repeated) == pytest.approx(width(single), rel=0.1)


def test_groups_of_one_change_nothing(once):
    assert detectability(SCORES, replace(ONCE, groups=None), Statistics()) == once


def test_uneven_groups_are_resampled_as_scipy_resamples_them():
    random = np.random.default_rng(1)
    groups = np.repeat(np.arange(200), random.integers(1, 6, size=200))
    values = random.integers(3, size=200)[groups] + random.integers(2, size=len(groups))
    cells = Cells.by(values)
    _, [means] = bootstrap(cells, [lambda counts: counts @ values[cells.members] / counts.sum(1)], 4000, 0, groups)
    expected = stats.bootstrap(
        (np.bincount(groups, values), np.bincount(groups)),
        lambda sums, sizes, axis: sums.sum(axis) / sizes.sum(axis),
        paired=True,
        method="percentile",
        rng=0,
    )
    assert means.std() == pytest.approx(expected.standard_error, rel=0.05)


@pytest.mark.parametrize("hits", [0, 7, 20])
@pytest.mark.parametrize("copies", [1, 10])
def test_a_share_has_the_wilson_interval_of_its_distinct_questions(hits, copies):
    groups = np.tile(np.arange(20), copies)
    found = share_among(groups < hits, groups >= 0, groups, "")
    expected = stats.binomtest(hits, 20).proportion_ci(method="wilson")
    assert (found.low, found.high) == pytest.approx(tuple(expected))


def test_mcnemar_counts_a_repeated_question_once():
    groups = np.tile(np.arange(20), 10)
    assert mcnemar_p_by_group(groups < 3, groups >= 11, groups) == pytest.approx(stats.binomtest(3, 12).pvalue)


@pytest.mark.parametrize("levels", [2, 5, 1000])
def test_cells_are_the_distinct_rows_in_order(levels):
    columns = np.random.default_rng(0).integers(levels, size=(3, 200)) / 2
    _, members, of, sizes = np.unique(columns.T, axis=0, return_index=True, return_inverse=True, return_counts=True)
    cells = Cells.by(*columns)
    assert cells.members.tolist() == members.tolist()
    assert cells.sizes.tolist() == sizes.tolist()
    assert cells.of.tolist() == of.tolist()
