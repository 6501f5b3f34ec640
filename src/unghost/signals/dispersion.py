"""How far a question's samples differ in their words: the mean over pairs of 1 - Jaccard on content words."""

from collections.abc import Sequence

import numpy as np

from unghost.answers.grids import Distinct, Objects, column, grid
from unghost.answers.paper.first_sentence import first_sentence
from unghost.answers.words import content_words_once, jaccard
from unghost.stats.estimate import Floats


def dispersions(responses: Sequence[Sequence[str]]) -> Floats:
    """`[questions, 2]`: of each question's K whole responses, and of their first sentences."""
    cells = grid(responses)
    result = np.zeros((len(cells), 2))
    varied = (cells != cells[:, :1]).any(axis=1)
    texts = Distinct(cells[varied])
    wholes = texts.of(cells[varied])
    result[varied] = _dispersion(texts, wholes)[:, None]
    is_dispersed = (result[varied, 0] > 0)[texts.owners]
    sentences = wholes.copy()
    sentences[is_dispersed] = column(map(first_sentence, wholes[is_dispersed]))
    again = np.unique(texts.owners[sentences != wholes])
    cells = texts.spread(sentences)[again]
    texts = Distinct(cells)
    result[np.flatnonzero(varied)[again], 1] = _dispersion(texts, texts.of(cells))
    return result


def _dispersion(texts: Distinct, wordings: Objects) -> Floats:
    questions, k = texts.among.shape
    first, second = texts.pairs()
    contents = column(map(content_words_once, wordings))
    apart = 1 - np.fromiter(map(jaccard, contents[first], contents[second], strict=True), float)
    copies = texts.copies
    pairs = copies[first] * copies[second]
    return np.asarray(np.bincount(texts.owners[first], pairs * apart, questions) / (k * (k - 1) / 2))
