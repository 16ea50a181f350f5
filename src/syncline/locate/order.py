"""The order in which a text's sections are read."""

from __future__ import annotations

from bisect import bisect_left, insort
from collections.abc import Sequence
from itertools import pairwise

# A section may begin this many words before its chain, and has at least this many of its own.
_LEAD, _FEWEST = 150, 8


def reading_order(chains: Sequence[range], count: int) -> list[int] | None:
    """The positions of all `count` words, as they are read; None if that is the text's own order.

    `chains` are the words that were heard, in the order of the audio. Where exactly two sections part is left
    to the search, so the words between them come twice: after the one and before the other.
    """
    sections = _without_overlaps(chains)
    if all(one.start < other.start for one, other in pairwise(sections)):
        return None
    by_text = sorted(sections, key=lambda section: section.start)
    stops = dict(zip(by_text, [section.start for section in by_text[1:]] + [count], strict=True))
    starts = {by_text[0]: 0} | {b: max(a.stop, b.start - _LEAD) for a, b in pairwise(by_text)}
    order: list[int] = []
    for section in sections:
        goes_on = order and order[-1] + 1 == section.start
        order += range(section.start if goes_on else starts[section], stops[section])
    return order


def _without_overlaps(chains: Sequence[range]) -> list[range]:
    """Text that is read twice goes to the longer chain, which has more around it to show that it belongs."""
    taken: list[tuple[int, int]] = []
    kept = {}
    for number in sorted(range(len(chains)), key=lambda number: -len(chains[number])):
        chain = chains[number]
        near = taken[max(0, bisect_left(taken, (chain.start,)) - 1) : bisect_left(taken, (chain.stop,))]
        edges = [
            chain.start,
            *(min(max(edge, chain.start), chain.stop) for each in near for edge in each),
            chain.stop,
        ]
        free = max(map(range, edges[::2], edges[1::2]), key=len)
        if len(free) >= _FEWEST:
            kept[number] = free
            insort(taken, (free.start, free.stop))
    return [kept[number] for number in sorted(kept)]
