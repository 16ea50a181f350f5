"""From an alignment to a file of cues: keep the input's cues or lay out new ones, time them, write them."""

from __future__ import annotations

from collections.abc import Sequence

from syncline.formats.cue_options import CueOptions
from syncline.formats.decoding import Malformed
from syncline.formats.subtitles import ass, lrc, srt, ttml, vtt
from syncline.formats.subtitles.cue import Cue, CueWord, FileCue
from syncline.formats.subtitles.delivery import Rules
from syncline.formats.subtitles.display import display
from syncline.formats.subtitles.layout import cue_of, lay_out
from syncline.formats.subtitles.markup import tidy
from syncline.formats.table import Output, Target
from syncline.formats.unmarked import unmarked
from syncline.result import Alignment, Notice

_MODULES = {"srt": srt, "vtt": vtt, "ass": ass, "lrc": lrc, "ttml": ttml}
_STYLING_LOST = Notice(
    "styling_lost",
    "The result's lines no longer match the cues of its source, so the source's styling is not written.",
)


def write(alignment: Alignment, target: Target) -> Output:
    format, options, source = target.format, target.cues, alignment.source
    source = source if source and source.has_cues else None
    originals = _original_cues(alignment) if source and options.layout != "words" else None
    rules = Rules.of(alignment, options)
    if originals is None:
        layout = _layout(alignment.lyrics or bool(source), format, options)
        groups = lay_out(
            alignment, layout, rules._replace(rows=1) if format == "lrc" else rules, options.speaker_names
        )
        cues = sorted(map(cue_of, groups), key=lambda cue: cue.start)
        shown = [piece.word for group in groups for piece in group]
    else:
        cues = _kept_cues(alignment, originals)
        shown = alignment.words
    # An LRC line stays until the next one, and a word's cue is there to show the word's times.
    is_read = format != "lrc" and options.layout != "words"
    kept = rules._replace(gap=0, frame_rate=options.frame_rate) if alignment.lyrics else rules
    cues = display(cues, alignment.duration, kept if is_read and not alignment.translated else None)
    in_order = sorted(cues, key=lambda cue: cue.start)
    if format == "cues":
        return Output.of_text(rules.table(in_order))

    notices = list(rules.notices(in_order)) if is_read and not alignment.lyrics else []
    if not alignment.translated:
        untimed = sum(word.status == "unspoken" and not word.note for word in shown)
        moved = sum(not cue.heard for cue in cues if cue.original and cue.text)
        notices[:0] = unmarked(alignment, "Subtitles", shown_untimed=untimed, moved_cues=moved)
    if originals is not None and source and source.format == format:
        word_times = True if options.word_times is None and alignment.lyrics else options.word_times
        return Output.of_text(_MODULES[format].rewrite(source.content, cues, word_times), *notices)
    if originals is None and source and options.layout != "words":
        notices.insert(0, _STYLING_LOST)
    return Output.of_text(_MODULES[format].render(in_order, alignment, options.word_times), *notices)


def _layout(keeps_lines: bool, format: str, options: CueOptions) -> str:
    if options.layout == "words":
        return "words"
    if keeps_lines or (options.layout == "lines" and format == "lrc"):
        return "verses"
    return "lines" if options.layout == "lines" else "flow"


def _original_cues(alignment: Alignment) -> list[FileCue] | None:
    source = alignment.source
    if source is None:
        return None
    try:
        cues = _MODULES[source.format].parse(source.content) if source.format in _MODULES else None
    except Malformed:
        return None
    return cues if cues is not None and len(cues) == len(alignment.lines) else None


def _kept_cues(alignment: Alignment, originals: Sequence[FileCue]) -> list[Cue]:
    lines, cues = alignment.lines, []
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
            CueWord(*word.offsets, word.start, word.end, word.phones or word.chars)
            for word in line.words
            if word.start is not None and word.end is not None and text == line.text
        )
        # A translation's place was heard, and its words were not.
        words, heard = ((), bool(words)) if alignment.translated else (words, line.status == "aligned")
        cues.append(Cue(text, start, end, words, heard, line.speaker, original))
    return cues
