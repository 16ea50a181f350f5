"""TextGrids laid out as Montreal Forced Aligner's: utterance tiers in, word and phone tiers out."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from syncline.errors import InputError
from syncline.formats.decoding import Malformed
from syncline.formats.praat import Tier, format_tiers, parse_tiers, read_tiers
from syncline.formats.table import Output, Target
from syncline.formats.unmarked import unmarked
from syncline.result import ROUNDING, UNKNOWN_SOUND, Alignment, Line, Notice, Sound, Source, Span, Word
from syncline.transcript import Transcript, TranscriptLine

# Words of a word tier that lie this many seconds apart are in different utterances.
UTTERANCE_PAUSE = 0.3

_KINDS = {
    "words": r"words?|ort|ort-mau",
    "phones": r"phones?|phonemes?|phon|mau",
    "utterances": r"utterances?|phrases?|sentences?|lines?|text|transcript(?:ion)?",
    "other": r"chars|syllables?|notes?|comments?|translation",
}
_PAUSES = {"<eps>", "<sil>", "<p:>", "sil", "sp"}


def role(tier: Tier) -> tuple[str | None, str]:
    """A tier's speaker and kind, from names such as "words" or "Anna - phones". Other names are speakers."""
    speaker, _, last = tier.name.rpartition(" - ")
    for kind, pattern in _KINDS.items():
        if re.fullmatch(pattern, last.strip('" '), re.IGNORECASE):
            return speaker or None, kind
    return tier.name.strip() or None, "speaker"


def _spoken(tier: Tier) -> list[Sound]:
    return [interval for interval in tier.intervals if interval.text not in _PAUSES]


def read_reference(path: str | os.PathLike[str], kind: str) -> list[tuple[str | None, Sound]]:
    """Each of the timed "words", "phones" or "utterances" with its speaker, in time order, without pauses."""
    tiers = read_tiers(path)
    chosen = [tier for tier in tiers if role(tier)[1] == kind]
    if not chosen and [role(tier)[1] for tier in tiers] != ["speaker"]:
        names = ", ".join(repr(tier.name) for tier in tiers) or "none"
        raise InputError("bad_reference", f"{path} has no tier called {kind!r} (it has {names}). Rename one.")
    labels = [(role(tier)[0] if chosen else None, s) for tier in chosen or tiers for s in _spoken(tier)]
    return sorted(labels, key=lambda label: label[1].start)


def read(content: str, name: object) -> Transcript:
    every = [(tier, *role(tier)) for tier in parse_tiers(content) if not tier.has_points]
    # An aligner's output names each speaker's word tier after their utterance tier.
    worded = {speaker for _, speaker, kind in every if kind == "words"}
    every = [
        (tier, who, "utterances" if kind == "speaker" and who in worded else kind)
        for tier, who, kind in every
    ]
    tiers = [each for each in every if each[0].intervals]
    kinds = {kind for _, _, kind in tiers}
    # Beside a word tier, a tier of unknown name is likelier to hold tones or tags than another speaker.
    if "words" in kinds:
        wanted = {"utterances"} if "utterances" in kinds else {"words"}
    else:
        wanted = kinds & {"utterances", "speaker"} or kinds
    doubt = None
    if ignored := [repr(tier.name) for tier, _, kind in tiers if kind == "speaker" and kind not in wanted]:
        doubt = f'tiers {", ".join(ignored)} are not aligned. Name a speaker\'s tier "NAME - {min(wanted)}".'
    elif wanted & {"phones", "other"}:
        doubt = "no tier holds utterances or words, so the labels of the others are read as the text."

    lines, speakers = [], []
    seen: Counter[str | None] = Counter()
    for tier, speaker, kind in every:
        if kind in wanted:
            seen[speaker] += 1
            # Tiers of one name may overlap, so they must stay different speakers.
            unique = speaker if seen[speaker] == 1 else f"{speaker or 'speaker'} ({seen[speaker]})"
            utterances = tier.intervals if kind in ("utterances", "speaker") else _join(_spoken(tier))
            speakers += [unique] if unique else []
            lines += [(utterance, unique) for utterance in utterances]
    lines.sort(key=lambda line: line[0].start)
    return Transcript(
        tuple(
            TranscriptLine(said.text, Span(said.start, said.end), speaker=speaker) for said, speaker in lines
        ),
        Source("textgrid", content),
        tiers=True,
        # Words that were joined into utterances are an aligner's.
        is_marked="words" not in wanted,
        speakers=tuple(speakers),
        notices=(Notice("unused_tiers", f"{name}: {doubt}"),) if doubt else (),
    )


