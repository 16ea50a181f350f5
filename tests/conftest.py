import json
from pathlib import Path

import av
import numpy as np
import pytest
from safetensors.numpy import save_file


@pytest.fixture(scope="session")
def example():
    return Path(__file__).parents[1] / "examples/talk.opus"


@pytest.fixture(autouse=True)
def no_downloaded_models(tmp_path_factory, monkeypatch):
    """No test sees, or changes, the models of whoever runs it."""
    monkeypatch.setenv("SYNCLINE_HOME", str(tmp_path_factory.mktemp("home")))


@pytest.fixture(scope="session")
def skip_if_misdated():
    """PyAV 19 writes low-rate MP3 files whose header leaves out the decoder's delay of 529 samples."""

    def check(path):
        with av.open(str(path)) as container:
            rate = container.streams.audio[0].codec_context.sample_rate
            if path.suffix == ".mp3" and round(container.start_time * rate / av.time_base) == 576:
                pytest.skip("this PyAV cannot write the file")

    return check


@pytest.fixture(scope="session")
def tiny_whisper(tmp_path_factory):
    """A folder with a Whisper checkpoint's settings and encoder: two narrow, random layers."""
    folder, random, width = tmp_path_factory.mktemp("whisper"), np.random.default_rng(0), 64
    shapes = {"conv1": (width, 80, 3), "conv2": (width, width, 3), "embed_positions": (1500, width)}
    for layer in ("layers.0", "layers.1"):
        shapes |= {f"{layer}.self_attn.{part}_proj": (width, width) for part in ("q", "k", "v", "out")}
        shapes |= {f"{layer}.{name}_layer_norm": (width,) for name in ("self_attn", "final")}
        shapes |= {f"{layer}.fc1": (128, width), f"{layer}.fc2": (width, 128)}
    tensors = {}
    for name, shape in shapes.items():
        weight = random.normal(len(shape) == 1, 0.1, shape)
        tensors[f"model.encoder.{name}.weight"] = weight.astype("f4")
        if not name.endswith(("k_proj", "positions")):
            tensors[f"model.encoder.{name}.bias"] = random.normal(0, 0.1, shape[0]).astype("f4")
    save_file(tensors, folder / "model.safetensors")
    config = {"d_model": width, "encoder_layers": 2, "encoder_ffn_dim": 128, "max_source_positions": 1500}
    config |= {"model_type": "whisper", "encoder_attention_heads": 1, "num_mel_bins": 80}
    (folder / "config.json").write_text(json.dumps(config))
    return folder
