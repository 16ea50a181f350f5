"""Every speed and memory figure, beside the peers. Run it on quiet Linux, with robust and base-en present.

python -m benchmarks.speed DATA [--only NAME]... [--peer-python PYTHON]
"""

from __future__ import annotations

import argparse
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from importlib import metadata
from pathlib import Path
from statistics import fmean, median

import numpy as np

from benchmarks.bench import SYNCLINE, Bench, Timing, duration_of
from benchmarks.data import read_set
from benchmarks.measures import judge_lines
from benchmarks.probes import plant
from benchmarks.scaling import table
from benchmarks.systems import PEERS_SCRIPT, ffsubsync
from syncline import formats
from syncline.formats.documents.new_book import new_book
from syncline.text.split import split_tokens

HOUR = 3600


def start(bench: Bench) -> Iterator[str]:
    clip = min(read_set(bench.data, "speech-clean"), key=lambda item: abs(duration_of(item) - 3))
    align = (*SYNCLINE, "align", clip.audio, clip.text, "-o", bench.scratch / "clip.json")
    yield f"import syncline: {bench.best(sys.executable, '-c', 'import syncline')}"
    yield f"--help: {bench.best(*SYNCLINE, '--help')}"
    with tempfile.TemporaryDirectory() as empty:
        yield f"first run, compiling: {bench.run(*align, env={'NUMBA_CACHE_DIR': empty})}"
    ours = bench.best(*align)
    yield f"a 3 s clip, best of 5: {ours}"
    if bench.peer_python:
        theirs = min(bench.peer("whisperx", [clip])[0] for _ in range(2))
        yield f"whisperX, best of 2: {theirs:.2f} s; {theirs / ours.seconds:.1f}x"


def size(bench: Bench) -> Iterator[str]:
    """The files of the default install's packages, as they are installed here."""
    from packaging.requirements import Requirement

    sizes: dict[str, int] = {}
    waiting = [Requirement("syncline")]
    while waiting:
        package = metadata.distribution(waiting.pop().name)
        if package.name not in sizes:
            files = {Path(str(file.locate())) for file in package.files or ()}
            if package.name == "syncline":
                # An editable install lists none of its own files.
                files |= set(Path(formats.__file__).parents[1].rglob("*"))
            sizes[package.name] = sum(file.stat().st_size for file in files if file.is_file())
            needs = map(Requirement, package.requires or ())
            waiting += [need for need in needs if not need.marker or need.marker.evaluate({"extra": ""})]
    largest = sorted(sizes, key=lambda name: -sizes[name])[:5]
    yield f"{sum(sizes.values()) / 1e6:.0f} MB; " + ", ".join(f"{n} {sizes[n] / 1e6:.0f}" for n in largest)


def ctc(bench: Bench) -> Iterator[str]:
    """The recipe's time on 2 minutes is scaled up, which spares it the growth of its search."""
    item, excerpt = (bench.reading(max(30, seconds * bench.scale)) for seconds in (720, 120))
    align = (*SYNCLINE, "align", "--model", "base-en", "-o", bench.scratch / "ctc.json")
    bench.run(*align, bench.reading(5).audio, bench.reading(5).text)
    ours = bench.run(*align, item.audio, item.text)
    yield f"{duration_of(item):.0f} s with base-en: {ours}; {duration_of(item) / ours.seconds:.1f}x real time"
    if bench.peer_python:
        whole, aligning = bench.peer("torchaudio", [excerpt])
        theirs = whole - aligning + aligning * duration_of(item) / duration_of(excerpt)
        yield (
            f"torchaudio recipe: {theirs:.1f} s, scaled from {duration_of(excerpt):.0f} s of audio "
            f"with start-up counted once; {theirs / ours.seconds:.2f}x"
        )


def search(bench: Bench) -> Iterator[str]:
    words = re.findall("[A-Z]+", read_set(bench.data, "books")[0].text.read_text(encoding="utf-8").upper())
    emissions, labels, text = (bench.scratch / name for name in ("emissions.npy", "labels.npy", "words.txt"))
    for seconds in (1200 * bench.scale, 10 * HOUR * bench.scale):
        scores, chosen, spelt = plant(seconds, words)
        np.save(emissions, scores)
        np.save(labels, spelt)
        text.write_text(" ".join(chosen))
        ours, process = bench.probe("search", emissions, text)
        yield f"align_emissions on {seconds:.0f} s: {ours:.3f} s, {process.megabytes:.0f} MB in all"
        if bench.peer_python and seconds <= 1200:
            theirs = float(bench.run(bench.peer_python, PEERS_SCRIPT, "search", emissions, labels).printed)
            yield f"torchaudio's forced_align: {theirs:.2f} s; {theirs / ours:.0f}x"


