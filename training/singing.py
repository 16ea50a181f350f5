"""Speech turned into something like song: held vowels on notes, with vibrato, doubling and echo."""

from __future__ import annotations

import torch
from torch import Tensor
from torch.nn import functional

from syncline.acoustic.builtin import STATES, WORLD
from syncline.audio.features import FFT_SIZE
from training.signals import FRAMES, chance, power_of, pulses, smooth_noise, spectra, uniform


def _among(labels: Tensor, sounds: str) -> Tensor:
    table = torch.tensor([sound in sounds.split() for sound in WORLD.sounds] + [False])
    return table[(labels // STATES).clamp(min=-1)]


def _for_each_run(starts: Tensor, values: Tensor) -> Tensor:
    """One of each row's `values` for each run that `starts` marks."""
    return values.gather(1, starts.cumsum(1) % values.shape[1])


def held_steps(labels: Tensor) -> Tensor:
    """How much longer each step of speech lasts when sung."""
    count = len(labels)
    changes = functional.pad(labels[:, 1:] != labels[:, :-1], (1, 0))
    hold = _for_each_run(changes, torch.rand(count, 256))
    nucleus = _among(labels, "a e i o u ə ü") & (labels % STATES == 1)
    held = torch.where(
        nucleus, (hold**1.5 * uniform(count, 0.7, 3.6)).exp(), 0.9 + hold * uniform(count, 0.1, 1.2)
    )
    return torch.where(labels == WORLD.topology.pause, 1 + hold, held)


def hesitations(labels: Tensor) -> tuple[Tensor, Tensor]:
    """How much longer each step lasts where vowels and hums are held, and which steps are still heard.

    In parts of a crop only the held sounds are, as an "uh" or "mm" between pauses.
    """
    count = len(labels)
    sounds = labels // STATES
    changes = functional.pad(sounds[:, 1:] != sounds[:, :-1], (1, 0))
    chosen = _for_each_run(changes, torch.rand(count, 256)) < 0.07 + 0.15 * _among(labels, "a ə m")
    chosen &= _among(labels, "a e o ə m n")
    hold = 3 + _for_each_run(changes, torch.rand(count, 256)) * 45
    among_others = _for_each_run(changes, smooth_noise(count, 40, 256)) > 0
    return torch.where(chosen & (labels % STATES == 1), hold, 1), chosen | among_others


def sing(spectrum: Tensor, labels: Tensor) -> Tensor:
    """Keep the spectral envelope of voiced frames and excite it with a melody."""
    count = len(spectrum)
    vowel = _among(labels, "a e i o u ə ü")
    voiced = (vowel | _among(labels, "m n l r w y")).float()
    voiced = functional.avg_pool1d(voiced[:, None], 3, 1, 1)[:, 0, :, None] * chance(count, 0.8)[..., None]

    new_note = functional.pad(vowel[:, 1:] & ~vowel[:, :-1], (1, 0)) | (torch.rand(count, FRAMES) < 0.015)
    notes = _for_each_run(new_note, (torch.randn(count, 64) * uniform(count, 1, 4)).round())
    notes = functional.avg_pool1d(notes[:, None], 7, 1, 3, count_include_pad=False)[:, 0]
    vibrato = torch.sin(torch.arange(FRAMES) * uniform(count, 0.28, 0.44)) * uniform(count, 0, 0.9) ** 2
    semitones = uniform(count, 0, 25) + notes + vibrato + smooth_noise(count, FRAMES // 8, FRAMES) * 0.2
    harmony = torch.tensor([0.1, -0.15, 3, 4, -5, 7, 12])[torch.randint(7, (count, 1))]
    second_voice = uniform(count, 0.2, 0.9) * chance(count, 0.3)
    source = pulses(semitones) + pulses(semitones + harmony) * second_voice
    source = spectra(source + torch.randn(source.shape) * uniform(count, 0.03, 0.5))
    source = source * power_of(source).mean(2, keepdim=True).rsqrt()

    # Singers keep their vowels at a more even level than speakers do.
    envelope = _envelope(power_of(spectrum))
    level = envelope.square().mean(2, keepdim=True) + 1e-6
    evening = (level / level.mean(1, keepdim=True)).clamp(0.1, 10) ** -uniform(count, 0, 0.35)[..., None]
    sung = spectrum * (1 - voiced) + source * envelope * evening * voiced

    lag = torch.arange(FRAMES) - torch.randint(8, 45, (count, 1))
    echo = sung[torch.arange(count)[:, None], lag.clamp(min=0)] * (lag >= 0)[..., None]
    ages = torch.arange(FRAMES)[:, None] - torch.arange(FRAMES)
    decay = uniform(count, 0.85, 0.96)[..., None]
    tail = ((decay ** ages.clamp(min=0) * (ages > 2) * (1 - decay)) @ power_of(sung)).sqrt()
    sung = sung + echo * (uniform(count, 0.05, 0.35) * chance(count, 0.4))[..., None]
    return sung + tail * torch.randn(tail.shape, dtype=sung.dtype) * (uniform(count, 0, 0.75) ** 2)[..., None]


def drone(spectrum: Tensor, labels: Tensor) -> Tensor:
    """Held sounds on a low, level and slightly rough pitch: a repeated frame is too still for an "uh"."""
    count = len(spectrum)
    voiced = functional.avg_pool1d(_among(labels, "a e o ə m n").float()[:, None], 3, 1, 1).mT
    roughness = smooth_noise(count, FRAMES, FRAMES) * uniform(count, 0, 1) ** 2
    semitones = uniform(count, -7, 14) + smooth_noise(count, 25, FRAMES) * uniform(count, 0, 1.2) + roughness
    source = pulses(semitones)
    source = spectra(source + torch.randn(source.shape) * uniform(count, 0.03, 0.6))
    level = (smooth_noise(count, 60, FRAMES) * uniform(count, 0, 0.3)).exp()[..., None]
    source = source * level * power_of(source).mean(2, keepdim=True).rsqrt()
    return spectrum * (1 - voiced) + source * _envelope(power_of(spectrum)) * voiced


def _envelope(power: Tensor) -> Tensor:
    """Magnitudes with the speaker's own harmonics smoothed away."""
    smooth = functional.avg_pool1d(power, 7, 1, 3, count_include_pad=False)
    cepstrum = torch.fft.irfft((smooth + 1e-8).log())
    lags = torch.arange(FFT_SIZE)
    lifter = torch.sigmoid((44 - torch.minimum(lags, FFT_SIZE - lags)) / 4)
    return (torch.fft.rfft(cepstrum * lifter).real / 2).exp()
