"""Instrumental backing music for augmentation: random arrangements, rendered by FluidSynth.

Needs Debian's `fluidsynth` and `fluid-soundfont-gm`. No patch imitates a voice, so the result is
safe to label as "nobody is speaking".
"""

import argparse
import random
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import av
import mido
import numpy as np

from syncline.files import atomic_path

SOUND_FONT = "/usr/share/sounds/sf2/FluidR3_GM.sf2"
RATE = 16000
BIT_RATE = 20000
PIECE_SECONDS = (15.0, 20.0)
FILE_SECONDS = 210.0
STEPS = 16  # sixteenth notes in a bar
DRUM_CHANNEL = 9
VOLUME, PAN, REVERB, ALL_SOUND_OFF = 7, 10, 91, 120  # MIDI controllers

SCALES = (
    (0, 2, 4, 5, 7, 9, 11),  # major
    (0, 2, 3, 5, 7, 8, 10),  # minor
    (0, 2, 3, 5, 7, 9, 10),  # dorian
    (0, 2, 4, 5, 7, 9, 10),  # mixolydian
    (0, 2, 3, 5, 7, 8, 11),  # harmonic minor
)

# General MIDI programs, from 0. Left out as too like a voice: 52-54, 85, 91 and 94.
PIANOS, ELECTRIC_PIANOS, ORGANS = (0, 1, 2, 3), (4, 5, 7), (16, 17, 18, 19, 20)
MALLETS, PLUCKED = (8, 9, 10, 11, 12, 13, 108, 114), (6, 15, 45, 46, 104, 105, 106, 107)
ACOUSTIC_GUITARS, CLEAN_GUITARS, DISTORTED_GUITARS = (24, 25), (26, 27, 28), (29, 30)
BASSES, SYNTH_BASSES = (32, 33, 34, 35, 36, 37), (38, 39, 87)
BOWED, ENSEMBLES, LOW_STRINGS = (40, 41, 42, 110), (44, 48, 49, 50, 51), (32, 42, 43)
BRASS, LOW_BRASS = (56, 57, 59, 60, 61, 62, 63), (57, 58, 70)
WINDS = (21, 22, 64, 65, 66, 67, 68, 69, 71, 73, 75, 77, 109)
LEADS, PADS = (80, 81, 82, 83, 84, 86), (88, 89, 90, 92, 93, 95)
ACOUSTIC_KITS, SOFT_KITS, MACHINE_KITS = (0, 8, 16), (0, 32, 40), (24, 25)

Note = tuple[float, float, int]  # start and length in steps, pitch


@dataclass(frozen=True)
class Harmony:
    tonic: int
    scale: Sequence[int]
    roots: Sequence[int]  # the scale degree of each bar's chord
    chord_size: int

    def pitch(self, degree: int) -> int:
        octave, place = divmod(degree, len(self.scale))
        return self.tonic + 12 * octave + self.scale[place]

    def bars(self) -> Iterator[tuple[int, list[int]]]:
        """Each bar's first step and chord."""
        for bar, root in enumerate(self.roots):
            yield bar * STEPS, [self.pitch(root + 2 * third) for third in range(self.chord_size)]


Pattern = Callable[[Harmony, random.Random], Iterator[Note]]


def rhythm(rng: random.Random, lengths: Sequence[int]) -> Iterator[tuple[int, int]]:
    """Starts and lengths that fill one bar."""
    step = 0
    while step < STEPS:
        length = min(rng.choice(lengths), STEPS - step)
        yield step, length
        step += length


def repeated(harmony: Harmony, rng: random.Random, lengths: Sequence[int]) -> Iterator[tuple[int, int, list]]:
    """One bar's rhythm played through the piece: start, length and chord."""
    hits = list(rhythm(rng, lengths))
    for bar, chord in harmony.bars():
        for step, length in hits:
            yield bar + step, length, chord


def held(harmony: Harmony, rng: random.Random) -> Iterator[Note]:
    for start, length, chord in repeated(harmony, rng, (8, 16, 16)):
        yield from ((start, length, pitch) for pitch in chord)


def stabs(harmony: Harmony, rng: random.Random) -> Iterator[Note]:
    gate = rng.uniform(0.4, 1)
    for start, length, chord in repeated(harmony, rng, (2, 3, 4, 4, 6)):
        yield from ((start, length * gate, pitch) for pitch in chord)


