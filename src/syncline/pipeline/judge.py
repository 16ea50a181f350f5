"""Judging what was found: what needs another attempt, and whether the text belongs to the audio at all."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from math import log
from statistics import fmean

import numpy as np

from syncline.errors import AlignmentError
from syncline.locate.cues import TOLERANCE, Sighting
from syncline.locate.passages import Passage
from syncline.pipeline.merging import joined
from syncline.pipeline.profiles import Profile
from syncline.pipeline.timings import Found, Timing, Timings, mean_confidence
from syncline.pipeline.voices import Spelt, Voice
from syncline.result import Span
from syncline.search.graph import frames_needed


def doubtful_passages(voice: Voice, found: Found, profile: Profile) -> list[Passage]:
    """Each run of doubtful words, left-out words and gaps, with a few sure words on either side."""
    timings, whole = found.timings, found.passage
    doubts = np.array(
        [
            timing.doubt if timing else not token.note
            for token, timing in zip(voice.tokens, timings, strict=True)
        ],
        float,
    )
    timed = np.flatnonzero([timing is not None for timing in timings])
    starts, ends = np.array([(each.start, each.end) for each in timings if each]).reshape(-1, 2).T
    is_doubtful = np.convolve(doubts, np.ones(3))[1:-1] >= profile.doubt
    is_doubtful[[word for word, each in enumerate(timings) if not (each or voice.tokens[word].note)]] = True
    for passage in found.masked:
        is_doubtful[passage.first : passage.last] = True
    # Place `i` lies between the timed words `i - 1` and `i`. One with doubt near it is no place to cut.
    marks = np.zeros(len(timed) + 1, bool)
    words = np.flatnonzero(is_doubtful)
    for side in ("left", "right"):
        marks[np.searchsorted(timed, words, side)] = True
    marks[np.searchsorted(starts, [gap.start for gap in found.gaps])] = True
    reach = profile.sure_words - 1
    marks = np.convolve(marks, np.ones(2 * reach + 1))[reach : reach + len(marks)] > 0
    passages = []
    for first, stop in np.flatnonzero(np.diff(marks, prepend=False, append=False)).reshape(-1, 2).tolist():
        # The places [first, stop) are marked, so the words first - 1 to stop - 1 are heard again.
        passage = whole
        if first > 1:
            start = max((ends[first - 2] + starts[first - 1]) / 2, starts[first - 1] - profile.sure_margin)
            passage = passage._replace(first=int(timed[first - 1]), start=float(start))
        if stop < len(timed):
            end = min((ends[stop - 1] + starts[stop]) / 2, ends[stop - 1] + profile.sure_margin)
            passage = passage._replace(last=int(timed[stop - 1]) + 1, end=float(end))
        # Minutes of speech with no text to spare are a gap for any model.
        if passage.seconds < max(profile.sampled_from, 5 * len(passage.words)):
            passages.append(passage)
    return passages


def belongs(voice: Voice, found: Found, profile: Profile) -> bool:
    timings = [found.timings[word] for word in voice.spoken(found.passage.words)]
    if not any(found.timings):
        return False
    known = [timing for timing in timings if not (timing and timing.estimated)]
    if not known:
        return True
    if not profile.is_talk:
        return _is_sung(known, found.gaps, profile)
    if found.masked and len(known) <= profile.few_words:
        # Somewhere in a din, a word or two will always half fit.
        return all(timing and timing.trusted for timing in known)
    # Each sound that fits well speaks for the text. Some will by chance: the more, the more words there are
    # to choose from and places to put them.
    # Noise spoils a word or two of any text. A long one has enough others.
    is_excused = found.masked and len(known) < profile.matching_run
    neutral = profile.neutral_in_noise if is_excused else profile.neutral
    evidence = sum(timing.units * (timing.support - neutral) for timing in known if timing)
    seconds = found.passage.seconds
    choices = min(len(known), 5 * seconds) * min(seconds, 30 + 3 * len(known))
    share = fmean(map(bool, known))
    needed = (
        profile.by_chance * choices**0.5 + profile.if_none_timed * (1 - share) + profile.if_all_timed * share
    )
    # Words of a sound or two give chance less to work with.
    needed *= (
        1 - share + share * min(1, fmean(timing.units for timing in known if timing) / 3.5) if share else 1
    )
    if evidence > max(needed, -0.1 * len(known)):
        return True
    trusted, run = [bool(timing and timing.trusted) for timing in known], profile.matching_run
    return any(sum(trusted[first : first + run]) >= 0.85 * run for first in range(0, len(trusted), 5))


def _is_sung(timings: Timings, gaps: Sequence[Span], profile: Profile) -> bool:
    """Any words half fit a song: the better, the fewer they are and the more of both is passed over."""
    if not (heard := list(filter(None, timings))):
        return False
    units, seconds = sum(each.units for each in heard), sum(each.end - each.start for each in heard)
    agreement = len(heard) / len(timings) * seconds / (seconds + sum(gap.end - gap.start for gap in gaps))
    needed = profile.any_lyrics + profile.if_chosen * (1 - agreement) + profile.if_short / units**0.5
    return mean_support(heard) > needed


def mean_support(timings: Sequence[Timing | None]) -> float:
    """Over the sounds of the words that were heard."""
    heard = [timing for timing in timings if timing and not timing.estimated]
    return fmean([each.support for each in heard], [each.units for each in heard]) if heard else 0.0


def without_chance_fits(found: Found, profile: Profile) -> Found:
    """A few words will fit any speech that the text lacks, if there are many words or places to choose from.

    So a run of them among left-out words, or in the middle of such speech, must prove itself.
    """
    timed = [word for word, timing in enumerate(found.timings) if timing]
    apart = np.diff([-1, *timed, len(found.timings)]) - 1
    spans = np.array([(each.start, each.end) for each in found.timings if each]).reshape(-1, 2)
    # The seconds of a gap that runs into each timed word, and that go on from the one before.
    leading, trailing = np.zeros((2, len(timed) + 1))
    for gap in found.gaps:
        at, seconds = int(np.searchsorted(spans[:, 0], gap.start)), gap.end - gap.start
        leading[at] += seconds * (at < len(timed) and spans[at, 0] - gap.end < profile.touching)
        trailing[at] += seconds * (at > 0 and gap.start - spans[at - 1, 1] < profile.touching)
    is_cut = (apart >= profile.island_apart) | (np.maximum(leading, trailing) > profile.stranded)
    cuts = sorted({0, len(timed), *np.flatnonzero(is_cut).tolist()})
    timings, gaps = list(found.timings), list(found.gaps)
    for first, stop in pairwise(cuts) if len(cuts) > 2 else ():
        own = [timing for word in timed[first:stop] if (timing := timings[word])]
        evidence = sum(timing.units * (timing.support - profile.neutral) for timing in own)
        words, beside = (apart[first], apart[stop]), (leading[first], trailing[stop])
        choices = sum(words) * (min(words) > 0 and max(words) >= profile.island_apart)
        choices += 5 * sum(beside) * (min(beside) > profile.stranded and max(words) > 0)
        if choices and len(own) < profile.matching_run and evidence < log(choices):
            gaps += [Span(timing.start, timing.end) for timing in own]
            timings[timed[first] : timed[stop - 1] + 1] = [None] * (timed[stop - 1] + 1 - timed[first])
    if len(gaps) == len(found.gaps):
        return found
    return replace(
        found, timings=timings, gaps=joined(sorted(gaps, key=lambda gap: gap.start), profile.stranded)
    )


def may_belong(samples: Sequence[Found], profile: Profile) -> bool:
    """False only if there is plenty of clear speech in the samples, and none of them fits its words."""
    seconds = [_seconds(sample.timings, sample.gaps) for sample in samples if not sample.masked]
    return (
        any(sample.pathless for sample in samples)
        or any(heard > profile.matching_share * speech for heard, speech in seconds)
        or sum(speech for _, speech in seconds) < profile.sampled_speech
    )


def _seconds(timings: Sequence[Timing | None], gaps: Sequence[Span]) -> tuple[float, float]:
    """Of confident words, and of all the speech."""
    heard = sum(timing.end - timing.start for timing in timings if timing and timing.trusted)
    return heard, sum(each.end - each.start for each in [*gaps, *timings] if each)


def sightings(voice: Voice, found: Found, profile: Profile) -> list[Sighting]:
    """The cued lines that were clearly heard."""
    rows = []
    for line, words in voice.words_of.items():
        timings = [found.timings[word] for word in voice.spoken(words)]
        clear = sum(bool(timing and timing.support >= profile.sighted) for timing in timings)
        if (cue := voice.lines[line].cue) and timings and clear >= 0.6 * len(timings):
            rows.append((line, cue.start, next(timing.start for timing in timings if timing)))
    return rows


def strays(voice: Voice, cued: Found, free: Found, profile: Profile) -> list[range]:
    """The lines that the free search heard clearly better than the search within cues, or that a cue cut."""
    lines = []
    for words in voice.words_of.values():
        within, without = ([found.timings[word] for word in voice.spoken(words)] for found in (cued, free))
        margin = 0.0 if _is_cut_short(within, without, profile) else profile.clearly_better
        if without and mean_confidence(without) >= max(profile.unsure, mean_confidence(within) + margin):
            lines.append(words)
    return lines


def _is_cut_short(part: Sequence[Timing | None], whole: Sequence[Timing | None], profile: Profile) -> bool:
    inner, outer = ([timing for timing in timings if timing] for timings in (part, whole))
    if not inner or not outer or inner[-1].end <= outer[0].start or outer[-1].end <= inner[0].start:
        return False
    # A line that is longer for a long pause inside it was pieced together from two repeats.
    if any(right.start - left.end > TOLERANCE for left, right in pairwise(outer)):
        return False
    return max(inner[0].start - outer[0].start, outer[-1].end - inner[-1].end) > profile.cut_short


def no_path(spelt: Spelt, seconds: float) -> AlignmentError:
    topology = spelt.attempt.model.topology
    needed = max(0, int(frames_needed(spelt.slots[:-1], topology)[-1]) - (topology.separator is not None))
    frames = round(seconds * spelt.attempt.model.frame_rate)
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


def mismatch(language: str, has_cues: bool) -> AlignmentError:
    cure = ", and its cues do not clearly follow the speech" * has_cues
    cause = f"The text (language: {language}) is not what is said in the audio{cure}"
    message = f"{cause}. Check that they belong together."
    return AlignmentError("transcript_mismatch", message, language=language)
