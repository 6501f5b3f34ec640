"""The sentences and tables of an audit of claims."""

from unghost.analysis.claims import ClaimAudit
from unghost.report.cells import cell, percent
from unghost.report.layout import Table
from unghost.stats.estimate import Estimate


def claim_sentences(audit: ClaimAudit) -> list[str]:
    if not audit.claims:
        return ["No reply makes a claim that could be checked."]
    sentences = [f"{audit.flagged_claims:,} of the {audit.claims:,} claims in {audit.replies:,} replies are flagged."]
    of_sentences = audit.repetition["sentences"]
    if audit.labelled_replies:
        sentences.append(f"By the labels, {percent(of_sentences.wrong_share)} of claims are wrong or unsupported.")
    ghosts = [
        f"{percent(found.ghost_share.value)} of {kind}"
        for kind, found in audit.repetition.items()
        if isinstance(found.ghost_share, Estimate)
    ]
    if ghosts:
        basis = "wrong" if audit.labelled_replies else "flagged"
        sentences.append(f"Among the {basis} ones, most samples repeat {', '.join(ghosts)}. These are the Ghosts.")
    elif not of_sentences.with_samples:
        sentences.append("Finding Ghost claims needs more samples of each reply.")
    elif not isinstance(of_sentences.wrong_share, Estimate):
        sentences.append("Finding Ghost claims needs labels, passages, documents or another model.")
    if isinstance(audit.reply_scores.get("risk"), Estimate):
        risk, length = cell(audit.reply_scores["risk"]), cell(audit.reply_scores["reply_length"])
        sentences.append(
            f"The risk tells faulty replies from sound ones with an AUC of {risk}; length alone has {length}."
        )
    return sentences


def claim_tables(audit: ClaimAudit) -> list[Table]:
    sampled = any(found.with_samples for found in audit.repetition.values())
    tables = [_repetition(audit, sampled), _separation(audit, sampled)]
    return [table for table in tables if table.rows]


def _repetition(audit: ClaimAudit, sampled: bool) -> Table:
    rows = []
    for kind, found in audit.repetition.items():
        row: dict[str, object] = {"kind": kind, "count": found.count, "wrong_share": found.wrong_share}
        if sampled:
            row["ghosts"] = found.ghosts
            row["ghost_share"] = found.ghost_share
            row["right_repeated_share"] = found.right_repeated_share
        rows.append(row)
    notes = ["Unless spans mark it, a name, date or number counts as wrong if its sentence is and no passage has it."]
    if not audit.labelled_replies:
        notes.insert(0, "There are no labels, so a flagged claim counts as wrong.")
    return Table("claims", "Claims, with 95% intervals by prompt", rows, " ".join(notes))


def _separation(audit: ClaimAudit, sampled: bool) -> Table:
    rows = []
    for name, found in audit.claim_scores.items():
        if not isinstance(found.auc, Estimate):
            continue
        row: dict[str, object] = {"score": name, "wrong_claims": found.auc}
        if sampled:
            row |= {"ghost": found.ghost_auc, "flickering": found.flickering_auc, "gap": found.gap}
        rows.append(row | {"faulty_replies": audit.reply_scores.get(name)})
    note = "0.5 is chance."
    if sampled:
        note += (
            " Disagreement is the share of samples that do not say a claim. It defines a Ghost, so its gap is built in."
        )
    return Table("claim_auc", "AUC against right claims and sound replies", rows, note)
