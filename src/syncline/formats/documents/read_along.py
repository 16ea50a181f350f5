"""A read-along book: an EPUB 3 with Media Overlays."""

from __future__ import annotations

import html
import posixpath
import shutil
import zipfile
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import IO, NamedTuple

from syncline.errors import InputError
from syncline.files import sampled_digest
from syncline.formats.clock import format_clock
from syncline.formats.documents import fragments, upgrade
from syncline.formats.documents.archive import Element, open_archive, to_bytes
from syncline.formats.documents.epub import XHTML, Package, link, resolve
from syncline.formats.documents.fragments import PREFIX, letters
from syncline.formats.documents.narration import Clip, Track, clips_of, tracks_of, write_track
from syncline.formats.documents.new_book import new_book
from syncline.formats.documents.prose import blocks_of
from syncline.formats.table import Output, Target
from syncline.result import Alignment, Span

ACTIVE = "-epub-media-overlay-active"
_STYLE = ".{name} {{ background-color: #ffe98a; color: #000; }}\n"
_SMIL = "application/smil+xml"


class _Said(NamedTuple):
    """The timed words, by where their letters begin in the whole book."""

    places: list[int]
    spans: list[Span]

    def during(self, start: int, stop: int) -> Span | None:
        spans = self.spans[bisect_left(self.places, start) : bisect_left(self.places, stop)]
        return Span(min(span.start for span in spans), max(span.end for span in spans)) if spans else None


def write(alignment: Alignment, target: Target) -> Output:
    source = alignment.source if alignment.source and alignment.source.format == "epub" else None
    book = Path(source.path or "") if source else None
    if source and book and not (book.is_file() and sampled_digest(book) == source.content):
        raise InputError(
            "missing_file", f"{book} is not the book that was aligned. Put that back, or align again."
        )
    by_word = target.cues.layout == "words"
    return Output(b"", stream=partial(_write, alignment, book, tracks_of(alignment), by_word))


def _write(
    alignment: Alignment, book: Path | None, tracks: Sequence[Track], by_word: bool, file: IO[bytes]
) -> None:
    with open_archive(book or new_book(alignment), book.name if book else "The book") as archive:
        package = Package(archive)
        changed, dropped = _with_overlays(package, alignment, tracks, by_word)
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as out:
            out.writestr("mimetype", "application/epub+zip", zipfile.ZIP_STORED)
            # A signature would no longer hold.
            not_copied = {*changed, *dropped, "mimetype", "META-INF/signatures.xml"}
            for name in dict.fromkeys(archive.zip.namelist()):
                if name not in not_copied and not name.endswith("/"):
                    with (
                        archive.zip.open(name) as old,
                        out.open(_entry(name, archive.zip.getinfo(name)), "w") as new,
                    ):
                        shutil.copyfileobj(old, new)
            for name, content in changed.items():
                if isinstance(content, bytes):
                    out.writestr(name, content)
                    continue
                # Stored, so that a reading system can seek in it.
                with out.open(
                    zipfile.ZipInfo(name), "w", force_zip64=content.path.stat().st_size > 1 << 30
                ) as new:
                    write_track(content, alignment, new)


def _entry(name: str, old: zipfile.ZipInfo) -> zipfile.ZipInfo:
    entry = zipfile.ZipInfo(name, max(old.date_time, (1980, 1, 1, 0, 0, 0)))
    entry.file_size, entry.compress_type = old.file_size, min(old.compress_type, zipfile.ZIP_DEFLATED)
    return entry


