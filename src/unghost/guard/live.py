"""A guard in front of its model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from unghost.corpus.cells import passages
from unghost.corpus.records import Prompt, Record, Sample
from unghost.corpus.trajectory import Trajectory
from unghost.errors import InputError, ModelError
from unghost.guard.pipeline import Pipeline
from unghost.guard.saved import Learned, SavedGuard
from unghost.guard.verdict import Checked
from unghost.sampling.cached import CachedModel
from unghost.signals.catalogue import SIGNALS
from unghost.signals.online import checkpoints, features_at
from unghost.signals.signal import Shape
from unghost.stats.linear import sigmoid

# Takes the denoising steps done and the risk so far. Returning True stops the generation.
type OnWarning = Callable[[int, float], bool | None]


@dataclass
class Live:
    """Draws K samples from `author` and checks them."""

    pipeline: Pipeline
    author: CachedModel
    k: int

    @property
    def guard(self) -> SavedGuard:
        return self.pipeline.guard

    @property
    def base_url(self) -> str | None:
        return self.author.spec.decoding.base_url

    @property
    def is_local(self) -> bool:
        """Whether the model or a verifier runs on this machine, and so gains from taking questions in batches."""
        return self.author.is_local or self.pipeline.signal_models().local_verifier is not None

    def unlike(self, prompt: Prompt) -> list[str]:
        """The ways in which a prompt is unlike the questions that the guard's weights were learned from."""
        return [] if self.guard.is_default else self.guard.spec.unlike(prompt, self.author.spec.decoding.system)

    def ask(
        self, question: str, context: str | Sequence[str] | None = None, on_warning: OnWarning | None = None
    ) -> Checked:
        """Sample and check one question. An online guard calls `on_warning` once the risk passes its threshold."""
        if not question.strip():
            raise InputError("the question is empty")
        prompt = Prompt("0", question, passages(context if isinstance(context, str | None) else list(context)))
        if on_warning and self.guard.learned and self._warns_early():
            return self._watch(prompt, self.guard.learned, on_warning)
        [(verdict, _)] = self.ask_many([prompt])
        return verdict

    def ask_many(self, prompts: Sequence[Prompt]) -> list[tuple[Checked, Sequence[Sample]]]:
        """Each prompt's verdict and samples, drawn together."""
        samples = self.author.ask(prompts, self.k)
        if all(sample.finish == "failed" for drawn in samples for sample in drawn):
            raise ModelError(f"the model did not answer: {samples[0][0].error}")
        records = [Record(prompt, samples=drawn) for prompt, drawn in zip(prompts, samples, strict=True)]
        return list(zip(self.pipeline.check_records(records), samples, strict=True))

    def _warns_early(self) -> bool:
        return all(name in SIGNALS and SIGNALS[name].shape is Shape.STAGES for name in self.guard.signals)

    def _watch(self, prompt: Prompt, learned: Learned, on_warning: OnWarning) -> Checked:
        [detector] = learned.scorer.parts.values()
        stages = checkpoints(self.author.sampler.settings["steps"])
        warnings: list[float] = []

        def stop(done: int, trajectories: Callable[[], list[Trajectory]]) -> bool:
            if warnings or done not in stages:
                return False
            log_odds = detector(features_at(prompt, trajectories(), done, self.guard.spec.rules))[stages.index(done)]
            risk = float(sigmoid(np.asarray(log_odds + learned.scorer.bias)))
            if risk <= self.guard.threshold:
                return False
            warnings.append(risk)
            return bool(on_warning(done, risk))

        samples = self.author.watch(prompt, self.k, stop)
        if samples is None:
            return Checked(prompt.id, None, "stopped", warnings[0], True)
        return self.pipeline.check_records([Record(prompt, samples=tuple(samples))])[0]
