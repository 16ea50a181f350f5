"""Clips, and the manifests that list them for NeMo, Hugging Face and lhotse."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from syncline.corpus.cutting import Segment
from syncline.files import path_from
from syncline.result import Alignment

MANIFESTS = ("manifest.jsonl", "metadata.jsonl", "cuts.jsonl")


class Manifests:
    """`folder` is a draft inside the folder that its files will move up to."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._files = [(folder / name).open("wb") for name in MANIFESTS]

    def add(self, path: str, segment: Segment, alignment: Alignment) -> None:
        (self._folder / path).parent.mkdir(parents=True, exist_ok=True)
        (self._folder / path).write_bytes(segment.wav_bytes())
        # Never null: a loader settles each column's type from the first rows.
        row = {
            "duration": segment.duration,
            "text": segment.text,
            "spoken": segment.spoken,
            "speaker": segment.speaker or "",
            "language": alignment.language or "",
            "confidence": float(segment.confidence),
            "source": path_from(self._folder.parent, alignment.audio_path or ""),
            "start_sample": segment.start_sample,
            "end_sample": segment.end_sample,
            "sample_rate": segment.sample_rate,
            "words": [_inside(word, segment) for word in segment.words],
            "phones": [_inside(phone, segment) for word in segment.words for phone in word.phones],
        }
        rows = {"audio_filepath": path, **row}, {"file_name": path, **row}, _cut(Path(path), row)
        for file, each in zip(self._files, rows, strict=True):
            file.write(json.dumps(each, ensure_ascii=False).encode("utf-8", "replace") + b"\n")

    def close(self) -> None:
        for file in self._files:
            file.close()


def _inside(timed: Any, segment: Segment) -> dict[str, Any]:
    """In seconds from the clip's start. A cut may fall a little inside its word."""
    start, end = (
        float(min(max(round(time - segment.start, 4), 0), segment.duration))
        for time in (timed.start, timed.end)
    )
    return {"text": timed.text, "start": start, "end": end}


def _item(timed: dict[str, Any]) -> list[Any]:
    return [timed["text"], timed["start"], round(timed["end"] - timed["start"], 6)]


def _cut(path: Path, row: dict[str, Any]) -> dict[str, Any]:
    """lhotse's MonoCut, with its recording and supervision."""
    name, whole = "-".join(path.with_suffix("").parts[-2:]), {"start": 0.0, "duration": row["duration"]}
    supervision = {
        "id": name, "recording_id": name, **whole, "channel": 0, "text": row["text"],
        **{key: row[key] for key in ("language", "speaker") if row[key]},
        "alignment": {"word": list(map(_item, row["words"])), "phone": list(map(_item, row["phones"]))},
    }  # fmt: skip
    recording = {
        "id": name, "sources": [{"type": "file", "channels": [0], "source": path.as_posix()}],
        "sampling_rate": row["sample_rate"], "num_samples": row["end_sample"] - row["start_sample"],
        "duration": row["duration"], "channel_ids": [0],
    }  # fmt: skip
    return {
        "id": name,
        **whole,
        "channel": 0,
        "supervisions": [supervision],
        "recording": recording,
        "type": "MonoCut",
    }
