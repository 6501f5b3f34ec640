"""The documents verifier."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from unghost.answers.interpreter import Interpreter
from unghost.corpus.records import Prompt
from unghost.errors import Unavailable, require
from unghost.models.encoders.encoder import counting
from unghost.models.encoders.suite import EncoderSuite
from unghost.options import Encoders
from unghost.options.values import Retriever, Source
from unghost.verifiers.documents.by_models import IRRELEVANT, observe, shortened
from unghost.verifiers.documents.by_words import ON_TOPIC, judge_by_words
from unghost.verifiers.documents.excerpts import Excerpt
from unghost.verifiers.documents.findings import finding_from
from unghost.verifiers.documents.mismatches import reconsidered
from unghost.verifiers.documents.retrieval import Collection, SearchFailed, open_collection
from unghost.verifiers.documents.search import QUESTION_CHARACTERS, Finding, Search, in_latin_script
from unghost.verifiers.documents.terms import terms_of
from unghost.verifiers.protocol import Cost, Evidence, Kind, Passage, Stance, Statement, Witness

log = logging.getLogger("unghost")

_AT_ONCE = 64  # statements whose passages are held in memory together
_FOR_A_QUESTION = 4
_FOR_A_CLAIM = 2


@dataclass(frozen=True)
class DocumentsVerifier:
    """Without `with_models`, answers are judged by shared words alone."""

    collection: Collection
    interpreter: Interpreter
    encoders: EncoderSuite
    with_models: bool
    name: str = "documents"
    kind: Kind = "documents"
    cost: Cost = Cost.LOCAL

    def verify(self, statements: Sequence[Statement]) -> list[Evidence]:
        evidence = []
        progress = self.encoders.progress if len(statements) > _AT_ONCE else None
        with counting(progress, "Reading documents", len(statements)) as advance:
            for start in range(0, len(statements), _AT_ONCE):
                part = statements[start : start + _AT_ONCE]
                evidence += self._verify(part)
                advance(len(part))
        return evidence

    def references(self, prompts: Sequence[Prompt], claims: Sequence[Sequence[str]]) -> list[list[Passage]]:
        """The passages that bear on each question or on a claim of its reply. None means that it is not covered."""
        references = []
        for prompt, of_reply in zip(prompts, claims, strict=True):
            limits = {prompt.question[-QUESTION_CHARACTERS:]: _FOR_A_QUESTION} | dict.fromkeys(of_reply, _FOR_A_CLAIM)
            found = []
            with suppress(SearchFailed):  # which was logged, and leaves the claims without references
                for query, limit in limits.items():
                    found += [(query, excerpt) for excerpt in self.collection.search(query, limit)]
            references.append(list(dict.fromkeys(excerpt.passage for excerpt in self._relevant(found))))
        return references

    def _verify(self, statements: Sequence[Statement]) -> list[Evidence]:
        readable = {i: one for i, one in enumerate(statements) if self._models_read(one.prompt.question)}
        readable = dict(zip(readable, shortened(list(readable.values()), self.encoders), strict=True))
        evidence: dict[int, Evidence] = {}
        to_read: dict[int, Search] = {}
        for position, statement in enumerate(statements):
            try:
                search = Search(readable.get(position, statement), self.collection)
            except SearchFailed as error:
                evidence[position] = Evidence(self.name, Stance.SILENT, reason=str(error), failed=True, kind=self.kind)
                continue
            if position in readable:
                to_read[position] = search
            else:
                evidence[position] = self._evidence(reconsidered(judge_by_words(search), search))
        observed = observe(list(to_read.values()), self.interpreter, self.encoders)
        for position, observations in zip(to_read, observed, strict=True):
            evidence[position] = self._evidence(reconsidered(finding_from(observations), observations.search))
        return [evidence[position] for position in range(len(statements))]

    def _models_read(self, text: str) -> bool:
        """The default models cannot read other scripts. Models that the user chose are trusted to."""
        chosen = self.encoders.names.span_reader != Encoders().span_reader
        return self.with_models and (chosen or in_latin_script(text))

    def _relevant(self, found: list[tuple[str, Excerpt]]) -> list[Excerpt]:
        readable = [(query, excerpt.titled) for query, excerpt in found if self._models_read(query)]
        scores = dict(zip(readable, self.encoders.reranker(readable), strict=True))
        kept = []
        for query, excerpt in found:
            if (query, excerpt.titled) in scores:
                relevant = scores[query, excerpt.titled] > IRRELEVANT / 2
            else:
                terms = set(terms_of(query))
                relevant = len(terms.intersection(terms_of(excerpt.titled))) > ON_TOPIC * len(terms)
            if relevant:
                kept.append(excerpt)
        return kept

    def _evidence(self, finding: Finding) -> Evidence:
        return Evidence(
            self.name,
            finding.stance,
            quote=finding.quote,
            source=finding.excerpt.source if finding.excerpt else None,
            strength=finding.strength,
            reason=finding.reason,
            kind=self.kind,
            features=finding.features,
        )


def open_documents(source: Source | Retriever, interpreter: Interpreter, encoders: EncoderSuite) -> Witness:
    """A verifier of a folder, a document, a table, a list of texts, or a function from a query to passages."""
    collection = open_collection(source)
    try:
        require("local", "Reading documents with models")
    except Unavailable as error:
        log.warning("Documents are compared by their words alone, which finds fewer errors. %s", error)
        return DocumentsVerifier(collection, interpreter, encoders, with_models=False)
    return DocumentsVerifier(collection, interpreter, encoders, with_models=True)
