"""Judging claims on this machine: by their words, and by an entailment model where there is one."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from unghost.answers.splitting.wording import word_set
from unghost.models.encoders.readers import Pair, Span
from unghost.models.encoders.suite import EncoderSuite
from unghost.verifiers.claims.findings import Finding, Inference, combined
from unghost.verifiers.claims.protocol import REPLY_KINDS, Findings, Reference, Trial, named
from unghost.verifiers.claims.sentences import Comparison, compare, sentence_findings
from unghost.verifiers.claims.sources import Source
from unghost.verifiers.claims.terse import (
    AnswerComparison,
    answer_finding,
    compare_answer,
    terse_answer,
    yes_no_finding,
)
from unghost.verifiers.protocol import Evidence

ENGLISH_CHECKER = "cross-encoder/nli-deberta-v3-base"
MULTILINGUAL_CHECKER = "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7"

_SETTLED = 0.9  # a claim that its closest sentence entails this surely is read no further
_WORD = re.compile(r"[^\W\d_]+")
_ENGLISH = word_set(
    "the of and to is are were that it for with by from what which who how when where you this does can"
)
_NOT_ENGLISH = word_set(
    "el la los las es que del una por le les est une des du et der die das ist und ein eine nicht il di che è não uma "
    "het een van är och jest się nie ve bir yang dan adalah ya wa ni kwa là của"
)


@dataclass(frozen=True)
class _Hearing:
    """One reply against one reference, before any model has read it. `model` is the entailment model for it."""

    reference: Reference
    source: Source
    answer: AnswerComparison | None
    sentences: list[Comparison]
    model: str | None

    @property
    def pairs(self) -> list[list[Pair]]:
        """For each claim, the pairs that the entailment model is to read in turn."""
        compared: list[AnswerComparison | Comparison] = [self.answer] if self.answer else []
        return [comparison.pairs for comparison in [*compared, *self.sentences] if comparison.pairs]

    @property
    def reading(self) -> Pair | None:
        """The span reader knows only English, and is not needed to compare one reply with another."""
        if self.model in (None, MULTILINGUAL_CHECKER) or self.reference.kind in REPLY_KINDS:
            return None
        if self.answer is None or self.answer.answer.says_yes is not None or not is_english(self.answer.reading[1]):
            return None
        return self.answer.reading


class LocalBackend:
    """With no `encoders`, words alone decide. With no `model`, each reply's language chooses it."""

    def __init__(self, encoders: EncoderSuite | None, model: str | None = None) -> None:
        self._encoders = encoders
        self._model = model
        self.name = (model or ENGLISH_CHECKER) if encoders else "words"

    def judge(self, trials: Sequence[Trial]) -> list[Findings]:
        source_of = cache(Source)  # several replies to one prompt share its passages
        by_trial = [
            [self._hearing(trial, reference, source_of(reference.passages)) for reference in trial.references]
            for trial in trials
        ]
        hearings = [hearing for heard in by_trial for hearing in heard]
        inferences = self._infer(hearings)
        spans = self._read(hearings)
        return [[_evidence(hearing, inferences, spans) for hearing in heard] for heard in by_trial]

    def _hearing(self, trial: Trial, reference: Reference, source: Source) -> _Hearing:
        question = trial.prompt.question
        is_reply = reference.kind in REPLY_KINDS
        first = trial.claims[0]
        terse = terse_answer(question, first.standalone)
        if terse and terse.says_yes is None and first.start and len(trial.claims) > 1:
            terse = None  # the first item of a list is not the whole answer
        answer = compare_answer(terse, source, is_reply) if terse else None
        claims = trial.claims[1:] if terse else trial.claims
        sentences = [compare(claim, trial, source, is_reply) for claim in claims]
        model = None
        if self._encoders:
            said = " ".join([question[-300:], *[claim.text for claim in trial.claims[:20]]])
            english = is_english(said) and is_english(" ".join(unit.text for unit in source.units[:20]))
            model = self._model or (ENGLISH_CHECKER if english else MULTILINGUAL_CHECKER)
        return _Hearing(reference, source, answer, sentences, model)

    def _infer(self, hearings: Sequence[_Hearing]) -> dict[tuple[str, Pair], Inference]:
        """A claim's second pair is read only if its first leaves a doubt."""
        by_model: dict[str, list[list[Pair]]] = defaultdict(list)
        for hearing in hearings:
            if hearing.model:
                by_model[hearing.model] += hearing.pairs
        inferences: dict[tuple[str, Pair], Inference] = {}
        for model, by_claim in by_model.items():
            inferences |= self._run(model, [pairs[0] for pairs in by_claim])
            doubted = [pairs for pairs in by_claim if inferences[model, pairs[0]].entails < _SETTLED]
            inferences |= self._run(model, [pair for pairs in doubted for pair in pairs[1:]])
        return inferences

    def _run(self, model: str, pairs: Sequence[Pair]) -> dict[tuple[str, Pair], Inference]:
        assert self._encoders is not None
        chances = self._encoders.entailment_named(model)(pairs).tolist()
        return {(model, pair): Inference(*found) for pair, found in zip(pairs, chances, strict=True)}

    def _read(self, hearings: Sequence[_Hearing]) -> dict[Pair, Span]:
        readings = [reading for hearing in hearings if (reading := hearing.reading)]
        if not readings or self._encoders is None:
            return {}
        return dict(zip(readings, self._encoders.span_reader(readings), strict=True))


