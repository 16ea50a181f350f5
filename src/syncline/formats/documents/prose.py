"""The text of an HTML or XHTML document that a narrator would read, and where in the tree it stands."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from syncline.formats.documents.archive import Element, local
from syncline.transcript import TranscriptLine

EPUB_TYPE = "{http://www.idpf.org/2007/ops}type"
BLOCKS = frozenset(re.split(r"\s+", """address article aside blockquote body br caption center dd details div
    dl dt figcaption figure footer h1 h2 h3 h4 h5 h6 header hgroup hr li main ol p pre section summary table
    tbody td tfoot th thead tr ul"""))  # fmt: skip
_UNREAD = frozenset(re.split(r"\s+", """audio button canvas head iframe math nav noscript object rp rt rtc
    script select style svg switch template textarea trigger video"""))  # fmt: skip
_UNREAD_KIND = re.compile(
    r"pagebreak|noteref|backlink|referrer|page-?(?:num|no\b)|fnanchor|linenum", re.IGNORECASE
)
_NOTE_MARK = re.compile(r"\s*[\[(]?(?:\d{1,4}|[a-z]|[*†‡§¶↩\ufe0e]{1,3})[\])]?\.?\s*")
_HIDDEN = re.compile(r"display\s*:\s*none")


class Node(NamedTuple):
    """An element's text, or the text that follows it."""

    element: Element
    is_tail: bool

    @property
    def text(self) -> str:
        return (self.element.tail if self.is_tail else self.element.text) or ""


@dataclass
class Block:
    nodes: list[Node] = field(default_factory=list)
    is_heading: bool = False
    # Only a line break parts it from the block before.
    goes_on: bool = False
    is_verbatim: bool = False

    @property
    def text(self) -> str:
        return "".join(node.text for node in self.nodes)


def blocks_of(root: Element) -> list[Block]:
    """Runs of text with no block's edge in them, in the document's order."""
    blocks, stack = [Block()], [(root, False, Block())]
    while stack:
        element, is_done, outer = stack.pop()
        name = local(element)
        if is_done:
            if name in BLOCKS:
                blocks.append(Block([], outer.is_heading, name == "br", outer.is_verbatim))
            blocks[-1].nodes += [Node(element, True)] if element.tail and element is not root else []
            continue
        stack.append((element, True, outer))
        if _is_unread(element, name):
            continue
        inner = Block(
            [], outer.is_heading or name in ("h1", "h2", "h3"), False, outer.is_verbatim or name == "pre"
        )
        if name in BLOCKS:
            blocks.append(Block([], inner.is_heading, False, inner.is_verbatim))
        blocks[-1].nodes += [Node(element, False)] if element.text else []
        stack += [(child, False, inner) for child in reversed(element)]
    return [block for block in blocks if block.text.strip()]


def _is_unread(element: Element, name: str) -> bool:
    if not name or name in _UNREAD:
        return True
    if not element.attrib:
        return False
    kinds = " ".join(element.get(key, "") for key in (EPUB_TYPE, "epub:type", "role", "class"))
    # A whole paragraph may have a class that says to break the page.
    if _UNREAD_KIND.search(kinds) and len("".join(element.itertext()).strip()) < 20:
        return True
    if element.get("hidden") is not None or _HIDDEN.search(element.get("style", "")):
        return True
    is_link = name == "a" and "#" in element.get("href", "")
    if not (is_link and _NOTE_MARK.fullmatch(text := "".join(element.itertext()))):
        return False
    return not text.strip().isalnum() or "sup" in map(local, (element.getparent(), *element))


def lines_of(blocks: list[Block], title: str | None = None) -> Iterator[TranscriptLine]:
    """A line for each block. A heading begins a chapter, and so does the first line if there is a `title`."""
    texts = [" ".join(block.text.split()) for block in blocks]
    for at, (block, text) in enumerate(zip(blocks, texts, strict=True)):
        chapter = None
        if block.is_heading and not (at and blocks[at - 1].is_heading):
            stop = next(
                (later for later in range(at, len(blocks)) if not blocks[later].is_heading), len(blocks)
            )
            chapter = " ".join(texts[at : min(stop, at + 3)])
        # A screenplay on a web page keeps its layout.
        rows = block.text.splitlines() if block.is_verbatim else [text]
        for number, (last, row) in enumerate(zip(["", *rows], rows, strict=False)):
            if row.strip():
                named = chapter or (None if at or number else title)
                yield TranscriptLine(
                    row.rstrip(), in_paragraph=block.goes_on or bool(last.strip()), chapter=named
                )
