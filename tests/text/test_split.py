import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from syncline.errors import InputError
from syncline.text import japanese, split
from syncline.text.split import split_tokens


def texts(line, language="en", **options):
    return [token.text for token in split_tokens([line], language, **options)]


def notes(*lines, language="en"):
    return [token.text for token in split_tokens(lines, language) if token.note]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("a — b", ["a—", "b"]),
        ("— « Oui ! »", ["—«Oui!»"]),
        ("rock & roll 😀 5 %", ["rock", "&", "roll😀", "5", "%"]),
        ("no\u00a0break\u200bhere", ["no", "break\u200bhere"]),
        ("* * *", []),
    ],
)
def test_punctuation_alone_joins_a_neighbour(line, words):
    assert texts(line) == words


def test_index_counts_every_whitespace_token():
    tokens = split_tokens(["- a — b", "...", "c"], "en")
    assert [(t.line, t.offsets, t.index) for t in tokens] == [(0, (0, 5), 1), (0, (6, 7), 3), (2, (0, 1), 5)]


def test_given_tokens_are_neither_joined_nor_split():
    assert texts("a — 你好世界", tokenized=True) == ["a", "—", "你好世界"]


@pytest.mark.parametrize(
    ("line", "language", "words"),
    [
        (
            "我们喜欢“音乐”，COVID-19增加3.5%。",
            "zh",
            ["我们", "喜欢", "“音乐”，", "COVID-19", "增加", "3.5%。"],
        ),
        ("😀𠮷，我们喜\u200b欢", "zh", ["😀𠮷，", "我们", "喜\u200b欢"]),
        ("ฉันต้องการ มากๆ", "th", ["ฉัน", "ต้องการ", "มากๆ"]),
        ("한국어를 배워요", "ko", ["한국어를", "배워요"]),
    ],
)
def test_unspaced_scripts_are_split_into_words(line, language, words):
    assert texts(line, language) == words


def test_japanese_is_split_without_the_dictionary(monkeypatch):
    monkeypatch.setattr(japanese, "_dictionary", lambda: None)
    assert texts("「学校」に行った。", "ja")[:2] == ["「学校」", "に"]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    st.text(
        st.sampled_from("ab1 \t.,—“”(（。&😀\u200b\u0301我们𠮷のっーカกำ่ๆཀ་") | st.characters(), max_size=30
    )
)
def test_words_give_back_the_line(line):
    tokens = split_tokens([line], "en")
    if tokens:
        assert "".join(token.text for token in tokens) == "".join(line.split())
    end = 0
    for token in tokens:
        assert end <= token.offsets[0] < token.offsets[1]
        assert "".join(line[slice(*token.offsets)].split()) == token.text
        end = token.offsets[1]


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (["ANNA: Hello [laughs] there."], ["ANNA:", "[laughs]"]),
        (["Dr. Who (off): Run! BOB: Why?"], ["Dr.", "Who", "(off):", "BOB:"]),
        (["**Speaker 2:** yes *sighs*"], ["**Speaker", "2:**", "*sighs*"]),
        (["it shut (door", "slams) behind"], ["(door", "slams)"]),
        (["## The start", "Verse 2:", "la la"], ["##The", "start", "Verse", "2:"]),
        (["THE END", "of the story", "is near"], ["THE", "END"]),
        (["Title", "=====", "text"], ["Title", "====="]),
        (["She said: at 10:30, friend(s)", "a ( lone bracket"], []),
        (["ALL OF THIS", "IS IN CAPITALS"], []),
        (["# a sung line #"], []),
    ],
)
def test_notes(lines, expected):
    assert notes(*lines) == expected


def test_a_label_in_chinese_is_a_note_but_reported_speech_is_not():
    assert notes("记者：你好", "他说：“你好”", language="zh") == ["记者："]


def test_sentences_end_across_wrapped_lines_and_inside_quotes():
    tokens = split_tokens(['"Mr. Smith left. Why?" asked J. Doe, e.g. at', "home. 好。The end"], "en")
    assert [token.text for token in tokens if token.final] == ["left.", "home.", "好。", "end"]


def test_limits(monkeypatch):
    with pytest.raises(InputError, match="Line 2") as error:
        split_tokens(["fine", "x" * 1001], "en")
    assert error.value.reason == "token_too_long"
    assert len(texts("我们喜欢" * 500, "zh")) == 1000
    monkeypatch.setattr(split, "MAX_WORDS", 3)
    for line in ("a b c d", "我们喜欢我们喜欢"):
        with pytest.raises(InputError, match="more than 3 words"):
            texts(line)
