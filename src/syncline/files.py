"""Writing files so that a reader never sees half of one."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from syncline.errors import InputError


@contextmanager
def atomic_path(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path that takes the place of `path` once the block succeeds."""
    target = Path(path).resolve()
    partial = target.with_name(f".{os.urandom(6).hex()}.partial")
    try:
        try:
            yield partial
            if target.is_file():
                partial.chmod(target.stat().st_mode & 0o777)
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(
            "unwritable_output",
            f"Cannot write {path}: {error.strerror or error}. Free space or choose another place.",
        ) from error
