"""Gathering the windows of many threads into batches for one device."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Generic, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

# A batch waits for more windows while they arrive at least this often, up to a limit.
LINGER_SECONDS = 0.001
LINGER_ROUNDS = 8


@dataclass(eq=False, slots=True)
class _Request(Generic[Item, Result]):
    item: Item
    size: int
    future: Future[Result] = field(default_factory=Future)


class Batcher(Generic[Item, Result]):
    """Calls `run` on one thread of its own, with as many waiting items as fit.

    A batch costs its count times its largest size, and at most `capacity`. Items of different sizes share a
    batch only if `pads`. When `run` raises MemoryError, this batch and all later ones are halved.
    """

    def __init__(self, run: Callable[[list[Item]], list[Result]], capacity: int, *, pads: bool) -> None:
        self.capacity = capacity
        self._run, self._pads = run, pads
        self._waiting: list[_Request[Item, Result]] = []
        self._lock = threading.Lock()
        # CUDA's libraries set themselves up again for each thread that calls them.
        self._device_thread = ThreadPoolExecutor(1, thread_name_prefix="syncline-device")

    def __call__(self, item: Item, size: int) -> Result:
        request: _Request[Item, Result] = _Request(item, size)
        with self._lock:
            self._waiting.append(request)
        self._device_thread.submit(self._drain)
        return request.future.result()

    def _drain(self) -> None:
        while self._waiting:
            for _ in range(LINGER_ROUNDS):
                before = len(self._waiting)
                time.sleep(LINGER_SECONDS)
                if len(self._waiting) == before:
                    break
            self._serve(self._take())

    def _take(self) -> list[_Request[Item, Result]]:
        """The oldest request, so that none starves, with those nearest to it in size."""
        with self._lock:
            oldest = self._waiting[0]
            batch, largest, total = [oldest], oldest.size, oldest.size
            for request in sorted(self._waiting[1:], key=lambda other: abs(other.size - oldest.size)):
                cost = (len(batch) + 1) * max(largest, request.size)
                # At most half of a batch is padding.
                if (self._pads or request.size == oldest.size) and cost <= min(
                    self.capacity, 2 * (total + request.size)
                ):
                    batch.append(request)
                    largest, total = max(largest, request.size), total + request.size
            taken = set(batch)
            self._waiting = [request for request in self._waiting if request not in taken]
        return batch

    def _serve(self, batch: list[_Request[Item, Result]]) -> None:
        try:
            results = self._run([request.item for request in batch])
        except Exception as error:
            if len(batch) == 1:
                batch[0].future.set_exception(error)
                return
            if isinstance(error, MemoryError):
                self.capacity = min(self.capacity, len(batch) * max(request.size for request in batch) // 2)
        else:
            for request, result in zip(batch, results, strict=True):
                request.future.set_result(result)
            return
        # Out here the traceback has let go of the failed batch's tensors. Halving also keeps any other
        # failure to the item that caused it.
        self._serve(batch[: len(batch) // 2])
        self._serve(batch[len(batch) // 2 :])
