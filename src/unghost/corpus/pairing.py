"""Finding the same question in another source."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence

from unghost.corpus.records import Corpus, Prompt


def pair(first: Sequence[Prompt], second: Sequence[Prompt]) -> list[int | None]:
    """For each prompt of `first`, its position in `second`: by id and text, or else by a text that each has once.

    A shared id alone never pairs two questions.
    """
    found: list[int | None] = [None] * len(first)
    keys: list[Callable[[Prompt], Hashable]] = [
        lambda prompt: (prompt.id, _text(prompt)),
        lambda prompt: (prompt.context, _text(prompt)),
        _text,
    ]
    for key in keys:
        taken, sides = set(found), defaultdict[Hashable, tuple[list[int], list[int]]](lambda: ([], []))
        for i, prompt in enumerate(first):
            if found[i] is None:
                sides[key(prompt)][0].append(i)
        for j, prompt in enumerate(second if sides else ()):
            if j not in taken:
                sides[key(prompt)][1].append(j)
        for ours, theirs in sides.values():
            if len(ours) == len(theirs) == 1:
                found[ours[0]] = theirs[0]
    return found


def prompts_of(corpus: Corpus, *, by_gold: bool) -> list[Prompt]:
    """Row numbers say nothing of another source, so `by_gold` tells apart questions with one text by their gold."""
    if not by_gold:
        return [record.prompt for record in corpus.records]
    seen, prompts = Counter[Hashable](), []
    for record in corpus.records:
        key = _text(record.prompt), record.prompt.context, record.answers[:1]
        seen[key] += 1
        prompts.append(record.prompt._replace(id=str((key[1:], seen[key]))))
    return prompts


def _text(prompt: Prompt) -> str:
    return " ".join(prompt.question.casefold().split())
