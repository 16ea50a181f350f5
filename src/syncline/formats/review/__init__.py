"""The review page: one HTML file in which to hear, see and correct an alignment."""

from __future__ import annotations

import hashlib
import html
import json
import os
import warnings
from base64 import b64encode
from dataclasses import replace
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any
from urllib.parse import quote

from syncline.audio import open_recording
from syncline.errors import InputError, SynclineWarning
from syncline.formats import json_format
from syncline.formats.review.sound import Preview, preview
from syncline.result import DOUBTFUL, Alignment

# Longer audio is linked: browsers are slow to open a page of much more than 100 MB.
EMBED_SECONDS = 4 * 3600
# A notebook draws its player unasked and saves it, so it has to be quick and small.
NOTEBOOK_SECONDS = 300
NOTEBOOK_WORDS = 2000
SCRIPTS = ("corrections.js", "player.js", "waveform.js", "timeline.js", "transcript.js", "main.js")


def render(alignment: Alignment, *, destination: Path | None = None) -> str:
    """The page. `destination` is where it will be saved, which a link to long audio is relative to."""
    embed = alignment.duration <= EMBED_SECONDS
    try:
        sound = _sound(alignment, None, embed)
    except InputError as error:
        warnings.warn(f"The review page has no sound. {error}", SynclineWarning, stacklevel=2)
        sound = None
    stem = Path(destination or alignment.audio_path or "alignment").stem
    settings: dict[str, Any] = {"saveAs": f"{stem}.corrected.json"}
    if sound and not embed:
        settings["link"] = _link(Path(alignment.audio_path or ""), destination)
        warnings.warn(
            f"The review page links to {alignment.audio_path}, as it is over {EMBED_SECONDS // 3600} hours. "
            "Keep the two files together.",
            SynclineWarning,
            stacklevel=2,
        )
    return _page(alignment, sound, settings)


def notebook_html(alignment: Alignment) -> str:
    """A small read-only player for the start of the alignment, in a frame of its own."""
    start = _opening(alignment)
    try:
        sound = _sound(alignment, start.duration, True)
    except InputError:
        sound = None
    notice = "" if start is alignment else 'Only the start is shown: save("review.html") gives the whole.'
    page = _page(start, sound, {"small": True, "notice": notice})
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
    with open_recording(alignment.audio_path, track=alignment.audio_track) as recording:
        sound = preview(recording, seconds or alignment.duration, embed)
        if seconds is None and abs(recording.duration - alignment.duration) > 1:
            warnings.warn(
                f"{alignment.audio_path} lasts {recording.duration:.1f} s, but the audio that was aligned "
                f"lasted {alignment.duration:.1f} s. Check that it is the same recording.",
                SynclineWarning,
                stacklevel=3,
            )
    return sound


def _link(audio: Path, destination: Path | None) -> str:
    audio = audio.resolve()
    if destination is None or (folder := destination.resolve().parent).drive != audio.drive:
        return audio.as_uri()
    return quote(os.fsencode(Path(os.path.relpath(audio, folder)).as_posix()))


def _page(alignment: Alignment, sound: Preview | None, settings: dict[str, Any]) -> str:
    def read(name: str) -> str:
        return files(__name__).joinpath(name).read_text("utf-8")

    script = '"use strict";\n' + "\n".join(map(read, SCRIPTS))
    data = {
        **settings,
        "doubtful": DOUBTFUL,
        "peakRate": sound.peak_rate if sound else 1,
        "result": json_format.to_dict(alignment),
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
