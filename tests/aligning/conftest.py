"""The example clip, to cut and join, and a fake CTC model."""

import warnings
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

import syncline
from syncline.acoustic import store
from syncline.audio import open_recording
from syncline.formats import json_reader, json_writer

EXAMPLES = Path(__file__).parents[2] / "examples"
RATE = 16000
VOCAB = ["<pad>", "|", *"abcdefghijklmnopqrstuvwxyz'"]


@pytest.fixture(autouse=True)
def no_models(tmp_path, monkeypatch):
    monkeypatch.setenv("SYNCLINE_HOME", str(tmp_path / "home"))


def check_invariants(result):
    previous = {}
    cued = result.source is not None
    for line in sorted(result.lines, key=lambda line: line.start or 0) if cued else result.lines:
        assert (line.start is None) == (line.status == "unspoken") and 0 <= line.confidence <= 1
        for word in line.words:
            assert "".join(line.text[slice(*word.offsets)].split()) == word.text
            assert 0 <= word.confidence <= 1
            if word.status == "unspoken":
                assert word.start is None and word.end is None
                continue
            assert previous.get(line.speaker, 0) <= word.start < word.end <= result.duration
            assert line.start <= word.start and word.end <= line.end
            previous[line.speaker] = word.end
            for sounds in filter(None, (word.phones, word.chars)):
                assert word.start <= sounds[0].start and sounds[-1].end <= word.end
                assert all(sound.start < sound.end for sound in sounds)
                assert all(left.end <= right.start for left, right in pairwise(sounds))
    timed = [word for word in result.words if word.start is not None]
    for gap in result.gaps:
        assert 0 <= gap.start < gap.end <= result.duration
        assert not any(word.start < gap.end and gap.start < word.end for word in timed)
    loaded = json_reader.from_dict(json_writer.to_dict(result))
    assert [(w.text, w.status) for w in loaded.words] == [(w.text, w.status) for w in result.words]
    return result


@pytest.fixture(scope="session")
def checked():
    return check_invariants


@pytest.fixture(scope="session")
def align():
    """Aligns samples with the built-in model unless told otherwise, and checks the result's invariants."""

    def run(audio, text, model="builtin", **options):
        rate = options.pop("sample_rate", RATE) if isinstance(audio, np.ndarray) else None
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", syncline.SynclineWarning)
            warnings.simplefilter("error", RuntimeWarning)
            return check_invariants(syncline.align(audio, text, sample_rate=rate, model=model, **options))

    return run


class Talk:
    """Three sentences, each of which is a clip."""

    path = EXAMPLES / "talk.opus"
    text = (EXAMPLES / "talk.txt").read_text("utf-8")
    lines = text.splitlines()
    cuts = (0.0, 4.32, 7.96, 11.32)
    absent = (
        "Quarterly revenue exceeded expectations across European markets.",
        "Nobody should touch those broken machines before Thursday.",
        "The judge looked up, and asked both lawyers to approach.",
    )

    def __init__(self):
        with open_recording(self.path) as recording:
            self.samples = recording.read(0, round(self.cuts[-1] * RATE))
        self.result = syncline.align(self.samples, self.text, sample_rate=RATE, model="builtin")
        self.times = self.spans(self.result.words)

    @staticmethod
    def spans(words):
        return np.array([(word.start, word.end) for word in words], float)

    def join(self, *parts):
        """An int is that sentence, a float seconds of quiet. Returns samples and each sentence's times."""
        pieces, times, now = [], [], 0.0
        for part in parts:
            if isinstance(part, int):
                piece = self.samples[round(self.cuts[part] * RATE) : round(self.cuts[part + 1] * RATE)]
                times.append(self.spans(self.result.lines[part].words) - self.cuts[part] + now)
            elif isinstance(part, float):
                piece = np.random.default_rng(0).normal(0, 1e-4, round(part * RATE))
            else:
                piece = part
            pieces.append(piece)
            now += len(piece) / RATE
        return np.concatenate(pieces).astype(np.float32), times

    def near(self, words, times, within=0.1):
        """Nine boundaries in ten are this close, and none is far off."""
        errors = abs(self.spans(words) - np.vstack(times))
        return bool(np.quantile(errors, 0.9) <= within and errors.max() <= max(0.3, 2 * within))

    @staticmethod
    def music(seconds):
        time = np.arange(round(seconds * RATE)) / RATE
        root = 220 * 2 ** (np.random.default_rng(1).integers(0, 12, int(seconds * 2) + 1) / 12)
        pitch = root[(time * 2).astype(int)]
        chord = sum(np.sin(2 * np.pi * pitch * ratio * time) for ratio in (0.5, 1, 1.25, 1.5))
        return (0.03 * chord * np.exp(-4 * (time % 0.5))).astype(np.float32)


@pytest.fixture(scope="session")
def talk():
    return Talk()


class Parrot:
    """A CTC model that hears the example's words, a little late and short, if given the clip whole."""

    name = "parrot"
    sample_rate, hop, vocabulary, blank, separator = RATE, 320, VOCAB, 0, 1

    def __init__(self, talk, error=None):
        self.error, self.calls = error, 0
        self.logits = np.zeros((2000, len(VOCAB)), np.float32)
        self.logits[:, 0] = 12
        for word in talk.result.words:
            letters = "|".join((word.spoken or word.text).lower().replace("-", " ").split()).strip(".,?")
            first, last = round(word.start * 50), round(word.end * 50) - 2
            frames = np.linspace(first + (last - first > 8) * 2, max(first, last), len(letters)).round()
            for frame, letter in zip([*frames.astype(int), max(first, last) + 1], letters + "|", strict=True):
                self.logits[frame] = 0
                self.logits[frame, VOCAB.index(letter)] = 12

    def scores(self, samples):
        self.calls += 1
        if self.error:
            raise self.error
        return self.logits[: len(samples) // self.hop]


@pytest.fixture
def parrot(talk):
    return Parrot(talk)


@pytest.fixture
def broken(talk):
    return Parrot(talk, RuntimeError("out of memory"))


@pytest.fixture
def shelf(monkeypatch):
    """The models that are present, by name. An exception stands for one that fails to load."""
    models = {}

    def load(name, **options):
        if isinstance(models[name], Exception):
            raise models[name]
        models[name].name = name
        return models[name]

    monkeypatch.setattr(store, "is_present", models.__contains__)
    monkeypatch.setattr(store, "load_model", load)
    return models
