"""How much of the speech other sound may be hiding."""

from __future__ import annotations

import numpy as np

from syncline.audio.recording import Recording

_FRAME_SECONDS = 0.03
# Decibels between the loud and the quiet frames: of speech with audible pauses, and of speech in a din.
_CLEAR, _MASKED = 26.0, 19.0
# Of a longer span, only its two ends are measured: that is where its words usually are.
_LONGEST = 120.0
# A shorter span is widened, since it may hold no pause.
_SHORTEST = 15.0


def masking(recording: Recording, start: float, end: float) -> float:
    """0 where the pauses are far quieter than the speech, rising to 1 where they are nearly as loud."""
    if (lacking := _SHORTEST - (end - start)) > 0:
        start = max(0.0, start - lacking / 2)
        end = recording.available(round((start + _SHORTEST) * recording.rate)) / recording.rate
    spans = [(start, end)] if end - start <= _LONGEST else [(start, start + 30), (end - 30, end)]
    size = round(_FRAME_SECONDS * recording.rate)
    energies = []
    for first, last in spans:
        samples = recording.read(round(first * recording.rate), round(last * recording.rate))
        # Hum and rumble hide nothing.
        samples = samples[1:] - 0.9 * samples[:-1]
        frames = samples[: len(samples) // size * size].reshape(-1, size)
        energies.append(np.einsum("ij,ij->i", frames, frames))
    energy = np.sort(np.concatenate(energies))
    if not len(energy) or energy[len(energy) // 8] <= 0:
        return 0.0
    contrast = 10 * np.log10(energy[len(energy) * 7 // 8] / energy[len(energy) // 8])
    return float(np.clip((_CLEAR - contrast) / (_CLEAR - _MASKED), 0, 1))
