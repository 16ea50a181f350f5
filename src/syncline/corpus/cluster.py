"""Running a function over chunks of tasks on a Dask cluster."""

from __future__ import annotations

import ctypes
import platform
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from functools import cache
from itertools import islice
from typing import Any

from syncline.corpus.executors import R, Results, T
from syncline.errors import InputError, SynclineError, SynclineWarning

CONNECT_SECONDS = 10
# Chunks handed out for each worker thread: one running, and enough waiting to hide the round trip.
CHUNKS_PER_SLOT = 3
# A queueing system's workers arrive during the run.
RECOUNT_SECONDS = 5.0


def on_cluster(
    work: Callable[[T], R], chunks_for: Callable[[int], Iterator[list[T]]], address: str
) -> Results[T, R]:
    """`chunks_for` is told how many tasks the cluster can run at once."""
    try:
        import distributed
    except ImportError:
        raise InputError(
            "extra_missing", "--scheduler needs Dask: install Syncline with its cluster extra."
        ) from None
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            "no_scheduler", f"No Dask scheduler answers at {address}. Start one, or check the address."
        ) from error
    try:
        with client:
            if not client.nthreads():
                warnings.warn(
                    f"{address} has no workers yet. Waiting for one.", SynclineWarning, stacklevel=2
                )
            yield from _run(client, work, chunks_for)
    except (OSError, CancelledError) as error:
        raise SynclineError(
            "scheduler_lost", f"The Dask scheduler at {address} went away. Run again to do the rest."
        ) from error


def _run(
    client: Any, work: Callable[[T], R], chunks_for: Callable[[int], Iterator[list[T]]]
) -> Results[T, R]:
    from distributed import KilledWorker, as_completed

    def count_slots() -> int:
        return max(1, sum(client.nthreads().values()))

    def submit(chunk: list[T]) -> None:
        future = client.submit(_run_chunk, _Parcel(work, chunk), pure=False)
        running[future] = chunk
        finished.add(future)

    slots, counted = count_slots(), time.monotonic()
    chunks = chunks_for(slots)
    running: dict[Any, list[T]] = {}
    finished = as_completed(loop=client.loop)
    # Tasks of a chunk that Dask gave up on. It blames whatever a dying worker held, so they go again singly.
    suspects: deque[T] = deque()
    on_trial = False
    while True:
        if time.monotonic() - counted > RECOUNT_SECONDS:
            slots, counted = count_slots(), time.monotonic()
        for chunk in islice(chunks, max(0, CHUNKS_PER_SLOT * slots - len(running))):
            submit(chunk)
        if not running:
            if not suspects:
                return
            on_trial = True
            submit([suspects.popleft()])
        future = next(finished)
        chunk = running.pop(future)
        try:
            results = future.result()
        except KilledWorker:
            if on_trial:
                yield chunk[0], None
            else:
                suspects.extend(chunk)
        else:
            yield from zip(chunk, results, strict=True)


class _Parcel:
    """Opaque to Dask, which would otherwise take lists and dataclasses apart in search of futures."""

    def __init__(self, work: Callable[[Any], Any], chunk: list[Any]) -> None:
        self.work = work
        self.chunk = chunk


@cache
def _reuse_freed_memory() -> None:
    """Dask has glibc hand every freed array back to the system, to be faulted in again for the next clip."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3
        ctypes.CDLL(None).mallopt(trim_threshold, 64 << 20)
        ctypes.CDLL(None).mallopt(mmap_threshold, 32 << 20)


def _run_chunk(parcel: _Parcel) -> list[Any]:
    _reuse_freed_memory()
    return [parcel.work(task) for task in parcel.chunk]
