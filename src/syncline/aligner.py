"""`align`, `Aligner` and `align_emissions`: the caller's input, through the pipeline, to a result."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, closing, nullcontext
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from syncline.acoustic import emitted, store
from syncline.acoustic.model import Model
from syncline.acoustic.protocol import AcousticModel
from syncline.acoustic.scores import Progress
from syncline.audio import open_recording
from syncline.errors import AlignmentError, InputError, SynclineError
from syncline.inputs import Prepared, Text, check_spellable, cues_in_step, nothing_to_align, prepare
from syncline.notices import warn_of
from syncline.options import Options, Refine, SpectralOptions
from syncline.pipeline import routes
from syncline.pipeline.algorithm import Pipeline, can_estimate
from syncline.pipeline.assemble import Timed, assemble
from syncline.pipeline.attempts import Attempt, Attempts, Models, letter_speller
from syncline.pipeline.languages import heard_language
from syncline.pipeline.profiles import PLAIN_CTC, SONG, SPEECH
from syncline.pipeline.stages import Stages
from syncline.result import Alignment, Notice, Span
from syncline.search.topology import Topology

Audio = str | os.PathLike[str] | np.ndarray
_FALLBACKS = {
    "builtin": "The built-in model's times are kept.",
    "envelope": "The times are estimated from the cues and the audio's loudness.",
}


class Aligner:
    """Aligns any number of recordings with one set of `Options`. Threads may share it.

    `model` is a name, a Hub id, a folder or an `AcousticModel`. `offer` is called with the name of an absent
    model that would help, and returns True once it has fetched it.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] | AcousticModel = "auto",
        *,
        offer: Callable[[str], bool] | None = None,
        **options: Any,
    ) -> None:
        custom = None if isinstance(model, str | os.PathLike) else model
        if not isinstance(model, str | os.PathLike) and not hasattr(model, "scores"):
            raise InputError("bad_model", "The model must be a name, a folder or a syncline.AcousticModel.")
        self.options = Options.of({"model": model if custom is None else "custom", **options})
        if custom is None:
            store.check_name(self.options.model)
        self._models = Models(self.options, custom, offer)

    def align(
        self,
        audio: Audio,
        text: Text,
        *,
        sample_rate: int | None = None,
        language: str | None = None,
        progress: Progress | None = None,
        warn: bool = True,
    ) -> Alignment:
        """Time `text` in `audio`: a media file, or an array with its `sample_rate`.

        A str is the text itself, a Path is a transcript file, and a list holds one token for each word.
        `progress` is called with a stage's name, the seconds done and the seconds in all. With `warn`, the
        result's notices are raised as warnings.
        """
        options, notices = self.options, list[Notice]()
        try:
            with ExitStack() as stack:
                recording = None
                if not (speech := cues_in_step(audio)):
                    opened = open_recording(
                        audio, sample_rate=sample_rate, track=options.track, channel=options.channel
                    )
                    recording = stack.enter_context(opened)
                prepared = prepare(text, language or options.language, options.encoding, options.lyrics)
                notices += prepared.transcript.notices
                profile = SONG if prepared.transcript.lyrics else SPEECH
                stages = stack.enter_context(closing(Stages(recording, profile, options, progress)))
                if prepared.rivals and options.model != "envelope" and not options.dictionary:
                    heard = heard_language(stages, prepared.tokens, (prepared.language, *prepared.rivals))
                    prepared = prepared._replace(language=heard)
                alignment = self._time(
                    "envelope" if speech else options.model, prepared, stages, notices, speech
                )
        except SynclineError as error:
            error.notices = tuple(dict.fromkeys(notices))
            warn_of(error.notices if warn else ())
            raise
        warn_of(alignment.notices if warn else ())
        return alignment

    def _time(
        self,
        name: str,
        prepared: Prepared,
        stages: Stages,
        notices: list[Notice],
        speech: Sequence[Span] = (),
    ) -> Alignment:
        """A model that cannot run gives way: `auto` to the built-in model, and any to the cues."""
        transcript, language = prepared.transcript, prepared.language
        try:
            attempts = self._models.attempts(name, language, stages.profile)
            pipeline = Pipeline(stages, attempts, language, notices=notices)
            if speech:
                return routes.beside_cues(pipeline, transcript, prepared.tokens, speech)
            check_spellable(
                prepared.tokens, (attempts.first or attempts.builtin()).speller, self.options.strict
            )
            notices += attempts.notices
            return routes.in_recording(pipeline, transcript, prepared.tokens)
        except InputError as error:
            can_go_on = name == "auto" or (
                name != "envelope" and can_estimate(transcript.lines, self.options.cues)
            )
            if not (can_go_on and error.reason in ("bad_model", "extra_missing")):
                raise
            fallback = "builtin" if name == "auto" else "envelope"
            notices.append(
                Notice("model_failed", f"{store.without_folders(str(error))} {_FALLBACKS[fallback]}")
            )
        stages.used.clear()
        return self._time(fallback, prepared, stages, notices)


def align(audio: Audio, text: Text, *, sample_rate: int | None = None, **options: Any) -> Alignment:
    """Align one recording. See `Aligner.align` for the arguments and `Options` for the rest."""
    return Aligner(**options).align(audio, text, sample_rate=sample_rate)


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
    options = Options(refine=refine, chars=chars, cues="ignore", spectral=spectral or SpectralOptions())
    array = emitted.checked_array(scores)
    labels, blank, separator = emitted.read_vocabulary(vocab, array.shape[1], blank, separator)
    emitted.check_seconds("hop", hop)
    model = Model("", Topology(len(labels), blank, separator), 1 / float(hop), labels, None)
    given = emitted.EmittedScores(array, model.topology)
    prepared = prepare(words, language)
    transcript = replace(
        prepared.transcript, lines=tuple(replace(line, cue=None) for line in prepared.transcript.lines)
    )
    if not skip:
        # As in other CTC aligners, every token is on the path.
        prepared = prepared._replace(
            tokens=[replace(t, role="aside") if t.note else t for t in prepared.tokens]
        )
    first = Attempt(model, letter_speller(model, prepared.language), SPEECH.ctc if skip else PLAIN_CTC)
    check_spellable(prepared.tokens, first.speller, strict)
    if not any(first.speller.spell([token])[0] for token in prepared.tokens):
        raise nothing_to_align()
    builtin = Models(options, None, None).attempts("envelope", prepared.language, SPEECH).builtin

    opened = nullcontext() if audio is None else open_recording(audio, sample_rate=sample_rate)
    with opened as recording, closing(Stages(recording, SPEECH, options)) as stages:
        stated = recording.duration if recording and duration is None else duration
        duration = emitted.checked_duration(stated, len(array), float(hop))
        stages.scores[model] = given
        pipeline = Pipeline(stages, Attempts(first, builtin), prepared.language, is_trusted=True)
        pipeline.notices.extend(transcript.notices)
        found, cues = pipeline.time(transcript, prepared.tokens)
        pairs = zip(prepared.tokens, found.timings, strict=True)
        late = [token.text for token, timing in pairs if timing and (timing.raw or timing).start >= duration]
        if late:
            message = f"{len(late)} of the words start after {duration:g} s. Check the duration and the hop."
            raise AlignmentError("words_beyond_audio", message, words=late, duration=duration)
        alignment = assemble(pipeline, Timed(transcript, prepared.tokens, found, cues, duration))
    warn_of(alignment.notices)
    return alignment
