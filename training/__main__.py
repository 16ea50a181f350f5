"""Rebuild the shipped weights.

    python -m training robust --work FOLDER
    python -m training builtin --work FOLDER
    python -m training afresh --work FOLDER --device cuda

Each trains on the repositories in sources.toml. They can share a work folder.
They need the `training` extra, `syncline models pull robust`, and Debian's fluidsynth and fluid-soundfont-gm.
`afresh` also needs flite, festival, festvox-kallpc16k, festvox-kdlpc16k and festvox-us-slt-hts.
"""

from __future__ import annotations

import argparse
import json
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import torch

from syncline.acoustic import store
from syncline.acoustic.builtin import DURATIONS
from syncline.acoustic.robust_network import load_head
from syncline.acoustic.whisper_shapes import HEAD_WEIGHTS
from training import checkpoints, sources
from training.afresh import train_afresh
from training.corpus import read_manifest, read_samples
from training.distil import distil, learn_fillers
from training.durations import write_durations
from training.export import export
from training.head import learn_fresh_crops, train_head
from training.labelling import labelled
from training.lessons import Lessons, make_lessons
from training.music import render_music
from training.network import Network
from training.synthetic import synthesize

EPOCHS = {"robust": 3.5, "builtin": 1.0}
# Sets of lessons: the hours of each, and its share of droning crops. The last is for the built-in model.
LESSONS = ((7.5, 0), (15, 0), (4, 0.625))
FILLER_STEPS, FRESH_STEPS = 1200, 2000


def parse(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model", choices=[*EPOCHS, "afresh"])
    parser.add_argument(
        "--work", type=Path, required=True, help="for what is fetched and made, and the weights"
    )
    parser.add_argument("--sources", type=Path, default=sources.LIST)
    parser.add_argument(
        "--clone", action="append", default=[], metavar="NAME=FOLDER", help="a source at hand"
    )
    parser.add_argument("--whisper", type=Path, help="the encoder's folder, if not the pulled one")
    parser.add_argument("--head", type=Path, default=HEAD_WEIGHTS, help="builtin: the teacher's head")
    parser.add_argument("--scale", type=float, default=1, help="of the lessons, which take 9 GB")
    parser.add_argument("--epochs", type=float)
    parser.add_argument("--music-minutes", type=float, default=70)
    parser.add_argument("--device", default="cpu", help="afresh: where it runs")
    parser.add_argument("--steps", type=int, default=16_000, help="afresh")
    parser.add_argument("--batch", type=int, default=160, help="afresh: crops of 10 s")
    parser.add_argument("--seed", type=int, default=0)
    return parser.parse_args(argv)


def main(argv: Sequence[str] | None = None) -> None:
    arguments = parse(argv)
    work, seed, model = arguments.work, arguments.seed, arguments.model
    clones = {name: Path(folder) for name, folder in (each.split("=", 1) for each in arguments.clone)}
    listed, backing = sources.gather(arguments.sources, work, clones)
    shares, manifests = list(listed.values()), list(listed)
    if arguments.music_minutes and not (work / "music").exists():
        render_music(work / "music", arguments.music_minutes, seed + 1)
    if model == "afresh":
        manifests.append(_synthetic(work / "synthetic", manifests, seed))
    clips = [read_manifest(manifest) for manifest in manifests]
    paths = [clip.path for source in clips for clip in source]

    @cache
    def samples() -> tuple[list, list]:
        return read_samples(paths), read_samples([*backing, *sorted((work / "music").glob("*.opus"))])

    if model == "afresh":
        with torch.device(arguments.device):
            network = train_afresh(
                lambda so_far: labelled(clips, *samples(), so_far),
                shares,
                arguments.steps,
                arguments.batch,
                seed,
            )
    else:
        first = checkpoints.load(Network(), checkpoints.FIRST)
        whisper = arguments.whisper or store.checkpoint_of("robust").folder
        crops, lessons = cache(lambda: labelled(clips, *samples(), first)), []
        for number, (hours, droning) in enumerate(LESSONS[: 2 if model == "robust" else 3], seed + 1):
            folder = work / f"lessons-{number}"
            if not folder.exists():
                partial = folder.with_suffix(".partial")
                make_lessons(crops(), shares, whisper, hours * arguments.scale, partial, number, droning)
                partial.rename(folder)
            lessons.append(Lessons.open(folder))
        epochs = arguments.epochs or EPOCHS[model]
        if model == "robust":
            head, steps = train_head(lessons, first.log_prior, epochs, seed), FRESH_STEPS * arguments.scale
            head = learn_fresh_crops(head, whisper, crops().sampler(shares, 0.4), max(1, round(steps)), seed)
            checkpoints.save(head, work / HEAD_WEIGHTS.name)
            return
        write_durations(crops().labels, work / DURATIONS.name)
        network = distil(first, load_head(arguments.head), lessons, epochs, seed)
        steps = max(1, round(FILLER_STEPS * epochs * arguments.scale))
        network = learn_fillers(network, crops().sampler(shares, 0), lessons, steps, seed)
    checkpoints.save(network, work / "builtin.safetensors")
    export(work / "builtin.safetensors", paths, work / "builtin.onnx")


def _synthetic(folder: Path, manifests: Sequence[Path], seed: int) -> Path:
    """The synthesisers read phrases of the English speech."""
    if not (folder / "manifest.jsonl").exists():
        rows = [json.loads(row) for path in manifests for row in path.read_text("utf-8").splitlines()]
        synthesize(folder, [row["text"] for row in rows if row.get("language") == "en"], 300, seed)
    return folder / "manifest.jsonl"


if __name__ == "__main__":
    main()
