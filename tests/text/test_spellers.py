import string
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from syncline.text import japanese, lexicon
from syncline.text.english import EnglishSpeller
from syncline.text.inventory import ENGLISH, WORLD
from syncline.text.letters import LetterSpeller
from syncline.text.rules import load_rules, read_sections
from syncline.text.split import split_tokens
from syncline.text.tokens import BREAK
from syncline.text.world import WorldSpeller

UPPER = ["<pad>", "|", "<unk>", "'", *string.ascii_uppercase]
TURKISH = ["[PAD]", "|", *"abcçdefgğhıijklmnoöprsştuüvyz"]


def spell(speller, text):
    return speller.spell(split_tokens([text], speller.language))


def phones(text, speller=None):
    return [" ".join(filter(None, s.symbols)) for s in spell(speller or EnglishSpeller(), text)[0]]


def sounds(text, language):
    return " ".join(
        "".join(found[0].symbols) if found else "?" for found in spell(WorldSpeller(language), text)
    )


def letters(text, vocabulary=UPPER, language="en"):
    spelt = spell(LetterSpeller(vocabulary, 0, 1, language), text)
    return " ".join(
        "".join("|" if u == BREAK else vocabulary[u] for u in s[0].units) if s else "?" for s in spelt
    )


def test_dictionary_variants_and_the_unstressed_vowel():
    assert phones("The,") == ["DH AH0", "DH AH1", "DH IY0"]
    assert [ENGLISH[s.units[1]] for s in spell(EnglishSpeller(), "the")[0]] == ["AX", "AH", "IY"]


def test_the_dictionary_is_sorted_for_bisection_and_small():
    entries = lexicon.PATH.read_bytes().splitlines()
    assert entries == sorted(entries)
    assert sum(path.stat().st_size for path in lexicon.PATH.parent.iterdir()) < 5_000_000


@pytest.mark.parametrize(
    ("word", "expected", "guessed"),
    [
        ("Morland’s", "M AO1 R L AH0 N D Z", False),
        ("well-fed", "W EH1 L F EH1 D", False),
        ("café", "K AH0 F EY1", False),
        ("snowglobe", "S N OW1 G L OW2 B", True),
        ("sooo", "S OW1", True),
        ("blick", "B L IH1 K", False),
        ("frobnicated", "F R AA1 B N AH0 K EY2 T IH0 D", True),
        ("Москва", "M AA1 S K V AH0", True),
    ],
)
def test_english_words(word, expected, guessed):
    assert phones(word)[0] == expected
    assert spell(EnglishSpeller(), word)[0][0].guessed == guessed


def test_spoken_is_set_only_where_the_reading_differs():
    year, word = (found[0] for found in spell(EnglishSpeller(), "1906 well-known"))
    assert (year.spoken, year.units.count(BREAK), word.spoken) == ("nineteen oh six", 2, None)


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("fr", "Les oiseaux c'est beaucoup", "le wazo sɛ boku"),
        ("de", "zwei Tage", "t͡svaɪ taːɡə"),
        ("es", "hijo queso", "ixo keso"),
        ("it", "cinque", "tʃinkwe"),
        ("tr", "IŞIK İnce", "ɯʃɯk indʒe"),
        ("ru", "что ещё", "ʂto jɪɕːɵ"),
        ("ar", "كتب", "k?aiut?aiub"),
        ("ar", "كَتَبَ", "kataba"),
        ("hi", "कमल", "kəməl"),
        ("zh", "银行 iPhone", "in˧˥xɑŋ˧˥ aɪfoʊn"),
        ("ja", "は きょう", "wa kʲoː"),
    ],
)
def test_phones_of_other_languages(language, text, expected):
    assert sounds(text, language) == expected


def test_the_audio_is_left_to_choose_russian_stress():
    assert {"məɫɐko", "moɫəkə"} <= {"".join(each.symbols) for each in spell(WorldSpeller("ru"), "молоко")[0]}


@pytest.mark.parametrize(("language", "word"), [("aak", "mamma"), ("yue", "你好"), ("de", "привет")])
def test_no_phones_are_invented(language, word):
    [[spelling]] = spell(WorldSpeller(language), word)
    assert spelling.units and not spelling.phonetic


@pytest.mark.parametrize("name", ["sounds", "scripts"])
def test_every_rule_is_well_formed(name):
    for section, rules in read_sections(name).items():
        # A stray group would shift every later rule's replacement.
        assert load_rules(name, section)._pattern.groups == len(rules), section
        if name == "sounds":
            assert set("".join(result for _, result in rules)) <= {*"".join(WORLD), "."}, section


def test_kanji_are_read_in_context():
    pytest.importorskip("sudachipy")
    assert sounds("日本語を話す人", "ja") == "ɲihoŋɡo o hanasɯ çito"


