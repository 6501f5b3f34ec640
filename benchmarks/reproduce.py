"""Print docs/reproduction.md: each claim of the paper's table 20, tested on other people's generations."""

import argparse
from pathlib import Path

import unghost
from unghost.report.cells import cell, percent
from unghost.report.controls import tables_of
from unghost.report.export import markdown
from unghost.report.layout import Table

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
CRITERIA = """A claim about a gap holds only if the gap's whole 95% interval lies above 0, in every setting or at
every K. Prevalence varies if two Ghost shares have intervals that do not overlap. "Same size" says whether each
interval overlaps the paper's range, since a gap can be real and still differ from theirs.
"""


def span(values, write=cell):
    low = write(min(values))
    high = write(max(values))
    return low if low == high else f"{low} to {high}"


def verdict(holds):
    if all(holds):
        return "yes"
    return f"in {sum(holds)} of {len(holds)}" if any(holds) else "no"


def claim(name, theirs, ours, holds, same_size=None):
    return {"claim": name, "the_paper": theirs, "here": ours, "holds": holds, "same_size": same_size}


def gap_claim(name, their_range, gaps, where=""):
    lowest, highest = their_range
    ours = cell(gaps[0]) if len(gaps) == 1 else span([gap.value for gap in gaps])
    holds = verdict([gap.low > 0 for gap in gaps])
    same_size = verdict([gap.low <= highest and gap.high >= lowest for gap in gaps])
    return claim(name, span(their_range), ours + where, holds, same_size)


def prevalence_claim(shares):
    apart = max(share.low for share in shares) > min(share.high for share in shares)
    holds = "yes, though model and data set differ together" if apart else "no"
    return claim("Prevalence varies", "16% to 77%", span([share.value for share in shares], percent), holds)


def membership_claim(changes):
    (_, loosened), (hardened, _) = changes.regime_transitions
    ours = f"{percent(changes.regime_change_share)} change: {loosened} against {hardened}, p = {changes.mcnemar_p:.2g}"
    holds = "yes" if changes.mcnemar_p < 0.05 else "regimes change, but in no one direction"
    return claim("Regime membership varies", "57% change: 181 against 17, p = 8e-36", ours, holds)


def claims_table(settings, gaps_by_k, changes, trajectory):
    def gaps(signal):
        return [setting.signals[signal].gap for setting in settings]

    depths = f" for K from {min(gaps_by_k)} to {max(gaps_by_k)}"
    rows = [
        gap_claim("Raw agreement gap", (0.35, 0.46), gaps("disagreement")),
        gap_claim("Lexical asymmetry persists", (0.13, 0.29), gaps("lexical")),
        gap_claim("Semantic asymmetry persists", (0.08, 0.26), gaps("semantic")),
        gap_claim("Trajectory asymmetry", (0.04, 0.16), [trajectory.gap]),
        prevalence_claim([setting.ghost_share for setting in settings]),
        membership_claim(changes),
        gap_claim("Seed depth robustness", (0.24, 0.25), list(gaps_by_k.values()), depths),
    ]
    return Table("claims", "", rows)


def chance_gaps(settings):
    rows = [
        {
            "setting": name,
            "signal": signal,
            "ghost_auc": found.ghost_auc,
            "gap": found.gap,
            "chance_gap": found.chance_gap,
            "matched_ghost_auc": found.matched_ghost_auc,
            "coupling": found.coupling,
        }
        for name, setting in zip(FILES, settings, strict=True)
        for signal, found in setting.signals.items()
    ]
    below = sum(row["gap"].value <= row["chance_gap"] for row in rows)
    matched = span([row["matched_ghost_auc"].value for row in rows if row["signal"] != "disagreement"])
    text = (
        f"The gap is no larger than the chance gap in {below} of the {len(rows)} rows. A gap therefore says what a "
        "signal misses, and is no evidence that the two regimes are different kinds of error. At equal agreement, "
        f"lexical and semantic dispersion score {matched} on Ghosts, where 0.5 means knowing nothing more than "
        "agreement does.\n"
    )
    return [text, Table("gaps", "", rows)]


def ghost_shares(by_paper, by_default):
    rows = [
        {
            "setting": name,
            "questions": len(paper.study.records),
            "hallucinated_share": paper.hallucinated_share,
            "ghost_share": paper.ghost_share,
            "default_rules_ghost_share": default.ghost_share,
            "labels_that_differ": default.labels_differ,
        }
        for name, paper, default in zip(FILES, by_paper, by_default, strict=True)
    ]
    return Table("shares", "", rows)


def in_each(settings, control):
    rows = []
    for name, setting in zip(FILES, settings, strict=True):
        (table,) = tables_of(setting.controls[control])
        rows += [{"setting": name, **row} for row in table.rows]
    return Table(control, "", rows)


def other_run(deep, changes):
    """`changes` compares the first Llama-2 run with the deep one, on the questions that they share."""
    in_first_run = percent(changes.sides[0].ghost_share.value)
    return (
        f"These figures are from another run, on only {len(deep.study.records):,} of the questions above, so its Ghost "
        f"share at K = 3 differs from theirs. On these same questions the first run has {in_first_run}. Its authors' "
        "scripts suggest a temperature of 0.6 here and 1.0 there, and a lower temperature makes errors repeat.\n"
    )


def page(folder, diffusion):
    paths = [folder / name for name in FILES.values()]
    settings = unghost.audit(*paths, k=3, controls="entailment,tau", **PAPER).settings
    by_default = unghost.audit(*paths, k=3, signals="disagreement").settings
    (deep,) = unghost.audit(folder / DEEP, controls="disjoint,depth", **PAPER).settings
    gaps_by_k = {}
    for depth in deep.controls["depth"].depths:
        (setting,) = unghost.audit(folder / DEEP, k=depth.k, protocol="paper", signals="disagreement").settings
        gaps_by_k[depth.k] = setting.signals["disagreement"].gap
    changes = unghost.compare(*paths[:2], k=3, protocol="paper")
    diffused = unghost.audit(diffusion, protocol="paper", signals="trajectory").settings[0]
    claims = claims_table(settings, gaps_by_k, changes, diffused.signals["trajectory"])
    sections = {
        "The claims of table 20": [CRITERIA, claims],
        "What the chance gap and the matched AUC add": chance_gaps(settings),
        "Ghost share (appendix J)": [ghost_shares(settings, by_default)],
        "Regimes under entailment (appendix E)": [in_each(settings, "entailment")],
        f"Disjoint generations (appendix F), Llama-2 at K = {deep.k}": tables_of(deep.controls["disjoint"]),
        f"Seed depth (appendix G), Llama-2 at K = {deep.k}": [
            other_run(deep, unghost.compare(paths[0], folder / DEEP, k=3, protocol="paper")),
            *tables_of(deep.controls["depth"]),
        ],
        "The threshold of agreement (appendix H)": [in_each(settings, "tau")],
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
