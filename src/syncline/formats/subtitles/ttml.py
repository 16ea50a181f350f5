"""Timed Text Markup Language, written with a span for each word."""

from __future__ import annotations

import html
import re
from collections.abc import Iterator, Sequence
from math import inf
from typing import Any

from syncline.formats.clock import format_clock, milliseconds
from syncline.formats.decoding import Malformed, excerpt
from syncline.formats.subtitles.cue import Cue, FileCue, in_time_order, transcript_of
from syncline.formats.subtitles.markup import Tags, insert
from syncline.formats.subtitles.vtt import MARKUP
from syncline.result import Alignment, Source, Span
from syncline.transcript import Transcript

# XML has no way to write these.
NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_XML = "{http://www.w3.org/XML/1998/namespace}"
_CLOCK = re.compile(
    r"(?:(?:(\d{1,6}):)?(\d\d?):)?(\d{1,6}(?:[.,]\d{1,9})?)|(\d{1,6}):(\d\d):(\d\d)[:;](\d{1,4})(?:\.\d+)?"
)
_OFFSET = re.compile(r"(\d{1,18}(?:\.\d{1,18})?)(h|ms|m|s|f|t)")
_TIMING = ("begin", "end", "dur", "timeContainer")
# A paragraph that never ends is given this many seconds.
_OPEN_END = 10.0

# An element of lxml, which has no types.
Element = Any


def _root(content: str) -> Element:
    from lxml import etree

    parser = etree.XMLParser(encoding="utf-8", resolve_entities="internal", no_network=True)
    try:
        root = etree.fromstring(content.lstrip().encode("utf-8", "replace"), parser)
    except etree.XMLSyntaxError as error:
        problem = " ".join(error.msg.split())
        raise Malformed(error.lineno or 1, f"this is not well-formed XML ({problem}). Mend it.") from None
    if _name(root) != "tt":
        raise Malformed(1, "a TTML file starts with <tt>. Name the file .txt if it is plain text.")
    return root


def _name(element: Element) -> str:
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def _attributes(element: Element) -> dict[str, str]:
    """Without their namespaces, which older drafts name otherwise."""
    return {key.rpartition("}")[2]: value.strip() for key, value in element.items()}


def _units(root: Element) -> dict[str, float]:
    """The seconds in each unit of time."""
    given = _attributes(root)
    try:
        above, below = map(int, given.get("frameRateMultiplier", "1 1").split())
        frame = below / above / float(given.get("frameRate", 30))
        tick = 1 / float(given["tickRate"]) if "tickRate" in given else frame if "frameRate" in given else 1
    except (ValueError, ArithmeticError):
        frame = tick = 0
    if not (0 < frame < 1e3 and 0 < tick < 1e3):
        raise Malformed(root.sourceline, "its frame rate or tick rate is not a positive number. Mend it.")
    # Time code that drops no frames runs slow by the multiplier.
    is_slow = given.get("timeBase") == "smpte" and given.get("dropMode", "nonDrop") == "nonDrop"
    return {
        "h": 3600,
        "m": 60,
        "s": 1,
        "ms": 1e-3,
        "f": frame,
        "t": tick,
        ":": below / above if is_slow else 1,
    }


def _time(element: Element, key: str, units: dict[str, float]) -> float | None:
    if (text := _attributes(element).get(key)) is None:
        return None
    if (offset := _OFFSET.fullmatch(text)) and (seconds := float(offset[1]) * units[offset[2]]) < 1e9:
        return seconds
    if not (clock := _CLOCK.fullmatch(text)):
        raise Malformed(element.sourceline, f"{excerpt(text)} is not a time. Write it as 00:01:02.500.")
    parts = [float((each or "0").replace(",", ".")) for each in clock.groups()]
    hours, minutes, seconds = parts[3:6] if clock[4] else parts[:3]
    return (hours * 3600 + minutes * 60 + seconds) * units[":"] + parts[6] * units["f"]


def _paragraphs(
    element: Element, start: float, end: float, units: dict[str, float]
) -> Iterator[tuple[Element, Span]]:
    """Times count from the parent's start, or in a sequence from the end of what came before."""
    base, is_sequence = start, element.get("timeContainer") == "seq"
    # Apple's lyrics count every time from the start of the song.
    is_absolute = "timing" in _attributes(element.getroottree().getroot())
    for child in (each for each in element if _name(each) in ("body", "div", "p", "span")):
        begin, stop, length = (_time(child, key, units) for key in ("begin", "end", "dur"))
        origin = 0 if is_absolute else base
        first = base if begin is None else origin + begin
        last = min(inf if stop is None else origin + stop, inf if length is None else first + length)
        inner = list(_paragraphs(child, first, min(last, end), units))
        if _name(child) in ("p", "span"):
            # A paragraph may leave its times to its spans.
            first = min((span.start for _, span in inner), default=first) if begin is None else first
            last = max((span.end for _, span in inner), default=last) if last == inf else last
            is_timed = _name(child) == "p" or begin is not None or inner
            inner = [(child, Span(first, max(first, min(last, end))))] if is_timed else []
        yield from inner
        if is_sequence:
            base = last if last < inf else max((span.end for _, span in inner), default=base)


