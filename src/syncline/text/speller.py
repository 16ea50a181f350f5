"""What all spellers share: a token's readings, each spelt word by word."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain

from syncline.text import japanese
from syncline.text.characters import SPOKEN, WORD, clean, fold, headword, lower, script_of
from syncline.text.numerals import phrases
from syncline.text.romanize import romanize
from syncline.text.spoken import MAX_ALTERNATIVES, Cue, contexts, readings
from syncline.text.tokens import BREAK, MAX_TOKEN_LENGTH, Spelling, Spellings, Token, words_by_line

# These say Latin letters by their English names.
_ENGLISH_LETTERS = {"en", "zh", "yue", "ja", "ko", "th", "hi", "ar", "fa", "ur", "he", "ru", "uk", "el"}
# "f-", or as speech corpora write it, "<cutoff-forced>".
_FRAGMENT = re.compile(r"\W*(?:(?P<begun>[^\W\d_]+)-{1,2}[,.\"”]?|<(?:cutoff|hes)-(?P<meant>[^\W\d_]+)>\W*)")


class Speller(ABC):
    """Turns tokens into a model's units. It keeps nothing between calls, so threads may share one."""

    def __init__(self, language: str, own: Mapping[str, Spellings] | None = None) -> None:
        """`own` are a user's words in lower case, whose readings replace the speller's."""
        self.language, self._own = language, own or {}

    @abstractmethod
    def spell_word(self, word: str) -> Spellings:
        """Spell letters, with apostrophes between them, in the case they were written in."""

    def spell_letter(self, letter: str) -> Spellings:
        """Spell the name of a capital letter."""
        plain = fold(letter)
        if len(plain) == 1 and "a" <= plain <= "z" and self.language not in _ENGLISH_LETTERS:
            return self.spell_word(phrases(self.language)["letters"].split()[ord(plain) - ord("a")])
        if script_of(letter) == "cyrillic" and letter not in "АЕЁИОУЫЭЮЯІЇЄ":
            return self.spell_word(f"э{letter}" if letter in "ЛМНРСФ" else f"{letter}э")
        return self.spell_word(letter)

    def spell_whole(self, text: str) -> Spellings:
        """Spellings of a token as it stands, which come before those of its readings."""
        return ()

    def has_labels_for(self, text: str) -> bool:
        """Whether the units include these Japanese characters as they are written."""
        return False

    def drops(self, letter: str) -> bool:
        """Whether a lower-case letter has to be left out for want of units."""
        latin = romanize(letter, script_of(letter), self.language)[0][1]
        return latin is None or not all(fold(char).isascii() for char in latin)

    def spell(self, tokens: Sequence[Token]) -> list[Spellings]:
        """Each token's alternatives, likeliest first."""
        texts = [token.said or token.text if len(token.text) <= MAX_TOKEN_LENGTH else "" for token in tokens]
        keys = contexts(texts, self.language)
        if self.language not in ("zh", "yue"):
            self._read_kanji(tokens, keys)
        words = _Words(self)
        known = {key: self._spell_text(*key, words) for key in set(keys)}
        spelt = [known[key] for key in keys]
        for at, text in enumerate(texts):
            if self._own and (listed := self._listed(text)):
                spelt[at] = listed
            elif "-" in text and (found := _FRAGMENT.fullmatch(text)):
                spelt[at] = self._spell_fragment(found, spelt[at], texts[at + 1 : at + 5]) or spelt[at]
        return spelt

    def _listed(self, text: str) -> Spellings:
        word, bare = lower(clean(text), self.language), headword(text, self.language)
        keys = (word, word.rstrip(",.;:!?"), bare, bare.strip("'"))
        return next((self._own[key] for key in keys if key in self._own), ())

    def _spell_fragment(self, found: re.Match[str], whole: Spellings, following: Sequence[str]) -> Spellings:
        """A word that was broken off is the beginning of the next one that starts so, or of a made-up one."""
        written = lower(found["begun"] or found["meant"], self.language)
        later = (word for text in following if not text.endswith("-") for word in WORD.findall(text)[:1])
        meant = next((word for word in later if lower(word, self.language).startswith(written)), None)
        has_vowel = bool(re.search("[aeiouy]|[^a-z]", written))
        if not (full := self.spell_word(meant or (written if has_vowel else f"{written}at"))):
            return ()
        size = len(full[0].units) - 2 * (not (meant or has_vowel))
        most = -(-size * 3 // 5) if found["meant"] else min(size, len(written) + (meant is not None))
        counts = range(most, 0 if found["meant"] else max(0, most - 3), -1)
        beginnings = [replace(full[0], units=full[0].units[:n], symbols=full[0].symbols[:n]) for n in counts]
        # "pre- and post-war" are whole.
        as_word = whole if found["begun"] and has_vowel and len(written) > 1 else ()
        return tuple({each.units: each for each in (*as_word, *beginnings)}.values())[-MAX_ALTERNATIVES:]

    def unspellable(self, tokens: Sequence[Token]) -> list[str]:
        """The characters of spoken words that have to be left out, in order of first use."""
        found: list[str] = []
        for text, spelt in dict.fromkeys(
            zip((t.text for t in tokens), map(bool, self.spell(tokens)), strict=True)
        ):
            written = SPOKEN.findall(clean(text))
            if spelt and self.language == "ja":
                # Kanji are read by the word, not one by one.
                written = [char for char in written if script_of(char) != "han"]
            lost = [c for c in written if (self.drops(lower(c, self.language)) if c.isalpha() else not spelt)]
            found += lost if spelt else lost or written
        return list(dict.fromkeys(found))

    def _read_kanji(self, tokens: Sequence[Token], keys: list[tuple[str, Cue]]) -> None:
        """Put kana in place of kanji. In any language, a line with kana is taken as Japanese."""
        for positions in words_by_line(tokens).values():
            texts = [keys[position][0] for position in positions]
            line = "".join(texts)
            if line.isascii() or not (japanese.KANA.search(line) or (self.language == "ja" and line)):
                continue
            for position, text, kana in zip(positions, texts, japanese.read_in_context(texts), strict=True):
                if kana != text and not self.has_labels_for(text):
                    keys[position] = (kana or "", keys[position][1])

    def _spell_text(self, text: str, cue: Cue, words: _Words) -> Spellings:
        found = readings(text, cue, self.language)
        whole = self.spell_whole(text)
        if not whole and len(found) == 1 and found[0] == text and "." not in text:
            return words[text]
        written = None if any(map(str.isnumeric, text)) else " ".join(WORD.findall(text))
        options = [self._spell_reading(reading, reading != written, words) for reading in found]
        distinct: dict[tuple[int, ...], Spelling] = {}
        # Every reading gets its likeliest spelling in before any gets a second.
        for spelling in chain(whole, _in_turn(options)):
            distinct.setdefault(self.identity(spelling), spelling)
            if len(distinct) == MAX_ALTERNATIVES:
                break
        return tuple(distinct.values())

    def identity(self, spelling: Spelling) -> tuple[int, ...]:
        """Equal for spellings that the model cannot tell apart."""
        return tuple(filter(BREAK.__ne__, spelling.units))

    def _spell_reading(self, reading: str, differs: bool, words: _Words) -> Iterator[Spelling]:
        """The reading with each word's likeliest spelling, then with one word at a time said another way."""
        parts = []
        for word in reading.split():
            if words[word]:
                parts.append(words[word])
        if not parts:
            return
        spoken = reading.replace(".", "") if differs else None
        likeliest = [part[0] for part in parts]
        yield _join(likeliest, spoken)
        for rank in range(1, MAX_ALTERNATIVES):
            for position, part in enumerate(parts):
                if rank < len(part):
                    yield _join([*likeliest[:position], part[rank], *likeliest[position + 1 :]], spoken)


class _Words(dict[str, Spellings]):
    """The words of one text, each spelt once. A letter with a dot stands for its name."""

    def __init__(self, speller: Speller) -> None:
        self._speller = speller

    def __missing__(self, word: str) -> Spellings:
        speller = self._speller
        found = speller.spell_letter(word[0]) if word.endswith(".") else speller.spell_word(word)
        self[word] = found[:MAX_ALTERNATIVES]
        return self[word]


def _in_turn(options: list[Iterator[Spelling]]) -> Iterator[Spelling]:
    waiting = deque(options)
    while waiting:
        if (spelling := next(waiting[0], None)) is None:
            waiting.popleft()
        else:
            yield spelling
            waiting.rotate(-1)


def _join(words: list[Spelling], spoken: str | None) -> Spelling:
    units, symbols = words[0].units, words[0].symbols
    for word in words[1:]:
        units += (BREAK, *word.units)
        symbols += ("", *word.symbols)
    return Spelling(
        units, symbols, spoken, any(word.guessed for word in words), all(word.phonetic for word in words)
    )
