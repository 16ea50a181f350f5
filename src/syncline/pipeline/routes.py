"""Which way a text goes to its result: by its words, or as subtitles by where speech is."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from syncline.locate.activity import Fit, activity_of
from syncline.pipeline import translation
from syncline.pipeline.algorithm import Pipeline
from syncline.pipeline.assemble import Timed, assemble
from syncline.pipeline.locks import as_searched, check_recording, earlier_words, with_locks
from syncline.pipeline.repeats import with_repeats
from syncline.pipeline.speakers import channels_of_lines, time_by_channel
from syncline.pipeline.timings import Timing
from syncline.result import Alignment, Span
from syncline.text.tokens import Token
from syncline.transcript import Transcript


def in_recording(pipeline: Pipeline, transcript: Transcript, tokens: list[Token]) -> Alignment:
    recording = pipeline.stages.recording
    assert recording
    check_recording(transcript, recording)
    if fit := translation.translation_fit(pipeline, transcript, tokens):
        return _by_cues(pipeline, transcript, tokens, fit, recording.duration)
    transcript, tokens = with_repeats(pipeline, transcript, tokens)
    locks = {at: word for at, word in earlier_words(transcript, tokens).items() if word.locked}
    pipeline, searched = replace(pipeline, is_trusted=bool(locks)), as_searched(tokens, locks)
    channels = channels_of_lines(pipeline, transcript, searched)
    found, cues = time_by_channel(pipeline, transcript, searched, channels)
    translation.check_is_heard(pipeline, transcript, found)
    found = with_locks(pipeline, transcript, searched, found, locks) if locks else found
    return assemble(pipeline, Timed(transcript, tokens, found, cues, recording.duration, channels, locks))


def beside_cues(
    pipeline: Pipeline, transcript: Transcript, tokens: list[Token], speech: Sequence[Span]
) -> Alignment:
    """With the cues of subtitles that are in step in place of a recording."""
    fit = translation.sure(translation.fit_lines(transcript, tokens, activity_of(speech)))
    return _by_cues(pipeline, transcript, tokens, fit, max(cue.end for cue in (*speech, *fit.cues)))


def _by_cues(
    pipeline: Pipeline, transcript: Transcript, tokens: list[Token], fit: Fit, duration: float
) -> Alignment:
    """A cue that a person has corrected stays as it is."""
    pipeline.notices.append(translation.notice_of(fit))
    found, kept = translation.spread_over_cues(fit, tokens, duration), earlier_words(transcript, tokens)
    for at, token in enumerate(tokens):
        if transcript.lines[token.line].earlier:
            word = kept.get(at)
            found.timings[at] = (
                Timing(word.start, word.end or 0, estimated=True) if word and word.start is not None else None
            )
    return assemble(pipeline, Timed(transcript, tokens, found, fit.cues, duration, (), kept, True))
