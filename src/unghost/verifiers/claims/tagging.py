"""Judging claims with a token classifier, such as LettuceDetect, that marks what a context does not support."""

from collections.abc import Sequence

from unghost.models.encoders.tagger import Tagger
from unghost.verifiers.claims.findings import log_odds
from unghost.verifiers.claims.protocol import Findings, Reference, Trial, named
from unghost.verifiers.claims.sources import Source
from unghost.verifiers.claims.terms import terms_of
from unghost.verifiers.protocol import Evidence, Stance

_QUOTED_CHARACTERS = 450


class TaggerBackend:
    """A tagger does not tell contradicted from unsupported, nor quote: the sentences nearest in words are shown."""

    def __init__(self, tagger: Tagger) -> None:
        self._tagger = tagger
        self.name = tagger.name

    def judge(self, trials: Sequence[Trial]) -> list[Findings]:
        cases = [
            (trial.prompt.question, _context(reference), [claim.text for claim in trial.claims])
            for trial in trials
            for reference in trial.references
        ]
        chances = iter(self._tagger(cases))
        return [[_evidence(trial, reference, next(chances)) for reference in trial.references] for trial in trials]


def _context(reference: Reference) -> str:
    return "\n".join(f"passage {number}: {passage.text}" for number, passage in enumerate(reference.passages, 1))


def _evidence(trial: Trial, reference: Reference, chances: Sequence[float]) -> list[Evidence]:
    source = Source(reference.passages)
    evidence = []
    for claim, chance in zip(trial.claims, chances, strict=True):
        units = source.pick(terms_of(claim.standalone), _QUOTED_CHARACTERS, 2)
        supported = chance < 0.5
        evidence.append(
            Evidence(
                reference.verifier,
                Stance.SUPPORTS if supported else Stance.SILENT,
                quote=" … ".join(unit.quote for unit in units) or None,
                source=units[0].source if units else None,
                strength=1 - chance if supported else 0.0,
                reason=None if supported else "unsupported: the checker marks words of this claim",
                kind=reference.kind,
                features=named("tagger", {"marked": log_odds(chance)}),
            )
        )
    return evidence
