"""A token classifier that marks the words of a reply which a context does not support, as LettuceDetect does."""

from collections.abc import Sequence

import numpy as np

from unghost.errors import ModelError
from unghost.models.encoders.encoder import Encoder, Network, Texts
from unghost.models.encoders.memory import Vectors

_ASKING = (  # the prompt that LettuceDetect's models were trained on, which is RAGTruth's
    "Briefly answer the following question:\n{question}\nBear in mind that your response should be strictly based on "
    "the following passages:\n{context}\nIn case the passages do not contain the necessary information to answer the "
    'question, please reply with: "Unable to answer based on given passages."\noutput:'
)
_QUESTION_CHARACTERS = 1000


class Tagger(Encoder):
    purpose = "Tagging"

    def __call__(self, cases: Sequence[tuple[str, str, Sequence[str]]]) -> list[list[float]]:
        """For each question, context and claims: the chance of each claim's most doubtful token."""
        inputs = [
            (_ASKING.format(question=question[-_QUESTION_CHARACTERS:], context=context), *claims)
            for question, context, claims in cases
        ]
        return [vector.tolist() for vector in self._vectors(inputs)]

    def _load(self) -> Network:
        from transformers import AutoModelForTokenClassification

        from unghost.models.encoders.batches import BatchedModel, tokenisable

        labels = self._checkpoint.config.get("id2label", {"0": "supported", "1": "unsupported"})
        if len(labels) != 2:
            raise ModelError(f"{self.name} has {len(labels)} labels. A checker needs two: supported, and not.")
        batched = BatchedModel(AutoModelForTokenClassification, self._checkpoint, self._runtime)
        tokenizer = batched.tokenizer

        def tag(prompt: str, claims: Sequence[str]) -> Vectors:
            """A long prompt is read in windows, and a token is as safe as the window that best supports it."""
            windows = tokenizer(
                prompt,
                " ".join(claims),
                truncation="only_first",
                max_length=batched.limit,
                stride=batched.limit // 8,
                return_overflowing_tokens=True,
                return_offsets_mapping=True,
            )
            by_window = []
            for rows, output, _ in batched.run(windows):
                for row, chances in zip(rows, output.logits.float().softmax(-1)[..., 1].cpu().numpy(), strict=True):
                    by_window.append(chances[_in_reply(windows.sequence_ids(row))])
            ends = np.array(windows["offset_mapping"][0], int)[_in_reply(windows.sequence_ids(0)), 1]
            owners = np.searchsorted(np.cumsum([len(claim) + 1 for claim in claims]), ends)
            worst = np.zeros(len(claims), np.float32)
            np.maximum.at(worst, owners, np.min(by_window, axis=0))
            return worst

        def network(inputs: Sequence[Texts]) -> list[Vectors]:
            vectors = []
            for texts in inputs:
                prompt, *claims = map(tokenisable, texts)
                lengths = [len(tokens) for tokens in tokenizer(claims, add_special_tokens=False)["input_ids"]]
                if max(lengths) > batched.limit * 3 // 4:
                    raise ModelError(f"{self.name} reads {batched.limit} tokens, too few for a claim of {max(lengths)}")
                parts = [tag(prompt, claims[group]) for group in _groups(lengths, batched.limit // 2)]
                vectors.append(np.concatenate([*parts, np.zeros(1, np.float32)]))
            return vectors

        return network


def _in_reply(sides: Sequence[int | None]) -> list[int]:
    return [position for position, side in enumerate(sides) if side == 1]


def _groups(lengths: Sequence[int], most: int) -> list[slice]:
    """Runs of neighbouring claims with at most `most` tokens each, or one claim."""
    starts = [0]
    total = 0
    for position, length in enumerate(lengths):
        if total and total + length > most:
            starts.append(position)
            total = 0
        total += length
    return [slice(start, end) for start, end in zip(starts, [*starts[1:], len(lengths)], strict=True)]
