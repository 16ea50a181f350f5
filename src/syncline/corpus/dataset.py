"""Writing clips as a data set that NeMo and Hugging Face's `audiofolder` load.

Clips are named by number alone. Text must not decide a path, and `audiofolder` would take a name with "test"
or "train" in it for a split.
"""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from syncline import formats
from syncline.corpus.cutting import Segment, recording_path, segments_in
from syncline.corpus.grouping import CutOptions
from syncline.corpus.journal import JOURNAL_NAME, Entry, read_journal
from syncline.errors import AlignmentError, InputError
from syncline.files import make_folder, path_from, sampled_digest
from syncline.formats.recordings import with_recording
from syncline.notices import warn_of
from syncline.result import Alignment, Notice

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

    from syncline.audio import open_recording

    settings = CutOptions(**options)
    folder = Path(output)
    sources = list(_expand(results if isinstance(results, list | tuple) else [results]))
    if audio and len(sources) > 1:
        raise InputError("bad_option", "--audio names one recording, so give one result with it.")
    make_folder(folder)
    summary = CutSummary()
    try:
        _check_vacant(folder, replace)
        with tempfile.TemporaryDirectory(".partial", ".", folder) as name, ExitStack() as opened:
            draft, journals, decoded = Path(name), cache(_entries), None
            for number, source in enumerate(sources):
                try:
                    alignment = _load(source, audio, journals)
                    path = Path(recording_path(alignment))
                    if path.resolve().is_relative_to(folder.resolve() / CLIPS):
                        raise _occupied(path, "is a recording to be cut. Choose another folder.")
                    # The results for stretches of one recording follow each other.
                    if decoded != (path, alignment.audio_track):
                        opened.close()
                        decoded = None
                        recording = opened.enter_context(
                            open_recording(path, rate=None, track=alignment.audio_track)
                        )
                        decoded = path, alignment.audio_track
                    clips = segments_in(recording, alignment, settings)
                    for segment in _write_clips(draft, number + 1, alignment, clips, summary):
                        if progress:
                            progress("cutting", number + segment.end / alignment.duration, len(sources))
                    warn_of(recording.notices)
                except InputError as error:
                    if len(sources) == 1 or error.reason == "output_exists":
                        raise
                    warn_of([Notice(error.reason, f"Result {number + 1} was not cut: {error}")])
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


def _entries(folder: Path) -> dict[str, Entry]:
    path = folder / JOURNAL_NAME
    return {entry.name: entry for entry, _ in read_journal(path)} if path.is_file() else {}


def _load(
    source: Alignment | Path,
    audio: str | os.PathLike[str] | None,
    journals: Callable[[Path], dict[str, Entry]],
) -> Alignment:
    """A batch's journal knows whether a result is stale, and where its corpus has moved to."""
    if isinstance(source, Alignment):
        return with_recording(source, audio) if audio else source
    alignment, path = formats.load(source), source.resolve()
    for folder in path.parents:
        if entry := journals(folder).get(path.relative_to(folder).with_suffix("").as_posix()):
            if entry.failure and entry.is_unchanged(path.suffix, path.read_bytes()):
                raise InputError(
                    "stale_result",
                    f"{source} is from an earlier batch, and its recording failed in the last one "
                    f"({entry.failure}). Mend that, and run batch again.",
                )
            if (
                entry.audio
                and alignment.audio_digest
                and sampled_digest(folder / entry.audio) == alignment.audio_digest
            ):
                audio = audio or os.path.normpath(folder / entry.audio)
            break
    return with_recording(alignment, audio) if audio else alignment


def _write_clips(
    folder: Path, number: int, alignment: Alignment, clips: Iterable[Segment], summary: CutSummary
) -> Iterator[Segment]:
    """`folder` is a draft inside the folder that its files will move up to."""
    source = path_from(folder.parent, alignment.audio_path or "")
    summary.total_words += sum(word.start is not None or not word.note for word in alignment.words)
    with ExitStack() as stack:
        manifests = {key: stack.enter_context((folder / name).open("ab")) for name, key in MANIFESTS.items()}
        for index, segment in enumerate(clips, 1):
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
                "source": source,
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
