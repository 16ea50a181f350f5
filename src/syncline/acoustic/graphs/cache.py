"""Building a checkpoint's graph on first use and finding it afterwards."""

from __future__ import annotations

import atexit
import hashlib
import json
import shutil
import tempfile
from pathlib import Path

from syncline.acoustic.checkpoint import Checkpoint, missing_weights, unreadable
from syncline.acoustic.home import staged, unwritable
from syncline.acoustic.whisper_shapes import HEAD_WEIGHTS
from syncline.result import Notice

# Raise this whenever the graphs change, so that cached ones are built again.
GRAPH_VERSION = 2
GRAPH_FILE = "model.onnx"
MISSING_FILE = "missing.json"


def graph_for(checkpoint: Checkpoint, precision: str) -> tuple[Path, list[Notice]]:
    """The ONNX file that runs `checkpoint` in this precision."""
    if checkpoint.is_ready_graph and precision == "float32":
        return checkpoint.weights[0], []
    notices = []
    folder = checkpoint.graphs / f"{precision}-{_fingerprint(checkpoint)}"
    if not folder.is_dir():
        try:
            _build_once(checkpoint, precision, folder)
        except OSError as error:
            folder = _build_for_this_process(checkpoint, precision, error)
            message = (
                f"Cannot write to the model store ({error.strerror}), so {checkpoint.name} is prepared "
                "again on every run. Set SYNCLINE_HOME to a writable folder."
            )
            notices.append(Notice("unwritable_store", message))
    with unreadable(folder):
        missing = json.loads((folder / MISSING_FILE).read_bytes())
    return folder / GRAPH_FILE, notices + missing_weights(checkpoint.name, missing)


def _fingerprint(checkpoint: Checkpoint) -> str:
    # A pulled model never changes, so its graph is still found after the cache is copied.
    files = checkpoint.revision or [
        (f.name, f.stat().st_size, f.stat().st_mtime_ns) for f in checkpoint.weights
    ]
    head = HEAD_WEIGHTS.read_bytes() if checkpoint.is_encoder else b""
    return hashlib.sha256(json.dumps([GRAPH_VERSION, checkpoint.config, files]).encode() + head).hexdigest()[
        :16
    ]


def _build_once(checkpoint: Checkpoint, precision: str, folder: Path) -> None:
    with staged(folder) as partial:
        if partial:
            _build(checkpoint, precision, partial)
    for other in folder.parent.glob(f"{precision}-*"):
        if other != folder:
            shutil.rmtree(other, ignore_errors=True)


def _build_for_this_process(checkpoint: Checkpoint, precision: str, cause: OSError) -> Path:
    try:
        folder = Path(tempfile.mkdtemp(prefix="syncline-"))
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
        _build(checkpoint, precision, folder)
    except OSError:
        raise unwritable(cause) from cause
    return folder


def _build(checkpoint: Checkpoint, precision: str, folder: Path) -> None:
    from syncline.acoustic.graphs.ready import quantise_ready
    from syncline.acoustic.graphs.wav2vec2 import build_wav2vec2
    from syncline.acoustic.graphs.weights import Weights
    from syncline.acoustic.graphs.whisper import build_robust

    missing: set[str] = set()
    with unreadable(checkpoint.folder, passing=OSError):
        if checkpoint.is_ready_graph:
            model = quantise_ready(checkpoint.weights[0], folder)
        else:
            with Weights(checkpoint.weights) as weights:
                build = build_robust if checkpoint.is_encoder else build_wav2vec2
                model = build(checkpoint, weights, folder, precision == "int8")
            missing = weights.missing
    (folder / GRAPH_FILE).write_bytes(model.SerializeToString())
    (folder / MISSING_FILE).write_text(json.dumps(sorted(missing)), "utf-8")
