"""The words of an alignment as subtitles show them, each knowing how good a break after it would be."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

from syncline.result import Line, Word
from syncline.text.markdown import markup_in, without

# The cost of a break after a piece. Only their ratios, and those to the costs in layout.py, matter.
SENTENCE = 0.0
CLAUSE = 1.5
BEFORE_CLAUSE = 3.0
PLAIN = 5.0
BOUND = 9.0

# This many unspoken words in a row stay in a spoken line: a slip, a swallowed "the".
KEPT_UNSPOKEN = 3

_DENSE = re.compile("[\u2e80-\u30ff\u3400-\u9fff\uf900-\ufaff\uff00-\uff9f\U00020000-\U0003ffff]")
_CLAUSE_END = re.compile(r"""[,;:.!?…—–)\]，、；：。！？،؛؟।][\s"'’”»」』]{0,4}$""")
_INITIAL = re.compile(r"[A-HJ-Z]\.")
_BREAKING_SPACE = re.compile(r"(?<!\s)\s*?[^\S \xa0\u2000-\u200a\u202f\u3000]\s*")
_OPENERS = {
    "en": "and but or so because although though while when where which who that if unless until as "
    "after before with without from into for to in on at by about through",
    "de": "und aber oder weil dass wenn als denn mit für von",
    "es": "y pero o porque que cuando si aunque con para por en",
    "fr": "et mais ou car que qui quand si avec pour dans",
}
# A row or a cue should not end on these.
_LEANERS = {
    "en": "a an the my your his its our their of to in on at by for from with and but or i mr. mrs. ms. dr.",
    "de": "der die das den dem des ein eine einen einem einer im zum zur von mit und",
    "es": "el la los las un una de del al a en con y su mi",
    "fr": "le la les un une des de du au aux à en et je",
}


@dataclass(slots=True)
class Piece:
    text: str
    # What stood between it and the piece before.
    space: str
    word: Word
    # An unspoken word takes no time, at the edge of the word that it stays with.
    start: float
    end: float
    speaker: str | None
    cost: float = PLAIN
    # No cue may reach back from this piece to the one before.
    apart: bool = False


def dense_share(text: str) -> float:
    """The share of Chinese and Japanese characters, which are wider and say more than letters."""
    return len(_DENSE.findall(text)) / max(len(text), 1)


def _one_row(text: str) -> str:
    return text if text.isprintable() else _BREAKING_SPACE.sub(" ", text)


def pieces_of(line: Line, *, whole: bool) -> list[Piece]:
    """A line's pieces; none if it was not spoken. Unless `whole`, long unspoken runs are left out."""
    if all(word.start is None for word in line.words):
        return []
    edges, markup = [0, *(word.offsets[0] for word in line.words[1:]), len(line.text)], markup_in(line.text)
    pairs = [
        (word, without(line.text, *span, markup))
        for word, span in zip(line.words, pairwise(edges), strict=True)
        if word.start is not None or not word.note
    ]
    words, written = [word for word, _ in pairs], [text for _, text in pairs]
    pieces: list[Piece] = []
    apart = False
    for timed, group in groupby(range(len(words)), lambda index: words[index].start is not None):
        run = list(group)
        if not (timed or whole) and len(run) > KEPT_UNSPOKEN:
            apart = True
            continue
        # Unspoken words that open a line or a sentence go with what follows.
        leads = run[-1] + 1 < len(words) and (not pieces or bool(_CLAUSE_END.search(pieces[-1].text)))
        edge = 0.0 if timed else (words[run[-1] + 1].start or 0.0) if leads else pieces[-1].end
        for index in run:
            word, before = words[index], written[index - 1] if index else ""
            space = _one_row(before[len(before.rstrip()) :])
            start, end = (word.start or 0.0, word.end or 0.0) if timed else (edge, edge)
            if not (timed or leads):
                pieces[-1].cost = BOUND
            cost = BOUND if leads and not timed else PLAIN
            text = _one_row(written[index].strip()) or word.text
            pieces.append(Piece(text, space, word, start, end, line.speaker, cost, apart))
            apart = False
    return pieces


def name_speakers(lines: Sequence[list[Piece]]) -> None:
    """Put the name before each turn's first word."""
    speaker = None
    for first in (pieces[0] for pieces in lines if pieces):
        if first.speaker and first.speaker != speaker:
            first.text = f"{' '.join(first.speaker.split())}: {first.text}"
        speaker = first.speaker


def flowing_pieces(
    lines: Sequence[Line], by_line: Sequence[list[Piece]], language: str | None
) -> list[Piece]:
    """All lines as one text. A line end counts as a sentence end unless the text was only wrapped there."""
    pieces: list[Piece] = []
    ends = []
    for line, new, deliberate in zip(lines, by_line, deliberate_ends(lines), strict=True):
        if new and pieces:
            before, first = pieces[-1], new[0]
            first.space = "" if _DENSE.match(before.text[-1:]) and _DENSE.match(first.text) else " "
            first.apart |= first.speaker != before.speaker or first.start < before.start
        pieces += new
        if pieces and (deliberate or not new or new[-1].word is not line.words[-1]):
            ends.append(len(pieces) - 1)
    rate_breaks(pieces, language)
    for index in ends:
        pieces[index].cost = SENTENCE
    return pieces


def deliberate_ends(lines: Sequence[Line]) -> list[bool]:
    """Whether each line ends where it does for a reason, and not by wrapping."""
    texts = [line.text.strip() for line in lines]
    if not texts:
        return []
    lengths = sorted(map(len, texts))
    width = lengths[len(lengths) * 9 // 10]
    # With no punctuation to go by, lines are utterances unless nearly all are about as long as each other.
    punctuated = sum(bool(re.search(r"[,.!?，。、]", text)) for text in texts) > len(texts) / 5
    wrapped = width <= 132 and (punctuated or lengths[len(lengths) // 4] > 0.8 * width)

    def deliberate(text: str, following: Line) -> bool:
        word = following.words[0].text if following.words else ""
        if punctuated and word[:1].islower():
            return False
        return not (wrapped and len(text) + 1 + len(word) > 0.8 * width)

    return [*map(deliberate, texts, lines[1:]), True]


def rate_breaks(pieces: Sequence[Piece], language: str | None) -> None:
    """Set each piece's cost from its punctuation and the words on either side."""
    from syncline.text.split import split_tokens

    openers, leaners = (set(words.get(language or "en", "").split()) for words in (_OPENERS, _LEANERS))
    for piece, following in pairwise(pieces):
        if piece.cost == BOUND or piece.text.lower() in leaners or following.space in ("\xa0", "\u202f"):
            piece.cost = BOUND
        elif _CLAUSE_END.search(piece.text):
            piece.cost = BOUND if _INITIAL.fullmatch(piece.text) else CLAUSE
        elif following.text.lower() in openers:
            piece.cost = BEFORE_CLAUSE
        elif "ぁ" <= following.text[:1] <= "ゖ":
            piece.cost = BOUND  # Japanese particles and endings belong to the word before them.
    text = " ".join(piece.word.text for piece in pieces)
    for piece, token in zip(pieces, split_tokens([text], language or "en", tokenized=True), strict=False):
        if token.final and piece.cost != BOUND:
            piece.cost = SENTENCE
