import os
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import pytest

from syncline.corpus.executors import process_pool, share, thread_pool
from syncline.errors import InputError


@pytest.fixture
def work(tmp_path):
    # Defined in here, it is sent to the workers whole: they could not import this module.
    def work(folder, task):
        marker = Path(folder, "died")
        if task == "poison" or (task == "once" and not marker.exists()):
            marker.touch()
            os._exit(9)
        if task == "fatal":
            raise InputError("bad_option", "Nothing can work.")
        time.sleep(60 * (task == "slow"))
        return os.getpid()

    return partial(work, str(tmp_path))


def is_running(process):
    status = subprocess.run(["ps", "-o", "stat=", "-p", str(process)], capture_output=True, text=True).stdout
    return bool(status.strip()) and not status.startswith("Z")


@pytest.mark.parametrize("workers", [1, 2])
def test_a_dying_worker_costs_only_the_task_that_keeps_killing_it(work, workers):
    with process_pool(workers, 1) as pool:
        results = list(share(work, iter([["a", "once", "b"], ["c", "poison", "d"], ["e"]]), pool))
    assert sorted(task for task, _ in results) == ["a", "b", "c", "d", "e", "once", "poison"]
    assert [task for task, result in results if result is None] == ["poison"]


def test_bad_settings_stop_the_run(work):
    with pytest.raises(InputError, match="Nothing can work"), process_pool(1, 1) as pool:
        list(share(work, iter([["a", "fatal"]]), pool))


def test_closing_stops_a_busy_worker(work):
    with process_pool(1, 1) as pool:
        _, worker = next(share(work, iter([["a"], ["slow"]]), pool))
        assert is_running(worker)
    assert not is_running(worker)


@pytest.mark.skipif(os.name != "posix", reason="needs SIGKILL")
def test_a_script_needs_no_guard_and_its_workers_end_with_it(tmp_path):
    (tmp_path / "script.py").write_text(
        "import os, time\nfrom syncline.corpus.executors import process_pool\n"
        "with process_pool(1, 1) as pool:\n"
        "    print(pool.submit(os.getpid).result(), flush=True)\n    time.sleep(60)\n"
    )
    command = [sys.executable, tmp_path / "script.py"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as script:
        worker = int(script.stdout.readline())
        script.send_signal(signal.SIGKILL)
        # The worker holds the pipe open for as long as it lives.
        assert script.communicate(timeout=30)[0] == b""
    assert worker != script.pid


def test_chunks_are_read_only_a_little_ahead():
    chunks = iter([number] for number in range(1000))
    with thread_pool(2) as pool:
        results = share(abs, chunks, pool)
        for _ in range(10):
            next(results)
    assert next(chunks)[0] <= 14
