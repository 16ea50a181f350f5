"""Finding the recording of a stored result. Every command that needs the sound goes by this."""

from __future__ import annotations

import os
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from typing import TYPE_CHECKING

from syncline.errors import InputError
from syncline.files import sampled_digest
from syncline.result import Alignment

if TYPE_CHECKING:
    from syncline.audio import Recording

# Another copy of a recording may differ by its codec's padding, in seconds.
_DURATION_TOLERANCE = 0.15


def with_recording_found(alignment: Alignment, stored_in: Path) -> Alignment:
    """`audio_path` as it was stored becomes where the recording is, or else where it should be."""
    if not (stored := alignment.audio_path):
        return alignment
    folder = stored_in.resolve().parent if stored_in.is_symlink() else stored_in.parent
    stated, beside = _simplified(folder / stored), str(folder / PureWindowsPath(stored).name)
    # A result that was printed, or saved by a browser, has left the folder that its path starts from.
    present = list(filter(os.path.isfile, dict.fromkeys((stated, beside, stored))))
    if alignment.audio_digest:
        same = [place for place in present if sampled_digest(place) == alignment.audio_digest]
        # A file that has been tagged or converted since is believed only in the result's own places.
        present = same or [place for place in present if place in (stated, beside)]
    return replace(alignment, audio_path=next(iter(present), stated))


def with_recording(alignment: Alignment, audio: str | os.PathLike[str]) -> Alignment:
    """The result with the recording that the user names."""
    if not Path(audio).is_file():
        raise InputError("audio_missing", f"There is no file {audio}. Check the path.")
    return replace(alignment, audio_path=os.fspath(audio), audio_digest=sampled_digest(audio))


def check_same_length(alignment: Alignment, recording: Recording) -> None:
    if abs(recording.duration - alignment.duration) > _DURATION_TOLERANCE:
        raise InputError(
            "audio_mismatch",
            f"{recording.path or 'The audio'} lasts {recording.duration:.2f} s, but what was aligned lasted "
            f"{alignment.duration:.2f} s. Name the same recording with --audio, or align this one.",
        )


def _simplified(path: Path) -> str:
    """Without "..", unless a link makes that another place."""
    short = os.path.normpath(path)
    return short if "\0" in short or os.path.realpath(short) == os.path.realpath(path) else str(path)