def _with_overlays(
    package: Package, alignment: Alignment, tracks: Sequence[Track], by_word: bool
) -> tuple[dict[str, bytes | Track], set[str]]:
    """The members that are new or changed, and those that go."""
    folder = posixpath.join(posixpath.dirname(package.path), "syncline")
    is_old = not package.root.get("version", "").startswith("3")
    items = (
        [item for item in package.items if item.get("media-type") == XHTML] if is_old else package.documents()
    )
    roots = {item: package.archive.xml(package.member(item)) for item in items}
    changed: dict[str, bytes | Track] = {}
    dropped = _remove_overlays(package, roots)
    if is_old:
        changed[f"{folder}/nav.xhtml"] = upgrade.navigation(package, f"{folder}/nav.xhtml")
        upgrade.upgrade_package(package)

    marked = dict(_marked(package, roots, alignment, by_word))
    clips = iter(clips_of([span for own in marked.values() for _, span in own], alignment, tracks))
    sounds = [f"{folder}/audio{number}{track.extension}" for number, track in enumerate(tracks, 1)]
    active = next((each.text for each in _metas(package, "media:active-class") if each.text), None)
    total, played = 0.0, set[int]()
    for number, (item, own) in enumerate(marked.items(), 1):
        if not (pairs := [(id, clip) for id, _ in own for clip in next(clips)]):
            continue
        member, overlay, seconds = (
            f"{folder}/overlay{number}.smil",
            f"{PREFIX}overlay{number}",
            sum(c.end - c.start for _, c in pairs),
        )
        changed[member] = _smil(member, package.member(item), pairs, sounds)
        item.set("media-overlay", overlay)
        upgrade.add_item(package, overlay, member, _SMIL)
        upgrade.add_meta(package, "media:duration", format_clock(seconds), overlay)
        _link_style(roots[item], link(package.member(item), f"{folder}/highlight.css"))
        total, played = total + seconds, played | {clip.track for _, clip in pairs}
    for number in sorted(played):
        changed[sounds[number]] = tracks[number]
        upgrade.add_item(package, f"{PREFIX}audio{number + 1}", sounds[number], tracks[number].media_type)
    changed[f"{folder}/highlight.css"] = _STYLE.format(name=(active or ACTIVE).strip()).encode()
    upgrade.add_item(package, f"{PREFIX}highlight", f"{folder}/highlight.css", "text/css")
    upgrade.add_meta(package, "media:duration", format_clock(total))
    upgrade.add_meta(package, "dcterms:modified", datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"))
    if not active:
        upgrade.add_meta(package, "media:active-class", ACTIVE)
    if is_old:
        upgrade.add_item(package, f"{PREFIX}nav", f"{folder}/nav.xhtml", properties="nav")
    for item, root in roots.items():
        if is_old:
            upgrade.upgrade_document(root, item)
        if is_old or item in marked:
            changed[package.member(item)] = to_bytes(root, "<!DOCTYPE html>")
    return {package.path: to_bytes(package.root), **changed}, dropped


def _metas(package: Package, name: str) -> list[Element]:
    return [each for each in package.metadata.iterfind("{*}meta") if each.get("property") == name]


def _remove_overlays(package: Package, roots: dict[Element, Element]) -> set[str]:
    """With their sound, unless the text plays it too."""
    overlays = [item for item in package.items if item.get("media-type") == _SMIL]
    members = {package.member(item) for item in overlays}
    for member in [each for each in members if each in package.archive]:
        members |= {
            resolve(member, each.get("src", "")) for each in package.archive.xml(member).iter("{*}audio")
        }
    for item, root in roots.items():
        members -= {resolve(package.member(item), each) for each in root.xpath("//@src")}
    gone = [
        item
        for item in package.items
        if package.member(item) in members or item.get("id") == f"{PREFIX}highlight"
    ]
    ids = {f"#{item.get('id')}" for item in gone}
    stale = [each for each in package.metadata.iterfind("{*}meta") if each.get("refines") in ids]
    modified = [each for each in _metas(package, "dcterms:modified") if not each.get("refines")]
    for element in {*gone, *stale, *modified, *_metas(package, "media:duration")}:
        element.getparent().remove(element)
    for item in package.items:
        item.attrib.pop("media-overlay", None)
    return members


def _marked(
    package: Package, roots: dict[Element, Element], alignment: Alignment, by_word: bool
) -> Iterator[tuple[Element, list[tuple[str, Span]]]]:
    """Each document in which something is read, with the id and times of each fragment."""
    documents = package.documents()
    for item in documents:
        fragments.remove_marks(roots[item])
    blocks = [blocks_of(roots[item]) for item in documents]
    texts = [letters(block.text) for own in blocks for block in own]
    said, edges = _words_and_units(alignment, by_word, "".join(texts))
    edges = sorted({*edges, *accumulate(map(len, texts), initial=0)})
    start = 0
    for item, own in zip(documents, blocks, strict=True):
        stop = start + sum(len(letters(block.text)) for block in own)
        inside = edges[bisect_left(edges, start) : bisect_right(edges, stop)]
        units = [
            range(a - start, b - start) for a, b in zip(inside, inside[1:], strict=False) if said.during(a, b)
        ]
        if units:
            found = fragments.mark(roots[item], own, units)
            spans = ((each.id, said.during(start + each.start, start + each.stop)) for each in found)
            yield item, [(id, span) for id, span in spans if span]
        start = stop


def _words_and_units(alignment: Alignment, by_word: bool, book: str) -> tuple[_Said, list[int]]:
    """The timed words, and where each sentence or word begins, as places in the book's letters."""
    from syncline.text.split import sentence_ends

    texts = [letters(line.text) for line in alignment.lines]
    # The lines of a book are its sentences already.
    is_book = alignment.source is not None and alignment.source.format == "epub"
    finals = (
        set()
        if by_word or is_book
        else sentence_ends([line.text for line in alignment.lines], alignment.language)
    )
    in_book, said, edges = _mapping("".join(texts), book), _Said([], []), []
    for number, (line, start) in enumerate(
        zip(alignment.lines, accumulate(map(len, texts), initial=0), strict=False)
    ):
        edges += [in_book(start)] * is_book
        done = 0
        for word in line.words:
            start += len(letters(line.text[done : word.offsets[0]]))
            stop, done = start + len(word.text), word.offsets[1]
            if word.start is not None and word.end is not None:
                # Its first letter, since a quotation mark before it may lie outside its element.
                said.places.append(
                    in_book(start + next((at for at, c in enumerate(word.text) if c.isalnum()), 0))
                )
                said.spans.append(Span(word.start, word.end))
            edges += [in_book(stop)] * (by_word or (number, word.offsets[0]) in finals)
            start = stop
    return said, edges


def _mapping(ours: str, theirs: str) -> Callable[[int], int]:
    """From a place in the result's letters to one in the book's. They differ where a word was corrected."""
    if ours == theirs:
        return int
    from rapidfuzz.distance import Levenshtein

    steps = Levenshtein.opcodes(ours, theirs, score_hint=64).as_list()
    starts = [step[1] for step in steps]

    def moved(place: int) -> int:
        _, first, _, start, stop = steps[bisect_right(starts, place) - 1]
        return min(start + place - first, stop)

    return moved


def _smil(member: str, document: str, pairs: Sequence[tuple[str, Clip]], sounds: Sequence[str]) -> bytes:
    text, links = html.escape(link(member, document)), [link(member, sound) for sound in sounds]
    rows = (
        f'<par id="p{number}"><text src="{text}#{html.escape(id)}"/><audio src="{links[clip.track]}" '
        f'clipBegin="{format_clock(clip.start)}" clipEnd="{format_clock(clip.end)}"/></par>\n'
        for number, (id, clip) in enumerate(pairs, 1)
    )
    return (
        '<?xml version="1.0" encoding="utf-8"?>\n'
        '<smil xmlns="http://www.w3.org/ns/SMIL" version="3.0">\n'
        f"<body>\n{''.join(rows)}</body></smil>\n"
    ).encode()


def _link_style(root: Element, href: str) -> None:
    """First, so that a highlight of the book's own wins."""
    head = root.find("{*}head")
    if head is not None and href not in head.xpath("*/@href"):
        style = head.makeelement(
            head.tag.removesuffix("head") + "link", rel="stylesheet", type="text/css", href=href
        )
        later = head.xpath("*[local-name() = 'link' or local-name() = 'style']")
        later[0].addprevious(style) if later else head.append(style)
