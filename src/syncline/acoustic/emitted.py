"""Scores and a vocabulary that a caller made, checked before use."""

from __future__ import annotations

from collections.abc import Mapping, Sequence, Sized
from math import inf
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from syncline.errors import InputError
from syncline.search.topology import Topology

# In order of preference: a model that has both "<blank>" and "<pad>" means the first.
_BLANKS = ("<blank>", "<blk>", "<b>", "<pad>", "[PAD]", "")
_SEPARATORS = ("|", " ", "<space>")
_BLOCK = 65_536
# Frames by which the scores may be longer or shorter than the stated duration.
_FRAME_TOLERANCE = 2


def checked_array(scores: ArrayLike) -> NDArray[Any]:
    try:
        array = np.asarray(scores)
    except (ValueError, TypeError, RuntimeError) as error:
        raise InputError("bad_shape", f"The scores are not an array of numbers: {error}") from error
    if array.ndim != 2 or array.dtype.kind not in "fiu":
        message = f"The scores must be numbers, [frames, labels], not {array.shape}."
        raise InputError("bad_shape", message, shape=array.shape)
    return array


class EmittedScores:
    """Normalised as they are read, so the caller's array is neither changed nor copied whole."""

    def __init__(self, array: NDArray[Any], topology: Topology) -> None:
        self._array, self._topology = array, topology
        # A NaN counts as the greatest value.
        blocks = [array[first : first + _BLOCK].argmax(axis=1) for first in range(0, len(array) + 1, _BLOCK)]
        self._likeliest = np.concatenate(blocks)
        peaks = array[np.arange(len(array)), self._likeliest]
        if not np.isfinite(peaks).all():
            frame = int(np.argmin(np.isfinite(peaks)))
            fault = "no finite value" if peaks[frame] == -np.inf else "NaN or +inf"
            raise InputError("bad_scores", f"Frame {frame} of the scores holds {fault}.", frame=frame)

    def prepare(self, spans: Sequence[tuple[int, int]]) -> int:
        return min(spans[-1][1], len(self._array))

    def read(self, start: int, stop: int) -> NDArray[np.float32]:
        block = self._array[start:stop]
        return self._topology.relative(
            block.astype(np.result_type(block, np.float32), copy=False), self.likeliest(start, stop)
        )

    def likeliest(self, start: int, stop: int) -> NDArray[np.int64]:
        return self._likeliest[start:stop]

    def close(self) -> None:
        pass


def read_vocabulary(
    vocab: Sequence[str] | Mapping[str, int],
    columns: int,
    blank: int | str | None,
    separator: int | str | None,
) -> tuple[list[str], int, int | None]:
    """The labels in column order, and the columns of the blank and the separator."""
    if isinstance(vocab, set | frozenset) or not isinstance(vocab, Sized):
        raise InputError(
            "vocabulary_mismatch", "The vocabulary must list the labels, or map each to its column."
        )
    ids = list(vocab.values()) if isinstance(vocab, Mapping) else list(range(len(vocab)))
    if (
        not all(isinstance(label, str) for label in vocab)
        or len(ids) != columns
        or set(ids) != set(range(columns))
    ):
        message = f"The scores have {columns} columns, so the vocabulary must name each, from 0, with a str."
        raise InputError("vocabulary_mismatch", message, columns=columns, labels=len(ids))
    labels = [label for _, label in sorted(zip(ids, vocab, strict=True))]

    def column(label: int | str | None) -> int | None:
        if isinstance(label, Integral):
            return int(label) if 0 <= int(label) < columns else None
        return labels.index(label) if label in labels else None

    blank_id = column(next((name for name in _BLANKS if name in labels), None) if blank is None else blank)
    if blank_id is None:
        raise InputError(
            "missing_blank", "The vocabulary has no such blank. Pass its label or column as `blank`."
        )
    if separator == "auto":
        separator = next((name for name in _SEPARATORS if name in labels and column(name) != blank_id), None)
    separator_id = column(separator)
    if separator is not None and separator_id in (None, blank_id):
        raise InputError(
            "vocabulary_mismatch", f"The separator {separator!r} must be a label other than the blank."
        )
    return labels, blank_id, separator_id


def check_seconds(name: str, value: Any) -> None:
    if isinstance(value, bool) or not isinstance(value, int | float | np.number) or not 0 < value < inf:
        raise InputError(f"bad_{name}", f"The {name} must be a positive number of seconds, not {value!r}.")


def checked_duration(stated: float | None, frames: int, hop: float) -> float:
    if stated is None:
        return round(frames * hop, 9)
    check_seconds("duration", stated)
    if abs(frames - stated / hop) > _FRAME_TOLERANCE + 1e-6:
        message = f"{frames} frames of {hop:g} s do not make {stated:g} s. Check the hop and the duration."
        raise InputError("frame_count_mismatch", message, frames=frames, expected=stated / hop)
    return float(stated)
