"""Lines of text to words that know where they were written."""

from __future__ import annotations

import re
from array import array
from collections.abc import Iterator, Sequence
from functools import lru_cache

import regex

from syncline.errors import InputError
from syncline.text import japanese, markdown
from syncline.text.characters import INVISIBLE, SPOKEN
from syncline.text.notes import mark_notes
from syncline.text.tokens import MAX_TOKEN_LENGTH, Role, Token

MAX_WORDS = 2_000_000

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ーｰﾞﾟ\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
_UNSPACED_LETTER = rf"[[{_UNSPACED}]&&[\p{{L}}\p{{Nl}}]]"
_HAS_UNSPACED = regex.compile(_UNSPACED_LETTER, regex.V1)
_STRETCH = regex.compile(
    rf"(?P<unspaced>{_UNSPACED_LETTER}[{_UNSPACED_LETTER}\p{{M}}\p{{Cf}}]*)"
    rf"|[^{_UNSPACED_LETTER}\u3001-\u3004\u3008-\u301f，！？；（）“”…—・]+",
    regex.V1,
)
_OPENING = regex.compile(r"[\p{Ps}\p{Pi}]")
# These cannot start a word: they lengthen or repeat what stands before them.
_DEPENDENT = "っッーゃゅょャュョぁぃぅぇぉァィゥェォ々ゝゞๆໆฯ"
_SENTENCE_END = regex.compile(r"([\p{Sentence_Terminal}…])[^\p{L}\p{N},;:]*$")

# Start, stop, and the position of the whitespace token.
_Word = tuple[int, int, int]


def split_tokens(
    lines: Sequence[str],
    language: str,
    *,
    tokenized: bool = False,
    lenient: bool = False,
    silent: Sequence[int] = (),
) -> list[Token]:
    """The words of the lines. With `tokenized`, every whitespace token is one word, whatever it holds.

    `lenient` lets overlong words through: among a transcriber's segments, one is a slip and not a wrong file.
    `silent` says how many of each line's first characters are no speech.
    """
    silent = silent or [0] * len(lines)
    _check_count(sum(len(line.split(maxsplit=MAX_WORDS)) for line in lines))
    words: list[tuple[int, _Word]] = []
    count = 0
    for number, line in enumerate(lines):
        chunks = [(*match.span(), index) for index, match in enumerate(re.finditer(r"\S+", line), count)]
        count += len(chunks)
        for word in chunks if tokenized else _words(line, _parted(chunks, silent[number]), language):
            words.append((number, word))
            _check_count(len(words))
    texts = ["".join(lines[number][start:stop].split()) for number, (start, stop, _) in words]
    for text, (number, _) in zip(texts, words, strict=True):
        if len(text) > MAX_TOKEN_LENGTH and not lenient:
            raise InputError(
                "token_too_long",
                f"Line {number + 1} has a word of {len(text):,} characters, and the limit is "
                f"{MAX_TOKEN_LENGTH:,}. Remove it, or check that this is the transcript.",
            )
    marks, roles = mark_notes(lines, silent)
    markup = [frozenset[int]() if tokenized else markdown.markup_in(line) for line in lines]
    tokens, last_note = [], 0
    for text, following, (number, (start, stop, index)) in zip(texts, [*texts[1:], ""], words, strict=False):
        note = _note_of(lines[number], marks[number], start, stop)
        role: Role = roles[note] if note or text[0].isalnum() or not _is_punctuation(text) else "aside"
        final = not following or (
            not text[-1].isalnum()
            and _ends_sentence(text[-MAX_TOKEN_LENGTH:], following[:MAX_TOKEN_LENGTH], language)
        )
        said = (
            "".join(markdown.without(lines[number], start, stop, markup[number]).split())
            if markup[number]
            else None
        )
        tokens.append(
            Token(text, number, (start, stop), index, role, final, 0 < note == last_note, said or None)
        )
        last_note = note
    return tokens


def _parted(chunks: list[_Word], at: int) -> list[_Word]:
    """A label may have no space after it."""
    if not at:
        return chunks
    return [
        part
        for start, stop, index in chunks
        for part in ([(start, at, index), (at, stop, index)] if start < at < stop else [(start, stop, index)])
    ]


