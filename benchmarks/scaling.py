"""Seconds for every command, reader, writer and refinement on 5 seconds, 10 minutes and 10 hours."""

from __future__ import annotations

import json
import shutil
import zipfile
from collections.abc import Iterator
from functools import partial

import numpy as np

from benchmarks.bench import SYNCLINE, Bench
from benchmarks.data import Item
from benchmarks.probes import HOP, VOCABULARY, decode, seconds_of
from syncline import Alignment, Word, align_emissions, formats
from syncline.audio import open_recording
from syncline.options import Refine, SpectralOptions
from syncline.refine.envelope import estimate_spans
from syncline.refine.spectral import refine_spans

SIZES = {"5 s": 5, "10 min": 600, "10 h": 36_000}
REFINEMENTS: tuple[Refine, ...] = ("none", "learned")


def table(bench: Bench) -> Iterator[str]:
    sizes = [max(5, seconds * bench.scale) for seconds in SIZES.values()]
    # Thrown away, so that the first column does not pay for imports.
    dict(_parts(bench, sizes[0]))
    columns = [dict(_commands(bench, size)) | dict(_parts(bench, size)) for size in sizes]
    yield "| Seconds | " + " | ".join(SIZES if bench.scale == 1 else (f"{size:g} s" for size in sizes)) + " |"
    yield "|---|---|---|---|"
    for name in columns[0]:
        yield f"| {name} | " + " | ".join(f"{column[name]:.3f}" for column in columns) + " |"


def _commands(bench: Bench, seconds: float) -> Iterator[tuple[str, float]]:
    """Whole processes."""
    item, aligned = bench.aligned(seconds)
    result, output = item.beside("json"), bench.scratch / "table"
    manifest = item.beside("jsonl")
    manifest.write_text(json.dumps({"audio_filepath": item.audio.name, "text_filepath": item.text.name}))
    yield "`align`", aligned.seconds
    commands = {
        "align --refine none": (
            "align",
            item.audio,
            item.text,
            "--refine",
            "none",
            "-o",
            item.beside("raw.json"),
        ),
        "batch": ("batch", manifest, "-o", output),
        "convert": ("convert", result, "-o", item.beside("converted.srt")),
        "cut": ("cut", result, "-o", output, "--by", "utterance"),
        "evaluate": ("evaluate", result, item.beside("raw.json")),
    }
    for name, arguments in commands.items():
        yield f"`{name}`", bench.run(*SYNCLINE, *arguments).seconds
    shutil.rmtree(output)


def _parts(bench: Bench, seconds: float) -> Iterator[tuple[str, float]]:
    """Inside this process."""
    item, _ = bench.aligned(seconds)
    yield "load a result", seconds_of(partial(formats.load, item.beside("json")))
    alignment = formats.load(item.beside("json"))
    yield "read .txt", seconds_of(partial(formats.read_transcript, item.text))
    for extension in formats.EXTENSIONS.values():
        path = item.beside(f"written{extension}")
        yield f"write {extension}", seconds_of(partial(formats.write, alignment, path))
        if extension in formats.TRANSCRIPT_EXTENSIONS and extension != ".html":
            yield f"read {extension}", seconds_of(partial(formats.read_transcript, path))
    yield from _documents(item, alignment)
    words = [word for word in alignment.words if word.start is not None]
    spans, lengths = np.array([(word.start, word.end) for word in words]), [len(word.text) for word in words]
    with open_recording(item.audio) as recording:
        duration = recording.duration
        yield "spectral refinement", seconds_of(partial(refine_spans, recording, spans, SpectralOptions()))
        yield "envelope estimate", seconds_of(partial(estimate_spans, recording, 0, duration, lengths))
        scores, spelt = _emissions(words, duration)
        raw, learned = (
            seconds_of(partial(align_emissions, scores, spelt, VOCABULARY, audio=item.audio, refine=refine))
            for refine in REFINEMENTS
        )
        yield "`align_emissions`", raw
        yield "learned refinement of that path", learned - raw
    yield "read .wav", decode(str(item.audio))


def _documents(item: Item, alignment: Alignment) -> Iterator[tuple[str, float]]:
    lines = [line.text for line in alignment.lines]
    paragraphs = "".join(f"<w:p><w:r><w:t>{line}</w:t></w:r></w:p>" for line in lines)
    item.beside("md").write_text("\n\n".join(lines), "utf-8")
    item.beside("html").write_text("".join(f"<p>{line}</p>" for line in lines), "utf-8")
    with zipfile.ZipFile(item.beside("docx"), "w") as file:
        file.writestr("word/document.xml", f'<w:document xmlns:w="w">{paragraphs}</w:document>')
    for extension in ("md", "html", "docx"):
        yield f"read .{extension}", seconds_of(partial(formats.read_transcript, item.beside(extension)))


def _emissions(words: list[Word], duration: float) -> tuple[np.ndarray, list[str]]:
    """What a CTC model that agreed with these times would give, without hours of running one."""
    scores = np.zeros((int(duration / HOP), len(VOCABULARY)), np.float32)
    scores[:, 0] = 8
    spelt = []
    for word in words:
        labels = [VOCABULARY.index(char) for char in word.text.upper() if char in VOCABULARY]
        if labels:
            frames = np.linspace(word.start or 0, word.end or 0, len(labels) + 1, endpoint=False) / HOP
            scores[frames.astype(int).clip(max=len(scores) - 1), [*labels, VOCABULARY.index("|")]] = 16
            spelt.append("".join(VOCABULARY[label] for label in labels))
    return scores, spelt
