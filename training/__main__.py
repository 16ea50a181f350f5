"""Rebuild the built-in model's weights.

    python -m training MANIFEST... --work FOLDER [--backing FOLDER]... [--device cuda]

Needs the `training` extra, and Debian's flite, festival, festvox-kallpc16k, festvox-kdlpc16k,
festvox-us-slt-hts, fluidsynth and fluid-soundfont-gm.
"""

from __future__ import annotations

import argparse
import json
from pathlib import Path

import torch

from syncline.files import atomic_path
from training.corpus import read_manifest, read_samples
from training.music import render_music
from training.network import export
from training.recipe import train
from training.synthetic import synthesize
from training.trainer import Trainer

# Steps, and crops in each.
CPU_SCHEDULE = (5_000, 12)
GPU_SCHEDULE = (16_000, 384)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("manifests", type=Path, nargs="+", help="real speech, with some English among it")
    parser.add_argument(
        "--work", type=Path, required=True, help="for synthetic speech, music and builtin.onnx"
    )
    parser.add_argument(
        "--backing", type=Path, action="append", default=[], help="more music or noise, as Opus"
    )
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--steps", type=int)
    parser.add_argument("--phrases", type=int, default=300, help="synthetic phrases for each voice")
    parser.add_argument("--music-minutes", type=float, default=70)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    work, seed = arguments.work, arguments.seed

    synthetic = work / "synthetic" / "manifest.jsonl"
    if not synthetic.exists():
        rows = [
            json.loads(row) for path in arguments.manifests for row in path.read_text("utf-8").splitlines()
        ]
        english = [row["text"] for row in rows if row.get("language") == "en"]
        if not english:
            parser.error('the synthetic voices read the rows whose "language" is "en", and there are none')
        synthesize(synthetic.parent, english, arguments.phrases, seed)
    if not (work / "music").exists():
        render_music(work / "music", arguments.music_minutes, seed + 1)

    clips = [clip for manifest in (*arguments.manifests, synthetic) for clip in read_manifest(manifest)]
    backing = [
        path for folder in (work / "music", *arguments.backing) for path in sorted(folder.glob("*.opus"))
    ]
    torch.set_default_device(arguments.device)
    torch.backends.cudnn.benchmark = True
    steps, batch = CPU_SCHEDULE if arguments.device == "cpu" else GPU_SCHEDULE
    trainer = Trainer(clips, read_samples(clip.path for clip in clips), read_samples(backing))
    *_, network = train(trainer, arguments.steps or steps, batch, seed)
    torch.set_default_device("cpu")
    with atomic_path(work / "builtin.onnx") as partial:
        export(network, partial)
    print(f"Wrote {work / 'builtin.onnx'}. Measure it before it replaces src/syncline/acoustic/builtin.onnx.")


if __name__ == "__main__":
    main()
