"""Every accuracy figure. No aligner is told the language.

python -m benchmarks.accuracy DATA [--set NAME]... [--model M] [--refine R] [--peer P] [--verbose]
"""

from __future__ import annotations

import argparse
import io
import json
import subprocess
import sys
import tempfile
import time
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import redirect_stderr
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from statistics import fmean

import numpy as np

from benchmarks.data import RATE, Item, mix_equally, pink_noise, read_samples, read_set, write_wav
from benchmarks.measures import (
    auroc,
    cmudict_phones,
    judge_book,
    judge_gaps,
    judge_lines,
    judge_turns,
    letter_errors,
    lies_in,
    phone_errors,
)
from benchmarks.rows import Rows, Verdicts, boundary_figures, error_rows, onset_figures, share_rows
from benchmarks.songs import judge_starts, with_choruses_once, with_foreign_lines
from benchmarks.systems import PEERS, Peer, Syncline, System, ffsubsync
from syncline.corpus import segments
from syncline.corpus.evaluation import Errors, compare
from syncline.corpus.intervals import Interval, intervals_of
from syncline.errors import SynclineWarning
from syncline.result import Alignment

SHUFFLED_BLOCKS = 10
WIKIPRON = {
    "ar": "ara_arab_broad", "de": "deu_latn_broad", "el": "ell_grek_broad", "es": "spa_latn_ca_broad",
    "fr": "fra_latn_broad", "hi": "hin_deva_broad", "ja": "jpn_hira_narrow", "ru": "rus_cyrl_narrow",
    "th": "tha_thai_broad", "tr": "tur_latn_broad", "zh-CN": "zho_hani_broad",
}  # fmt: skip


@dataclass
class Run:
    arguments: argparse.Namespace
    system: System
    scratch: Path
    models: Counter[str]

    def items(self, name: str) -> list[Item]:
        wanted = self.arguments.item or [""]
        items = [item for item in read_set(self.arguments.data, name) if item.name.startswith(tuple(wanted))]
        return items[:: self.arguments.every]

    def align(self, items: Sequence[Item], *, lyrics: bool = False) -> list[tuple[Item, Alignment]]:
        results = self.system.align(items, lyrics=lyrics)
        self.models.update("+".join(result.models) for result in results if result.models)
        return list(zip(items, results, strict=True))

    def with_text(self, item: Item, suffix: str, content: str) -> Item:
        path = self.scratch / f"{item.name}{suffix}"
        path.write_text(content, encoding="utf-8")
        return replace(item, text=path)


def _random(item: Item) -> np.random.Generator:
    """Seeded by the item, so that a subset gets the same inputs as the whole set."""
    return np.random.default_rng(list(item.name.encode()))


def _word_errors(results: Iterable[tuple[Item, Alignment]]) -> dict[str, Errors]:
    return {item.name: compare(intervals_of(result), item.reference("words")) for item, result in results}


def speech(name: str, run: Run) -> Rows:
    results = run.align(run.items(name))
    yield from error_rows(_word_errors(results), lambda each: f"words: {boundary_figures(each)}")
    phones = {
        item.name: compare(found, cmudict_phones(item.reference("phones")), "phones")
        for item, result in results
        if item.beside("phones.tsv").exists() and (found := intervals_of(result, "phones"))
    }
    yield from error_rows(phones, lambda each: f"phones: {boundary_figures(each)}")


def _misread(item: Item, vocabulary: Sequence[str] | None) -> tuple[list[str], int]:
    """One word gives way to another within a letter of its length, or with no vocabulary is removed."""
    random, words = _random(item), item.text.read_text().split()
    position = int(random.integers(len(words)))
    old = words.pop(position)
    if vocabulary:
        words.insert(
            position,
            random.choice([new for new in vocabulary if abs(len(new) - len(old)) <= 1 and new != old]),
        )
    return words, position


def _vocabulary(run: Run) -> list[str]:
    return sorted(
        {
            word
            for item in read_set(run.arguments.data, "speech-clean")
            for word in item.text.read_text().split()
        }
    )


