"""A simple EPUB 3 from a result's own lines, for a text that was no book."""

from __future__ import annotations

import html
import io
import re
import uuid
import zipfile
from itertools import pairwise
from pathlib import Path

from syncline.formats.documents.upgrade import contents, page
from syncline.formats.subtitles.pieces import deliberate_ends
from syncline.formats.subtitles.ttml import NOT_IN_XML
from syncline.result import Alignment, Line
from syncline.text.markdown import markup_in, without

# Reading systems are slow on a document of many more lines.
_MOST_LINES = 1000
_CONTAINER = """<?xml version="1.0" encoding="utf-8"?>
<container version="1.0" xmlns="urn:oasis:names:tc:opendocument:xmlns:container"><rootfiles>
<rootfile full-path="EPUB/package.opf" media-type="application/oebps-package+xml"/>
</rootfiles></container>
"""
_PACKAGE = """<?xml version="1.0" encoding="utf-8"?>
<package xmlns="http://www.idpf.org/2007/opf" version="3.0" unique-identifier="id">
<metadata xmlns:dc="http://purl.org/dc/elements/1.1/">
<dc:identifier id="id">urn:uuid:{id}</dc:identifier>
<dc:title>{title}</dc:title>
<dc:language>{language}</dc:language>
</metadata>
<manifest>
<item id="nav" href="nav.xhtml" media-type="application/xhtml+xml" properties="nav"/>
{items}</manifest>
<spine>{spine}</spine>
</package>
"""


def new_book(alignment: Alignment) -> io.BytesIO:
    lines, ends = alignment.lines, deliberate_ends(alignment.lines)
    title = NOT_IN_XML.sub("", Path(alignment.audio_path or "").stem).strip() or "Read along"
    language = re.sub("[^a-z]", "", alignment.language or "") or "und"
    firsts = [0]
    for at, line in enumerate(lines[1:], 1):
        firsts += [at] * bool(line.chapter or (at - firsts[-1] >= _MOST_LINES and ends[at - 1]))
    buffer, entries = io.BytesIO(), []
    with zipfile.ZipFile(buffer, "w") as book:
        for number, (first, stop) in enumerate(pairwise([*firsts, len(lines)]), 1):
            name = NOT_IN_XML.sub("", lines[first].chapter or "") or (
                title if number == 1 else f"{title} {number}"
            )
            body = _paragraphs(lines[first:stop], ends[first:stop])
            book.writestr(f"EPUB/text{number}.xhtml", page(name, body, language))
            entries.append((f"text{number}.xhtml", name, ""))
        numbers = range(1, len(firsts) + 1)
        package = _PACKAGE.format(
            id=uuid.uuid5(uuid.NAMESPACE_OID, ascii([line.text for line in lines])),
            title=html.escape(title),
            language=language,
            items="".join(
                f'<item id="t{n}" href="text{n}.xhtml" media-type="application/xhtml+xml"/>\n'
                for n in numbers
            ),
            spine="".join(f'<itemref idref="t{n}"/>' for n in numbers),
        )
        book.writestr("META-INF/container.xml", _CONTAINER)
        book.writestr("EPUB/package.opf", package)
        book.writestr("EPUB/nav.xhtml", contents(entries))
    return buffer


def _paragraphs(lines: tuple[Line, ...], ends: list[bool]) -> str:
    parts, rows = [], []
    for at, (line, is_end) in enumerate(zip(lines, ends, strict=True)):
        rows.append(
            html.escape(
                NOT_IN_XML.sub("", without(line.text, 0, len(line.text), markup_in(line.text))).strip()
            )
        )
        is_heading = not at and line.chapter is not None and line.text.strip() in line.chapter
        if is_end or is_heading or at + 1 == len(lines):
            tag = "h1" if is_heading else "p"
            parts.append(f'<{tag} dir="auto">{" ".join(rows)}</{tag}>\n')
            rows.clear()
    return "".join(parts)
