"""Fetching a checkpoint's data files, and nothing else, from the Hugging Face Hub."""

from __future__ import annotations

import errno
import hashlib
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import huggingface_hub
from huggingface_hub import errors
from huggingface_hub.utils import tqdm

from syncline.acoustic.checkpoint import SETTINGS_FILES, choose_weights, first_line
from syncline.errors import InputError, SynclineError

SHA256_DIGITS = 64


@dataclass(frozen=True, slots=True)
class RemoteFile:
    name: str
    size: int
    # SHA-256 for a large file, and git's blob id for a small one.
    digest: str


@dataclass(frozen=True, slots=True)
class Remote:
    repository: str
    commit: str
    licence: str
    language: str | None
    files: tuple[RemoteFile, ...]

    @property
    def size(self) -> int:
        return sum(file.size for file in self.files)


def look_up(source: str, names: Sequence[str] = ()) -> Remote:
    """What `owner/name[@revision]` holds now: these files, or else those of a CTC checkpoint."""
    repository, _, revision = source.partition("@")
    with _hub_errors(source):
        info = huggingface_hub.HfApi().model_info(repository, revision=revision or None)
        files = []
        for name in names or _needed(source, [file.rfilename for file in info.siblings or []]):
            url = huggingface_hub.hf_hub_url(repository, name, revision=info.sha)
            metadata = huggingface_hub.get_hf_file_metadata(url)
            files.append(RemoteFile(name, metadata.size or 0, metadata.etag or ""))
    card = info.card_data.to_dict() if info.card_data else {}
    licences, languages = (_listed(card.get(key)) for key in ("license", "language"))
    language = languages[0] if len(languages) == 1 else None
    return Remote(repository, str(info.sha), ", ".join(licences) or "not stated", language, tuple(files))


def _listed(value: Any) -> list[str]:
    return [str(item) for item in (value if isinstance(value, list) else [value]) if item]


def _needed(source: str, names: list[str]) -> list[str]:
    weights = choose_weights(source, names)
    # Shards are `model-00001-of-00002.safetensors`, and a large graph's weights `model.onnx_data`.
    stem, suffix = weights.split(".")[:2]
    return [
        name
        for name in names
        if name in (*SETTINGS_FILES, weights, f"{weights}_data", f"{weights}.data")
        or (
            weights.endswith(".json")
            and name.startswith(f"{stem}-")
            and name.endswith(suffix)
            and "/" not in name
        )
    ]


def download(remote: Remote, folder: Path, progress: Callable[[int, int], None] | None) -> None:
    """Fill `folder` with verified files. `progress` gets the bytes done and the bytes in all."""
    if shutil.disk_usage(folder).free < remote.size:
        raise InputError(
            "unwritable_output",
            f"{remote.repository} needs {remote.size / 1e6:,.0f} MB in {folder.parent}. "
            "Free space or set SYNCLINE_HOME.",
        )
    finished = arriving = 0

    class Reporter(tqdm):
        def __init__(self, *arguments: Any, **options: Any) -> None:
            super().__init__(*arguments, **options | {"disable": True})

        def update(self, n: float | None = 1) -> None:
            nonlocal arriving
            self.n += int(n or 0)
            # A Xet download has two bars for one file: bytes received and bytes written.
            arriving = max(arriving, self.n)
            if progress:
                progress(min(finished + arriving, remote.size), remote.size)

    for file in remote.files:
        with _hub_errors(remote.repository):
            huggingface_hub.hf_hub_download(
                remote.repository, file.name, revision=remote.commit, local_dir=folder, tqdm_class=Reporter
            )
        if _digest(folder / file.name, len(file.digest) == SHA256_DIGITS) != file.digest:
            raise InputError(
                "download_failed", f"{file.name} of {remote.repository} arrived damaged. Pull it again."
            )
        finished, arriving = finished + file.size, 0
    if progress:
        progress(remote.size, remote.size)
    shutil.rmtree(folder / ".cache", ignore_errors=True)


def _digest(path: Path, is_large: bool) -> str:
    blob_header = b"blob %d\0" % path.stat().st_size
    with path.open("rb") as file:
        return hashlib.file_digest(
            file, "sha256" if is_large else lambda: hashlib.sha1(blob_header)
        ).hexdigest()


@contextmanager
def _hub_errors(source: str) -> Iterator[None]:
    try:
        yield
    except SynclineError:
        raise
    except errors.GatedRepoError as error:
        message = f"{source} is gated. Accept its terms on the Hugging Face Hub and set HF_TOKEN."
        raise InputError("download_failed", message, model=source) from error
    except (errors.RepositoryNotFoundError, errors.RevisionNotFoundError) as error:
        message = (
            f"{source} is neither a folder nor on the Hugging Face Hub. Check the name, or set HF_TOKEN."
        )
        raise InputError("unknown_model", message, model=source) from error
    except Exception as error:
        raise InputError(
            "download_failed", f"Cannot download {source}: {_why(error)}", model=source
        ) from error


def _why(error: Exception) -> str:
    """The Hub's client lets through, or wraps, the errors of the HTTP and transfer libraries it uses."""
    responses = (getattr(each, "response", None) for each in (error, error.__cause__))
    status = next((response.status_code for response in responses if response is not None), None)
    if status in (401, 403):
        return f"the Hub or its mirror refused access ({status}). Check HF_TOKEN and HF_ENDPOINT."
    if status:
        return f"the Hub answered with the error {status}. Check the name, or try again later."
    is_disk = isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EACCES, errno.EROFS)
    return f"{first_line(error)}. {'Free space or set SYNCLINE_HOME' if is_disk else 'Check the connection'}."
