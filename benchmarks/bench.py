"""What the speed benchmarks share: inputs of any length, and the timing of whole processes."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import cycle, islice
from pathlib import Path

import numpy as np

from benchmarks.data import RATE, Item, Samples, read_samples, read_set, write_wav
from benchmarks.systems import Peer

# A child's peak memory starts from its parent's, so a parent that holds nothing starts it.
_LAUNCHER = """
import json, os, sys, time
began = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0)
with open(sys.argv[1], "w") as file:
    json.dump([time.perf_counter() - began, usage.ru_maxrss * 1024 / 1e6], file)
sys.exit(os.waitstatus_to_exitcode(status))
"""
_FFMPEG = ("ffmpeg", "-nostdin", "-y", "-i")
SYNCLINE = (sys.executable, "-m", "syncline")


@dataclass(frozen=True)
class Timing:
    seconds: float
    megabytes: float
    printed: str

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:.0f} MB"


@dataclass
class Bench:
    data: Path
    scratch: Path
    peer_python: str | None
    # Every input's size is multiplied by this.
    scale: float
    _aligned: dict[float, Timing] = field(default_factory=dict)

    def run(self, *command: object, env: Mapping[str, str] | None = None, status: int = 0) -> Timing:
        figures = self.scratch / "timing.json"
        launch = [sys.executable, "-S", "-c", _LAUNCHER, figures, *command]
        done = subprocess.run(
            list(map(str, launch)), capture_output=True, text=True, env={**os.environ, **(env or {})}
        )
        if done.returncode != status:
            raise RuntimeError(f"{' '.join(map(str, command))} failed: {done.stderr[-600:]}")
        seconds, megabytes = json.loads(figures.read_text())
        return Timing(seconds, megabytes, done.stdout)

    def best(self, *command: object) -> Timing:
        return min((self.run(*command) for _ in range(5)), key=lambda timing: timing.seconds)

    def probe(self, name: str, *arguments: object) -> tuple[float, Timing]:
        """The seconds that a function of probes.py reports, and its process's timing."""
        timing = self.run(sys.executable, "-m", "benchmarks.probes", name, *arguments)
        return float(timing.printed), timing

    def peer(self, name: str, items: Sequence[Item]) -> tuple[float, float]:
        """A peer's seconds: the whole process, and the part spent aligning."""
        timing = self.run(*Peer(name, self.peer_python or sys.executable).command(items, self.scratch))
        results = json.loads((self.scratch / "words.json").read_text())
        return timing.seconds, sum(result["seconds"] for result in results)

    @cached_property
    def whisperx_rate(self) -> float:
        """Audio seconds a second, on 20 utterances, leaving out its start-up and decoding."""
        items = read_set(self.data, "speech-clean")[::4]
        return sum(map(duration_of, items)) / self.peer("whisperx", items)[1]

    def _clips(self, name: str, kind: str, only: str = "") -> list[tuple[Samples, str]]:
        clips = []
        for item in (item for item in read_set(self.data, name) if item.name.startswith(only)):
            samples = read_samples(item.audio)
            for clip in item.reference(kind):
                start, end = (round((time or 0) * RATE) for time in (clip.start, clip.end))
                clips.append((samples[start:end], clip.text))
        return clips

    def reading(self, seconds: float) -> Item:
        """About this much clean speech, a line for each clip: the books' clips, shuffled again and again."""
        return self._joined(
            "reading",
            seconds,
            lambda: [(clip, f"{text.capitalize()}.") for clip, text in self._clips("books", "clips")],
        )

    def sentences(self, language: str, seconds: float) -> Item:
        return self._joined(language, seconds, lambda: self._clips("languages", "lines", language))

    def chapters(self, item: Item, count: int) -> Path:
        """The item's audio as so many MP3 files of equal length."""
        (folder := self.scratch / f"{item.name}-chapters").mkdir(exist_ok=True)
        split = "-f", "segment", "-segment_time", duration_of(item) / count + 0.1
        self.run(*_FFMPEG, item.audio, "-ar", 22050, "-compression_level", 9, *split, folder / "%d.mp3")
        return folder

    def film(self, seconds: float) -> tuple[Path, Path]:
        """Random runs of the films' lines as stereo AAC, and their translated cues, out of step."""
        import pysubs2

        films = [
            (read_samples(each.audio), pysubs2.load(each.beside("right.srt")))
            for each in read_set(self.data, "films")
        ]
        random, cues, pieces, now = np.random.default_rng(0), pysubs2.SSAFile(), [], 0
        while now < 1000 * seconds:
            samples, own = films[random.integers(len(films))]
            first = random.integers(len(own) - 6)
            *run, following = own[first : first + random.integers(3, 7)]
            for cue in map(pysubs2.SSAEvent.copy, run):
                cue.shift(ms=now - run[0].start + 5000)
                cues.append(cue)
            pieces.append(samples[run[0].start * RATE // 1000 : following.start * RATE // 1000])
            now += following.start - run[0].start
        cues.transform_framerate(25, 23.976)
        cues.save(subtitles := self.scratch / "film.srt")
        wav, audio = write_wav(self.scratch / "film.wav", pieces), self.scratch / "film.mkv"
        self.run(*_FFMPEG, wav, "-ar", 48000, "-ac", 2, "-c:a", "aac", "-aac_coder", "fast", audio)
        return audio, subtitles

    def _joined(self, name: str, seconds: float, make: Callable[[], list[tuple[Samples, str]]]) -> Item:
        stem = self.scratch / f"{name}-{seconds:.0f}"
        item = Item(stem.name, stem.with_suffix(".wav"), stem.with_suffix(".txt"), stem)
        if item.audio.exists():
            return item
        random, clips, rows, texts = np.random.default_rng(0), make(), [], []

        def blocks() -> Iterator[Samples]:
            position, before = 0.0, -1.0
            while position > before:
                before = position
                for index in random.permutation(len(clips)):
                    samples, text = clips[index]
                    if position + len(samples) / RATE <= seconds:
                        rows.append(f"{position}\t{position + len(samples) / RATE}\t{text}\n")
                        texts.append(f"{text}\n")
                        position += len(samples) / RATE
                        yield samples

        write_wav(item.audio, blocks())
        item.text.write_text("".join(texts), encoding="utf-8")
        item.beside("lines.tsv").write_text("".join(rows), encoding="utf-8")
        return item

    def aligned(self, seconds: float) -> tuple[Item, Timing]:
        """A reading aligned with default settings, once. The result is beside it as `.json`."""
        item = self.reading(seconds)
        if seconds not in self._aligned:
            self._aligned[seconds] = self.run(
                *SYNCLINE, "align", item.audio, item.text, "-o", item.beside("json")
            )
        return item, self._aligned[seconds]

    def corpus(self, count: int) -> tuple[Path, float]:
        """A folder of speech-clean's utterances, repeated to this many, and its seconds of audio."""
        folder = self.scratch / f"corpus-{count}"
        items = read_set(self.data, "speech-clean")
        chosen = list(islice(cycle(zip(items, map(duration_of, items), strict=True)), count))
        if not folder.exists():
            folder.mkdir()
            for number, (item, _) in enumerate(chosen):
                for path in (item.audio, item.text):
                    shutil.copyfile(path, folder / f"{number}{path.suffix}")
        return folder, sum(seconds for _, seconds in chosen)


def duration_of(item: Item) -> float:
    from syncline.audio import open_recording

    with open_recording(item.audio) as recording:
        return recording.expected_duration or recording.duration
