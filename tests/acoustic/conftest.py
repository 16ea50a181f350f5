import json
import string

import numpy as np
import pytest
from safetensors.numpy import save_file

from syncline.acoustic import store

LABELS = ["<pad>", "<unk>", "|", *string.ascii_uppercase]
SMALL = {
    "conv_dim": [32] * 7,
    "hidden_size": 32,
    "intermediate_size": 48,
    "num_attention_heads": 2,
    "num_conv_pos_embedding_groups": 4,
    "num_conv_pos_embeddings": 16,
    "num_hidden_layers": 2,
    "vocab_size": len(LABELS),
}


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("SYNCLINE_HOME", str(tmp_path / "home"))
    monkeypatch.setattr(store, "_loaded", {})
    return tmp_path / "home"


@pytest.fixture
def noise():
    return lambda length, seed=0: np.random.default_rng(seed).standard_normal(length, np.float32) / 10


def write_json(folder, **files):
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / f"{name}.json").write_text(json.dumps(content))


def write_vocabulary(folder):
    write_json(folder, vocab={label: index for index, label in enumerate(LABELS)})


def base_shapes(config):
    width, inner, channels = config["hidden_size"], config["intermediate_size"], config["conv_dim"]
    layers = {
        "feature_extractor.conv_layers.0.layer_norm": (channels[0],),
        "feature_projection.layer_norm": (channels[-1],),
        "feature_projection.projection": (width, channels[-1]),
        "encoder.layer_norm": (width,),
        "lm_head": (config["vocab_size"], width),
    }
    for layer in (f"encoder.layers.{index}" for index in range(config["num_hidden_layers"])):
        layers |= {f"{layer}.attention.{part}_proj": (width, width) for part in ("q", "k", "v", "out")}
        layers |= {f"{layer}.layer_norm": (width,), f"{layer}.final_layer_norm": (width,)}
        layers[f"{layer}.feed_forward.intermediate_dense"] = (inner, width)
        layers[f"{layer}.feed_forward.output_dense"] = (width, inner)
    shapes = {f"{name}.weight": shape for name, shape in layers.items()}
    shapes |= {f"{name}.bias": shape[:1] for name, shape in layers.items()}
    for index, shape in enumerate(zip(channels, [1, *channels], [10, 3, 3, 3, 3, 2, 2], strict=False)):
        shapes[f"feature_extractor.conv_layers.{index}.conv.weight"] = shape
    positions = {"weight_g": (1, 1, 16), "weight_v": (width, width // 4, 16), "bias": (width,)}
    return shapes | {f"encoder.pos_conv_embed.conv.{name}": shape for name, shape in positions.items()}


@pytest.fixture
def numpy_checkpoint(tmp_path):
    """Makes a base-layout checkpoint without PyTorch. Keywords replace its JSON files."""

    def make(name="checkpoint", *, without=(), settings=None, **files):
        folder, config, random = tmp_path / name, SMALL | (settings or {}), np.random.default_rng(0)
        write_vocabulary(folder)
        write_json(folder, **{"config": {"model_type": "wav2vec2", **config}, **files})
        tensors = {}
        for key, shape in base_shapes(config).items():
            values = random.standard_normal(shape)
            if len(shape) > 1:
                values *= np.sqrt(2 / np.prod(shape[1:]))
            else:
                values = values / 100 if key.endswith("bias") else 1 + values / 10
            if key not in without:
                tensors[key if key.startswith("lm_head") else f"wav2vec2.{key}"] = values.astype(np.float32)
        save_file(tensors, folder / "model.safetensors")
        return folder

    return make


@pytest.fixture
def torch_checkpoint(tmp_path):
    """Makes a checkpoint with transformers, and returns its folder and the network."""
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")

    def make(kind="wav2vec2", small=SMALL, **settings):
        torch.manual_seed(0)
        config = transformers.AutoConfig.for_model(kind, **small | settings)
        network = transformers.AutoModelForCTC.from_config(config).eval()
        with torch.no_grad():
            # Fresh norms and biases are ones and zeros, which would hide a mix-up among them.
            for parameter in network.parameters():
                parameter += torch.randn_like(parameter) / 10
        folder = tmp_path / kind
        network.save_pretrained(folder)
        write_vocabulary(folder)
        return folder, network

    return make


@pytest.fixture
def reference():
    """The logits that transformers gives."""
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")

    def logits(network, samples, extractor=None):
        extractor = extractor or transformers.Wav2Vec2FeatureExtractor()
        with torch.no_grad():
            return network(**extractor(samples, sampling_rate=16000, return_tensors="pt")).logits[0].numpy()

    return logits
