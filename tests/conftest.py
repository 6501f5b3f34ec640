import os
from pathlib import Path

import pytest
from hypothesis import settings

from unghost.cli import main
from unghost.corpus.hub import limit_hub_wait

os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
os.environ.setdefault("OMP_NUM_THREADS", "1")  # the tests run side by side
limit_hub_wait()  # some tests load models without unghost
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """The docs take longest, so they start first and the other tests run beside them."""
    items.sort(key=lambda item: item.path.name != "test_docs.py")


@pytest.fixture(scope="session")
def shared_data():
    """Public data that is not part of the repository. Tests that ask for it skip when it is absent."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("../shared/data is absent")
    return folder


@pytest.fixture
def gpu():
    """Tests that ask for it skip on a machine without one."""
    import torch

    if not torch.cuda.is_available():
        pytest.skip("there is no CUDA GPU")
    return "cuda"


@pytest.fixture(params=["cpu", "gpu"])
def device(request):
    return request.getfixturevalue("gpu") if request.param == "gpu" else "cpu"


@pytest.fixture(autouse=True)
def private_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("UNGHOST_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def cli(capfd):
    """Runs the command line in this process, giving its exit code, standard output and standard error."""

    def run(*arguments):
        capfd.readouterr()
        with pytest.raises(SystemExit) as stop:
            main(list(map(str, arguments)))
        return stop.value.code, *capfd.readouterr()

    return run
