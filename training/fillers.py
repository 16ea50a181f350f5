"""Fillers such as "uh" and "um" from a formant synthesiser. Stretched speech has blurred formants."""

from __future__ import annotations

import torch
from torch import Tensor
from torch.nn import functional

from syncline.acoustic.builtin import ENGLISH, HEADS, STATES, WORLD
from syncline.audio.features import HOP, RATE, WINDOW
from syncline.refine.landmarks import STEP
from syncline.text.inventory import BROAD
from training.signals import FRAMES, chance, pulses, smooth_noise, uniform

# The first three formants of a man's voice, in hertz.
_VOWELS = {"AH": (640, 1190, 2450), "AX": (500, 1400, 2450), "EH": (540, 1750, 2500), "AA": (730, 1150, 2550)}
_HUM = (260, 1100, 2250)
_STEPS = RATE // STEP
_EDGE = _STEPS * 3 // 100


def add_fillers(wave: Tensor, labels: Tensor) -> Tensor:
    """Write some over one crop and its labels, in place. Returns which steps they and their pauses take."""
    steps, size = labels.shape[1], _random(0, 1) ** 1.5
    vowel = ("AH", *_VOWELS)[int(_random(0, len(_VOWELS) + 1))]
    # Each is voiced or not, in the vowel or in the hum, and higher or lower.
    loudness, humming, pitch = torch.zeros(3, steps)
    taken, start = torch.zeros(steps, dtype=torch.bool), int(_random(0, 2) * _STEPS)
    while start < steps - 3 * _STEPS:
        first = start + _pause()
        stop = first + int(0.12 * 13 ** _random(0, 1) * _STEPS)
        end, hum = stop + _pause(), (stop, stop, first + int((stop - first) * _random(0.3, 0.7)), first)
        hum = hum[int(_random(0, 3.5))]
        taken[start:end] = True
        for head, row in zip(HEADS, labels, strict=True):
            row[start:end] = head.topology.pause
        _label(labels[:, first:hum], vowel)
        _label(labels[:, hum:stop], "M")
        loudness[first:stop] = torch.linspace(0, _random(-1.2, 0.2), stop - first).exp() * _random(0.6, 1.3)
        humming[hum:stop] = 1
        pitch[first:] = _random(-1, 1) + torch.arange(steps - first) / _STEPS * _random(-2.5, 0.3)
        start = end + int(_random(0, 3) * _STEPS) * (_random(0, 1) < 0.7)

    roughness = smooth_noise(1, steps // 3, steps) * _random(0, 1.1) ** 3
    semitones = (
        size * 14 + _random(-6, 2) + pitch.clamp(min=-4) + smooth_noise(1, 60, steps) * _random(0, 0.5)
    )
    source = pulses(semitones + roughness, len(wave))[0] + torch.randn(len(wave)) * _random(0.1, 0.7) ** 2
    source = torch.fft.rfft(source) * _glottis(len(wave))
    one, other = (_voiced(source, _VOWELS[vowel], size, 1.0) for _ in range(2))
    voice = torch.lerp(one, other, _per_sample((smooth_noise(1, 20, steps)[0] * _random(0, 1)).sigmoid(), 1))
    hummed = _voiced(source, _HUM, size, _random(2, 6)) * _random(0.3, 0.9)
    voice = torch.lerp(voice, hummed, _per_sample(humming, 7))
    level = wave.square().mean().sqrt() * 10 ** _random(-0.5, 0.35)
    wave *= 1 - _per_sample(taken.float(), 5)
    wave += voice * _per_sample(loudness, 1 + 2 * int(_random(1, 8))) * level
    return taken


def tones() -> Tensor:
    """A crop of chords or beeps with few partials. Without them, any steady tone would become a vowel."""
    length = (FRAMES - 1) * HOP + len(WINDOW)
    beat, time = int(RATE * 0.12 * 12 ** _random(0, 1)), torch.arange(length)
    notes = 2 ** (_random(6.5, 9.5) + torch.randint(13, (length // beat + 1,)) / 12)[time // beat]
    steps = torch.tensor([-12, 0, 3, 4, 7, 10, 12, 16, 19, 24])[
        torch.randperm(10)[: int(_random(1, 6))], None
    ]
    partials = torch.sin(2 * torch.pi * (notes * 2 ** (steps / 12)).double().cumsum(1) / RATE).float()
    age = time % beat / RATE
    envelope = torch.exp(-age * _random(0, 3) ** 2) * (time % beat < beat * _random(0.5, 2))
    wave = (partials * uniform(len(steps), 0.3, 1)).sum(0) * envelope
    return wave + torch.randn(length) * 10 ** -_random(1.5, 5)


def _random(low: float, high: float) -> float:
    return float(uniform(1, low, high))


def _pause() -> int:
    return int(_random(0.04, 0.7) * _STEPS) if chance(1, 0.65) else 0


def _label(labels: Tensor, phone: str) -> None:
    states = torch.ones(labels.shape[1], dtype=torch.long)
    states[:_EDGE], states[-_EDGE:] = 0, 2
    labels[0] = ENGLISH.sounds.index(phone) * STATES + states
    labels[1] = WORLD.sounds.index(BROAD[phone][0]) * STATES + states


def _per_sample(values: Tensor, smoothing: int) -> Tensor:
    smooth = functional.avg_pool1d(values[None, None], smoothing, 1, smoothing // 2)
    return functional.interpolate(smooth, scale_factor=STEP, mode="linear")[0, 0]


def _glottis(length: int) -> Tensor:
    return (1 + 1j * torch.fft.rfftfreq(length, 1 / RATE) / _random(100, 700)) ** -_random(0.3, 1.4)


def _voiced(source: Tensor, formants: tuple[int, ...], size: float, damping: float) -> Tensor:
    """Through the resonances of a vocal tract, at unit power."""
    delay = torch.exp(-1j * torch.linspace(0, torch.pi, 2049))
    response = torch.ones_like(delay)
    for number, hertz in enumerate((*formants, 3450, 4500, 5400, 6300, 7300)):
        hertz *= (0.95 + 0.25 * size) * _random(0.93, 1.07)
        width = (50 + 0.04 * hertz) * 2 ** _random(-1.2, 0.8) * (damping if number else 1)
        pole = torch.exp(torch.tensor(torch.pi * (2j * min(hertz, 7700) - width) / RATE))
        response /= (1 - pole * delay) * (1 - pole.conj() * delay)
    wave = torch.fft.irfft(source * response[torch.linspace(0, 2048, len(source)).round().long()])
    return functional.normalize(wave, dim=0) * len(wave) ** 0.5
