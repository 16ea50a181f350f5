import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from syncline.acoustic.batching import Batcher


def submit_together(run, sizes, capacity=1000, pads=True):
    """Call a batcher from a thread for each size while its device is busy. Returns it and the futures."""
    batcher, all_waiting = Batcher(run, capacity, pads=pads), threading.Event()
    batcher._device_thread.submit(all_waiting.wait)
    with ThreadPoolExecutor(len(sizes)) as pool:
        futures = [pool.submit(batcher, size, size) for size in sizes]
        while len(batcher._waiting) < len(sizes):
            all_waiting.wait(0.001)
        all_waiting.set()
    return batcher, futures


@pytest.mark.parametrize("pads", [True, False])
def test_batches_fit_and_each_caller_gets_its_own_result(pads):
    batches, sizes = [], [10, 11, 10, 12, 10, 200, 12, 11, 10, 1]

    def run(batch):
        batches.append(batch)
        return [-size for size in batch]

    _, futures = submit_together(run, sizes, 60, pads)
    assert [future.result() for future in futures] == [-size for size in sizes]
    assert len(batches) <= 5
    assert all(len(batch) == 1 or len(batch) * max(batch) <= 60 for batch in batches)
    assert any(len(set(batch)) > 1 for batch in batches) == pads


def test_out_of_memory_halves_this_batch_and_later_ones():
    tried = []

    def run(batch):
        tried.append(len(batch))
        if len(batch) > 2:
            raise MemoryError
        return batch

    batcher, futures = submit_together(run, [10] * 8)
    assert [future.result() for future in futures] == [10] * 8
    assert tried[:3] == [8, 4, 2]
    assert batcher.capacity == 20


def test_a_failure_reaches_only_its_own_caller():
    def run(batch):
        if 13 in batch:
            raise ValueError("unlucky")
        return batch

    batcher, futures = submit_together(run, [11, 12, 13, 14])
    assert [future.exception() is None for future in futures] == [True, True, False, True]
    assert batcher.capacity == 1000
