"""Any media file or array as mono samples on the player's timeline."""

from syncline.audio.recording import Recording, open_recording
from syncline.audio.wav import wav_bytes

__all__ = ["Recording", "open_recording", "wav_bytes"]
