"""Finding a transformers checkpoint and reading its config, without importing torch."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from fnmatch import fnmatch
from functools import cached_property
from hashlib import blake2b
from importlib.metadata import version
from pathlib import Path
from typing import Any

import orjson

from unghost.corpus.hub import limit_hub_wait
from unghost.errors import ModelError, UnghostError

TESTED_TRANSFORMERS = "5.27"

_ADAPTER_CONFIG = "adapter_config.json"
_DEFINING_FILES = ("*.safetensors", "*config.json", "tokenizer*", "chat_template*")
# transformers makes do without any of these, so one that is missing from the cache would not be noticed.
_OPTIONAL_FILES = [
    "config.json", "generation_config.json", "tokenizer*.json", "special_tokens_map.json", "added_tokens.json",
    "chat_template.jinja", "additional_chat_templates/*",
]  # fmt: skip
_BLOCK_BYTES = 16 * 1024
_MOST_BLOCKS = 4096


@dataclass(frozen=True)
class Checkpoint:
    """A model on the hub or in a folder. `revision` is the hub commit, and None for a folder.

    A LoRA adapter has a `base`, whose config it shares.
    """

    name: str
    revision: str | None
    config: dict[str, Any]
    base: Checkpoint | None = None

    @cached_property
    def identity(self) -> str:
        """A string that changes when the weights do, and stays the same when a folder is copied."""
        identity = f"{self.name}@{self.revision}" if self.revision else _folder_digest(Path(self.name))
        return f"{identity} on {self.base.identity}" if self.base else identity

    def has_file(self, name: str) -> bool:
        return self.file(name) is not None

    def file(self, name: str) -> Path | None:
        """One of its files, which is downloaded if need be."""
        if self._listing and name not in self._listing:
            return None
        return _locate(self.name, self.revision, [name])

    def is_downloaded(self) -> bool:
        """Whether the hub's cache is known to hold its settings and its whole tokenizer."""
        if "tokenizer.json" not in self._listing:
            return False
        from huggingface_hub import try_to_load_from_cache

        wanted = [name for name in self._listing if any(fnmatch(name, pattern) for pattern in _OPTIONAL_FILES)]
        return all(isinstance(try_to_load_from_cache(self.name, name, revision=self.revision), str) for name in wanted)

    @cached_property
    def _listing(self) -> list[str]:
        """The files of its commit, which the hub's cache keeps. Empty for a folder, or if the hub cannot say."""
        if not self.revision:
            return []
        from huggingface_hub import get_cached_repo_tree, snapshot_download
        from huggingface_hub.errors import CachedRepoTreeNotFoundError

        with suppress(CachedRepoTreeNotFoundError):
            return [file.path for file in get_cached_repo_tree(self.name, revision=self.revision)]
        with suppress(Exception):  # a model that is in the cache must load whatever is wrong with the network
            snapshot_download(self.name, revision=self.revision, allow_patterns=["config.json", _ADAPTER_CONFIG])
            return [file.path for file in get_cached_repo_tree(self.name, revision=self.revision)]
        return []


def find(name: str, revision: str | None = None) -> Checkpoint:
    """Locate a checkpoint or an adapter. A copy already on this machine is used without asking the hub."""
    with loading(name):
        candidates = ["config.json", _ADAPTER_CONFIG]
        if Path(name).is_dir() and not any(Path(name).glob("model*.safetensors")):
            candidates.reverse()  # some trainers save the base's config beside an adapter
        file = _locate(name, revision, candidates)
        if file is None:
            raise FileNotFoundError(f"it has no config.json or {_ADAPTER_CONFIG}")
        commit = None if Path(name).is_dir() else file.parent.name
        if file.name != _ADAPTER_CONFIG:
            return Checkpoint(name, commit, orjson.loads(file.read_bytes()))
        adapter = orjson.loads(file.read_bytes())
        if not adapter.get("base_model_name_or_path"):
            raise ModelError(f"{name} is an adapter, and its {_ADAPTER_CONFIG} has no base_model_name_or_path")
        base = find(adapter["base_model_name_or_path"], adapter.get("revision"))
        return Checkpoint(name, commit, base.config, base)


def _locate(name: str, revision: str | None, files: Sequence[str]) -> Path | None:
    """The first of these files that the checkpoint has."""
    if Path(name).is_dir():
        return next((Path(name, file) for file in files if Path(name, file).exists()), None)
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import RemoteEntryNotFoundError

    limit_hub_wait()
    cached = {file: try_to_load_from_cache(name, file, revision=revision) for file in files}
    for path in cached.values():
        if isinstance(path, str):
            return Path(path)
    for file, path in cached.items():
        if path is None:  # anything else is the hub cache's note that the file does not exist
            with suppress(RemoteEntryNotFoundError):
                return Path(hf_hub_download(name, file, revision=revision))
    return None


def _folder_digest(folder: Path) -> str:
    """Reads files of up to 64 MB whole, and that much of a larger one, evenly spread so that every layer counts."""
    digest = blake2b(digest_size=8)
    for path in sorted({path for pattern in _DEFINING_FILES for path in folder.glob(pattern) if path.is_file()}):
        size = path.stat().st_size
        digest.update(f"{path.name} {size}".encode())
        with path.open("rb") as file:
            for offset in range(0, size, max(_BLOCK_BYTES, size // _MOST_BLOCKS)):
                file.seek(offset)
                digest.update(file.read(_BLOCK_BYTES))
    return digest.hexdigest()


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
        elif isinstance(error, ImportError):
            advice = "Install the package that it names."
        elif isinstance(error, OSError | ValueError):
            advice = "Give a hub name or a checkpoint folder; for a model on a server, add --base-url."
        else:
            advice = f"transformers {version('transformers')} is installed; unghost is tested on {TESTED_TRANSFORMERS}."
        raise ModelError(f"cannot load {name} ({type(error).__name__}: {cause}). {advice}") from error
