"""How a result is judged where the reference is not a time for each word."""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from pathlib import Path

import numpy as np
from rapidfuzz.distance import Levenshtein

from syncline.corpus.evaluation import comparable, match_labels
from syncline.corpus.intervals import Interval
from syncline.result import Alignment, Span, Word
from syncline.text.characters import headword

# TIMIT's labels that CMUdict spells otherwise. Its flap stands for T or D; a substitution still pairs them.
_CMUDICT = {
    "ax": "ah", "ax-h": "ah", "ix": "ih", "axr": "er", "ux": "uw", "hv": "hh", "dx": "t", "nx": "n",
    "el": "l", "em": "m", "en": "n", "eng": "ng",
}  # fmt: skip
_RELEASES = {
    "bcl": ("b",),
    "dcl": ("d", "jh"),
    "gcl": ("g",),
    "pcl": ("p",),
    "tcl": ("t", "ch"),
    "kcl": ("k",),
}
_NOT_PHONES = {"h#", "pau", "epi", "q"}


def cmudict_phones(timit: Sequence[Interval]) -> list[Interval]:
    """TIMIT's phones in CMUdict's labels, each closure merged into its stop."""
    phones: list[Interval] = []
    previous = ""
    for phone in timit:
        if phone.text in _RELEASES.get(previous, ()):
            phones[-1] = replace(phone, start=phones[-1].start)
        elif phone.text in _RELEASES:
            phones.append(replace(phone, text=_RELEASES[phone.text][0]))
        elif phone.text not in _NOT_PHONES:
            phones.append(replace(phone, text=_CMUDICT.get(phone.text, phone.text)))
        previous = phone.text
    return phones


def phone_errors(result: Alignment, words: Sequence[Interval], phones: Sequence[Interval]) -> np.ndarray:
    """Of each phone's start and each word's end. They are infinite where a word has other phones, or none."""
    errors: list[float] = []
    for number, word in enumerate(words):
        wanted = [phone for phone in phones if lies_in(phone, word)]
        found = result.lines[number].words[0].phones if result.lines else ()
        if [phone.text for phone in found] == [phone.text for phone in wanted]:
            errors += [
                abs(ours.start - (theirs.start or 0)) for ours, theirs in zip(found, wanted, strict=True)
            ]
            errors.append(abs(found[-1].end - (wanted[-1].end or 0)))
        else:
            errors += [np.inf] * (len(wanted) + 1)
    return np.array(errors)


def letter_errors(result: Alignment, wikipron: Path) -> tuple[float, int]:
    """The edit distance over the length, without diacritics, for the distinct words that both have."""

    def base(ipa: str) -> str:
        letters = unicodedata.normalize("NFD", ipa.replace("g", "ɡ"))
        return "".join(char for char in letters if unicodedata.category(char) in ("Ll", "Lo"))

    readings: dict[str, list[str]] = {}
    for word, phones in (row.split("\t") for row in wikipron.read_text("utf-8").splitlines()):
        readings.setdefault(word.lower(), []).append(base(phones))
    heard = {
        headword(w.text, result.language or ""): base("".join(p.text for p in w.phones)) for w in result.words
    }
    nearest = [
        min((Levenshtein.distance(phones, each), len(each)) for each in readings[word])
        for word, phones in heard.items()
        if word in readings
    ]
    return sum(errors for errors, _ in nearest) / sum(length for _, length in nearest), len(nearest)


def lies_in(word: Word | Interval, clip: Interval) -> bool:
    """Whether the word's midpoint is in the clip."""
    if word.start is None or word.end is None or clip.start is None or clip.end is None:
        return False
    return clip.start <= (word.start + word.end) / 2 <= clip.end


def judge_lines(result: Alignment, clips: Sequence[Interval]) -> tuple[list[bool], list[bool]]:
    """Whether each spoken word lies in its line's clip, and whether each unspoken word is flagged."""
    placed: list[bool] = []
    flagged: list[bool] = []
    for number, clip in enumerate(clips):
        verdicts = flagged if clip.start is None else placed
        if not result.lines:
            verdicts += [False] * len(clip.text.split())
        elif clip.start is None:
            verdicts += [word.status == "unspoken" for word in result.lines[number].words]
        else:
            verdicts += [lies_in(word, clip) for word in result.lines[number].words]
    return placed, flagged


def judge_turns(result: Alignment, turns: Sequence[Interval]) -> list[bool]:
    """Whether each word's midpoint is within 0.25 s of its own turn. Labels and tags are not counted."""
    verdicts = []
    for number, turn in enumerate(turns):
        near = replace(turn, start=(turn.start or 0) - 0.25, end=(turn.end or 0) + 0.25)
        if result.lines:
            verdicts += [lies_in(word, near) for word in result.lines[number].words if not word.note]
        else:
            verdicts += [False] * sum(not token.endswith((":", "]", ">")) for token in turn.text.split())
    return verdicts


def _keys(text: str) -> list[str]:
    return [comparable(token) for token in text.split() if any(map(str.isalnum, token))]


def judge_book(result: Alignment, spoken: str, clips: Sequence[Interval]) -> tuple[list[bool], list[bool]]:
    """As `judge_lines`, where lines are not clips. `spoken` is the text without its unread parts."""
    keys = _keys(spoken)
    heard = [(key, clip) for clip in clips for key in _keys(clip.text)]
    homes: list[Interval] = []
    for alike, here, there in match_labels(keys, [key for key, _ in heard]):
        if alike:
            homes += [heard[index][1] for index in there]
        else:
            # Written otherwise than it is said ("1803"): it belongs to the clips of the words said there.
            first, last = (there[0], there[-1]) if there else (there.start - 1, there.start)
            span = Interval(heard[max(first, 0)][1].start, heard[min(last, len(heard) - 1)][1].end, "")
            homes += [span] * len(here)
    words = [word for word in result.words if any(map(str.isalnum, word.text))]
    # Longest blocks first: edit distance would as soon match a "the" from the middle of an unread passage.
    matcher = SequenceMatcher(None, [comparable(word.text) for word in words], keys, autojunk=False)
    home_of = {a + i: homes[b + i] for a, b, size in matcher.get_matching_blocks() for i in range(size)}
    placed = [lies_in(words[index], home) for index, home in home_of.items()]
    flagged = [word.status == "unspoken" for index, word in enumerate(words) if index not in home_of]
    return placed + [False] * (len(keys) - len(placed)), flagged


def judge_gaps(reported: Sequence[Span], clips: Sequence[Interval]) -> tuple[list[bool], list[bool]]:
    """Whether each untranscribed clip is found, and whether each reported gap is real.

    Clips begin and end in silence, so a quarter of one covered is found. A gap half inside them is real.
    """
    true = [Span(clip.start or 0.0, clip.end or 0.0) for clip in clips]

    def covered(span: Span, others: Sequence[Span]) -> float:
        shared = sum(max(0.0, min(span.end, other.end) - max(span.start, other.start)) for other in others)
        return shared / (span.end - span.start)

    return [covered(clip, reported) >= 0.25 for clip in true], [covered(gap, true) >= 0.5 for gap in reported]


def auroc(high: Sequence[float], low: Sequence[float]) -> float:
    """The chance that a value of `high` exceeds a value of `low`, ties counting half."""
    return float((np.sign(np.subtract.outer(high, low)).mean() + 1) / 2)
