"""The largest input that is read. Each limit is checked before the memory that it guards is spent."""

from unghost.errors import InputError

MAX_ROWS = 5_000_000
MAX_COLUMNS = 16_384
MAX_CELLS = 100_000_000
MAX_TEXT = 1_000_000
MAX_LINE = 64 * 2**20
MAX_PIPED = 4 * 2**30

# A packed file may unpack to a fixed size, or to MAX_GROWTH times its own if that is more.
MAX_UNPACKED = 256 * 2**20
MAX_PARQUET_TEXT = 2 * 2**30
MAX_GROWTH = 200


def check_size(name: str, *, rows: int = 0, columns: int = 0, cells: int = 0) -> None:
    """Refuse a table that is too large. `cells` is needed only where it is more than rows times columns."""
    if rows > MAX_ROWS:
        raise InputError(f"{name} is over the limit of {MAX_ROWS:,} rows. Split it.")
    if columns > MAX_COLUMNS:
        raise InputError(f"{name} is over the limit of {MAX_COLUMNS:,} columns. Remove those that are not needed.")
    if max(cells, rows * columns) > MAX_CELLS:
        raise InputError(f"{name} is over the limit of {MAX_CELLS:,} cells. Split it, or remove some columns.")


def check_unpacked(name: str, packed: int, unpacked: int, *, parquet: bool = False) -> None:
    """Refuse a small file that holds a vast one. Sizes are in bytes."""
    limit = max(MAX_PARQUET_TEXT if parquet else MAX_UNPACKED, MAX_GROWTH * packed)
    if unpacked > limit:
        raise InputError(
            f"{name} unpacks to more than the limit of {limit // 2**20:,} MiB for a file of its size. "
            "Save it as plain JSON Lines or CSV, or split it."
        )
