"""Aligning a corpus: find the items, skip what is done, share out the rest, and report."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from syncline.acoustic import store
from syncline.corpus import executors
from syncline.corpus.fingerprints import Settings
from syncline.corpus.job import Done, Job, Outcome, Task
from syncline.corpus.ledger import Ledger
from syncline.corpus.plan import Plan
from syncline.errors import InputError
from syncline.files import PARTIAL_NAME, make_folder
from syncline.formats import EXTENSIONS, CueOptions, format_named
from syncline.options import Options, usable_cores

Progress = Callable[[str, float, float | None], None]

# Short clips travel together, so that handing them over costs little beside aligning them.
CHUNK_ITEMS = 16
CHUNK_BYTES = 2 << 20
# Files in flight for each core while a GPU scores: enough to fill its batches.
GPU_FILES_PER_CORE = 4
GPU_FILES = 32


def align_corpus(
    source: str | os.PathLike[str],
    output: str | os.PathLike[str] | None = None,
    *,
    formats: Sequence[str] = ("json",),
    writer: Mapping[str, Any] | None = None,
    overwrite: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Generator[Outcome, None, None]:
    """Align a folder tree or a manifest, yielding each recording's outcome as it is known.

    With `output`, the results are written there in `formats`, with the `writer` options, and what an earlier
    run finished is not done again. A file that someone else made or changed is kept, unless `overwrite`.
    Without `output`, each outcome holds its `alignment`. `options` are an Aligner's.
    Bad settings raise at once; a bad file only fails its own outcome.
    """
    names = [formats] if isinstance(formats, str) else formats
    extensions = list(dict.fromkeys(format_named(name).extensions[0] for name in names))
    if not extensions:
        raise InputError("bad_option", f"Give at least one format: {', '.join(EXTENSIONS)}.")
    if workers is not None and workers < 1:
        raise InputError("bad_option", "The number of workers must be 1 or more.")
    corpus = Path(source).absolute()
    if not os.path.exists(corpus):  # noqa: PTH110
        raise InputError("missing_file", f"{source} does not exist. Give a folder or a manifest.")
    chosen = _checked(options | {"lyrics": True} if ".lrc" in extensions else options)
    settings = Settings(chosen, CueOptions.of(dict(writer or {})))
    if chosen.dictionary:
        from syncline.text.dictionary import Dictionary

        Dictionary(chosen.dictionary)
    folder = None if output is None else Path(output).resolve()
    if folder:
        make_folder(folder)
    job = Job(chosen, folder, settings.cues, os.urandom(8).hex())
    run = _Run(job, workers, scheduler, progress or (lambda *_: None))
    return run.outcomes(corpus.resolve() if corpus.is_dir() else corpus, extensions, settings, overwrite)


def _checked(values: Mapping[str, Any]) -> Options:
    """Refuse here what would otherwise fail every file. Paths become absolute, for workers elsewhere."""
    options = Options.of(values)
    if isinstance(options.model, str) and options.model not in store.PACKAGED:
        store.load_model(
            options.model, device=options.device, precision=options.precision, download=options.download
        )
        options = replace(options, model=str(store.folder_of(options.model) or options.model))
    return replace(options, dictionary=options.dictionary and Path(options.dictionary).absolute())


@dataclass(frozen=True)
class _Run:
    job: Job
    workers: int | None
    scheduler: str | None
    progress: Progress

    def outcomes(
        self, source: Path, extensions: Sequence[str], settings: Settings, overwrite: bool
    ) -> Generator[Outcome, None, None]:
        began = time.time()
        with Ledger(source, self.job.output) as ledger:
            plan = Plan(ledger, self.job.output, extensions, settings, overwrite)
            total = self._find(plan, source)
            waiting = 0
            for done, step in enumerate(plan.decide(), 1):
                self.progress("checking for finished work", done, total)
                if isinstance(step, Task):
                    ledger.add_task(step)
                    waiting += 1
                else:
                    ledger.report(step)
                    yield step
            if waiting:
                self.progress("aligning", 0, waiting)
                opened, job = self._pool(waiting)
                with opened as pool:
                    results = executors.share(job, _chunks(ledger.tasks(), waiting, pool.slots()), pool)
                    for done, (task, result) in enumerate(results, 1):
                        outcome = plan.finish(task, result or _lost(task))
                        ledger.report(outcome)
                        self.progress("aligning", done, waiting)
                        yield outcome
            ledger.finish()
        if self.job.output:
            _remove_partial_files(self.job.output, began)

    def _find(self, plan: Plan, source: Path) -> int:
        dictionary = self.job.options.dictionary
        total, usable, problem = 0, False, None
        for total, item in enumerate(plan.find(source, [Path(dictionary)] if dictionary else []), 1):
            self.progress("finding files", total, None)
            usable |= item.audio is not None
            problem = problem or item.problem
        if not usable:
            nothing = f"{source} has no recordings. Give a folder of audio or video files, or a manifest."
            raise InputError(*problem or ("empty_corpus", nothing))
        return total

    def _pool(self, count: int) -> tuple[AbstractContextManager[executors.Pool], Job]:
        """The workers for so many tasks, and the job with each worker's share of the cores."""
        options = self.job.options
        cores = options.threads or usable_cores()
        on_gpu = options.device != "cpu"
        workers = min(
            count, self.workers or (min(GPU_FILES_PER_CORE * cores, GPU_FILES) if on_gpu else cores)
        )
        threads = max(1, cores // workers)
        if self.scheduler:
            from syncline.corpus.cluster import cluster_pool

            pool, threads = cluster_pool(self.scheduler), options.threads or 1
        elif on_gpu or not isinstance(options.model, str):
            # A GPU, or a model that the caller built, is shared and not copied.
            pool = executors.thread_pool(workers)
        else:
            pool = executors.process_pool(workers, threads)
        return pool, replace(self.job, options=replace(options, threads=threads))


def _chunks(tasks: Iterator[Task], remaining: int, workers: int) -> Iterator[list[Task]]:
    """Chunks shrink towards the end, so that the workers finish together."""
    chunk: list[Task] = []
    for task in tasks:
        chunk.append(task)
        remaining -= 1
        most = min(CHUNK_ITEMS, remaining // (4 * workers))
        if len(chunk) >= most or sum(each.audio_bytes for each in chunk) >= CHUNK_BYTES:
            yield chunk
            chunk = []


def _lost(task: Task) -> Done:
    message = "Every worker that tried it died. If memory ran out, run again with fewer workers."
    return Done(Outcome(task.item.name, task.item.audio, "worker_died", message))


def _remove_partial_files(folder: Path, before: float) -> None:
    """Those that a killed run left. A newer one may belong to another command."""
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                _remove_partial_files(Path(entry), before)
            elif PARTIAL_NAME.fullmatch(entry.name) and entry.stat().st_mtime < before:
                Path(entry).unlink()
