"""The tables of each control."""

from dataclasses import asdict
from typing import assert_never

from unghost.analysis.audit import Setting
from unghost.analysis.control_results import (
    Behaviours,
    Control,
    Covariates,
    Differences,
    DisjointGaps,
    EarlyWarning,
    Examples,
    Leakage,
    Reassessment,
    Reclustering,
    SeedDepth,
    TauSweep,
)
from unghost.analysis.controls.leaky_data import GOLD_IN_PASSAGES
from unghost.report.layout import Table
from unghost.stats.estimate import share

_EXAMPLE_SAMPLES = 5
_EXAMPLE_CHARACTERS = 80


def control_tables(setting: Setting) -> list[Table]:
    return [table for control in setting.controls.values() for table in tables_of(control)]


def tables_of(control: Control) -> list[Table]:
    match control:
        case Reclustering():
            return [_reclustering(control)]
        case DisjointGaps():
            return [_disjoint(control)]
        case SeedDepth():
            return [_plurality_by_depth(control), _regimes_by_depth(control)]
        case TauSweep():
            return [_tau(control)]
        case Behaviours():
            return [_behaviours(control)]
        case Reassessment():
            return [_reassessment(control)]
        case Covariates():
            return [_covariates(control)]
        case Examples():
            return [_examples(control)]
        case Differences():
            return [_differences(control)]
        case EarlyWarning():
            return _early_warning(control)
        case Leakage():
            return [_leakage(control)]
        case _:
            assert_never(control)


def _reclustering(control: Reclustering) -> Table:
    rows = [
        {
            "clustering": name,
            "reassigned_share": clustering.reassigned_share,
            "ghost_share": clustering.ghost_share,
            **{f"{signal}_gap": gap for signal, gap in clustering.gaps.items()},
        }
        for name, clustering in (("spans", control.spans), ("entailment", control.entailment))
    ]
    note = "Errors clustered again by whether first sentences entail each other."
    return Table("entailment", "Regimes under entailment", rows, note)


def _disjoint(control: DisjointGaps) -> Table:
    rows = [
        {"signal": name, "mean_gap": gap.mean, "positive_share": gap.positive_share, "splits": gap.splits}
        for name, gap in control.signals.items()
    ]
    note = (
        f"Labels and regimes come from {control.labelling_samples} samples and scores from the other "
        f"{control.scoring_samples}, over {control.splits} random splits."
    )
    return Table("disjoint", "The gap on disjoint generations", rows, note)


def _plurality_by_depth(control: SeedDepth) -> Table:
    rows = [
        {
            "k": depth.k,
            "bias": depth.bias,
            "error_of_one_draw": depth.error_of_one_draw,
            "error_of_the_mean": depth.error_of_the_mean,
            "spearman": depth.spearman,
        }
        for depth in control.depths
    ]
    note = (
        "Few samples overstate plurality: it cannot fall below 1/K, and chance repeats count. "
        "Averaging draws does not remove that."
    )
    return Table("depth_plurality", f"Plurality from K samples against all {control.depths[-1].k}", rows, note)


def _regimes_by_depth(control: SeedDepth) -> Table:
    rows = [
        {
            "k": depth.k,
            "ghost_share": depth.ghost_share,
            "same_regime_share": depth.same_regime_share,
            "gap": depth.gap,
            "gap_with_full_regimes": depth.gap_with_full_regimes,
        }
        for depth in control.depths
    ]
    note = f"Means over {control.subsets} subsets. At even K a tie is Flickering."
    return Table("depth", "Regimes and the disagreement gap by K", rows, note)


def _tau(control: TauSweep) -> Table:
    rows = [
        {"tau": at.tau, "ghost_share": at.ghost_share, **{f"{signal}_gap": gap for signal, gap in at.gaps.items()}}
        for at in control.thresholds
    ]
    return Table("tau", "The gap at other thresholds of agreement", rows)


def _behaviours(control: Behaviours) -> Table:
    total = sum(control.counts.values())
    rows = [
        {"behaviour": name, "questions": count, "question_share": share(count, total, "there are none")}
        for name, count in control.counts.items()
    ]
    return Table("behaviour", "What the model did when no sample was right", rows)


def _reassessment(control: Reassessment) -> Table:
    rows = [{"labels": "before", **asdict(control.before)}, {"labels": "after", **asdict(control.after)}]
    note = (
        f"{control.before.ghosts - control.after.ghosts} of {control.before.ghosts} Ghosts are relabelled correct: "
        f"cosine {control.cosine} with an alias under {control.embedder}, then entailment both ways. "
        f"Recall is lexical dispersion's at {control.fpr:.0%} false positives."
    )
    return Table("reassess", "Ghosts reassessed by meaning", rows, note)


def _covariates(control: Covariates) -> Table:
    rows = [{"column": name, **vars(covariate)} for name, covariate in control.columns.items()]
    note = "Above 0.5, higher values go with Ghosts."
    return Table("covariates", "Which columns predict that an error is a Ghost", rows, note)


def _examples(control: Examples) -> Table:
    rows = [
        {
            "state": error.state.value,
            "question": error.question,
            "gold": error.answers[0] if error.answers else "",
            "samples": " / ".join(text[:_EXAMPLE_CHARACTERS] for text in error.responses[:_EXAMPLE_SAMPLES]),
            "plurality": error.plurality,
        }
        for error in control.errors
    ]
    return Table("examples", "Errors of each regime, drawn at random", rows)


def _differences(control: Differences) -> Table:
    note = "Paired: each resample of questions scores both signals."
    return Table("differences", "Differences in Ghost AUC", [vars(pair) for pair in control.pairs], note)


def _early_warning(control: EarlyWarning) -> list[Table]:
    detection = [
        {"questions": kind, "auc": warned.auc, "warned_share": warned.share, "median_step": warned.median_step}
        for kind, warned in control.warned.items()
    ]
    kinds = ("ghost", "flickering", "correct")
    by_step = [
        {"step": step, **{f"{kind}_share": control.warned[kind].by_step[checkpoint] for kind in kinds}}
        for checkpoint, step in enumerate(control.steps)
    ]
    features = [{"features": name, **vars(separation)} for name, separation in control.features.items()]
    note = f"Warned correct questions are the cumulative false positives, held to {control.fpr:.0%} on other folds."
    tables = [
        Table("online", "Early warning", detection, note),
        Table("online_steps", "Questions warned of by each step", by_step),
        Table("online_features", "What each block of features adds", features),
    ]
    if control.transfer:
        rows = [{"trained_on": name, **vars(separation)} for name, separation in control.transfer.items()]
        tables.append(Table("online_transfer", "Transfer to a held-out data set", rows))
    return tables


def _leakage(control: Leakage) -> Table:
    rows = [
        {
            "audit": audit.name,
            "tests": tested,
            "found": audit.found,
            "allowed": audit.allowed,
            "passed": audit.passed,
            "examples": ", ".join(audit.examples),
        }
        for tested, audits in (("your data", control.data), ("unghost", control.pipeline))
        for audit in audits
    ]
    note = f"The audits of unghost check its own code, on the features of {control.signal}, and not your data."
    if any(audit.name == GOLD_IN_PASSAGES and not audit.passed for audit in control.data):
        note += " Retrieved passages are meant to hold the answer, and the figures then measure reading, not memory."
    return Table("leakage", "Leakage audits", rows, note)
