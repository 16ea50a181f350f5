"""The aligners under test, behind one call: items in, alignments out."""

from __future__ import annotations

import json
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Protocol

from benchmarks.data import Item
from syncline.errors import AlignmentError
from syncline.result import Alignment, Line, Word

PEERS = ("torchaudio", "whisperx", "pocketsphinx")
PEERS_SCRIPT = Path(__file__).with_name("peers.py")


class System(Protocol):
    def align(self, items: Sequence[Item], *, lyrics: bool = False) -> list[Alignment]: ...


def _failed(item: Item, reason: object) -> Alignment:
    """A result with no words: each of the reference's counts as missed."""
    print(f"  {item.name} FAILED: {reason}", file=sys.stderr)
    return Alignment((), 0.0)


class Syncline:
    def __init__(self, **options: Any) -> None:
        self.options = options

    def align(self, items: Sequence[Item], *, lyrics: bool = False) -> list[Alignment]:
        import syncline

        aligner = syncline.Aligner(**{"lyrics": lyrics, **self.options})
        results = []
        for item in items:
            try:
                results.append(aligner.align(item.audio, item.text))
            except AlignmentError as error:
                results.append(_failed(item, error))
        return results


class Peer:
    """Another aligner, run by peers.py in an environment of its own."""

    def __init__(self, name: str, python: str) -> None:
        self.name, self.python = name, python

    def command(self, items: Sequence[Item], folder: Path) -> list[str]:
        """The command that aligns the items and writes `folder/words.json`."""
        jobs = folder / "jobs.json"
        jobs.write_text(json.dumps([[str(item.audio), str(item.text)] for item in items]))
        return [self.python, str(PEERS_SCRIPT), self.name, str(jobs), str(folder / "words.json")]

    def align(self, items: Sequence[Item], *, lyrics: bool = False) -> list[Alignment]:
        with tempfile.TemporaryDirectory() as folder:
            subprocess.run(self.command(items, Path(folder)), check=True)
            results = json.loads(Path(folder, "words.json").read_text())
        return [
            _failed(item, result["error"]) if "error" in result else _as_alignment(item, result["words"])
            for item, result in zip(items, results, strict=True)
        ]


def ffsubsync(python: str, audio: Path, subtitles: Path, output: Path) -> list[object]:
    """Its command, with the option that lets it follow cuts."""
    return [Path(python).with_name("ffsubsync"), audio, "-i", subtitles, "-o", output, "--split-penalty"]


def _as_alignment(item: Item, times: list[list[float] | None]) -> Alignment:
    """From a start, end and score for each whitespace token."""
    remaining = iter(times)
    lines = []
    for text in filter(str.strip, item.text.read_text(encoding="utf-8").splitlines()):
        words = []
        for token in text.split():
            found = next(remaining)
            if not any(map(str.isalnum, token)):
                continue
            if found:
                words.append(Word(token, found[0], found[1], found[2], "aligned", (0, 0)))
            else:
                words.append(Word(token, None, None, 0.0, "unspoken", (0, 0)))
        lines.append(Line(text, None, None, 0.0, "aligned", tuple(words)))
    return Alignment(tuple(lines), 0.0)