def hour(bench: Bench) -> Iterator[str]:
    item, ours = bench.aligned(HOUR * bench.scale)
    rate = duration_of(item) / ours.seconds
    yield f"{duration_of(item):.0f} s: {ours}; {rate:.0f}x real time{_against_whisperx(bench, rate)}"


def ten_hours(bench: Bench) -> Iterator[str]:
    _, one = bench.aligned(HOUR * bench.scale)
    item, ten = bench.aligned(10 * HOUR * bench.scale)
    yield f"{duration_of(item):.0f} s: {ten}; {ten.seconds / one.seconds:.1f}x the time of a tenth as much"
    result, clips = formats.load(item.beside("json")), item.reference("lines")
    # Each clip comes round many times, so drift shows as a change in where its line starts within it.
    lags: dict[str, list[float]] = {}
    for line, clip in zip(result.lines, clips, strict=True):
        if line.start is not None:
            lags.setdefault(clip.text, []).append(line.start - (clip.start or 0))
    drift = median([lag[-1] - lag[0] for lag in lags.values() if len(lag) > 1] or [float("nan")])
    placed = fmean(judge_lines(result, clips)[0])
    yield f"words in their own clip {placed:.2%}; drift at the end {drift * 1000:.1f} ms; by {result.models}"


def other_languages(bench: Bench) -> Iterator[str]:
    """The clips of `languages` recur, so fewer words are spelt than in a book: `text` measures that."""
    for language in ("en", "es", "de"):
        item = bench.sentences(language, HOUR * bench.scale)
        timing = bench.run(*SYNCLINE, "align", item.audio, item.text, "-o", item.beside("json"))
        yield f"an hour of {language}: {timing}"


def book(bench: Bench) -> Iterator[str]:
    """Ten hours in 40 MP3 files with an EPUB, against decoding them and aligning one WAV."""
    item, plain = bench.aligned(10 * HOUR * bench.scale)
    folder, epub = bench.chapters(item, 40), item.beside("epub")
    epub.write_bytes(new_book(result := formats.load(item.beside("json"))).getvalue())
    decoding, _ = bench.probe("decode", folder)
    ours = bench.run(*SYNCLINE, "align", folder, epub, "-o", item.beside("read.epub"))
    ratio = ours.seconds / (decoding + plain.seconds)
    yield f"{len(result.words)} words: {ours}; {ratio:.2f}x decoding ({decoding:.1f} s) and one WAV ({plain})"


def translation(bench: Bench) -> Iterator[str]:
    """Two hours of the films' scenes, with cues in another language that are late and at another rate."""
    audio, cues = bench.film(2 * HOUR * bench.scale)
    ours = bench.run(*SYNCLINE, "align", audio, cues, "-o", output := bench.scratch / "moved.srt")
    yield f"a film of two hours: {ours}"
    if bench.peer_python:
        yield f"ffsubsync: {bench.run(*ffsubsync(bench.peer_python, audio, cues, output))}"


def wrong_book(bench: Bench) -> Iterator[str]:
    """Each book's audio against its own text, and against the next book's."""
    books, output = read_set(bench.data, "books"), ("-o", bench.scratch / "book.json")
    for book, other in zip(books, [*books[1:], books[0]], strict=True):
        right = bench.run(*SYNCLINE, "align", book.audio, book.text, *output)
        wrong = bench.run(*SYNCLINE, "align", book.audio, other.text, *output, status=1)
        yield f"{book.name}: aligned in {right}; another book is refused in {wrong}"
    item, right = bench.aligned(HOUR * bench.scale)
    backwards = bench.scratch / "backwards.txt"
    backwards.write_text(" ".join(item.text.read_text("utf-8").split()[::-1] * 10), "utf-8")
    wrong = bench.run(*SYNCLINE, "align", item.audio, backwards, *output, status=1)
    yield f"an hour: aligned in {right}; a wrong text ten times as long is refused in {wrong}"


