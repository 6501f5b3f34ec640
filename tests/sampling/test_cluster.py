import sys

import pytest
from support import tiny
from support.corpora import rows
from support.fake_ray import FakeRay, WorkerDied

import unghost
from unghost import InputError, ModelError

QUESTIONS = rows(correct=40)
ADDRESS = "127.0.0.1:6379"


@pytest.fixture(autouse=True)
def ray(monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", FakeRay())
    monkeypatch.delenv("RAY_ADDRESS", raising=False)
    return sys.modules["ray"]


def model(question, seed):
    return f"answer {seed}"


@pytest.mark.parametrize("address", ["local", "", " ", "LOCAL", " local", "local://", "ray://", "ray://local", "None"])
def test_no_address_can_start_a_cluster(ray, tmp_path, address):
    with pytest.raises(InputError, match="ray start --head"):
        unghost.sample(QUESTIONS, model, tmp_path / "run", ray=address)
    assert ray.addresses == []
    assert not (tmp_path / "run").exists()


def test_the_environment_cannot_turn_auto_into_a_new_cluster(ray, tmp_path, monkeypatch):
    monkeypatch.setenv("RAY_ADDRESS", "local")
    with pytest.raises(InputError, match="RAY_ADDRESS='local'"):
        unghost.sample(QUESTIONS, model, tmp_path / "run", ray="auto")
    assert ray.addresses == []


@pytest.mark.parametrize("address", ["auto", ADDRESS, "ray://127.0.0.1:10001", "[::1]:6379"])
def test_a_running_cluster_is_joined_and_left(ray, tmp_path, address):
    unghost.sample(QUESTIONS[:2], model, tmp_path / "run", ray=address)
    assert ray.addresses == [address]
    assert not ray.is_connected
    assert all(actor.is_killed for actor in ray.actors)


def test_a_worker_that_dies_loses_nothing(ray, tmp_path):
    def mortal(question, seed):
        if "country 17?" in question and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            raise WorkerDied
        return model(question, seed)

    spread = unghost.sample(QUESTIONS, mortal, tmp_path / "spread", ray=ADDRESS)
    assert spread.to_frame().equals(unghost.sample(QUESTIONS, model, tmp_path / "alone").to_frame())
    assert len((spread.path / "samples.jsonl").read_text().splitlines()) == 120
    assert sum(actor.restarts for actor in ray.actors) == 1
    assert all(actor.calls for actor in ray.actors)


def test_a_worker_that_keeps_dying_ends_the_run_and_the_same_command_resumes(ray, tmp_path):
    def mortal(question, seed):
        if "country 17?" in question and not (tmp_path / "mended").exists():
            raise WorkerDied
        return model(question, seed)

    with pytest.raises(ModelError, match="kept failing"):
        unghost.sample(QUESTIONS, mortal, tmp_path / "run", ray=ADDRESS)
    assert all(actor.is_killed for actor in ray.actors)
    (tmp_path / "mended").touch()
    assert 0 < unghost.sample(QUESTIONS, mortal, tmp_path / "run", ray=ADDRESS).drawn.samples < 120


def test_each_gpu_gets_a_worker(ray, tmp_path):
    ray.resources = {"CPU": 16.0, "GPU": 3.0}
    unghost.sample(QUESTIONS[:2], model, tmp_path / "run", ray=ADDRESS)
    assert [actor.options["num_gpus"] for actor in ray.actors] == [1, 1, 1]


def test_a_local_model_gives_the_samples_that_one_process_gives(tmp_path):
    checkpoint = tiny.save_causal(tmp_path / "model")
    options = {"hidden": True, "max_tokens": 6}
    spread = unghost.sample(tiny.questions(8), checkpoint, tmp_path / "spread", ray=ADDRESS, **options)
    alone = unghost.sample(tiny.questions(8), checkpoint, tmp_path / "alone", **options)
    assert spread.to_frame().equals(alone.to_frame())
    assert len(list((spread.path / "arrays").iterdir())) == 24
