"""An alignment as stretches of its recording, cut at quiet points."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby, pairwise
from typing import TYPE_CHECKING, Any

from syncline.corpus.grouping import CutOptions, Piece, group
from syncline.errors import InputError
from syncline.formats.recordings import check_same_length
from syncline.result import ROUNDING, Alignment, Span, Word

if TYPE_CHECKING:
    import numpy as np

    from syncline.audio import Recording

# Punctuation around a token that is not read out, as "%", "&" or a minus sign is.
_OPENING = re.compile(r"""[("'\[{«‹“‘„‚¿¡—–「『（…\s]*""")
_CLOSING = re.compile(r"""[)"'\]}»›”’“.,;:!?—–…」』）。、，！？；：؟،؛।\s]*\Z""")
_UNSPACED_LANGUAGES = ("zh", "yue", "ja")


@dataclass(frozen=True, slots=True, eq=False)
class Segment:
    text: str
    # With numbers and abbreviations as they were read.
    spoken: str
    words: tuple[Word, ...]
    speaker: str | None
    # The segment is samples [start_sample, end_sample) of the recording, at this rate.
    start_sample: int
    end_sample: int
    sample_rate: int
    samples: np.ndarray = field(repr=False)

    @property
    def start(self) -> float:
        return self.start_sample / self.sample_rate

    @property
    def end(self) -> float:
        return self.end_sample / self.sample_rate

    @property
    def duration(self) -> float:
        return len(self.samples) / self.sample_rate

    @property
    def confidence(self) -> float:
        """That of its least sure word."""
        return min(word.confidence for word in self.words)

    def wav_bytes(self) -> bytes:
        from syncline.audio import wav_bytes

        return wav_bytes(self.samples, self.sample_rate)


def segments(
    alignment: Alignment,
    audio: str | os.PathLike[str] | np.ndarray | None = None,
    *,
    sample_rate: int | None = None,
    **options: Any,
) -> Iterator[Segment]:
    """The mono clips of an alignment, each channel's in time order. `options` are the fields of CutOptions.

    `audio` is the recording that was aligned, if that was an array or is no longer where the result says.
    """
    from syncline.audio import open_recording

    settings = CutOptions(**options)
    source = recording_path(alignment) if audio is None else audio
    for channel, own in by_channel(alignment):
        with open_recording(
            source, sample_rate=sample_rate, rate=settings.rate, track=alignment.audio_track, channel=channel
        ) as recording:
            yield from segments_in(recording, own, settings)


def by_channel(alignment: Alignment) -> Iterator[tuple[int | None, Alignment]]:
    """The lines of each channel. A voice on another one is no flaw in their clips."""
    for channel in dict.fromkeys(line.channel for line in alignment.lines):
        yield (
            channel,
            replace(alignment, lines=tuple(line for line in alignment.lines if line.channel == channel)),
        )


def recording_path(alignment: Alignment) -> str:
    if alignment.audio_path is None:
        raise InputError("missing_file", "The result does not name its recording. Give the audio too.")
    if not os.path.exists(alignment.audio_path):  # noqa: PTH110
        message = f"The recording {alignment.audio_path} is no longer there. Name it with --audio."
        raise InputError("missing_file", message)
    return alignment.audio_path


def segments_in(recording: Recording, alignment: Alignment, settings: CutOptions) -> Iterator[Segment]:
    check_same_length(alignment, recording)
    speakers, broken = _pieces(alignment, settings)
    _place_cuts([piece for pieces in speakers for piece in pieces], alignment.gaps, recording, settings)
    clips = [clip for pieces in speakers for clip in group(pieces, broken, settings, recording.rate)]
    for clip in sorted(clips, key=lambda clip: clip[0].start):
        start, stop = clip[0].start, clip[-1].stop
        yield Segment(
            _text(alignment, clip, as_spoken=False),
            _text(alignment, clip, as_spoken=True),
            tuple(piece.word for piece in clip),
            alignment.lines[clip[0].line].speaker,
            start,
            stop,
            recording.rate,
            recording.read(start, stop),
        )


def _pieces(alignment: Alignment, options: CutOptions) -> tuple[list[list[Piece]], set[int]]:
    """Each speaker's timed words, and the lines or sentences that hold an unspoken one."""
    from syncline.text.split import sentence_ends

    matters = options.by in ("sentence", "utterance") or any(
        w.spoken and "." in w.text for w in alignment.words
    )
    finals = sentence_ends([line.text for line in alignment.lines], alignment.language) if matters else set()
    speakers: dict[str | None, list[Piece]] = {}
    broken = set()
    sentence = 0
    for number, line in enumerate(alignment.lines):
        pieces = speakers.setdefault(line.speaker, [])
        sentence += line.speaker != alignment.lines[number - 1].speaker
        for word in line.words:
            final = any((number, offset) in finals for offset in range(*word.offsets))
            if word.start is not None:
                flawed = word.status == "estimated" or word.is_sound
                pieces.append(Piece(word, number, sentence, final, flawed=flawed))
            elif not word.note:
                broken.add(number if options.by == "line" else sentence)
                if pieces:
                    pieces[-1].unspoken_next = True
            sentence += final
    for pieces in speakers.values():
        for piece, following in pairwise(pieces):
            piece.pause = (following.word.start or 0) - (piece.word.end or 0)
    return list(speakers.values()), broken


def _place_cuts(
    pieces: list[Piece], gaps: tuple[Span, ...], recording: Recording, options: CutOptions
) -> None:
    """Find the quiet points around each word, and note what else sounds during and after it."""
    import numpy as np

    from syncline.refine.spectral import refine_spans

    # Gaps and words that no clip will hold count too: a cut must not reach into them.
    sounds: list[tuple[float, float, int | None]] = [(gap.start, gap.end, None) for gap in gaps]
    sounds += [(piece.word.start or 0, piece.word.end or 0, index) for index, piece in enumerate(pieces)]
    sounds.sort(key=lambda sound: sound[:2])
    for (_, _, index), (_, _, following) in pairwise(sounds):
        if index is not None:
            pieces[index].interrupted = following != index + 1

    # Sounds that overlap make one block, with no quiet point inside.
    blocks: list[list[float]] = []
    members: list[list[int | None]] = []
    for start, end, index in sounds:
        if not blocks or start >= blocks[-1][1] - 2 * ROUNDING:  # Both times were rounded.
            blocks.append([max(start, blocks[-1][1]) if blocks else start, end])
            members.append([])
        blocks[-1][1] = max(*blocks[-1], end)
        members[-1].append(index)
    refined, _ = refine_spans(recording, np.array(blocks), options.spectral)
    length = recording.length
    for (start, end), indices in zip(refined.tolist(), members, strict=True):
        for piece in (pieces[index] for index in indices if index is not None):
            if len(indices) > 1:
                piece.flawed = True
                start, end = piece.word.start or 0, piece.word.end or 0
            piece.start, piece.stop = (min(round(time * recording.rate), length) for time in (start, end))


def _text(alignment: Alignment, clip: list[Piece], *, as_spoken: bool) -> str:
    """The clip's words with the text's own spacing, less unspoken ones such as a speaker's label."""
    lines = []
    for number, pieces in groupby(clip, key=lambda piece: piece.line):
        source, text, position = alignment.lines[number].text, "", None
        for piece in pieces:
            word = piece.word
            between = "" if position is None else source[position : word.offsets[0]]
            written = source[slice(*word.offsets)] or word.text
            if as_spoken and word.spoken:
                written = _punctuated(word.spoken, written, piece.ends_sentence)
            text += (" " if between else "") + written
            position = word.offsets[1]
        lines.append(" ".join(text.split()))
    return ("" if alignment.language in _UNSPACED_LANGUAGES else " ").join(lines)


def _punctuated(spoken: str, written: str, is_final: bool) -> str:
    opening, closing = _OPENING.match(written), _CLOSING.search(written)
    assert opening and closing
    # Inside a sentence, a dot belongs to the abbreviation or ordinal that has been spelt out.
    is_abbreviated = not is_final and not closing[0].startswith("..")
    return opening[0] + spoken + (closing[0].removeprefix(".") if is_abbreviated else closing[0])
