import hashlib
import json
import re
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import constants

from syncline.acoustic import store
from syncline.acoustic.graphs import cache
from syncline.errors import InputError

COMMIT = "a" * 40


class Hub(BaseHTTPRequestHandler):
    """Serves the same files under every repository but `nobody/...`."""

    def do_GET(self):
        hub, headers = self.server, {}
        hub.requests.append((self.command, self.path))
        if "nobody/" in self.path:
            status, body, headers = 404, b"", {"X-Error-Code": "RepoNotFound"}
        elif "forbidden/" in self.path:
            status, body = 403, b""
        elif self.path.startswith("/api/"):
            siblings = [{"rfilename": name} for name in hub.files]
            card = {"license": "mit", "language": ["sv"]}
            status, body = (
                200,
                json.dumps({"id": "a/b", "sha": COMMIT, "siblings": siblings, "cardData": card}).encode(),
            )
        else:
            name = self.path.partition(f"{COMMIT}/")[2]
            status, body = 200, hub.files[name]
            is_small = name.endswith(".json")
            digest = hashlib.sha1(b"blob %d\0" % len(body) + body) if is_small else hashlib.sha256(body)
            headers = {"ETag": f'"{digest.hexdigest()}"', "X-Repo-Commit": COMMIT}
            if name == hub.damaged:
                body = body[:-1] + b"?"
        self.send_response(status)
        for header in (*headers.items(), ("Content-Length", str(len(body)))):
            self.send_header(*header)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET  # noqa: N815

    def log_message(self, *arguments):
        pass


@pytest.fixture(autouse=True)
def hub(numpy_checkpoint, monkeypatch, tmp_path):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Hub)
    server.files = {file.name: file.read_bytes() for file in numpy_checkpoint("served").iterdir()}
    server.files |= {"modeling.py": b"print()", "pytorch_model.bin": b"unneeded"}
    server.requests, server.damaged = [], None
    address = f"http://127.0.0.1:{server.server_port}"
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(constants, "ENDPOINT", address)
    monkeypatch.setattr(
        constants, "HUGGINGFACE_CO_URL_TEMPLATE", address + "/{repo_id}/resolve/{revision}/{filename}"
    )
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def stored(home):
    return [file for file in home.rglob("*") if file.is_file() and file.suffix != ".lock"]


@pytest.mark.parametrize("name", ["base-en", "someone/model@v1"])
def test_nothing_downloads_without_consent(name, hub):
    store.check_name(name)
    with pytest.raises(InputError, match=f"syncline models pull {name}") as raised:
        store.load_model(name)
    assert (raised.value.reason, raised.value.details) == ("model_missing", {"model": name})
    assert [model.present for model in store.list_models()] == [False] * 4
    assert not hub.requests


def test_pull_list_use_and_remove(hub, home, noise):
    steps, size = [], sum(len(hub.files[name]) for name in ("config.json", "vocab.json", "model.safetensors"))
    offered = store.describe("someone/model@v1")
    assert (offered.size, offered.licence, offered.present) == (size, "mit", False)
    store.pull("someone/model@v1", lambda done, total: steps.append((done, total)))
    assert len(steps) > 2
    assert steps == sorted(steps)
    assert steps[-1] == (size, size)
    assert any(path.endswith("/revision/v1") for _, path in hub.requests)
    assert not any(path.endswith((".py", ".bin")) for _, path in hub.requests)

    hub.requests.clear()
    listed = store.list_models()[-1]
    assert (listed.name, listed.present, listed.licence) == ("someone/model@v1", True, "mit")
    assert not store.is_present("someone/model")
    assert store.load_model("someone/model@v1").scores(noise(4000)).shape == (12, 29)
    store.pull("someone/model@v1")
    assert not hub.requests

    assert store.remove("someone/model@v1") == listed.size
    assert not stored(home)
    with pytest.raises(InputError):
        store.load_model("someone/model@v1")


