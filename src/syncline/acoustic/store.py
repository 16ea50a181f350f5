"""The models on this machine: finding, pulling, loading and removing them.

A name is a short name from the catalogue, a folder, or a Hub id with an optional `@revision`, in that order.
"""

from __future__ import annotations

import hashlib
import json
import os
import re
import shutil
import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from syncline.acoustic.catalogue import CATALOGUE, ROBUST, ModelInfo
from syncline.acoustic.home import home, locked, staged, staging_folder, unwritable
from syncline.errors import InputError
from syncline.result import Notice

if TYPE_CHECKING:
    from syncline.acoustic.checkpoint import Checkpoint
    from syncline.acoustic.pretrained import PretrainedModel
    from syncline.acoustic.robust import Robust

# Values of `--model` that are part of the package.
PACKAGED = ("auto", "builtin", "envelope")
HUB_ID = re.compile(r"\w[\w.-]{0,95}/\w[\w.-]{0,95}(@[\w./-]{1,64})?", re.ASCII)
RECORD_FILE = "syncline.json"

_loaded: dict[tuple[str, Path, str, str], PretrainedModel | Robust] = {}
_loading = threading.Lock()


@dataclass(frozen=True, slots=True)
class _Place:
    folder: Path
    # The Hub id, or None for a user's own folder.
    source: str | None

    @property
    def graphs(self) -> Path:
        if self.source:
            return self.folder / "graphs"
        return home() / "graphs" / hashlib.sha256(os.fsencode(self.folder)).hexdigest()[:16]


def _locate(name: str) -> _Place:
    if name in PACKAGED:
        raise InputError(
            "unknown_model", f"{name} is part of Syncline. Name one of {', '.join(CATALOGUE)}.", model=name
        )
    if name in CATALOGUE:
        source = CATALOGUE[name].source
    elif name and os.path.isdir(folder := os.path.expanduser(name)):  # noqa: PTH111, PTH112 (these never raise)
        return _Place(Path(folder).resolve(), None)
    elif HUB_ID.fullmatch(name) and not os.path.exists(name):  # noqa: PTH110
        source = name.removesuffix("@main")
    else:
        choices = ", ".join([*PACKAGED, *CATALOGUE])
        message = (
            f"Unknown model {name!r}: use {choices}, a Hugging Face id (owner/name) or a checkpoint's folder."
        )
        raise InputError("unknown_model", message, model=name)
    return _Place(home() / "models" / quote(source, safe="@").replace("%2F", "--"), source)


def _record(folder: Path) -> dict[str, Any] | None:
    """What `pull` noted about a model, or None if it is not there."""
    try:
        return json.loads((folder / RECORD_FILE).read_bytes())
    except (OSError, ValueError):
        return None


def _read(name: str, place: _Place) -> Checkpoint:
    from syncline.acoustic.checkpoint import read_checkpoint, read_encoder

    record = _record(place.folder) if place.source else None
    read = read_encoder if place.source == ROBUST.source else read_checkpoint
    return read(name, place.folder, place.graphs, record["commit"] if record else None)


def check_name(name: str) -> None:
    """Raise InputError unless `name` could be a model. Uses no network."""
    if folder_of(name):
        _read(name, _locate(name))


def folder_of(name: str) -> Path | None:
    """Where a model is, if the name is a folder of the user's."""
    return place.folder if name not in PACKAGED and (place := _locate(name)).source is None else None


def without_folders(message: str) -> str:
    """A message about a model, fit for a result that may be shared."""
    return re.sub(r"(?<![\w.])(?:[A-Za-z]:)?[/\\](?:[^/\\:\n]+[/\\])+", "", message)


def is_present(name: str) -> bool:
    if name in PACKAGED:
        return True
    place = _locate(name)
    return place.source is None or _record(place.folder) is not None


def describe(name: str) -> ModelInfo:
    """A model's size and licence. Only an absent Hub id with no short name needs the network."""
    place = _locate(name)
    if place.source is None:
        return ModelInfo(name, str(place.folder), _size(place.folder), "not stated", present=True)
    record = _record(place.folder)
    if known := next((info for info in CATALOGUE.values() if info.source == place.source), None):
        return replace(known, size=_size(place.folder), present=True) if record else known
    if record:
        return ModelInfo(name, place.source, _size(place.folder), record["licence"], True, record["language"])

    from syncline.acoustic import hub

    remote = hub.look_up(place.source)
    return ModelInfo(name, place.source, remote.size, remote.licence, False, remote.language)


def _size(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())


