"""A guard in front of its model: `Live` and `ask`."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from unghost.api.guard import Guard, loaded, refuse_other
from unghost.api.wiring import model_spec, reopens
from unghost.corpus.records import Prompt, Record, Sample
from unghost.corpus.trajectory import Trajectory
from unghost.errors import InputError, ModelError
from unghost.guard.verdict import Checked
from unghost.options import LiveOptions, Model, configured, flag
from unghost.sampling.cached import CachedModel
from unghost.signals.online import checkpoints, features_at
from unghost.stats.linear import sigmoid

log = logging.getLogger("unghost")

# Takes the denoising steps done and the risk so far. Returning True stops the generation.
OnWarning = Callable[[int, float], bool | None]


class Live:
    """Samples with the settings that the guard was fitted for. Keep one to ask many questions of a loaded model.

    `model` and `verifier_model` are needed only where the guard was fitted on recorded files or on a function.
    `options` are those of `LiveOptions`.
    """

    def __init__(
        self, guard: Guard | str | Path, model: Model | None = None, *, preflight: bool = True, **options: Any
    ) -> None:
        self.guard, own = loaded(guard), configured(LiveOptions, options)
        fitted = self.guard.fitted_for
        if fitted["served"]:
            raise InputError(
                f"this guard judges the column {fitted['served']}, which only your own system produces. Use check."
            )
        if not (model or ((reopens(fitted) or own.answering.base_url) and fitted["model"])):
            raise InputError(
                "this guard does not record how to reach its model. Give --base-url, or --model for a local one."
            )
        refuse_other(fitted, model if isinstance(model, str) else None, {}, "--model")
        decoding = _decoding(fitted, own)
        preflight = self.guard.k > 1 and (preflight or own.answering.base_url not in (None, decoding.get("base_url")))
        reach = {
            "base_url": own.answering.base_url or decoding.get("base_url"),
            "hidden": "probe" in self.guard.scorer.parts,
        }
        self.author = CachedModel(
            replace(model_spec(model or fitted["model"], {**decoding, **reach}, own.runtime), preflight=preflight)
        )
        if reopens(fitted) and isinstance(self.author.spec.model, str):
            refuse_other(fitted, None, {"used": self.author.sampler.settings}, "the model as loaded")
        self.models = self.guard.with_verifier(
            replace(self.guard.models(own.runtime), author=self.author), own.verifying, own.runtime
        )

    def ask(self, question: str, context: str | None = None, on_warning: OnWarning | None = None) -> Checked:
        """Sample and check one question. An online guard calls `on_warning` once the risk passes its threshold."""
        if not question.strip():
            raise InputError("the question is empty")
        prompt = Prompt("0", question, (context,) if context else ())
        if on_warning and "online" in self.guard.scorer.parts:
            return self._watch(prompt, on_warning)
        return self.ask_many([prompt])[0][0]

    def ask_many(self, prompts: Sequence[Prompt]) -> list[tuple[Checked, Sequence[Sample]]]:
        """Each prompt's verdict and samples, drawn together."""
        samples = self.author.ask(prompts, self.guard.k)
        if all(own.finish == "failed" for drawn in samples for own in drawn):
            raise ModelError(f"the model did not answer: {samples[0][0].error}")
        return list(zip(self._judge(prompts, samples), samples, strict=True))

    def _judge(self, prompts: Sequence[Prompt], samples: Sequence[Sequence[Sample]]) -> list[Checked]:
        records = [Record(prompt, samples=tuple(own)) for prompt, own in zip(prompts, samples, strict=True)]
        return self.guard.judge(self.models.interpreter.attempts(records, self.guard.k), self.models)

    def _watch(self, prompt: Prompt, on_warning: OnWarning) -> Checked:
        guard, sampler, warned = self.guard, self.author.sampler, list[float]()
        stages, part = checkpoints(sampler.settings["steps"]), guard.scorer.parts["online"]

        def stop(done: int, trajectories: Callable[[], list[Trajectory]]) -> bool:
            if warned or done not in stages:
                return False
            logit = part(features_at(prompt, trajectories(), done, guard.rules))[stages.index(done)]
            if (risk := float(sigmoid(np.asarray(logit + guard.scorer.bias)))) <= guard.threshold:
                return False
            warned.append(risk)
            return bool(on_warning(done, risk))

        samples = sampler.watch(self.author.keyed(prompt), guard.k, stop)  # type: ignore[attr-defined]
        return self._judge([prompt], [samples])[0] if samples else Checked(prompt.id, None, "stopped", warned[0], True)


def _decoding(fitted: Mapping[str, Any], options: LiveOptions) -> Mapping[str, Any]:
    """The settings that the guard records, or for one fitted on a file, those given."""
    names = ("system", "temperature", "top_p")
    given = {name: value for name in names if (value := getattr(options.answering, name)) is not None}
    if fitted["decoding"] and given:
        raise InputError(f"this guard samples with the settings that it records. Leave out {flag(min(given))}.")
    if not fitted["decoding"] and not given:
        log.warning(
            "This guard does not record how its answers were sampled, so the defaults are used. Its promise holds "
            "only if they were the same; otherwise give --system, --temperature and --top-p."
        )
    return fitted["decoding"] or given


def ask(
    guard: Guard | str | Path,
    question: str,
    *,
    context: str | None = None,
    model: Model | None = None,
    on_warning: OnWarning | None = None,
    **options: Any,
) -> Checked:
    """Sample and check one question. `options` are those of `LiveOptions`."""
    return Live(guard, model, preflight=False, **options).ask(question, context, on_warning)
