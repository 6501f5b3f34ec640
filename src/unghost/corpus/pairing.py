"""Finding the same question in another source. A shared id alone never pairs two questions."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence

from unghost.corpus.cells import canonical
from unghost.corpus.records import Corpus, Prompt

type _Key = Callable[[Prompt], Hashable]


def pair(first: Sequence[Prompt], second: Sequence[Prompt]) -> list[int | None]:
    """For each prompt of `first`, its one partner in `second`: by id and text, or else by a text that each has once."""
    partners: list[int | None] = [None] * len(first)
    keys: tuple[_Key, ...] = (_id_and_text, _text_and_setting, _text)
    for key in keys:
        unpaired = [i for i, partner in enumerate(partners) if partner is None]
        if not unpaired:
            break
        taken = set(partners)
        candidates = _only_positions(second, (j for j in range(len(second)) if j not in taken), key)
        for value, position in _only_positions(first, unpaired, key).items():
            partners[position] = candidates.get(value)
    return partners


class Lookup:
    """Finds questions among `prompts`, one at a time. Unlike in `pair`, many may find the same prompt."""

    def __init__(self, prompts: Sequence[Prompt]) -> None:
        self._prompts = prompts
        self._by_id: dict[Hashable, int] = {}
        self._by_setting: dict[Hashable, int] = {}
        for position, prompt in enumerate(prompts):
            key = _text_and_setting(prompt)
            self._by_id.setdefault((prompt.id, key), position)
            self._by_setting.setdefault(key, position)
        self._by_id_and_text = _only_positions(prompts, range(len(prompts)), _id_and_text)
        self._by_text = _only_positions(prompts, range(len(prompts)), _text)

    def find(self, prompt: Prompt) -> int | None:
        """The position of a prompt with the same question, passages and turns; one with the same id if there is one.

        Failing that, the one prompt with this question, provided that one of the two has no passages and no turns.
        """
        key = _text_and_setting(prompt)
        if key in self._by_setting:
            return self._by_id.get((prompt.id, key), self._by_setting[key])
        position = self._by_id_and_text.get(_id_and_text(prompt), self._by_text.get(_text(prompt)))
        if position is None or (_setting(prompt) and _setting(self._prompts[position])):
            return None
        return position


def prompts_of(corpus: Corpus, *, by_gold: bool) -> list[Prompt]:
    """Row numbers say nothing of another source, so `by_gold` tells apart questions with one text by their gold."""
    if not by_gold:
        return [record.prompt for record in corpus.records]
    times = Counter[Hashable]()
    prompts = []
    for record in corpus.records:
        identity = (record.prompt.context, record.answers[:1])
        key = (_text(record.prompt), identity)
        times[key] += 1
        prompts.append(record.prompt._replace(id=str((identity, times[key]))))
    return prompts


def _only_positions(prompts: Sequence[Prompt], positions: Iterable[int], key: _Key) -> dict[Hashable, int]:
    """The position of each key that occurs once."""
    found: dict[Hashable, int] = {}
    repeated = set()
    for position in positions:
        value = key(prompts[position])
        if value in found:
            repeated.add(value)
        found[value] = position
    return {value: position for value, position in found.items() if value not in repeated}


def _text(prompt: Prompt) -> str:
    return canonical(prompt.question.casefold())


def _setting(prompt: Prompt) -> tuple[str, ...]:
    """What the model is given besides the question."""
    texts = [prompt.context or "", *(turn["content"] for turn in prompt.turns[:-1])]
    return tuple(canonical(text) for text in texts if text)


def _id_and_text(prompt: Prompt) -> Hashable:
    return prompt.id, _text(prompt)


def _text_and_setting(prompt: Prompt) -> Hashable:
    return _text(prompt), _setting(prompt)
