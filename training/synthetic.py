"""Speech from Flite and Festival, whose phone times are known exactly."""

from __future__ import annotations

import json
import random
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import soundfile

RATE = 16000
FLITE_VOICES = ("awb", "rms", "slt", "kal16")
FESTIVAL_VOICES = ("kal_diphone", "ked_diphone", "cmu_us_slt_arctic_hts")

# A phone's name and the second at which it ends.
PhoneEnds = list[tuple[str, float]]


def synthesize(folder: Path, texts: Sequence[str], phrases_per_voice: int, seed: int) -> Path:
    """Have each voice say random phrases from `texts`; return a manifest with their phone times."""
    folder.mkdir(parents=True, exist_ok=True)
    rng = random.Random(seed)
    rows = []
    for voice in FLITE_VOICES + FESTIVAL_VOICES:
        phrases = [_random_phrase(texts, rng) for _ in range(phrases_per_voice)]
        say = _say_with_flite if voice in FLITE_VOICES else _say_with_festival
        with tempfile.TemporaryDirectory() as scratch:
            waves = [Path(scratch, f"{number}.wav") for number in range(len(phrases))]
            for wave, phones in zip(waves, say(voice, phrases, waves, rng), strict=True):
                samples, _ = soundfile.read(wave)
                name = f"{voice}-{wave.stem}.opus"
                samples *= 0.7 / np.abs(samples).max()
                soundfile.write(folder / name, samples, RATE, "OPUS", format="OGG", compression_level=0.93)
                rows.append({"audio_filepath": name, "language": "en", "phones": phones})
    manifest = folder / "manifest.jsonl"
    manifest.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return manifest


def _random_phrase(texts: Sequence[str], rng: random.Random) -> str:
    words = [word for word in rng.choice(texts).lower().split() if word.replace("'", "").isalpha()]
    first = rng.randrange(max(1, len(words) - 8))
    chosen = [word for word in words[first : first + rng.randint(8, 16)] if word.isascii()] or ["well"]
    return " ".join(word + "," * (rng.random() < 0.05) for word in chosen).rstrip(",") + rng.choice("...?")


def _say_with_flite(voice: str, phrases: list[str], waves: list[Path], rng: random.Random) -> list[PhoneEnds]:
    said = []
    for phrase, wave in zip(phrases, waves, strict=True):
        pitch = rng.uniform(140, 240) if voice == "slt" else rng.uniform(80, 170)
        command = ["flite", "-voice", voice, "-psdur", "-t", phrase, "-o", str(wave)]
        command += ["--setf", f"duration_stretch={rng.uniform(0.8, 1.2)}"]
        command += ["--setf", f"int_f0_target_mean={pitch}"]
        printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        said.append([(name, float(end)) for name, end in (item.split(":") for item in printed.split())])
    return said


def _say_with_festival(
    voice: str, phrases: list[str], waves: list[Path], rng: random.Random
) -> list[PhoneEnds]:
    script = [f"(voice_{voice})"]
    for phrase, wave in zip(phrases, waves, strict=True):
        script += [
            f"(Parameter.set 'Duration_Stretch {rng.uniform(0.8, 1.15):.2f})",
            f"(set! int_lr_params '((target_f0_mean {rng.randint(85, 170)})"
            f" (target_f0_std {rng.randint(10, 25)}) (model_f0_mean 170) (model_f0_std 34)))",
            f'(set! utt (utt.synth (Utterance Text "{phrase}")))',
            f"(utt.wave.resample utt {RATE})",
            f'(utt.save.wave utt "{wave}" \'riff)',
            f'(utt.save.segs utt "{wave}.segs")',
        ]
    subprocess.run(
        ["festival", "--pipe"], input="\n".join(script), capture_output=True, text=True, check=True
    )
    tables = [Path(f"{wave}.segs").read_text().splitlines()[1:] for wave in waves]
    return [[(name, float(end)) for end, _, name in map(str.split, table)] for table in tables]
