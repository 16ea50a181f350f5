"""From an alignment to a file of cues: keep the input's cues or lay out new ones, time them, write them."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import replace

from syncline.errors import SynclineWarning
from syncline.formats import ass, lrc, srt, ttml, vtt
from syncline.formats.cue_options import CueOptions
from syncline.formats.cues import Cue, CueWord, FileCue
from syncline.formats.decoding import Malformed
from syncline.formats.display import display
from syncline.formats.layout import cue_of, lay_out
from syncline.formats.markup import tidy
from syncline.formats.unmarked import warn_unmarked
from syncline.result import Alignment, Line

_PARSERS = {"srt": srt.parse, "vtt": vtt.parse, "ass": ass.parse, "lrc": lrc.parse}
_REWRITERS = {"srt": srt.rewrite, "vtt": vtt.rewrite, "ass": ass.rewrite, "lrc": lrc.rewrite}
_WRITERS = {"srt": srt.render, "vtt": vtt.render, "ass": ass.render, "lrc": lrc.render, "ttml": ttml.render}


def render(alignment: Alignment, format: str, options: CueOptions) -> str:
    originals = None if options.layout == "words" else _original_cues(alignment)
    if originals is None:
        if format == "lrc":
            options = replace(options, max_lines=1)
        groups = lay_out(alignment, _layout(alignment, format, options), options)
        cues = sorted(map(cue_of, groups), key=lambda cue: cue.start)
        shown = [piece.word for group in groups for piece in group]
    else:
        cues = _kept_cues(alignment.lines, originals)
        shown = alignment.words
    # An LRC line stays until the next one, and a word's cue is there to show the word's times.
    cues = display(cues, alignment.duration, options, linger=format != "lrc" and options.layout != "words")
    warn_unmarked(
        alignment,
        "Subtitles",
        shown_untimed=sum(word.status == "unspoken" and not word.note for word in shown),
        moved_cues=sum(not cue.heard for cue in cues if cue.original and cue.text),
    )
    if originals is not None and alignment.source and alignment.source.format == format:
        word_times = True if options.word_times is None and alignment.lyrics else options.word_times
        return _REWRITERS[format](alignment.source.content, cues, word_times)
    return _WRITERS[format](sorted(cues, key=lambda cue: cue.start), alignment, options.word_times)


def _layout(alignment: Alignment, format: str, options: CueOptions) -> str:
    if options.layout == "words":
        return "words"
    if alignment.lyrics or alignment.source or (options.layout == "lines" and format == "lrc"):
        return "verses"
    return "lines" if options.layout == "lines" else "flow"


def _original_cues(alignment: Alignment) -> list[FileCue] | None:
    source = alignment.source
    if source is None:
        return None
    try:
        cues = _PARSERS[source.format](source.content) if source.format in _PARSERS else None
    except Malformed:
        cues = None
    if cues is not None and len(cues) == len(alignment.lines):
        return cues
    warnings.warn(
        "The result's lines no longer match the cues of its source, so the source's styling is not written.",
        SynclineWarning,
        stacklevel=4,
    )
    return None


def _kept_cues(lines: Sequence[Line], originals: Sequence[FileCue]) -> list[Cue]:
    cues = []
    # A line with no times moves as far as the last one that has them, or the first.
    shift = next(
        (
            new.start - old.span.start
            for new, old in zip(lines, originals, strict=True)
            if new.start is not None
        ),
        0.0,
    )
    for line, original in zip(lines, originals, strict=True):
        if line.start is None or line.end is None:
            start, end = original.span.start + shift, original.span.end + shift
        else:
            start, end, shift = line.start, line.end, line.start - original.span.start
        text = tidy(line.text)
        words = tuple(
            CueWord(*word.offsets, word.start, word.end)
            for word in line.words
            if word.start is not None and word.end is not None and text == line.text
        )
        cues.append(Cue(text, start, end, words, line.status == "aligned", line.speaker, original))
    return cues
