"""Finding a transformers checkpoint and reading its config, without importing torch."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import orjson

from unghost.errors import ModelError, UnghostError

TESTED_TRANSFORMERS = "5.27"


@dataclass(frozen=True)
class Checkpoint:
    """A model on the hub or in a folder. `revision` is the hub commit, and None for a folder."""

    name: str
    revision: str | None
    config: dict[str, Any]

    @property
    def identity(self) -> str:
        """A string that changes when the weights do."""
        if self.revision:
            return f"{self.name}@{self.revision}"
        files = sorted(Path(self.name).resolve().glob("*.safetensors"))
        return ";".join(f"{file}@{file.stat().st_mtime_ns}" for file in files)


def find(name: str, revision: str | None = None) -> Checkpoint:
    """Locate a checkpoint. A copy already on this machine is used without asking the hub."""
    with loading(name):
        if Path(name).is_dir():
            return Checkpoint(name, None, orjson.loads((Path(name) / "config.json").read_bytes()))
        from huggingface_hub import hf_hub_download, try_to_load_from_cache

        cached = try_to_load_from_cache(name, "config.json", revision=revision)
        file = Path(cached if isinstance(cached, str) else hf_hub_download(name, "config.json", revision=revision))
        return Checkpoint(name, file.parent.name, orjson.loads(file.read_bytes()))


@contextmanager
def loading(name: str) -> Iterator[None]:
    """Turn whatever the hub or a model's own code raises into one message that says what to check."""
    try:
        yield
    except UnghostError:
        raise
    except Exception as error:
        cause = " ".join(str(error).split())[:400]
        if "trust_remote_code" in str(error):
            advice = "It needs its own code to run: pass --trust-remote-code if you trust its authors."
        elif isinstance(error, OSError | ValueError):
            advice = "Give a hub name or a checkpoint folder; for a model on a server, add --base-url."
        else:
            advice = f"transformers {version('transformers')} is installed; unghost is tested on {TESTED_TRANSFORMERS}."
        raise ModelError(f"cannot load {name} ({type(error).__name__}: {cause}). {advice}") from error