def _join(words: Sequence[Sound]) -> list[Sound]:
    runs: list[list[Sound]] = []
    for word in words:
        if not runs or word.start - runs[-1][-1].end >= UTTERANCE_PAUSE:
            runs.append([])
        runs[-1].append(word)
    return [Sound(" ".join(word.text for word in run), run[0].start, max(w.end for w in run)) for run in runs]


def _voices(lines: Iterable[Line]) -> dict[str, list[Word]]:
    """Each speaker's timed words. Lines that overlap go to a further tier, as one cannot hold both."""
    timed = [([word for word in line.words if word.start is not None], line.speaker or "") for line in lines]
    lanes: dict[str, list[list[Word]]] = {}
    for words, speaker in sorted((line for line in timed if line[0]), key=lambda line: line[0][0].start or 0):
        start = (words[0].start or 0) + ROUNDING
        own = lanes.setdefault(" ".join(speaker.split()), [])
        if free := next((lane for lane in own if (lane[-1].end or 0) <= start), None):
            free += words
        else:
            own.append(words)
    voices: dict[str, list[Word]] = {}
    for speaker, own in lanes.items():
        number = 1
        for lane in own:
            while (name := speaker if number == 1 else f"{speaker or 'speaker'} ({number})") in voices:
                number += 1
            voices[name] = lane
    return voices


def _entries(items: Iterable[Word | Sound], end_of_audio: float) -> tuple[Sound, ...]:
    """Rounded, so that no sliver of silence stands between two intervals that touch."""
    entries, latest = [], 0.0
    for item in items:
        start, end = max(round(item.start or 0, 6), latest), min(round(item.end or 0, 6), end_of_audio)
        if end > start:
            entries.append(Sound(item.text, start, end))
            latest = end
    return tuple(entries)


def write(alignment: Alignment, target: Target) -> Output:
    end = max(round(alignment.duration, 6), 1e-3)
    voices = _voices(alignment.lines) or {"": []}
    words = alignment.words
    has_phones, has_chars = (
        any(word.phones and not word.is_sound for word in words),
        any(word.chars for word in words),
    )
    tiers = _source_tiers(alignment.source)
    taken = {tier.name for tier in tiers}
    for speaker, said in voices.items():
        layers: dict[str, Iterable[Word | Sound]] = {"words": said}
        if has_phones:
            layers["phones"] = (phone for word in said for phone in word.phones or [_unknown_sound(word)])
        if has_chars:
            layers["chars"] = (char for word in said for char in word.chars)
        prefix = f"{speaker} - " if speaker and len(voices) > 1 else ""
        for kind, items in layers.items():
            name = prefix + kind
            while name in taken:
                name += " (new)"
            tiers.append(Tier(name, _entries(items, end)))
    return Output.of_text(format_tiers(tiers, end), *unmarked(alignment))


def _source_tiers(source: Source | None) -> list[Tier]:
    try:
        return parse_tiers(source.content) if source and source.format == "textgrid" else []
    except Malformed as error:
        raise InputError("bad_result", f"The TextGrid that the result holds is damaged: {error}") from None


def _unknown_sound(word: Word) -> Word:
    """Montreal Forced Aligner's "spoken noise", so that a word without phones does not look like a pause."""
    return replace(word, text=UNKNOWN_SOUND)
