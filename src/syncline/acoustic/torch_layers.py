"""Stand-ins for the layers of wav2vec2 and its kin that get in the way of batching clips of any length."""

from __future__ import annotations

import torch
from torch import nn
from torch.nn import functional


class ProductConvolution(nn.Module):
    """A `Conv1d` as a matrix product. cuDNN would plan again for every new shape."""

    def __init__(self, convolution: nn.Conv1d) -> None:
        super().__init__()
        (self.kernel,), (self.stride,) = convolution.kernel_size, convolution.stride
        self.padding, self.groups = int(convolution.padding[0]), convolution.groups
        # [groups, kernel * inputs, outputs]
        matrix = convolution.weight.detach().unflatten(0, (self.groups, -1)).permute(0, 3, 2, 1).flatten(1, 2)
        self.matrix = nn.Parameter(matrix.contiguous(), requires_grad=False)
        self.bias = convolution.bias

    def forward(self, values: torch.Tensor) -> torch.Tensor:
        # Channels come first in the shape, for the caller, and last in memory, where rows copy quickly.
        rows = values.transpose(1, 2)
        if self.padding:
            rows = functional.pad(rows, (0, 0, self.padding, self.padding))
        taps = rows.unflatten(2, (self.groups, -1)).unfold(1, self.kernel, self.stride).permute(2, 0, 1, 4, 3)
        products = taps.reshape(self.groups, -1, self.matrix.shape[1]) @ self.matrix
        outputs = products.transpose(0, 1).reshape(*taps.shape[1:3], -1)
        return (outputs if self.bias is None else outputs + self.bias).transpose(1, 2)


class UnpaddedGroupNorm(nn.Module):
    """The first layer's norm over time, blind to padding, which would otherwise change every frame."""

    def __init__(self, norm: nn.GroupNorm, convolution: ProductConvolution) -> None:
        super().__init__()
        self.weight, self.bias, self.epsilon = norm.weight, norm.bias, norm.eps
        self.kernel, self.stride = convolution.kernel, convolution.stride
        # The samples in each row of the batch, set before it runs.
        self.lengths = torch.empty(0)

    def forward(self, values: torch.Tensor) -> torch.Tensor:
        rows = values.transpose(1, 2)
        counts = ((self.lengths - self.kernel) // self.stride + 1)[:, None, None]
        is_real = torch.arange(rows.shape[1], device=rows.device)[:, None] < counts
        # Sums over a window overflow half precision.
        centred = rows - (rows * is_real).sum(1, keepdim=True, dtype=torch.float32) / counts
        centred *= is_real
        variance = centred.square().sum(1, keepdim=True) / counts
        scales = self.weight * torch.rsqrt(variance + self.epsilon)
        return torch.addcmul(self.bias, centred, scales).to(values.dtype).transpose(1, 2)


def prepare_for_padding(base: nn.Module) -> UnpaddedGroupNorm | None:
    """Swap these layers into a model's body. Returns its group norm, if it has one."""
    layers = base.get_submodule("feature_extractor.conv_layers")
    for layer in (*layers.children(), base.get_submodule("encoder.pos_conv_embed")):
        layer.conv = ProductConvolution(layer.conv)  # type: ignore[arg-type]
    first = next(layers.children())
    norm = getattr(first, "layer_norm", None)
    if not isinstance(norm, nn.GroupNorm):
        return None
    first.layer_norm = unpadded = UnpaddedGroupNorm(norm, first.conv)  # type: ignore[arg-type]
    return unpadded
