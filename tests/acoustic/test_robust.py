"""The robust model's graph, store entry and PyTorch twin, on a tiny encoder and a random head."""

import json
import shutil

import numpy as np
import pytest
from safetensors.numpy import save_file

from syncline.acoustic import builtin, robust, store, whisper_shapes
from syncline.acoustic.catalogue import ROBUST
from syncline.acoustic.graphs import cache
from syncline.audio import open_recording
from syncline.audio.features import power_spectra


@pytest.fixture
def head(tiny_whisper, tmp_path, monkeypatch):
    """Puts the encoder in the store, as a pull would."""
    folder = shutil.copytree(tiny_whisper, store._locate("robust").folder)
    (folder / store.RECORD_FILE).write_text(json.dumps({"source": ROBUST.source, "commit": "a" * 40}))
    shapes = {
        "centre": (288,),
        "gain": (288,),
        "prior": (206,),
        "inward.weight": (32, 288),
        "inward.bias": (32,),
    }
    shapes |= {"outward.weight": (412, 32), "outward.bias": (412,)}
    for number in range(len(whisper_shapes.DILATIONS)):
        shapes |= {f"convolutions.{number}.weight": (32, 32, 3), f"convolutions.{number}.bias": (32,)}
        shapes |= {f"norms.{number}.weight": (32,), f"norms.{number}.bias": (32,)}
    path, random = tmp_path / "head.safetensors", np.random.default_rng(1)
    save_file({name: random.normal(0, 0.3, shape).astype("f4") for name, shape in shapes.items()}, path)
    for module in (whisper_shapes, robust, cache):
        monkeypatch.setattr(module, "HEAD_WEIGHTS", path)
    monkeypatch.setattr(robust, "BUILTIN_SHARE", 0)
    return path


@pytest.fixture
def samples(example):
    with open_recording(example) as recording:
        return recording.read(0, 64_000)


def scores(samples, precision="float32"):
    return (
        store.load_model("robust", precision=precision).model(builtin.ENGLISH).scorer.score(samples)[:, :121]
    )


def error(ours, theirs):
    return (ours - theirs).std() / theirs.std()


def test_loudness_changes_nothing_and_int8_little(head, samples):
    exact = scores(samples)
    assert error(scores(samples / 1000), exact) < 1e-3
    assert 1e-4 < error(scores(samples, "int8"), exact) < 0.1
    assert scores(samples[:1]).shape == (1, 121) and np.isfinite(scores(samples * 0, "int8")).all()


def test_a_new_head_gets_a_new_graph(head):
    checkpoint = store.checkpoint_of("robust")
    before, _ = cache.graph_for(checkpoint, "int8")
    head.write_bytes(head.read_bytes()[:-1] + b"\0")
    assert cache.graph_for(checkpoint, "int8")[0] != before


def test_the_graph_the_torch_module_and_transformers_agree(head, tiny_whisper, samples):
    torch = pytest.importorskip("torch")
    transformers = pytest.importorskip("transformers")
    from safetensors.torch import load_file

    from syncline.acoustic.robust_network import Encoder, on_device

    config = json.loads((tiny_whisper / "config.json").read_text())
    network = on_device(config, tiny_whisper / "model.safetensors", head, "cpu")
    assert error(scores(samples), network(power_spectra(samples))[:, :121]) < 1e-4

    weights = {
        k.removeprefix("model.encoder."): v for k, v in load_file(tiny_whisper / "model.safetensors").items()
    }
    ours = Encoder(config)
    theirs = transformers.models.whisper.modeling_whisper.WhisperEncoder(
        transformers.WhisperConfig(**config)
    ).eval()
    for encoder in (ours, theirs):
        encoder.load_state_dict(weights, strict=False)
    with torch.no_grad():
        features = ours(torch.tensor(power_spectra(np.resize(samples, 480_000)))[None])
        expected = theirs(features[..., :160].reshape(1, 3000, 80).mT).last_hidden_state
    assert error(features[..., -64:], expected) < 1e-4
