"""Writing clips as a data set that NeMo, lhotse and Hugging Face's `audiofolder` load.

Clips are named by number alone. Text must not decide a path, and `audiofolder` would take a name with "test"
or "train" in it for a split.
"""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import count
from pathlib import Path
from typing import Any

from syncline import formats
from syncline.corpus.cutting import Segment, by_channel, recording_path, segments_in
from syncline.corpus.grouping import CutOptions
from syncline.corpus.journal import JOURNAL_NAME, Entry, read_journal
from syncline.corpus.manifests import MANIFESTS, Manifests
from syncline.errors import AlignmentError, InputError
from syncline.files import make_folder, sampled_digest
from syncline.formats.recordings import with_recording
from syncline.notices import warn_of
from syncline.result import Alignment, Notice

CLIPS = "clips"

Source = Alignment | str | os.PathLike[str]


@dataclass(slots=True)
class CutSummary:
    clips: int = 0
    seconds: float = 0.0
    # The words in clips, and in the results.
    words: int = 0
    total_words: int = 0

    def add(self, segment: Segment) -> None:
        self.clips += 1
        self.seconds += segment.duration
        self.words += len(segment.words)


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

    from syncline.audio import Recording, open_recording

    settings = CutOptions(**options)
    folder = Path(output)
    sources = list(_expand(results if isinstance(results, list | tuple) else [results]))
    if audio and len(sources) > 1:
        raise InputError("bad_option", "--audio names one recording, so give one result with it.")
    make_folder(folder)
    summary = CutSummary()
    try:
        _check_vacant(folder, replace)
        with (
            tempfile.TemporaryDirectory(".partial", ".", folder) as name,
            ExitStack() as opened,
            closing(Manifests(Path(name))) as writer,
        ):
            journals = cache(_entries)

            # The results for stretches of one recording follow each other.
            @lru_cache(maxsize=1)
            def decoded(path: Path, track: int | None, channel: int | None) -> Recording:
                opened.close()
                decoded.cache_clear()
                return opened.enter_context(
                    open_recording(path, rate=settings.rate, track=track, channel=channel)
                )

            for number, source in enumerate(sources):
                try:
                    alignment = _load(source, audio, journals)
                    path = Path(recording_path(alignment))
                    if path.resolve().is_relative_to(folder.resolve() / CLIPS):
                        raise _occupied(path, "is a recording to be cut. Choose another folder.")
                    summary.total_words += sum(w.start is not None or not w.note for w in alignment.words)
                    numbers = count(1)
                    for channel, own in by_channel(alignment):
                        recording = decoded(path, alignment.audio_track, channel)
                        for segment in segments_in(recording, own, settings):
                            writer.add(f"{CLIPS}/{number + 1:05}/{next(numbers):05}.wav", segment, own)
                            summary.add(segment)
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
            writer.close()
            _publish(Path(name), folder)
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


def _occupied(path: Path, problem: str) -> InputError:
    return InputError("output_exists", f"{path} {problem}")


def _check_vacant(folder: Path, replace: bool) -> None:
    """Old clips among new ones would spoil the set, and only an earlier cut's files may be replaced."""
    present = [folder / name for name in (CLIPS, *MANIFESTS) if (folder / name).exists()]
    if not present:
        return
    ours = re.compile(r"\d{5,}(/\d{5,}\.wav)?")
    clips = (path.relative_to(folder / CLIPS).as_posix() for path in (folder / CLIPS).rglob("[!.]*"))
    if not all((folder / name).exists() for name in (CLIPS, *MANIFESTS[:2])) or not all(
        map(ours.fullmatch, clips)
    ):
        raise _occupied(present[0], "is in the way, and is not just what cut wrote. Choose another folder.")
    if not replace:
        raise _occupied(folder, "has clips already. Use --replace, or choose another folder.")


def _publish(draft: Path, folder: Path) -> None:
    if (folder / CLIPS).exists():
        (folder / CLIPS).rename(draft / "replaced")
    for name in (CLIPS, *MANIFESTS):
        (draft / name).replace(folder / name)
