"""Giving each sentence or word of a document an element with an id, with as little change as can be.

Places in the text are counted in characters that are no white space, which parsing and writing do not change.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import count, groupby, pairwise
from typing import NamedTuple

from lxml import etree

from syncline.formats.documents.archive import Element, local
from syncline.formats.documents.prose import BLOCKS, Block, Node

PREFIX = "syncline-"
# Stands for a piece of text while the tree is worked on.
_PIECE = "{urn:syncline}text"


class Fragment(NamedTuple):
    id: str
    start: int
    stop: int


def letters(text: str) -> str:
    return "".join(text.split())


def remove_marks(root: Element) -> None:
    """Those of an earlier read-along."""
    for span in list(root.iter("{*}span")):
        if span.get("id", "").startswith(f"{PREFIX}s"):
            span.tag = _PIECE
    etree.strip_tags(root, _PIECE)


def mark(root: Element, blocks: Sequence[Block], units: Sequence[range]) -> list[Fragment]:
    """One fragment for each unit, or several where it begins or ends inside an element such as <em>."""
    edges = sorted({edge for unit in units for edge in (unit.start, unit.stop)})
    extents: dict[Element, range] = {}
    pieces, position = [], 0
    for node in (node for block in blocks for node in block.nodes):
        for piece, extent in _cut(node, position, edges):
            pieces.append(piece)
            extents[piece], position = extent, extent.stop
            for parent in piece.iterancestors():
                extents[parent] = range(extents.get(parent, extent).start, extent.stop)
    starts, used = [extents[piece].start for piece in pieces], set(root.xpath("//@id"))
    numbers = (n for n in count(1) if f"{PREFIX}s{n}" not in used and f"{PREFIX}e{n}" not in used)
    fragments = []
    for unit in units:
        own = pieces[bisect_left(starts, unit.start) : bisect_left(starts, unit.stop)]
        widest = dict.fromkeys(_widest(piece, unit, extents) for piece in own)
        for _, group in groupby(list(widest), lambda element: element.getparent()):
            run = list(group)
            for siblings in [run] if all(map(_is_inline, run)) else ([each] for each in run):
                element = _enclosing(siblings, numbers)
                fragments.append(
                    Fragment(element.get("id"), extents[siblings[0]].start, extents[siblings[-1]].stop)
                )
    etree.strip_tags(root, _PIECE)
    return fragments


def _cut(node: Node, position: int, edges: Sequence[int]) -> Iterator[tuple[Element, range]]:
    """Put an element around each part of a node's text. The white space at a part's ends stays outside."""
    text, element = node.text, node.element
    places = [at for at, char in enumerate(text) if not char.isspace()]
    if not places:
        return
    inner = edges[bisect_right(edges, position) : bisect_left(edges, position + len(places))]
    setattr(element, "tail" if node.is_tail else "text", text[: places[0]] or None)
    last = element if node.is_tail else None
    for first, stop in pairwise([0, *(edge - position for edge in inner), len(places)]):
        piece, end = element.makeelement(_PIECE), places[stop - 1] + 1
        piece.text, piece.tail = (
            text[places[first] : end],
            text[end : places[stop] if stop < len(places) else None],
        )
        if last is None:
            element.insert(0, piece)
        else:
            # lxml would put it between the element and its tail.
            tail, last.tail = last.tail, None
            last.addnext(piece)
            last.tail = tail
        last = piece
        yield piece, range(position + first, position + stop)


def _widest(piece: Element, unit: range, extents: dict[Element, range]) -> Element:
    """The outermost element that holds nothing but text of this unit, short of a block that has no id."""
    while True:
        parent = piece.getparent()
        is_inside = unit.start <= extents[parent].start and extents[parent].stop <= unit.stop
        if not is_inside or not _is_inline(piece) or local(parent) == "body":
            return piece
        if not _is_inline(parent) and (
            extents[parent] != extents[piece] or not parent.get("id") or piece.get("id")
        ):
            return piece
        piece = parent


def _is_inline(element: Element) -> bool:
    return local(element) not in BLOCKS and not any(
        local(each) in BLOCKS - {"br"} for each in element.iterdescendants()
    )


def _enclosing(siblings: Sequence[Element], numbers: Iterator[int]) -> Element:
    first, last = siblings[0], siblings[-1]
    if first is last and first.tag != _PIECE:
        first.set("id", first.get("id") or f"{PREFIX}e{next(numbers)}")
        return first
    span = first.makeelement(
        first.getroottree().getroot().tag.removesuffix("html") + "span", id=f"{PREFIX}s{next(numbers)}"
    )
    members = [first]
    while members[-1] is not last:
        members.append(members[-1].getnext())
    first.addprevious(span)
    span.tail, last.tail = last.tail, None
    span.extend(members)
    return span
