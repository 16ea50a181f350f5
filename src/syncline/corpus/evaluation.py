"""Scoring alignments against references.

The two label sequences are matched by edit distance, without regard to case or punctuation. A word that one
side splits ("1906", "nineteen oh six") is compared as one span. A reference word or line that the result
lacks or leaves untimed counts as a second off, and misses every tolerance. Pronunciations differ, so a phone
with no counterpart is counted but not scored.

Boundary figures pool every start and end. Onset accuracy is mir_eval's `alignment.percentage_correct`: the
share of starts within a window, worked out for each file and then averaged.
"""

from __future__ import annotations

import math
import os
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from statistics import fmean, median
from typing import Any, get_args

from syncline.corpus.intervals import SUFFIXES, Interval, Tier, intervals_of, read_intervals
from syncline.errors import InputError
from syncline.result import Alignment

UNTIMED_ERROR = 1.0
TOLERANCES = (0.01, 0.025, 0.05, 0.1)
ONSET_WINDOW = 0.3


@dataclass(frozen=True, slots=True)
class Errors:
    """One file's absolute errors in seconds; infinite where the result has no time."""

    starts: tuple[float, ...]
    ends: tuple[float, ...]
    # Reference labels that the result lacks or leaves untimed.
    missing: int


@dataclass(frozen=True, slots=True)
class Evaluation:
    files: Mapping[str, Errors]

    @property
    def mean_error(self) -> float:
        return fmean(self._penalised())

    @property
    def median_error(self) -> float:
        return median(self._penalised())

    def within(self, tolerance: float) -> float:
        """The share of boundaries that are at most `tolerance` seconds off."""
        # Rounded to a nanosecond, or 0.31 - 0.3 would be more than 10 ms.
        return fmean(round(error, 9) <= tolerance for error in self._boundaries())

    def onset_accuracy(self, window: float = ONSET_WINDOW) -> float:
        return fmean(fmean(error <= window for error in file.starts) for file in self.files.values())

    def summary(
        self, tolerances: Sequence[float] = TOLERANCES, window: float = ONSET_WINDOW
    ) -> dict[str, Any]:
        return {
            "boundaries": len(self._boundaries()),
            "missing": sum(file.missing for file in self.files.values()),
            "mean_error": self.mean_error,
            "median_error": self.median_error,
            "within": {tolerance: self.within(tolerance) for tolerance in tolerances},
            "onset_accuracy": self.onset_accuracy(window),
        }

    def by_file(self) -> dict[str, Evaluation]:
        """Each file by itself, worst first."""
        parts = {name: Evaluation({name: errors}) for name, errors in self.files.items()}
        return dict(sorted(parts.items(), key=lambda part: -part[1].mean_error))

    def _boundaries(self) -> list[float]:
        return [error for file in self.files.values() for error in file.starts + file.ends]

    def _penalised(self) -> list[float]:
        return [UNTIMED_ERROR if math.isinf(error) else error for error in self._boundaries()]


def evaluate(
    result: Alignment | str | os.PathLike[str], reference: str | os.PathLike[str], *, tier: Tier = "words"
) -> Evaluation:
    """Score a result against a reference file, or a folder of results against a folder of references."""
    if tier not in get_args(Tier):
        raise InputError("bad_option", f"Unknown tier {tier!r}: use {', '.join(get_args(Tier))}.")
    reference = Path(reference)
    if isinstance(result, Alignment):
        return Evaluation({reference.name: _score(intervals_of(result, tier), reference, tier)})
    return Evaluation(
        {
            name: _score(read_intervals(found, tier) if found else [], wanted, tier)
            for name, found, wanted in _pair_files(Path(result), reference, tier)
        }
    )


def compare(result: Sequence[Interval], reference: Sequence[Interval], tier: Tier = "words") -> Errors:
    speakers = {interval.speaker for interval in reference}
    if len(speakers) > 1 and speakers == {interval.speaker for interval in result}:
        # Overlapping speakers have no common order.
        result, reference = (
            sorted(side, key=lambda each: each.speaker or "") for side in (result, reference)
        )
    starts, ends, missing = [], [], 0
    for wanted, found in _pair_intervals(result, reference, tier):
        if wanted.start is None:
            continue
        missing += found is None or found.start is None
        if found is None and tier == "phones":
            continue
        starts.append(_distance(found.start if found else None, wanted.start))
        if wanted.end is not None:
            ends.append(_distance(found.end if found else None, wanted.end))
    return Errors(tuple(starts), tuple(ends), missing)