def _marked_up(element: Element, styles: dict[str, dict[str, str]]) -> str:
    """Its text with WebVTT's tags, which hold what other formats can show of it."""
    style = {k: v for name in element.get("style", "").split() for k, v in styles.get(name, {}).items()}
    style |= _attributes(element)
    if _name(element) not in ("p", "span") or style.get("ruby") in ("text", "textContainer", "delimiter"):
        return "\n" * (_name(element) == "br")
    is_kept = element.xpath("ancestor-or-self::*[@xml:space][1]/@xml:space") == ["preserve"]

    def shown(text: str | None) -> str:
        return html.escape((text or "") if is_kept else re.sub("[ \t\r\n]+", " ", text or ""), quote=False)

    text = shown(element.text) + "".join(_marked_up(child, styles) + shown(child.tail) for child in element)
    for tag, key, value in (("i", "fontStyle", "italic"), ("b", "fontWeight", "bold")):
        text = f"<{tag}>{text}</{tag}>" if style.get(key) == value else text
    return text


def _timed(root: Element) -> list[tuple[Element, Span]]:
    return [(each, span) for each, span in _paragraphs(root, 0, inf, _units(root)) if _name(each) == "p"]


def parse(content: str) -> list[FileCue]:
    root, cues = _root(content), []
    styles = {each.get(f"{_XML}id"): _attributes(each) for each in root.iter("{*}style")}
    names = {
        each.get(f"{_XML}id"): (each.findtext("{*}name") or "").strip() for each in root.iter("{*}agent")
    }
    for number, (paragraph, span) in enumerate(_timed(root)):
        if span.start == inf:
            raise Malformed(
                paragraph.sourceline, "this follows a paragraph that never ends. Give that an end."
            )
        raw, place = re.sub(" +", " ", _marked_up(paragraph, styles)), (number, number)
        span = Span(round(span.start, 6), round(span.end if span.end < inf else span.start + _OPEN_END, 6))
        speaker = names.get(_attributes(paragraph).get("agent")) or None
        cues.append(FileCue(span, MARKUP.text(raw), raw, MARKUP, place, place, place, speaker))
    return in_time_order(cues)


def read(content: str, name: object) -> Transcript:
    return transcript_of(parse(content), Source("ttml", content))


def rewrite(content: str, cues: Sequence[Cue], word_times: bool | None) -> str:
    """The paragraphs get times of their own, from the start of the recording, and nothing else has any."""
    from lxml import etree

    root = _root(content)
    paragraphs = [paragraph for paragraph, _ in _timed(root)]
    had_words = {each for each in paragraphs if each.xpath(".//*[@begin]")}
    for element in root.iter("{*}body", "{*}div", "{*}p", "{*}span"):
        for key in _TIMING:
            element.attrib.pop(key, None)
    for key in root.keys():  # noqa: SIM118
        if key.endswith(("}timeBase", "}dropMode", "}markerMode", "}timing")):
            del root.attrib[key]
    for cue in cues:
        assert cue.original
        paragraph = paragraphs[cue.original.start_at[0]]
        paragraph.attrib.update({"begin": format_clock(cue.start), "end": format_clock(cue.end)})
        has_words = paragraph in had_words if word_times is None else word_times
        if cue.text != cue.original.text or (has_words and cue.words):
            text = insert(cue.text, _spans(cue) if has_words else [], _escape)
            new = etree.fromstring(f'<p xmlns="{etree.QName(paragraph).namespace or ""}">{text}</p>')
            paragraph.text, paragraph[:] = new.text, list(new)
    return (
        f'<?xml version="1.0" encoding="UTF-8"?>\n{etree.tostring(root.getroottree(), encoding="unicode")}\n'
    )


def _escape(text: str) -> str:
    return html.escape(NOT_IN_XML.sub("", text), quote=False).replace("\n", "<br/>")


def _spans(cue: Cue) -> Tags:
    """A span's times count from its paragraph's start. It shows only between them."""
    start = milliseconds(cue.start)
    # So that a word stays once it has appeared.
    length = milliseconds(cue.end) - start
    tags = []
    for word in cue.words:
        begin = max(0, min(milliseconds(word.start) - start, length - 1))
        tags.append(
            (word.first, f'<span begin="{format_clock(begin / 1000)}" end="{format_clock(length / 1000)}">')
        )
        tags.append((word.last, "</span>"))
    return tags


def render(cues: Sequence[Cue], alignment: Alignment, word_times: bool | None) -> str:
    speakers = dict.fromkeys(cue.speaker for cue in cues if cue.speaker)
    agents = {speaker: f"speaker{number}" for number, speaker in enumerate(speakers, 1)}
    language = re.sub(r"[^A-Za-z0-9-]", "", alignment.language or "")
    rows = [
        '<?xml version="1.0" encoding="UTF-8"?>',
        '<tt xmlns="http://www.w3.org/ns/ttml" xmlns:ttm="http://www.w3.org/ns/ttml#metadata"',
        f'    xmlns:tts="http://www.w3.org/ns/ttml#styling" xml:lang="{language}">',
        "  <head>",
        *(
            f'    <ttm:agent xml:id="{agent}" type="person">'
            f'<ttm:name type="full">{_escape(" ".join(speaker.split()))}</ttm:name></ttm:agent>'
            for speaker, agent in agents.items()
        ),
        "    <layout>",
        '      <region xml:id="bottom" tts:origin="10% 10%" tts:extent="80% 80%"',
        '              tts:displayAlign="after" tts:textAlign="center"/>',
        "    </layout>",
        "  </head>",
        '  <body region="bottom">',
        "    <div>",
    ]
    for cue in cues:
        agent = f' ttm:agent="{agents[cue.speaker]}"' if cue.speaker else ""
        text = insert(cue.text, [] if word_times is False else _spans(cue), _escape)
        rows.append(
            f'      <p begin="{format_clock(cue.start)}" end="{format_clock(cue.end)}"{agent}>{text}</p>'
        )
    return "\n".join([*rows, "    </div>", "  </body>", "</tt>", ""])
