"""What an alignment is. All times are seconds on the player's timeline."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from typing import Any, Literal

Status = Literal["aligned", "estimated", "unspoken"]

# Below this confidence a word is worth checking by ear.
DOUBTFUL = 0.5
# Below this it is probably not what was said, or a word is missing beside it.
SUSPECT = 0.1
# Other programs round what they save, so stored times may disagree by this many seconds.
ROUNDING = 0.001
# Another copy of a recording may differ by its codec's padding, in seconds.
SAME_LENGTH = 0.15
# The phone of a laugh, a noise or a word that cannot be spelt, as Montreal Forced Aligner names it.
UNKNOWN_SOUND = "spn"


@dataclass(frozen=True, slots=True)
class Span:
    start: float
    end: float


@dataclass(frozen=True, slots=True)
class Sound:
    """A phone or a character of a word."""

    text: str
    start: float
    end: float


@dataclass(frozen=True, slots=True)
class Word:
    text: str
    start: float | None
    end: float | None
    confidence: float
    status: Status
    # The word's characters in its line's text, with any punctuation that joined it.
    offsets: tuple[int, int]
    # Position of the whitespace token, or of the caller's own token, in the whole text.
    index: int = 0
    # The reading that was heard, where it differs from the spelling ("nineteen oh six").
    spoken: str | None = None
    # Mean probability of the frames of the word's characters or phones.
    score: float | None = None
    # Times on the search's path, before refinement.
    raw: Span | None = None
    refined: bool = False
    # The pronunciation came from the spelling, not from a dictionary.
    guessed: bool = False
    # A speaker label, sound note or heading: being unspoken is no mismatch.
    note: bool = False
    phones: tuple[Sound, ...] = ()
    chars: tuple[Sound, ...] = ()
    # A person set its times, or that it has none, so aligning the result again keeps that.
    locked: bool = False

    @property
    def is_sound(self) -> bool:
        """A tag such as "[laughter]" that was heard."""
        return self.note and [phone.text for phone in self.phones] == [UNKNOWN_SOUND]


@dataclass(frozen=True, slots=True)
class Line:
    text: str
    start: float | None
    end: float | None
    confidence: float
    status: Status
    words: tuple[Word, ...]
    speaker: str | None = None
    # The one channel of the recording that it was aligned on.
    channel: int | None = None
    # The title of the chapter that it begins.
    chapter: str | None = None
    # It was added because it is sung again.
    repeat: bool = False


@dataclass(frozen=True, slots=True)
class Part:
    """One file of a folder, and where it lies on the recording's timeline."""

    # From the folder.
    name: str
    start: float
    duration: float


@dataclass(frozen=True, slots=True)
class Source:
    """The subtitles, lyrics or TextGrid that the lines came from, kept to be written back whole."""

    format: str
    content: str
    # A book is too large to hold: this is where it lies, and `content` is its digest.
    path: str | None = field(default=None, compare=False)

    @property
    def has_cues(self) -> bool:
        """Each line is shown by itself, whether or not it is heard."""
        return self.format not in ("textgrid", "epub")


@dataclass(frozen=True, slots=True)
class Notice:
    """Something the user should know about a usable result. It names files, but never their folders."""

    reason: str
    message: str
    start: float | None = None
    end: float | None = None
    # An index into the result's lines.
    line: int | None = None


@dataclass(frozen=True, slots=True)
class Alignment:
    lines: tuple[Line, ...]
    duration: float
    # Absolute, or from the current folder. Where the recording lies is no part of what was found.
    audio_path: str | None = field(default=None, compare=False)
    language: str | None = None
    models: tuple[str, ...] = ()
    # Stretches of speech that the text does not cover.
    gaps: tuple[Span, ...] = ()
    # The lines are sung, so writers keep them whole.
    lyrics: bool = False
    # The file's audio track that was aligned, where the caller chose one.
    audio_track: int | None = None
    source: Source | None = None
    notices: tuple[Notice, ...] = ()
    # Tells the recording from another of the same name.
    audio_digest: str | None = field(default=None, compare=False)
    parts: tuple[Part, ...] = ()
    # The gaps in which the text beside them is read a second time.
    repeats: tuple[Span, ...] = ()
    # The cues were put in step by where speech is, so writers keep their times as they are.
    translated: bool = False
    # Of the video, if it has a steady one.
    frame_rate: float | None = None
    # The gaps that a person has listened to.
    checked: tuple[Span, ...] = ()

    @property
    def words(self) -> list[Word]:
        return [word for line in self.lines for word in line.words]

    @property
    def channel(self) -> int | None:
        """The channel that all lines were aligned on, if there is one."""
        channels = {line.channel for line in self.lines}
        return channels.pop() if len(channels) == 1 else None

    def _repr_html_(self) -> str:
        from syncline.formats.review import notebook_html

        return notebook_html(self)

    def save(self, path: str | os.PathLike[str], **options: Any) -> None:
        """Write the format that the extension names, atomically."""
        from syncline.formats import write

        write(self, path, **options)
