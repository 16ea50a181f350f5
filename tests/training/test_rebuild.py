"""The commands that rebuild both models, on a few seconds of speech and a tiny encoder."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from syncline.acoustic.runtime import open_session
from syncline.audio import open_recording
from syncline.audio.features import power_spectra

pytest.importorskip("torch")
pytest.importorskip("mido")


def test_both_models_are_rebuilt_the_same_from_a_seed(tmp_path, example, tiny_whisper):
    source = tmp_path / "repository"
    source.mkdir()
    (source / "talk.opus").write_bytes(example.read_bytes())
    (source / "text").write_text("talk " + " ".join(example.with_suffix(".txt").read_text().split()))
    for copy in "abc":
        (source / f"{copy}.opus").write_bytes(example.read_bytes())
    git = ["git", "-C", source, "-c", "user.name=t", "-c", "user.email=t@example.com"]
    for command in (["init"], ["add", "."], ["commit", "-m", "clips"]):
        subprocess.run(git + command, check=True, capture_output=True)
    place = f'repository = {json.dumps(str(source))}\ncommit = "HEAD"\n'
    (tmp_path / "sources.toml").write_text(
        f"[speech]\n{place}files = 'talk.opus'\ntranscripts = 'text'\nshare = 1\n"
        f"[noise]\n{place}files = '[abc].opus'\n"
    )

    def train(model, work, *more):
        command = [
            sys.executable,
            "-m",
            "training",
            model,
            "--work",
            tmp_path / work,
            "--whisper",
            tiny_whisper,
        ]
        command += [
            "--sources",
            tmp_path / "sources.toml",
            "--scale",
            "0.0001",
            "--epochs",
            "1",
            "--music-minutes",
            "0",
        ]
        subprocess.run([*command, *more], cwd=Path(__file__).parents[2], check=True, capture_output=True)
        return tmp_path / work

    heads = [train("robust", work) / "robust.safetensors" for work in ("one", "two")]
    assert heads[0].read_bytes() == heads[1].read_bytes()
    graph = train("builtin", "one", "--head", heads[0]) / "builtin.onnx"
    with open_recording(example) as recording:
        power = power_spectra(recording.read(0, recording.length), 4)[None]
    shipped = Path(__file__).parents[2] / "src/syncline/acoustic/builtin.onnx"
    ours, theirs = (
        open_session(path).run(None, {"power": power})[0][0, :, :121].argmax(1) for path in (graph, shipped)
    )
    assert np.mean(ours // 3 == theirs // 3) > 0.8