def strum(harmony: Harmony, rng: random.Random) -> Iterator[Note]:
    spread = rng.uniform(0.04, 0.12)
    for start, length, chord in repeated(harmony, rng, (1, 2, 2, 3, 4)):
        strings = [chord[0] - 12, chord[2] - 12, *chord, chord[0] + 12]
        for order, pitch in enumerate(reversed(strings) if start % 4 else strings):
            yield start + order * spread, length - order * spread, pitch


def power_chords(harmony: Harmony, rng: random.Random) -> Iterator[Note]:
    for start, length, chord in repeated(harmony, rng, rng.choice([(2,), (1, 1, 2), (2, 3, 6), (4, 8)])):
        yield from ((start, length * 0.95, chord[0] + interval) for interval in (-12, -5, 0))


def arpeggio(harmony: Harmony, rng: random.Random) -> Iterator[Note]:
    order = [(rng.randrange(3), rng.choice((0, 0, 12))) for _ in range(STEPS)]
    for start, length, chord in repeated(harmony, rng, rng.choice([(1,), (2,), (2,), (1, 2, 3)])):
        tone, octave = order[start % STEPS]
        yield start, length, chord[tone] + octave


def bass(harmony: Harmony, rng: random.Random) -> Iterator[Note]:
    for start, length, chord in repeated(harmony, rng, rng.choice([(2,), (4,), (1, 2, 3), (2, 6, 8)])):
        yield start, length * 0.9, (rng.choice(chord) if rng.random() < 0.25 else chord[0]) - 24


def melody(harmony: Harmony, rng: random.Random) -> Iterator[Note]:
    lengths = rng.choice([(1, 2, 2, 4), (2, 2, 4, 6), (4, 6, 8, 12)])
    centre = degree = rng.randint(3, 11)
    for bar, _ in harmony.bars():
        for step, length in rhythm(rng, lengths):
            degree = min(max(degree + rng.choice((-3, -2, -1, -1, 0, 1, 1, 2, 3)), centre - 5), centre + 5)
            if rng.random() < 0.85:
                yield bar + step, length, harmony.pitch(degree)


def drums(kicks: Sequence[Sequence[int]]) -> Pattern:
    """A backbeat over one of the given kick-drum bars, with fills."""

    def play(harmony: Harmony, rng: random.Random) -> Iterator[Note]:
        cymbal, snare = rng.choice((42, 42, 42, 46, 51, 54, 70)), rng.choice((37, 38, 38, 39, 40))
        groove = [(step, 36) for step in rng.choice(kicks)]
        groove += [(step, snare) for step in rng.choice([(4, 12), (4, 12), (4, 12, 15), (8,)])]
        groove += [(step, cymbal) for step in range(0, STEPS, rng.choice((1, 2, 2, 4)))]
        percussion = rng.choice((56, 60, 63, 64, 69, 75))
        groove += [(step, percussion) for step in rng.sample(range(STEPS), rng.choice((0, 0, 3, 6)))]
        for bar, _ in harmony.bars():
            yield from ((bar + step, 1, drum) for step, drum in groove)
            if rng.random() < 0.25:
                yield from ((bar + step, 1, rng.choice((38, 43, 45, 47, 50))) for step in range(12, STEPS))
                yield bar + STEPS, 4, rng.choice((49, 57))

    return play


BACKBEAT = drums([(0, 8), (0, 8, 10), (0, 6, 8), (0, 2, 8, 10), (0, 3, 8, 11)])
BREAKBEAT = drums([(0, 10), (0, 7, 10), (0, 3, 6, 10), (0, 2, 7, 9, 14)])
FOUR_ON_THE_FLOOR = drums([(0, 4, 8, 12)])
DRUM_PATTERNS = (BACKBEAT, BREAKBEAT, FOUR_ON_THE_FLOOR)


@dataclass(frozen=True)
class Part:
    pattern: Pattern
    programs: Sequence[int]
    chance: float = 1.0


@dataclass(frozen=True)
class Style:
    weight: float
    tempo: tuple[int, int]
    parts: Sequence[Part]