def _others() -> dict[str, dict[str, Any]]:
    """The records of the pulled models that have no short name."""
    known = {info.source for info in CATALOGUE.values()}
    records = (_record(folder) for folder in sorted((home() / "models").glob("[!.]*")))
    return {record["source"]: record for record in records if record and record["source"] not in known}


def list_models() -> list[ModelInfo]:
    """The catalogue, present or not, then every other model that has been pulled."""
    return [describe(name) for name in (*CATALOGUE, *_others())]


def pull(name: str, progress: Callable[[int, int], None] | None = None) -> ModelInfo:
    """Download a model if it is absent, and build its graph. `progress` gets bytes done and in all."""
    from syncline.acoustic.graphs.cache import graph_for

    place = _locate(name)
    _fetch(name, place, progress)
    if (checkpoint := _read(name, place)).runs_without_torch:
        graph_for(checkpoint, "int8")
    return describe(name)


def _fetch(name: str, place: _Place, progress: Callable[[int, int], None] | None) -> None:
    if place.source is None or _record(place.folder):
        return

    from syncline.acoustic import hub
    from syncline.acoustic.checkpoint import ENCODER_FILES

    remote = hub.look_up(place.source, ENCODER_FILES if place.source == ROBUST.source else ())
    record = {
        "source": place.source,
        "commit": remote.commit,
        "licence": remote.licence,
        "language": remote.language,
    }
    try:
        with staged(place.folder) as partial:
            if partial:
                hub.download(remote, partial, progress)
                # Only a checkpoint that makes sense lands.
                _read(name, replace(place, folder=partial))
                (partial / RECORD_FILE).write_text(json.dumps(record), "utf-8")
    except OSError as error:
        raise unwritable(error) from error
    if not _record(place.folder):
        raise InputError(
            "bad_model", f"{name} is damaged. Run `syncline models remove {name}` and pull it again."
        )


def remove(name: str) -> int:
    """Delete a pulled model, or only the graphs built from a user's folder. Returns the bytes freed."""
    place = _locate(name)
    folder = place.folder if place.source else place.graphs
    partial = staging_folder(folder)
    if not (folder.exists() or partial.exists()):
        raise InputError(
            "model_missing", f"Nothing is stored for {name}. See `syncline models list`.", model=name
        )
    freed = _size(folder) + _size(partial)
    try:
        with locked(folder):
            if folder.exists():
                # Renamed first, so that an interruption leaves nothing that looks usable.
                shutil.rmtree(folder.rename(partial))
    except OSError as error:
        raise unwritable(error) from error
    with _loading:
        for key in [key for key in _loaded if key[1] == place.folder]:
            del _loaded[key]
    return freed


def load_model(
    name: str, *, device: str = "cpu", precision: str = "int8", download: bool = False
) -> PretrainedModel | Robust:
    """The model, shared by the whole process. Its runtime and weights load when it first scores."""
    place = _locate(name)
    key = (name, place.folder, device, precision)
    if model := _loaded.get(key):
        return model
    model = _choose_runtime(checkpoint_of(name, download), device, precision)
    with _loading:
        return _loaded.setdefault(key, model)


def checkpoint_of(name: str, download: bool = False) -> Checkpoint:
    place = _locate(name)
    if not (download or is_present(name)):
        state = "has not been downloaded" if name in CATALOGUE else "is neither a folder nor downloaded"
        message = f"The model {name} {state}. Run `syncline models pull {name}`, or add --download."
        raise InputError("model_missing", message, model=name)
    _fetch(name, place, None)
    return _read(name, place)


def _choose_runtime(checkpoint: Checkpoint, device: str, precision: str) -> PretrainedModel | Robust:
    name = checkpoint.name
    needs_torch = not (checkpoint.is_ready_graph or (checkpoint.runs_without_torch and device == "cpu"))
    if needs_torch and not (find_spec("torch") and find_spec("transformers")):
        needy = name if device == "cpu" else f"The device {device!r}"
        raise InputError(
            "extra_missing",
            f"{needy} needs PyTorch. In Syncline's source folder, run: pip install '.[torch]'",
        )
    if needs_torch:
        from syncline.acoustic.torch_model import TorchModel, checked_device

        if not checkpoint.is_encoder:
            return TorchModel(checkpoint, device, precision)
        checked_device(device)
    if checkpoint.is_encoder:
        from syncline.acoustic.robust import Robust

        return Robust(checkpoint, device, precision)

    from syncline.acoustic.onnx_model import OnnxModel

    model = OnnxModel(checkpoint, precision)
    if device != "cpu":
        model.notices.append(Notice("cpu_only", f"{name} has only an ONNX graph, so it runs on the CPU."))
    return model
