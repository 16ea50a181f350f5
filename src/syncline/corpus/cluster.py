"""A Dask cluster as a pool of workers."""

from __future__ import annotations

import ctypes
import platform
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import cache, lru_cache
from typing import Any

from syncline.corpus.executors import Pool
from syncline.errors import InputError, SynclineError
from syncline.notices import warn_of
from syncline.result import Notice

CONNECT_SECONDS = 10
# A queueing system's workers arrive during the run.
RECOUNT_SECONDS = 5.0


@contextmanager
def cluster_pool(address: str) -> Iterator[Pool]:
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

    @lru_cache(maxsize=1)
    def slots_in(period: float) -> int:
        return max(1, sum(client.nthreads().values()))

    try:
        with client:
            if not client.nthreads():
                warn_of([Notice("no_workers", f"{address} has no workers yet. Waiting for one.")])
            executor = client.get_executor(pure=False)
            yield Pool(
                lambda call: executor.submit(_on_worker, call),
                lambda: slots_in(time.monotonic() // RECOUNT_SECONDS),
                distributed.KilledWorker,
                depth=3,
            )
    except (OSError, CancelledError) as error:
        raise SynclineError(
            "scheduler_lost", f"The Dask scheduler at {address} went away. Run again to do the rest."
        ) from error


@cache
def _reuse_freed_memory() -> None:
    """Dask has glibc hand every freed array back to the system, to be faulted in again for the next clip."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3
        ctypes.CDLL(None).mallopt(trim_threshold, 64 << 20)
        ctypes.CDLL(None).mallopt(mmap_threshold, 32 << 20)


def _on_worker(call: Callable[[], Any]) -> Any:
    _reuse_freed_memory()
    return call()
