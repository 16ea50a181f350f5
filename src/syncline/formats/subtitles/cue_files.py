"""From an alignment to a file of cues: keep the input's cues or lay out new ones, time them, write them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from syncline.formats.cue_options import CueOptions
from syncline.formats.decoding import Malformed
from syncline.formats.subtitles import ass, lrc, srt, ttml, vtt
from syncline.formats.subtitles.cue import Cue, CueWord, FileCue
from syncline.formats.subtitles.display import display
from syncline.formats.subtitles.layout import cue_of, lay_out
from syncline.formats.subtitles.markup import tidy
from syncline.formats.table import Output, Target
from syncline.formats.unmarked import unmarked
from syncline.result import Alignment, Line, Notice

# These can be read, and have their times replaced in place.
_EDITABLE = {"srt": srt, "vtt": vtt, "ass": ass, "lrc": lrc}
_MODULES = _EDITABLE | {"ttml": ttml}
_STYLING_LOST = Notice(
    "styling_lost",
    "The result's lines no longer match the cues of its source, so the source's styling is not written.",
)


def write(alignment: Alignment, target: Target) -> Output:
    format, options = target.format, target.cues
    if alignment.source and not alignment.source.has_cues:
        alignment = replace(alignment, source=None)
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
    notices = unmarked(
        alignment,
        "Subtitles",
        shown_untimed=sum(word.status == "unspoken" and not word.note for word in shown),
        moved_cues=sum(not cue.heard for cue in cues if cue.original and cue.text),
    )
    if originals is not None and alignment.source and alignment.source.format == format:
        word_times = True if options.word_times is None and alignment.lyrics else options.word_times
        return Output.of_text(_EDITABLE[format].rewrite(alignment.source.content, cues, word_times), *notices)
    if originals is None and alignment.source and options.layout != "words":
        notices = (_STYLING_LOST, *notices)
    cues = sorted(cues, key=lambda cue: cue.start)
    return Output.of_text(_MODULES[format].render(cues, alignment, options.word_times), *notices)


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
        cues = _EDITABLE[source.format].parse(source.content) if source.format in _EDITABLE else None
    except Malformed:
        return None
    return cues if cues is not None and len(cues) == len(alignment.lines) else None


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
