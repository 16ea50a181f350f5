"""The zip archives and XML that EPUB and DOCX are made of, read within limits."""

from __future__ import annotations

import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from html.entities import html5
from pathlib import Path
from typing import IO, Any

from lxml import etree

from syncline.errors import InputError

# An element of lxml, which has no types.
Element = Any
# In bytes: all that an archive may unpack to, all its XML, and one part of that.
MAX_UNPACKED, MAX_XML, MAX_PART = 8 << 30, 256 << 20, 64 << 20
# What is not sound or pictures seldom packs to less than this part of its size, and never a gigabyte of it.
MAX_RATIO, MAX_MEMBERS = 100, 50_000
_ENTITY = re.compile(rb"&(?!(?:amp|lt|gt|quot|apos);)([A-Za-z][A-Za-z0-9]{1,31};)")


class Archive:
    def __init__(self, file: zipfile.ZipFile, name: str) -> None:
        self.zip, self.name, self._read = file, name, 0
        members = file.infolist()
        unpacked, packed = (
            sum(getattr(each, size) for each in members) for size in ("file_size", "compress_size")
        )
        if len(members) > MAX_MEMBERS or unpacked > min(MAX_UNPACKED, MAX_XML + MAX_RATIO * packed):
            raise self._too_large(f"{unpacked >> 20:,} MB in {len(members):,} files")
        if any(each.flag_bits & 1 for each in members):
            raise encrypted(name)
        self._names = set(file.namelist())

    def __contains__(self, member: str) -> bool:
        return member in self._names

    def read(self, member: str) -> bytes:
        if member not in self:
            raise damaged(self.name, f"it lacks {member}")
        size = self.zip.getinfo(member).file_size
        self._read += size
        if size > MAX_PART or self._read > MAX_XML:
            raise self._too_large(f"{max(size, self._read) >> 20:,} MB of text")
        return self.zip.read(member)

    def xml(self, member: str) -> Element:
        return parse_xml(self.read(member), f"{self.name}, {member}")

    def _too_large(self, size: str) -> InputError:
        return InputError(
            "document_too_large", f"{self.name} unpacks to {size}, which is past the limit. Split it."
        )


@contextmanager
def open_archive(file: Path | IO[bytes], name: str) -> Iterator[Archive]:
    try:
        opened = zipfile.ZipFile(file)
    except zipfile.BadZipFile:
        raise damaged(name, "it is no zip archive") from None
    try:
        with opened:
            yield Archive(opened, name)
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
        raise damaged(name, str(error)) from None


def parse_xml(content: bytes, name: str) -> Element:
    """Nothing outside the content is opened, and libxml2 refuses entities that expand far."""

    def numeric(found: re.Match[bytes]) -> bytes:
        letters = html5.get(found[1].decode())
        return b"".join(b"&#%d;" % ord(each) for each in letters) if letters else found[0]

    # XHTML 1.1 has its entities in a DTD, which is not fetched.
    parser = etree.XMLParser(resolve_entities="internal", no_network=True)
    try:
        return etree.fromstring(_ENTITY.sub(numeric, content).lstrip(b" \t\r\n"), parser)
    except etree.XMLSyntaxError as error:
        raise damaged(name, error.msg) from None


def to_bytes(root: Element, doctype: str | None = None) -> bytes:
    return etree.tostring(root.getroottree(), encoding="utf-8", xml_declaration=True, doctype=doctype)


def local(element: Element) -> str:
    """Its name without the namespace. A comment has none."""
    return element.tag.rpartition("}")[2].lower() if isinstance(element.tag, str) else ""


def damaged(name: str, problem: str) -> InputError:
    problem = " ".join(problem.split())
    return InputError("malformed_file", f"{name} cannot be read: {problem}. Mend it, or export it again.")


def encrypted(name: str) -> InputError:
    return InputError(
        "encrypted_document", f"{name} is encrypted, by a password or DRM. Give a copy that is not."
    )
