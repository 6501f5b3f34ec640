import json
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score
from support.corpora import row, rows, simulated, write_lines

import unghost
from unghost.report.controls import control_tables

TEXT = "disagreement,lexical"


def one_dataset(n, **options):
    return [item | {"dataset": "d"} for item in simulated(n, **options)[0]]


def test_every_figure_follows_from_the_rows(cli, tmp_path):
    source = write_lines(tmp_path / "g.jsonl", one_dataset(400))
    code, out, _ = cli(
        "audit",
        source,
        "--signals",
        "disagreement,mean_logprob",
        "--json",
        tmp_path / "a.json",
        "--rows",
        tmp_path / "r.parquet",
    )
    (setting,), table = (
        json.loads((tmp_path / "a.json").read_text())["settings"],
        pl.read_parquet(tmp_path / "r.parquet"),
    )
    assert code == 0
    assert max(len(line) for line in out.splitlines() if not line.strip().startswith("unghost ")) <= 100
    assert {state: count for state, count in setting["counts"].items() if count} == dict(
        table["state"].value_counts().rows()
    )
    for name, found in setting["signals"].items():

        def auc(*states, name=name):
            part = table.filter(pl.col("state").is_in(["correct", *states]))
            return roc_auc_score(part["state"] != "correct", part[name])

        ghost, flickering, weight = auc("ghost"), auc("flickering"), found["ghost_weight"]
        values = [found[key]["value"] for key in ("auc", "ghost_auc", "flickering_auc", "gap", "auc")]
        assert values == pytest.approx(
            [
                auc("ghost", "flickering"),
                ghost,
                flickering,
                flickering - ghost,
                weight * ghost + (1 - weight) * flickering,
            ]
        )
        assert found["chance_gap"] == pytest.approx(roc_auc_score(table["plurality"] <= 0.5, table[name]) - 0.5)
        assert found["coupling"] == pytest.approx(stats.spearmanr(table[name], table["plurality"]).statistic)
    assert setting["signals"]["disagreement"]["matched_ghost_auc"] == {"value": 0.5, "low": 0.5, "high": 0.5}
    assert "mean_logprob scores" in out


def test_the_paper_replicates_on_llama_2(shared_data):
    (setting,) = unghost.audit(
        shared_data / "generations" / "triviaqa_llama2-7b-chat_k10.jsonl", k=3, protocol="paper", signals=TEXT
    ).settings
    found = setting.hallucinated_share.value, setting.ghost_share.value, setting.signals["disagreement"].gap.value
    assert found == pytest.approx((0.35, 0.69, 0.39), abs=0.02)


def test_undefined_figures_say_why():
    for table, defined in (
        (rows(correct=9, lucky=1), []),
        (rows(correct=8, lucky=1, ghost=1), ["auc", "ghost_auc", "matched_ghost_auc"]),
    ):
        result = unghost.audit(table, signals="lexical")
        found = result.to_dict()["settings"][0]["signals"]["lexical"]
        for name in ("auc", "ghost_auc", "flickering_auc", "matched_ghost_auc", "gap", "gap_p"):
            assert (found[name] is not None) == (name in defined) == (f"{name}_reason" not in found)
        assert "NaN" not in json.dumps(result.to_dict())
    assert "resamples lacked a class" in " ".join(repr(result).split())
    with pytest.raises(unghost.InputError, match="at least 2 samples"):
        unghost.audit(table, k=1)
    with pytest.raises(unghost.InputError, match="at most 3 samples"):
        unghost.audit(table, k=4)


def test_scores_are_never_flipped_and_lucky_questions_are_counted():
    table = [
        item | {"constant": 1, "backwards": -i}
        for i, item in enumerate(rows(correct=5, lucky=2, ghost=4, flickering=3, abstained=1))
    ]

    def cuscos(attempt):
        return attempt.responses.count("Cusco")

    (setting,) = unghost.audit(table, signals=cuscos, score=["constant", "backwards"]).settings
    assert setting.counts == {"correct": 7, "ghost": 4, "flickering": 3, "abstained": 1, "excluded": 0}
    assert setting.correct_but_served_wrong == 2
    assert setting.ghost_share.value == 4 / 7
    assert [setting.signals[name].ghost_auc.value for name in ("constant", "backwards", "cuscos")] == [0.5, 0, 1]
    assert setting.difference("cuscos", "constant").value == 0.5


def test_identical_samples_are_called_collapsed(cli, tmp_path):
    source = write_lines(tmp_path / "g.jsonl", rows(correct=5, ghost=5))
    code, out, _ = cli("audit", source, "--signals", TEXT, "--json", tmp_path / "a.json", "--max-ghost-share", 1)
    (setting,) = json.loads((tmp_path / "a.json").read_text())["settings"]
    assert code == 1
    assert "COLLAPSED" in out[:200]
    assert "100%" not in out
    assert setting["ghost_share"] is None


def test_noise_signals_are_not_said_to_know_more():
    random = np.random.default_rng(0)
    table = [item | {f"noise{i}": random.random() for i in range(40)} for item in one_dataset(200)]
    result = unghost.audit(table, signals="disagreement", score=[f"noise{i}" for i in range(40)], resamples=200)
    assert any(item.matched_p < 0.05 for item in result.settings[0].signals.values())
    assert "No signal is shown to know more" in " ".join(repr(result).split())


