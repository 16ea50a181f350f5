"""Running a function over chunks of tasks on this machine, in threads or in processes.

The processes are plain subprocesses and not a `ProcessPoolExecutor`: there, one worker's death fails every
task in the pool, and a caller's script must guard its `__main__`.
"""

from __future__ import annotations

import os
import pickle
import signal
import sys
import threading
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from queue import SimpleQueue
from typing import Any, Generic, TypeVar

from syncline.errors import SynclineError

T = TypeVar("T")
R = TypeVar("R")
# Each task with its result, as they finish. The result is None if the task kills every worker that tries it.
Results = Generator[tuple[T, R | None], None, None]

ATTEMPTS = 2
# How long a worker that is told to stop has to remove its partial files.
GRACE_SECONDS = 2.0
_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
# Ctrl-C reaches the whole process group; the parent alone answers it.
_WORKER = f"import signal; signal.signal(signal.SIGINT, signal.SIG_IGN); import {__name__} as e; e.serve()"


def in_threads(work: Callable[[T], R], chunks: Iterable[list[T]], workers: int) -> Results[T, R]:
    return _share(lambda chunk: ((task, work(task)) for task in chunk), chunks, workers, lambda: None)


def in_processes(
    work: Callable[[T], R], chunks: Iterable[list[T]], workers: int, threads: int
) -> Results[T, R]:
    processes = [_Process(work, threads) for _ in range(workers)]
    idle: SimpleQueue[_Process[T, R]] = SimpleQueue()
    for process in processes:
        idle.put(process)

    def run(chunk: list[T]) -> Iterator[tuple[T, R | None]]:
        process = idle.get()
        try:
            yield from process.run(chunk)
        finally:
            idle.put(process)

    def stop() -> None:
        for process in processes:
            process.stop()

    try:
        yield from _share(run, chunks, workers, stop)
    finally:
        for process in processes:
            process.reap()


def _share(
    run: Callable[[list[T]], Iterator[tuple[T, R | None]]],
    chunks: Iterable[list[T]],
    workers: int,
    stop: Callable[[], None],
) -> Results[T, R]:
    """Keep a chunk running and another waiting for each worker, and read no further ahead."""
    from concurrent.futures import Future, ThreadPoolExecutor

    events: SimpleQueue[tuple[T, R | None] | Future[None]] = SimpleQueue()
    stopping = threading.Event()
    waiting = iter(chunks)

    def drain(chunk: list[T]) -> None:
        for result in run(chunk):
            events.put(result)
            if stopping.is_set():
                return

    def submit(count: int) -> int:
        futures = [pool.submit(drain, chunk) for chunk in islice(waiting, count)]
        for future in futures:
            future.add_done_callback(events.put)
        return len(futures)

    pool = ThreadPoolExecutor(workers, thread_name_prefix="syncline-batch")
    try:
        unfinished = submit(2 * workers)
        while unfinished:
            event = events.get()
            if isinstance(event, Future):
                event.result()
                unfinished += submit(1) - 1
            else:
                yield event
    finally:
        stopping.set()
        pool.shutdown(wait=False, cancel_futures=True)
        stop()
        pool.shutdown()


class _Process(Generic[T, R]):
    """A worker process, started again whenever it dies. It answers task by task, so the culprit is known."""

    def __init__(self, work: Callable[[T], R], threads: int) -> None:
        self._work = work
        self._threads = threads
        self._lock = threading.Lock()
        self._stopped = False
        self._child: Any = None

    def run(self, chunk: list[T]) -> Iterator[tuple[T, R | None]]:
        deaths = 0
        while chunk and self._send(chunk):
            try:
                while chunk:
                    result = pickle.load(self._child.stdout)
                    if isinstance(result, SynclineError):
                        raise result
                    yield chunk[0], result
                    chunk, deaths = chunk[1:], 0
            except (EOFError, pickle.UnpicklingError):
                self.reap()
                deaths += 1
                if deaths == ATTEMPTS:
                    yield chunk[0], None
                    chunk, deaths = chunk[1:], 0

    def stop(self) -> None:
        with self._lock:
            self._stopped = True
            self._hang_up()

    def reap(self) -> None:
        with self._lock:
            if self._child:
                self._hang_up()
                self._child.wait()
                self._child.stdout.close()
                self._child = None

    def _hang_up(self) -> None:
        if self._child:
            with suppress(OSError):
                self._child.stdin.close()

    def _send(self, chunk: list[T]) -> bool:
        import subprocess

        with self._lock:
            if self._stopped:
                return False
            self._child = self._child or subprocess.Popen(
                [sys.executable, "-P", "-c", _WORKER],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=os.environ
                | dict.fromkeys(_THREAD_VARIABLES, str(self._threads))
                | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            )
            # If it has died, reading its answer says so.
            with suppress(OSError):
                pickle.dump((self._work, chunk), self._child.stdin)
                self._child.stdin.flush()
            return True


def serve() -> None:
    """A worker's life. It ends when standard input does, so it never outlives a parent that was killed."""
    from _thread import interrupt_main

    # Whatever a library prints must stay out of the answers.
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    requests: SimpleQueue[tuple[Callable[[Any], Any], list[Any]] | None] = SimpleQueue()

    def listen() -> None:
        try:
            with suppress(EOFError, pickle.UnpicklingError):
                while True:
                    requests.put(pickle.load(sys.stdin.buffer))
        finally:
            interrupt_main(signal.SIGTERM)
            requests.put(None)
            time.sleep(GRACE_SECONDS)
            os._exit(1)

    def answer(result: object) -> None:
        pickle.dump(result, answers)
        answers.flush()

    try:
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        threading.Thread(target=listen, daemon=True).start()
        for work, chunk in iter(requests.get, None):
            try:
                for task in chunk:
                    answer(work(task))
            except SynclineError as error:
                answer(error)
    except (KeyboardInterrupt, BrokenPipeError):
        pass
    except Exception:
        sys.excepthook(*sys.exc_info())
    finally:
        # Nothing is left to save, and unloading the runtimes takes longer than a clip.
        os._exit(0)
