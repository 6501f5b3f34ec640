"""Gathering what each claim of a reply can be judged against, and the evidence on it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from unghost.answers.consensus import Attempt
from unghost.answers.splitting import Claim, claims_of
from unghost.verifiers.claims.protocol import REPLY_KINDS, Backend, Findings, Reference, Trial
from unghost.verifiers.protocol import Evidence, Passage, Stance, Statement, Verifier, Witness

type ClaimEvidence = list[list[Evidence]]  # of one reply: for each claim, the evidence on it

REPEATED = "repeated"  # the feature that holds the share of samples, or of a model's replies, that support a claim
_AT_ONCE = 512  # replies whose passages are indexed at one time


class ClaimChecker:
    """Judges every claim of a reply. It keeps no state, so threads may share it."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend

    @property
    def name(self) -> str:
        return self._backend.name

    def verify(self, attempts: Sequence[Attempt], verifiers: Sequence[Verifier] = ()) -> list[ClaimEvidence]:
        """For each attempt and each claim of its served reply: the evidence of its passages, of its other samples, and
        of each verifier, whichever exist."""
        found: list[ClaimEvidence] = []
        for start in range(0, len(attempts), _AT_ONCE):
            found += self._verify(attempts[start : start + _AT_ONCE], verifiers)
        return found

    def _verify(self, attempts: Sequence[Attempt], verifiers: Sequence[Verifier]) -> list[ClaimEvidence]:
        claiming = [attempt for attempt in attempts if _claims(attempt)]
        references = [_references(attempt) for attempt in claiming]
        others: list[list[list[Evidence]]] = [[] for _ in claiming]  # for each attempt, verifier and claim
        for verifier in verifiers:
            if not isinstance(verifier, Witness):
                for other, evidence in zip(others, _ask(verifier, claiming), strict=True):
                    other.append(evidence)
                continue
            said = [[claim.standalone for claim in _claims(attempt)] for attempt in claiming]
            testimony = verifier.references([attempt.prompt for attempt in claiming], said) if claiming else []
            for position, passages in enumerate(testimony):
                if verifier.kind not in REPLY_KINDS:
                    references[position].append(Reference(verifier.name, verifier.kind, tuple(passages)))
                elif passages:
                    references[position] += [Reference(verifier.name, verifier.kind, (reply,)) for reply in passages]
                else:
                    absent = Evidence(
                        verifier.name, Stance.SILENT, reason="it gave no reply", failed=True, kind=verifier.kind
                    )
                    others[position].append([absent] * len(said[position]))
        trials = [
            Trial(attempt.prompt, attempt.answer or "", _claims(attempt), found)
            for attempt, found in zip(claiming, references, strict=True)
        ]
        judged = iter(self._backend.judge([trial for trial in trials if trial.references]))
        by_attempt = []
        for trial, other in zip(trials, others, strict=True):
            by_verifier = (_pooled(next(judged)) if trial.references else []) + other
            by_attempt.append([[row[claim] for row in by_verifier] for claim in range(len(trial.claims))])
        remaining = iter(by_attempt)
        return [next(remaining) if _claims(attempt) else [] for attempt in attempts]


def other_samples(attempt: Attempt) -> list[str]:
    """The model's replies to the same prompt, but for the one that is served and any that are blank."""
    return [text for position, text in enumerate(attempt.responses) if position != attempt.served and text.strip()]


def _claims(attempt: Attempt) -> Sequence[Claim]:
    return claims_of(attempt.answer) if attempt.answer else ()


def _references(attempt: Attempt) -> list[Reference]:
    references = []
    passages = [Passage(text, f"passage {number}") for number, text in enumerate(attempt.prompt.passages, 1)]
    if any(passage.text.strip() for passage in passages):
        references.append(Reference("passages", "passages", tuple(passages)))
    return references + [Reference("samples", "samples", (Passage(text),)) for text in other_samples(attempt)]


def _ask(verifier: Verifier, attempts: Sequence[Attempt]) -> list[list[Evidence]]:
    statements = [
        Statement(attempt.prompt, claim.standalone, attempt.answer or "")
        for attempt in attempts
        for claim in _claims(attempt)
    ]
    evidence = iter(verifier.verify(statements) if statements else [])
    return [[next(evidence) for _ in _claims(attempt)] for attempt in attempts]


def _pooled(findings: Findings) -> Findings:
    """The same, with the replies of one model as one piece of evidence on each claim."""
    pooled = []
    for (_, kind), group in groupby(findings, lambda row: (row[0].verifier, row[0].kind)):
        if kind in REPLY_KINDS:
            pooled.append([_majority(votes) for votes in zip(*group, strict=True)])
        else:
            pooled += group
    return pooled


def _majority(votes: Sequence[Evidence]) -> Evidence:
    """The stance of most replies, with the strongest quote for it and the mean of their features."""
    heard = [vote for vote in votes if not vote.failed]
    if not heard:
        return votes[0]
    features: dict[str, float] = defaultdict(float)
    for vote in heard:
        for name, value in vote.features.items():
            features[name] += value / len(heard)
    supporting = [vote for vote in heard if vote.stance is Stance.SUPPORTS]
    contradicting = [vote for vote in heard if vote.stance is Stance.CONTRADICTS]
    features[REPEATED] = len(supporting) / len(heard)
    for side in (supporting, contradicting):
        if 2 * len(side) > len(heard):
            strongest = max(side, key=lambda vote: vote.strength)
            return replace(strongest, strength=strongest.strength * len(side) / len(heard), features=dict(features))
    nearest = (contradicting or [vote for vote in heard if vote.stance is Stance.SILENT])[0]
    reason = f"unsupported: {len(supporting)} of {len(heard)} replies say this" if len(heard) > 1 else nearest.reason
    return replace(nearest, stance=Stance.SILENT, strength=0.0, reason=reason, features=dict(features))
