"""The commands for one recording."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from syncline import formats
from syncline.cli.models import consent, with_consent
from syncline.cli.outputs import Outputs, output_options
from syncline.cli.parameters import (
    PATH,
    aligner_options,
    audio_option,
    cue_options,
    quiet_option,
    spectral_options,
    take,
)
from syncline.cli.terminal import ProgressBar
from syncline.formats.recordings import with_recording
from syncline.options import SpectralOptions


@click.command()
@click.argument("audio", type=PATH)
@click.argument("text", type=PATH)
@output_options
@aligner_options
@cue_options
@spectral_options
@quiet_option
def align(
    audio: Path, text: Path, outputs: tuple[Path, ...], format: str | None, quiet: bool, **options: Any
) -> None:
    """Time the words of the file TEXT against AUDIO: any audio or video file, or a folder of them.

    TEXT is plain text, subtitles, LRC, a TextGrid, Whisper's JSON, EPUB, DOCX, PDF, HTML or Markdown.

    \b
    Examples:
      syncline align talk.mp3 talk.txt                       # look at the words
      syncline align talk.mp3 talk.txt -o talk.json -o talk.srt -o talk.TextGrid
      syncline align talk.mp3 talk.txt -o review.html        # listen and correct
      syncline align song.mp3 lyrics.txt -o song.lrc         # karaoke
      syncline align film.mkv old.srt -o new.srt             # re-time subtitles
      syncline align chapters/ book.epub -o read.epub        # a read-along book
      syncline align noisy.wav noisy.txt --download           # fetch the robust model if it helps
    """
    wanted = Outputs(outputs, format, [audio, text, options["dictionary"]], take(formats.CueOptions, options))
    options["spectral"] = SpectralOptions(**take(SpectralOptions, options))
    options["lyrics"] |= "lrc" in wanted.formats
    with ProgressBar("Starting", quiet=quiet) as progress:
        from syncline import Aligner, kernels

        kernels.expect_one_job(lambda: progress("compiling the search", 0, None))
        offer = consent(progress, given=options.pop("download"), needed=options["model"] != "auto")
        alignment = with_consent(
            lambda: Aligner(**options, offer=offer).align(audio, text, progress=progress), offer
        )
    wanted.deliver(alignment)


@click.command()
@click.argument("result", type=PATH)
@output_options
@audio_option
@cue_options
def convert(
    result: Path, outputs: tuple[Path, ...], format: str | None, audio: Path | None, **options: Any
) -> None:
    """Rewrite RESULT, a .json file that align, batch or the review page saved, in other formats.

    \b
    Examples:
      syncline convert talk.json -o talk.vtt -o talk.TextGrid
      syncline convert talk.json -o words.srt --layout words
      syncline convert talk.json -f csv | head
    """
    wanted = Outputs(outputs, format, [result, audio], take(formats.CueOptions, options))
    alignment = formats.load(result)
    wanted.deliver(with_recording(alignment, audio) if audio else alignment)
