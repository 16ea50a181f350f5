"""Rows of floats, kept in memory while they are few and in a temporary file beyond."""

from __future__ import annotations

import tempfile
import threading

import numpy as np
from numpy.typing import NDArray

from syncline.errors import InputError

MEMORY_BYTES = 32 << 20


class Spool:
    """Thread-safe. It is read by range and not mapped: mapped pages count as the process's memory."""

    def __init__(self, columns: int = 1, expected_rows: float = 0) -> None:
        self.rows = 0
        self._row_bytes = columns * np.dtype(np.float32).itemsize
        fits = expected_rows * self._row_bytes <= MEMORY_BYTES
        self._file = tempfile.SpooledTemporaryFile(MEMORY_BYTES if fits else 1)  # noqa: SIM115
        self._lock = threading.Lock()

    def append(self, block: NDArray[np.float32]) -> None:
        with self._lock:
            try:
                self._file.seek(self.rows * self._row_bytes)
                self._file.write(np.ascontiguousarray(block).reshape(-1).data)
                self._file.flush()
            except OSError as error:
                raise InputError(
                    "no_temporary_space",
                    f"Cannot write a temporary file: {error.strerror or error}. Free space or set TMPDIR.",
                ) from error
            self.rows += len(block)

    def read_into(self, block: NDArray[np.float32], first_row: int) -> None:
        with self._lock:
            self._file.seek(first_row * self._row_bytes)
            self._file.readinto(block.reshape(-1).data)

    def close(self) -> None:
        self._file.close()
