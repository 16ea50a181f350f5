"""The settings of an alignment, shared by the API, the command line and batch workers."""

from __future__ import annotations

import codecs
import os
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, Literal, get_args

from syncline.errors import InputError

Refine = Literal["learned", "spectral", "none"]
Cues = Literal["auto", "keep", "ignore"]
Phones = Literal["auto", "ipa"]
Precision = Literal["int8", "float32"]
# Samples a second, of recordings and of clips.
MIN_RATE, MAX_RATE = 1_000, 768_000


@dataclass(frozen=True, slots=True)
class SpectralOptions:
    energy_weight: float = 0.8
    flux_weight: float = 0.2
    # Seconds between two tokens from which each side is refined as an edge.
    long_pause: float = 1.0

    def __post_init__(self) -> None:
        weights = (self.energy_weight, self.flux_weight)
        if not (all(0 <= weight < float("inf") for weight in weights) and any(weights)):
            raise InputError("bad_option", "The energy and flux weights must be 0 or more, and not both 0.")
        if not self.long_pause > 0:
            raise InputError("bad_option", "The long pause must be a positive number of seconds.")


@dataclass(frozen=True, slots=True)
class Options:
    model: str = "auto"
    language: str | None = None
    refine: Refine = "learned"
    lyrics: bool = False
    cues: Cues = "auto"
    # Leave out text that is not spoken, and pass over speech that is not in the text.
    skip: bool = True
    # Fail on characters that the model cannot spell.
    strict: bool = False
    # Also time each character.
    chars: bool = False
    dictionary: str | os.PathLike[str] | None = None
    encoding: str | None = None
    track: int | None = None
    device: str = "cpu"
    precision: Precision = "int8"
    download: bool = False
    # None uses every core.
    threads: int | None = None
    spectral: SpectralOptions = field(default_factory=SpectralOptions)
    # "auto" is ARPAbet for English, and IPA for every other language.
    phones: Phones = "auto"
    # None mixes the channels, unless each speaker has their own.
    channel: int | None = None
    # The subtitles are in another language than the speech. Otherwise that is found out by listening.
    translated: bool = False

    def __post_init__(self) -> None:
        for name, choices in (
            ("refine", Refine),
            ("cues", Cues),
            ("precision", Precision),
            ("phones", Phones),
        ):
            if getattr(self, name) not in get_args(choices):
                raise InputError(
                    "bad_option",
                    f"Unknown {name} {getattr(self, name)!r}: use {', '.join(get_args(choices))}.",
                )
        if self.channel is not None and self.channel < 0:
            raise InputError("bad_option", "Channels are counted from 0.")
        if self.threads is not None and self.threads < 1:
            raise InputError("bad_option", "The number of threads must be 1 or more.")

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> Options:
        """From a caller's keyword arguments, with the checks that need no file or model."""
        if unknown := values.keys() - {each.name for each in fields(cls)}:
            raise InputError(
                "bad_option", f"Unknown option {min(unknown)!r}. See syncline.Options for the list."
            )
        options = cls(**values)
        if isinstance(options.model, os.PathLike):
            options = replace(options, model=os.fspath(options.model))
        if options.language:
            from syncline.text.language import chosen_language

            chosen_language(options.language)
        try:
            codecs.lookup(options.encoding or "utf-8")
        except LookupError:
            raise InputError("bad_option", f"Unknown encoding {options.encoding!r}: try utf-8.") from None
        return options


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
