"""Scores and a vocabulary that a caller made, checked before use."""

from __future__ import annotations

from collections.abc import Mapping, Sequence, Sized
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike, NDArray

from syncline.errors import InputError

# In order of preference: a model that has both "<blank>" and "<pad>" means the first.
_BLANKS = ("<blank>", "<blk>", "<b>", "<pad>", "[PAD]", "")
_SEPARATORS = ("|", " ", "<space>")
_BLOCK = 65_536


class EmittedScores:
    """Normalised a block at a time, so the caller's array is neither changed nor copied whole."""

    def __init__(self, scores: ArrayLike) -> None:
        try:
            self._array = np.asarray(scores)
        except (ValueError, TypeError, RuntimeError) as error:
            raise InputError("bad_shape", f"The scores are not an array of numbers: {error}") from error
        if self._array.ndim != 2 or self._array.dtype.kind not in "fiu":
            shape = self._array.shape
            raise InputError(
                "bad_shape", f"The scores must be numbers, [frames, labels], not {shape}.", shape=shape
            )
        self.stop, self.labels = self._array.shape
        self._totals = np.empty(self.stop)
        for first in range(0, self.stop * bool(self.labels), _BLOCK):
            block = self._array[first : first + _BLOCK]
            peaks = block.max(axis=1)
            if not np.isfinite(peaks).all():
                frame = first + int(np.argmin(np.isfinite(peaks)))
                fault = "no finite value" if peaks[frame - first] == -np.inf else "NaN or +inf"
                raise InputError("bad_scores", f"Frame {frame} of the scores holds {fault}.", frame=frame)
            shifted = np.subtract(block, peaks[:, None], dtype=np.result_type(block, np.float32))
            self._totals[first : first + _BLOCK] = peaks + np.log(
                np.exp(shifted, out=shifted).sum(axis=1), dtype=float
            )

    def read(self, start: int, stop: int) -> NDArray[np.float32]:
        return (self._array[start:stop] - self._totals[start:stop, None]).astype(np.float32)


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
