import json
import os
import pickle
import zipfile

import numpy as np
import onnx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from onnx import helper, numpy_helper

from syncline.acoustic import store
from syncline.acoustic.graphs import cache, convolutions
from syncline.acoustic.graphs.int8 import quantise
from syncline.errors import InputError

LARGE = {"do_stable_layer_norm": True, "feat_extract_norm": "layer", "conv_bias": True}
LAYOUTS = {
    "base": {},
    "base with bias": {"conv_bias": True, "num_conv_pos_embeddings": 15, "layer_norm_eps": 0.1},
    "large": LARGE,
    "mms": LARGE | {"adapter_attn_dim": 8},
    "other activations": {"hidden_act": "swish", "feat_extract_activation": "relu"},
}
WIDE = {"conv_dim": [512, 64, 32, 32, 32, 32, 32]}


def scores(folder, samples, precision="int8"):
    store._loaded.clear()
    return store.load_model(str(folder), precision=precision).scores(samples)


def error(result, expected):
    assert result.shape == expected.shape
    return np.linalg.norm(result - expected) / np.linalg.norm(expected)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_graphs_agree_with_transformers(layout, torch_checkpoint, reference, noise):
    folder, network = torch_checkpoint(**LAYOUTS[layout])
    # One frame, either side of a whole piece of the convolutions' loop, and several pieces.
    for length in (400, 5519, 5520, 30011):
        expected = reference(network, noise(length))
        assert error(scores(folder, noise(length), "float32"), expected) < 1e-4
        assert error(scores(folder, noise(length)), expected) < 0.06


@pytest.mark.parametrize("form", ["shards", "float16", "bfloat16", "bin"])
def test_weights_are_read_in_every_form(form, torch_checkpoint, reference, noise):
    import torch

    folder, network = torch_checkpoint()
    (folder / "model.safetensors").unlink()
    if form == "shards":
        network.save_pretrained(folder, max_shard_size="40KB")
    elif form == "bin":
        # A transposed view is saved with its strides.
        network.lm_head.weight.data = network.lm_head.weight.data.T.contiguous().T
        torch.save(network.state_dict(), folder / "pytorch_model.bin")
    else:
        network.to(getattr(torch, form)).save_pretrained(folder)
    assert store.load_model(str(folder)).checkpoint.runs_without_torch
    assert error(scores(folder, noise(8000), "float32"), reference(network.float(), noise(8000))) < 1e-4


