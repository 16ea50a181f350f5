import importlib
import os
import time
from functools import partial

import pytest

from syncline.corpus.executors import in_processes, in_threads
from syncline.errors import InputError

WORK = """
import os, pathlib, signal, time
from syncline.errors import InputError
from syncline.files import atomic_path

def work(folder, task):
    print("noise on standard output", flush=True)
    marker = pathlib.Path(folder, "died")
    if task == "poison" or (task == "once" and not marker.exists()):
        marker.touch()
        os.kill(os.getpid(), signal.SIGKILL)
    if task == "fatal":
        raise InputError("bad_option", "Nothing can work.")
    if task == "slow":
        with atomic_path(pathlib.Path(folder, "slow.txt")) as partial:
            partial.write_text("half")
            for _ in range(6000):
                time.sleep(0.01)
    return os.getpid()
"""


@pytest.fixture
def work(tmp_path, monkeypatch):
    """A function that worker processes can import."""
    (tmp_path / "executor_work.py").write_text(WORK)
    monkeypatch.syspath_prepend(tmp_path)
    return partial(importlib.import_module("executor_work").work, str(tmp_path))


def test_a_dying_worker_costs_only_the_task_that_keeps_killing_it(work):
    results = dict(in_processes(work, [["a", "once", "b"], ["c", "poison", "d"], ["e"]], 1, 1))
    assert list(results) == ["a", "once", "b", "c", "poison", "d", "e"]
    assert [task for task, result in results.items() if result is None] == ["poison"]
    assert results["once"] == results["b"] == results["c"] != results["a"]


def test_bad_settings_stop_the_run(work):
    with pytest.raises(InputError, match="Nothing can work"):
        list(in_processes(work, [["a", "fatal"]], 1, 1))


def test_closing_stops_the_workers_and_leaves_no_partial_file(work, tmp_path):
    results = in_processes(work, [["a", "slow"]], 1, 1)
    _, worker = next(results)
    while not any(path.stat().st_size for path in tmp_path.glob(".*.partial")):
        time.sleep(0.01)
    results.close()
    assert not list(tmp_path.glob(".*.partial")) and not (tmp_path / "slow.txt").exists()
    with pytest.raises(ProcessLookupError):
        os.kill(worker, 0)


def test_chunks_are_read_only_a_little_ahead():
    chunks = iter([number] for number in range(1000))
    results = in_threads(abs, chunks, 2)
    for _ in range(10):
        next(results)
    results.close()
    assert next(chunks)[0] <= 14
