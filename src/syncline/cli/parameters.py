"""Options that several commands share. Their names and defaults are those of the Python API."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Any, TypeVar, get_args

import click

from syncline.formats import EXTENSIONS
from syncline.formats.cue_options import CueOptions, Layout
from syncline.options import Cues, Options, Phones, Precision, Refine, SpectralOptions

Command = TypeVar("Command", bound=Callable[..., Any])

# Whoever opens the file says what is wrong with it, and gives the cure.
PATH = click.Path(path_type=Path, readable=False)
FORMAT = click.Choice(list(EXTENSIONS), case_sensitive=False)

quiet_option = click.option("-q", "--quiet", is_flag=True, help="Show no progress bar.")
audio_option = click.option(
    "--audio", type=PATH, metavar="FILE", help="The recording, if it has moved since it was aligned."
)


def group_of(defaults: object, *options: tuple[str, Any, str | None, str]) -> Callable[[Command], Command]:
    """Options for the fields of `defaults`, each as (flag, type or choices, metavar, help)."""

    def decorate(command: Command) -> Command:
        for flag, kind, metavar, text in reversed(options):
            default = getattr(defaults, flag.partition("/")[0][2:].replace("-", "_"))
            if kind is bool:
                settings: dict[str, Any] = {"is_flag": True}
            else:
                choices = get_args(kind)
                settings = {"type": click.Choice(choices) if choices else kind, "show_default": True}
            command = click.option(flag, default=default, metavar=metavar, help=text, **settings)(command)
        return command

    return decorate


aligner_options = group_of(
    Options(),
    ("--model", str, "MODEL", "auto, builtin, robust, base-en, mms, turkish, envelope, a Hub id or folder."),
    ("--language", str, "CODE", "The text's language, such as tr or pt-BR. Detected if not given."),
    ("--refine", Refine, None, "How boundaries are moved after the search."),
    ("--lyrics", bool, None, "The text is sung. LRC input or output implies this."),
    ("--cues", Cues, None, "Trust a subtitle's times as far as the audio agrees, always, or never."),
    ("--translated", bool, None, "The subtitles are a translation: put them in step by where speech is."),
    ("--skip/--no-skip", bool, None, "Leave out text that is not spoken (the default), or force every word."),
    ("--strict", bool, None, "Fail on characters that the model cannot spell."),
    ("--chars", bool, None, "Also time each character."),
    ("--phones", Phones, None, "The alphabet of English phones: auto is ARPAbet. Other languages have IPA."),
    (
        "--dictionary",
        PATH,
        "FILE",
        "Your own pronunciations in IPA or ARPAbet, as Montreal Forced Aligner takes.",
    ),
    ("--encoding", str, "NAME", "The text file's encoding. Detected if not given."),
    ("--track", int, "N", "The audio track, counting from 0."),
    ("--channel", int, "N", "The one channel to listen to, counting from 0."),
    ("--device", str, "DEVICE", "Where larger models run: cpu, or with the torch extra cuda or mps."),
    ("--precision", Precision, None, "The arithmetic of larger models on the CPU."),
    ("--download", bool, None, "Fetch a missing model without asking."),
    ("--threads", int, "N", "The most cores to use. All of them if not given."),
)
spectral_options = group_of(
    SpectralOptions(),
    ("--energy-weight", float, "X", "Spectral refinement: the cost of cutting where it is loud."),
    ("--flux-weight", float, "X", "Spectral refinement: the cost of cutting where the sound changes."),
    ("--long-pause", float, "SECONDS", "Spectral refinement: words this far apart share no boundary."),
)
cue_options = group_of(
    CueOptions(),
    ("--layout", Layout, None, "Subtitles: cues for reading, the text's lines, or words. EPUB: words."),
    ("--max-chars", int, "N", "Subtitles: characters in a row. 42, or fewer for Chinese and Japanese."),
    ("--max-lines", int, "N", "Subtitles: rows in a cue."),
    ("--min-duration", float, "SECONDS", "Subtitles: the shortest cue, where the speech allows."),
    ("--max-duration", float, "SECONDS", "Subtitles: the longest cue."),
    ("--min-gap", int, "FRAMES", "Subtitles: the least gap between two cues."),
    (
        "--reading-speed",
        float,
        "X",
        "Subtitles: the most characters a second. 20, or 9 for Chinese and Japanese.",
    ),
    ("--frame-rate", float, "FPS", "Subtitles: put times on these frames. The video's own if not given."),
    ("--word-times/--no-word-times", bool, None, "Write each word's time in WebVTT, LRC, ASS and TTML."),
    ("--speaker-names", bool, None, "Subtitles: show the speaker's name at each change of speaker."),
)


def take(kind: type, values: dict[str, Any]) -> dict[str, Any]:
    """Remove the fields of a dataclass from a command's options, and return them once they prove valid."""
    taken = {field.name: values.pop(field.name) for field in fields(kind)}
    kind(**taken)
    return taken
