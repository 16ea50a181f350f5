"""Saying what a format cannot: which words were estimated or never heard."""

from __future__ import annotations

from syncline.result import Alignment, Notice


def unmarked(
    alignment: Alignment, family: str = "TextGrid and CTM", shown_untimed: int = 0, moved_cues: int = 0
) -> tuple[Notice, ...]:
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
    # The formats of a family give the same notice, so writing several shows it once.
    message = (
        f"{family} cannot mark {', '.join(facts)} ({len(words):,} words in all). JSON and CSV say which."
    )
    return (Notice("unmarked_words", message),) if facts else ()