def test_served_by_and_two_way_questions():
    table = [row(i, "ghost", greedy="Lima" if i % 2 else "I don't know", topic="ab"[i % 2], size=i) for i in range(16)]
    table += [
        row(16, "flickering", greedy="Oslo", topic="a", size=16)
        | {"question": "Is it Lima?", "answers": ["yes"], "responses": ["No", "No.", "No!"]}
    ]
    result = unghost.audit(table, signals="lexical", served="greedy", by="topic")
    assert [(item.group, item.counts["ghost"], item.two_way_ghosts) for item in result.settings] == [
        ("topic = a", 9, 1),
        ("topic = b", 8, 0),
    ]
    assert result.rows()["served_correct"].to_list() == [None] * 8 + [False] + [True] * 8
    assert [item.counts["ghost"] for item in unghost.audit(table, signals="lexical", by="size").settings] == [
        5,
        4,
        4,
        4,
    ]


def test_the_confidence_table_worked_by_hand():
    table = [
        row(i, kind, logprobs=[[np.log(p)]] * 3)
        for i, (kind, p) in enumerate([("correct", 0.95), ("ghost", 0.95), ("flickering", 0.25)])
    ]
    found = unghost.audit(table, signals="lexical").settings[0].confidence
    assert list(vars(found).values()) == pytest.approx([0.95, 0.6, (2 * 0.45 + 0.25) / 3, 0.75, 0.5])


def test_controls_on_deep_samples():
    result = unghost.audit(
        one_dataset(80, k=8),
        signals=TEXT,
        controls="disjoint,depth,tau,behaviour,examples,differences,online,covariates",
        holm=True,
    )
    (setting,) = result.settings
    tables = {table.name: table.rows for table in control_tables(setting)}
    assert set(setting.skipped) == {"online control", "covariates control"}
    assert tables["disjoint"][0]["splits"] == 50
    assert tables["disjoint"][0]["mean_gap"] > 0.1
    assert [item["bias"] > 0 for item in tables["depth_plurality"]] == [True, True, True, True, False]
    assert (
        tables["tau"][1]["disagreement_gap"]
        == pytest.approx(tables["depth"][-1]["gap"])
        == setting.signals["disagreement"].gap.value
    )
    assert (
        sum(item["questions"] for item in tables["behaviour"]) == setting.counts["ghost"] + setting.counts["flickering"]
    )
    assert setting.signals["lexical"].gap_holm_p == pytest.approx(2 / 2001)


def test_behaviours_and_covariates():
    kinds = [
        ["Cusco", "cusco.", "Oslo"],
        ["Cusco city", "Cusco", "Oslo"],
        ["Cusco", "Oslo", "Quito"],
        ["The", "J", "Oslo"],
        ["I don't know"] * 3,
    ]
    table = [row(i, "correct", size=i) | {"responses": item} for i, item in enumerate([*kinds, ["Lima"] * 3])]
    behaviours, covariates = control_tables(
        unghost.audit(table, signals="lexical", controls="behaviour,covariates").settings[0]
    )
    assert [item["questions"] for item in behaviours.rows] == [1] * 5
    assert covariates.rows[0]["auc"].value == 0


def test_an_install_without_torch_audits_the_example_and_names_the_extra():
    script = "import sys; sys.modules.update(torch=None, transformers=None); from unghost.cli import main; main()"
    done = subprocess.run(
        [sys.executable, "-c", script, "audit", "example"], capture_output=True, text=True, check=True
    )
    assert "needs the local extra" in " ".join(done.stdout.split())
    assert "mean_logprob" in done.stdout


@pytest.mark.parametrize(
    ("command", "banned"),
    [(["--help"], "numpy"), (["audit", "example", "--signals", TEXT], "torch sklearn scipy altair polars openai")],
)
def test_light_commands_import_nothing_heavy(command, banned):
    imports = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "unghost", *command], capture_output=True, text=True, check=True
    ).stderr
    assert not {line.split("|")[-1].strip() for line in imports.splitlines()} & set(banned.split())


def test_an_output_never_replaces_an_input(cli, tmp_path):
    source = write_lines(tmp_path / "g.jsonl", rows(correct=2, flickering=2))
    before = source.read_bytes()
    assert cli("audit", source, "--rows", source)[0] == 2
    with pytest.raises(unghost.InputError, match="would replace an input"):
        unghost.audit(source, signals=TEXT).save_rows(source)
    assert source.read_bytes() == before


def test_a_score_for_each_sample_uses_only_the_first_k():
    source = [row(0, "ghost", mine=[0, 0, 100]), row(1, "correct", mine=[1, 1, 1])]
    assert unghost.audit(source, k=2, signals=TEXT, score="mine").rows()["mine"].to_list() == [0, 1]


def test_numeric_groups_stay_apart_and_in_order():
    source = [item | {"day": 20240101 + i, "size": i % 11} for i, item in enumerate(rows(correct=16, ghost=16))]
    days, sizes = (unghost.audit(source, signals=TEXT, by=by, resamples=100).settings for by in ("day", "size"))
    assert len(days) == 4
    assert days[0].group == "day = 20240101 to 20240109"
    assert [item.group for item in sizes] == [f"size = {size}" for size in range(11)]


def test_two_sources_are_told_apart_and_their_review_is_read_back(tmp_path):
    sources = [
        write_lines(tmp_path / name, [item | {"dataset": "@home"} for item in rows(correct=right, ghost=2)])
        for name, right in (("a.jsonl", 1), ("b.jsonl", 3))
    ]
    result = unghost.audit(*sources, signals=TEXT)
    assert [item.name for item in result.settings] == [f"{source} · @home" for source in sources]
    result.save_review(tmp_path / "review.csv")
    review = pl.read_csv(tmp_path / "review.csv").with_columns(correct=pl.col("source").str.ends_with("b.jsonl"))
    relabelled = unghost.audit(*sources, signals=TEXT, labels=review)
    assert [item.counts["ghost"] for item in relabelled.settings] == [2, 0]
