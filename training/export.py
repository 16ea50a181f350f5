"""The built-in model's checkpoint as the int8 graph that the package ships.

python -m training.export MANIFEST... [--checkpoint FILE] [--output FILE]
"""

from __future__ import annotations

import argparse
import json
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import onnx
import torch
from onnxruntime import quantization

from syncline.acoustic.builtin import STRIDE, WEIGHTS
from syncline.audio.features import FFT_SIZE, power_spectra
from syncline.files import atomic_path
from training import checkpoints
from training.corpus import read_samples
from training.network import Network

CALIBRATION_CLIPS = 40


def export(checkpoint: Path, speech: Sequence[Path], path: Path) -> None:
    """A sample of the `speech` shows how large each layer's values get. The features stay in float."""
    network = checkpoints.load(Network(), checkpoint)
    clips = read_samples(speech[:: max(1, len(speech) // CALIBRATION_CLIPS)])
    with tempfile.TemporaryDirectory() as scratch, atomic_path(path) as partial:
        plain = Path(scratch, "float.onnx")
        torch.onnx.export(
            network, (torch.rand(1, 100 * STRIDE, FFT_SIZE // 2 + 1),), plain,
            input_names=["power"], output_names=["scores"], opset_version=17, dynamo=False,
            dynamic_axes={"power": {1: "frames"}, "scores": {1: "frames"}},
        )  # fmt: skip
        nodes = onnx.load(plain).graph.node
        convolutions = [number for number, node in enumerate(nodes) if node.op_type == "Conv"]
        quantization.quantize_static(
            plain,
            partial,
            _Calibration(clips),
            quant_format=quantization.QuantFormat.QOperator,
            per_channel=True,
            # Without VNNI, x86 adds two products in 16 bits, which full-range weights would overflow.
            reduce_range=True,
            activation_type=quantization.QuantType.QUInt8,
            nodes_to_quantize=[node.name for node in nodes[convolutions[0] : convolutions[-1] + 1]],
            calibrate_method=quantization.CalibrationMethod.MinMax,
            extra_options={"CalibMovingAverage": True},
        )


class _Calibration(quantization.CalibrationDataReader):
    def __init__(self, clips: Sequence[np.ndarray]) -> None:
        self._feeds: Iterator[dict] = (
            {"power": power_spectra(clip.astype(np.float32))[None]} for clip in clips
        )

    def get_next(self) -> dict | None:
        return next(self._feeds, None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("manifests", type=Path, nargs="+", help="speech to calibrate on")
    parser.add_argument("--checkpoint", type=Path, default=checkpoints.BUILTIN)
    parser.add_argument("--output", type=Path, default=WEIGHTS)
    arguments = parser.parse_args()
    paths = [
        manifest.parent / json.loads(row)["audio_filepath"]
        for manifest in arguments.manifests
        for row in manifest.read_text("utf-8").splitlines()
    ]
    export(arguments.checkpoint, paths, arguments.output)


if __name__ == "__main__":
    main()
