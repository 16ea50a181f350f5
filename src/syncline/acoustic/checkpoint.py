"""What a Hugging Face checkpoint's own files say about it. Reading them needs no runtime."""

from __future__ import annotations

import json
import zipfile
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from syncline.errors import InputError, SynclineError
from syncline.result import Notice

SETTINGS_FILES = (
    "config.json",
    "vocab.json",
    "added_tokens.json",
    "special_tokens_map.json",
    "tokenizer.json",
    "tokenizer_config.json",
    "preprocessor_config.json",
    "processor_config.json",
)
# In order of preference. An index names the shards of a large checkpoint.
WEIGHT_FILES = (
    "model.safetensors",
    "model.safetensors.index.json",
    "onnx/model.onnx",
    "model.onnx",
    "pytorch_model.bin",
    "pytorch_model.bin.index.json",
)
ENCODER_FILES = ("config.json", "model.safetensors")
# What transformers assumes of a wav2vec2 config.json that leaves a key out.
WAV2VEC2_DEFAULTS = {
    "conv_bias": False,
    "conv_dim": [512] * 7,
    "conv_kernel": [10, 3, 3, 3, 3, 2, 2],
    "conv_stride": [5, 2, 2, 2, 2, 2, 2],
    "do_stable_layer_norm": False,
    "feat_extract_activation": "gelu",
    "feat_extract_norm": "group",
    "hidden_act": "gelu",
    "hidden_size": 768,
    "intermediate_size": 3072,
    "layer_norm_eps": 1e-5,
    "num_attention_heads": 12,
    "num_conv_pos_embedding_groups": 16,
    "num_conv_pos_embeddings": 128,
    "num_hidden_layers": 12,
}
GRAPH_ACTIVATIONS = ("gelu", "gelu_new", "gelu_pytorch_tanh", "relu", "silu", "swish")
TRAINING_ONLY = ("masked_spec_embed", "num_batches_tracked")


@dataclass(frozen=True, slots=True)
class Checkpoint:
    name: str
    folder: Path
    # Where its graphs are cached, and the commit it was pulled from, if it was.
    graphs: Path
    revision: str | None
    config: Mapping[str, Any]
    weights: tuple[Path, ...]
    vocabulary: tuple[str, ...] = ()
    blank: int = 0
    separator: int | None = None
    sample_rate: int = 16000
    normalises: bool = False

    @property
    def is_encoder(self) -> bool:
        """It has no labels of its own: Whisper's, under the robust model's head."""
        return not self.vocabulary

    @property
    def is_ready_graph(self) -> bool:
        return self.weights[0].suffix == ".onnx"

    @property
    def runs_without_torch(self) -> bool:
        config = self.config
        return (
            self.is_ready_graph
            or self.is_encoder
            or (
                config.get("model_type") == "wav2vec2"
                and not config.get("add_adapter")
                and config["hidden_act"] in GRAPH_ACTIVATIONS
                and config["feat_extract_activation"] in GRAPH_ACTIVATIONS
                # PyTorch before 1.6 wrote a format of its own.
                and all(file.suffix != ".bin" or zipfile.is_zipfile(file) for file in self.weights)
            )
        )

    @property
    def hop(self) -> int | None:
        """Samples per frame, if the configuration tells."""
        config = self.config
        return (
            None if config.get("add_adapter") or "conv_stride" not in config else prod(config["conv_stride"])
        )

    def prepare(self, samples: NDArray[np.float32]) -> NDArray[np.float32]:
        """Samples as the checkpoint's feature extractor gives them, padded if too few for one frame."""
        samples = np.asarray(samples, np.float32)
        if self.normalises and len(samples):
            samples = samples - samples.mean()
            samples /= np.sqrt(np.square(samples).mean() + np.float32(1e-7))
        config = {**WAV2VEC2_DEFAULTS, **self.config}
        return at_least(samples, receptive_field(config["conv_kernel"], config["conv_stride"]))


def at_least(samples: NDArray[np.float32], length: int) -> NDArray[np.float32]:
    return np.pad(samples, (0, length - len(samples))) if len(samples) < length else samples


def receptive_field(kernels: Sequence[int], strides: Sequence[int]) -> int:
    """The inputs under one output of a stack of convolutions."""
    return 1 + sum((kernel - 1) * prod(strides[:index]) for index, kernel in enumerate(kernels))


def first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__


@contextmanager
def unreadable(
    folder: Path,
    problem: str | None = None,
    cure: str = "Replace its files, or remove the model and pull it again.",
    passing: type[Exception] = SynclineError,
) -> Iterator[None]:
    """Turn whatever a library raises about a model's files into one line."""
    try:
        yield
    except (SynclineError, MemoryError, passing):
        raise
    except Exception as error:
        problem = problem or f"Cannot read the model in {folder}"
        raise InputError("bad_model", f"{problem}: {first_line(error)}. {cure}") from error


def missing_weights(name: str, weights: Collection[str]) -> list[Notice]:
    missing = sorted(weight for weight in weights if not weight.endswith(TRAINING_ONLY))
    if "lm_head.weight" in missing:
        raise InputError(
            "bad_model",
            f"{name} is missing lm_head.weight, so it gives no labels. Use a checkpoint fine-tuned for CTC.",
        )
    listed = ", ".join(missing[:3]) + (f" and {len(missing) - 3} more" if len(missing) > 3 else "")
    message = f"{name} is missing weights, so its results may be poor: {listed}."
    return [Notice("missing_weights", message)] if missing else []


