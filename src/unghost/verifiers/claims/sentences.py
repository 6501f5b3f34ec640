"""A claim that is a sentence, held against one source: the words that the source lacks, and entailment."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from math import log1p
from statistics import fmean

from unghost.answers.questions import read_question
from unghost.answers.splitting import Claim
from unghost.answers.words import jaccard, words
from unghost.models.encoders.readers import Pair
from unghost.verifiers.claims.conflicts import Conflicts
from unghost.verifiers.claims.findings import Finding, Inference, lacking_reason, narrow_then_wide
from unghost.verifiers.claims.protocol import PLAINLY_UNSUPPORTED, Trial
from unghost.verifiers.claims.sources import Source, Unit, premise
from unghost.verifiers.claims.terms import VAGUE, Terms, is_negated, terms_of
from unghost.verifiers.protocol import Stance

_PICKED_CHARACTERS = 450
_QUESTION_CHARACTERS = 2000
_PICKED_SENTENCES = 3
_PICKED_FIELDS = 8
_PICKED_FROM_A_REPLY = 1
_WORTH_READING = 0.25  # a reply is read by the model only if one sentence has this share of the claim's words
_CLOSE = 0.5  # evidence with this share of the claim's words in one sentence is about the same thing
_ALIKE = 0.4  # sentences that share this much of their words are nearly the same
_SHORT = 6  # content words
_SURE = 0.9
_LIST_MARKER = re.compile(r"(?:\d[.)]|[-*•]) +$")
_SUMS_UP = re.compile(r"overall|therefore|in (?:summary|conclusion|short)|so\b|by following", re.IGNORECASE)
_DERIVED_NUMBER = re.compile(  # rounded, bounded, or converted in brackets
    r"(?:\b(?:about|around|roughly|approximately|nearly|almost|over|under|than) |[~(])\W?\d", re.IGNORECASE
)
_ASIDE = re.compile(  # a condition, a hedge, or a remark on the reply itself
    r"^if\b|\b(?:may|might) (?:also )?(?:be|need)\b|\b(?:vary|above|passages?|information)\b", re.IGNORECASE
)
_CITES = re.compile(r"\b(?:passage|document|source)s? ?\d|\[\d+\]", re.IGNORECASE)


@dataclass(frozen=True)
class Comparison:
    """`lacking` are the claim's words that neither the source nor the question has, and `absent` those that the picked
    `units` do not have. `closeness` is the largest share of its words in one unit."""

    claim: Claim
    terms: Terms
    units: list[Unit]
    lacking: frozenset[str]
    absent: frozenset[str]
    closest: Unit | None
    closeness: float
    new_pairs: float
    is_item: bool
    other_unit: bool
    conflicts: Conflicts | None
    pairs: list[Pair]
    """What the entailment model is to read: nothing, or the closest unit, and then all the units."""


def compare(claim: Claim, trial: Trial, source: Source, is_reply: bool) -> Comparison:
    terms = terms_of(claim.standalone)
    asked = _granted(trial.prompt.question[-_QUESTION_CHARACTERS:]) - terms.numbers
    most = _PICKED_FIELDS if source.record else _PICKED_SENTENCES
    units = source.pick(terms, _PICKED_CHARACTERS, _PICKED_FROM_A_REPLY if is_reply else most)
    closest = max(units, key=lambda unit: len(terms.every & terms_of(unit.text).every), default=None)
    closeness = _share(terms.every & closest.terms, terms.every) if closest else 0.0
    worth_reading = bool(units) and (closeness >= _WORTH_READING or not is_reply or source.is_short)
    return Comparison(
        claim,
        terms,
        units,
        lacking=source.lacks(terms.every) - asked - (VAGUE - terms.names),
        absent=terms.every - terms_of(premise(units)).every - asked,
        closest=closest,
        closeness=closeness,
        new_pairs=len(terms.pairs - source.pairs) / max(len(terms.pairs), 1),
        is_item=bool(_LIST_MARKER.search(trial.reply, max(0, claim.start - 4), claim.start)),
        other_unit=source.has_other_unit(terms),
        conflicts=source.record.conflicts(claim.standalone) if source.record else None,
        pairs=narrow_then_wide(closest, units, claim.standalone) if worth_reading else [],
    )


def _granted(question: str) -> frozenset[str]:
    """A reply may use its question's words freely, unless the question asks whether they are so."""
    return frozenset() if read_question(question).polar else terms_of(question).every


