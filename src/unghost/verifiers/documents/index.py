"""A full-text index of excerpts, ranked by BM25."""

from collections.abc import Iterable
from math import log
from pathlib import Path

import orjson
from tantivy import Document, Index, Occur, Query, SchemaBuilder

from unghost.verifiers.documents.excerpts import Excerpt
from unghost.verifiers.documents.terms import analyzer, prepared, terms_of

_SCHEMA = (
    SchemaBuilder()
    .add_text_field("file", tokenizer_name="raw", index_option="basic")
    .add_text_field("words", tokenizer_name="terms", index_option="freq")
    .add_text_field("title", tokenizer_name="terms", index_option="freq")
    .add_bytes_field("excerpt", stored=True, indexed=False)
    .build()
)
_TITLE_WEIGHT = 0.3
_QUERY_TERMS = 24  # a longer query keeps its rarest terms, which bounds the time of a search
_COMMON = 50_000  # a term in this many excerpts is slow to search for, and is left out if enough others remain
_ENOUGH_TERMS = 2


class SearchIndex:
    """Kept in `folder`, or in memory if there is none. Any number of threads may search while one writes."""

    def __init__(self, folder: Path | None) -> None:
        self._index = Index(_SCHEMA, str(folder) if folder else None)
        self._index.register_tokenizer("terms", analyzer())
        self._index.config_reader(reload_policy="manual")

    def __len__(self) -> int:
        return self._index.searcher().num_docs

    def replace(self, files: Iterable[tuple[str, Iterable[Excerpt]]]) -> None:
        """Put each file's excerpts in place of those it had, all in one step."""
        writer = self._index.writer()
        try:
            for file, excerpts in files:
                writer.delete_documents_by_term("file", file)
                for excerpt in excerpts:
                    document = Document(file=file, words=prepared(excerpt.titled), title=prepared(excerpt.title))
                    document.add_bytes("excerpt", orjson.dumps(tuple(excerpt)))
                    writer.add_document(document)
            writer.commit()
        finally:
            writer.wait_merging_threads()  # which also gives up the writer's lock
        self.reload()

    def reload(self) -> None:
        """See what another process has written."""
        self._index.reload()

    def search(self, query: str, limit: int, holding: str = "") -> list[Excerpt]:
        """The best excerpts for a query, among those that have every term of `holding`."""
        terms = self._rarest(query)
        clauses = [(Occur.Should, _term("words", term)) for term in terms]
        clauses += [(Occur.Should, Query.boost_query(_term("title", term), _TITLE_WEIGHT)) for term in terms]
        clauses += [(Occur.Must, _term("words", term)) for term in sorted(set(terms_of(holding)))]
        return self._best(clauses, limit)

    def titled_by(self, text: str, limit: int) -> list[Excerpt]:
        """The excerpts whose titles are most like the words of a text."""
        terms = self._rarest(text, 4 * _QUERY_TERMS)
        return self._best([(Occur.Should, _term("title", term)) for term in terms], limit)

    def rarity(self, term: str) -> float:
        """The term's inverse document frequency, as a share of the largest that this collection allows."""
        searcher = self._index.searcher()
        size = searcher.num_docs + 1
        holders = min(searcher.doc_freq("words", term), size - 1)  # the count includes replaced excerpts
        return log((size + 1) / max(holders, 1)) / log(size + 1)

    def _rarest(self, text: str, most: int = _QUERY_TERMS) -> list[str]:
        searcher = self._index.searcher()
        holders = {term: searcher.doc_freq("words", term) for term in sorted(set(terms_of(text)))}
        terms = sorted(filter(holders.__getitem__, holders), key=holders.__getitem__)[:most]
        uncommon = [term for term in terms if holders[term] < _COMMON]
        return uncommon if len(uncommon) >= _ENOUGH_TERMS else terms

    def _best(self, clauses: list[tuple[Occur, Query]], limit: int) -> list[Excerpt]:
        searcher = self._index.searcher()
        hits = searcher.search(Query.boolean_query(clauses), limit, count=False).hits
        return [Excerpt(*orjson.loads(searcher.doc(address)["excerpt"][0])) for _, address in hits]


def _term(field: str, term: str) -> Query:
    return Query.term_query(_SCHEMA, field, term, index_option="freq")
