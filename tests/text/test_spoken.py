import pytest
from icu4py.messageformat import MessageFormat

from syncline.text.numerals import SPELT_LANGUAGES, cardinal
from syncline.text.spoken import combine, contexts, readings


def read(text, language="en"):
    return [readings(word, cue, language) for word, cue in contexts(text.split(), language)]


def can_be_said(text, said, language):
    rests = {said}
    for options in read(text, language):
        rests = {rest.removeprefix(one).lstrip() for rest in rests for one in options if rest.startswith(one)}
    return "" in rests


@pytest.mark.parametrize(
    ("language", "text", "said"),
    [
        ("en", "1906", "nineteen oh six"),
        ("en", "1906", "one thousand nine hundred and six"),
        ("en", "1,500", "fifteen hundred"),
        ("en", "21st", "twenty first"),
        ("en", "1990s", "nineteen nineties"),
        ("en", "-3.14", "minus three point one four"),
        ("en", "$5.99", "five dollars and ninety nine cents"),
        ("en", "$5 million,", "five million dollars"),
        ("en", "£3bn", "three billion pounds"),
        ("en", "50%", "fifty percent"),
        ("en", "5 kg", "five kilograms"),
        ("en", "20°C", "twenty degrees"),
        ("en", "9:05pm", "nine oh five P. M."),
        ("en", "2020-03-04", "March fourth twenty twenty"),
        ("en", "July 4,", "July fourth"),
        ("en", "2½", "two and a half"),
        ("en", "10–20", "ten to twenty"),
        ("en", "555-0123", "five five five oh one two three"),
        ("en", "Henry VIII's", "Henry the eighth's"),
        ("en", "Chapter I", "Chapter one"),
        ("en", "Dr. No. 5", "doctor number five"),
        ("en", "Dr.", "drive"),
        ("en", "SQL", "sequel"),
        ("en", "SQL", "S. Q. L."),
        ("en", "AT&T + pdf", "A. T. and T. plus P. D. F."),
        ("en", "COVID-19", "COVID nineteen"),
        ("en", "EM3985771", "E. M. three nine eight five seven seven one"),
        ("en", "me@example.com", "me at example dot com"),
        ("en", "word[3]", "word"),
        ("tr", "1923'te", "bin dokuz yüz yirmi üçte"),
        ("tr", "%50'si 4'ü", "yüzde ellisi dördü"),
        ("tr", "3. 1.000", "üçüncü bin"),
        ("de", "3. Mai 1906", "dritten Mai neunzehnhundertsechs"),
        ("de", "5,50€", "fünf Euro fünfzig"),
        ("fr", "1er XIXe 10 000", "premier dix neuvième dix mille"),
        ("fr", "14h30", "quatorze heures trente"),
        ("es", "2.ª", "segunda"),
        ("ru", "5-й 1990", "пятый тысяча девятьсот девяностом"),
        ("zh", "50%", "百分之 五十"),
        ("ar", "٢٥", "خمسة وعشرون"),
    ],
)
def test_reading_is_among_the_alternatives(language, text, said):
    assert can_be_said(text, said, language), read(text, language)


@pytest.mark.parametrize("text", ["I mix a civil dish in no time", "THE CAT SAT ON IT"])
def test_ordinary_words_have_one_reading(text):
    assert read(text) == [[word] for word in text.split()]


def test_numbers_are_never_read_in_english_for_another_language():
    assert read("12 5%", "eu") == [[], []]
    english = MessageFormat("{n,spellout}", "en").format({"n": 21})
    assert [code for code in SPELT_LANGUAGES if english in cardinal(21, code)] == ["en"]


def test_combine_keeps_the_likeliest():
    found = combine([["a", "b"]] * 40)
    assert len(found) == 8
    assert [choice.count("b") for choice in found] == [0] + [1] * 7