STYLES = {
    "rock": Style(4, (85, 185), [
        Part(BACKBEAT, ACOUSTIC_KITS), Part(bass, BASSES), Part(power_chords, DISTORTED_GUITARS),
        Part(power_chords, DISTORTED_GUITARS, 0.5), Part(held, ORGANS, 0.25),
        Part(strum, CLEAN_GUITARS, 0.25), Part(melody, DISTORTED_GUITARS, 0.5),
    ]),
    "pop": Style(4, (75, 135), [
        Part(BACKBEAT, ACOUSTIC_KITS + MACHINE_KITS), Part(bass, BASSES + SYNTH_BASSES),
        Part(stabs, PIANOS + ELECTRIC_PIANOS), Part(strum, ACOUSTIC_GUITARS + CLEAN_GUITARS, 0.5),
        Part(held, ENSEMBLES + PADS, 0.5), Part(arpeggio, MALLETS + CLEAN_GUITARS, 0.3),
        Part(melody, WINDS + LEADS + PIANOS, 0.5),
    ]),
    "folk": Style(2, (65, 140), [
        Part(strum, ACOUSTIC_GUITARS), Part(arpeggio, ACOUSTIC_GUITARS + PLUCKED, 0.5),
        Part(bass, BASSES, 0.5), Part(BACKBEAT, SOFT_KITS, 0.3), Part(melody, BOWED + WINDS, 0.5),
    ]),
    "piano": Style(1.5, (55, 130), [
        Part(arpeggio, PIANOS), Part(bass, PIANOS), Part(stabs, PIANOS, 0.4),
        Part(melody, PIANOS, 0.7), Part(held, ENSEMBLES, 0.3),
    ]),
    "hip-hop": Style(2, (70, 105), [
        Part(BREAKBEAT, MACHINE_KITS + ACOUSTIC_KITS), Part(bass, SYNTH_BASSES + BASSES),
        Part(stabs, ELECTRIC_PIANOS + ENSEMBLES + BRASS, 0.6), Part(held, PADS, 0.3),
        Part(arpeggio, MALLETS + PLUCKED + PIANOS, 0.5),
    ]),
    "electronic": Style(2.5, (110, 160), [
        Part(FOUR_ON_THE_FLOOR, MACHINE_KITS, 0.9), Part(bass, SYNTH_BASSES), Part(held, PADS, 0.7),
        Part(arpeggio, LEADS, 0.6), Part(stabs, LEADS + PADS, 0.5), Part(melody, LEADS, 0.5),
    ]),
    "strings": Style(1.5, (50, 120), [
        Part(held, ENSEMBLES), Part(bass, LOW_STRINGS, 0.7), Part(arpeggio, PLUCKED + ENSEMBLES, 0.5),
        Part(melody, BOWED + WINDS, 0.8),
    ]),
    "brass": Style(1.5, (85, 170), [
        Part(stabs, BRASS), Part(bass, LOW_BRASS + BASSES), Part(BREAKBEAT, SOFT_KITS, 0.7),
        Part(strum, CLEAN_GUITARS, 0.4), Part(melody, BRASS + WINDS, 0.8),
    ]),
    "solo": Style(1, (60, 140), [
        Part(melody, WINDS + BOWED + BRASS + PLUCKED + LEADS), Part(held, PADS + ORGANS, 0.4),
    ]),
}  # fmt: skip


