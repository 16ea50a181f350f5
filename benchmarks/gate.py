"""A quick check that accuracy on real recordings has not fallen. Exits with 1 if it has.

python -m benchmarks.gate DATA [--quick]
"""

from __future__ import annotations

import os
import sys
import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path
from statistics import fmean

from benchmarks.data import read_set
from benchmarks.measures import judge_gaps, judge_lines, judge_turns
from benchmarks.systems import Syncline
from syncline.corpus.evaluation import Evaluation, compare
from syncline.corpus.intervals import intervals_of
from syncline.errors import SynclineWarning


def _words(data: Path, name: str, lyrics: bool = False) -> Evaluation:
    items = read_set(data, name)
    pairs = zip(items, Syncline().align(items, lyrics=lyrics), strict=True)
    return Evaluation(
        {item.name: compare(intervals_of(result), item.reference("words")) for item, result in pairs}
    )


def _lines(data: Path, name: str, every: int = 1) -> dict[str, float]:
    items = read_set(data, name)[::every]
    verdicts: dict[str, list[bool]] = {}
    for item, result in zip(items, Syncline().align(items), strict=True):
        values = judge_lines(result, item.reference("lines"))
        if item.beside("gaps.tsv").exists():
            values += judge_gaps(result.gaps, item.reference("gaps"))
        for figure, found in zip(("placed", "flagged", "gaps found", "gaps real"), values, strict=False):
            verdicts.setdefault(figure, []).extend(found)
    return {figure: 100 * fmean(found) for figure, found in verdicts.items() if found}


def _turns(data: Path, name: str) -> dict[str, float]:
    items = read_set(data, name)
    pairs = zip(items, Syncline().align(items), strict=True)
    verdicts = [each for item, result in pairs for each in judge_turns(result, item.reference("lines"))]
    return {"placed": 100 * fmean(verdicts)}


MEASURES: dict[str, Callable[[Path], dict[str, float]]] = {
    "speech-clean": lambda data: {"ms": 1000 * _words(data, "speech-clean").mean_error},
    "speech-noisy": lambda data: {"ms": 1000 * _words(data, "speech-noisy").mean_error},
    "languages": lambda data: _lines(data, "languages", 3),
    "mismatch": lambda data: _lines(data, "mismatch"),
    "talk-room": lambda data: _turns(data, "talk-room"),
    "films": lambda data: _turns(data, "films"),
    "songs-en": lambda data: {"onsets": 100 * _words(data, "songs-en", lyrics=True).onset_accuracy()},
}
# The most milliseconds, or else the least percentage, with nothing downloaded. Each leaves a little room for
# another processor's rounding.
LIMITS = {
    "speech-clean": {"ms": 14.3},
    "speech-noisy": {"ms": 22},
    "languages": {"placed": 99.5},
    "mismatch": {"placed": 99.5, "flagged": 99, "gaps found": 100, "gaps real": 90},
    "talk-room": {"placed": 89},
    "films": {"placed": 99.7},
    "songs-en": {"onsets": 97.6},
}


def passes(data: Path, limits: dict[str, dict[str, float]]) -> bool:
    verdicts = []
    for name, wanted in limits.items():
        found = MEASURES[name](data)
        for figure, limit in wanted.items():
            verdicts.append(found[figure] <= limit if figure == "ms" else found[figure] >= limit)
            mark = "" if verdicts[-1] else "WORSE"
            print(f"{name:14}{figure:11}{found[figure]:6.1f}  limit {limit:5}  {mark}")
    return all(verdicts)


def main(data: Path, quick: bool) -> int:
    warnings.simplefilter("ignore", SynclineWarning)
    with tempfile.TemporaryDirectory() as empty:
        os.environ["SYNCLINE_HOME"] = empty
        return int(not passes(data, dict(list(LIMITS.items())[: 1 if quick else None])))


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), "--quick" in sys.argv))