def clips(run: Run) -> Rows:
    """How many sentences `cut` keeps: as they are, with a word replaced, and with one removed."""
    items = run.items("speech-clean")
    for name, vocabulary in (("untouched", None), ("replaced", _vocabulary(run)), ("removed", None)):
        changed = [run.with_text(item, ".txt", " ".join(_misread(item, vocabulary)[0])) for item in items]
        with redirect_stderr(io.StringIO()):
            results = run.align(items if name == "untouched" else changed)
        kept = [bool(result.lines and list(segments(result))) for _, result in results]
        yield None, f"{name}: kept {fmean(kept):.1%} ({sum(kept)}/{len(kept)})"


def swapped(run: Run) -> Rows:
    """How well confidence tells a replaced word from the others."""
    vocabulary, items, positions = _vocabulary(run), [], []
    for item in run.items("speech-clean"):
        words, position = _misread(item, vocabulary)
        items.append(run.with_text(item, ".txt", " ".join(words)))
        positions.append(position)
    right, wrong = [], []
    for (item, result), position in zip(run.align(items), positions, strict=True):
        # A failed item tells no word from another.
        values = [word.confidence for word in result.words] or [0.0] * len(item.reference("words"))
        wrong.append(values.pop(position))
        right += values
        word = item.text.read_text().split()[position]
        yield item.name, f"swapped in {word!r} {wrong[-1]:.2f}, least of the others {min(values):.2f}"
    if wrong:
        yield (
            None,
            f"AUROC {auroc(right, wrong):.3f}, mean confidence {fmean(right):.2f} and {fmean(wrong):.2f}",
        )


def ipa_phones(run: Run) -> Rows:
    """Phone starts and word ends, given each language's code and dictionary."""
    errors = {}
    for item in run.items("phones-ipa"):
        options = {**_options(run.arguments), "language": item.name, "dictionary": item.beside("dict")}
        [result] = Syncline(**options).align([item])
        errors[item.name] = phone_errors(result, item.reference("words"), item.reference("phones"))
    for name, values in [*errors.items(), (None, np.concatenate(list(errors.values())))]:
        timed = values[np.isfinite(values)] if np.isfinite(values).any() else values
        figures = f"mean {1000 * timed.mean():.1f} ms, median {1000 * np.median(values):.1f} ms"
        yield (
            name,
            f"within 25 ms {np.mean(values <= 0.025):.1%}, {figures}, missed {len(values) - len(timed)}",
        )


def spellings(run: Run) -> Rows:
    """How far the phones that are heard in `languages` are from Wiktionary's nearest reading."""
    rates = []
    for item, result in run.align([item for item in run.items("languages") if item.name in WIKIPRON]):
        path = run.arguments.wikipron / f"{WIKIPRON[item.name]}.tsv"
        if path.exists() and path.stat().st_size:
            rate, count = letter_errors(result, path)
            rates.append(rate)
            yield item.name, f"{rate:.1%} in {count} words"
    yield None, f"{fmean(rates):.1%} of base letters differ, over {len(rates)} languages"


def _in_own_clip(results: Iterable[tuple[Item, Alignment]]) -> Rows:
    return share_rows(
        {
            item.name: {"in own clip": judge_lines(result, item.reference("lines"))[0]}
            for item, result in results
        }
    )


def languages(run: Run) -> Rows:
    return _in_own_clip(run.align(run.items("languages")))


def mismatch(run: Run) -> Rows:
    names = ("placed", "unspoken flagged", "gaps found", "gaps real")
    verdicts = {}
    for item, result in run.align(run.items("mismatch")):
        values = (
            *judge_lines(result, item.reference("lines")),
            *judge_gaps(result.gaps, item.reference("gaps")),
        )
        verdicts[item.name] = dict(zip(names, values, strict=True))
    return share_rows(verdicts)


def turns(name: str, run: Run) -> Rows:
    results = run.align(run.items(name))
    yield from share_rows(
        {item.name: {"in own turn": judge_turns(result, item.reference("lines"))} for item, result in results}
    )
    gaps = [gap.end - gap.start for _, result in results for gap in result.gaps]
    yield (
        None,
        f"{sum(not result.lines for _, result in results)} refused; {len(gaps)} gaps, {sum(gaps):.1f} s",
    )


def books(ending: str, run: Run) -> Rows:
    items = [replace(item, text=item.beside(ending)) for item in run.items("books")]
    verdicts = {}
    for item, result in run.align([item for item in items if item.text.exists()]):
        spoken = item.beside("txt").read_text(encoding="utf-8")
        placed, flagged = judge_book(result, spoken, item.reference("clips"))
        verdicts[item.name] = {"placed": placed, "unspoken flagged": flagged}
    return share_rows(verdicts)


