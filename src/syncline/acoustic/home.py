"""The folder that models are kept in, and adding to it safely."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from syncline.errors import InputError


def home() -> Path:
    if chosen := os.environ.get("SYNCLINE_HOME"):
        return Path(chosen).expanduser().absolute()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute() / "syncline"


def unwritable(error: OSError) -> InputError:
    message = f"Cannot write to {home()}: {error.strerror or error}. Free space or set SYNCLINE_HOME."
    return InputError("unwritable_output", message)


def staging_folder(folder: Path) -> Path:
    return folder.with_name(f".{folder.name}.partial")


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep other processes from making or removing `folder`, and clear away what a killed one left."""
    from filelock import FileLock

    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_name(f".{folder.name}.lock")):
        shutil.rmtree(staging_folder(folder), ignore_errors=True)
        try:
            yield
        finally:
            shutil.rmtree(staging_folder(folder), ignore_errors=True)


@contextmanager
def staged(folder: Path) -> Iterator[Path | None]:
    """Yield an empty folder that becomes `folder` once the block succeeds, or None if `folder` is there."""
    with locked(folder):
        if folder.exists():
            yield None
            return
        partial = staging_folder(folder)
        partial.mkdir()
        yield partial
        partial.rename(folder)