def test_code_in_a_weights_file_is_not_run(numpy_checkpoint, noise, tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    folder = numpy_checkpoint()
    (folder / "model.safetensors").unlink()
    with zipfile.ZipFile(folder / "pytorch_model.bin", "w") as archive:
        archive.writestr("archive/data.pkl", pickle.dumps({"lm_head.weight": MakesAFolder()}))
    with pytest.raises(InputError, match="code and not a weight"):
        scores(folder, noise(8000))
    assert not (tmp_path / "made").exists()


@settings(derandomize=True, deadline=None)
@given(
    arrays(np.float32, array_shapes(min_dims=2, max_dims=2, max_side=9), elements=st.floats(-9, 9, width=32))
)
def test_neighbouring_weights_cannot_saturate_16_bits(matrix):
    weights, scales = quantise(matrix)
    pairs = np.pad(weights.astype(int), [(0, len(matrix) % 2), (0, 0)]).reshape(-1, 2, matrix.shape[1])
    assert 255 * pairs.clip(min=0).sum(axis=1).max() < 2**15
    assert 255 * pairs.clip(max=0).sum(axis=1).min() >= -(2**15)
    assert (np.abs(weights * scales - matrix) <= scales * 0.501).all()


def test_a_quiet_speaker_beside_a_loud_one_is_kept(numpy_checkpoint, noise):
    folder = numpy_checkpoint(settings=WIDE)
    samples = np.concatenate([noise(8000), noise(8000, 1) / 100])
    assert error(scores(folder, samples)[26:], scores(folder, samples, "float32")[26:]) < 0.1


@pytest.mark.parametrize("kind", ["noise", "silence", "tone", "click", "one sound in silence", "too short"])
def test_the_narrowed_first_layers_fit_any_signal(kind, numpy_checkpoint, noise, monkeypatch):
    samples = {
        "noise": noise(16000),
        "silence": np.zeros(16000, np.float32),
        "tone": np.sin(np.arange(16000, dtype=np.float32) * np.pi / 20),
        "click": np.eye(1, 16000, 8000, np.float32)[0],
        "one sound in silence": np.pad(noise(3000), 40000),
        "too short": noise(10),
    }[kind]
    monkeypatch.setattr(convolutions, "FIRST_EXACT_LAYER", 0)
    folder = numpy_checkpoint(settings=WIDE)
    assert error(scores(folder, samples), scores(folder, samples, "float32")) < 0.15


def test_a_graph_is_built_once_and_again_when_the_weights_change(numpy_checkpoint, noise, home, monkeypatch):
    folder, builds, build = numpy_checkpoint(), [], cache._build
    monkeypatch.setattr(cache, "_build", lambda *arguments: builds.append(build(*arguments)))
    files = set(folder.iterdir())
    assert np.array_equal(scores(folder, noise(4000)), scores(folder, noise(4000)))
    assert len(builds) == 1
    os.utime(folder / "model.safetensors", (1, 1))
    scores(folder, noise(4000))
    assert len(builds) == 2
    assert len(list(home.rglob("model.onnx"))) == 1
    assert set(folder.iterdir()) == files


def test_an_unwritable_home_only_costs_time(numpy_checkpoint, noise, home):
    home.write_text("a file where the folder should be")
    model = store.load_model(str(numpy_checkpoint()))
    assert model.scores(noise(4000)).shape == (12, 29)
    assert "SYNCLINE_HOME" in model.notices[0].message


def test_missing_weights_are_named_on_every_load(numpy_checkpoint, noise):
    folder = numpy_checkpoint(without=["encoder.layer_norm.bias"])
    for _ in range(2):
        store._loaded.clear()
        model = store.load_model(str(folder))
        model.scores(noise(4000))
        assert "encoder.layer_norm.bias" in model.notices[0].message


def test_a_checkpoint_with_no_ctc_head_is_refused(numpy_checkpoint, noise):
    with pytest.raises(InputError, match="fine-tuned for CTC"):
        scores(numpy_checkpoint(without=["lm_head.weight"]), noise(4000))


@pytest.mark.parametrize("fault", ["truncated", "wrong shape"])
def test_broken_weights_get_one_line_and_leave_no_graph(fault, numpy_checkpoint, noise, home):
    folder = numpy_checkpoint()
    if fault == "truncated":
        os.truncate(folder / "model.safetensors", 9000)
    else:
        config = json.loads((folder / "config.json").read_text())
        (folder / "config.json").write_text(json.dumps(config | {"intermediate_size": 50}))
    with pytest.raises(InputError) as raised:
        scores(folder, noise(4000))
    assert raised.value.reason == "bad_model"
    assert "\n" not in str(raised.value)
    assert not list(home.rglob("*.bin"))


@pytest.mark.parametrize("opset", [13, 18])
def test_a_ready_graph_loads_in_both_precisions(opset, tmp_path, noise):
    random = np.random.default_rng(0)
    first, second = (
        random.standard_normal((160, 128), np.float32),
        random.standard_normal((128, 3), np.float32),
    )
    constants = {"shape": np.array([1, -1, 160]), "first": first, "second": second}
    nodes = [
        helper.make_node("Cast", ["attention_mask"], ["mask"], to=1),
        helper.make_node("Mul", ["input_values", "mask"], ["masked"]),
        helper.make_node("Reshape", ["masked", "shape"], ["frames"]),
        helper.make_node("MatMul", ["frames", "first"], ["hidden"]),
        helper.make_node("MatMul", ["hidden", "second"], ["logits"]),
    ]
    value = helper.make_tensor_value_info
    graph = helper.make_graph(
        nodes,
        "ready",
        [value("input_values", 1, [1, "n"]), value("attention_mask", onnx.TensorProto.INT64, [1, "n"])],
        [value("logits", 1, [1, "t", 3])],
        [numpy_helper.from_array(array, name) for name, array in constants.items()],
    )
    folder = tmp_path / "ready"
    (folder / "onnx").mkdir(parents=True)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=8)
    onnx.save(model, folder / "onnx/model.onnx", save_as_external_data=True, location="model.onnx_data")
    (folder / "vocab.json").write_text('{"<blank>": 0, "<pad>": 1, "a": 2}')
    (folder / "preprocessor_config.json").write_text('{"do_normalize": false, "sampling_rate": 8000}')

    expected = noise(3200).reshape(-1, 160) @ first @ second
    assert error(scores(folder, noise(3200), "float32"), expected) < 1e-5
    assert 1e-4 < error(scores(folder, noise(3200)), expected) < 0.03
    model = store.load_model(str(folder))
    assert (model.sample_rate, model.hop, model.blank, model.separator) == (8000, 160, 0, None)
    model = store.load_model(str(folder), device="cuda")
    assert len(model.scores(noise(3200))) == 20 and "runs on the CPU" in model.notices[0].message


def test_an_exported_wav2vec2_agrees_with_transformers(torch_checkpoint, reference, noise):
    import torch

    folder, network = torch_checkpoint(**LARGE, hidden_size=128, intermediate_size=128)
    (folder / "model.safetensors").unlink()
    axes = {"input_values": {1: "samples"}}
    with pytest.warns((DeprecationWarning, torch.jit.TracerWarning)):
        names = {"input_names": ["input_values"], "output_names": ["logits"]}
        torch.onnx.export(
            network, torch.zeros(1, 4000), folder / "model.onnx", dynamic_axes=axes, dynamo=False, **names
        )
    expected = reference(network.eval(), noise(9000))
    assert error(scores(folder, noise(9000), "float32"), expected) < 1e-4
    assert 1e-4 < error(scores(folder, noise(9000)), expected) < 0.06
