"""HTML and Markdown as the text."""

from __future__ import annotations

import re

from lxml import etree

from syncline.formats.documents.archive import damaged
from syncline.formats.documents.prose import blocks_of, lines_of
from syncline.transcript import Transcript

_DECLARATION = re.compile(r"\A\s*<\?xml[^>]*>")
# In XHTML these may close themselves, and an HTML parser would have them take the rest of the page.
_SELF_CLOSED = re.compile(r"<(title|script|style|a|span|div|iframe|textarea)(\s[^<>]*+)?(?<=/)>|<(title)/>")
_FRONT_MATTER = re.compile(r"\A---\n\w[\w -]*:.*?\n(?:---|\.\.\.)\n", re.DOTALL)
_FOOTNOTE_MARK = re.compile(r"\[\^[\w-]+\]:?")


def read_html(content: str, name: str) -> Transcript:
    if "<!ENTITY" in content[:100_000]:
        raise damaged(name, "it declares entities, which may expand without limit")
    content = _SELF_CLOSED.sub(
        lambda tag: f"{tag[0][:-2]}></{tag[1] or tag[3]}>", _DECLARATION.sub("", content)
    )
    parser = etree.HTMLParser(huge_tree=True)
    root = etree.fromstring(content, parser)
    if root is None:
        return Transcript(())
    if fatal := next(iter(parser.error_log.filter_from_fatals()), None):
        raise damaged(name, fatal.message)
    return Transcript(tuple(lines_of(blocks_of(root))), language=root.get("lang"))


def read_markdown(content: str, name: str) -> Transcript:
    from markdown_it import MarkdownIt

    # As raw HTML, a tag such as <laughter> would vanish. Line breaks stay, since transcripts lean on them.
    markdown = MarkdownIt("commonmark", {"html": False, "breaks": True}).enable(["table", "strikethrough"])
    content = re.sub(r"(?s)<!--.{0,10000}?-->", "", _FOOTNOTE_MARK.sub("", _FRONT_MATTER.sub("", content)))
    return read_html(markdown.render(content), name)
