"""A network that does half the work: each wide convolution becomes a narrow one and a pointwise one."""

from __future__ import annotations

import copy

import torch
from torch import Tensor, nn

from training.network import Network

# Of a convolution's channels, how many the narrow one keeps. Vector units take multiples of 16.
RANK_SHARE = 0.375


def narrowed(network: Network, bands: Tensor | None = None) -> Network:
    """Each keeps the principal components of its output for `bands`. With none, only shapes are right."""
    narrow = copy.deepcopy(network.eval())
    layers = [each for each in narrow.modules() if _is_wide(each)]
    outputs: dict[nn.Module, Tensor] = {}
    hooks = [
        layer[1].register_forward_hook(
            lambda norm, _, out: outputs.update({norm: out.transpose(0, 1).flatten(1)})
        )
        for layer in layers
    ]
    with torch.no_grad():
        narrow.logits(torch.randn(1, network.filters.shape[1], 1, 16) if bands is None else bands)
        for layer, hook in zip(layers, hooks, strict=True):
            hook.remove()
            layer[0], layer[1] = _factors(layer[0], layer[1], outputs[layer[1]])
    return narrow


def _is_wide(layer: nn.Module) -> bool:
    return (
        isinstance(layer, nn.Sequential) and isinstance(layer[0], nn.Conv2d) and layer[0].kernel_size[1] > 1
    )


def _factors(wide: nn.Conv2d, norm: nn.BatchNorm2d, outputs: Tensor) -> tuple[nn.Conv2d, nn.Conv2d]:
    whole = nn.utils.fuse_conv_bn_eval(wide, norm)
    rank, mean = 16 * round(RANK_SHARE * wide.out_channels / 16), outputs.mean(1)
    basis = torch.linalg.eigh(outputs.cov())[1][:, -rank:]
    # A rotation evens out the components' sizes, since int8 has one scale for them all.
    basis = basis @ torch.linalg.qr(torch.randn(rank, rank))[0]
    first = nn.Conv2d(wide.in_channels, rank, wide.kernel_size, wide.stride, wide.padding, wide.dilation)
    second = nn.Conv2d(rank, wide.out_channels, 1)
    first.weight.copy_(torch.einsum("or,oihw->rihw", basis, whole.weight))
    first.bias.copy_((whole.bias - mean) @ basis)
    second.weight.copy_(basis[..., None, None])
    second.bias.copy_(mean)
    return first, second
