"""Lines that are clearly heard away from their cues."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

from syncline.passages.cues import TOLERANCE
from syncline.passages.job import Job
from syncline.passages.lines import rooms, words_by_line
from syncline.passages.polish import confined
from syncline.passages.timing import UNSURE, Found, Timing, mean_confidence

# A line leaves its cue for a place where its words' mean confidence is higher by this much.
_CLEARLY_BETTER = 0.2
# Seconds that a line must lose at either end to count as cut short by its cue.
_CUT_SHORT = 0.15


def heard_better(job: Job, cued: Found, free: Found) -> list[range]:
    """The lines that the free search heard clearly better than the search within cues, or that a cue cut."""
    lines = []
    for words in words_by_line(job).values():
        spoken = [word for word in words if not job.tokens[word].note]
        within, without = ([found.timings[word] for word in spoken] for found in (cued, free))
        margin = 0.0 if _is_cut_short(within, without) else _CLEARLY_BETTER
        if mean_confidence(without) >= max(UNSURE, mean_confidence(within) + margin) and spoken:
            lines.append(words)
    return lines


def _is_cut_short(part: Sequence[Timing | None], whole: Sequence[Timing | None]) -> bool:
    inner, outer = ([timing for timing in timings if timing] for timings in (part, whole))
    if not inner or not outer or inner[-1].end <= outer[0].start or outer[-1].end <= inner[0].start:
        return False
    # A line that is longer for a long pause inside it was pieced together from two repeats.
    if any(right.start - left.end > TOLERANCE for left, right in pairwise(outer)):
        return False
    return max(inner[0].start - outer[0].start, outer[-1].end - inner[-1].end) > _CUT_SHORT


def best_of(job: Job, cued: Found, free: Found) -> Found:
    timings, strays = list(cued.timings), heard_better(job, cued, free)
    for word in (word for words in strays for word in words):
        timings[word] = None
    for words, room in rooms(job, timings, strays):
        for found in (free, cued):
            own = [(timing := found.timings[word]) and confined(timing, room) for word in words]
            if all(new or not found.timings[word] for word, new in zip(words, own, strict=True)):
                timings[words.start : words.stop] = own
                break
    return Found(timings, cued.gaps)
