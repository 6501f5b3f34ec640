from concurrent.futures import ThreadPoolExecutor
from threading import Event

import orjson
import pytest
from support import tiny
from support.mock import by_seed, completion, failure, is_trial, mock_server, question_of

from unghost import ModelError
from unghost.answers.grade import Case
from unghost.corpus.records import Prompt
from unghost.errors import Unavailable
from unghost.models.sampler import Generates, Scores, Watches
from unghost.options import Decoding, ModelSpec
from unghost.sampling import replies
from unghost.sampling.cached import CachedModel
from unghost.sampling.judge import judge
from unghost.sampling.replies import ReplyFile


def prompts(*questions):
    return [Prompt("", question) for question in questions]


def echo(body):
    return completion(question_of(body))


def served(server, cache_file=None):
    return CachedModel(ModelSpec("m", Decoding(base_url=server.url), role="judge"), cache_file)


def calls_for(model, asked):
    """How many of the prompts the model is really asked."""
    before = model.calls
    model.ask(asked, usable=lambda _: True)
    return model.calls - before


@pytest.fixture
def cache_file(tmp_path):
    return tmp_path / "replies.jsonl"


def test_hundreds_of_threads_open_once_and_each_gets_its_reply(cache_file):
    questions = [f"Q{number}" for number in range(200)]
    with mock_server(echo) as server, ThreadPoolExecutor(200) as threads:
        model = served(server, cache_file)
        texts = list(threads.map(lambda question: model.ask(prompts(question))[0][0].text, questions))
        assert sum(is_trial(body) for body, _, _ in server.seen) == 1
        assert calls_for(served(server, cache_file), prompts(*questions, "new")) == 1
    assert texts == questions
    assert model.calls == 200


def test_slow_requests_delay_only_themselves():
    release = Event()

    def reply(body):
        if question_of(body) != "quick":
            release.wait()
        return echo(body)

    with mock_server(reply) as server, ThreadPoolExecutor(41) as threads:
        model = served(server)
        slow = [threads.submit(model.ask, prompts(f"slow {number}")) for number in range(40)]
        try:
            while len(server.asked) < 40:
                release.wait(0.01)
            assert threads.submit(model.ask, prompts("quick")).result(30)[0][0].text == "quick"
            assert not any(future.done() for future in slow)
        finally:
            release.set()


def test_a_failed_opening_is_not_final():
    with mock_server(lambda _: failure(400, "loading"), passes_trial=False) as server:
        model = served(server)
        with pytest.raises(ModelError, match="loading"):
            model.ask(prompts("Q"))
        server.reply = echo
        assert model.ask(prompts("Q"))[0][0].text == "Q"


def test_without_a_file_nothing_is_kept():
    with mock_server(echo) as server:
        model = served(server)
        model.ask(prompts("Q", "Q"))
        model.ask(prompts("Q"))
    assert model.calls == 2
    assert model.spent == []


def test_only_usable_replies_are_kept(cache_file):
    canned = {"empty": completion(" "), "failed": failure(400, "odd"), "thinking": completion("<think>Hm", "length")}
    asked = prompts("good", "rejected", *canned)
    with mock_server(lambda body: canned.get(question_of(body)) or echo(body)) as server:
        model = served(server, cache_file)
        model.ask(asked, usable=lambda reply: reply.text != "rejected")
        assert model.failures == 1
        assert [calls_for(model, [prompt]) for prompt in asked] == [0, 1, 1, 1, 1]


def test_a_swapped_model_does_not_get_the_old_replies(cache_file):
    with mock_server(lambda _: completion(server.every_reply["model"])) as server:
        for name in ("llama", "llama", "mistral"):
            server.every_reply = {"model": name}
            assert served(server, cache_file).ask(prompts("Q"))[0][0].text == name
    assert len(server.asked) == 2


def test_an_overwritten_checkpoint_does_not_get_the_old_replies(tmp_path, cache_file):
    spec = ModelSpec(tiny.save_causal(tmp_path / "model"))
    CachedModel(spec, cache_file).ask(prompts("w5"), usable=lambda _: True)
    assert calls_for(CachedModel(spec, cache_file), prompts("w5")) == 0
    tiny.save_causal(tmp_path / "model", seed=1)
    assert calls_for(CachedModel(spec, cache_file), prompts("w5")) == 1


def test_a_checkpoint_gives_the_same_replies_from_any_folder(tmp_path):
    def texts(folder):
        (samples,) = CachedModel(ModelSpec(tiny.save_causal(tmp_path / folder))).ask(prompts("w5"), k=3)
        return [sample.text for sample in samples]

    here = texts("here")
    assert len(set(here)) == 3
    assert texts("there") == here


