"""Syncline's whole path against transformers + torchaudio on one GPU. Needs no network and no data.

    python benchmarks/gpu.py
    python benchmarks/gpu.py --device cpu --sizes tiny --minutes 1 --clips 20

The networks have the real architectures and random weights, which cost the same time. Their last layer is set
to give letters at the rate of speech, and each text is what the network hears in its noise, so the search
has the work of a transcript that matches. Every job is timed twice: the second time, the libraries have seen
its lengths.
"""

from __future__ import annotations

import argparse
import json
import string
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from importlib.util import find_spec
from itertools import groupby
from pathlib import Path

import numpy as np
import torch
from transformers import Wav2Vec2Config, Wav2Vec2FeatureExtractor, Wav2Vec2ForCTC
from transformers.utils import logging

from syncline import Aligner
from syncline.acoustic.checkpoint import read_checkpoint
from syncline.acoustic.model import Model
from syncline.acoustic.scores import SpooledScores
from syncline.acoustic.torch_model import TorchModel
from syncline.audio import open_recording

RATE, HOP = 16000, 320
WINDOW, CONTEXT = 30 * RATE, 2 * RATE
LABELS = ["<pad>", "|", *string.ascii_uppercase]
# Shares of frames: about twelve letters and three words a second.
BLANK_SHARE, SEPARATOR_SHARE = 0.7, 0.07
WORDS_PER_LINE = 12
SIZES = {
    "tiny": {
        "conv_dim": [32] * 7,
        "hidden_size": 64,
        "intermediate_size": 128,
        "num_attention_heads": 4,
        "num_hidden_layers": 2,
    },
    "base": {},
    "large": {
        "conv_bias": True,
        "do_stable_layer_norm": True,
        "feat_extract_norm": "layer",
        "hidden_size": 1024,
        "intermediate_size": 4096,
        "num_attention_heads": 16,
        "num_hidden_layers": 24,
    },
}

Job = tuple[np.ndarray, str]


def noise(seconds: float, seed: int) -> np.ndarray:
    return np.random.default_rng(seed).standard_normal(int(seconds * RATE), np.float32) / 10


@torch.no_grad()
def random_network(size: str, device: str) -> Wav2Vec2ForCTC:
    torch.manual_seed(0)
    with torch.device(device):
        network = Wav2Vec2ForCTC(Wav2Vec2Config(vocab_size=len(LABELS), **SIZES[size]))
    head = network.to(device).eval().lm_head
    logits = network(torch.randn(1, 10 * RATE, device=device)).logits[0]
    scales = 8 / logits.std(0)
    head.weight *= scales[:, None]
    head.bias.copy_((head.bias - logits.mean(0)) * scales)
    logits = (logits - logits.mean(0)) * scales
    for label, share in ((1, SEPARATOR_SHARE / (1 - BLANK_SHARE)), (0, BLANK_SHARE)):
        shift = (logits[:, label + 1 :].amax(1) - logits[:, label]).quantile(share)
        head.bias[label] += shift
        logits[:, label] += shift
    return network


def scored(model: TorchModel, samples: np.ndarray) -> np.ndarray:
    """Each frame's likeliest label."""
    with (
        open_recording(samples, sample_rate=RATE) as recording,
        closing(SpooledScores(Model.of(model), recording, 1, None)) as scores,
    ):
        return scores.likeliest(0, scores.prepare([(0, len(samples))]))


def heard(model: TorchModel, samples: np.ndarray) -> Job:
    best = scored(model, samples).tolist()
    words = "".join(LABELS[label] for label, _ in groupby(best) if label).lower().replace("|", " ").split()
    lines = (" ".join(words[at : at + WORDS_PER_LINE]) for at in range(0, len(words), WORDS_PER_LINE))
    return samples, "\n".join(lines)


