"""What a deliverable cue keeps to, and the cues that do not."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from math import ceil
from typing import NamedTuple

from syncline.formats.clock import format_clock
from syncline.formats.csv_format import as_text, table_of
from syncline.formats.cue_options import CueOptions
from syncline.formats.subtitles.cue import Cue
from syncline.formats.subtitles.pieces import dense_share
from syncline.result import Alignment, Notice

# Characters in a row, and in a second: of letters, and of Chinese or Japanese.
_WIDTHS, _SPEEDS = (42, 16), (20.0, 9.0)
# Without a video, a frame is as long as film's.
_FILM = 24000 / 1001
_ROUNDING = 0.0015
_CUES_NAMED = 12


class Rules(NamedTuple):
    width: int
    rows: int
    # In seconds.
    shortest: float
    longest: float
    gap: float
    speed: float
    frame_rate: float | None

    @classmethod
    def of(cls, alignment: Alignment, options: CueOptions) -> Rules:
        sample = "".join(line.text[:200] for line in alignment.lines[:: len(alignment.lines) // 200 + 1])
        is_dense, rate = dense_share(sample) > 0.4, options.frame_rate or alignment.frame_rate
        if rate and abs(rate * 1.001 - round(rate)) < 0.006:
            # People write 23.976 and 29.97 for these, which would drift off the frames.
            rate = round(rate) / 1.001
        return cls(
            options.max_chars or _WIDTHS[is_dense],
            options.max_lines,
            options.min_duration,
            options.max_duration,
            options.min_gap / rate if rate else ceil(1000 * options.min_gap / _FILM) / 1000,
            options.reading_speed or _SPEEDS[is_dense],
            rate,
        )

    def broken(self, cues: Sequence[Cue]) -> Iterator[tuple[int, Cue, list[str]]]:
        """Each cue that breaks any, with its number. The cues are in order."""
        for number, (cue, following) in enumerate(zip(cues, [*cues[1:], None], strict=False), 1):
            seconds, rows = cue.end - cue.start, cue.text.split("\n")
            verdicts = {
                "too fast": len(cue.text) > self.speed * (seconds + _ROUNDING),
                "too short": seconds < self.shortest - _ROUNDING,
                "too long": seconds > self.longest + _ROUNDING,
                "too wide": max(map(len, rows)) > self.width,
                "too many rows": len(rows) > self.rows,
                "too close": following and -_ROUNDING < following.start - cue.end < self.gap - _ROUNDING,
            }
            if seconds > 0 and cue.text and (faults := [name for name, is_so in verdicts.items() if is_so]):
                yield number, cue, faults

    def notices(self, cues: Sequence[Cue]) -> Iterator[Notice]:
        numbers: dict[str, list[str]] = {}
        for number, _, faults in (broken := list(self.broken(cues))):
            for fault in faults:
                numbers.setdefault(fault, []).append(str(number))
        lists = (
            f"{fault}: {', '.join(own[:_CUES_NAMED])}{' and more' * (len(own) > _CUES_NAMED)}"
            for fault, own in numbers.items()
        )
        if broken:
            message = (
                f"{len(broken)} of {len(cues)} cues break a rule ({'; '.join(lists)}). -f cues lists them."
            )
            yield Notice("cue_rules", message, broken[0][1].start, broken[0][1].end)

    def table(self, cues: Sequence[Cue]) -> str:
        rows: list[tuple[object, ...]] = [("cue", "start", "end", "speed", "faults", "text")]
        for number, cue, faults in self.broken(cues):
            times, speed = map(format_clock, (cue.start, cue.end)), len(cue.text) / (cue.end - cue.start)
            rows.append(
                (number, *times, f"{speed:.1f}", "; ".join(faults), as_text(" ".join(cue.text.split())))
            )
        return table_of(rows)
