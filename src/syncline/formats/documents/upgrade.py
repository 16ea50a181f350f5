"""An EPUB 2 book as EPUB 3, which Media Overlays need."""

from __future__ import annotations

import html
import posixpath
from collections.abc import Iterator

from syncline.formats.documents.archive import Element, local
from syncline.formats.documents.epub import XHTML, Package, link, resolve

OPF = "{http://www.idpf.org/2007/opf}"
# What HTML has dropped, each with the style that stands for it.
_ELEMENTS = {
    "big": ("span", "font-size:larger"), "tt": ("span", "font-family:monospace"), "acronym": ("abbr", ""),
    "center": ("div", "text-align:center"), "strike": ("s", ""), "font": ("span", ""),
}  # fmt: skip
_ATTRIBUTES = {
    "align": "text-align", "valign": "vertical-align", "bgcolor": "background-color", "face": "font-family",
    "cellspacing": "border-spacing", "color": "color", "clear": "clear", "width": "width", "height": "height",
}  # fmt: skip
_DROPPED = (
    "cellpadding", "summary", "rules", "frame", "char", "charoff", "axis", "abbr", "profile", "version",
    "longdesc", "charset", "rev", "scheme", "shape", "{http://www.w3.org/XML/1998/namespace}space",
)  # fmt: skip
_PROPERTIES = {"svg": "svg", "math": "mathml", "script": "scripted", "switch": "switch"}


def upgrade_package(package: Package) -> None:
    package.root.set("version", "3.0")
    metadata, dates = package.metadata, 0
    for number, element in enumerate(list(metadata.iter("{http://purl.org/dc/elements/1.1/}*"))):
        attributes = {
            key.removeprefix(OPF): element.attrib.pop(key)
            for key in list(element.attrib)
            if not key.endswith(("id", "lang"))
        }
        dates += local(element) == "date"
        if not (element.text or "").strip() or (local(element) == "date" and dates > 1):
            element.getparent().remove(element)
            continue
        for name in (
            {"role", "file-as"} & attributes.keys() if local(element) in ("creator", "contributor") else ()
        ):
            element.set("id", element.get("id") or f"syncline-person{number}")
            add_meta(package, name, attributes[name], element.get("id"))
    cover = next(
        (each.get("content") for each in metadata.iterfind("{*}meta") if each.get("name") == "cover"), None
    )
    for item in package.items:
        if item.get("id") == cover and item.get("media-type", "").startswith("image/"):
            item.set("properties", "cover-image")


def upgrade_document(root: Element, item: Element) -> None:
    for element in root.iter(root.tag.removesuffix("html") + "*"):
        name, style = _ELEMENTS.get(local(element), (local(element), ""))
        element.tag, styles = root.tag.removesuffix("html") + name, [style] * bool(style)
        for key in _ATTRIBUTES.keys() & set(element.keys()):
            value = element.get(key)
            if not (key in ("width", "height") and name in ("img", "object") and value.isdecimal()):
                del element.attrib[key]
                styles.append(f"{_ATTRIBUTES[key]}:{value}{'px' * value.isdecimal()}")
        for key in _DROPPED:
            element.attrib.pop(key, None)
        if styles:
            element.set("style", ";".join([*sorted(styles), element.get("style", "")]).rstrip(";"))
        if name == "table" and element.get("border") not in (None, "1"):
            element.set("border", "1") if element.get("border") != "0" else element.attrib.pop("border")
        if name == "meta" and (kind := element.get("http-equiv", "").lower()):
            element.attrib.clear()
            element.attrib.update(
                {"charset": "utf-8"} if kind == "content-type" else {"name": kind, "content": ""}
            )
        if name == "title" and not (element.text or "").strip():
            element.text = posixpath.basename(item.get("href", ""))
    if properties := {_PROPERTIES[local(each)] for each in root.iter() if local(each) in _PROPERTIES}:
        item.set("properties", " ".join(sorted(properties)))


def navigation(package: Package, member: str) -> bytes:
    """A navigation document that will be `member`, from the book's NCX or else its spine."""

    def entries(parent: Element, ncx: str) -> Iterator[tuple[str, str, str]]:
        for point in parent.iterfind("{*}navPoint"):
            target = next((each.get("src", "") for each in point.iterfind("{*}content")), "")
            href = link(member, resolve(ncx, target)) + "".join(target.partition("#")[1:])
            yield (
                href,
                point.findtext("{*}navLabel/{*}text", "").strip() or "…",
                listed(list(entries(point, ncx))),
            )

    toc = next(
        (package.member(item) for item in package.items if item.get("id") == package.spine.get("toc")), ""
    )
    points = package.archive.xml(toc).find("{*}navMap") if toc in package.archive else None
    found = [] if points is None else list(entries(points, toc))
    documents = map(package.member, package.documents())
    return contents(found or [(link(member, each), posixpath.basename(each), "") for each in documents])


def listed(entries: list[tuple[str, str, str]]) -> str:
    """Each entry is a link, its text, and the list beneath it."""
    items = (
        f'<li><a href="{html.escape(href)}">{html.escape(text)}</a>{inner}</li>'
        for href, text, inner in entries
    )
    return f"<ol>{''.join(items)}</ol>" if entries else ""


def contents(entries: list[tuple[str, str, str]]) -> bytes:
    return page("Contents", f'<nav epub:type="toc">{listed(entries)}</nav>')


def page(title: str, body: str, language: str = "") -> bytes:
    return (
        '<?xml version="1.0" encoding="utf-8"?>\n<!DOCTYPE html>\n'
        '<html xmlns="http://www.w3.org/1999/xhtml" xmlns:epub="http://www.idpf.org/2007/ops" '
        f'xml:lang="{language}"><head><title>{html.escape(title)}</title></head>\n<body>\n{body}</body></html>\n'
    ).encode("utf-8", "replace")


def add_meta(package: Package, name: str, value: str, refines: str | None = None) -> None:
    meta = package.metadata.makeelement(
        f"{OPF}meta", property=name, **({"refines": f"#{refines}"} if refines else {})
    )
    meta.text, meta.tail = value, "\n"
    package.metadata.append(meta)


def add_item(package: Package, id: str, member: str, media_type: str = XHTML, **more: str) -> None:
    attributes = {"id": id, "href": link(package.path, member), "media-type": media_type, **more}
    item = package.manifest.makeelement(f"{OPF}item", attributes)
    item.tail = "\n"
    package.manifest.append(item)