def shuffled(what: str, run: Run) -> Rows:
    """The books with their texts cut into shuffled blocks of lines, or their audio into shuffled files."""
    verdicts = {}
    for item in run.items("books"):
        spoken, clips = item.text.read_text(encoding="utf-8"), item.reference("clips")
        lines = list(filter(str.strip, spoken.splitlines()))
        blocks = np.array_split(np.arange(len(lines if what == "text" else clips)), SHUFFLED_BLOCKS)
        blocks = [blocks[number] for number in _random(item).permutation(SHUFFLED_BLOCKS)]
        if what == "text":
            order = np.concatenate(blocks)
            [(_, result)] = run.align([run.with_text(item, ".txt", "\n".join(lines[at] for at in order))])
            result = replace(result, lines=tuple(result.lines[at] for at in np.argsort(order)))
        else:
            samples, folder, now = read_samples(item.audio), run.scratch / item.name, 0.0
            folder.mkdir()
            for number, block in enumerate(blocks):
                first, stop = (
                    round((time or 0) * RATE) for time in (clips[block[0]].start, clips[block[-1]].end)
                )
                write_wav(folder / f"{number}.wav", [samples[first:stop]])
                for at in block:
                    times = (now + (time or 0) - first / RATE for time in (clips[at].start, clips[at].end))
                    clips[at] = Interval(next(times), next(times), clips[at].text)
                now += (stop - first) / RATE
            [(_, result)] = run.align([replace(item, audio=folder)])
        verdicts[item.name] = {"placed": judge_book(result, spoken, clips)[0]}
    return share_rows(verdicts)


def songs(name: str, run: Run) -> Rows:
    return error_rows(_word_errors(run.align(run.items(name), lyrics=True)), onset_figures)


def cued_songs(name: str, run: Run) -> Rows:
    """The lyrics as LRC, each line's stamp up to 0.7 s early or late."""
    items = []
    for item in run.items(name):
        lines = item.reference("lines")
        stamps = np.array([line.start for line in lines]) + _random(item).uniform(-0.7, 0.7, len(lines))
        # Players sort lines by their stamps, so the errors must not reorder them.
        hundredths = np.sort(np.maximum(stamps * 100, 0).round().astype(int))
        rows = (
            f"[{t // 6000:02}:{t % 6000 / 100:05.2f}]{line.text}\n"
            for t, line in zip(hundredths, lines, strict=True)
        )
        items.append(run.with_text(item, ".lrc", "".join(rows)))
    return error_rows(_word_errors(run.align(items, lyrics=True)), onset_figures)


def published_lyrics(run: Run) -> Rows:
    """The full mixes with their repeats cut out, and with lines of the next song in their set put in."""
    sets = [run.items(name) for name in ("songs-en", "songs-other")]
    verdicts: dict[str, Verdicts] = {}
    for item, other in (pair for items in sets for pair in zip(items, [*items[1:], items[0]], strict=True)):
        sung, others = item.reference("lines"), [line.text for line in other.reference("lines")]
        lines, own = [line.text for line in sung], verdicts.setdefault(item.name, {})

        def aligned(text: Sequence[str], item: Item = item) -> Alignment:
            return run.align([run.with_text(item, ".txt", "\n".join(text))], lyrics=True)[0][1]

        own["marked"] = judge_starts(aligned(with_choruses_once(lines)), sung)
        own["unmarked"] = judge_starts(aligned(list(filter(None, with_choruses_once(lines, "")))), sung)
        for name, together in (("foreign stanza", True), ("foreign lines", False)):
            mixed, foreign = with_foreign_lines(lines, others, _random(item), together)
            result = [line for line in aligned(mixed).lines if not line.repeat]
            own[name] = [bool(result) and result[at].status == "unspoken" for at in foreign]
        with redirect_stderr(io.StringIO()):
            own["short wrong refused"] = [not aligned(others[at : at + 4]).lines for at in (0, 8)]
    return share_rows(verdicts)


