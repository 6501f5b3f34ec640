import numpy as np
import pytest
from scipy import stats

from unghost.stats.linear import sigmoid
from unghost.stats.prediction import predicted_counts

ROWS = 1000
EVERY_ROW = [np.ones(ROWS, dtype=bool)]


def trials(positive_share, separation, labels, count=300):
    """How often the interval holds the true count, and its mean width as a share. The predictions run too high."""
    random = np.random.default_rng(0)
    covered, widths = [], []
    for seed in range(count):
        truth = random.random(ROWS) < positive_share
        predictions = sigmoid(2 * random.normal(separation * (truth - 0.5)) + 1)
        known = np.where(np.arange(ROWS) < labels, truth, np.nan)
        _, [draws] = predicted_counts(predictions, known, EVERY_ROW, np.arange(ROWS), 500, seed)
        low, high = np.quantile(draws, [0.025, 0.975])
        covered.append(low <= truth.sum() <= high)
        widths.append((high - low) / ROWS)
    return np.mean(covered), np.mean(widths)


def wilson_width(positive_share, labels):
    low, high = stats.binomtest(round(positive_share * labels), labels).proportion_ci(method="wilson")
    return high - low


@pytest.mark.parametrize(
    ("positive_share", "separation", "labels"),
    [(0.4, 3, 100), (0.4, 0, 100), (0.4, -3, 100), (0.03, 3, 100), (0.4, 3, 10)],
    ids=["good", "useless", "backwards", "rare", "few labels"],
)
def test_the_interval_covers_and_is_no_wider_than_the_labels_alone(positive_share, separation, labels):
    coverage, width = trials(positive_share, separation, labels)
    assert coverage >= 0.92
    assert width <= 1.1 * wilson_width(positive_share, labels)


def test_good_predictions_make_100_labels_worth_300():
    _, width = trials(0.4, 3.3, 100, count=50)
    assert width < wilson_width(0.4, 300)


def test_with_every_label_the_count_is_exact():
    truth = (np.arange(ROWS) < 123) * 1.0
    counts, draws = predicted_counts(np.full(ROWS, 0.9), truth, EVERY_ROW, np.arange(ROWS), 100, 0)
    assert counts.tolist() == [123]
    assert (draws == 123).all()


def test_labels_on_copies_of_a_question_count_once():
    def spread(groups):
        known = np.where(np.arange(ROWS) < 200, np.arange(ROWS) // 10 % 2, np.nan)
        return predicted_counts(np.zeros(ROWS), known, EVERY_ROW, groups, 2000, 0)[1].std()

    assert spread(np.arange(ROWS) // 10) > 2.5 * spread(np.arange(ROWS))
