"""IPA, and users' dictionaries."""

import unicodedata
from math import log

import pytest

from syncline import InputError
from syncline.text import ipa
from syncline.text.dictionary import Dictionary
from syncline.text.english import EnglishSpeller
from syncline.text.inventory import ENGLISH, WORLD
from syncline.text.split import split_tokens
from syncline.text.tokens import UNKNOWN
from syncline.text.world import WorldSpeller


@pytest.fixture
def dictionary(tmp_path):
    def read(content, encoding="utf-8"):
        (tmp_path / "words.dict").write_text(content, encoding, newline="\r\n")
        return Dictionary(tmp_path / "words.dict")

    return read


def readings(speller, text):
    return [" ".join(filter(None, each.symbols)) for each in speller.spell(split_tokens([text], "en"))[0]]


@pytest.mark.parametrize(
    ("phone", "broad", "english"),
    [
        ("t͡ʃʰ", "ch", "CH"), ("ʧ", "ch", "CH"), ("d͡ʑː", "j", "JH"), ("t͡s'", "t s", "T S"),
        ("k͡p", "k p", "K P"), ("ᵐb", "m b", "M B"), ("ɓ", "b", "B"), ("ɖ̪", "d", "D"), ("qʷ", "k", "K"),
        ("ɲ", "n", "NG"), ("ɭ", "l", "L"),
        ("ã˥˩", "a", "AA"), ("é", "e", "EY"), ("a55", "a", "AA"), ("aj", "a y", "AY"),
        ("əw", "ə w", "OW"), ("ɚ", "ə", "ER"), ("ç", "h", "HH"), ("g", "g", "G"), ("ʏː", "ü", "IH"),
    ],
)  # fmt: skip
def test_a_phone_goes_to_the_nearest_sounds(phone, broad, english):
    for form in ("NFC", "NFD"):
        written = unicodedata.normalize(form, phone)
        assert " ".join(WORLD[unit] for unit in ipa.units_of(written, WORLD)) == broad
        assert " ".join(ENGLISH[unit] for unit in ipa.units_of(written, ENGLISH)) == english


def test_every_letter_of_the_ipa_has_a_sound_of_its_own_kind():
    for letter in "iyɨʉɯuɪʏʊeøɘɵɤoəɛœɜɞʌɔæɐaɶɑɒ":
        assert WORLD[ipa.units_of(letter, WORLD)[0]] in "aeiouəü"
    for letter in "pbtdʈɖcɟkɡqɢʔmɱnɳɲŋɴʙrʀⱱɾɽɸβfvθðszʃʒʂʐçʝxɣχʁħʕhɦɬɮʋɹɻjɰlɭʎʟʘǀǃǂǁɓɗʄɠʛʍwɥʜʢʡɕʑɺɧ":
        assert WORLD[ipa.units_of(letter, WORLD)[0]] not in "aeiouəü"


def test_a_transcription_is_cut_into_phones():
    assert ipa.phones_in("ˈtʃʰaː.ᵐbɔ̃˥˩ t͡sʼ") == ("tʃʰ", "aː", "ᵐb", "ɔ̃˥˩", "t͡sʼ")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_entries_replace_the_spellers_own_and_have_their_probabilities(dictionary, encoding):
    entries = "<eps>\tsil\nCat\t0.2\t0.1\t1.0\t1.0\tK AA1 T\ncat(2) 0.8 K IH1 T\n\nR2D2 AA1 R DX AX # 3\n"
    speller = EnglishSpeller(dictionary(entries, encoding))
    assert readings(speller, "cat.") == ["K IH1 T", "K AA1 T"]
    assert [each.cost for each in speller.spell_word("cat")] == pytest.approx([0, log(4)])
    assert readings(speller, "(r2d2)") == ["AA1 R DX AX"]
    assert readings(speller, "cat's")[0] == "K IH1 T S" and readings(speller, "dog")[0] == "D AO1 G"


def test_an_ipa_dictionary_makes_all_english_ipa(dictionary):
    speller = EnglishSpeller(dictionary("cat\tkʰ æ ʔ"))
    assert (readings(speller, "cat"), readings(speller, "bird")) == (["kʰ æ ʔ"], ["b ɝ d"])


def test_symbols_come_back_as_written_in_any_language(dictionary):
    speller = WorldSpeller("aak", dictionary("kʼa\tk' j͡a\nhm spn\nno N OW1"))
    assert (readings(speller, "Kʼa,"), readings(speller, "no")) == (["k' j͡a"], ["N OW1"])
    assert readings(speller, "hm") == ["spn"] and set(speller.spell_word("hm")[0].units) == {UNKNOWN}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a a\ncat k { t", "line 2: '{' is neither"),
        ("cat K AE7 T", "line 1: 'AE7'"),
        ("cat 0.5", "no phones"),
    ],
)
def test_a_bad_entry_is_named_with_its_line(dictionary, content, message):
    with pytest.raises(InputError, match=message):
        dictionary(content)


def test_a_missing_dictionary(tmp_path):
    with pytest.raises(InputError, match="Cannot read the dictionary"):
        Dictionary(tmp_path / "none.dict")
