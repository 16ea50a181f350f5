"""Where each speaker has a channel, aligning each on their own."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from syncline.audio.channels import FRAME_SECONDS
from syncline.locate.cues import Cues
from syncline.pipeline.algorithm import Pipeline
from syncline.pipeline.attempts import Attempts
from syncline.pipeline.merging import joined
from syncline.pipeline.timings import Found
from syncline.text.tokens import Token
from syncline.transcript import Transcript

# A speaker's channel has a voice for this much more of their time than any other has.
_CLEARLY = 0.15


def channels_of_lines(
    pipeline: Pipeline, transcript: Transcript, tokens: Sequence[Token]
) -> list[int | None]:
    """None where the channels are mixed."""
    lines, recording = transcript.lines, pipeline.stages.recording
    speakers = transcript.speakers or tuple(dict.fromkeys(line.speaker for line in lines if line.speaker))
    is_active = recording.voices_by_channel() if recording and len(speakers) > 1 else None
    if is_active is None:
        return [None] * len(lines)
    is_talking = {speaker: np.zeros(is_active.shape[1], bool) for speaker in speakers}
    for line, start, end in _times(pipeline, transcript, tokens):
        if speaker := lines[line].speaker:
            is_talking[speaker][max(0, round(start / FRAME_SECONDS)) : max(0, round(end / FRAME_SECONDS))] = (
                True
            )
    chosen: dict[str | None, int] = {}
    for speaker, frames in is_talking.items():
        shares = is_active[:, frames].sum(axis=1) / max(1, frames.sum())
        if np.diff(np.sort(shares))[-1] >= _CLEARLY:
            chosen[speaker] = int(shares.argmax())
    left = [each for each in speakers if each not in chosen]
    free = set(range(len(is_active))) - set(chosen.values())
    if len(left) == len(free) == 1:
        chosen[left[0]] = free.pop()
    elif transcript.speakers and len(is_active) == 2:
        # As Montreal Forced Aligner has it: the first half of the tiers are on the first channel.
        chosen |= {each: int(speakers.index(each) >= len(speakers) / 2) for each in left}
    return [chosen.get(line.speaker) for line in lines]


def _times(
    pipeline: Pipeline, transcript: Transcript, tokens: Sequence[Token]
) -> list[tuple[int, float, float]]:
    """When lines are said: as a person marked them, or as they are heard in the mix."""
    if transcript.is_marked:
        return [(at, line.cue.start, line.cue.end) for at, line in enumerate(transcript.lines) if line.cue]
    builtin = pipeline.attempts.builtin
    found, _ = replace(pipeline, attempts=Attempts(builtin(), builtin), is_trusted=True).time(
        transcript, tokens
    )
    pipeline.stages.used.clear()
    pairs = zip(tokens, found.timings, strict=True)
    return [(token.line, each.start, each.end) for token, each in pairs if each and each.trusted]


def time_by_channel(
    pipeline: Pipeline, transcript: Transcript, tokens: Sequence[Token], channels: Sequence[int | None]
) -> tuple[Found, Cues]:
    """The channel with most words comes first, and settles whether the text belongs."""
    counts = Counter(channels[token.line] for token in tokens if token.role != "silent")
    if set(counts) == {None}:
        return pipeline.time(transcript, tokens)
    results: dict[int | None, tuple[Found, Cues]] = {}
    for channel, _ in counts.most_common():
        own = [
            token if channels[token.line] == channel else replace(token, role="silent") for token in tokens
        ]
        with pipeline.stages.of_channel(channel) as stages:
            results[channel] = replace(pipeline, stages=stages, is_trusted=bool(results)).time(
                transcript, own
            )
    first, cues = next(iter(results.values()))
    timings = [
        results.get(channels[token.line], (first,))[0].timings[word] for word, token in enumerate(tokens)
    ]
    gaps = sorted((gap for found, _ in results.values() for gap in found.gaps), key=lambda gap: gap.start)
    cues = [
        results[channel][1][line] if channel in results else cues[line]
        for line, channel in enumerate(channels)
    ]
    return Found(first.passage, timings, joined(gaps)), cues
