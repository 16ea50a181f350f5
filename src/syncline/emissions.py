"""Aligning a caller's own CTC output. No model runtime is imported unless the learned refinement is used."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from math import inf
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from syncline.acoustic.emitted import EmittedScores, read_vocabulary
from syncline.assemble import assemble_lines, uncovered
from syncline.audio import open_recording
from syncline.errors import AlignmentError, InputError
from syncline.inputs import Text, as_transcript, check_spellable, nothing_to_align
from syncline.notices import leftovers, warn_of
from syncline.options import Options, Refine, SpectralOptions, usable_cores
from syncline.passages.costs import CTC_SPEECH, PLAIN_CTC
from syncline.passages.cues import word_bounds
from syncline.passages.job import Job, ScoreStore, Stretch
from syncline.passages.listener import Listener
from syncline.passages.plan import Passage, split_at_anchors, split_at_bounds
from syncline.passages.polish import polish, sharpen
from syncline.passages.rungs import builtin_rung
from syncline.passages.searcher import Searcher
from syncline.passages.timing import Found
from syncline.passages.verdict import too_few_frames
from syncline.result import Alignment
from syncline.search.topology import Topology
from syncline.text.language import resolve_language
from syncline.text.letters import LetterSpeller
from syncline.text.split import split_tokens

# Frames by which the scores may be longer or shorter than the stated duration.
_FRAME_TOLERANCE = 2


def align_emissions(
    scores: ArrayLike,
    words: Text,
    vocab: Sequence[str] | Mapping[str, int],
    *,
    hop: float = 0.02,
    blank: int | str | None = None,
    separator: int | str | None = "auto",
    duration: float | None = None,
    language: str | None = None,
    skip: bool = False,
    strict: bool = False,
    chars: bool = False,
    audio: str | os.PathLike[str] | np.ndarray | None = None,
    sample_rate: int | None = None,
    refine: Refine = "learned",
    spectral: SpectralOptions | None = None,
) -> Alignment:
    """Time `words` in `scores`: [frames, labels] logits or log-probabilities, `hop` seconds apart.

    `vocab` lists the labels in column order, or maps each to its column. `blank` and `separator` are a label
    or a column; by default they are found by their usual names. Given the `audio`, boundaries are refined.
    """
    options = Options(refine=refine, chars=chars, spectral=spectral or SpectralOptions())
    emitted = EmittedScores(scores)
    labels, blank_id, separator_id = read_vocabulary(vocab, emitted.labels, blank, separator)
    _check_seconds("hop", hop)
    hop = float(hop)
    listener = Listener(
        Topology(len(labels), blank_id, separator_id), CTC_SPEECH if skip else PLAIN_CTC, 1 / hop
    )

    transcript = as_transcript(words)
    texts = [line.text for line in transcript.lines]
    language = resolve_language(language, texts)
    tokens = split_tokens(texts, language, tokenized=transcript.tokenized)
    speller = LetterSpeller(labels, blank_id, separator_id, language)
    check_spellable(tokens, speller, strict)
    spelt = speller.spell(tokens)
    if not any(spelt):
        raise nothing_to_align()

    with ExitStack() as stack:
        recording = (
            None if audio is None else stack.enter_context(open_recording(audio, sample_rate=sample_rate))
        )
        duration = _duration(
            recording.duration if recording and duration is None else duration, emitted.stop, hop
        )
        slots = listener.slots(tokens, spelt)
        whole = Passage(0, len(tokens), 0, emitted.stop)
        bounds = None
        if any(line.bounds for line in transcript.lines):
            bounds = word_bounds(transcript.lines, [None] * len(texts), tokens, False)
            slots = listener.bounded(slots, bounds)
            passages = split_at_bounds(slots[:-1], whole, 1 / hop)
        else:
            passages = split_at_anchors(slots[:-1], emitted, listener.topology, whole, 1 / hop)
        searcher = Searcher(listener, emitted, slots, spelt, letters=chars)
        parts = searcher.search_all(passages, usable_cores())
        if not all(parts) or not emitted.stop:
            raise too_few_frames(slots, listener, listener.seconds(emitted.stop))
        found = Found.joined([part for part in parts if part])
        if late := [
            t.text
            for t, timing in zip(tokens, found.timings, strict=True)
            if timing and timing.start >= duration
        ]:
            message = f"{len(late)} of the words start after {duration:g} s. Check the duration and the hop."
            raise AlignmentError("words_beyond_audio", message, words=late, duration=duration)

        models: tuple[str, ...] = ()
        if recording:
            job = Job(
                stack.enter_context(ScoreStore(recording, usable_cores(), None)), tokens, options, False
            )
            if refine == "learned":
                builtin = builtin_rung(language, options, False)
                found = polish(job, builtin, Stretch(0, len(tokens), 0.0, inf, found), bounds).found or found
                models = (builtin.name,)
            found = replace(found, timings=sharpen(job, found.timings))
    lines = assemble_lines(transcript.lines, tokens, found, duration, [None] * len(texts), chars)
    alignment = Alignment(
        lines, duration, recording.path if recording else None, language, models, uncovered(found, duration)
    )
    alignment = replace(alignment, notices=leftovers(alignment))
    warn_of(alignment.notices)
    return alignment


def _check_seconds(name: str, value: Any) -> None:
    if isinstance(value, bool) or not isinstance(value, int | float | np.number) or not 0 < value < inf:
        raise InputError(f"bad_{name}", f"The {name} must be a positive number of seconds, not {value!r}.")


def _duration(stated: float | None, frames: int, hop: float) -> float:
    if stated is None:
        return round(frames * hop, 9)
    _check_seconds("duration", stated)
    if abs(frames - stated / hop) > _FRAME_TOLERANCE + 1e-6:
        message = f"{frames} frames of {hop:g} s do not make {stated:g} s. Check the hop and the duration."
        raise InputError("frame_count_mismatch", message, frames=frames, expected=stated / hop)
    return float(stated)
