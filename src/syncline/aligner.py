"""The stages, wired together."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from syncline.acoustic import store
from syncline.acoustic.protocol import AcousticModel
from syncline.assemble import assemble_lines, uncovered
from syncline.audio import Recording, open_recording
from syncline.errors import InputError, SynclineWarning
from syncline.files import sampled_digest
from syncline.inputs import Text, as_transcript, check_spellable, nothing_to_align
from syncline.notices import leftovers, warn_of
from syncline.options import Options, usable_cores
from syncline.passages.job import Progress, ScoreStore
from syncline.passages.ladder import Ladder, surviving_the_model
from syncline.passages.rungs import Rung, as_bad_model, builtin_rung, ctc_rung, rung_with
from syncline.passages.voices import ESTIMATING, can_estimate, time_transcript
from syncline.result import Alignment
from syncline.text.language import chosen_language, resolve_language
from syncline.text.split import split_tokens
from syncline.transcript import Transcript

Audio = str | os.PathLike[str] | np.ndarray | Recording
_OWN_MODELS = ("auto", "builtin", "envelope")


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
        if not isinstance(model, str | os.PathLike) and not hasattr(model, "scores"):
            raise InputError("bad_model", "The model must be a name, a folder or a syncline.AcousticModel.")
        self._custom = None if isinstance(model, str | os.PathLike) else model
        self.options = Options.of({"model": "custom" if self._custom else model, **options})
        self._offer = offer
        # Spellers remember the words they have seen, which serves the next recording too.
        self._builtin = cache(lambda language, lyrics: builtin_rung(language, self.options, lyrics))
        self._ctc = cache(self._load)
        if self._custom is None and self.options.model not in _OWN_MODELS:
            store.check_name(self.options.model)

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
        `progress` is called with a stage's name, the seconds done and the seconds in all.
        """
        options = self.options
        with self._open(audio, sample_rate) as recording:
            transcript = as_transcript(
                text, options.encoding, chosen_language(language or options.language or None)
            )
            transcript = replace(transcript, lyrics=transcript.lyrics or options.lyrics)
            texts = [line.text for line in transcript.lines]
            language = resolve_language(language or options.language, texts, transcript.language)
            tokens = split_tokens(
                texts,
                language,
                tokenized=transcript.tokenized,
                lenient=any(line.cue for line in transcript.lines),
            )
            if not tokens:
                raise nothing_to_align()
            if options.dictionary and language != "en":
                warnings.warn(
                    f"The dictionary is for English, and this text is {language}.",
                    SynclineWarning,
                    stacklevel=2,
                )
            ladder = self._ladder(language, transcript)
            check_spellable(tokens, (ladder.first or ladder.builtin).speller, options.strict)
            with ScoreStore(recording, options.threads or usable_cores(), progress) as scores:
                found, cues = time_transcript(transcript, tokens, ladder, scores, options, language)
            duration = recording.duration
        alignment = Alignment(
            lines=assemble_lines(transcript.lines, tokens, found, duration, cues, options.chars),
            duration=duration,
            audio_path=recording.path,
            language=language,
            models=tuple(ladder.used),
            gaps=uncovered(found, duration),
            lyrics=transcript.lyrics,
            audio_track=options.track,
            source=transcript.source,
            audio_digest=sampled_digest(recording.path) if recording.path else None,
        )
        models = (rung.model for rung in (ladder.first,) if rung)
        notices = [
            *transcript.notices,
            *recording.notices,
            *(n for m in models for n in getattr(m, "notices", ())),
        ]
        alignment = replace(alignment, notices=(*notices, *leftovers(alignment)))
        if warn:
            warn_of(alignment.notices)
        return alignment

    def _open(self, audio: Audio, sample_rate: int | None) -> Recording | nullcontext[Recording]:
        if isinstance(audio, Recording):
            return nullcontext(audio)
        return open_recording(audio, sample_rate=sample_rate, track=self.options.track)

    def _ladder(self, language: str, transcript: Transcript) -> Ladder:
        lyrics, model = transcript.lyrics, self.options.model
        builtin = self._builtin(language, lyrics)
        if model == "auto":
            eager = lyrics and any(map(store.is_present, store.candidates(language)))
            return Ladder(builtin, builtin, cache(lambda: self._larger(language, lyrics)), eager)
        if model not in _OWN_MODELS:
            with surviving_the_model(ESTIMATING if can_estimate(transcript.lines, self.options) else None):
                return Ladder(self._ctc(model, language, lyrics), builtin)
        return Ladder(builtin if model == "builtin" else None, builtin)

    def _larger(self, language: str, lyrics: bool) -> Rung | None:
        """The present CTC model that suits the language best. If none is, the best one is offered."""
        names = store.candidates(language)
        name = next(filter(store.is_present, names), None)
        if name is None and (self.options.download or (self._offer and self._offer(names[0]))):
            name = names[0]
        if name is None:
            advice = f"A larger model may time this better. Fetch it with: syncline models pull {names[0]}"
            warnings.warn(advice, SynclineWarning, stacklevel=2)
        return self._ctc(name, language, lyrics) if name else None

    def _load(self, name: str, language: str, lyrics: bool) -> Rung:
        options = self.options
        with as_bad_model(name):
            model = self._custom or store.load_model(
                name, device=options.device, precision=options.precision, download=options.download
            )
            ctc = ctc_rung(model, language, options, lyrics)
        return rung_with(ctc, self._builtin(language, lyrics), options, lyrics)


def align(audio: Audio, text: Text, *, sample_rate: int | None = None, **options: Any) -> Alignment:
    """Align one recording. See `Aligner.align` for the arguments and `Options` for the rest."""
    return Aligner(**options).align(audio, text, sample_rate=sample_rate)
