import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from syncline.acoustic import store
from syncline.acoustic.checkpoint import read_checkpoint
from syncline.errors import AlignmentError, InputError

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

from syncline.acoustic.torch_model import PADDABLE, TorchModel  # noqa: E402

LARGE = {"do_stable_layer_norm": True, "feat_extract_norm": "layer", "conv_bias": True}
LENGTHS = [9000, 12345, 8000, 9000, 15999, 10001]


def load(folder):
    return TorchModel(read_checkpoint("small", folder, folder), "cpu", "int8")


@pytest.mark.parametrize(("kind", "settings"), [("wav2vec2", LARGE), *((kind, {}) for kind in PADDABLE)])
def test_padding_changes_no_clip(kind, settings, torch_checkpoint, reference, noise):
    folder, network = torch_checkpoint(kind, **settings)
    model, clips = load(folder), [noise(length, seed) for seed, length in enumerate([400, *LENGTHS])]
    model.scores(clips[0])
    together = model._run_batch([{"input_values": model.checkpoint.prepare(clip)[None]} for clip in clips])
    for clip, logits in zip(clips, together, strict=True):
        np.testing.assert_allclose(logits, reference(network, clip), atol=2e-4)


@pytest.mark.parametrize(
    ("kind", "settings", "hop"),
    [
        ("hubert", {}, 320),
        ("data2vec-audio", {"num_conv_pos_embeddings": 2}, 320),
        ("wav2vec2", {"add_adapter": True, "num_adapter_layers": 1}, 640),
    ],
)
def test_other_architectures_load_by_name_and_serve_threads(
    kind, settings, hop, torch_checkpoint, reference, noise
):
    folder, network = torch_checkpoint(kind, **settings)
    model, clips = store.load_model(str(folder)), [noise(length, seed) for seed, length in enumerate(LENGTHS)]
    with ThreadPoolExecutor(len(clips)) as pool:
        results = list(pool.map(model.scores, clips))
    assert model.hop == hop
    for clip, logits in zip(clips, results, strict=True):
        np.testing.assert_allclose(logits, reference(network, clip), atol=2e-4)


def test_a_model_of_spectrograms_uses_its_feature_extractor(torch_checkpoint, reference, noise):
    small = {"hidden_size": 32, "intermediate_size": 32, "num_attention_heads": 2, "num_hidden_layers": 1}
    folder, network = torch_checkpoint("wav2vec2-bert", small, vocab_size=29)
    extractor = transformers.SeamlessM4TFeatureExtractor()
    extractor.save_pretrained(folder)
    model = store.load_model(str(folder))
    assert model.hop == 320
    np.testing.assert_allclose(
        model.scores(noise(9000)), reference(network, noise(9000), extractor), atol=2e-4
    )
    assert len(model.scores(noise(10))) > 0


def test_half_precision_stays_close(torch_checkpoint, reference, noise):
    folder, network = torch_checkpoint()
    model, clip = load(folder), noise(160000)
    model.dtype = torch.float16
    logits = model.scores(clip)
    assert logits.dtype == np.float32
    np.testing.assert_allclose(logits, reference(network, clip), atol=0.03)


def test_out_of_memory_halves_batches_and_fails_only_for_one_window(torch_checkpoint, reference, noise):
    folder, network = torch_checkpoint()
    model = load(folder)
    model.scores(noise(400))

    def small_device(module, arguments, inputs):
        if inputs["input_values"].numel() > 20000:
            raise torch.OutOfMemoryError

    model._network.register_forward_pre_hook(small_device, with_kwargs=True)
    with ThreadPoolExecutor(6) as pool:
        for length, logits in zip(LENGTHS, pool.map(model.scores, map(noise, LENGTHS)), strict=True):
            np.testing.assert_allclose(logits, reference(network, noise(length)), atol=2e-4)
    with pytest.raises(AlignmentError, match="too little free memory"):
        model.scores(noise(30000))


def test_only_weights_that_matter_are_warned_of(numpy_checkpoint, noise):
    # Like many real checkpoints, these lack `masked_spec_embed`.
    whole, lacking = (
        load(numpy_checkpoint("whole")),
        load(numpy_checkpoint(without=["encoder.layer_norm.bias"])),
    )
    for model in (whole, lacking):
        model.scores(noise(4000))
    assert not whole.notices and "encoder.layer_norm.bias" in lacking.notices[0].message


def test_the_oldest_bin_format_goes_to_pytorch(torch_checkpoint, reference, noise):
    folder, network = torch_checkpoint()
    (folder / "model.safetensors").unlink()
    torch.save(network.state_dict(), folder / "pytorch_model.bin", _use_new_zipfile_serialization=False)
    logits = store.load_model(str(folder)).scores(noise(4000))
    np.testing.assert_allclose(logits, reference(network, noise(4000)), atol=2e-4)


def test_a_checkpoints_own_code_is_not_run(torch_checkpoint, noise):
    folder, _ = torch_checkpoint("hubert")
    (folder / "custom.py").write_text(f"open({str(folder / 'ran')!r}, 'w')")
    config = json.loads((folder / "config.json").read_text())
    config |= {"model_type": "custom", "auto_map": {"AutoConfig": "custom.C", "AutoModelForCTC": "custom.M"}}
    (folder / "config.json").write_text(json.dumps(config))
    with pytest.raises(InputError, match="transformers' own"):
        store.load_model(str(folder)).scores(noise(4000))
    assert not (folder / "ran").exists()


@pytest.mark.parametrize("device", ["gpu", "cuda:99"])
def test_an_absent_device_is_refused_at_once(device, numpy_checkpoint):
    with pytest.raises(InputError) as raised:
        store.load_model(str(numpy_checkpoint()), device=device)
    assert raised.value.reason == "bad_device"
