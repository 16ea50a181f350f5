"""Telling the caller how much of a result is not plainly aligned."""

from __future__ import annotations

import warnings

from syncline.errors import SynclineWarning
from syncline.result import Alignment


def warn_about_leftovers(alignment: Alignment) -> None:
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
    if parts:
        warnings.warn("; ".join(parts) + ".", SynclineWarning, stacklevel=3)
