"""Clusters of K samples by single linkage. It sees only positions, so a million questions share a few results."""

from functools import lru_cache
from typing import NamedTuple

# For each sample, the position of the first one with the same text, or None if it takes no part.
Copies = tuple[int | None, ...]
# The pairs of first positions whose texts give the same answer.
Links = tuple[tuple[int, int], ...]

_FEW = 10  # samples, up to which patterns recur


class Clustering(NamedTuple):
    """`clusters[i]` is the first sample of sample i's cluster, and `largest` that of the largest cluster."""

    clusters: tuple[int, ...]
    largest: int | None
    plurality: float
    disagreement: float


@lru_cache(256)
def first_copies(copies: Copies) -> tuple[int, ...]:
    """The position of each different text that takes part."""
    return tuple(position for position, first in enumerate(copies) if position == first)


def clustering(copies: Copies, links: Links) -> Clustering:
    return _remembered_linkage(copies, links) if len(copies) <= _FEW else _linkage(copies, links)


def _linkage(copies: Copies, links: Links) -> Clustering:
    k = len(copies)
    sizes = {first: copies.count(first) for first in first_copies(copies)}
    clusters = [position if first is None else first for position, first in enumerate(copies)]
    agreeing = sum(size * (size - 1) // 2 for size in sizes.values())
    for first, second in links:
        agreeing += sizes[first] * sizes[second]
        kept, merged = sorted((clusters[first], clusters[second]))
        if kept != merged:
            clusters = [kept if cluster == merged else cluster for cluster in clusters]
    largest = max((first for first in sizes if clusters[first] == first), key=clusters.count, default=None)
    return Clustering(
        tuple(clusters),
        largest,
        plurality=(1 if largest is None else clusters.count(largest)) / max(k, 1),
        disagreement=1 - agreeing / (k * (k - 1) // 2) if k > 1 else float("nan"),
    )


_remembered_linkage = lru_cache(4096)(_linkage)
