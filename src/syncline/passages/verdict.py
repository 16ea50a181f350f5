"""Whether a text belongs to a recording at all."""

from __future__ import annotations

from collections.abc import Sequence
from statistics import fmean

from syncline.errors import AlignmentError
from syncline.passages.listener import Listener
from syncline.passages.timing import Found
from syncline.search.graph import Slot, fewest_frames
from syncline.text.tokens import Token

# Either share of confident words, of the text or of the speech, shows that the two belong together.
_SHARE = 0.25
# So does a run of this many words, most of them confident, however much else there is.
_RUN = 30
# The mean confidence that a long text's timed words must have.
_MEAN = 0.5
# Lyrics of this many words, whose mean confidence is below this, must beat their control by the margin.
_CONTROL_WORDS, _CONTROL_BELOW, _CONTROL_MARGIN = 50, 0.68, 0.065


def frames_needed(slots: Sequence[Slot], listener: Listener) -> int:
    needed = sum(fewest_frames(slot, listener.topology) for slot in slots if slot.readings)
    return max(0, needed - (listener.topology.separator is not None))


def too_few_frames(slots: Sequence[Slot], listener: Listener, duration: float) -> AlignmentError:
    """Why no path was found."""
    needed, frames = frames_needed(slots, listener), listener.frame(duration)
    if needed > frames:
        message = (
            f"The text needs {needed} frames and the audio has {frames}. Check that they belong together."
        )
        return AlignmentError("too_few_frames", message, frames=frames, needed=needed)
    return AlignmentError(
        "no_path", "No path through the scores spells this text. Check the text and the labels."
    )


def too_short(words: int, duration: float) -> AlignmentError:
    message = f"{words} words do not fit in {duration:g} s of audio. Check that they belong together."
    return AlignmentError("too_few_frames", message, words=words, duration=duration)


def matches(tokens: Sequence[Token], found: Found) -> bool:
    timings = [timing for token, timing in zip(tokens, found.timings, strict=True) if not token.note]
    if not any(found.timings):
        return False
    known = [timing for timing in timings if not (timing and timing.estimated)]
    trusted = [bool(timing and timing.trusted) for timing in known]
    if not known:
        return True
    # Words forced onto other speech fit now and then by chance, and the fewer they are, the more it varies.
    placed = [timing.support for timing in known if timing]
    if sum(placed) >= max(_SHARE * len(known), _MEAN * len(placed) - 0.8 * len(placed) ** 0.5):
        return True
    heard = sum(timing.end - timing.start for timing in known if timing and timing.trusted)
    speech = sum(each.end - each.start for each in [*found.gaps, *timings] if each)
    if sum(trusted) >= 5 and heard >= 2 * _SHARE * speech:
        return True
    return any(sum(trusted[first : first + _RUN]) >= 0.85 * _RUN for first in range(0, len(trusted), 5))


def needs_control(found: Found) -> bool:
    """How well any words at all fit a song depends on the band, so a middling fit says little by itself."""
    supports = _supports(found)
    return len(supports) >= _CONTROL_WORDS and fmean(supports) < _CONTROL_BELOW


def beats_control(found: Found, control: Found) -> bool:
    """`control` is what was found for the same words in reverse order."""
    return fmean(_supports(found)) >= fmean(_supports(control) or [_MEAN]) + _CONTROL_MARGIN


def _supports(found: Found) -> list[float]:
    return [timing.support for timing in found.timings if timing and not timing.estimated]


def mismatch(language: str, cued: bool) -> AlignmentError:
    cure = "Subtitles must be in the language that is spoken." if cued else "Check that they belong together."
    message = f"The text (language: {language}) is not what is said in the audio. {cure}"
    return AlignmentError("transcript_mismatch", message, language=language)
