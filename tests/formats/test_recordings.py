"""Which recording a stored result leads to."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import syncline
from syncline import cli, formats
from syncline.audio import wav_bytes

pytestmark = pytest.mark.filterwarnings("ignore::syncline.SynclineWarning")


@pytest.fixture
def result(tmp_path, monkeypatch):
    """Aligned in folder a. Folder b has another recording of the same name and length."""
    for seed, name in enumerate("ab"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "x.wav").write_bytes(
            wav_bytes(np.random.default_rng(seed).normal(0, 0.1, 16000), 16000)
        )
    monkeypatch.chdir(tmp_path / "a")
    alignment = syncline.align("x.wav", "one two", model="envelope")
    alignment.save("x.json")
    return alignment


def test_the_results_own_folder_comes_first(result, monkeypatch):
    monkeypatch.chdir("../b")
    assert Path(syncline.load("../a/x.json").audio_path) == Path("../a/x.wav")
    Path("../a/x.wav").unlink()
    assert not Path(syncline.load("../a/x.json").audio_path).exists()


def test_a_path_starts_from_the_file_that_stores_it(result, tmp_path):
    (tmp_path / "deep/er").mkdir(parents=True)
    Path("link").symlink_to(tmp_path / "deep/er")
    for folder, stored in (("../b", "../a/x.wav"), ("link", "../../a/x.wav")):
        syncline.load("x.json").save(f"{folder}/y.json")
        assert json.loads(Path(folder, "y.json").read_text())["audio"]["path"] == stored
        loaded = syncline.load(f"{folder}/y.json")
        assert Path(loaded.audio_path).samefile("x.wav") and loaded == result


def test_a_result_that_was_printed_or_downloaded_finds_its_own_recording(result):
    Path("../b/printed.json").write_text(formats.render(result, "json"))
    assert Path(syncline.load("../b/printed.json").audio_path).samefile("x.wav")


def test_a_recording_beside_the_result_is_found(result, tmp_path):
    result.save("../y.json")
    (tmp_path / "sent").mkdir()
    for path in ("../y.json", "x.wav"):
        shutil.move(path, tmp_path / "sent")
    assert Path(syncline.load("../sent/y.json").audio_path) == Path("../sent/x.wav")


def test_convert_takes_the_recording_by_name(result, capsys):
    Path("x.wav").rename("renamed.wav")
    for more, silent in (([], True), (["--audio", "renamed.wav"], False)):
        with pytest.raises(SystemExit):
            cli.main(["convert", "x.json", "-o", "x.html", *more])
        assert ("no sound" in capsys.readouterr().err) == silent
    assert '"path":"renamed.wav"' in Path("x.html").read_text("utf-8")
