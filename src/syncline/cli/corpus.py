"""The commands for many files."""

from __future__ import annotations

import json
from contextlib import closing
from pathlib import Path
from typing import Any, get_args

import click

from syncline import corpus
from syncline.acoustic.catalogue import ABSENT
from syncline.cli.models import consent, with_consent
from syncline.cli.parameters import (
    FORMAT,
    PATH,
    aligner_options,
    audio_option,
    cue_options,
    group_of,
    quiet_option,
    spectral_options,
    take,
)
from syncline.cli.terminal import ProgressBar, columns, emit, say
from syncline.corpus.evaluation import ONSET_WINDOW, TOLERANCES
from syncline.corpus.grouping import CutOptions, Unit
from syncline.corpus.intervals import Tier
from syncline.formats import EXTENSIONS, CueOptions
from syncline.options import SpectralOptions

# The report has the rest.
FAILURES_SHOWN = 20


@click.command()
@click.argument("source", type=PATH, metavar="FOLDER|MANIFEST")
@click.option("-o", "--output", type=PATH, required=True, metavar="FOLDER", help="Mirror the corpus here.")
@click.option(
    "-f",
    "--format",
    "formats",
    type=FORMAT,
    multiple=True,
    default=["json"],
    metavar="FORMAT",
    help=f"May be repeated: {', '.join(EXTENSIONS)}.  [default: json]",
)
@click.option("--overwrite", is_flag=True, help="Also replace outputs that someone else made or changed.")
@click.option("--workers", type=int, metavar="N", help="Files to align at once. One a core if not given.")
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster (needs the cluster extra).")
@aligner_options
@cue_options
@spectral_options
@quiet_option
def batch(source: Path, output: Path, quiet: bool, **options: Any) -> int:
    """Align a folder tree of recordings with transcripts of the same name, or the rows of a manifest.

    A manifest is JSON Lines: audio_filepath, text or text_filepath, and optionally language. One bad file
    stops nothing else, and running the command again does only what is missing or has changed.

    \b
    Examples:
      syncline batch corpus/ -o aligned/ -f textgrid -f json
      syncline batch manifest.jsonl -o aligned/ --model base-en --device cuda
      syncline batch corpus/ -o aligned/ --scheduler tcp://head-node:8786
    """
    options["writer"] = take(CueOptions, options)
    options["spectral"] = SpectralOptions(**take(SpectralOptions, options))
    # A model that is named is fetched here, with a progress bar; those that `auto` picks, by the workers.
    download = options["download"]
    options["download"] &= options["model"] == "auto"
    aligned = resumed = failed = kept = warned = 0
    lacks_model = False
    with ProgressBar("Finding files", counted=True, quiet=quiet) as progress:
        outcomes = with_consent(
            lambda: corpus.align_corpus(source, output, progress=progress, **options),
            consent(progress, given=download),
        )
        with closing(outcomes):
            for outcome in outcomes:
                failed += outcome.failed
                resumed += outcome.resumed and not outcome.kept
                kept += bool(outcome.kept)
                aligned += not (outcome.failed or outcome.resumed)
                warned += bool(outcome.warnings)
                lacks_model |= ABSENT.message in outcome.warnings
                if outcome.failed and failed <= FAILURES_SHOWN:
                    say(f"failed ({outcome.reason}): {outcome.name}: {outcome.message}")
                if outcome.kept and kept <= FAILURES_SHOWN:
                    say(f"kept: {', '.join(outcome.name + extension for extension in outcome.kept)}")
    if lacks_model:
        say(f"warning: {ABSENT.message}")
    if kept:
        say(
            f"{kept} kept, since batch did not write those files for this recording, or they may have been "
            "changed since. --overwrite replaces them."
        )
    say(
        f"{aligned} aligned, {resumed} already done, {failed} failed, {warned} with warnings. "
        f"Report: {output / corpus.REPORT_NAME}"
    )
    return 1 if failed else 0


