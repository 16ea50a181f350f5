"""LRC lyrics, and enhanced LRC with a stamp before each word."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from syncline.formats.clock import centiseconds, parse_clock
from syncline.formats.decoding import Malformed, excerpt
from syncline.formats.subtitles.cue import Cue, FileCue, in_time_order, transcript_of
from syncline.formats.subtitles.markup import JOINER, Markup, insert
from syncline.result import Alignment, Notice, Source, Span
from syncline.transcript import Transcript, TranscriptLine

# A last line has no successor to end it. Its cue is given at least this many seconds, and one for each word.
LAST_LINE = 10.0
# Without word stamps, a pause this long gets an empty line that clears the display.
CLEARING_PAUSE = 3.0

# mm:ss, mm:ss.xx, mm:ss:xx or hh:mm:ss.xx
_TIME = r"(?:\d{1,4}:[0-5]?\d(?:[.,:]\d{1,3})?|\d{1,2}:[0-5]\d:[0-5]\d[.,]\d{1,3})"
_LINE_STAMP = re.compile(rf"\s*+\[({_TIME})\]")
_WORD_STAMP = re.compile(rf"<({_TIME})>|\[({_TIME})\]")
_BROKEN_STAMP = re.compile(r"\s*+\[-?\d+[:.]\S")
_TAG = re.compile(r"\s*+(?:\[([A-Za-z_#]+):(.*)\]\s*+$|#)")

MARKUP = Markup(re.compile(rf"{_WORD_STAMP.pattern}|(?<=[<\[]){JOINER}"), lambda markup: "")


@dataclass(slots=True)
class _Song:
    cues: list[FileCue] = field(default_factory=list)
    # The times of stamps with no text, which end the line before them.
    clears: set[float] = field(default_factory=set)
    # Metadata and unstamped rows, under the place of the stamp before them. None is the top of the file.
    others: dict[tuple[int, int] | None, list[str]] = field(default_factory=dict)
    # Text with no stamp, by line number.
    unstamped: dict[int, str] = field(default_factory=dict)


def _parse_time(text: str) -> float:
    if text.count(":") == 2 and not re.search("[.,]", text):
        text = ".".join(text.rsplit(":", 1))
    return parse_clock(text)


def _parse(content: str) -> _Song:
    song = _Song()
    stamped: list[tuple[float, tuple[int, int], int]] = []
    raws: list[str] = []
    offset = 0.0
    for number, row in enumerate(content.split("\n"), 1):
        stamps, done = [], 0
        while stamp := _LINE_STAMP.match(row, done):
            stamps.append(stamp[1])
            done = stamp.end()
        if not stamps and (stamp := re.match(rf"\s*+<({_TIME})>", row)):
            stamps.append(stamp[1])
        if _BROKEN_STAMP.match(row, done):
            raise Malformed(number, f"{excerpt(row[done:])} has a broken stamp. Write it as [01:02.50].")
        if stamps:
            # LRC is written afresh, never spliced, so a cue's place is its line and stamp numbers.
            stamped += [(_parse_time(time), (number, index), len(raws)) for index, time in enumerate(stamps)]
            raws.append(row[done:])
        elif row.strip():
            tag = _TAG.match(row)
            if tag is None:
                song.unstamped[number] = row
            elif (tag[1] or "").lower() == "offset":
                if not re.fullmatch(r"[+-]?\d{1,9}(?:\.\d+)?|", tag[2].strip()):
                    raise Malformed(
                        number, f"{excerpt(row)} is not an offset. Write it as [offset:-250], in ms."
                    )
                # A positive offset shows the lyrics sooner. New times need none.
                offset, row = float(tag[2].strip() or 0) / 1000, "[offset:0]"
            song.others.setdefault(stamped[-1][1] if stamped else None, []).append(row)

    texts = _texts(raws)
    stamped = [(max(round(time - offset, 6), 0.0), place, raw) for time, place, raw in stamped]
    times = sorted(time for time, _, _ in stamped)
    lengths = [max(LAST_LINE, len(text.split())) for text in texts]
    for start, place, raw in stamped:
        if not texts[raw]:
            song.clears.add(start)
            song.others.setdefault(None, []).extend(song.others.pop(place, []))
            continue
        following = bisect_right(times, start)
        end = times[following] if following < len(times) else round(start + lengths[raw], 6)
        song.cues.append(FileCue(Span(start, end), texts[raw], raws[raw], MARKUP, place, place, place))
    song.cues = in_time_order(song.cues)
    return song


def _texts(raws: list[str]) -> list[str]:
    enhanced = [raw for raw in raws if _WORD_STAMP.search(raw)]
    # Stamps may split a word into syllables, but in a file with no spaces at all they stand for the spaces.
    unspaced = not any(" " in MARKUP.text(raw) for raw in enhanced)

    def replace(stamp: re.Match[str]) -> str:
        before, after = stamp.string[stamp.start() - 1], stamp.string[stamp.end() : stamp.end() + 1]
        between_letters = all(char.lower() != char.upper() for char in (before, after))
        return " " if unspaced and between_letters else ""

    return [
        re.sub(" +", " ", MARKUP.text(_WORD_STAMP.sub(replace, " " + raw)))
        if _WORD_STAMP.search(raw)
        else MARKUP.text(raw)
        for raw in raws
    ]


def parse(content: str) -> list[FileCue]:
    return _parse(content).cues


def read(content: str, name: object) -> Transcript:
    song = _parse(content)
    if not song.cues:
        return Transcript(tuple(map(TranscriptLine, song.unstamped.values())), lyrics=True)
    transcript = transcript_of(song.cues, Source("lrc", content), lyrics=True)
    if not song.unstamped:
        return transcript
    message = (
        f"{name}, line {min(song.unstamped)}: text with no stamp is not aligned "
        f"({len(song.unstamped)} in all). Give it a rough stamp if it is sung."
    )
    return replace(transcript, notices=(Notice("text_without_cue", message),))


def _clock(seconds: float) -> str:
    whole, fraction = divmod(centiseconds(seconds), 100)
    return f"{whole // 60:02}:{whole % 60:02}.{fraction:02}"


def _escape(text: str) -> str:
    return re.sub(r"[<\[](?=-?\d+[:.])", lambda found: found[0] + JOINER, text.replace("\n", " "))


def _row(cue: Cue, word_times: bool | None) -> str:
    tags = []
    if word_times is not False and cue.words:
        tags = [(word.first, f"<{_clock(max(word.start, cue.start))}>") for word in cue.words]
        tags.append((len(cue.text), f"<{_clock(max(cue.words[-1].end, cue.start))}>"))
    return f"[{_clock(cue.start)}]{insert(cue.text, tags, _escape)}"


def _write(cues: Sequence[Cue], word_times: bool | None, song: _Song) -> str:
    rows = list(song.others.get(None, ()))
    ordered = sorted(cues, key=lambda cue: cue.start)
    for cue, following in zip(ordered, [*ordered[1:], None], strict=False):
        rows.append(_row(cue, word_times))
        pause = following.start - cue.end if following else float("inf")
        was_cleared = cue.original and cue.original.span.end in song.clears
        if (was_cleared and pause > 0) or (word_times is False and pause >= CLEARING_PAUSE):
            rows.append(f"[{_clock(cue.end)}]")
        if cue.original:
            rows += song.others.get(cue.original.start_at, ())
    return "".join(row + "\n" for row in rows)


def render(cues: Sequence[Cue], alignment: Alignment, word_times: bool | None) -> str:
    return _write(cues, word_times, _Song())


def rewrite(content: str, cues: Sequence[Cue], word_times: bool | None) -> str:
    """A line with several stamps is written once for each, since each singing has its own word times."""
    return _write(cues, word_times, _parse(content))