def sentence_findings(
    comparisons: Sequence[Comparison], inferences: Sequence[Inference] | None, source: Source
) -> list[Finding]:
    """A finding for each of a reply's sentences. Without `inferences`, words alone decide."""
    if not comparisons:
        return []
    whole = _reply_features(comparisons, inferences, source)
    uses = Counter(term for comparison in comparisons for term in comparison.lacking)
    findings = []
    for position, comparison in enumerate(comparisons):
        inference = inferences[position] if inferences else None
        finding = _finding(comparison, inference)
        features = _word_features(comparison) | whole
        features["lacking_here_only"] = log1p(sum(uses[term] == 1 for term in comparison.lacking))
        features["opens_reply"] = position == 0 and len(comparisons) > 1
        if inference:
            features |= inference.features
            features["new_and_not_entailed"] = (1 - inference.entails) * features["lacking_share"]
        if inferences:
            nearby = inferences[max(0, position - 1) : position + 2]
            features["nearby_entailment"] = fmean(other.features["entailment"] for other in nearby)
        features["contradicted"] = finding.stance is Stance.CONTRADICTS
        features[PLAINLY_UNSUPPORTED] = finding.stance is Stance.SILENT and _lacks_plainly(comparison, inference)
        findings.append(finding._replace(features=features))
    return findings


def _word_features(comparison: Comparison) -> dict[str, float]:
    terms = comparison.terms
    lacking = comparison.lacking
    runs = [len(list(run)) for lacks, run in groupby(terms.sequence, lacking.__contains__) if lacks]
    features = {
        "lacking_words": log1p(len(lacking)),
        "lacking_share": _share(lacking, terms.every),
        "lacking_run": log1p(max(runs, default=0)),
        "lacking_names": min(len(lacking & terms.names), 2),
        "lacking_numbers": min(len(lacking & terms.numbers), 2),
        "absent_numbers": min(len(comparison.absent & terms.numbers), 2),
        "new_pairs": comparison.new_pairs,
        "closeness": comparison.closeness,
        "introduces": _introduces(comparison.claim),
        "is_item": comparison.is_item,
        "sums_up": bool(_SUMS_UP.match(comparison.claim.text)),
        "cites": bool(_CITES.search(comparison.claim.text)),
    }
    if conflicts := comparison.conflicts:
        features["denied_field"] = bool(conflicts.denied)
        features["unknown_field"] = bool(conflicts.unknown)
        features["other_hours"] = bool(conflicts.other_hours)
    return features


def _reply_features(
    comparisons: Sequence[Comparison], inferences: Sequence[Inference] | None, source: Source
) -> dict[str, float]:
    """How the whole reply fares, since one that is invented in one place is often invented in others."""
    every = frozenset().union(*[comparison.terms.every for comparison in comparisons])
    numbers = frozenset().union(*[comparison.terms.numbers for comparison in comparisons])
    lacking_share = _share(source.lacks(every), every)
    opening = comparisons[0]
    features = {
        "reply_lacking_words": lacking_share,
        "reply_mostly_lacking": max(0.0, 2 * lacking_share - 1),
        "reply_lacking_numbers": len(source.lacks(numbers)) / (len(numbers) + 1),
        "opening_lacking_words": _share(opening.lacking, opening.terms.every),
        "opening_lacking_numbers": len(opening.lacking & opening.terms.numbers) / (len(opening.terms.numbers) + 1),
    }
    if inferences:
        features["reply_entailed"] = fmean(inference.entails for inference in inferences)
        features["opening_contradicted"] = inferences[0].contradicts
    return features