@click.command()
@click.argument("results", type=PATH, nargs=-1, required=True, metavar="RESULT...")
@click.option("-o", "--output", type=PATH, required=True, metavar="FOLDER", help="Write the clips here.")
@audio_option
@group_of(
    CutOptions(),
    ("--by", Unit, None, "What a clip holds. An utterance is as many words as fit the length range."),
    ("--min-duration", float, "SECONDS", "The shortest clip. 1 for utterances, otherwise no limit."),
    ("--max-duration", float, "SECONDS", "The longest clip. 15 for utterances, otherwise no limit."),
    ("--min-confidence", float, "X", "No clip holds a word below this confidence. 0.1, or 0 with flaws."),
    ("--rate", int, "HERTZ", "Resample the clips. Otherwise they have the recording's rate."),
    ("--keep-flawed", bool, None, "Keep clips with a gap, overlap, or a doubtful or unspoken word."),
)
@click.option("--replace", is_flag=True, help="Replace the clips that an earlier cut left in the folder.")
@spectral_options
@quiet_option
def cut(results: tuple[Path, ...], output: Path, quiet: bool, **options: Any) -> None:
    """Cut recordings into WAV clips at quiet points, with manifests for NeMo and Hugging Face audiofolder.

    Each RESULT is a .json file that align wrote, or a folder of them that batch wrote.

    \b
    Examples:
      syncline cut talk.json -o words/ --by word
      syncline cut book.json -o dataset/ --by utterance --max-duration 12 --min-confidence 0.5
      syncline cut aligned/ -o dataset/ --by sentence
    """
    options["spectral"] = SpectralOptions(**take(SpectralOptions, options))
    with ProgressBar("Cutting", quiet=quiet) as progress:
        written = corpus.cut(results, output, progress=progress, **options)
    say(
        f"{written.clips} clips ({written.seconds:.1f} s) in {output}, "
        f"holding {written.words} of {written.total_words} words."
    )


@click.command()
@click.argument("result", type=PATH)
@click.argument("reference", type=PATH)
@click.option("--tier", type=click.Choice(get_args(Tier)), default="words", show_default=True)
@click.option(
    "--tolerance",
    "tolerances",
    type=click.FloatRange(0),
    multiple=True,
    default=TOLERANCES,
    show_default=True,
    metavar="SECONDS",
    help="Give the share of boundaries within this; may be repeated.",
)
@click.option(
    "--onset-window",
    type=click.FloatRange(0),
    default=ONSET_WINDOW,
    show_default=True,
    metavar="SECONDS",
    help="A start within this counts as right.",
)
@click.option("--per-file", is_flag=True, help="Also give each file's figures, worst first.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with times in seconds.")
def evaluate(
    result: Path,
    reference: Path,
    tier: Tier,
    tolerances: tuple[float, ...],
    onset_window: float,
    per_file: bool,
    as_json: bool,
) -> None:
    """Score RESULT against REFERENCE: two files (.json, .TextGrid or .tsv), or two folders of them.

    \b
    Examples:
      syncline evaluate talk.json talk.TextGrid
      syncline evaluate aligned/ references/ --tier phones --per-file
      syncline evaluate song.json song.words.tsv --json
    """
    evaluation = corpus.evaluate(result, reference, tier=tier)
    total = evaluation.summary(tolerances, onset_window)
    parts = evaluation.by_file() if per_file else {}
    files = {name: part.summary(tolerances, onset_window) for name, part in parts.items()}
    if as_json:
        emit(json.dumps(total | ({"files": files} if per_file else {}), indent=2) + "\n")
        return
    within = (f"<={tolerance * 1000:g} ms" for tolerance in total["within"])
    header = ["boundaries", "missing", "mean", "median", *within, f"onsets <={onset_window:g} s", ""]
    rows = [
        (f"all {len(evaluation.files)} files" if len(evaluation.files) > 1 else "", total),
        *files.items(),
    ]
    emit(columns([header, *([*_figures(summary), name] for name, summary in rows)]))


def _figures(summary: dict[str, Any]) -> list[str]:
    return [
        *(str(summary[name]) for name in ("boundaries", "missing")),
        *(f"{summary[name] * 1000:.1f} ms" for name in ("mean_error", "median_error")),
        *(f"{share:.1%}" for share in (*summary["within"].values(), summary["onset_accuracy"])),
    ]
