"""Aligning part of a recording, as the rows of a NeMo manifest ask."""

from __future__ import annotations

import atexit
import os
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from syncline.errors import InputError
from syncline.files import sampled_digest
from syncline.result import Alignment, Span

if TYPE_CHECKING:
    from syncline.aligner import Aligner
    from syncline.audio import Recording
    from syncline.inputs import Text


def align_stretch(aligner: Aligner, audio: str, text: Text, language: str | None, stretch: Span) -> Alignment:
    """The times are on the whole recording's timeline."""
    import numpy as np

    track, channel = aligner.options.track, aligner.options.channel
    recording = _decoded(audio, track, channel, os.stat(audio).st_mtime_ns)  # noqa: PTH116
    first = round(stretch.start * recording.rate)
    stop = min(round(stretch.end * recording.rate), recording.length)
    if first >= stop:
        message = f"{audio} ends at {recording.duration:.2f} s, and the row starts at {stretch.start:g} s."
        raise InputError("bad_manifest", f'{message} Check its "offset".')
    # The aligner will pick its channel again.
    samples = np.broadcast_to(recording.read(first, stop), ((channel or 0) + 1, stop - first))
    part = aligner.align(samples, text, sample_rate=recording.rate, language=language, warn=False)

    def later(item: Any) -> Any:
        """A line, word, sound, span or notice, and those inside it."""
        if item.start is None:
            return item
        times = {
            key: min(round(getattr(item, key) + first / recording.rate, 6), recording.duration)
            for key in ("start", "end")
        }
        inner = {
            key: tuple(map(later, getattr(item, key)))
            for key in ("words", "phones", "chars")
            if hasattr(item, key)
        }
        raw = {"raw": later(item.raw)} if getattr(item, "raw", None) else {}
        return replace(item, **times, **inner, **raw)

    return replace(
        part,
        lines=tuple(map(later, part.lines)),
        gaps=tuple(map(later, part.gaps)),
        repeats=tuple(map(later, part.repeats)),
        notices=(*recording.notices, *map(later, part.notices)),
        duration=recording.duration,
        audio_path=audio,
        audio_digest=sampled_digest(audio),
    )


@lru_cache(maxsize=1)
def _decoded(audio: str, track: int | None, channel: int | None, modified: int) -> Recording:
    """A recording's rows come one after another, so it is decoded once for all of them."""
    from syncline.audio import open_recording

    return open_recording(audio, track=track, channel=channel)


atexit.register(_decoded.cache_clear)
