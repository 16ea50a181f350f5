"""The models that have a short name."""

from __future__ import annotations

from dataclasses import dataclass

from syncline.result import Notice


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


ROBUST = ModelInfo(
    "robust", "openai/whisper-tiny@169d4a4341b33bc18d8881c4b69c2e104e1cc0af", 151_000_000, "Apache 2.0"
)
ABSENT = Notice(
    "model_absent", "A larger model may time this better. Fetch it with: syncline models pull robust"
)
CATALOGUE = {
    info.name: info
    for info in (
        ROBUST,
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
