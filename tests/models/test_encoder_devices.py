"""Each kind of encoder gives on a GPU what it gives on a CPU. The checkpoints are tiny and random."""

from itertools import pairwise

import numpy as np
import pytest
import torch
import transformers
from support import tiny
from tokenizers.processors import TemplateProcessing

from unghost import ModelError
from unghost.models.encoders.readers import Embedder, Entailment, Reranker, SpanReader
from unghost.models.encoders.tagger import Tagger
from unghost.options import Runtime

TEXTS = [row["question"] for row in tiny.questions(12)]
PAIRS = list(pairwise(TEXTS))
LABELS = {"id2label": {0: "contradiction", 1: "entailment", 2: "neutral"}}
DEBERTA_V3 = {
    "model_type": "deberta-v2",
    "relative_attention": True,
    "share_att_key": True,
    "pos_att_type": ["p2c", "c2p"],
    "position_biased_input": False,
    "position_buckets": 8,
    "pooler_hidden_size": 32,
}
CLASSIFIER = transformers.AutoModelForSequenceClassification
ENCODERS = {
    "embedder": (Embedder, transformers.AutoModel, {}, TEXTS),
    "entailment": (Entailment, CLASSIFIER, LABELS, PAIRS),
    "DeBERTa-v3": (Entailment, CLASSIFIER, LABELS | DEBERTA_V3, PAIRS),
    "reranker": (Reranker, CLASSIFIER, {"num_labels": 1}, PAIRS),
    "reader": (SpanReader, transformers.AutoModelForQuestionAnswering, {}, PAIRS),
    "tagger": (Tagger, transformers.AutoModelForTokenClassification, {}, [("w5", "w6 w7", TEXTS[:3])]),
}


def save_encoder(folder, kind, settings):
    torch.manual_seed(0)
    settings = {"model_type": "bert", "initializer_range": 0.25} | tiny.SIZES | settings
    kind.from_config(transformers.AutoConfig.for_model(**settings)).save_pretrained(folder)
    tokenizer = tiny.tokenizer(pad_token="w0")
    tokenizer.backend_tokenizer.post_processor = TemplateProcessing(
        "w3 $A w4", "w3 $A w4 $B w4", [("w3", 3), ("w4", 4)]
    )
    tokenizer.save_pretrained(folder)
    return str(folder)


@pytest.mark.parametrize(("encoder", "kind", "settings", "inputs"), ENCODERS.values(), ids=ENCODERS)
def test_a_gpu_gives_by_default_what_a_cpu_gives_in_float32(tmp_path, gpu, encoder, kind, settings, inputs):
    name = save_encoder(tmp_path, kind, settings)
    expected = encoder(name, Runtime(device="cpu", encoder_dtype="float32"), None)(inputs)
    assert np.std(expected) > 1e-3
    np.testing.assert_allclose(encoder(name, Runtime(device=gpu), None)(inputs), expected, atol=1e-4)


def test_int8_is_refused_on_a_gpu(tmp_path, gpu):
    embedder = Embedder(save_encoder(tmp_path, transformers.AutoModel, {}), Runtime(encoder_dtype="int8"), None)
    with pytest.raises(ModelError, match="int8"):
        embedder(TEXTS)
