"""The loop that fills a run folder."""

import logging
import time
from collections.abc import Generator
from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import dataclass, replace
from threading import Event

from unghost.answers.status import Status, status
from unghost.corpus.records import Corpus, Sample, Usage
from unghost.corpus.run import RunFolder
from unghost.errors import ModelError
from unghost.models.opening import identity_at_hand, model_name, open_sampler
from unghost.models.sampler import Draw, Generates
from unghost.options import ModelSpec
from unghost.sampling.cluster import RaySampler, cluster_address
from unghost.sampling.plan import Plan, plan
from unghost.sampling.progress import progress

log = logging.getLogger("unghost")

_ENOUGH_TO_JUDGE = 12
_FAILURES_IN_A_ROW = 48


@dataclass
class Tally:
    """What one command drew and spent."""

    samples: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    seconds: float = 0.0
    failed: int = 0
    filtered: int = 0
    cut_off: int = 0
    error: str | None = None
    """Why the last failed sample failed."""

    def add(self, sample: Sample, is_lost: bool) -> None:
        usage = sample.usage or Usage()
        self.samples += 1
        self.prompt_tokens += usage.prompt_tokens
        self.completion_tokens += usage.completion_tokens
        self.seconds += usage.seconds
        if sample.finish == "failed":
            self.failed += 1
            self.error = sample.error
        elif sample.finish == "filtered":
            self.filtered += 1
        elif is_lost:
            self.cut_off += 1

    def __str__(self) -> str:
        summary = f"Drew {self.samples:,} samples in {self.seconds:.0f} s"
        if self.completion_tokens:
            summary += f", using {self.prompt_tokens:,} prompt and {self.completion_tokens:,} completion tokens"
        if self.filtered:
            summary += f"; {self.filtered:,} filtered"
        if self.cut_off:
            summary += f"; {self.cut_off:,} cut off"
        if self.failed:
            summary += f"; {self.failed:,} failed, which the same command retries (the last: {self.error})"
        return f"{summary}."


def fill(folder: RunFolder, questions: Corpus, spec: ModelSpec, k: int, ray: str | None = None) -> Tally:
    """Draw the samples that the folder lacks. A finished run loads no model and calls no server."""
    address = None if ray is None else cluster_address(ray)
    with folder.lock():
        todo = plan(folder, questions, model_name(spec.model), spec.decoding, k)
        spec = replace(spec, decoding=todo.continued(spec.decoding))
        if not todo.requests:
            todo.refuse_another_model(identity_at_hand(spec))
            todo.save()
            log.info("%s is complete: nothing to draw.", folder.path)
            return Tally()
        with _opened(spec, k, address) as sampler:
            todo.save(sampler.settings)
            tally = store(folder, timed(_supervised(sampler, todo)), todo.wanted)
    if tally.failed == k * len(questions.records):
        raise ModelError(f"every request failed ({tally.error}). The same command tries again.")
    return tally


def store(folder: RunFolder, draws: Generator[Draw], total: int) -> Tally:
    """Write each draw as it arrives, and say what was spent however the run ends."""
    tally = Tally()
    try:
        with closing(draws), folder.writer() as write, progress("Sampling", total) as advance:
            for id, position, sample in draws:
                sample_status = status(sample)
                write(id, position, sample, sample_status)
                tally.add(sample, is_lost=sample_status is Status.LOST)
                advance(1)
    except KeyboardInterrupt:
        log.info("What was drawn is saved, and the same command resumes.")
        raise
    finally:
        if tally.samples:
            log.info("%s", tally)
    return tally


def timed(draws: Generator[Draw]) -> Generator[Draw]:
    """Charge each draw the time since the one before, so that their seconds add up to the run's."""
    last = time.perf_counter()
    with closing(draws):
        for draw in draws:
            now = time.perf_counter()
            usage = (draw.sample.usage or Usage())._replace(seconds=round(now - last, 5))
            last = now
            yield draw._replace(sample=draw.sample._replace(usage=usage))


def _supervised(sampler: Generates, todo: Plan) -> Generator[Draw]:
    """Cancel a run that is only burning its budget. A sample that fails again says nothing new."""
    cancel = Event()
    problem = None
    cut_off = 0
    failures_in_a_row = 0
    with closing(sampler.sample(todo.requests, cancel)) as draws:
        for count, draw in enumerate(draws, 1):
            yield draw
            if problem:
                continue  # the replies that were on their way are paid for
            if draw.sample.finish != "failed":
                failures_in_a_row = 0
            elif (draw.id, draw.position) not in todo.retries:
                failures_in_a_row += 1
            if draw.sample.finish == "length" and status(draw.sample) is Status.LOST:
                cut_off += 1
            if count >= _ENOUGH_TO_JUDGE and cut_off > 0.75 * count:
                problem = (
                    f"{cut_off} of the first {count} replies were cut off before any answer, as happens when reasoning "
                    "uses up the budget. Sample into a new folder with a larger --max-tokens."
                )
            elif failures_in_a_row >= _FAILURES_IN_A_ROW:
                problem = (
                    f"{failures_in_a_row} requests in a row failed ({draw.sample.error}). The same command resumes."
                )
            if problem:
                cancel.set()
    if problem:
        raise ModelError(problem)


def _opened(spec: ModelSpec, k: int, ray_address: str | None) -> AbstractContextManager[Generates]:
    if ray_address:
        return closing(RaySampler(spec, k, ray_address))
    if isinstance(spec.model, str) and not spec.decoding.base_url:
        log.info("Loading %s", spec.model)
    return nullcontext(open_sampler(spec, k))