def wrong_texts(run: Run) -> Rows:
    """Each recording with the text of another in its set, which must be refused."""
    verdicts = {}
    for name in ("speech-clean", "speech-noisy", "talk-room", "films", "books", "songs-en", "songs-other"):
        items = run.items(name)
        pairs = zip(items, [*items[3:], *items[:3]], strict=True)
        crossed = [replace(a, text=b.text) for a, b in pairs if a.text.read_bytes() != b.text.read_bytes()]
        with redirect_stderr(io.StringIO()):
            results = run.align(crossed, lyrics=name.startswith("songs"))
        verdicts[name] = {"refused": [not result.lines for _, result in results]}
    return share_rows(verdicts)


def late_subtitles(run: Run) -> Rows:
    """The English clips' lines as an SRT that is 41 s late and 4% slow, judged on the SRT written back."""
    import pysubs2

    from syncline.formats import render

    verdicts = {}
    for item in (item for item in run.items("languages") if item.name == "en"):
        clips, late = item.reference("lines"), pysubs2.SSAFile()
        for clip in clips:
            start, end = (round(((seconds or 0) * 1.04 + 41) * 1000) for seconds in (clip.start, clip.end))
            late.append(pysubs2.SSAEvent(start, end, text=clip.text))
        [(_, result)] = run.align([run.with_text(item, ".srt", late.to_string("srt"))])
        written = pysubs2.SSAFile.from_string(render(result, "srt"), "srt") if result.lines else []
        cues = [Interval(cue.start / 1000, cue.end / 1000, "") for cue in written]
        landed = list(map(lies_in, cues, clips))
        verdicts[item.name] = {"cues on their speech": landed + [False] * (len(clips) - len(landed))}
    return share_rows(verdicts)


def translations(run: Run) -> Rows:
    """The films' cues in another language, out of step in three ways, and each film's given to the next."""
    import pysubs2

    items, output = run.items("films"), run.scratch / "moved.srt"
    for kind in ("right", "late", "rate", "cut"):
        shares = []
        for item in items:
            output.write_text("")
            if run.arguments.peer == "ffsubsync":
                command = ffsubsync(run.arguments.peer_python, item.audio, item.beside(f"{kind}.srt"), output)
                subprocess.run(command, capture_output=True, check=True)
            elif (result := run.align([replace(item, text=item.beside(f"{kind}.srt"))])[0][1]).lines:
                result.save(output)
            right, moved = (pysubs2.load(path, format_="srt") for path in (item.beside("right.srt"), output))
            shares.append(
                sum(abs(a.start - b.start) <= 300 for a, b in zip(right, moved, strict=False)) / len(right)
            )
        yield None, f"{kind}: cue starts within 0.3 s {fmean(shares):.1%}; worst {min(shares):.1%}"
    if not run.arguments.peer:
        crossed = [replace(a, text=b.beside("right.srt")) for a in items for b in items if a != b]
        # Some stand-in cues are the very sentences of another film.
        crossed = [a for a in crossed if a.reference("lines")[0].text not in a.text.read_text("utf-8")]
        with redirect_stderr(io.StringIO()):
            refused = sum(not result.lines for _, result in run.align(crossed))
        yield None, f"another film's: {refused} of {len(crossed)} refused"


def masked(masker: str, run: Run) -> Rows:
    """The English clips, and speech-clean, under pink noise or a song of the same power."""
    songs = read_set(run.arguments.data, "songs-en")[:3] if masker == "music" else []
    music = np.concatenate([read_samples(song.audio) for song in songs]) if songs else None

    def mixed(item: Item) -> Item:
        samples, random = read_samples(item.audio), _random(item)
        if music is None:
            other = pink_noise(len(samples), random)
        else:
            other = music[random.integers(len(music) - len(samples)) :][: len(samples)]
        return replace(item, audio=write_wav(run.scratch / f"{item.name}.wav", [mix_equally(samples, other)]))

    yield from _in_own_clip(run.align([mixed(item) for item in run.items("languages") if item.name == "en"]))
    errors = _word_errors(run.align([mixed(item) for item in run.items("speech-clean")]))
    yield from error_rows(errors, lambda each: f"words: {boundary_figures(each)}")


def agreement(run: Run) -> Rows:
    """The raw path of base-en against torchaudio's on the same checkpoint, whatever --model says."""
    items = run.items("speech-clean")
    ours = Syncline(**{**_options(run.arguments), "model": "base-en", "refine": "none"}).align(items)
    theirs = Peer("torchaudio", run.arguments.peer_python).align(items)
    errors = {
        item.name: compare(intervals_of(one), intervals_of(other))
        for item, one, other in zip(items, ours, theirs, strict=True)
    }
    return error_rows(errors, lambda each: f"within one frame of torchaudio {each.within(0.0205):.1%}")


