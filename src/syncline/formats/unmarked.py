"""Saying what a format cannot: which words were estimated or never heard."""

from __future__ import annotations

import warnings

from syncline.errors import SynclineWarning
from syncline.result import Alignment


def warn_unmarked(alignment: Alignment, shown_untimed: int = 0, moved_cues: int = 0) -> None:
    """`shown_untimed` counts the unspoken words, notes aside, that the file still shows."""
    words = [word for word in alignment.words if not word.note]
    estimated = sum(word.status == "estimated" for word in words)
    left_out = sum(word.status == "unspoken" for word in words) - shown_untimed
    facts = [
        f"{count:,} {noun}{'' if count == 1 else 's'} {fate}"
        for count, noun, fate in (
            (estimated, "word", "with estimated times"),
            (left_out, "unspoken word", "left out"),
            (shown_untimed, "unspoken word", "still shown"),
            (moved_cues, "cue", "placed without matching speech"),
        )
        if count
    ]
    if facts:
        # It names no one format, so that writing several gives the same warning, which is shown once.
        warnings.warn(
            f"Subtitles, TextGrid and CTM cannot mark {', '.join(facts)} ({len(words):,} words in all). "
            "JSON and CSV say which.",
            SynclineWarning,
            stacklevel=4,
        )
