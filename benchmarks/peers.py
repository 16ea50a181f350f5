"""The aligners that Syncline is measured against, as their users run them.

    python peers.py torchaudio|whisperx|pocketsphinx JOBS.json WORDS.json
    python peers.py search EMISSIONS.npy LABELS.npy

JOBS lists [audio, text file] pairs. WORDS gets, for each, a start, end and score for every whitespace token.
This file imports nothing of Syncline, and runs in an environment of its own:

    pip install torch==2.14.1 transformers pandas nltk pocketsphinx anyascii ffsubsync==0.5.1
    pip install --no-deps torchaudio==2.11.1 whisperx==3.8.6

Audio is decoded by the ffmpeg program, as whisperX does it.
"""

from __future__ import annotations

import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

CHECKPOINT = "facebook/wav2vec2-base-960h"
RATE, HOP = 16000, 320
WINDOW, CONTEXT = 30 * RATE, 2 * RATE

Times = list[list[float] | None]
Align = Callable[[np.ndarray, list[str]], Times]


def decode(path: str) -> np.ndarray:
    command = [
        "ffmpeg",
        "-nostdin",
        "-v",
        "error",
        "-i",
        path,
        "-ac",
        "1",
        "-ar",
        str(RATE),
        "-f",
        "s16le",
        "-",
    ]
    return np.frombuffer(subprocess.run(command, capture_output=True, check=True).stdout, np.int16)


def letters(token: str) -> str:
    from anyascii import anyascii

    return re.sub("[^a-z']", "", anyascii(token).lower()).strip("'")


def torchaudio_recipe() -> Align:
    """transformers in windows of 30 s with 2 s of context, then one `forced_align` over the whole text."""
    import torch
    from torchaudio.functional import forced_align, merge_tokens
    from transformers import AutoModelForCTC, AutoProcessor

    processor = AutoProcessor.from_pretrained(CHECKPOINT)
    model = AutoModelForCTC.from_pretrained(CHECKPOINT).eval()
    vocabulary = processor.tokenizer.get_vocab()

    @torch.inference_mode()
    def align(samples: np.ndarray, tokens: list[str]) -> Times:
        blocks = []
        for start in range(0, max(len(samples) - 400, 1), WINDOW):
            first = max(start - CONTEXT, 0)
            window = samples[first : start + WINDOW + CONTEXT] / np.float32(32768)
            logits = model(processor(window, sampling_rate=RATE, return_tensors="pt").input_values).logits[0]
            blocks.append(logits[(start - first) // HOP :][: WINDOW // HOP])
        spelt = [letters(token).upper() for token in tokens]
        labels = torch.tensor([[vocabulary[char] for char in "|".join(filter(None, spelt))]])
        path, scores = forced_align(torch.cat(blocks).log_softmax(-1)[None], labels, blank=0)
        spans = iter(span for span in merge_tokens(path[0], scores[0].exp()) if span.token != vocabulary["|"])
        times: Times = []
        for word in spelt:
            own = [next(spans) for _ in word]
            score = sum(span.score for span in own) / max(len(own), 1)
            times.append([own[0].start * HOP / RATE, own[-1].end * HOP / RATE, score] if own else None)
        return times

    return align


def whisperx() -> Align:
    """`whisperx.align` with the text as one segment, so for short clips only."""
    from nltk.tokenize.punkt import PunktSentenceTokenizer
    from whisperx import alignment

    # Spares the download of NLTK's data; sentence breaks do not move words.
    alignment.nltk_load = lambda _: PunktSentenceTokenizer()
    model, metadata = alignment.load_align_model("en", "cpu", model_name=CHECKPOINT)

    def align(samples: np.ndarray, tokens: list[str]) -> Times:
        segment = {"start": 0.0, "end": len(samples) / RATE, "text": " ".join(tokens)}
        words = alignment.align([segment], model, metadata, samples / np.float32(32768), "cpu")[
            "word_segments"
        ]
        if len(words) != len(tokens):
            raise RuntimeError(f"{len(words)} of {len(tokens)} words came back")
        return [
            [word["start"], word["end"], word.get("score", 0)] if "start" in word else None for word in words
        ]

    return align


def pocketsphinx() -> Align:
    from pocketsphinx import Decoder

    decoder = Decoder(samprate=RATE, lm=None, bestpath=False, loglevel="FATAL")

    def align(samples: np.ndarray, tokens: list[str]) -> Times:
        spelt = [letters(token) for token in tokens]
        decoder.set_align_text(" ".join(filter(None, spelt)))
        decoder.start_utt()
        decoder.process_raw(samples.tobytes(), full_utt=True)
        decoder.end_utt()
        found = [word for word in decoder.seg() or () if word.word[0] not in "<[("]
        if len(found) != sum(map(bool, spelt)):
            raise RuntimeError("no path")
        times = iter([word.start_frame / 100, (word.end_frame + 1) / 100, word.prob] for word in found)
        return [next(times) if word else None for word in spelt]

    return align


def search(emissions: str, labels: str) -> None:
    """Print the seconds that torchaudio's search alone takes."""
    import torch
    from torchaudio.functional import forced_align

    scores, targets = (torch.from_numpy(np.load(path))[None] for path in (emissions, labels))
    began = time.perf_counter()
    forced_align(scores, targets, blank=0)
    print(time.perf_counter() - began)


def run(peer: str, jobs: str, output: str) -> None:
    """Align every job. Its `seconds` leave out loading the model and decoding the audio."""
    align = {"torchaudio": torchaudio_recipe, "whisperx": whisperx, "pocketsphinx": pocketsphinx}[peer]()
    results: list[dict[str, object]] = []
    for audio, text in json.loads(Path(jobs).read_text()):
        samples, tokens = decode(audio), Path(text).read_text(encoding="utf-8").split()
        began = time.perf_counter()
        try:
            results.append({"words": align(samples, tokens), "seconds": time.perf_counter() - began})
        except (RuntimeError, ValueError) as error:
            results.append({"error": str(error)})
    Path(output).write_text(json.dumps(results, default=float))


if __name__ == "__main__":
    os.environ.update(TRANSFORMERS_VERBOSITY="error", HF_HUB_DISABLE_PROGRESS_BARS="1")
    if sys.argv[1] == "search":
        search(*sys.argv[2:])
    else:
        run(*sys.argv[1:])
