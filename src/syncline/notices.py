"""Notices: those that sum up a result, and raising any as Python warnings where the caller is reached."""

from __future__ import annotations

import warnings
from collections.abc import Iterable

from syncline.errors import SynclineWarning
from syncline.result import Alignment, Notice


def warn_of(notices: Iterable[Notice]) -> None:
    """For public functions alone: the warning points at their caller."""
    for notice in notices:
        warnings.warn(notice.message, SynclineWarning, stacklevel=3)


def leftovers(alignment: Alignment) -> tuple[Notice, ...]:
    """How much of a result is not plainly aligned."""
    statuses = [word.status for word in alignment.words if not word.note]
    parts = []
    if unspoken := statuses.count("unspoken"):
        parts.append(f"{unspoken} of {len(statuses)} words were not heard and have no times")
    if estimated := statuses.count("estimated"):
        parts.append(f"{estimated} of {len(statuses)} words have estimated times")
    if alignment.gaps:
        parts.append(
            f"{sum(gap.end - gap.start for gap in alignment.gaps):.1f} s of speech is not in the text"
        )
    return (Notice("partly_aligned", "; ".join(parts) + "."),) if parts else ()
