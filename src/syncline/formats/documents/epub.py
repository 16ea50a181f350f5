"""EPUB 2 and 3: the package, and the text in the order of its spine."""

from __future__ import annotations

import posixpath
from pathlib import Path
from urllib.parse import quote, unquote

from syncline.files import sampled_digest
from syncline.formats.documents.archive import Archive, Element, damaged, encrypted, open_archive
from syncline.formats.documents.prose import blocks_of, lines_of
from syncline.result import Source
from syncline.transcript import Transcript

XHTML = "application/xhtml+xml"
# These only scramble fonts.
_OBFUSCATIONS = ("http://www.idpf.org/2008/embedding", "http://ns.adobe.com/pdf/enc#RC")


class Package:
    def __init__(self, archive: Archive) -> None:
        self.archive = archive
        if "META-INF/encryption.xml" in archive:
            methods = archive.xml("META-INF/encryption.xml").iter("{*}EncryptionMethod")
            if any(method.get("Algorithm") not in _OBFUSCATIONS for method in methods):
                raise encrypted(archive.name)
        rootfile = archive.xml("META-INF/container.xml").find(".//{*}rootfile")
        self.path: str = "" if rootfile is None else unquote(rootfile.get("full-path", ""))
        self.root = archive.xml(self.path)
        self.metadata, self.manifest, self.spine = (
            self.root.find(f"{{*}}{each}") for each in ("metadata", "manifest", "spine")
        )
        if self.metadata is None or self.manifest is None or self.spine is None:
            raise damaged(archive.name, f"{self.path} lacks its metadata, manifest or spine")

    @property
    def items(self) -> list[Element]:
        return self.manifest.findall("{*}item")

    def member(self, item: Element) -> str:
        return resolve(self.path, item.get("href", ""))

    def documents(self) -> list[Element]:
        """The items that are read, in order. The table of contents would only tempt the search."""
        by_id = {item.get("id"): item for item in self.items}
        items = dict.fromkeys(by_id.get(each.get("idref")) for each in self.spine.iterfind("{*}itemref"))
        return [
            item
            for item in items
            if item is not None
            and item.get("media-type") == XHTML
            and "nav" not in item.get("properties", "").split()
        ]

    def titles(self) -> dict[str, str]:
        """What the table of contents calls each document."""
        titles: dict[str, str] = {}
        for item in self.items:
            is_ncx = item.get("media-type") == "application/x-dtbncx+xml"
            if (is_ncx or "nav" in item.get("properties", "").split()) and self.member(item) in self.archive:
                root = self.archive.xml(self.member(item))
                for entry in root.iterfind(".//{*}navPoint" if is_ncx else ".//{*}nav//{*}a"):
                    label, link = (
                        (entry.find("{*}navLabel"), entry.find("{*}content")) if is_ncx else (entry, entry)
                    )
                    if label is not None and link is not None:
                        target = resolve(self.member(item), link.get("src") or link.get("href", ""))
                        titles.setdefault(target, " ".join("".join(label.itertext()).split()))
        return titles


def resolve(member: str, href: str) -> str:
    """The member that a link in another leads to."""
    return posixpath.normpath(posixpath.join(posixpath.dirname(member), unquote(href.partition("#")[0])))


def link(member: str, target: str) -> str:
    """From one member to another."""
    return quote(posixpath.relpath(f"/{target}", f"/{posixpath.dirname(member)}"))


def read(path: Path) -> Transcript:
    with open_archive(path, path.name) as archive:
        package = Package(archive)
        titles, members = package.titles(), map(package.member, package.documents())
        lines = [
            line
            for member in members
            for line in lines_of(blocks_of(archive.xml(member)), titles.get(member))
        ]
    # Many books keep the language that their editor's program began with, so it is detected.
    return Transcript(tuple(lines), Source("epub", sampled_digest(path) or "", str(path)))
