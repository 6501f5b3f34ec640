import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import numpy as np
import pytest
import torch
from huggingface_hub import close_session, constants, get_session
from transformers import AutoModelForSequenceClassification, AutoTokenizer

import unghost
from unghost.models.checkpoint import find
from unghost.models.encoders.batches import _batches
from unghost.models.encoders.encoder import Encoder
from unghost.models.encoders.memory import VectorCache
from unghost.models.encoders.merging import Merger
from unghost.models.encoders.readers import NO_SPAN, Embedder, Entailment, Reranker
from unghost.models.encoders.suite import EncoderSuite
from unghost.options import Encoders, Runtime

NAMES = Encoders()
EXACT = Runtime(encoder_dtype="float32")
PAIRS = [
    ("Lima", "Cusco"),
    ("Cusco", "Lima"),
    ("It is Lima.", "Lima"),
    ("He sailed far away. " * 30, "He stayed at home, " * 5),
]


@pytest.fixture(scope="module")
def suite():
    return EncoderSuite(NAMES, Runtime())


class Lengths(Encoder):
    """Gives each text's length, and records what it was asked."""

    purpose = "Measuring"

    def __init__(self, cache, runtime=EXACT):
        super().__init__(NAMES.embedder, runtime, cache)
        self.asked = []

    def __call__(self, texts):
        return [vector[0] for vector in self._vectors([(text,) for text in texts])]

    def _load(self):
        def network(inputs):
            self.asked += [text for (text,) in inputs]
            return [np.array([len(text), 0], np.float32) for (text,) in inputs]

        return network


def stock_logits(name, pairs):
    tokenizer = AutoTokenizer.from_pretrained(name)
    model = AutoModelForSequenceClassification.from_pretrained(name)
    with torch.inference_mode():
        return torch.cat([model(**tokenizer(*pair, return_tensors="pt")).logits for pair in pairs]), model.config


def test_embedding_distances_are_the_published_ones(suite):
    first, contradiction, year = suite.embedder(["The bridge opened in 1932.", "The bridge opened in 1937.", "1932"])
    assert 1 - first @ contradiction == pytest.approx(0.11, abs=0.007)
    assert 1 - first @ year == pytest.approx(0.43, abs=0.007)


def test_entailment_equals_the_stock_model_in_each_precision(suite):
    logits, config = stock_logits(NAMES.nli, PAIRS)
    expected = logits.softmax(-1)[:, [config.label2id["entailment"], config.label2id["contradiction"]]]
    np.testing.assert_allclose(suite.entailment(PAIRS), expected, atol=1e-4)
    for precision in ("bfloat16", "int8"):
        faster = Entailment(NAMES.nli, Runtime(encoder_dtype=precision), None)
        np.testing.assert_allclose(faster(PAIRS), expected, atol=0.02)


def test_a_downloaded_model_loads_without_asking_the_hub():
    Embedder(NAMES.embedder, EXACT, None)(["downloads"])
    requests = []
    hooks = get_session().event_hooks["request"]
    hooks.append(requests.append)
    try:
        Embedder(NAMES.embedder, EXACT, None)(["loads"])
    finally:
        hooks.remove(requests.append)
    assert requests == []


@pytest.mark.parametrize("lost", ["tokenizer.json", "tokenizer_config.json", "model.safetensors"])
def test_a_file_that_the_hubs_cache_lacks_is_downloaded(monkeypatch, tmp_path, lost):
    expected = Embedder(NAMES.embedder, EXACT, None)(["Lima"])
    snapshot = find(NAMES.embedder).file("config.json").parent
    repository = snapshot.parents[1]
    shutil.copytree(repository, tmp_path / repository.name, symlinks=True)
    file = tmp_path / snapshot.relative_to(repository.parent) / lost
    file.unlink()
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    np.testing.assert_allclose(Embedder(NAMES.embedder, EXACT, None)(["Lima"]), expected, atol=1e-6)
    assert file.exists()


def test_a_download_works_under_a_timeout_of_years(monkeypatch, tmp_path):
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(constants, "HF_HUB_ETAG_TIMEOUT", 1_500_000_000)
    close_session()  # the timeout is too long only for a new connection
    assert find(NAMES.embedder).config["model_type"] == "bert"


def test_debertas_saved_tokenizer_gives_the_stock_tokens(suite):
    texts = ["ﬁ ½ ＡＢ e\u0301 \t two  spaces ", " a", "", "日本語 🦙", "[MASK] x[CLS]"]
    stock = AutoTokenizer.from_pretrained(NAMES.nli)
    saved = suite.entailment._network.batched.tokenizer
    assert type(saved) is not type(stock)
    assert saved(texts, texts[::-1])["input_ids"] == stock(texts, texts[::-1])["input_ids"]


def test_the_reranker_equals_the_stock_model():
    expected, _ = stock_logits(NAMES.reranker, PAIRS)
    np.testing.assert_allclose(Reranker(NAMES.reranker, EXACT, None)(PAIRS), expected[:, 0], atol=1e-3)


