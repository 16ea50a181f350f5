"""Subtitles whose words are not those that are spoken. They are put in step by where speech is."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate
from math import inf

from syncline.errors import AlignmentError, InputError
from syncline.locate.activity import Activity, Fit, fit_cues
from syncline.locate.cues import Cues
from syncline.locate.passages import Passage
from syncline.pipeline import judge
from syncline.pipeline.algorithm import Pipeline
from syncline.pipeline.timings import Found, Timing, Timings
from syncline.pipeline.voices import tiers_of, voices_of
from syncline.result import Notice, Span
from syncline.text.tokens import Token, words_by_line
from syncline.transcript import Transcript

_SHIFTS_SHOWN = 6


def translation_fit(pipeline: Pipeline, transcript: Transcript, tokens: Sequence[Token]) -> Fit | None:
    """Where the cues belong, if they fit the speech and a sample of their words is not heard there."""
    stages, options = pipeline.stages, pipeline.stages.options
    if not (options.translated or _may_be_translated(pipeline, transcript)):
        return None
    fit = fit_lines(transcript, tokens, stages.activity(pipeline.attempts.builtin().model))
    if options.translated:
        return sure(fit)
    voice = max(voices_of(transcript, tokens), key=lambda voice: len(voice.tokens), default=None)
    if not (fit.is_sure and voice):
        return None
    placed: Cues = [fit.cues[line] if fit.is_present[line] else None for line in voice.line_numbers]
    # In a din or a song any words half fit, and here there is a better explanation at hand.
    return None if pipeline.is_heard_at(voice, placed, stages.profile.clearly_heard) else fit


def check_is_heard(pipeline: Pipeline, transcript: Transcript, found: Found) -> None:
    """A translation that could not be placed may half fit by its names and kindred words."""
    profile, heard = pipeline.stages.profile, [each for each in found.timings if each and not each.estimated]
    is_open = _may_be_translated(pipeline, transcript) and not pipeline.is_trusted
    if is_open and len(heard) >= profile.matching_run and judge.mean_support(heard) < profile.clearly_heard:
        raise judge.mismatch(pipeline.language, True)


def _may_be_translated(pipeline: Pipeline, transcript: Transcript) -> bool:
    options, source = pipeline.stages.options, transcript.source
    is_subtitled = source is not None and source.has_cues and all(line.cue for line in transcript.lines)
    return is_subtitled and options.cues != "keep" and options.skip and pipeline.attempts.first is not None


def fit_lines(transcript: Transcript, tokens: Sequence[Token], activity: Activity) -> Fit:
    """With an entry for each line, in the transcript's order."""
    [order], spoken = tiers_of(replace(transcript, tiers=False)), {t.line for t in tokens if not t.note}
    cues = [cue for line in order if (cue := transcript.lines[line].cue)]
    if len(cues) < len(order):
        raise InputError("no_cues", "Only subtitles can be put in step without their words. Give some.")
    fit = fit_cues(cues, [line in spoken for line in order], activity)
    places = sorted(range(len(order)), key=order.__getitem__)
    return fit._replace(
        cues=[fit.cues[at] for at in places], is_present=[fit.is_present[at] for at in places]
    )


def sure(fit: Fit) -> Fit:
    if not fit.is_sure:
        message = (
            "The cues do not clearly follow the speech. They may be another film's, or too few to place."
        )
        raise AlignmentError("transcript_mismatch", message)
    return fit


def spread_over_cues(fit: Fit, tokens: Sequence[Token], duration: float) -> Found:
    """Each word gets its share of its cue, by its length."""
    timings: Timings = [None] * len(tokens)
    for line, words in words_by_line(tokens).items():
        cue = Span(max(0.0, fit.cues[line].start), min(duration, fit.cues[line].end))
        spoken = [word for word in words if not tokens[word].note]
        if spoken and fit.is_present[line] and cue.end - cue.start > 1e-3 * len(spoken):
            sizes = list(accumulate((len(tokens[word].text) + 1 for word in spoken), initial=0))
            edges = [round(cue.start + (cue.end - cue.start) * size / sizes[-1], 6) for size in sizes]
            for word, start, end in zip(spoken, edges, edges[1:], strict=False):
                timings[word] = Timing(start, end, estimated=True)
    return Found(Passage(0, len(tokens), 0.0, inf), timings, [])


def notice_of(fit: Fit) -> Notice:
    shifts = ", ".join(f"{shift:+.2f} s" for shift in fit.shifts[:_SHIFTS_SHOWN])
    changes = [
        *[f"stretched by {fit.rate:.4f} for another frame rate"] * (fit.rate != 1),
        *[f"moved by {shifts}{' and more' * (len(fit.shifts) > _SHIFTS_SHOWN)}"] * any(fit.shifts),
    ]
    message = (
        "The cues were matched to where speech is, and not by their words, whose times are estimates. "
        f"They were {' and '.join(changes) or 'in step already'}."
    )
    if absent := fit.is_present.count(False):
        message += f" The audio seems to lack the scene of {absent} of them."
    return Notice("translated", message)
