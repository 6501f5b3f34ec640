import numpy as np
import pytest
from support import tiny

import unghost
from unghost.analysis.controls import leakage
from unghost.analysis.scoring import learned_scores
from unghost.guard.online import margins
from unghost.report.controls import control_tables
from unghost.signals.online import features_at
from unghost.stats.linear import logistic


def grader(question, answers, response):
    """Arbitrary, but tied to the text, so that a tiny random model has all three states."""
    return response.startswith(("w1", "w2", "w3"))


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("diffusion")
    questions = [line | {"dataset": "ab"[i % 2]} for i, line in enumerate(tiny.questions(200))]
    return unghost.sample(questions, tiny.save_llada(folder / "model"), folder / "run", steps=6, temperature=0.3)


@pytest.fixture(scope="module")
def result(run):
    return unghost.audit(
        run, signals="disagreement,trajectory", controls="online,leakage", grader=grader, resamples=100
    )


def test_the_audit_has_every_table_and_no_leak(result):
    for setting in result.settings:
        names = [table.name for table in control_tables(setting)]
        assert names == ["online", "online_steps", "online_features", "online_transfer", "leakage"]
        assert [audit.passed for audit in setting.controls["leakage"].pipeline] == [True] * 4
        warned = setting.controls["online"].warned["correct"]
        assert warned.by_step[-1] == warned.share.value
        assert setting.signals["trajectory"].questions > 50


def test_one_threshold_holds_the_cumulative_false_positive_rate():
    random = np.random.default_rng(0)
    wrong = random.random(1500) < 0.4
    features = random.normal(size=(1500, 5, 3)) + wrong[:, None, None] * np.linspace(0, 1, 5)[:, None]
    warned = (margins(features, wrong, np.arange(1500), 0.3) > 0).any(1)
    assert warned[~wrong].mean() == pytest.approx(0.3, abs=0.03)
    assert warned[wrong].mean() > 0.85


def test_each_leakage_audit_fails_on_a_planted_leak(result):
    study = result.settings[0].study

    def peeks_ahead(prompt, trajectories, done, rules):
        return np.append(features_at(prompt, trajectories, done, rules), trajectories[0].probability[-1].mean())

    def reads_gold(records):
        return np.array([[len(record.answers[0])] for record in records])

    def scores_its_training_rows(features, labels, _groups):
        return logistic(features, labels)(features)

    assert not leakage.future_noise(study, peeks_ahead).passed
    assert not leakage.corrupted_gold(study.records, reads_gold).passed
    data = np.random.default_rng(1).normal(size=(200, 36)), np.arange(200) % 2 == 0, np.arange(200)
    for audit in (leakage.permuted_labels, leakage.random_features):
        assert not audit(*data, scores_its_training_rows).passed
        assert audit(*data, lambda *given: learned_scores("trajectory", *given, 0)).passed


def test_an_online_guard_is_saved_warns_live_and_can_stop(run, tmp_path):
    scores = unghost.audit(run, signals="lexical", grader=grader, resamples=100).rows()
    steady = scores["lexical"] < scores["lexical"].median()  # labels that the drafts can foretell
    labels = scores.select("id", correct=steady)
    unghost.fit(run, tmp_path / "guard", signals="online", labels=labels, fpr=0.4, resamples=100)
    live = unghost.Live(tmp_path / "guard")
    outcomes = set()
    for row in tiny.questions(12):
        warnings = []
        finished = live.ask(row["question"], on_warning=lambda step, risk, seen=warnings: seen.append(step))
        stopped = live.ask(row["question"], on_warning=lambda *_: True)
        assert finished == live.ask(row["question"])
        if warnings:
            assert len(warnings) == 1
            assert warnings[0] < 6
            assert stopped.status == "stopped"
            assert stopped.flagged
            assert finished.flagged or finished.status == "declined"
        outcomes.add(bool(warnings))
    assert outcomes == {True, False}