def test_a_short_name_and_its_hub_id_are_one_download(hub):
    model = store.load_model("base-en", download=True)
    assert model is store.load_model("base-en")
    assert model.name == "base-en"
    assert store.is_present("facebook/wav2vec2-base-960h")
    assert [(info.name, info.present) for info in store.list_models()] == [
        ("robust", False),
        ("base-en", True),
        ("mms", False),
        ("turkish", False),
    ]


def test_two_pulls_at_once_download_once(hub):
    with ThreadPoolExecutor(2) as pool:
        assert all(info.present for info in pool.map(store.pull, ["base-en"] * 2))
    assert sum(method == "GET" and path.endswith(".safetensors") for method, path in hub.requests) == 1


def test_a_copied_home_keeps_its_graph(home, tmp_path, monkeypatch, noise):
    store.pull("base-en")
    monkeypatch.setenv(
        "SYNCLINE_HOME", str(shutil.copytree(home, tmp_path / "copy", copy_function=shutil.copy))
    )
    monkeypatch.delattr(cache, "_build")
    assert len(store.load_model("base-en").scores(noise(4000))) == 12


@pytest.mark.parametrize("file", ["model.safetensors", "vocab.json"])
def test_a_damaged_download_does_not_land(file, hub, home):
    hub.damaged = file
    with pytest.raises(InputError, match=f"{file} .* damaged"):
        store.pull("base-en")
    assert not stored(home)


def test_an_interrupted_download_does_not_land(home):
    def interrupt(done, total):
        if done > total / 2:
            assert not store.is_present("base-en")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        store.pull("base-en", interrupt)
    assert not stored(home)
    assert store.pull("base-en").present


def test_a_repository_that_is_no_ctc_model_is_refused_before_its_weights(hub):
    del hub.files["vocab.json"]
    with pytest.raises(InputError, match="no vocab.json"):
        store.pull("someone/model")
    assert len(hub.requests) == 1


def test_a_refusal_is_not_blamed_on_the_connection():
    with pytest.raises(InputError, match=r"refused access \(403\). Check HF_TOKEN"):
        store.pull("forbidden/model")


def test_an_absent_repository_is_an_unknown_model():
    with pytest.raises(InputError) as raised:
        store.pull("nobody/model")
    assert raised.value.reason == "unknown_model"


@pytest.mark.parametrize("name", ["", "base_en", "../absent", "/no/such/folder", "a/b/c", "x" * 5000, "a\0b"])
def test_an_unknown_name_lists_the_known(name):
    with pytest.raises(InputError, match="base-en, mms, turkish"):
        store.check_name(name)


def test_removing_a_folder_model_leaves_the_folder(numpy_checkpoint, noise, home):
    folder = numpy_checkpoint()
    store.load_model(str(folder)).scores(noise(4000))
    assert store.remove(str(folder)) > 0
    assert not stored(home)
    assert (folder / "model.safetensors").exists()


def test_robust_fetches_only_its_encoder_at_one_revision(hub, tiny_whisper, home, monkeypatch):
    hub.files |= {file.name: file.read_bytes() for file in tiny_whisper.iterdir()}
    monkeypatch.setattr(cache, "graph_for", lambda checkpoint, precision: None)
    assert store.pull("robust").present
    assert sorted(file.name for file in stored(home)) == ["config.json", "model.safetensors", "syncline.json"]
    assert re.fullmatch(r"/api/models/openai/whisper-tiny/revision/[0-9a-f]{40}", hub.requests[0][1])


def test_runtimes_load_only_when_needed(numpy_checkpoint, noise):
    folder = numpy_checkpoint()
    store.load_model(str(folder)).scores(noise(4000))
    script = f"""
import sys, numpy
from syncline.acoustic import store
heavy = lambda: {{"onnxruntime", "onnx", "torch", "huggingface_hub"}} & set(sys.modules)
model = store.load_model({str(folder)!r})
assert model.hop == 320 and not heavy()
model.scores(numpy.zeros(4000, "float32"))
assert heavy() == {{"onnxruntime"}}, heavy()
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_another_architecture_names_the_extra(numpy_checkpoint, monkeypatch):
    monkeypatch.setattr(store, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"\.\[torch\]"):
        store.load_model(str(numpy_checkpoint(settings={"model_type": "hubert"})))
