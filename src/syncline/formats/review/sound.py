"""A recording made small enough for a web page: compressed sound, and the peaks of its waveform."""

from __future__ import annotations

import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import av
import numpy as np

from syncline.audio import Recording

# A recording of up to this many seconds gets twice the bits, which keeps its spectrogram sharp.
BIT_RATE, FINE_SECONDS = 24_000, 1800
# "lowdelay" selects Opus's transform coder, which encodes three times as fast as its speech coder.
OPUS_OPTIONS = {"application": "lowdelay", "compression_level": "0", "frame_duration": "60"}
MAX_PEAK_RATE = 1000
MAX_PEAKS = 4_000_000
BLOCK_SAMPLES = 1 << 18


@dataclass(frozen=True, slots=True)
class Preview:
    # Opus in WebM, which has an index to seek by. Empty where the audio is linked.
    webm: bytes
    # A byte for each: the square root of the peak, so that quiet consonants show beside vowels.
    peaks: bytes
    peak_rate: float


def preview(recording: Recording, seconds: float, embed: bool) -> Preview:
    """The first `seconds` of the recording."""
    length = max(round(seconds * recording.rate), 1)
    hop = max(recording.rate // MAX_PEAK_RATE, -(-length // MAX_PEAKS))

    def blocks(size: int) -> Iterator[np.ndarray]:
        return (recording.read(start, min(start + size, length)) for start in range(0, length, size))

    peaks = np.concatenate(
        [
            np.maximum.reduceat(np.abs(block), np.arange(0, len(block), hop))
            for block in blocks(BLOCK_SAMPLES // hop * hop)
        ]
    )
    # Levelling keeps a very quiet recording from falling below what the codec and the drawing can show.
    top = float(peaks.max()) or 1.0
    webm = (
        _encode(
            (block * (0.9 / top) for block in blocks(BLOCK_SAMPLES)), recording.rate, seconds <= FINE_SECONDS
        )
        if embed
        else b""
    )
    return Preview(webm, np.rint(np.sqrt(peaks / top) * 255).astype(np.uint8).tobytes(), recording.rate / hop)


def _encode(blocks: Iterable[np.ndarray], rate: int, is_fine: bool) -> bytes:
    buffer = io.BytesIO()
    # "bitexact" leaves out the random identifiers, so that the same result gives the same page.
    with av.open(buffer, "w", "webm", container_options={"fflags": "+bitexact"}) as container:
        stream = container.add_stream(
            "libopus", rate, OPUS_OPTIONS, layout="mono", bit_rate=BIT_RATE * (1 + is_fine)
        )
        position = 0
        for block in blocks:
            frame = av.AudioFrame.from_ndarray(block[None], "flt", "mono")
            frame.sample_rate, frame.pts = rate, position
            position += len(block)
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return buffer.getvalue()
