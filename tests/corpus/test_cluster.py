"""Against a real scheduler and two workers, all on loopback."""

import json
import socket
import subprocess
import sys
import time

import pytest

from syncline.corpus import align_corpus, cluster
from syncline.errors import InputError, SynclineError

distributed = pytest.importorskip("distributed")


@pytest.fixture
def dask(tmp_path, monkeypatch):
    """The scheduler's address, then the processes: the scheduler and the workers."""
    monkeypatch.setenv("DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES", "0")
    processes = []

    def start(*arguments):
        options = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        command = [sys.executable, "-m", "dask", *arguments, *options]
        processes.append(subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL))

    try:
        file = tmp_path / "scheduler.json"
        start("scheduler", "--port", "0", "--scheduler-file", file)
        while not (file.exists() and file.read_text().rstrip().endswith("}")):
            assert processes[0].poll() is None
            time.sleep(0.05)
        address = json.loads(file.read_text())["address"]
        for _ in range(2):
            start("worker", address, "--nthreads", "1", "--no-nanny", "--local-directory", tmp_path)
        with distributed.Client(address) as client:
            client.wait_for_workers(2, timeout=120)
        yield address, *processes
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_killed_worker_loses_nothing_and_a_killed_scheduler_is_named(tmp_path, add_clip, dask, monkeypatch):
    address, scheduler, worker, _ = dask
    for number in range(100):
        add_clip(tmp_path / f"corpus/{number}.wav")
    monkeypatch.chdir(tmp_path / "corpus")
    options = {"model": "envelope", "language": "en"}
    outcomes = []
    for outcome in align_corpus(".", "../out", scheduler=address, **options):
        outcomes.append(outcome)
        if len(outcomes) == 20:
            worker.kill()
    assert len({outcome.name for outcome in outcomes if not outcome.failed}) == len(outcomes) == 100
    list(align_corpus(".", "../local", **options))
    for path in (tmp_path / "local").glob("[!.]*"):
        assert (tmp_path / "out" / path.name).read_text() == path.read_text()

    with pytest.raises(SynclineError, match="went away"):
        for _ in align_corpus(".", scheduler=address, **options):
            scheduler.kill()


def test_a_scheduler_that_does_not_answer_is_named(tmp_path, add_clip, monkeypatch):
    add_clip(tmp_path / "a.wav")
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.2)
    with socket.socket() as ours, pytest.raises(InputError, match="No Dask scheduler"):
        ours.bind(("127.0.0.1", 0))
        list(align_corpus(tmp_path, scheduler=f"tcp://127.0.0.1:{ours.getsockname()[1]}"))
