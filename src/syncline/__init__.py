"""Syncline: when each line, word and sound of a known text occurs in a recording."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from syncline.errors import AlignmentError, InputError, SynclineError, SynclineWarning
from syncline.options import Options, SpectralOptions
from syncline.result import DOUBTFUL, Alignment, Line, Notice, Sound, Span, Word
from syncline.transcript import Transcript, TranscriptLine

if TYPE_CHECKING:
    from syncline.acoustic.protocol import AcousticModel
    from syncline.aligner import Aligner, align, align_emissions
    from syncline.formats import load

# These need NumPy and more, so they are imported on first use.
_HOMES = {
    "AcousticModel": "acoustic.protocol",
    "Aligner": "aligner",
    "align": "aligner",
    "align_emissions": "aligner",
    "load": "formats",
}

__all__ = [
    "DOUBTFUL", "AcousticModel", "Aligner", "Alignment", "AlignmentError", "InputError", "Line", "Notice",
    "Options", "Sound", "Span", "SpectralOptions", "SynclineError", "SynclineWarning", "Transcript",
    "TranscriptLine", "Word", "align", "align_emissions", "load",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'syncline' has no attribute {name!r}")
    return getattr(import_module(f"syncline.{_HOMES[name]}"), name)
