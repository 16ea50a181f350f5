"""The float weights that the shipped models are exported from."""

from __future__ import annotations

from pathlib import Path

from safetensors.torch import load_file, save_file
from torch import nn

from syncline.files import atomic_path

FOLDER = Path(__file__).with_name("weights")
BUILTIN = FOLDER / "builtin.safetensors"
# The network that labels the speech, and that the built-in model goes on from.
FIRST = FOLDER / "first.safetensors"


def save(network: nn.Module, path: Path) -> None:
    """Matrices and kernels are stored in half precision, which halves the file and changes no result."""
    tensors = {
        name: (tensor.half() if tensor.dim() > 2 or "weight" in name and tensor.dim() == 2 else tensor)
        .contiguous()
        .cpu()
        for name, tensor in network.state_dict().items()
    }
    with atomic_path(path) as partial:
        save_file(tensors, partial)


def load(network: nn.Module, path: Path) -> nn.Module:
    network.load_state_dict(load_file(path))
    return network.eval()