def is_english(text: str) -> bool:
    """True unless most letters are of another script, or another language's commonest words outnumber English ones."""
    found = _WORD.findall(text)
    letters = "".join(found)
    if 3 * len(letters.encode("ascii", "ignore")) < 2 * len(letters):
        return False
    foreign = sum(word in _NOT_ENGLISH for word in found)
    return foreign < 2 or foreign <= sum(word.lower() in _ENGLISH for word in found)


def _evidence(
    hearing: _Hearing, inferences: dict[tuple[str, Pair], Inference], spans: dict[Pair, Span]
) -> list[Evidence]:
    def inference(pairs: list[Pair]) -> Inference:
        model = hearing.model or ""
        settled = pairs and inferences[model, pairs[0]].entails >= _SETTLED
        return combined([inferences[model, pair] for pair in (pairs[:1] if settled else pairs)])

    method = "entailment" if hearing.model else "words"
    evidence = []
    if answer := hearing.answer:
        inferred = inference(answer.pairs) if hearing.model else None
        if answer.answer.says_yes is not None:
            evidence.append(_shown(yes_no_finding(answer, inferred), "yes_no", hearing.reference))
        elif reading := hearing.reading:
            evidence.append(
                _shown(answer_finding(answer, inferred, spans[reading]), "answer_reader", hearing.reference)
            )
        else:
            evidence.append(_shown(answer_finding(answer, inferred, None), f"answer_{method}", hearing.reference))
    form = "record" if hearing.source.record else "prose"
    if hearing.reference.kind in REPLY_KINDS:
        form = "reply"
    of_sentences = [inference(comparison.pairs) for comparison in hearing.sentences] if hearing.model else None
    for finding in sentence_findings(hearing.sentences, of_sentences, hearing.source):
        evidence.append(_shown(finding, f"{form}_{method}", hearing.reference))
    return evidence


def _shown(finding: Finding, form: str, reference: Reference) -> Evidence:
    sources = dict.fromkeys(unit.source for unit in finding.units if unit.source)
    return Evidence(
        reference.verifier,
        finding.stance,
        quote=" … ".join(dict.fromkeys(unit.quote for unit in finding.units)) or None,
        source=", ".join(sources) or None,
        strength=finding.strength,
        reason=finding.reason,
        kind=reference.kind,
        features=named(form, dict(finding.features)),
    )
