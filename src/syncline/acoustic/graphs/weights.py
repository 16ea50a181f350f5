"""A checkpoint's tensors as NumPy arrays, read one at a time and without PyTorch."""

from __future__ import annotations

import pickle
import zipfile
from collections import OrderedDict
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

Reader = Callable[[], NDArray[Any]]
STORAGE_TYPES = {
    "FloatStorage": np.float32,
    "HalfStorage": np.float16,
    "BFloat16Storage": ml_dtypes.bfloat16,
    "DoubleStorage": np.float64,
    "LongStorage": np.int64,
}


class Weights(ExitStack):
    """The tensors in `files`, open until the block ends."""

    def __init__(self, files: Sequence[Path]) -> None:
        super().__init__()
        self.missing: set[str] = set()
        self._readers: dict[str, Reader] = {}
        for file in files:
            if file.suffix == ".safetensors":
                tensors = self.enter_context(safe_open(file, "numpy"))
                readers = {name: partial(tensors.get_tensor, name) for name in tensors.keys()}  # noqa: SIM118
            else:
                readers = _TorchArchive(self.enter_context(zipfile.ZipFile(file))).load()
            self._readers |= {_plain_name(name): read for name, read in readers.items()}

    def shape(self, name: str) -> tuple[int, ...]:
        return self._readers[name]().shape

    def get(self, name: str, *shape: int, fill: float = 0) -> NDArray[np.float32]:
        """The tensor in float32. One that is absent is noted in `missing`, and made of `fill`."""
        if name not in self._readers:
            self.missing.add(name)
            return np.full(shape, fill, np.float32)
        tensor = self._readers[name]()
        if tensor.shape != shape:
            raise ValueError(f"{name} has shape {tensor.shape}, but config.json implies {shape}")
        return tensor.astype(np.float32, copy=False)


def _plain_name(name: str) -> str:
    # PyTorch 2.1 renamed the two halves of a weight norm.
    name = name.replace("parametrizations.weight.original0", "weight_g")
    return name.replace("parametrizations.weight.original1", "weight_v").removeprefix("wav2vec2.")


class _TorchArchive(pickle.Unpickler):
    """Reads what `torch.save` wrote of a state dict. It imports nothing that the file names."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self._root = archive.namelist()[0].partition("/")[0]
        super().__init__(archive.open(f"{self._root}/data.pkl"))

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) == ("collections", "OrderedDict"):
            return OrderedDict
        if (module, name) == ("torch._utils", "_rebuild_tensor_v2"):
            return lambda *layout: partial(self._read, *layout[:4])
        if module == "torch" and name in STORAGE_TYPES:
            return name
        raise pickle.UnpicklingError(f"it holds {module}.{name}, which is code and not a weight")

    def persistent_load(self, storage: Any) -> Any:
        return storage

    def _read(
        self, storage: Any, offset: int, shape: tuple[int, ...], strides: tuple[int, ...]
    ) -> NDArray[Any]:
        dtype = np.dtype(STORAGE_TYPES[storage[1]])
        data = self._archive.read(f"{self._root}/data/{storage[2]}")
        # Unlike `as_strided`, this checks that the tensor lies inside its storage.
        return np.ndarray(shape, dtype, data, offset * dtype.itemsize, [s * dtype.itemsize for s in strides])