def compose(rng: random.Random, seconds: float) -> Iterator[tuple[float, mido.Message]]:
    """One arrangement, as unsorted messages with their times in seconds."""
    [style] = rng.choices(list(STYLES.values()), [style.weight for style in STYLES.values()])
    step_seconds = 15 / rng.uniform(*style.tempo)
    progression = [0, *rng.choices((0, 1, -4, -3, -2, -1, 2, 3), k=3)]
    roots = [progression[bar % 4] for bar in range(int(seconds / step_seconds / STEPS) + 1)]
    harmony = Harmony(rng.randint(53, 64), rng.choice(SCALES), roots, rng.choice((3, 3, 4)))
    swing = rng.choice((0, 0, 0, 0.3, 0.6))
    detune = rng.randint(-2048, 2048)  # a quarter tone each way, so that no frequency is special

    def when(step: float) -> float:
        return (step + swing * (1 - abs(step % 4 - 2) / 2)) * step_seconds

    for number, part in enumerate(part for part in style.parts if rng.random() < part.chance):
        channel = DRUM_CHANNEL if part.pattern in DRUM_PATTERNS else number
        yield 0, mido.Message("program_change", channel=channel, program=rng.choice(part.programs))
        yield 0, mido.Message("pitchwheel", channel=channel, pitch=detune)
        volume = (
            rng.randint(90, 127) if part.pattern in (bass, melody, *DRUM_PATTERNS) else rng.randint(65, 105)
        )
        for control, value in ((VOLUME, volume), (PAN, rng.randint(30, 98)), (REVERB, rng.randint(0, 127))):
            yield 0, mido.Message("control_change", channel=channel, control=control, value=value)
        force = rng.randint(75, 112)
        for step, length, pitch in part.pattern(harmony, rng):
            start, end = when(step) + rng.uniform(0.002, 0.014), min(when(step + length), seconds - 0.01)
            if start < end:
                velocity = force + rng.randint(-15, 15)
                yield start, mido.Message("note_on", channel=channel, note=pitch, velocity=velocity)
                yield end, mido.Message("note_off", channel=channel, note=pitch)
        yield seconds - 0.005, mido.Message("control_change", channel=channel, control=ALL_SOUND_OFF)


def synthesise(events: Sequence[tuple[float, mido.Message]]) -> np.ndarray:
    """Mono samples for timed messages."""
    score = mido.MidiFile(ticks_per_beat=500)  # at MIDI's default tempo, a tick is a millisecond
    track, previous = score.add_track(), 0
    for seconds, message in sorted(events, key=lambda event: event[0]):
        tick = round(seconds * 1000)
        track.append(message.copy(time=tick - previous))
        previous = tick
    with tempfile.TemporaryDirectory() as scratch:
        midi, raw = Path(scratch, "score.mid"), Path(scratch, "sound.raw")
        score.save(midi)
        # FluidSynth has no anti-alias filter, so cymbals would fold down if it ran at RATE.
        options = ["-niq", "-C0", "-r", str(2 * RATE), "-T", "raw", "-O", "float", "-F", str(raw)]
        subprocess.run(["fluidsynth", *options, SOUND_FONT, str(midi)], check=True)
        frame = av.AudioFrame.from_ndarray(np.fromfile(raw, np.float32)[None], "flt", "stereo")
    frame.sample_rate = 2 * RATE
    return np.concatenate([f.to_ndarray()[0] for f in av.AudioResampler("flt", "mono", RATE).resample(frame)])


def master(piece: np.ndarray, rng: random.Random) -> np.ndarray:
    """Level a piece, with a random amount of the saturation that loud mixes have."""
    driven = np.tanh(piece / piece.std() * rng.uniform(0.05, 0.5))
    return driven * min(0.1 / driven.std(), 0.9 / np.abs(driven).max())


def write_opus(path: Path, samples: np.ndarray) -> None:
    with atomic_path(path) as temporary, av.open(str(temporary), "w", format="ogg") as container:
        stream = container.add_stream("libopus", RATE, {"compression_level": "0"}, layout="mono")
        stream.bit_rate = BIT_RATE
        frame = av.AudioFrame.from_ndarray(samples.astype(np.float32)[None], "flt", "mono")
        frame.sample_rate = RATE
        container.mux(stream.encode(frame) + stream.encode(None))


def render_music(folder: Path, minutes: float, seed: int) -> None:
    """Write about `minutes` of music into `folder`, as Opus files of many short pieces each."""
    rng = random.Random(seed)
    folder.mkdir(parents=True, exist_ok=True)
    files = max(1, round(minutes * 60 / FILE_SECONDS))
    for number in range(files):
        events: list[tuple[float, mido.Message]] = []
        edges = [0.0]
        while edges[-1] < minutes * 60 / files:
            seconds = rng.uniform(*PIECE_SECONDS)
            events += [(edges[-1] + time, message) for time, message in compose(rng, seconds)]
            edges.append(edges[-1] + seconds)
        *pieces, _tail = np.split(synthesise(events), [round(edge * RATE) for edge in edges[1:]])
        write_opus(folder / f"{number:03}.opus", np.concatenate([master(piece, rng) for piece in pieces]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--minutes", type=float, default=70)
    parser.add_argument("--seed", type=int, default=0)
    render_music(**vars(parser.parse_args()))
