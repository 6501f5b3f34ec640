import json
import os
import re
import shutil
import subprocess
import sys
from functools import partial
from types import ModuleType

import pytest
from support import tiny
from support.corpora import rows
from support.mock import by_seed, mock_server

import unghost
from unghost import InputError, ModelError
from unghost.corpus.run import RunFolder
from unghost.models.function import function_identity

QUESTIONS = rows(correct=2)
FINGERPRINTED = """
import re
from unghost.models.fingerprint import fingerprint
CITIES = {"Lima", "Cusco", "Quito"}
class Model:
    def __call__(self, question):
        return re.sub("a", "b", min(CITIES)) if question in {"x", "y", "z"} else object()
print(fingerprint(Model()))
"""


def saying(answer):
    return lambda _: answer


def reading(table):
    return lambda _: table["answer"]


def say(_, answer):
    return answer


class Speaker:
    def __init__(self, answer):
        self.answer = answer

    def __call__(self, _):
        return self.answer

    def speak(self, _):
        return self.answer


def with_global(answer):
    return eval("lambda _: helper()", {"helper": eval("lambda: ANSWER", {"ANSWER": answer})})


def with_settings_module(answer):
    settings = ModuleType("settings")
    settings.ANSWER = answer
    return eval("lambda _: settings.ANSWER", {"settings": settings})


def test_another_lambda_cannot_join_a_run(tmp_path):
    unghost.sample(QUESTIONS, lambda _: "Cusco", tmp_path / "run")
    for k in (3, 5):
        with pytest.raises(InputError, match="another model: the function's code"):
            unghost.sample(QUESTIONS, lambda _: "Lima", tmp_path / "run", k=k)
    assert unghost.sample(QUESTIONS, lambda _: "Cusco", tmp_path / "run", k=5).drawn.samples == 4


@pytest.mark.parametrize(
    "make",
    [
        saying,
        Speaker,
        with_global,
        with_settings_module,
        lambda answer: {"question": answer}.get,
        lambda answer: reading({"answer": answer}),
        lambda answer: partial(say, answer=answer),
        lambda answer: Speaker(answer).speak,
        lambda answer: lambda _, default=answer: default,
    ],
)
def test_a_function_is_known_by_the_values_that_it_reads(make):
    assert function_identity(make("Lima")) == function_identity(make("Lima"))
    assert function_identity(make("Lima")) != function_identity(make("Cusco"))


def test_functions_that_differ_only_in_a_slice_are_different():
    assert function_identity(lambda question: question[:3]) != function_identity(lambda question: question[:5])


def test_an_annotated_class_is_the_same_once_it_is_moved_or_its_annotations_are_read():
    def defined(blank_lines):
        names = {"__name__": "program"}
        source = "class Model:\n  city: str = 'Lima'\n  def __call__(self, _): return self.city"
        exec("\n" * blank_lines + source, names)
        return names["Model"]

    moved = defined(blank_lines=5)
    assert moved.__annotations__ == {"city": str}
    assert function_identity(moved()) == function_identity(defined(blank_lines=0)())


def test_a_function_may_be_annotated_with_a_type_that_is_never_imported(tmp_path):
    def model(question: Unimported, seed: int):  # noqa: F821
        return str(seed)

    assert unghost.sample(["Q"], model, tmp_path / "run").to_frame()["response"].n_unique() == 3


def test_a_function_that_logs_its_calls_is_still_the_same(tmp_path):
    calls = []

    def model(question):
        calls.append(question)
        return "Lima"

    for k in (3, 4, 5):
        unghost.sample(QUESTIONS, model, tmp_path / "run", k=k)
    assert len(calls) == 10


def test_a_function_may_give_its_version():
    first = saying("Lima")
    second = saying("Cusco")
    first.unghost_version = second.unghost_version = "v1"
    assert function_identity(first) == function_identity(second)


def test_the_version_that_a_refusal_names_resumes_the_run(tmp_path):
    unghost.sample(QUESTIONS, lambda _: "Lima", tmp_path / "run")
    rewritten = saying("Lima")
    with pytest.raises(InputError, match="unghost_version") as refusal:
        unghost.sample(QUESTIONS, rewritten, tmp_path / "run", k=4)
    rewritten.unghost_version = re.search(r"unghost_version to '(\w+)'", str(refusal.value))[1]
    assert unghost.sample(QUESTIONS, rewritten, tmp_path / "run", k=4).drawn.samples == 2


def test_a_fingerprint_is_the_same_in_every_process():
    command = [sys.executable, "-c", FINGERPRINTED]
    first, second = (subprocess.check_output(command, env=os.environ | {"PYTHONHASHSEED": seed}) for seed in "12")
    assert first == second


@pytest.mark.parametrize(("part", "field"), [("every_reply", "model"), ("listed", "root")])
def test_a_server_that_swapped_its_model_cannot_resume(tmp_path, part, field):
    with mock_server() as server:
        setattr(server, part, {field: "llama"})
        unghost.sample(QUESTIONS, "m", tmp_path / "run", base_url=server.url)
        setattr(server, part, {field: "mistral"})
        with pytest.raises(InputError, match="was 'llama' and is now 'mistral'"):
            unghost.sample(QUESTIONS, "m", tmp_path / "run", base_url=server.url, k=4)


def test_a_dated_alias_is_the_same_model_and_another_date_is_not(tmp_path):
    with mock_server() as server:
        for k, name in enumerate(["m-2024-08-06", "m-2024-08-06", "m"], 2):
            server.every_reply = {"model": name}
            assert unghost.sample(QUESTIONS, "m", tmp_path / "run", base_url=server.url, k=k).drawn.samples
        server.every_reply = {"model": "m-2024-11-20"}
        with pytest.raises(InputError, match="2024-11-20"):
            unghost.sample(QUESTIONS, "m", tmp_path / "run", base_url=server.url, k=5)


def test_a_swap_in_the_middle_of_a_run_stops_it_and_stores_nothing_of_the_new_model(tmp_path):
    with mock_server(lambda body: by_seed(body) | {"model": "llama" if len(server.asked) <= 4 else "other"}) as server:
        server.every_reply = {"model": "llama"}
        with pytest.raises(ModelError, match="has changed its model"):
            unghost.sample(QUESTIONS, "m", tmp_path / "run", base_url=server.url, concurrency=1)
    assert len(RunFolder(tmp_path / "run").samples()) == 4


def test_a_copied_checkpoint_resumes_and_an_overwritten_one_does_not(tmp_path):
    model = tiny.save_causal(tmp_path / "model")
    unghost.sample(["w5"], model, tmp_path / "run")
    shutil.move(model, tmp_path / "moved")
    shutil.copytree(tmp_path / "moved", model, copy_function=shutil.copy)
    assert unghost.sample(["w5"], model, tmp_path / "run", k=4).drawn.samples == 1
    tiny.save_causal(model, seed=1)
    with pytest.raises(InputError, match="another model: the checkpoint"):
        unghost.sample(["w5"], model, tmp_path / "run", k=5)


def test_a_run_from_before_identities_resumes_and_gains_one(tmp_path):
    folder = RunFolder(unghost.sample(QUESTIONS, saying("Lima"), tmp_path / "run").path)
    (folder.path / "manifest.json").write_text(json.dumps(folder.manifest() | {"used": {"sampler": "function"}}))
    assert unghost.sample(QUESTIONS, saying("Lima"), folder.path, k=4).drawn.samples == 2
    assert folder.manifest()["used"]["identity"] == function_identity(saying("Lima"))