SETS: dict[str, Callable[[Run], Rows]] = {
    "speech-clean": partial(speech, "speech-clean"),
    "speech-noisy": partial(speech, "speech-noisy"),
    "swapped": swapped,
    "clips": clips,
    "phones-ipa": ipa_phones,
    "spellings": spellings,
    "languages": languages,
    "mismatch": mismatch,
    "talk-room": partial(turns, "talk-room"),
    "talk-phone": partial(turns, "talk-phone"),
    "films": partial(turns, "films"),
    "books": partial(books, "txt"),
    "books-uncut": partial(books, "uncut.txt"),
    "shuffled-text": partial(shuffled, "text"),
    "shuffled-audio": partial(shuffled, "audio"),
    "songs-en": partial(songs, "songs-en"),
    "songs-other": partial(songs, "songs-other"),
    "songs-turkish": partial(songs, "songs-turkish"),
    "songs-en-cued": partial(cued_songs, "songs-en"),
    "songs-other-cued": partial(cued_songs, "songs-other"),
    "published-lyrics": published_lyrics,
    "wrong-texts": wrong_texts,
    "late-srt": late_subtitles,
    "translations": translations,
    "noise-0db": partial(masked, "noise"),
    "music-0db": partial(masked, "music"),
    "agreement": agreement,
}
# The peers read plain text alone.
NOT_FOR_PEERS = (
    "clips",
    "spellings",
    "shuffled-audio",
    "phones-ipa",
    "songs-en-cued",
    "songs-other-cued",
    "late-srt",
    "published-lyrics",
    "agreement",
)


def _options(arguments: argparse.Namespace) -> dict[str, object]:
    return {"model": arguments.model, "refine": arguments.refine, **arguments.options}


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--set", action="append", choices=SETS, help="default: all")
    parser.add_argument("--model", default="auto")
    parser.add_argument("--refine", default="learned")
    parser.add_argument("--options", type=json.loads, default={}, help="others, as JSON: '{\"skip\": false}'")
    parser.add_argument("--peer", choices=[*PEERS, "ffsubsync"], help="measure this aligner instead")
    parser.add_argument("--peer-python", help="the interpreter that has the peers (see peers.py)")
    parser.add_argument("--wikipron", type=Path, help="its data/scrape/tsv folder, for the set spellings")
    parser.add_argument("--item", action="append", help="only items whose name starts with this")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="only every Nth item")
    parser.add_argument("--verbose", "-v", action="store_true", help="a row for each item too")
    arguments = parser.parse_args(argv)
    left_out = NOT_FOR_PEERS if arguments.peer else () if arguments.peer_python else ("agreement",)
    if not arguments.wikipron and "spellings" in (arguments.set or ()):
        parser.error("spellings: needs --wikipron")
    names = arguments.set or [name for name in SETS if name not in (*left_out, "spellings")]
    if arguments.peer == "ffsubsync":
        names = ["translations"]
    elif arguments.peer:
        left_out, names = (
            (*left_out, "translations"),
            [name for name in names if arguments.set or name != "translations"],
        )
    if refused := set(names) & set(left_out):
        parser.error(f"{', '.join(refused)}: {'not for peers' if arguments.peer else 'needs --peer-python'}")
    warnings.simplefilter("ignore", SynclineWarning)
    arguments.peer_python = arguments.peer_python or sys.executable
    system = (
        Peer(arguments.peer, arguments.peer_python) if arguments.peer else Syncline(**_options(arguments))
    )
    for name in names:
        with tempfile.TemporaryDirectory() as scratch:
            run, began = Run(arguments, system, Path(scratch), Counter()), time.perf_counter()
            for item, figures in SETS[name](run):
                if item is None:
                    print(f"{name:17}{figures}", flush=True)
                elif arguments.verbose:
                    print(f"  {item:42}{figures}")
        models = "".join(f", {count} by {model}" for model, count in run.models.items())
        print(f"{'':17}({time.perf_counter() - began:.0f} s{models})", flush=True)


if __name__ == "__main__":
    main()