def recipe(network: Wav2Vec2ForCTC) -> Callable[[Job], object]:
    """The recipe of peers.py on a device: float32, a window at a time, one search of the whole."""
    extractor, has_search = Wav2Vec2FeatureExtractor(), find_spec("torchaudio")

    @torch.inference_mode()
    def align(job: Job) -> object:
        samples, text = job
        blocks = []
        for start in range(0, max(len(samples) - 400, 1), WINDOW):
            first = max(start - CONTEXT, 0)
            inputs = extractor(
                samples[first : start + WINDOW + CONTEXT], sampling_rate=RATE, return_tensors="pt"
            )
            logits = network(inputs.input_values.to(network.device)).logits[0]
            blocks.append(logits[(start - first) // HOP :][: WINDOW // HOP])
        emissions = torch.cat(blocks).log_softmax(-1)[None]
        if not has_search:
            return emissions.cpu()
        from torchaudio.functional import forced_align, merge_tokens

        labels = [LABELS.index(char) for char in "|".join(text.upper().split())]
        path, scores = forced_align(
            emissions, torch.tensor([labels], dtype=torch.int32, device=network.device)
        )
        # Merging on the CPU spares the recipe a wait for the GPU at every letter.
        return merge_tokens(path[0].cpu(), scores[0].exp().cpu())

    return align


def seconds_of(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def measure(size: str, arguments: argparse.Namespace, folder: Path) -> None:
    network = random_network(size, arguments.device)
    network.save_pretrained(folder)
    (folder / "vocab.json").write_text(json.dumps({label: index for index, label in enumerate(LABELS)}))
    # Made directly, since the store would give the CPU device to ONNX Runtime.
    model = TorchModel(read_checkpoint(size, folder, folder), arguments.device, "int8")
    aligner, peer = Aligner(model, language="en", refine="none", skip=False), recipe(network)

    def align(job: Job) -> None:
        result = aligner.align(job[0], job[1], sample_rate=RATE)
        assert all(word.status == "aligned" for line in result.lines for word in line.words)

    def compare(name: str, jobs: list[Job]) -> None:
        duration = sum(len(samples) for samples, _ in jobs) / RATE
        for run in ("first", "second"):
            theirs = seconds_of(lambda: list(map(peer, jobs)))
            ours = seconds_of(lambda: list(pool.map(align, jobs)))
            scoring = seconds_of(lambda: list(pool.map(lambda job: heard(model, job[0]), jobs)))
            rates = " | ".join(f"{duration / seconds:,.0f}" for seconds in (theirs, ours, scoring))
            print(f"| {size} | {name} | {run} | {rates} | {theirs / ours:.1f}x |", flush=True)

    lengths = np.random.default_rng(0).uniform(2, 10, arguments.clips)
    workloads = {
        f"one of {arguments.minutes:g} min": [arguments.minutes * 60],
        f"4 of {arguments.minutes / 2:g} min": [arguments.minutes * 30] * 4,
        f"{arguments.clips} clips of 2-10 s": lengths,
    }
    with ThreadPoolExecutor(arguments.threads) as pool:
        for seconds in (5, 100):
            warm_up = heard(model, noise(seconds, 0))
            align(warm_up)
            peer(warm_up)
        for name, durations in workloads.items():
            recordings = (noise(seconds, seed) for seed, seconds in enumerate(durations, 1))
            compare(name, list(pool.map(lambda samples: heard(model, samples), recordings)))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=["base", "large"])
    parser.add_argument("--minutes", type=float, default=12, help="length of the long recording")
    parser.add_argument("--clips", type=int, default=150)
    parser.add_argument("--threads", type=int, default=32, help="recordings that Syncline aligns at once")
    arguments = parser.parse_args()
    logging.disable_progress_bar()
    device = (
        torch.cuda.get_device_name(arguments.device)
        if arguments.device.startswith("cuda")
        else arguments.device
    )
    print(f"Audio seconds per second on {device}, torch {torch.__version__}.")
    if not find_spec("torchaudio"):
        print("torchaudio is not installed, so the recipe's time leaves out its search.")
    print(
        "\n| Network | Recordings | Run | Recipe | Syncline | Its scoring alone | Speed-up |\n"
        + "|---" * 7
        + "|"
    )
    for size in arguments.sizes:
        with tempfile.TemporaryDirectory() as folder:
            measure(size, arguments, Path(folder))


if __name__ == "__main__":
    main()
