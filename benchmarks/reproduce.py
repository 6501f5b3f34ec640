"""Print docs/reproduction.md: each claim of the paper's table 20, tested on other people's generations."""

import argparse
from pathlib import Path

import unghost
from unghost.analysis.table import Table
from unghost.report.cells import cell, percent
from unghost.report.export import markdown

FILES = {
    "Llama-2, TriviaQA": "triviaqa_llama2-7b-chat_k10.jsonl",
    "Mistral, TriviaQA": "triviaqa_mistral-7b-instruct_k10.jsonl",
    "GPT-3.5, HotpotQA": "hotpotqa_gpt-3.5-turbo_k10.jsonl",
}
DEEP = "triviaqa_llama2-7b-chat_k30.jsonl"
SIGNALS = ("disagreement", "lexical", "semantic")
PAPER = {"protocol": "paper", "signals": SIGNALS}

INTRODUCTION = """# Reproducing the paper

The paper's generations are not public, so this page tests its claims on others: Llama-2-7B-chat and Mistral-7B-Instruct
on TriviaQA, from [Rank-Calibration](https://github.com/shuoli90/Rank-Calibration) (MIT), and GPT-3.5 on HotpotQA, from
[SAC3](https://github.com/intuit/sac3) (Apache-2.0). Figures use `--protocol paper` and the first 3 samples, unless a
table says otherwise. The trajectory claim uses the ModernBERT run of [Diffusion models](diffusion.md).
[The paper](paper.md) maps each of its tables to a command.

`python benchmarks/reproduce.py GENERATIONS DIFFUSION_RUN > docs/reproduction.md` writes this page.
"""


def span(values, write=cell):
    low, high = write(min(values)), write(max(values))
    return low if low == high else f"{low} to {high}"


def verdict(holds):
    return "yes" if all(holds) else f"in {sum(holds)} of {len(holds)}" if any(holds) else "no"


def control(setting, name):
    return next(table for table in setting.controls if table.name == name)


def claims(settings, deep, changes, trajectory):
    def gap_claim(claim, theirs, name):
        gaps = [setting.signals[name].gap for setting in settings]
        return claim, theirs, span([gap.value for gap in gaps]), verdict([gap.low > 0 for gap in gaps])

    shares, depths = [setting.ghost_share for setting in settings], [row["gap"] for row in control(deep, "depth").rows]
    (_, loosened), (hardened, _) = changes.regime_transitions
    moved = f"{percent(changes.regime_change_share)} change: {loosened} against {hardened}, p = {changes.mcnemar_p:.2g}"
    rows = [
        gap_claim("Raw agreement gap", "0.35 to 0.46", "disagreement"),
        gap_claim("Lexical asymmetry persists", "0.13 to 0.29", "lexical"),
        gap_claim("Semantic asymmetry persists", "0.08 to 0.26", "semantic"),
        ("Trajectory asymmetry", "0.04 to 0.16", cell(trajectory.gap), verdict([trajectory.gap.low > 0])),
        (
            "Prevalence varies",
            "16% to 77%",
            span([share.value for share in shares], percent),
            "yes, though model and data set differ together"
            if max(s.low for s in shares) > min(s.high for s in shares)
            else "no",
        ),
        (
            "Regime membership varies",
            "57% change: 181 against 17, p = 8e-36",
            moved,
            "yes" if changes.mcnemar_p < 0.05 else "regimes change, but in no one direction",
        ),
        (
            "Seed depth robustness",
            "0.24 to 0.25",
            f"{span(depths)} for K from 2 to {deep.k}",
            verdict([gap > 0 for gap in depths]),
        ),
    ]
    return Table("claims", "", [dict(zip(("claim", "the_paper", "here", "holds"), row, strict=True)) for row in rows])


def page(folder, diffusion):
    paths = [folder / name for name in FILES.values()]
    settings = unghost.audit(*paths, k=3, controls="entailment,tau", **PAPER).settings
    ours = unghost.audit(*paths, k=3, signals="disagreement").settings
    (deep,) = unghost.audit(folder / DEEP, controls="disjoint,depth", **PAPER).settings
    changes = unghost.compare(*paths[:2], k=3, protocol="paper")
    trajectory = unghost.audit(diffusion, protocol="paper", signals="trajectory").settings[0].signals["trajectory"]
    named = list(zip(FILES, settings, strict=True))
    measured = [(name, signal, setting.signals[signal]) for name, setting in named for signal in SIGNALS]
    shares = [
        {
            "setting": name,
            "hallucinated_share": s.hallucinated_share,
            "ghost_share": s.ghost_share,
            "default_rules_ghost_share": own.ghost_share,
            "labels_that_differ": own.labels_differ,
        }
        for (name, s), own in zip(named, ours, strict=True)
    ]
    gaps = [
        {
            "setting": name,
            "signal": signal,
            "ghost_auc": own.ghost_auc,
            "gap": own.gap,
            "chance_gap": own.chance_gap,
            "matched_ghost_auc": own.matched_ghost_auc,
            "coupling": own.coupling,
        }
        for name, signal, own in measured
    ]
    below = sum(own.gap.value <= own.chance_gap for _, _, own in measured)
    matched = span([own.matched_ghost_auc.value for _, signal, own in measured if signal != "disagreement"])
    added = (
        f"The gap is no larger than the chance gap in {below} of the {len(measured)} rows. "
        "A gap therefore says what a signal "
        "misses, and is no evidence that the two regimes are different kinds of error. At equal agreement, lexical and "
        f"semantic dispersion score {matched} on Ghosts, where 0.5 means knowing nothing more than agreement does.\n"
    )

    def of_each(name):
        return Table(
            name, "", [{"setting": label, **row} for label, setting in named for row in control(setting, name).rows]
        )

    sections = {
        "The claims of table 20": [claims(settings, deep, changes, trajectory)],
        "What the chance gap and the matched AUC add": [added, Table("gaps", "", gaps)],
        "Ghost share (appendix J)": [Table("shares", "", shares)],
        "Regimes under entailment (appendix E)": [of_each("entailment")],
        f"Disjoint generations (appendix F), Llama-2 at K = {deep.k}": [control(deep, "disjoint")],
        f"Seed depth (appendix G), Llama-2 at K = {deep.k}": [control(deep, "depth_plurality"), control(deep, "depth")],
        "The threshold of agreement (appendix H)": [of_each("tau")],
    }
    yield INTRODUCTION
    for title, parts in sections.items():
        yield f"## {title}\n"
        yield from (part if isinstance(part, str) else markdown(part) for part in parts)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("generations", type=Path, help=f"a folder that holds {', '.join([*FILES.values(), DEEP])}")
    parser.add_argument("diffusion_run", type=Path)
    arguments = parser.parse_args()
    print(*page(arguments.generations, arguments.diffusion_run), sep="\n", end="")
