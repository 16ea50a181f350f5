"""Writing clips as a data set that NeMo and Hugging Face's `audiofolder` load.

Clips are named by number alone. Text must not decide a path, and `audiofolder` would take a name with "test"
or "train" in it for a split.
"""

from __future__ import annotations

import json
import os
import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from syncline import formats
from syncline.corpus.cutting import Segment, segments
from syncline.corpus.grouping import CutOptions
from syncline.corpus.job import make_folder
from syncline.errors import AlignmentError, InputError, SynclineWarning
from syncline.result import Alignment

CLIPS = "clips"
# Each manifest, and its name for a clip's path.
MANIFESTS = {"manifest.jsonl": "audio_filepath", "metadata.jsonl": "file_name"}

Source = Alignment | str | os.PathLike[str]


@dataclass(slots=True)
class CutSummary:
    clips: int = 0
    seconds: float = 0.0
    # The words in clips, and in the results.
    words: int = 0
    total_words: int = 0


def cut(
    results: Source | Sequence[Source],
    output: str | os.PathLike[str],
    *,
    audio: str | os.PathLike[str] | None = None,
    replace: bool = False,
    progress: Callable[[str, float, float | None], None] | None = None,
    **options: Any,
) -> CutSummary:
    """Cut alignments, result files or folders of them into `output`. `options` are the fields of CutOptions.

    The files appear together at the end. Of several results, one that cannot be cut is only a warning.
    """
    import tempfile

    CutOptions(**options)
    folder = Path(output)
    sources = list(_expand(results if isinstance(results, list | tuple) else [results]))
    if audio and len(sources) > 1:
        raise InputError("bad_option", "--audio names one recording, so give one result with it.")
    make_folder(folder)
    summary = CutSummary()
    try:
        _check_vacant(folder, replace)
        with tempfile.TemporaryDirectory(".partial", ".", folder) as name:
            draft = Path(name)
            for number, source in enumerate(sources):
                try:
                    alignment, recording = _open(source, audio)
                    if recording and recording.resolve().is_relative_to(folder.resolve() / CLIPS):
                        raise _occupied(recording, "is a recording to be cut. Choose another folder.")
                    for segment in _write_clips(draft, number + 1, alignment, recording, options, summary):
                        if progress:
                            progress("cutting", number + segment.end / alignment.duration, len(sources))
                except InputError as error:
                    if len(sources) == 1 or error.reason == "output_exists":
                        raise
                    warnings.warn(f"Result {number + 1} was not cut: {error}", SynclineWarning, stacklevel=2)
            if not summary.clips:
                raise AlignmentError(
                    "no_clips",
                    "No clip passed the filters. Widen the length range, lower --min-confidence, "
                    "cut by a smaller unit, or use --keep-flawed.",
                )
            _publish(draft, folder)
    except OSError as error:
        raise InputError(
            "unwritable_output",
            f"Cannot write in {folder}: {error.strerror}. Free space or choose another folder.",
        ) from error
    return summary


def _expand(results: Sequence[Any]) -> Iterator[Alignment | Path]:
    for result in results:
        if isinstance(result, Alignment):
            yield result
        elif not Path(result).is_dir():
            yield Path(result)
        elif found := sorted(Path(result).rglob("[!.]*.json")):
            yield from found
        else:
            raise InputError("missing_file", f"{result} has no .json results. Run batch with --format json.")


def _open(source: Alignment | Path, audio: str | os.PathLike[str] | None) -> tuple[Alignment, Path | None]:
    """The alignment and its recording: where the result says, or else moved along with the result."""
    alignment = source if isinstance(source, Alignment) else formats.load(source)
    if audio or not alignment.audio_path:
        return alignment, Path(audio) if audio else None
    named = Path(alignment.audio_path)
    places = (
        [named]
        if isinstance(source, Alignment)
        else [named, source.parent / named, source.parent / named.name]
    )
    found = next((place for place in places if place.is_file()), None)
    if not found:
        raise InputError("missing_file", f"The recording {named} is no longer there. Name it with --audio.")
    return alignment, found


def _write_clips(
    folder: Path,
    number: int,
    alignment: Alignment,
    recording: Path | None,
    options: dict[str, Any],
    summary: CutSummary,
) -> Iterator[Segment]:
    summary.total_words += sum(word.start is not None or not word.note for word in alignment.words)
    with ExitStack() as stack:
        manifests = {key: stack.enter_context((folder / name).open("ab")) for name, key in MANIFESTS.items()}
        for index, segment in enumerate(segments(alignment, recording, **options), 1):
            path = f"{CLIPS}/{number:05}/{index:05}.wav"
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(segment.wav_bytes())
            # Never null: a loader settles each column's type from the first rows.
            row = {
                "duration": segment.duration,
                "text": segment.text,
                "spoken": segment.spoken,
                "speaker": segment.speaker or "",
                "language": alignment.language or "",
                "confidence": float(segment.confidence),
                "source": str(recording),
                "start_sample": segment.start_sample,
                "end_sample": segment.end_sample,
                "sample_rate": segment.sample_rate,
            }
            for key, file in manifests.items():
                file.write(
                    json.dumps({key: path, **row}, ensure_ascii=False).encode("utf-8", "replace") + b"\n"
                )
            summary.clips += 1
            summary.seconds += segment.duration
            summary.words += len(segment.words)
            yield segment


def _occupied(path: Path, problem: str) -> InputError:
    return InputError("output_exists", f"{path} {problem}")


def _check_vacant(folder: Path, replace: bool) -> None:
    """Old clips among new ones would spoil the set, and only an earlier cut's files may be replaced."""
    present = [folder / name for name in (CLIPS, *MANIFESTS) if (folder / name).exists()]
    if not present:
        return
    ours = re.compile(r"\d{5,}(/\d{5,}\.wav)?")
    clips = (path.relative_to(folder / CLIPS).as_posix() for path in (folder / CLIPS).rglob("[!.]*"))
    if len(present) <= len(MANIFESTS) or not all(map(ours.fullmatch, clips)):
        raise _occupied(present[0], "is in the way, and is not just what cut wrote. Choose another folder.")
    if not replace:
        raise _occupied(folder, "has clips already. Use --replace, or choose another folder.")


def _publish(draft: Path, folder: Path) -> None:
    if (folder / CLIPS).exists():
        (folder / CLIPS).rename(draft / "replaced")
    for name in (CLIPS, *MANIFESTS):
        (draft / name).replace(folder / name)
