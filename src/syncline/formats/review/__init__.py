"""The review page: one HTML file in which to hear, see and correct an alignment."""

from __future__ import annotations

import hashlib
import html
import json
import os
from base64 import b64encode
from dataclasses import replace
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any
from urllib.parse import quote

from syncline.audio import open_recording
from syncline.errors import InputError
from syncline.files import path_from
from syncline.formats.json_writer import to_dict
from syncline.formats.proof import departures
from syncline.formats.recordings import check_same_length
from syncline.formats.review.sound import Preview, preview
from syncline.formats.table import Output, Target
from syncline.result import DOUBTFUL, Alignment, Notice, Part

# Longer audio is linked: browsers are slow to open a page of much more than 100 MB.
EMBED_SECONDS = 4 * 3600
# A notebook draws its player unasked and saves it, so it has to be quick and small.
NOTEBOOK_SECONDS = 300
NOTEBOOK_WORDS = 2000
MOST_DEPARTURES = 1000
SCRIPTS = (
    "history", "corrections", "wording", "draft", "finder", "samples", "player", "waveform", "spectrogram",
    "timeline", "transcript", "main", "controls",
)  # fmt: skip


def write(alignment: Alignment, target: Target) -> Output:
    embed, audio = alignment.duration <= EMBED_SECONDS, Path(alignment.audio_path or "alignment")
    settings: dict[str, Any] = {
        "saveAs": f"{(target.path or audio).stem}.corrected.json",
        "departures": _departures(alignment),
    }
    notices = []
    try:
        sound = _sound(alignment, None, embed)
    except InputError as error:
        problem = str(error).replace(str(audio), audio.name)
        notices.append(Notice("page_without_sound", f"The review page has no sound. {problem}"))
        sound = None
    if sound and not embed:
        parts = alignment.parts or [Part("", 0.0, alignment.duration)]
        settings["links"] = [
            {"start": part.start, "url": _link(target.folder, audio / part.name)} for part in parts
        ]
        message = (
            f"The review page links to {audio.name}, as it is over {EMBED_SECONDS // 3600} hours. "
            "Keep the two together."
        )
        notices.append(Notice("page_links_audio", message))
    return Output.of_text(_page(alignment, sound, settings, target.folder), *notices)


def _link(folder: Path, audio: Path) -> str:
    link = path_from(folder, audio)
    return Path(link).as_uri() if Path(link).is_absolute() else quote(os.fsencode(link))


def _departures(alignment: Alignment) -> list[dict[str, Any]]:
    words = alignment.words
    return [
        {
            "label": " ".join([each.kind, *(words[at].text for at in each.words[:4])]),
            "start": each.start,
            "word": each.words[0] if each.words else None,
        }
        for each in departures(alignment)[:MOST_DEPARTURES]
    ]


def notebook_html(alignment: Alignment) -> str:
    """A small read-only player for the start of the alignment, in a frame of its own."""
    start = _opening(alignment)
    try:
        sound = _sound(alignment, start.duration, True)
    except InputError:
        sound = None
    notice = "" if start is alignment else 'Only the start is shown: save("review.html") gives the whole.'
    page = _page(start, sound, {"small": True, "notice": notice}, Path())
    return (
        '<iframe title="Alignment" sandbox="allow-scripts" style="width:100%;height:330px;border:0" '
        f'srcdoc="{html.escape(page)}"></iframe>'
    )


def _opening(alignment: Alignment) -> Alignment:
    """The alignment, or as much of its start as a notebook should hold."""
    words = alignment.words
    if alignment.duration <= NOTEBOOK_SECONDS and len(words) <= NOTEBOOK_WORDS:
        return alignment
    duration = min(alignment.duration, NOTEBOOK_SECONDS)
    room = next((n for n, word in enumerate(words) if (word.end or 0) > duration), len(words))
    room = min(room, NOTEBOOK_WORDS)
    lines = []
    for line in alignment.lines:
        if room <= 0:
            break
        if len(line.words) > room:
            line = replace(line, text=line.text[: line.words[room - 1].offsets[1]], words=line.words[:room])
        lines.append(line)
        room -= len(line.words)
    gaps = tuple(gap for gap in alignment.gaps if gap.start < duration)
    return replace(alignment, lines=tuple(lines), duration=duration, gaps=gaps, source=None)


def _sound(alignment: Alignment, seconds: float | None, embed: bool) -> Preview:
    if alignment.audio_path is None:
        raise InputError("audio_missing", "The result names no audio file: choose one in the page.")
    if not Path(alignment.audio_path).exists():
        raise InputError("audio_missing", f"{alignment.audio_path} was not found: name it with --audio.")
    with open_recording(
        alignment.audio_path, track=alignment.audio_track, channel=alignment.channel
    ) as recording:
        sound = preview(recording, seconds or alignment.duration, embed)
        if seconds is None:
            check_same_length(alignment, recording)
    return sound


def _page(alignment: Alignment, sound: Preview | None, settings: dict[str, Any], folder: Path) -> str:
    def read(name: str) -> str:
        return files(__name__).joinpath(name).read_text("utf-8")

    script = '"use strict";\n' + "\n".join(read(f"{name}.js") for name in SCRIPTS)
    result = to_dict(alignment, folder)
    digest = hashlib.sha512(ascii((result["audio"], result["lines"])).encode()).digest()
    data = {
        # These tell this page's draft from another's, and keep it from other pages.
        "id": digest[:8].hex(),
        "secret": b64encode(digest[32:]).decode(),
        **settings,
        "doubtful": DOUBTFUL,
        "peakRate": sound.peak_rate if sound else 1,
        "result": result,
    }
    return Template(read("page.html")).substitute(
        title=html.escape(Path(alignment.audio_path or "Alignment").name),
        style=read("style.css"),
        script=script,
        script_hash=b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        # Without "<", no text can close the element that holds it.
        data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
        peaks=b64encode(sound.peaks if sound else b"").decode(),
        audio=b64encode(sound.webm if sound else b"").decode(),
    )
