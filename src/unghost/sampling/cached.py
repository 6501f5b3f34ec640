"""A model that is asked side questions, as a judge or a verifier is, with each reply remembered on disk."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import asdict, dataclass, field
from functools import cached_property
from hashlib import blake2b
from pathlib import Path
from time import perf_counter
from typing import Any

from unghost.corpus.files import append_log, read_log, to_json
from unghost.corpus.records import Prompt, Sample, Usage
from unghost.errors import Unavailable
from unghost.models.opening import model_name, open_sampler
from unghost.models.sampler import Request, Sampler
from unghost.options import ModelSpec
from unghost.sampling.loop import timed
from unghost.sampling.progress import progress

_SCORED_AT_ONCE = 512


def _content(prompt: Prompt) -> list[Any]:
    return [prompt.question, prompt.context, prompt.turns or None]


@dataclass
class CachedModel:
    """The model is opened only for what `memory` lacks. With no `memory`, nothing is kept and nothing is shown."""

    spec: ModelSpec
    memory: Path | None = None
    label: str = "Asking"
    spent: list[Usage] = field(default_factory=list)
    """What each reply given so far cost when it was first drawn."""

    @cached_property
    def sampler(self) -> Sampler:
        return open_sampler(self.spec)

    @property
    def is_local(self) -> bool:
        return isinstance(self.spec.model, str) and not self.spec.decoding.base_url

    def keyed(self, prompt: Prompt) -> Prompt:
        """The prompt with an id, and so seeds, that depend only on what it says."""
        return prompt._replace(id=self._key(_content(prompt)))

    def ask(self, prompts: Sequence[Prompt], k: int = 1) -> list[tuple[Sample, ...]]:
        """K samples for each prompt. A repeated prompt is asked once, and a failure is not remembered."""
        keyed = list(map(self.keyed, prompts))
        known = {
            key: Sample(row["text"], row["finish"], row["logprobs"], usage=Usage(*row["usage"]))
            for key, row in self._recall().items()
            if "text" in row
        }
        requests = [
            Request(prompt, indices)
            for prompt in {prompt.id: prompt for prompt in keyed}.values()
            if (indices := tuple(i for i in range(k) if f"{prompt.id}:{i}" not in known))
        ]
        if requests:
            with self._remembering() as remember, self._progress(sum(len(r.indices) for r in requests)) as advance:
                for id, position, sample in timed(self.sampler.sample(requests)):
                    known[f"{id}:{position}"] = sample
                    if sample.finish != "failed":
                        kept = {"text": sample.text, "finish": sample.finish, "logprobs": sample.logprobs}
                        remember({"key": f"{id}:{position}", **kept, "usage": list(sample.usage or ())})
                    advance(1)
        samples = [tuple(known[f"{prompt.id}:{i}"] for i in range(k)) for prompt in keyed]
        self.spent += [sample.usage or Usage() for own in samples for sample in own if self.memory]
        return samples

    def likelihoods(self, prompts: Sequence[Prompt], replies: Sequence[Sequence[str]]) -> list[list[list[float]]]:
        """The log-probability of each token of each reply to each prompt."""
        if not self.is_local:
            raise Unavailable("needs a local causal model")
        keys = [self._key([_content(prompt), own]) for prompt, own in zip(prompts, replies, strict=True)]
        known = self._recall()
        missing = list({key: i for i, key in enumerate(keys) if key not in known}.values())
        if missing:
            measure = getattr(self.sampler, "likelihoods", None)
            if measure is None:
                raise Unavailable("needs a local causal model")
            with self._remembering() as remember, self._progress(len(missing)) as advance:
                for start in range(0, len(missing), _SCORED_AT_ONCE):
                    part, began = missing[start : start + _SCORED_AT_ONCE], perf_counter()
                    results = measure([prompts[i] for i in part], [replies[i] for i in part])
                    seconds = (perf_counter() - began) / len(part)
                    for i, (values, tokens) in zip(part, results, strict=True):
                        known[keys[i]] = {"key": keys[i], "values": values, "usage": [tokens, 0, seconds]}
                        remember(known[keys[i]])
                    advance(len(part))
        self.spent += [Usage(*known[key]["usage"]) for key in keys if self.memory]
        return [known[key]["values"] for key in keys]

    def _key(self, content: Any) -> str:
        return blake2b(self._identity + to_json(content), digest_size=12).hexdigest()

    @cached_property
    def _identity(self) -> bytes:
        url = self.spec.decoding.base_url and self.spec.decoding.base_url.rstrip("/")
        return to_json([model_name(self.spec.model), asdict(self.spec.decoding) | {"base_url": url}])

    @property
    def _kept(self) -> Path | None:
        """A function is never remembered: its name does not say what it does."""
        return self.memory if isinstance(self.spec.model, str) else None

    def _recall(self) -> dict[str, Any]:
        return {row["key"]: row for _, row in read_log(self._kept)} if self._kept else {}

    def _remembering(self) -> Any:
        return append_log(self._kept) if self._kept else nullcontext(lambda _: None)

    def _progress(self, total: int) -> Any:
        return progress(self.label, total) if self.memory else nullcontext(lambda _: None)
