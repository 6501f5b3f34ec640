"""A result laid out as sections, the answer first."""

from unghost.analysis.audit import Findings, Setting
from unghost.analysis.comparison import Changes
from unghost.analysis.guarding import Assessment
from unghost.report import sentences, summary, tables
from unghost.report.cells import counted
from unghost.report.claims import claim_sentences, claim_tables
from unghost.report.controls import control_tables
from unghost.report.guard import guard_sections
from unghost.report.layout import Section

type Result = Findings | Changes
OVERVIEW = "All settings"


def sections(result: Result) -> list[Section]:
    if isinstance(result, Changes):
        return [_comparison(result)]
    if isinstance(result, Assessment):
        return guard_sections(result)
    audits = [_audit(setting, result) for setting in result.settings]
    return [_overview(result), *audits] if len(audits) > 1 else audits


def _overview(findings: Findings) -> Section:
    settings = findings.settings
    both = [tables.overview(settings, [setting.name for setting in settings]), tables.checks_to_use(settings)]
    return Section(OVERVIEW, summary.across_settings(settings), [table for table in both if table.rows])


def _audit(setting: Setting, findings: Findings) -> Section:
    lead = summary.lead(setting)
    shown = []
    facts = []
    if not setting.lacks_gold:
        shown += tables.signal_tables(setting)
        facts += sentences.facts(setting)
    if setting.claims:
        lead += claim_sentences(setting.claims)
        shown += claim_tables(setting.claims)
    facts += sentences.skipped(setting)
    shown += control_tables(setting)
    return Section(setting.name, lead, shown, facts, setting, summary.summary(setting, findings))


def _comparison(changes: Changes) -> Section:
    shown = [
        tables.overview(changes.sides, changes.names),
        tables.transitions(changes),
        tables.moved_behaviour(changes),
        tables.differing_settings(changes),
    ]
    facts = [
        f"{name} has {counted(count, 'question')} with no partner."
        for name, count in zip(changes.names, changes.unpaired, strict=True)
        if count
    ]
    title = " against ".join(changes.names)
    return Section(title, sentences.what_changed(changes), [table for table in shown if table.rows], facts)
