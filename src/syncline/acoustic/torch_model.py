"""Running any of transformers' CTC models on a PyTorch device, in batches across the threads that call it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn.attention import SDPBackend, sdpa_kernel

from syncline.acoustic.batching import Batcher
from syncline.acoustic.checkpoint import Checkpoint, at_least, first_line, missing_weights, unreadable
from syncline.acoustic.model import Network
from syncline.acoustic.pretrained import PretrainedModel
from syncline.acoustic.torch_layers import prepare_for_padding
from syncline.errors import AlignmentError, InputError

Inputs = Mapping[str, NDArray[Any]]

# Padding can be hidden from these exactly. The others batch only windows of one length.
PADDABLE = ("hubert", "unispeech", "unispeech-sat", "wav2vec2")
# Seconds of audio in a batch, padding included.
GPU_BATCH_SECONDS = 320
CPU_BATCH_SECONDS = 20
GPU_WINDOWS_IN_FLIGHT = 32
# Feature extractors fail on less than a frame or two.
SHORTEST_SECONDS = 0.05
# All but cuDNN's, which plans again for every new length.
ATTENTION_KERNELS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


def checked_device(name: str) -> torch.device:
    try:
        device = torch.device(name)
        torch.zeros(1, device=device).cpu()
    except Exception as error:
        message = f"Cannot use the device {name!r}: {first_line(error)}. Use --device cpu."
        raise InputError("bad_device", message) from error
    return device


class TorchModel(PretrainedModel):
    def __init__(self, checkpoint: Checkpoint, device: str, precision: str) -> None:
        super().__init__(checkpoint)
        self.device = checked_device(device)
        self.dtype = torch.float16 if self.device.type == "cuda" and precision != "float32" else torch.float32
        self.concurrent_windows = 1 if self.device.type == "cpu" else GPU_WINDOWS_IN_FLIGHT

    def _load(self) -> Network:
        checkpoint, config = self.checkpoint, self.checkpoint.config
        with unreadable(checkpoint.folder), _quiet_transformers():
            self._network, missing = _load_network(checkpoint)
            self.notices += missing_weights(self.name, missing)
            extractor = None if "conv_stride" in config else _load_extractor(checkpoint)
        pads = config["model_type"] in PADDABLE and not (
            config.get("add_adapter") or config.get("conv_pos_batch_norm")
        )
        self._norm = prepare_for_padding(self._network.base_model) if pads else None
        try:
            self._network.to(self.device, self.dtype)
        except torch.OutOfMemoryError as error:
            raise self._out_of_memory() from error
        seconds = CPU_BATCH_SECONDS if self.device.type == "cpu" else GPU_BATCH_SECONDS
        batcher = Batcher(self._run_batch, seconds * self.sample_rate, pads=pads)

        def score(samples: NDArray[np.float32]) -> NDArray[np.float32]:
            try:
                with unreadable(checkpoint.folder, f"Cannot run {self.name}", "Try another model or device."):
                    if extractor:
                        samples = at_least(samples, round(SHORTEST_SECONDS * self.sample_rate))
                        inputs = extractor(samples, sampling_rate=self.sample_rate, return_tensors="np")
                    else:
                        inputs = {"input_values": checkpoint.prepare(samples)[None]}
                    logits = batcher(inputs, len(samples))
            except MemoryError as error:
                raise self._out_of_memory() from error
            if self.dtype == torch.float16 and not np.isfinite(logits).all():
                raise InputError(
                    "bad_model", f"{self.name} overflows in half precision. Use --precision float32."
                )
            return logits

        return score

    def _out_of_memory(self) -> AlignmentError:
        message = (
            f"{self.device} has too little free memory for {self.name}. Free some, or use a smaller model."
        )
        return AlignmentError("out_of_memory", message)

    def _run_batch(self, batch: list[Inputs]) -> list[NDArray[np.float32]]:
        try:
            with torch.inference_mode(), sdpa_kernel(ATTENTION_KERNELS):
                return self._forward(batch)
        except torch.OutOfMemoryError as error:
            raise MemoryError from error

    def _forward(self, batch: list[Inputs]) -> list[NDArray[np.float32]]:
        inputs = {name: self._stack([item[name] for item in batch]) for name in batch[0]}
        lengths = torch.tensor([item[self._network.main_input_name].shape[1] for item in batch])
        is_padded = bool(lengths.min() < lengths.max())
        on_device = lengths.to(self.device)
        if self._norm:
            self._norm.lengths = on_device
        if is_padded:
            inputs["attention_mask"] = (
                torch.arange(int(lengths.max()), device=self.device) < on_device[:, None]
            )
        logits = self._network(**inputs).logits.float().cpu().numpy()
        if not is_padded:
            return list(logits)
        frames = self._network._get_feat_extract_output_lengths(lengths).tolist()
        return [row[:count] for row, count in zip(logits, frames, strict=True)]

    def _stack(self, rows: list[NDArray[Any]]) -> torch.Tensor:
        """Arrays [1, length, ...] as one tensor on the device, padded with zeros."""
        stacked = np.zeros((len(rows), max(row.shape[1] for row in rows), *rows[0].shape[2:]), rows[0].dtype)
        for target, row in zip(stacked, rows, strict=True):
            target[: row.shape[1]] = row[0]
        tensor = torch.from_numpy(stacked).to(self.device)
        return tensor.to(self.dtype) if tensor.is_floating_point() else tensor


def _load_network(checkpoint: Checkpoint) -> tuple[Any, list[str]]:
    """The network, and the weights that the checkpoint lacks."""
    from transformers import CONFIG_MAPPING, MODEL_FOR_CTC_MAPPING

    kind = checkpoint.config["model_type"]
    if kind not in CONFIG_MAPPING or CONFIG_MAPPING[kind] not in MODEL_FOR_CTC_MAPPING:
        message = f"{checkpoint.name} is of type {kind!r}. Use one of transformers' own CTC models."
        raise InputError("bad_model", message)
    # The class and the attention are transformers' own: for either, config.json could name other code.
    architecture: Any = MODEL_FOR_CTC_MAPPING[CONFIG_MAPPING[kind]]
    network, report = architecture.from_pretrained(
        checkpoint.folder,
        attn_implementation="sdpa" if architecture._supports_sdpa else "eager",
        dtype=torch.float32,
        local_files_only=True,
        output_loading_info=True,
        trust_remote_code=False,
        weights_only=True,
    )
    return network, report["missing_keys"]


def _load_extractor(checkpoint: Checkpoint) -> Any:
    from transformers import AutoFeatureExtractor

    return AutoFeatureExtractor.from_pretrained(
        checkpoint.folder, local_files_only=True, trust_remote_code=False
    )


@contextmanager
def _quiet_transformers() -> Iterator[None]:
    """Hold back its progress bar and its report of missing weights, which lists those only training uses."""
    from transformers.utils import logging

    verbosity, has_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if has_bars:
            logging.enable_progress_bar()