@pytest.mark.parametrize("language", ["ja", "en"])
def test_kanji_without_the_dictionary_are_unknown_never_mandarin(monkeypatch, language):
    monkeypatch.setattr(japanese, "_dictionary", lambda: None)
    assert sounds("学校 に", language) == "? ɲi"
    assert WorldSpeller(language).unspellable(split_tokens(["学校 に"], language)) == ["学", "校"]
    assert sounds("300", "ja") == "sambʲakɯ"


@pytest.mark.parametrize(
    ("text", "vocabulary", "language", "expected"),
    [
        ("‘Don’t’ dogs' well-known", UPPER, "en", "DON'T DOGS WELL|KNOWN"),
        ("Straße Ærø pâté ﬁn", UPPER, "de", "STRASSE AERO PATE FIN"),
        ("soft\u00adly\u200b😀", UPPER, "en", "SOFTLY"),
        ("IŞIK İnce kâr", TURKISH, "tr", "ışık ince kar"),
        (unicodedata.normalize("NFD", "çöğü"), TURKISH, "tr", "çöğü"),
        ("ışık ince", UPPER, "tr", "ISIK INCE"),
        ("Жук 你好 42", UPPER, "en", "ZHUK NIHAO FORTY|TWO"),
        ("Ёж", ["_", "|", *"ежз"], "ru", "еж"),
        ("学校 は", ["_", "|", *"学校はわ"], "ja", "学校 は"),
        ("42", ["_", "|", "4", "2"], "en", "42"),
    ],
)
def test_letters(text, vocabulary, language, expected):
    assert letters(text, vocabulary, language) == expected


def test_symbols_are_the_written_characters():
    assert spell(LetterSpeller(UPPER, 0, 1, "de"), "Maß!")[0][0].symbols == ("M", "a", "ß", "ß")


def test_blank_and_separator_are_never_letters():
    speller = LetterSpeller(["a", "b", "c", "<unk>"], 0, 1, "en")
    tokens = split_tokens(["abc, unk"], "en")
    assert [[s.units for s in found] for found in speller.spell(tokens)] == [[(2,)], []]
    assert speller.unspellable(tokens) == list("abunk")


def test_unspellable_leaves_out_punctuation_and_what_was_folded_or_read():
    tokens = split_tokens(["“Größe” 12 — ok 😀"], "de")
    assert LetterSpeller(UPPER, 0, 1, "de").unspellable(tokens) == []
    assert WorldSpeller("eu").unspellable(tokens) == ["1", "2"]


PIECES = [
    *"0159.,:/-'%$€°&#@()[]½²IVXaAsmkhéßİЖщกเำ่ๆक्िं한我のっبّ\u00ad\u0301",
    "\udd5e",
    "00",
    "12",
    "st",
    "km",
    "May ",
    " ",
]


@settings(derandomize=True, max_examples=600, deadline=None)
@given(
    st.lists(st.sampled_from(PIECES), max_size=12).map("".join),
    st.sampled_from(["en", "tr", "de", "fr", "ru", "zh", "ja", "ar", "eu", "und"]),
)
def test_any_text_gives_well_formed_spellings(text, language):
    tokens = split_tokens([text], language)
    for speller, allowed in (
        (EnglishSpeller(), range(len(ENGLISH))),
        (WorldSpeller(language), range(len(WORLD))),
        (LetterSpeller(UPPER, 0, 1, language), range(3, len(UPPER))),
    ):
        for found in speller.spell(tokens):
            assert len({spelling.units for spelling in found}) == len(found) <= 8
            for spelling in found:
                assert len(spelling.units) == len(spelling.symbols)
                assert BREAK not in (spelling.units[0], spelling.units[-1])
                assert set(spelling.units) <= {BREAK, *allowed}


@pytest.mark.parametrize(("language", "code"), [("fr", None), ("tr", "tur"), ("lt", "lit"), ("sr", "srp")])
def test_the_mms_aligner_gets_uromans_latin_letters(language, code):
    from syncline.text.romanize import _uroman

    vocabulary = ["<blank>", "<pad>", "</s>", "<unk>", *"aienoutsrmkldghybpwcvjzf'qx"]
    speller = LetterSpeller(vocabulary, 0, None, language)
    for word in (
        "çocuk",
        *(f"a{letter}a" for letter in "àáâãäåæçèéêëìíîïðñòóôõöøùúûüýþßćčđğıłńœřśşšșțźżžɛɔŋɲ"),
    ):
        spelt = "".join(vocabulary[unit] for unit in speller.spell_word(word)[0].units)
        assert spelt == _uroman().romanize_string(word, lcode=code)
