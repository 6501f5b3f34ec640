import json
from math import log

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from unghost.stats.linear import sigmoid
from unghost.verifiers.opinions import Opinions
from unghost.verifiers.trust import Trust, learn_trust

ROWS = 3000
EVEN = np.zeros(ROWS)
GOOD, FAIR, USELESS = (0.96, 0.05), (0.75, 0.2), (0.5, 0.5)


def opinions(backing):
    """From `[rows, verifiers]` of 1 for agreement, 0 for dissent and NaN for silence."""
    backing = np.array(backing, dtype=float)
    names = tuple("abcdefgh"[: backing.shape[1]])
    return Opinions(names, np.nan_to_num(backing), np.nan_to_num(1 - backing), np.zeros_like(backing))


def simulated(*verifiers, wrong_share=0.4):
    random = np.random.default_rng(0)
    wrong = random.random(ROWS) < wrong_share
    backs_right, backs_wrong = np.transpose(verifiers)
    return wrong, (random.random((ROWS, len(verifiers))) < np.where(wrong[:, None], backs_wrong, backs_right)) * 1.0


def learned_log_odds(backing):
    return learn_trust(opinions(backing), EVEN).log_odds(opinions(backing))


def test_one_verifier_adds_its_log_likelihood_ratio():
    found = Trust().log_odds(opinions([[0], [1], [np.nan]]))
    assert found == pytest.approx([log(0.83 / 0.12), log(0.17 / 0.88), 0])


def test_each_further_dissent_adds_less():
    gains = np.diff([Trust().log_odds(opinions([[0] * count]))[0] for count in range(1, 6)])
    assert (gains > 0).all()
    assert (np.diff(gains) < 0).all()


def test_an_answer_that_is_spelt_alike_backs_more():
    loose = opinions([[1]])
    exact = Opinions(loose.verifiers, loose.agrees, loose.dissents, np.full((1, 1), 0.5))
    assert Trust().log_odds(exact)[0] < Trust().log_odds(loose)[0]


@pytest.mark.parametrize("backing", [[[0, 1, 1]] * 5, [[0]] * 500, np.zeros((3, 0))], ids=["few", "one", "none"])
def test_too_little_to_learn_from_gives_the_default(backing):
    assert learn_trust(opinions(backing), np.zeros(len(backing))) == Trust()


def test_the_rates_are_recovered_without_labels():
    _, backing = simulated(GOOD, GOOD, FAIR, FAIR, USELESS)
    backs_right, backs_wrong = learn_trust(opinions(backing), EVEN).rates(tuple("abcde"))
    np.testing.assert_allclose(np.c_[backs_right, backs_wrong], [GOOD, GOOD, FAIR, FAIR, USELESS], atol=0.09)


def test_learned_trust_ranks_better_than_a_plain_mean():
    wrong, backing = simulated(GOOD, FAIR, FAIR, USELESS, USELESS)
    assert roc_auc_score(wrong, learned_log_odds(backing)) > roc_auc_score(wrong, -backing.mean(1)) + 0.03


@pytest.mark.parametrize("wrong_share", [0.1, 0.4, 0.8])
def test_the_mean_risk_follows_the_wrong_share(wrong_share):
    wrong, backing = simulated(GOOD, FAIR, FAIR, FAIR, wrong_share=wrong_share)
    assert sigmoid(learned_log_odds(backing)).mean() == pytest.approx(wrong.mean(), abs=0.04)


def test_copies_of_a_weak_verifier_do_not_outvote_good_ones():
    wrong, backing = simulated(GOOD, GOOD, FAIR)
    copied = backing[:, [0, 1, 2, 2, 2, 2]]
    outvoted = (copied == [1, 1, 0, 0, 0, 0]).all(1)
    log_odds = learned_log_odds(copied)
    assert (log_odds[outvoted] < 0).all()
    assert roc_auc_score(wrong, log_odds) > roc_auc_score(wrong, learned_log_odds(backing)) - 0.005


def test_a_verifier_that_is_asked_only_after_a_dissent_keeps_its_trust():
    _, backing = simulated(FAIR, GOOD, GOOD, GOOD)
    backing[backing[:, 0] == 1, 1:] = np.nan
    assert learn_trust(opinions(backing), EVEN).reliabilities["b"].backs_right > 0.9


def test_drivers_name_those_that_answered_and_sum_to_the_log_odds():
    _, backing = simulated(GOOD, FAIR, FAIR)
    trust = learn_trust(opinions(backing), EVEN)
    row = opinions([[0, np.nan, 1]])
    [drivers] = trust.drivers(row)
    assert list(drivers) == ["a", "c"]
    assert sum(drivers.values()) == pytest.approx(trust.log_odds(row)[0])


def test_trust_survives_json():
    trust = learn_trust(opinions(simulated(GOOD, FAIR, FAIR)[1]), EVEN)
    assert Trust.from_dict(json.loads(json.dumps(trust.to_dict()))) == trust
