"""Running a function over chunks of tasks, in threads, processes or a cluster, while workers may die."""

from __future__ import annotations

import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from queue import SimpleQueue
from typing import Any, TypeVar

from syncline.threads import tune_interpreter

T = TypeVar("T")
R = TypeVar("R")
# Each task with its result, as they finish. The result is None if the task kills every worker that tries it.
Results = Generator[tuple[T, R | None], None, None]

_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
# Ends the workers of a killed run on Windows, where a process cannot tell by its parent's id.
_IDLE_SECONDS = 120


@dataclass(frozen=True, slots=True)
class Pool:
    submit: Callable[[Callable[[], Any]], Future[Any]]
    # How many chunks it can run at once.
    slots: Callable[[], int]
    # What a future raises when its worker has died.
    death: type[Exception] = BrokenExecutor
    # Chunks handed out for each slot: one running, and enough waiting to hide the round trip.
    depth: int = 2


class _Parcel:
    """Opaque to Dask, which would otherwise take lists and dataclasses apart in search of futures."""

    def __init__(self, work: Callable[[Any], Any], chunk: list[Any]) -> None:
        self.work, self.chunk = work, chunk

    def __call__(self) -> list[Any]:
        return [self.work(task) for task in self.chunk]


def share(work: Callable[[T], R], chunks: Iterator[list[T]], pool: Pool) -> Results[T, R]:
    """A death fails all that its worker held. Those tasks go again singly, and if they fail again, alone."""
    running: dict[Future[list[R]], list[T]] = {}
    finished: SimpleQueue[Future[list[R]]] = SimpleQueue()
    singles: deque[list[T]] = deque()
    suspects: deque[list[T]] = deque()
    on_trial = False

    def submit(chunk: list[T]) -> None:
        future = pool.submit(_Parcel(work, chunk))
        running[future] = chunk
        future.add_done_callback(finished.put)

    while True:
        while len(running) < pool.depth * pool.slots() and (
            chunk := singles.popleft() if singles else next(chunks, None)
        ):
            submit(chunk)
        if not running:
            if not suspects:
                return
            on_trial = True
            submit(suspects.popleft())
        future = finished.get()
        chunk = running.pop(future)
        try:
            results = future.result()
        except pool.death:
            if on_trial:
                yield chunk[0], None
            else:
                (singles if len(chunk) > 1 else suspects).extend([task] for task in chunk)
        else:
            yield from zip(chunk, results, strict=True)


@contextmanager
def thread_pool(workers: int) -> Iterator[Pool]:
    executor = ThreadPoolExecutor(workers, thread_name_prefix="syncline-batch")
    try:
        yield Pool(executor.submit, lambda: workers)
    finally:
        executor.shutdown(cancel_futures=True)


@contextmanager
def process_pool(workers: int, threads: int) -> Iterator[Pool]:
    """An executor for each worker, since a death breaks its executor. loky needs no `__main__` guard."""
    from loky import ProcessPoolExecutor

    def start() -> Executor:
        limits = dict.fromkeys(_THREAD_VARIABLES, str(threads))
        return ProcessPoolExecutor(
            1, timeout=_IDLE_SECONDS, initializer=_follow_parent, initargs=(os.getpid(),), env=limits
        )

    executors: list[Any] = [start() for _ in range(workers)]
    held: list[set[Future[Any]]] = [set() for _ in range(workers)]

    def submit(call: Callable[[], Any]) -> Future[Any]:
        worker = min(range(workers), key=lambda number: len(held[number]))
        try:
            future = executors[worker].submit(call)
        except BrokenExecutor:
            executors[worker].shutdown()
            executors[worker] = start()
            future = executors[worker].submit(call)
        held[worker].add(future)
        future.add_done_callback(held[worker].discard)
        return future

    try:
        yield Pool(submit, lambda: workers)
    finally:
        # Workers write no files, so killing one loses nothing.
        with ThreadPoolExecutor(workers) as closing:
            for executor, futures in zip(executors, held, strict=True):
                closing.submit(executor.shutdown, kill_workers=bool(futures))


def _follow_parent(parent: int) -> None:
    """Ctrl-C reaches the whole process group, and the parent alone answers it. If it is killed, so are we."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    tune_interpreter()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()
