"""Writing files so that a reader never sees half of one, and naming, listing and recognising them."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import blake2b
from pathlib import Path

from syncline.errors import InputError

PARTIAL_NAME = re.compile(r"\.[0-9a-f]{12}\.partial")
MEDIA_EXTENSIONS = frozenset(
    ".3gp .aac .ac3 .aif .aifc .aiff .amr .ape .au .avi .caf .flac .flv .m2ts .m4a .m4b .m4v .mka .mkv .mov "  # noqa: SIM905
    ".mp2 .mp3 .mp4 .mpeg .mpg .mts .mxf .oga .ogg .ogv .opus .sph .ts .w64 .wav .webm .wma .wmv .wv".split()
)
SUBTITLE_EXTENSIONS = (".srt", ".vtt", ".ass", ".ssa", ".ttml", ".dfxp")
_SAMPLED_BYTES = 1 << 16


def partial_beside(target: Path) -> Path:
    return target.with_name(f".{os.urandom(6).hex()}.partial")


@contextmanager
def atomic_path(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path that takes the place of `path` once the block succeeds."""
    target = Path(path).resolve()
    partial = partial_beside(target)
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


def write_bytes(path: str | os.PathLike[str], data: bytes) -> None:
    with atomic_path(path) as partial:
        partial.write_bytes(data)


def make_folder(path: Path) -> None:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            "unwritable_output", f"Cannot make the folder {path}: {error.strerror}. Choose another place."
        ) from error


def path_from(folder: str | os.PathLike[str], path: str | os.PathLike[str]) -> str:
    """`path` as a file in `folder` stores it: relative, with forward slashes."""
    try:
        relative = os.path.relpath(path, folder)
        # The system takes ".." from where a link leads, and not from where it stands.
        if os.path.realpath(os.path.join(folder, relative)) != os.path.realpath(path):  # noqa: PTH118
            relative = os.path.relpath(Path(path).parent.resolve() / Path(path).name, Path(folder).resolve())
    except ValueError:
        # No relative path leads to another of Windows's drives.
        return Path(path).absolute().as_posix()
    return relative.replace(os.sep, "/")


def media_in(folder: str | os.PathLike[str]) -> list[str]:
    """The audio and video files at any depth, from the folder, in natural order: 2 before 10."""
    names = (
        path.relative_to(folder)
        for path in Path(folder).rglob("*")
        if path.suffix.lower() in MEDIA_EXTENSIONS
    )
    shown = (name.as_posix() for name in names if not any(part.startswith(".") for part in name.parts))

    def order(name: str) -> tuple[list[object], str]:
        parts = re.split(r"(\d+)", name.casefold().rpartition(".")[0])
        return [int(part) if at % 2 else part for at, part in enumerate(parts)], name

    return sorted(shown, key=order)


def sampled_digest(path: str | os.PathLike[str]) -> str | None:
    """Of the size and both ends of a file, or of a folder's files. None if it cannot be read."""
    try:
        if Path(path).is_dir():
            digests = (sampled_digest(Path(path, name)) for name in media_in(path))
            return blake2b(repr(list(digests)).encode(), digest_size=8).hexdigest()
        with Path(path).open("rb") as file:
            head = file.read(_SAMPLED_BYTES)
            size = file.seek(0, os.SEEK_END)
            file.seek(max(0, size - _SAMPLED_BYTES))
            return blake2b(b"%d" % size + head + file.read(), digest_size=8).hexdigest()
    except OSError:
        return None