def test_a_server_is_sent_the_same_seeds_at_any_address():
    with mock_server(by_seed) as first, mock_server(by_seed) as second:
        for server in (first, second):
            served(server).ask(prompts("Q"))
    assert first.asked[0]["seed"] == second.asked[0]["seed"]


def test_saved_replies_serve_when_the_model_is_gone_unless_one_is_missing(cache_file):
    with mock_server(echo, passes_trial=False) as server:
        served(server, cache_file).ask(prompts("Q"))
        server.reply = lambda _: failure(404, "model_not_found")
        assert served(server, cache_file).ask(prompts("Q"))[0][0].text == "Q"
        with pytest.raises(ModelError, match="model_not_found"):
            served(server, cache_file).ask(prompts("Q", "new"))


def test_a_local_model_runs_one_batch_at_a_time(tmp_path):
    model = CachedModel(ModelSpec(tiny.save_causal(tmp_path / "model"), Decoding(max_tokens=6)))
    sampler = model.sampler
    sample = sampler.sample
    running = []
    overlaps = []

    def counted(requests):
        running.append(requests)
        for draw in sample(requests):
            overlaps.append(len(running))
            Event().wait(0.005)
            yield draw
        running.pop()

    sampler.sample = counted
    with ThreadPoolExecutor(8) as threads:
        list(threads.map(lambda row: model.ask(prompts(row["question"])), tiny.questions(8)))
    assert overlaps == [1] * 8


def test_back_ends_say_what_they_can_do(tmp_path):
    def abilities(model):
        sampler = CachedModel(ModelSpec(model)).sampler
        return {protocol for protocol in (Generates, Scores, Watches) if isinstance(sampler, protocol)}

    assert abilities(lambda _: "Lima") == {Generates}
    assert abilities(tiny.save_causal(tmp_path / "causal")) == {Generates, Scores}
    assert abilities(tiny.save_llada(tmp_path / "llada")) == {Generates, Watches}
    with pytest.raises(Unavailable, match="diffusion"):
        CachedModel(ModelSpec(lambda _: "Lima")).watch(Prompt("", "Q"), 3, lambda *_: False)


def test_the_file_has_a_size_and_keeps_the_newest(cache_file):
    writer = ReplyFile(cache_file, most_bytes=2000)
    reader = ReplyFile(cache_file)
    for number in range(200):
        writer.add({"key": str(number), "text": "x" * 20})
        assert reader.get([str(number)]).keys() == {str(number)}
        assert cache_file.stat().st_size <= 2000
    assert reader.get(["0", "190"]).keys() == {"190"}


def test_the_file_is_not_read_again_for_each_call(cache_file, monkeypatch):
    cache_file.write_bytes(b"".join(orjson.dumps({"key": str(number)}) + b"\n" for number in range(500)))
    file = ReplyFile(cache_file)
    file.get(["0"])
    parsed = []
    monkeypatch.setattr(replies, "_row", lambda line: parsed.append(line) or orjson.loads(line))
    file.get(["7"])
    assert len(parsed) == 1


@pytest.mark.parametrize("damage", [(b'"text":"Why?"', b'"text":null'), (b'"finish"', b'"other"')])
def test_a_damaged_reply_is_asked_again(cache_file, damage):
    with mock_server(echo) as server:
        served(server, cache_file).ask(prompts("Why?"))
        cache_file.write_bytes(cache_file.read_bytes().replace(*damage))
        [(sample,)] = served(server, cache_file).ask(prompts("Why?"))
    assert sample.text == "Why?"
    assert len(server.asked) == 2


def test_a_torn_line_costs_only_its_reply(cache_file):
    cache_file.write_bytes(b'{"key": "whole"}\n{"key": "to')
    file = ReplyFile(cache_file)
    file.add({"key": "new"})
    assert file.get(["whole", "torn", "new"]).keys() == {"whole", "new"}


def test_the_judge_sees_the_passages_and_the_conversation():
    turns = ({"role": "user", "content": "I am in Peru."}, {"role": "user", "content": "Which city?"})
    with mock_server(by_seed) as server:
        judge(served(server), [Case(Prompt("q", "Which city?", ("Lima is on the coast.",), turns), ["Lima"], "Cusco")])
    assert question_of(server.asked[0]).splitlines()[:4] == [
        "Passage: Lima is on the coast.",
        "Conversation, user: I am in Peru.",
        "Question: Which city?",
        "Reference: Lima",
    ]
