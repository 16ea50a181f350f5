"""Gathering the recordings that `sources.toml` lists into a work folder."""

from __future__ import annotations

import json
import os
import re
import subprocess
import tomllib
from collections.abc import Callable, Iterator
from pathlib import Path

LIST = Path(__file__).with_name("sources.toml")


def gather(listing: Path, work: Path, clones: dict[str, Path]) -> tuple[dict[Path, float], list[Path]]:
    """The manifests of speech with their shares of the crops, and the files of music and noise."""
    manifests, backing = {}, []
    for name, source in tomllib.loads(listing.read_text("utf-8")).items():
        folder = work / "sources" / name
        if not folder.exists():
            _check_out(source, clones.get(name), folder)
        if "share" in source:
            manifests[folder / "manifest.jsonl"] = source["share"]
        else:
            backing += sorted(path for path in folder.rglob("*") if path.is_file())
    return manifests, backing


def _check_out(source: dict, clone: Path | None, folder: Path) -> None:
    partial = folder.with_suffix(".partial")
    partial.mkdir(parents=True, exist_ok=True)
    if clone is None and not (clone := folder.with_suffix(".git")).exists():
        subprocess.run(["git", "clone", "--bare", source["repository"], clone], check=True)

    def read(name: str) -> bytes:
        return subprocess.check_output(["git", "-C", clone, "show", f"{source['commit']}:{name}"])

    listing = subprocess.check_output(["git", "-C", clone, "ls-tree", "-rz", "--name-only", source["commit"]])
    names = os.fsdecode(listing).split("\0")
    if "share" in source:
        rows = list(_common_voice(source, read) if "first_rows" in source else _kaldi(source, names, read))
        (partial / "manifest.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows), "utf-8")
        wanted = [row["audio_filepath"] for row in rows]
    else:
        wanted = [name for name in names if re.fullmatch(source["files"], name)]
    for name in wanted:
        (partial / name).parent.mkdir(parents=True, exist_ok=True)
        (partial / name).write_bytes(read(name))
    partial.rename(folder)


def _kaldi(source: dict, names: list[str], read: Callable[[str], bytes]) -> Iterator[dict]:
    """Transcripts are rows of a clip's name and its English words."""
    clips = {Path(name).stem: name for name in names if re.fullmatch(source["files"], name)}
    for transcript in filter(re.compile(source["transcripts"]).fullmatch, names):
        for clip, text in (row.split(maxsplit=1) for row in read(transcript).decode().splitlines()):
            if clip in clips:
                yield {"audio_filepath": clips[clip], "text": text.lower(), "language": "en"}


def _common_voice(source: dict, read: Callable[[str], bytes]) -> Iterator[dict]:
    for first, languages in source["first_rows"].items():
        for language in languages.split():
            rows = [row.split("\t") for row in read(f"{language}/validated.tsv").decode().splitlines()]
            for _, clip, text, *_ in [row for row in rows if row[0] != "client_id"][int(first) :]:
                yield {"audio_filepath": f"{language}/clips/{clip}", "text": text, "language": language}
