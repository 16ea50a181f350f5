"""Finding the recording of a stored result. Every command that needs the sound goes by this."""

from __future__ import annotations

import os
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from typing import TYPE_CHECKING

from syncline.errors import InputError
from syncline.files import sampled_digest
from syncline.result import SAME_LENGTH, Alignment

if TYPE_CHECKING:
    from syncline.audio import Recording


def with_recording_found(alignment: Alignment, stored_in: Path) -> Alignment:
    """Paths as they were stored become where the recording and the book are, or else where they should be."""
    if (source := alignment.source) and source.path:
        alignment = replace(
            alignment, source=replace(source, path=_found(source.path, source.content, stored_in))
        )
    if not alignment.audio_path:
        return alignment
    return replace(alignment, audio_path=_found(alignment.audio_path, alignment.audio_digest, stored_in))


def _found(stored: str, digest: str | None, stored_in: Path) -> str:
    folder = stored_in.resolve().parent if stored_in.is_symlink() else stored_in.parent
    stated, beside = _simplified(folder / stored), str(folder / PureWindowsPath(stored).name)
    # A result that was printed, or saved by a browser, has left the folder that its path starts from.
    present = list(filter(os.path.exists, dict.fromkeys((stated, beside, stored))))
    if digest:
        same = next(([place] for place in present if sampled_digest(place) == digest), None)
        # A file that has been tagged or converted since is believed only in the result's own places.
        present = same or [place for place in present if place in (stated, beside)]
    return next(iter(present), stated)


def with_recording(alignment: Alignment, audio: str | os.PathLike[str]) -> Alignment:
    """The result with the recording that the user names."""
    if not Path(audio).exists():
        raise InputError("audio_missing", f"There is no file {audio}. Check the path.")
    return replace(alignment, audio_path=os.fspath(audio), audio_digest=sampled_digest(audio))


def check_same_length(alignment: Alignment, recording: Recording) -> None:
    if abs(recording.duration - alignment.duration) > SAME_LENGTH:
        raise InputError(
            "audio_mismatch",
            f"{recording.path or 'The audio'} lasts {recording.duration:.2f} s, but what was aligned lasted "
            f"{alignment.duration:.2f} s. Name the same recording with --audio, or align this one.",
        )


def _simplified(path: Path) -> str:
    """Without "..", unless a link makes that another place."""
    short = os.path.normpath(path)
    return short if "\0" in short or os.path.realpath(short) == os.path.realpath(path) else str(path)