def comparable(label: str) -> str:
    """A label without case or punctuation."""
    folded = unicodedata.normalize("NFKC", label).casefold()
    return "".join(char for char in folded if unicodedata.category(char)[0] in "LMN") or folded


def match_labels(first: Sequence[str], second: Sequence[str]) -> Iterator[tuple[bool, range, range]]:
    """Stretches of the two sequences that are alike (True) or not, by least edit distance."""
    from rapidfuzz.distance import Levenshtein

    # The hint keeps the search near the diagonal, so a book costs little more than reading it.
    steps = Levenshtein.opcodes(first, second, score_hint=64)
    for alike, group in groupby(steps, key=lambda step: step.tag == "equal"):
        run = list(group)
        yield alike, range(run[0].src_start, run[-1].src_end), range(run[0].dest_start, run[-1].dest_end)


def _labels(intervals: Sequence[Interval], tier: Tier) -> list[str]:
    if tier == "phones":
        return [interval.text.rstrip("012").casefold() for interval in intervals]
    return [comparable(interval.text) for interval in intervals]


def _pair_intervals(
    result: Sequence[Interval], reference: Sequence[Interval], tier: Tier
) -> Iterator[tuple[Interval, Interval | None]]:
    for _, here, there in match_labels(_labels(reference, tier), _labels(result, tier)):
        wanted, found = reference[here.start : here.stop], result[there.start : there.stop]
        if len(wanted) == len(found):
            yield from zip(wanted, found, strict=True)
        elif tier != "phones" and min(len(wanted), len(found)) == 1:
            yield _joined(wanted), _joined(found)
        else:
            yield from ((interval, None) for interval in wanted)


def _joined(intervals: Sequence[Interval]) -> Interval:
    timed = [interval for interval in intervals if interval.start is not None] or intervals
    return Interval(timed[0].start, timed[-1].end, "")


def _distance(found: float | None, wanted: float) -> float:
    return math.inf if found is None else abs(found - wanted)


def _score(result: Sequence[Interval], path: Path, tier: Tier) -> Errors:
    reference = read_intervals(path, tier)
    if all(interval.start is None for interval in reference):
        raise InputError("bad_reference", f"{path} has no timed {tier}: give another reference or tier.")
    matches = match_labels(_labels(reference, tier), _labels(result, tier))
    if result and not any(alike for alike, _, _ in matches):
        raise InputError(
            "reference_mismatch",
            f"{path} has no {tier} in common with its result: check the pair and the tier.",
        )
    errors = compare(result, reference, tier)
    if not errors.starts:
        raise InputError(
            "reference_mismatch", f"The result for {path} has no {tier}: align it, or change tier."
        )
    return errors


def _pair_files(result: Path, reference: Path, tier: Tier) -> list[tuple[str, Path | None, Path]]:
    for path in (result, reference):
        if not path.exists():
            raise InputError("missing_file", f"{path} does not exist: check the path.")
    if result.is_dir() != reference.is_dir():
        raise InputError("bad_reference", "Give two files, or two folders: the results, then the references.")
    if not result.is_dir():
        return [(reference.name, result, reference)]
    results, references = _by_name(result, tier), _by_name(reference, tier)
    if not results.keys() & references.keys():
        raise InputError(
            "reference_mismatch",
            f"No .json, .TextGrid or .tsv file in {result} has a reference of the same name in {reference}.",
        )
    return [(name, results.get(name), path) for name, path in sorted(references.items())]


def _by_name(folder: Path, tier: Tier) -> dict[str, Path]:
    """Files by relative path without extension. `talk.words.tsv` is `talk`, for the words tier alone."""
    named: dict[str, Path] = {}
    paths = [path for path in folder.rglob("[!.]*") if path.suffix.lower() in SUFFIXES and path.is_file()]
    for path in sorted(paths, key=lambda path: SUFFIXES.index(path.suffix.lower())):
        name = path.relative_to(folder).with_suffix("")
        if name.suffix == f".{tier}":
            named[name.with_suffix("").as_posix()] = path
        elif name.suffix[1:] not in get_args(Tier):
            named.setdefault(name.as_posix(), path)
    return named
