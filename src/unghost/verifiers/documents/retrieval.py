"""Where passages come from: an index of the user's files, or the user's own search function."""

import logging
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Protocol

from unghost.errors import InputError
from unghost.models.encoders.memory import cache_folder
from unghost.options.values import Retriever, Source
from unghost.verifiers.documents.excerpts import Excerpt, excerpts_of
from unghost.verifiers.documents.formats import read_table
from unghost.verifiers.documents.index import SearchIndex
from unghost.verifiers.documents.library import Library
from unghost.verifiers.documents.terms import terms_of
from unghost.verifiers.protocol import Passage

log = logging.getLogger("unghost")

_TITLES_TRIED = 20
_MOST_RESULTS = 50  # of a user's function; any beyond these are not looked at
_UNKNOWN_RARITY = 0.5


class SearchFailed(Exception):
    """The collection could not be searched just now. The message may be shown in a verdict."""


class Collection(Protocol):
    def search(self, query: str, limit: int, holding: str = "") -> list[Excerpt]:
        """The best excerpts for a query. `holding` has words that they should also have."""

    def named_in(self, excerpt: Excerpt) -> list[Excerpt]:
        """The excerpts of other documents whose titles this one mentions."""

    def rarity(self, term: str) -> float:
        """From 0 for a term that every excerpt has, to 1 for one that at most one has."""


@dataclass(frozen=True)
class IndexedCollection:
    current: Callable[[], SearchIndex]

    def search(self, query: str, limit: int, holding: str = "") -> list[Excerpt]:
        return self._index().search(query, limit, holding)

    def named_in(self, excerpt: Excerpt) -> list[Excerpt]:
        named = []
        with suppress(SearchFailed):  # the passages that were already found still stand
            for other in self._index().titled_by(excerpt.text, _TITLES_TRIED):
                name = other.title.partition(" (")[0]
                if name and name in excerpt.text and name not in excerpt.title:
                    named.append(other)
        return named

    def rarity(self, term: str) -> float:
        return self._index().rarity(term)

    def _index(self) -> SearchIndex:
        try:
            return self.current()
        except InputError as error:
            log.warning("%s", error)
            raise SearchFailed("the documents changed and could not be indexed again") from None


@dataclass(frozen=True)
class FunctionCollection:
    retriever: Retriever

    def search(self, query: str, limit: int, holding: str = "") -> list[Excerpt]:
        query = f"{query} {holding}".strip()
        try:
            returned = self.retriever(query) or ()
            single = isinstance(returned, str | Passage | Mapping) or not isinstance(returned, Iterable)
            results = [returned] if single else list(islice(returned, _MOST_RESULTS))
        except Exception as error:
            log.warning("The retriever failed: %r", error)
            raise SearchFailed(f"the retriever raised {type(error).__name__}") from error
        pieces = [_excerpts(result) for result in results]
        excerpts = [excerpt for of_one in pieces[:limit] for excerpt in of_one]
        if len(excerpts) <= limit:
            return excerpts
        wanted = set(terms_of(query))  # whole documents came back, so their best pieces are chosen here
        return sorted(excerpts, key=lambda excerpt: -len(wanted.intersection(terms_of(excerpt.text))))[:limit]

    def named_in(self, excerpt: Excerpt) -> list[Excerpt]:
        return []

    def rarity(self, term: str) -> float:
        return _UNKNOWN_RARITY


def open_collection(source: Source | Retriever) -> Collection:
    """A path is indexed in the cache folder. A frame, or a list of dicts or of texts, is indexed in memory."""
    if isinstance(source, str | PathLike):
        return IndexedCollection(Library(Path(source), cache_folder()).index)
    if callable(source):
        return FunctionCollection(source)
    if isinstance(source, list | tuple):
        source = [{"text": row} if isinstance(row, str) else row for row in source]
    index = SearchIndex(None)
    index.replace([("", read_table(source, "documents"))])
    if not len(index):
        raise InputError("the table of documents holds no text to check against")
    return IndexedCollection(lambda: index)


def _excerpts(result: object) -> list[Excerpt]:
    if isinstance(result, str):
        return excerpts_of(result, "", None)
    if isinstance(result, Passage):
        return excerpts_of(result.text, "", result.source)
    if isinstance(result, Mapping) and isinstance(result.get("text"), str):
        source = result.get("source") or result.get("title")
        return excerpts_of(result["text"], str(result.get("title") or ""), str(source) if source else None)
    raise InputError(
        f"a retriever should return texts, Passages or dicts with a text, and this one gave a {type(result).__name__}"
    )
