"""Word documents as the text: the body, and then its notes. Headers and footers are not read."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

from syncline.formats.documents.archive import Archive, Element, encrypted, local, open_archive
from syncline.transcript import Transcript, TranscriptLine

# Deleted and moved-away text, ruby readings, a drawing's second copy, field codes and formatting.
_UNREAD = frozenset(("del", "movefrom", "rt", "fallback", "instrtext", "ppr", "rpr", "p"))
_SIGNS = {"tab": " ", "br": "\n", "cr": "\n", "nobreakhyphen": "-"}
_HEADING = re.compile(r"(?i)heading [1-3]|title")
# Word wraps a document with a password in its older container.
_ENCRYPTED = b"\xd0\xcf\x11\xe0"


def read(path: Path) -> Transcript:
    with path.open("rb") as file:
        if file.read(4) == _ENCRYPTED:
            raise encrypted(path.name)
    with open_archive(path, path.name) as archive:
        styles = _styles(archive)
        parts = [
            "word/document.xml",
            *filter(archive.__contains__, ("word/footnotes.xml", "word/endnotes.xml")),
        ]
        return Transcript(tuple(line for part in parts for line in _lines(archive.xml(part), styles)))


def _styles(archive: Archive) -> dict[str | None, Element]:
    styles = archive.xml("word/styles.xml").iterfind("{*}style") if "word/styles.xml" in archive else ()
    return {_value(style, "styleId"): style for style in styles}


def _lines(root: Element, styles: dict[str | None, Element]) -> Iterator[TranscriptLine]:
    paragraphs = [
        each for each in root.iter("{*}p") if not any(local(up) == "fallback" for up in each.iterancestors())
    ]
    texts = ["".join(_text(paragraph)) for paragraph in paragraphs]
    # Where empty paragraphs part the text, the others are its lines.
    is_typed = 4 * sum(not text.strip() for text in texts) > len(texts)
    for paragraph, last, text in zip(paragraphs, ["", *texts], texts, strict=False):
        style = styles.get(_value(paragraph.find("{*}pPr/{*}pStyle")), paragraph)
        chapter = " ".join(text.split()) if _HEADING.fullmatch(_value(style.find("{*}name")) or "") else None
        indents = (
            _value(each.find("{*}pPr/{*}ind"), side)
            for each in (paragraph, style)
            for side in ("left", "start")
        )
        # A screenplay is known by its margins: ten characters to the inch, of 1,440 units.
        margin = " " * min(60, next((int(each) for each in indents if each and each.isdecimal()), 0) // 144)
        for number, row in enumerate(filter(str.strip, text.split("\n"))):
            goes_on = number > 0 or (is_typed and bool(last.strip()))
            yield TranscriptLine(
                margin + row.rstrip(), in_paragraph=goes_on, chapter=None if number else chapter
            )


def _text(element: Element) -> Iterator[str]:
    for child in element:
        name = local(child)
        if name == "t":
            yield child.text or ""
        elif name in _SIGNS:
            yield _SIGNS[name]
        elif name not in _UNREAD and child.find("{*}rPr/{*}vanish") is None:
            yield from _text(child)


def _value(element: Element | None, attribute: str = "val") -> str | None:
    pairs = () if element is None else element.items()
    return next((value for key, value in pairs if key.rpartition("}")[2] == attribute), None)
