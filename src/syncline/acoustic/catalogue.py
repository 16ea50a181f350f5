"""The models that have a short name."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class ModelInfo:
    name: str
    # A Hub repository, or a folder.
    source: str
    # Bytes on disk if it is present, else bytes to download.
    size: int
    licence: str
    present: bool = False
    # ISO 639-1, or None for a model of many languages or of one unknown.
    language: str | None = None


CATALOGUE = {
    info.name: info
    for info in (
        ModelInfo("base-en", "facebook/wav2vec2-base-960h", 378_000_000, "Apache 2.0", language="en"),
        ModelInfo(
            "mms",
            "onnx-community/mms-300m-1130-forced-aligner-ONNX",
            1_263_000_000,
            "CC BY-NC 4.0 (non-commercial)",
        ),
        ModelInfo(
            "turkish", "mpoyraz/wav2vec2-xls-r-300m-cv7-turkish", 1_262_000_000, "CC BY 4.0", language="tr"
        ),
    )
}