def choose_weights(name: str, files: Collection[str]) -> str:
    """Which of a repository's or folder's files holds the weights, once it is seen to be a CTC checkpoint."""
    chosen = next((file for file in WEIGHT_FILES if file in files), None)
    if chosen is None:
        lacking = "weights (model.safetensors, model.onnx or pytorch_model.bin)"
    elif "config.json" not in files and not chosen.endswith(".onnx"):
        lacking = "config.json"
    elif "vocab.json" not in files and "tokenizer.json" not in files:
        lacking = "vocab.json"
    else:
        return chosen
    raise InputError(
        "bad_model", f"{name} has no {lacking}. Use a checkpoint fine-tuned for CTC.", model=name
    )


def read_encoder(name: str, folder: Path, graphs: Path, revision: str | None) -> Checkpoint:
    settings, weights = (folder / file for file in ENCODER_FILES)
    with unreadable(folder):
        return Checkpoint(name, folder, graphs, revision, json.loads(settings.read_bytes()), (weights,))


def read_checkpoint(name: str, folder: Path, graphs: Path, revision: str | None = None) -> Checkpoint:
    def settings(file: str) -> dict[str, Any]:
        with unreadable(folder / file):
            return dict(json.loads((folder / file).read_bytes())) if (folder / file).is_file() else {}

    with unreadable(folder):
        chosen = choose_weights(name, [f for f in WEIGHT_FILES + SETTINGS_FILES if (folder / f).is_file()])
        shards = (
            sorted(set(settings(chosen)["weight_map"].values())) if chosen.endswith(".json") else [chosen]
        )
        for shard in shards:
            (folder / shard).open("rb").close()
        config = settings("config.json")
        if config.get("model_type") == "wav2vec2":
            config = WAV2VEC2_DEFAULTS | config
        tokenizer = settings("special_tokens_map.json") | settings("tokenizer_config.json")
        vocabulary = _vocabulary(
            settings("vocab.json"),
            settings("tokenizer.json"),
            settings("added_tokens.json"),
            tokenizer,
            config,
        )
        extractor = settings("processor_config.json").get("feature_extractor") or settings(
            "preprocessor_config.json"
        )
        return Checkpoint(
            # Results carry the name, and say nothing of the user's folders.
            name=folder.name if Path(name).is_absolute() else name,
            folder=folder,
            graphs=graphs,
            revision=revision,
            config=config,
            weights=tuple(folder / shard for shard in shards),
            vocabulary=vocabulary,
            blank=_blank(vocabulary, tokenizer, config),
            separator=_find(vocabulary, tokenizer.get("word_delimiter_token", "|"), " ", "\u2581"),
            # The defaults are those of transformers' feature extractor.
            sample_rate=int(extractor.get("sampling_rate", 16000)),
            normalises=bool(extractor.get("do_normalize", True)),
        )


def _vocabulary(
    ids: dict[str, Any],
    fast_tokenizer: Mapping[str, Any],
    added: Mapping[str, int],
    tokenizer: Mapping[str, Any],
    config: Mapping[str, Any],
) -> tuple[str, ...]:
    if not ids:
        pieces = fast_tokenizer["model"]["vocab"]
        ids = (
            pieces if isinstance(pieces, dict) else {piece: index for index, (piece, _) in enumerate(pieces)}
        )
    elif isinstance(next(iter(ids.values())), dict):
        # MMS has a vocabulary for each language, and its weights are saved for one of them.
        if tokenizer.get("target_lang") not in ids:
            raise ValueError("vocab.json has several languages, and tokenizer_config.json no target_lang")
        ids = ids[tokenizer["target_lang"]]
    labels = {token["id"]: token["content"] for token in fast_tokenizer.get("added_tokens", [])}
    labels |= {
        int(index): token["content"] for index, token in tokenizer.get("added_tokens_decoder", {}).items()
    }
    labels |= {index: label for label, index in (*added.items(), *ids.items())}
    # Tokenizers add labels that the network has no column for, and networks pad their columns.
    size = config.get("vocab_size") or max(ids.values()) + 1
    return tuple(labels.get(index, f"<unused{index}>") for index in range(size))


def _blank(vocabulary: Sequence[str], tokenizer: Mapping[str, Any], config: Mapping[str, Any]) -> int:
    # transformers uses the pad token as the blank, but models converted from elsewhere may have both.
    blank = _find(vocabulary, "<blank>", "<blk>", "<ctc_blank>", tokenizer.get("pad_token"))
    if blank is None:
        blank = config.get("pad_token_id", _find(vocabulary, "<pad>", "[PAD]"))
    if blank not in range(len(vocabulary)):
        raise ValueError("its vocabulary has no blank or pad token")
    return blank


def _find(vocabulary: Sequence[str], *tokens: str | Mapping[str, Any] | None) -> int | None:
    labels = (token["content"] if isinstance(token, Mapping) else token for token in tokens)
    return next((vocabulary.index(label) for label in labels if label in vocabulary), None)
