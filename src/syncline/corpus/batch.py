"""Aligning a corpus: find the items, skip what is done, share out the rest, and report."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from syncline.corpus import executors
from syncline.corpus.job import Job, Outcome, Task, make_folder
from syncline.corpus.ledger import Ledger
from syncline.corpus.plan import Plan
from syncline.corpus.settings import checked, describe
from syncline.errors import InputError
from syncline.formats import EXTENSIONS, CueOptions, format_of
from syncline.options import usable_cores

Progress = Callable[[str, float, float | None], None]

# Short clips travel together, so that handing them over costs little beside aligning them.
CHUNK_ITEMS = 16
CHUNK_BYTES = 2 << 20
# Files in flight for each core while a GPU scores: enough to fill its batches.
GPU_FILES_PER_CORE = 4
GPU_FILES = 32
# What `atomic_path` calls a file until it is whole.
PARTIAL_NAME = re.compile(r"\.[0-9a-f]{12}\.partial")


def align_corpus(
    source: str | os.PathLike[str],
    output: str | os.PathLike[str] | None = None,
    *,
    formats: Sequence[str] = ("json",),
    writer: Mapping[str, Any] | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Generator[Outcome, None, None]:
    """Align a folder tree or a manifest, yielding each recording's outcome as it is known.

    With `output`, the results are written there in `formats`, with the `writer` options, and what an earlier
    run finished is not done again. Without, each outcome holds its `alignment`. `options` are an Aligner's.
    Bad settings raise at once; a bad file only fails its own outcome.
    """
    names = [formats] if isinstance(formats, str) else formats
    extensions = list(dict.fromkeys(EXTENSIONS[format_of(f"FILE.{name.lstrip('.')}")] for name in names))
    if not extensions:
        raise InputError("bad_option", f"Give at least one format: {', '.join(EXTENSIONS)}.")
    if workers is not None and workers < 1:
        raise InputError("bad_option", "The number of workers must be 1 or more.")
    corpus = Path(source).absolute()
    if not os.path.exists(corpus):  # noqa: PTH110
        raise InputError("missing_file", f"{source} does not exist. Give a folder or a manifest.")
    settings = checked(options | {"lyrics": True} if ".lrc" in extensions else options)
    description = describe(settings, CueOptions.of(dict(writer or {})))
    folder = None if output is None else Path(output).resolve()
    if folder:
        make_folder(folder)
    job = Job(settings, folder, dict(writer or {}), os.urandom(8).hex())
    run = _Run(job, workers, scheduler, progress or (lambda *_: None))
    return run.outcomes(corpus.resolve() if corpus.is_dir() else corpus, extensions, description)


class _Run:
    def __init__(self, job: Job, workers: int | None, scheduler: str | None, progress: Progress) -> None:
        self.job = job
        self.workers = workers
        self.scheduler = scheduler
        self.progress = progress

    def outcomes(
        self, source: Path, extensions: Sequence[str], settings: str
    ) -> Generator[Outcome, None, None]:
        began = time.time()
        with Ledger(self.job.output) as ledger:
            plan = Plan(ledger, self.job.output, extensions, settings)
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
                with closing(self._execute(plan, ledger.tasks(), waiting)) as results:
                    for done, (task, result) in enumerate(results, 1):
                        outcome = result or _lost(task)
                        plan.end(task, outcome)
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

    def _execute(self, plan: Plan, tasks: Iterator[Task], count: int) -> executors.Results[Task, Outcome]:
        options = self.job.options
        cores = options.threads or usable_cores()

        def job_with(threads: int) -> Job:
            return replace(self.job, options=replace(options, threads=threads))

        if self.scheduler:
            from syncline.corpus.cluster import on_cluster

            def chunks_for(slots: int) -> Iterator[list[Task]]:
                return _chunks(plan, tasks, count, slots)

            return on_cluster(job_with(options.threads or 1), chunks_for, self.scheduler)
        on_gpu = options.device != "cpu"
        workers = min(
            count, self.workers or (min(GPU_FILES_PER_CORE * cores, GPU_FILES) if on_gpu else cores)
        )
        threads = max(1, cores // workers)
        chunks = _chunks(plan, tasks, count, workers)
        # A GPU, or a model that the caller built, is shared and not copied.
        if on_gpu or not isinstance(options.model, str):
            return executors.in_threads(job_with(threads), chunks, workers)
        return executors.in_processes(job_with(threads), chunks, workers, threads)


def _chunks(plan: Plan, tasks: Iterator[Task], remaining: int, workers: int) -> Iterator[list[Task]]:
    """Chunks shrink towards the end, so that the workers finish together."""
    chunk: list[Task] = []
    for task in tasks:
        plan.begin(task)
        chunk.append(task)
        remaining -= 1
        most = min(CHUNK_ITEMS, remaining // (4 * workers))
        if len(chunk) >= most or sum(each.audio_bytes for each in chunk) >= CHUNK_BYTES:
            yield chunk
            chunk = []


def _lost(task: Task) -> Outcome:
    message = "Every worker that tried it died. If memory ran out, run again with fewer workers."
    return Outcome(task.item.name, task.item.audio, "worker_died", message)


def _remove_partial_files(folder: Path, before: float) -> None:
    """Those that a killed run left. A newer one may belong to a run that is still going."""
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                _remove_partial_files(Path(entry), before)
            elif PARTIAL_NAME.fullmatch(entry.name) and entry.stat().st_mtime < before:
                Path(entry).unlink()
