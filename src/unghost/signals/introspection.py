"""Signals that ask the answering model again: whether its answer is true, and the same question in other words."""

from itertools import islice
from statistics import fmean

import numpy as np

from unghost.answers.comparing.span import yes_or_no
from unghost.answers.paper.first_sentence import first_sentence
from unghost.answers.questions import read_question
from unghost.corpus.reasoning import final_answer
from unghost.corpus.records import Prompt, Record, Sample
from unghost.errors import Unavailable
from unghost.sampling.cached import CachedModel
from unghost.signals.context import Need, SignalContext, floats
from unghost.signals.crosscheck import backings
from unghost.signals.text import served_text
from unghost.stats.estimate import Floats
from unghost.stats.linear import sigmoid

REWORDINGS = 2
_JUDGE = "Say whether the proposed answer to the question is correct. Reply with Yes or No."
_REWORD = "Rewrite the question in other words, keeping its meaning. Reply with the new question only."
_REWORD_EXAMPLE = (
    {"role": "user", "content": "Who wrote the novel Dracula?"},
    {"role": "assistant", "content": "Which writer is the author of the novel Dracula?"},
)


def p_true(context: SignalContext) -> Floats:
    """One minus the probability that the model gives to Yes, against No, when shown its own answer."""
    author = _author(context)
    prompts = [
        _chat(_JUDGE, f"Question: {attempt.prompt.text}\nProposed answer: {served_text(attempt)}\nIs it correct?")
        for attempt in context.attempts
    ]
    if author.is_local:
        scored = author.likelihoods(prompts, [("Yes", "No")] * len(prompts))
        return sigmoid(floats(sum(no) - sum(yes) for yes, no in scored))
    return floats(_doubt(reply) for (reply,) in author.ask(prompts))


def p_true_features(context: SignalContext) -> Floats:
    """The same doubt as log-odds, which a linear guard can use."""
    doubt = p_true(context).clip(1e-4, 1 - 1e-4)
    return np.asarray(np.log(doubt / (1 - doubt)))


def rewording(context: SignalContext) -> Floats:
    """One minus the support for the served answer among the model's answers to its own rewordings."""
    author, attempts = _author(context), context.attempts
    reworded = author.ask([_chat(_REWORD, attempt.question, _REWORD_EXAMPLE) for attempt in attempts], REWORDINGS)
    questions = [
        Prompt("", final_answer(sample.text) or attempt.question, attempt.prompt.passages)
        for attempt, rewordings in zip(attempts, reworded, strict=True)
        for sample in rewordings
    ]
    replies = (sample for (sample,) in author.ask(questions))
    records = [Record(attempt.prompt, samples=tuple(islice(replies, REWORDINGS))) for attempt in attempts]
    witnesses = context.models.interpreter.attempts(records, REWORDINGS)
    supports = backings(context, list(zip(map(served_text, attempts), witnesses, strict=True)))
    return floats(1 - fmean(support or [np.nan]) for support in supports)


def _author(context: SignalContext) -> CachedModel:
    if context.models.author is None:
        raise Unavailable(Need.AUTHOR.value)
    return context.models.author


def _chat(instruction: str, text: str, example: tuple[dict[str, str], ...] = ()) -> Prompt:
    return Prompt(
        "", text, turns=({"role": "system", "content": instruction}, *example, {"role": "user", "content": text})
    )


def _doubt(reply: Sample) -> float | None:
    """From a server: the verdict, weighted by its first token's probability where that is given."""
    verdict = yes_or_no(first_sentence(final_answer(reply.text)), read_question("Is it correct?"))
    sure = max(0.5, float(np.exp(reply.logprobs[0]))) if reply.logprobs else 1.0
    return None if verdict is None else 1 - sure if verdict == "yes" else sure
