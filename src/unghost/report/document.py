"""A result laid out as sections of sentences and tables, which the terminal and the page both draw."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from unghost.analysis.audit import HIGH_CONFIDENCE, Findings, Setting
from unghost.analysis.comparison import Changes
from unghost.analysis.guarding import Assessment
from unghost.analysis.table import Table
from unghost.report import sentences
from unghost.report.cells import cell

Result = Findings | Changes


@dataclass(frozen=True)
class Section:
    title: str
    lead: Sequence[str]
    tables: Sequence[Table]
    facts: Sequence[str] = ()
    setting: Setting | None = None


def sections(result: Result) -> list[Section]:
    if isinstance(result, Changes):
        return [_comparison(result)]
    if isinstance(result, Assessment):
        own = [
            Section(
                s.name,
                sentences.guard_against_disagreement(s),
                [_aucs(s, "right served answers"), *s.controls],
                sentences.facts(s)[:1],
                s,
            )
            for s in result.settings
        ]
        return [Section("The guard", sentences.what_it_catches(result), result.tables), *own]
    found = [_audit(setting) for setting in result.settings]
    return [*found, Section("All settings", (), [overview(result.settings)])] if len(found) > 1 else found


def settings_of(result: Result) -> Sequence[Setting]:
    return result.sides if isinstance(result, Changes) else result.settings


def overview(settings: Sequence[Setting], names: Sequence[str] = ()) -> Table:
    rows = [
        {
            "setting": name,
            "k": s.k,
            "questions": sum(s.counts.values()),
            "hallucinated_share": s.hallucinated_share,
            "ghost_share": s.ghost_share,
        }
        for s, name in zip(settings, names or [setting.name for setting in settings], strict=True)
    ]
    note = (
        "The Ghost share moves with K, so compare these at one -k."
        if len({setting.k for setting in settings}) > 1
        else ""
    )
    return Table("settings", "Ghost share", rows, note)


def _audit(setting: Setting) -> Section:
    tables = [_aucs(setting, "correct questions"), _gaps(setting)] if setting.signals else []
    if setting.confidence:
        note = f"Mean token probability. A confident wrong answer has {HIGH_CONFIDENCE} or more."
        tables.append(Table("confidence", "Confidence", [asdict(setting.confidence)], note))
    lead = [sentences.how_many(setting), *sentences.what_sees_them(setting)]
    return Section(
        setting.name, lead, [*tables, *setting.controls], sentences.facts(setting) + sentences.skipped(setting), setting
    )


def _aucs(setting: Setting, negatives: str) -> Table:
    rows = [
        {
            "signal": name,
            "all_errors": own.auc,
            "ghost": own.ghost_auc,
            "flickering": own.flickering_auc,
            "matched_ghost": own.matched_ghost_auc,
        }
        for name, own in setting.signals.items()
    ]
    first = next(iter(setting.signals.values()))
    notes = [
        "0.5 is chance. Matched compares only questions of equal agreement; "
        f"{first.matched_ghosts:,} Ghosts have a match."
    ]
    if isinstance(first.ghost_weight, float) and negatives == "correct questions":
        notes.append(f"All errors = {cell(first.ghost_weight)} × Ghost + {cell(1 - first.ghost_weight)} × Flickering.")
    if missing := [f"{name} {own.missing:,}" for name, own in setting.signals.items() if own.missing]:
        notes.append(f"Questions without a score: {', '.join(missing)}.")
    if 0 < first.resamples_used < setting.statistics.resamples:
        notes.append(
            f"{setting.statistics.resamples - first.resamples_used:,} resamples lacked a class and are left out."
        )
    return Table("auc", f"AUC against {negatives}, with 95% intervals", rows, " ".join(notes))


def _gaps(setting: Setting) -> Table:
    rows: list[dict[str, Any]] = [
        {"signal": name, "gap": own.gap, **({"p": own.gap_p} if own.gap_holm_p is None else {"holm_p": own.gap_holm_p})}
        | {"chance_gap": own.chance_gap, "coupling": own.coupling, "mann_whitney_p": own.mann_whitney_p}
        | {"auprc": own.auprc, "prr": own.rejection_ratio}
        for name, own in setting.signals.items()
    ]
    return Table(
        "gap",
        "The gap: Flickering AUC less Ghost AUC",
        rows,
        "The chance gap is what labels unrelated to everything would give.",
    )


def _comparison(changes: Changes) -> Section:
    moves = [
        {"first": state, **{f"to_{other}": count for other, count in zip(changes.states, row, strict=True)}}
        for state, row in zip(changes.states, changes.transitions, strict=True)
    ]
    tables = [
        overview(changes.sides, changes.names),
        Table("transitions", "Transitions, from the first source to the second", moves),
        Table("behaviour", "Behaviour among questions that both get wrong", changes.behaviour),
        Table("differing_settings", "Settings that differ", changes.differing_settings),
    ]
    facts = [
        f"{count:,} questions of {name} have no partner."
        for name, count in zip(changes.names, changes.unpaired, strict=True)
        if count
    ]
    return Section(
        " against ".join(changes.names),
        sentences.what_changed(changes),
        [table for table in tables if table.rows],
        facts,
    )
