"""Whether a text belongs to a recording at all."""

from __future__ import annotations

from collections.abc import Sequence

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


def too_few_frames(slots: Sequence[Slot], listener: Listener, duration: float) -> AlignmentError:
    """Why no path was found."""
    topology, frames = listener.topology, listener.frame(duration)
    needed = sum(fewest_frames(slot, topology) for slot in slots if slot.readings) - (
        topology.separator is not None
    )
    if needed > frames:
        message = (
            f"The text needs {needed} frames and the audio has {frames}. Check that they belong together."
        )
        return AlignmentError("too_few_frames", message, frames=frames, needed=needed)
    return AlignmentError(
        "no_path", "No path through the scores spells this text. Check the text and the labels."
    )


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


def mismatch(language: str, cued: bool) -> AlignmentError:
    cure = "Subtitles must be in the language that is spoken." if cued else "Check that they belong together."
    message = f"The text (language: {language}) is not what is said in the audio. {cure}"
    return AlignmentError("transcript_mismatch", message, language=language)