def text(bench: Bench) -> Iterator[str]:
    """100,000 words, a fifth of them spliced from two real ones, since a book has many words only once."""
    random, path = np.random.default_rng(0), bench.scratch / "text.txt"
    for item in read_set(bench.data, "languages"):
        language = item.name[:2]
        words = [token.text for token in split_tokens(item.text.read_text("utf-8").splitlines(), language)]
        pairs = random.choice(words, (round(100_000 * bench.scale), 2))
        made = [a if i % 5 else a[: len(a) // 2 + 1] + b[len(b) // 2 :] for i, (a, b) in enumerate(pairs)]
        space = "" if language in ("zh", "ja", "th") else " "
        path.write_text("\n".join(space.join(made[i : i + 12]) for i in range(0, len(made), 12)), "utf-8")
        yield f"{len(made)} words of {item.name}: {bench.probe('prepare', path)[0]:.2f} s"


def song(bench: Bench) -> Iterator[str]:
    item = min(read_set(bench.data, "songs-en"), key=lambda item: abs(duration_of(item) - 180))
    ours = bench.run(*SYNCLINE, "align", item.audio, item.text, "-o", bench.scratch / "song.lrc")
    yield f"{item.name}, {duration_of(item):.0f} s: {ours}"
    if bench.peer_python:
        theirs = bench.peer("torchaudio", [item])[0]
        yield f"torchaudio recipe: {theirs:.1f} s; Syncline takes {ours.seconds / theirs:.0%} of that"


def _against_whisperx(bench: Bench, rate: float) -> str:
    if not bench.peer_python:
        return ""
    return f"; {rate / bench.whisperx_rate:.1f}x whisperX's {bench.whisperx_rate:.1f} (20 clips, no start-up)"


def _batch(bench: Bench, count: int, *options: object, before: Sequence[str] = ()) -> tuple[Timing, float]:
    """The timing of a fresh batch, and its audio seconds a second."""
    folder, seconds = bench.corpus(max(8, round(count * bench.scale)))
    shutil.rmtree(bench.scratch / "batch", ignore_errors=True)
    timing = bench.run(*before, *SYNCLINE, "batch", folder, "-o", bench.scratch / "batch", *options)
    return timing, seconds / timing.seconds


def batch(bench: Bench) -> Iterator[str]:
    from distributed import LocalCluster

    cores = sorted(os.sched_getaffinity(0))
    local, rate = _batch(bench, 2000)
    yield f"2,000 clips on {len(cores)} cores: {local}; {rate:.0f}x real time{_against_whisperx(bench, rate)}"
    one, _ = _batch(bench, 2000, before=("taskset", "-c", str(cores[0])))
    yield f"on one core: {one}; {len(cores)} cores are {one.seconds / local.seconds:.2f}x as fast"
    with LocalCluster(
        host="127.0.0.1", n_workers=len(cores), threads_per_worker=1, dashboard_address="127.0.0.1:0"
    ) as cluster:
        dask, _ = _batch(bench, 2000, "--scheduler", cluster.scheduler_address)
    yield f"on Dask: {dask.seconds:.2f} s; {local.seconds / dask.seconds:.0%} of the local rate"


def batch_ctc(bench: Bench) -> Iterator[str]:
    timing, rate = _batch(bench, 320, "--model", "base-en")
    yield f"320 clips with base-en: {timing}; {rate:.1f}x real time{_against_whisperx(bench, rate)}"


def resume(bench: Bench) -> Iterator[str]:
    """The first run only estimates, to save time; resuming does not depend on the model."""
    folder, _ = bench.corpus(round(10_000 * bench.scale))
    command = (*SYNCLINE, "batch", folder, "-o", bench.scratch / "resumed", "--model", "envelope")
    bench.run(*command)
    yield f"a finished run of 10,000 files: {bench.run(*command)}"


BENCHMARKS: dict[str, Callable[[Bench], Iterator[str]]] = {
    function.__name__.replace("_", "-"): function
    for function in (
        start,
        size,
        ctc,
        search,
        hour,
        ten_hours,
        other_languages,
        book,
        translation,
        wrong_book,
        text,
        song,
        batch,
        batch_ctc,
        resume,
        table,
    )
}


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", action="append", choices=BENCHMARKS, help="default: all but table")
    parser.add_argument("--peer-python", help="the interpreter that has the peers (see peers.py)")
    parser.add_argument(
        "--scale", type=float, default=1.0, help="shrink the inputs, to try the benchmark out"
    )
    arguments = parser.parse_args(argv)
    failed = False
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(arguments.data, Path(scratch), arguments.peer_python, arguments.scale)
        if bench.scale != 1:
            print(f"Inputs are {bench.scale:g} of their stated size.")
        for name in arguments.only or [name for name in BENCHMARKS if name != "table"]:
            try:
                for row in BENCHMARKS[name](bench):
                    print(f"{name:16}{row}", flush=True)
            except RuntimeError as error:
                print(f"{name:16}{error}", flush=True)
                failed = True
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