def _check_count(count: int) -> None:
    if count > MAX_WORDS:
        raise InputError("text_too_long", f"The text has more than {MAX_WORDS:,} words. Align it in parts.")


def _words(line: str, chunks: list[_Word], language: str) -> Iterator[_Word]:
    """Split chunks of unspaced scripts, and join punctuation to its neighbour."""
    unspaced = not line.isascii() and _HAS_UNSPACED.search(line)
    language = "ja" if unspaced and language not in ("zh", "yue") and japanese.KANA.search(line) else language
    pending: _Word | None = None
    for start, stop, index in chunks:
        if not (line[start].isalnum() and line[start].isascii()) and not SPOKEN.search(line, start, stop):
            continue
        for cut in _word_starts(line, start, stop, language) if unspaced else (start,):
            if pending:
                yield pending[0], pending[0] + len(line[pending[0] : cut].rstrip()), pending[2]
            pending = (cut if pending else chunks[0][0], stop, index)
    if pending:
        yield pending[0], chunks[-1][1], pending[2]


def _word_starts(line: str, start: int, stop: int, language: str) -> Iterator[int]:
    """Where the words of one whitespace token begin. Opening quotes and brackets go with the next word."""
    yield start
    if not _HAS_UNSPACED.search(line, start, stop):
        return
    end = None
    for stretch in _STRETCH.finditer(line, start, stop):
        if stretch["unspaced"]:
            cuts = [stretch.start() + offset for offset in _segment(stretch[0], language)]
        elif spoken := SPOKEN.search(line, *stretch.span()):
            cuts = [spoken.start()]
        else:
            continue
        if end is not None:
            gap = cuts[0]
            while gap > end and not SPOKEN.match(line, gap - 1):
                gap -= 1
            opening = _OPENING.search(line, gap, cuts[0])
            yield opening.start() if opening else cuts[0]
        yield from cuts[1:]
        end = cuts[-1] + 1


def _segment(run: str, language: str) -> list[int]:
    """The offsets at which the words of an unspaced run start."""
    from icu4py.breakers import WordBreaker

    visible = INVISIBLE.sub("", run)
    offsets = (
        range(len(run)) if visible == run else [i for i, char in enumerate(run) if not INVISIBLE.match(char)]
    )
    if language == "ja" and japanese.has_dictionary():
        pieces = [written for written, _ in japanese.analyse(visible)]
    else:
        pieces = list(WordBreaker(visible, "und"))
    starts: list[int] = []
    position = 0
    for piece in filter(None, pieces):
        if not starts or (piece[0].isalnum() and piece[0] not in _DEPENDENT):
            starts.append(offsets[position])
        position += len(piece)
    return starts


def _is_punctuation(text: str) -> bool:
    """Given as a token, or a rule such as "====="."""
    return not any(map(str.isalnum, text)) and len(SPOKEN.findall(text)) != 1


def _note_of(line: str, marks: array[int], start: int, stop: int) -> int:
    """The note that holds all of a word's spoken characters, or 0."""
    if not any(marks[start:stop]):
        return 0
    notes = [marks[match.start()] for match in SPOKEN.finditer(line, start, stop)] or marks[start:stop]
    return notes[0] if all(notes) else 0


def _ends_sentence(text: str, following: str, language: str) -> bool:
    end = _SENTENCE_END.search(text)
    if not end or following.lstrip("\"'“‘«(")[:1].islower():
        return False
    if end[1] != "." or text[end.end(1) :].strip("."):
        return True
    return _is_full_stop(text.lstrip("\"'“‘«([*_"), following.strip("\"'“”‘’«»()[]"), language)


@lru_cache(maxsize=4096)
def _is_full_stop(text: str, following: str, language: str) -> bool:
    """Whether a dot ends a sentence and not an abbreviation.

    Each dot is judged alone: given a whole text, sentencex never splits inside quotation marks.
    """
    from sentencex import segment

    if len(text) == 2 and text.isupper() and text != "I.":
        return False
    return len(segment(language, f"a {text} {following}".encode(errors="replace").decode())) > 1


def sentence_ends(lines: Sequence[str], language: str | None) -> set[tuple[int, int]]:
    """The line and offset at which each sentence's last word starts."""
    tokens = split_tokens(lines, language or "en", lenient=True)
    return {(token.line, token.offsets[0]) for token in tokens if token.final}