def test_int8_stays_near_float32():
    texts = ["The bridge opened in 1932.", "Lima"]
    exact = Embedder(NAMES.embedder, EXACT, None)(texts)
    rounded = Embedder(NAMES.embedder, Runtime(encoder_dtype="int8"), None)(texts)
    assert 0 < np.linalg.norm(exact - rounded, axis=1).max() < 0.1


def test_neutral_answers_do_not_merge(suite):
    pairs = [("She is a painter.", "She is a Norwegian."), ("The capital is Lima.", "Lima is the capital.")]
    assert suite.entailment.mutual(pairs) == [False, True]


def test_the_reader_finds_an_answer_past_its_first_window(suite):
    text = "The committee met again and adjourned without a vote. " * 55 + "🦙 The capital of Peru is Lima."
    [span] = suite.span_reader([("What is the capital of Peru?", text)])
    assert text[span.start : span.end] == "Lima"
    assert span.margin > 0


def test_the_reader_never_answers_from_the_question(suite):
    text = "I am sorry, I do not know."
    [span] = suite.span_reader([("The capital of Peru is Lima. What is the capital of Peru?", text)])
    assert 0 <= span.start < span.end <= len(text)
    assert span.margin < 0


def test_the_reader_takes_blank_texts_long_questions_and_broken_characters(suite):
    blank, broken = suite.span_reader([("Who?", " "), ("Well. " * 900 + "Who won?", "\ud800 Ada Lovelace won.")])
    assert blank == NO_SPAN
    assert broken.start == 2


def test_inputs_that_were_cut_are_counted_once(tmp_path):
    embedder = Embedder(NAMES.embedder, Runtime(), tmp_path)
    embedder(["goes on and on " * 150, "short"] * 3)
    assert len(embedder.truncated) == 1


def test_a_batch_keeps_to_its_budget_and_wastes_little_on_padding():
    assert _batches([300, 20, 298, 299, 150, 18], budget=600) == [[0, 3], [2], [4], [1, 5]]


def test_unnamed_labels_are_refused(tmp_path):
    (tmp_path / "config.json").write_text('{"id2label": {"0": "LABEL_0", "1": "LABEL_1"}}')
    with pytest.raises(unghost.ModelError, match="label_0"):
        Entailment(str(tmp_path), EXACT, None)([("a", "b")])


def test_the_cache_outlives_an_encoder_and_holds_no_text(tmp_path):
    Lengths(tmp_path)(["secret", "secret"])
    later = Lengths(tmp_path)
    assert later(["new", "secret"]) == [3, 6]
    assert later.asked == ["new"]
    assert b"secret" not in (tmp_path / "encoders.sqlite").read_bytes()


def test_another_precision_does_not_use_the_cache(tmp_path):
    Lengths(tmp_path)(["a"])
    other = Lengths(tmp_path, Runtime(encoder_dtype="bfloat16"))
    other(["a"])
    assert other.asked == ["a"]


def test_nothing_is_kept_without_a_cache():
    lengths = Lengths(None)
    lengths(["a", "a"])
    lengths(["a"])
    assert lengths.asked == ["a", "a"]


def test_a_full_cache_drops_its_oldest_entries(tmp_path):
    cache = VectorCache(tmp_path, memory_bytes=10_000, disk_bytes=200_000)
    for start in range(0, 1000, 20):
        cache.put({b"%d" % key: np.full(256, key, np.float32) for key in range(start, start + 20)})
    assert cache.get([b"0", b"999"]).keys() == {b"999"}
    assert (tmp_path / "encoders.sqlite").stat().st_size < 300_000


def test_a_damaged_cache_is_named(tmp_path):
    (tmp_path / "encoders.sqlite").write_bytes(b"not a database" * 100)
    with pytest.raises(unghost.InputError, match="UNGHOST_CACHE"):
        Lengths(tmp_path)(["a"])


def while_busy(calls):
    """Make the calls while the merger is busy with another, and give their futures and the batches that it ran."""
    busy, release, batches = Event(), Event(), []

    def invert(numbers):
        batches.append(sorted(numbers))
        busy.set()
        release.wait()
        return [1 / number for number in numbers]

    merger = Merger(invert)
    with ThreadPoolExecutor(len(calls) + 1) as pool:
        pool.submit(merger, [1])
        busy.wait()
        futures = [pool.submit(merger, numbers) for numbers in calls]
        while len(merger._waiting) < len(calls):
            time.sleep(0.001)
        release.set()
    return futures, batches


def test_calls_that_wait_share_one_batch():
    futures, batches = while_busy([[2, 4], [4, 5], [10]])
    assert [future.result() for future in futures] == [[0.5, 0.25], [0.25, 0.2], [0.1]]
    assert batches == [[1], [2, 4, 5, 10]]


def test_one_callers_failure_spares_the_others():
    (sound, faulty), _ = while_busy([[2], [0]])
    assert sound.result() == [0.5]
    assert isinstance(faulty.exception(), ZeroDivisionError)
