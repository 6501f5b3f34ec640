"""A guard's two files, which are replaced together or not at all.

The new weights are first written under a name that holds their checksum. Replacing guard.json, which names that
checksum, is the one step that changes the guard. The weights then take their usual name, and until they have, a reader
finds them under the first.
"""

from collections.abc import Mapping
from hashlib import sha256
from pathlib import Path
from typing import Any

from unghost.corpus.files import read_versioned, real_path, to_json, write_whole
from unghost.errors import InputError

DOCUMENT = "guard.json"
WEIGHTS = "weights.safetensors"
FILES = (DOCUMENT, WEIGHTS)


def is_guard(folder: Path) -> bool:
    return all((folder / name).is_file() for name in FILES)


def write_guard(folder: Path, document: Mapping[str, Any], weights: bytes) -> None:
    """Save a guard, with `weights_sha256` added to its document. A failure leaves the old guard or the new one."""
    checksum = sha256(weights).hexdigest()
    content = to_json({**document, "weights_sha256": checksum}, indent=True)
    target = real_path(folder / WEIGHTS)
    staged = target.with_name(f".weights-{checksum}.staged")
    may_be_in_use = staged.exists()  # by a guard whose saving was killed at its last step
    try:
        write_whole(staged, weights, like=target)
        write_whole(folder / DOCUMENT, content)
    except OSError as error:
        if not may_be_in_use and staged.exists():
            staged.unlink()
        raise OSError(error.errno, error.strerror, str(folder)) from None
    staged.replace(target)
    for abandoned in _staged(folder):
        abandoned.unlink()


def read_guard(folder: Path, latest_format: int) -> tuple[dict[str, Any], bytes]:
    """A guard's document, and the weights that it was saved with."""
    document = read_versioned(folder / DOCUMENT, "guard", latest_format)
    checksum = document.get("weights_sha256")
    for path in (folder / WEIGHTS, *_staged(folder)):
        if path.is_file():
            weights = path.read_bytes()
            if sha256(weights).hexdigest() == checksum:
                return document, weights
    raise InputError(
        f"the guard in {folder} is damaged (its weights are not the ones it was saved with). Fit it again."
    )


def _staged(folder: Path) -> list[Path]:
    return list(real_path(folder / WEIGHTS).parent.glob(".weights-*.staged"))
