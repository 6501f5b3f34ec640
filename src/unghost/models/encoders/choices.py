"""The network that answers a yes-or-no or an either-or question from a text."""

from collections.abc import Sequence

import numpy as np
import torch
from transformers import AutoModelForSeq2SeqLM

from unghost.models.checkpoint import Checkpoint
from unghost.models.encoders.batches import BatchedModel, tokenisable
from unghost.models.encoders.encoder import Texts
from unghost.models.encoders.memory import Vectors
from unghost.models.encoders.readers import choosable_words, plain_words
from unghost.options import Runtime

_PROMPT = "Answer based on context:\n\n{text}\n\n{question}"
_TEXT_CHARACTERS = 2000
_QUESTION_CHARACTERS = 500
_REPLY_TOKENS = 8


class ChoiceNetwork:
    """For each question and text, the reply's probability and then where its words stand in `choosable_words`."""

    def __init__(self, checkpoint: Checkpoint, runtime: Runtime) -> None:
        self.batched = BatchedModel(AutoModelForSeq2SeqLM, checkpoint, runtime)

    def __call__(self, pairs: Sequence[Texts]) -> list[Vectors]:
        model, tokenizer = self.batched.model, self.batched.tokenizer
        prompts = [
            tokenisable(_PROMPT.format(text=text[:_TEXT_CHARACTERS], question=question[-_QUESTION_CHARACTERS:]))
            for question, text in pairs
        ]
        vectors = {}
        for rows, batch in self.batched.batches(tokenizer(prompts)):
            with torch.inference_mode():
                output = model.generate(
                    **batch,
                    max_new_tokens=_REPLY_TOKENS,
                    do_sample=False,
                    output_logits=True,
                    return_dict_in_generate=True,
                )
            replies = output.sequences[:, 1:]
            logprobs = torch.stack(output.logits, 1).float().log_softmax(-1).gather(2, replies[..., None])[..., 0]
            probabilities = logprobs.masked_fill(replies == tokenizer.pad_token_id, 0).sum(1).exp().tolist()
            for row, reply, probability in zip(rows, replies, probabilities, strict=True):
                allowed = choosable_words(pairs[row][0])
                said = plain_words(tokenizer.decode(reply, skip_special_tokens=True))
                positions = [allowed.index(word) for word in said if word in allowed]
                vectors[row] = np.array([probability, *positions, 0], np.float32)
        return [vectors[row] for row in range(len(pairs))]
