"""Clusters of each question's samples by single linkage, given which of its texts give the same answer."""

from typing import NamedTuple

import numpy as np

from unghost.answers.grids import Distinct
from unghost.stats.estimate import Floats, Integers


class Clustering(NamedTuple):
    """`clusters[q, i]` is the first sample of sample i's cluster, and `largest[q]` that of the largest cluster.

    A sample that takes no part is a cluster of its own, and is the largest only if no other takes part.
    """

    clusters: Integers
    largest: Integers
    plurality: Floats
    disagreement: Floats


def single_linkage(texts: Distinct, first: Integers, second: Integers) -> Clustering:
    """Each of the texts `first` gives the same answer as its partner in `second`. K is at least 2."""
    questions, k = texts.among.shape
    copies = texts.copies
    roots = _lowest_linked(len(texts), first, second)
    sizes = texts.spread(np.bincount(roots, copies, len(texts))[roots], 0)
    agreeing = np.bincount(texts.owners, copies * (copies - 1) / 2, questions)
    agreeing = agreeing + np.bincount(texts.owners[first], copies[first] * copies[second], questions)
    return Clustering(
        clusters=texts.spread(texts.positions[roots], np.arange(k)),
        largest=sizes.argmax(axis=1),
        plurality=sizes.max(axis=1, initial=1) / k,
        disagreement=1 - agreeing / (k * (k - 1) / 2),
    )


def _lowest_linked(count: int, first: Integers, second: Integers) -> Integers:
    """For each number below `count`, the lowest that a chain of links joins it to."""
    lowest = np.arange(count)
    while (lowest[first] != lowest[second]).any():
        np.minimum.at(lowest, second, lowest[first])
        np.minimum.at(lowest, first, lowest[second])
    return lowest
