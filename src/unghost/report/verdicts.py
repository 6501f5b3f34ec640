"""A guard's verdicts in words."""

from collections import Counter

from unghost.analysis.verdicts import Verdicts
from unghost.guard.verdict import Checked
from unghost.report.cells import counted, joined, risk_text


def verdict_tally(verdicts: Verdicts) -> dict[str, int]:
    """The counts add up to all the answers."""
    found = Counter(map(outcome, verdicts.rows))
    return {name: found[name] for name in ("passed", "flagged", "declined", "unchecked")}


def outcome(checked: Checked) -> str:
    if checked.status in ("declined", "unchecked"):
        return checked.status
    return "flagged" if checked.flagged else "passed"


def totals(verdicts: Verdicts) -> str:
    counts = verdict_tally(verdicts)
    parts = [f"{counts['passed']:,} passed", f"{counts['flagged']:,} flagged"]
    if counts["declined"]:
        parts.append(f"{counts['declined']:,} declined")
    if counts["unchecked"]:
        parts.append(f"{counts['unchecked']:,} unchecked")
    sentence = f"{counted(len(verdicts.rows), 'answer')}: {joined(parts)}."
    return f"{sentence} An answer is flagged if its risk of being wrong is above {risk_text(verdicts.threshold)}."


def doubted_text(checked: Checked) -> str:
    """The flagged claims of a reply, or all of it if it was judged whole."""
    doubted = [claim.text for claim in checked.claims or () if claim.flagged]
    return " … ".join(doubted) or checked.answer or ""