def _finding(comparison: Comparison, inference: Inference | None) -> Finding:
    conflicts = comparison.conflicts
    if conflicts and (against := conflicts.denied + conflicts.other_hours):
        return Finding(Stance.CONTRADICTS, _SURE, [Unit.of(field) for field in against])
    if conflicts and conflicts.unknown:
        fields = [Unit.of(field) for field in conflicts.unknown]
        return Finding(Stance.SILENT, 0.0, fields, "unsupported: the record has no value for this")
    if _contradicts(comparison, inference):
        return Finding(
            Stance.CONTRADICTS, max(inference.contradicts if inference else 0.0, comparison.closeness), comparison.units
        )
    share_found = 1 - _share(comparison.lacking, comparison.terms.every)
    particulars = comparison.lacking & (comparison.terms.names | comparison.terms.numbers)
    if inference and inference.entails > 0.5 and not particulars:
        return Finding(Stance.SUPPORTS, inference.entails, comparison.units)
    undisputed = inference is None or (inference.contradicts < 0.5 and comparison.new_pairs <= 0.5)
    if undisputed and not comparison.lacking and comparison.closeness >= _CLOSE:
        return Finding(Stance.SUPPORTS, comparison.closeness, comparison.units)
    nearest = comparison.units if share_found > 0 else []
    return Finding(
        Stance.SILENT, 0.0, nearest, lacking_reason(comparison.claim.standalone, particulars or comparison.lacking)
    )


def _contradicts(comparison: Comparison, inference: Inference | None) -> bool:
    """Entailment models also call unrelated texts contradictory. So the closest sentence must be nearly the claim, or
    be about the same thing and plainly differ: in a number, a unit, a name or a negation."""
    if comparison.closest is None or comparison.closest.text.endswith("?"):
        return False
    ours = comparison.terms
    theirs = terms_of(comparison.closest.text)
    missing = ours.every - comparison.closest.terms
    other_number = bool(comparison.absent & ours.numbers) and bool(theirs.numbers - ours.numbers)
    other_name = bool(ours.names & missing) and bool(theirs.names - ours.every)
    opposite = is_negated(comparison.closest.text) != is_negated(comparison.claim.standalone)
    if comparison.other_unit and comparison.closeness >= _CLOSE:
        return True
    all_but_one = len(missing) <= 1 and comparison.closeness >= _CLOSE
    entailed = inference is not None and inference.entails > 0.5
    if other_number and not _DERIVED_NUMBER.search(comparison.claim.standalone):
        invented = bool(comparison.lacking & ours.numbers) and comparison.closeness >= _CLOSE
        if all_but_one or (invented and not entailed):
            return True
    if inference is None:
        return all_but_one and (other_name or (opposite and comparison.closeness >= 0.75))
    if inference.contradicts < _SURE:
        return False
    if other_number or other_name:
        return comparison.closeness >= _WORTH_READING
    copied = not comparison.new_pairs and set(words(comparison.claim.standalone)) <= set(words(comparison.closest.text))
    if _introduces(comparison.claim) or (copied and not opposite):
        return False
    return jaccard(ours.every, theirs.every) >= _ALIKE or (opposite and comparison.closeness >= _CLOSE)


def _lacks_plainly(comparison: Comparison, inference: Inference | None) -> bool:
    """Whether a claim brings in mostly new words or, if it is short, a new name or number. A summary of a record's
    texts is mostly new words too, so there only short claims count. Asides are left to the weights."""
    terms = comparison.terms
    lacking = comparison.lacking
    if _introduces(comparison.claim) or (inference and inference.entails > 0.5):
        return False
    is_short = len(terms.every) <= _SHORT
    if _is_caseless(comparison.claim.standalone) and lacking and (is_short or lacking & terms.numbers):
        return True  # no capital marks a name, so any new word may be one
    has_new_particular = bool(lacking & (terms.names | terms.numbers))
    if _ASIDE.search(comparison.claim.standalone) and not has_new_particular:
        return False
    mostly_new = len(lacking) >= 2 and _share(lacking, terms.every) >= (0.5 if is_short else 0.6)
    if is_short:
        return mostly_new or has_new_particular
    return mostly_new and comparison.conflicts is None


def _is_caseless(text: str) -> bool:
    return any(map(str.isalpha, text)) and text.lower() == text.upper()


def _introduces(claim: Claim) -> bool:
    return claim.text.rstrip("*").endswith(":")


def _share(part: frozenset[str], whole: frozenset[str]) -> float:
    return len(part) / max(len(whole), 1)
