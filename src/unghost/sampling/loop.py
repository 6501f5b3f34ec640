"""The loop that fills a run folder."""

import logging
import time
from collections import Counter
from collections.abc import Collection, Generator
from contextlib import closing
from dataclasses import dataclass, replace

from unghost.answers.status import Status, status
from unghost.corpus.records import Corpus, Sample, Usage
from unghost.corpus.run import RunFolder
from unghost.errors import ModelError
from unghost.models.opening import model_name, open_sampler
from unghost.models.sampler import Draw, Sampler
from unghost.options import ModelSpec
from unghost.sampling.plan import plan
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

    def add(self, sample: Sample, own: Status) -> None:
        usage = sample.usage or Usage()
        self.samples += 1
        self.prompt_tokens += usage.prompt_tokens
        self.completion_tokens += usage.completion_tokens
        self.seconds += usage.seconds
        lost = Counter([sample.finish] if own is Status.LOST else [])
        self.failed += lost["failed"]
        self.error = sample.error if lost["failed"] else self.error
        self.filtered += lost["filtered"]
        self.cut_off += lost["length"] + lost["stop"]

    def __str__(self) -> str:
        losses = (
            (self.failed, "failed, which the same command retries"),
            (self.filtered, "filtered"),
            (self.cut_off, "cut off"),
        )
        tokens = f", using {self.prompt_tokens:,} prompt and {self.completion_tokens:,} completion tokens"
        spent = f"Drew {self.samples:,} samples in {self.seconds:.0f} s{tokens * bool(self.completion_tokens)}"
        return "; ".join([spent, *(f"{count:,} {what}" for count, what in losses if count)]) + "."


def fill(folder: RunFolder, questions: Corpus, spec: ModelSpec, k: int, ray: str | None = None) -> Tally:
    """Draw the samples that the folder lacks. A finished run opens no model."""
    with folder.lock():
        todo = plan(folder, questions, model_name(spec.model), spec.decoding, k)
        if not todo.requests:
            todo.save()
            log.info("%s is complete: nothing to draw.", folder.path)
            return Tally()
        revision = spec.decoding.revision or todo.manifest["used"].get("revision")
        sampler = _open(replace(spec, decoding=replace(spec.decoding, revision=revision)), k, ray)
        todo.save(sampler.settings)
        tally = store(folder, timed(_watched(sampler.sample(todo.requests), todo.retries)), todo.wanted)
    if tally.failed == k * len(questions.records):
        raise ModelError(f"every request failed ({tally.error}). The same command tries again.")
    return tally


def store(folder: RunFolder, draws: Generator[Draw], total: int) -> Tally:
    """Write each draw as it arrives, and say what was spent however the run ends."""
    tally = Tally()
    try:
        with closing(draws), folder.writer() as write, progress("Sampling", total) as advance:
            for id, position, sample in draws:
                own = status(sample)
                write(id, position, sample, own)
                tally.add(sample, own)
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


def _watched(draws: Generator[Draw], retries: Collection[tuple[str, int]]) -> Generator[Draw]:
    """Stop a run that is only burning its budget. A sample that fails again says nothing new."""
    cut_off = failures = 0
    with closing(draws):
        for count, draw in enumerate(draws, 1):
            yield draw
            failures = failures + ((draw.id, draw.position) not in retries) if draw.sample.finish == "failed" else 0
            cut_off += draw.sample.finish == "length" and status(draw.sample) is Status.LOST
            if count >= _ENOUGH_TO_JUDGE and cut_off > 0.75 * count:
                problem = (
                    f"{cut_off} of the first {count} replies were cut off before any answer, as happens when reasoning "
                    "uses up the budget. Sample into a new folder with a larger --max-tokens."
                )
            elif failures >= _FAILURES_IN_A_ROW:
                problem = f"{failures} requests in a row failed ({draw.sample.error}). The same command resumes."
            else:
                continue
            yield draws.throw(ModelError(problem))  # a server's sampler first yields the replies on their way
            yield from draws


def _open(spec: ModelSpec, k: int, ray: str | None) -> Sampler:
    if ray:
        from unghost.sampling.cluster import RaySampler

        return RaySampler(spec, k, ray)
    if isinstance(spec.model, str) and not spec.decoding.base_url:
        log.info("Loading %s", spec.model)
    return open_sampler(spec, k)
