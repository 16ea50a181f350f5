"""The options of the subtitle and lyric writers."""

from __future__ import annotations

from dataclasses import dataclass, fields
from typing import Any, Literal, get_args

from syncline.errors import InputError

Layout = Literal["auto", "lines", "words"]


@dataclass(frozen=True, slots=True)
class CueOptions:
    layout: Layout = "auto"
    # Characters in a row. None suits the script.
    max_chars: int | None = None
    max_lines: int = 2
    min_duration: float = 1.0
    max_duration: float = 7.0
    # None writes them, except into a re-timed subtitle file that had none.
    word_times: bool | None = None
    speaker_names: bool = False
    # In frames.
    min_gap: int = 2
    # Characters a second. None suits the script.
    reading_speed: float | None = None
    # None is the video's own.
    frame_rate: float | None = None

    def __post_init__(self) -> None:
        if self.layout not in get_args(Layout):
            raise InputError(
                "bad_option", f"Unknown layout {self.layout!r}: use {', '.join(get_args(Layout))}."
            )
        counts = (self.max_lines, 1 if self.max_chars is None else self.max_chars)
        if not all(isinstance(count, int) and count >= 1 for count in counts):
            raise InputError("bad_option", "The most characters and lines must be whole numbers, 1 or more.")
        if not (isinstance(self.min_gap, int) and 0 <= self.min_gap <= 100):
            raise InputError("bad_option", "The least gap must be a whole number of frames, from 0 to 100.")
        if not all(each is None or 1 <= each <= 1000 for each in (self.reading_speed, self.frame_rate)):
            raise InputError("bad_option", "The reading speed and the frame rate must be from 1 to 1000.")
        if not (0 <= self.min_duration <= self.max_duration and 0 < self.max_duration < float("inf")):
            raise InputError(
                "bad_option",
                f"Cues cannot last from {self.min_duration} to {self.max_duration} s: "
                "give a minimum of 0 or more, and a maximum above 0 and no less than the minimum.",
            )

    @classmethod
    def of(cls, options: dict[str, Any]) -> CueOptions:
        """From keyword arguments, where None stands for the default."""
        known = [field.name for field in fields(cls)]
        for name in options:
            if name not in known:
                raise InputError("bad_option", f"Unknown option {name!r}: use {', '.join(known)}.")
        return cls(**{name: value for name, value in options.items() if value is not None})
