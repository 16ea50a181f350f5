"""Sharing work among the cores, in order."""

from __future__ import annotations

import atexit
import gc
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterable
from itertools import chain, islice
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")


def tune_interpreter() -> None:
    """For a process that does nothing but align: a command, or a batch's worker."""
    # A thread that comes back from a kernel would otherwise wait 5 ms for one that is running Python.
    sys.setswitchinterval(0.0002)
    # A result is millions of small objects with no cycles, and a collection walks them all.
    gc.set_threshold(200_000, 20, 100)
    # So do the collections of the interpreter's exit.
    atexit.register(gc.freeze)


def in_order(work: Callable[[T], R], items: Iterable[T], threads: int) -> Generator[R]:
    """Like `map`. It reads only a little ahead, and a single item needs no thread."""
    items = iter(items)
    first = list(islice(items, 2))
    if len(first) < 2 or threads == 1:
        yield from map(work, chain(first, items))
        return

    from concurrent.futures import Future, ThreadPoolExecutor

    pool = ThreadPoolExecutor(threads, thread_name_prefix="syncline")
    pending: deque[Future[R]] = deque()
    try:
        for item in chain(first, items):
            pending.append(pool.submit(work, item))
            if len(pending) > 4 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
