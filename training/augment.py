"""Random training batches: speech as other voices, rooms, lines and bands would have delivered it."""

from __future__ import annotations

import torch
from torch import Tensor
from torch.nn import functional

from syncline.acoustic.builtin import HEADS, WORLD
from syncline.audio.features import FFT_SIZE, HOP, RATE, WINDOW
from syncline.refine.landmarks import STEP
from training.fillers import add_fillers
from training.labels import IGNORED
from training.signals import FRAMES, chance, power_of, smooth_noise, spectra, uniform
from training.singing import drone, held_steps, hesitations, sing

# Enough source audio for the fastest tempo.
CROP = FRAMES * HOP * 3 // 2 // STEP * STEP
_ROOM_FFT = 2**18
# The share of crops with held fillers.
_HESITANT = 0.125


def _unit_power(spectrum: Tensor) -> Tensor:
    return spectrum * (power_of(spectrum).mean((1, 2), keepdim=True) + 1e-9).rsqrt()


def _decibels(gain: Tensor) -> Tensor:
    return 10 ** (gain / 20)


class Batches:
    """Everything is made on torch's default device."""

    def __init__(self, speech: Tensor, backing: Tensor, singing_share: float, droning_share: float) -> None:
        self.droning_share = droning_share
        self.speech, self.backing, self.singing_share = speech, backing, singing_share
        self.pauses = torch.tensor([[[head.topology.pause]] for head in HEADS])

    def draw(self, starts: Tensor, labels: Tensor, fillers: int = 0) -> tuple[Tensor, Tensor]:
        """Power spectra [batch, FRAMES, bins] and targets [2, batch, FRAMES] for crops from `starts`.

        The last `fillers` crops get synthetic fillers, and then only those have targets.
        """
        count = len(starts)
        sung = int(count * self.singing_share)
        speed = torch.where(chance(count, 0.3), 1.0, uniform(count, -0.14, 0.14).exp())
        waves = _resampled(self.speech, starts, speed, CROP)
        steps = (starts[:, None] + ((torch.arange(CROP // STEP) + 0.5) * STEP * speed).long()) // STEP
        crop_labels = labels[:, steps].long()
        waves, crop_labels = self._with_silences(waves, crop_labels)
        filled = torch.full(crop_labels.shape[1:], not fillers)
        for row in range(count - fillers, count):
            filled[row] = add_fillers(waves[row], crop_labels[:, row])
        waves = _in_rooms(waves)

        hesitant = slice(sung, sung + round(count * (_HESITANT + self.droning_share)))

        # Frames are taken at uneven intervals, which changes the tempo and leaves the pitch.
        stretch = (
            (smooth_noise(count, 30, CROP // STEP) * 0.17 + uniform(count, -0.35, 0.25)).exp().clamp(min=0.5)
        )
        if sung:
            stretch[:sung] = held_steps(crop_labels[1, :sung])
        held, alone = hesitations(crop_labels[1, hesitant])
        stretch[hesitant] *= held
        crop_labels[:, hesitant] = torch.where(alone, crop_labels[:, hesitant], self.pauses)
        # The fastest crops are slowed until their source lasts.
        stretch *= ((FRAMES * HOP / STEP + 16) / stretch.sum(1, keepdim=True)).clamp(min=1)
        wanted = ((torch.arange(FRAMES) + 0.5) * (HOP // STEP) + 8).expand(count, -1).contiguous()
        taken = torch.searchsorted(stretch.cumsum(1), wanted).clamp(max=CROP // STEP - 1)
        targets = crop_labels.gather(2, taken.expand(2, -1, -1))
        voice = spectra(waves, taken * STEP + STEP // 2)
        audible = alone.gather(1, taken[hesitant]).float()
        voice[hesitant] *= functional.avg_pool1d(audible[:, None], 3, 1, 1).mT
        if self.droning_share:
            droning = slice(sung, sung + round(count * self.droning_share))
            voice[droning] = drone(voice[droning], targets[1, droning])
        if sung:
            voice[:sung] = sing(voice[:sung], targets[1, :sung])

        # Some crops have no voice at all, as in an instrumental break or a long pause.
        empty = chance(count, 0.05)
        targets = torch.where(empty, self.pauses, targets)
        voice = _unit_power(voice * _equaliser(count, 4.0)) * ~empty[..., None]
        self._talk_over(voice[hesitant.stop :], targets[:, hesitant.stop :])
        power = power_of((voice + self._noise(count, sung, empty, fillers)) * _channel(count, sung))
        return power * ~_gated(targets[1])[..., None], torch.where(filled.gather(1, taken), targets, IGNORED)

    def _talk_over(self, voice: Tensor, targets: Tensor) -> None:
        """A neighbour's voice comes and goes in some crops. Where both speak, either may be the target."""
        count = len(voice)
        other, theirs = voice.roll(1, 0), targets.roll(1, 1)
        present = (smooth_noise(count, 14, FRAMES) > uniform(count, -0.3, 1)) & chance(count, 0.25)
        other = other * (present * _decibels(-uniform(count, 0, 14)))[..., None]
        ours_loud, theirs_loud = (power_of(each).sum(2).sqrt() for each in (voice, other))
        louder = torch.rand(count, FRAMES) * (ours_loud + theirs_loud) < theirs_loud
        speaks, they_speak = (each[1] != WORLD.topology.pause for each in (targets, theirs))
        targets.copy_(torch.where(present & they_speak & (louder | ~speaks), theirs, targets))
        voice += other

    def _with_silences(self, waves: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
        """Silence the crop's start or end, up to a pause in the speech."""
        count = len(waves)
        place = torch.arange(CROP // STEP)
        pause = (labels[1] == WORLD.topology.pause) * torch.rand(count, CROP // STEP) * (place < FRAMES * 4)
        best, cut = pause.max(1, keepdim=True)
        silent = ((place < cut) ^ chance(count, 0.5)) & (best > 0) & chance(count, 0.2)
        return waves * ~silent.repeat_interleave(STEP, 1), torch.where(silent, self.pauses, labels)

    def _music(self, count: int, length: int) -> Tensor:
        """Layered and overdriven at times, since records are denser than rendered MIDI."""
        first, second = (functional.normalize(_random_crops(self.backing, count, length)) for _ in range(2))
        music = (first + second * uniform(count, 0.3, 1) * chance(count, 0.4)) * length**0.5
        return torch.where(chance(count, 0.25), torch.tanh(music * uniform(count, 0.5, 3)), music)

    def _noise(self, count: int, sung: int, empty: Tensor, fillers: int) -> Tensor:
        length = (FRAMES - 1) * HOP + len(WINDOW)
        talkers = _random_crops(self.speech, max(count // 2, 10), length)
        crowd = torch.rand(count, len(talkers)).argsort(1) < torch.randint(3, 9, (count, 1))
        babble = (crowd * torch.empty(crowd.shape).uniform_(0.6, 1)) @ talkers
        kind = torch.rand(count, 1)
        kind[:sung] = 0.6
        hiss = torch.randn(count, length) * (smooth_noise(count, 20, length) * uniform(count, 0, 0.6)).exp()
        wave, musical = torch.where(kind < 0.35, babble, hiss), ((kind >= 0.35) & (kind < 0.8))[:, 0]
        wave[musical] = self._music(int(musical.sum()), length)
        colour = _equaliser(count, 4.0) * torch.where(kind < 0.8, 1.0, _tilt(count))[:, None]
        ratio = torch.where(chance(count, 0.6), uniform(count, -3, 14), uniform(count, 14, 35))
        ratio = torch.where(chance(count, 0.35), 90.0, ratio)
        ratio[:sung] = torch.where(chance(sung, 0.12), 40.0, uniform(sung, -7, 8))
        # A filler that is lost in music would teach that music is a filler.
        ratio[count - fillers :] += 15
        noise = _unit_power(spectra(wave) * colour) * _decibels(-torch.where(empty, 0.0, ratio))[..., None]
        # A band's bass and kick drum are loud but hide little of the voice.
        bass = torch.sigmoid((6 - torch.arange(FFT_SIZE // 2 + 1)) / 1.5)
        noise[:sung] *= _decibels(bass * uniform(sung, 0, 18))[:, None]
        floor = (
            functional.normalize(_tilt(count)) * noise.shape[2] ** 0.5 * _decibels(-uniform(count, 30, 85))
        )
        return noise + torch.randn(noise.shape[1:], dtype=noise.dtype) * floor[:, None]


def _gated(targets: Tensor) -> Tensor:
    """Digital silence in some pauses, as a gate leaves it: with some room tone beside the words."""
    count = len(targets)
    near = functional.max_pool1d((targets != WORLD.topology.pause).float()[:, None], 7, 1, 3)[:, 0]
    return (near == 0) & (smooth_noise(count, 30, FRAMES) > uniform(count, -1, 0.5)) & chance(count, 0.15)


def _resampled(samples: Tensor, starts: Tensor, speed: Tensor, length: int) -> Tensor:
    offsets = torch.arange(length) * speed
    whole = starts[:, None] + offsets.long()
    return torch.lerp(samples[whole].float(), samples[whole + 1].float(), offsets.frac())


def _random_crops(samples: Tensor, count: int, length: int) -> Tensor:
    starts = torch.randint(len(samples) - 2 * length, (count,))
    return _resampled(samples, starts, uniform(count, -0.2, 0.2).exp(), length)


def _in_rooms(waves: Tensor) -> Tensor:
    """Reverberate some of the crops. The direct sound stays where it was, and so do the labels."""
    count, taps = len(waves), _ROOM_FFT - CROP
    seconds = torch.arange(taps) / RATE
    tail = torch.randn(count, taps) * torch.exp(-6.9 * seconds / uniform(count, 0.1, 1.0))
    tail *= seconds > uniform(count, 0.002, 0.02)
    response = functional.normalize(tail) * _decibels(-uniform(count, -6, 18)) * chance(count, 0.35)
    response[:, 0] = 1
    return torch.fft.irfft(torch.fft.rfft(waves, _ROOM_FFT) * torch.fft.rfft(response, _ROOM_FFT))[:, :CROP]


def _equaliser(count: int, decibels: float) -> Tensor:
    curve = smooth_noise(count, 9, 1024)[:, (torch.linspace(0, 1, FFT_SIZE // 2 + 1).sqrt() * 1023).long()]
    return _decibels(curve * decibels * uniform(count, 0, 1.6))[:, None]


def _tilt(count: int) -> Tensor:
    return (torch.arange(FFT_SIZE // 2 + 1) + 2.0) ** -uniform(count, 0, 1.3)


def _channel(count: int, sung: int) -> Tensor:
    """Telephone and other narrow bands, and a level that wanders."""
    hertz = torch.linspace(1, RATE / 2, FFT_SIZE // 2 + 1)
    top = torch.where(chance(count, 0.12), uniform(count, 3200, 4000), uniform(count, 5000, 24000))
    bottom = torch.where(chance(count, 0.2), uniform(count, 100, 400), 10.0)
    top[:sung], bottom[:sung] = 24000, 10
    band = torch.sigmoid((top - hertz) / 60).clamp(min=1e-4) * torch.sigmoid((hertz / bottom).log() * 6)
    level = _decibels(smooth_noise(count, 12, FRAMES) * uniform(count, 0, 6))
    return band[:, None] * level[..., None]
