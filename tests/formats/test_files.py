import io
import json
import wave

import pytest

from syncline import formats
from syncline.errors import InputError
from syncline.result import Span

FRENCH = "Où êtes-vous allé cet été ?\nJ'étais à la mer, près de chez ma grand-mère.\n"
RUSSIAN = "Сегодня очень хорошая погода.\nМы пойдём гулять в парк после обеда.\n"
JAPANESE = "今日はとても良い天気ですね。\n午後から公園を散歩しましょう。\n"


def texts(transcript):
    return [line.text for line in transcript.lines]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r", "\r\r\n"])
@pytest.mark.parametrize(
    ("text", "encoding"),
    [(FRENCH, name) for name in ("utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252")]
    + [(RUSSIAN, "cp1251"), (JAPANESE, "shift_jis")],
)
def test_encodings_and_line_ends_give_the_same_lines(read, text, encoding, end):
    assert texts(read(text.replace("\n", end).encode(encoding), ".txt")) == text.splitlines()


def test_an_accent_far_into_a_file_decides_its_encoding(read):
    assert texts(read("plain words\n" * 30_000 + "café", ".txt"))[-1] == "café"


def test_a_named_encoding_overrides_detection(read):
    assert texts(read("é".encode("mac_roman"), ".txt", encoding="mac_roman")) == ["é"]


@pytest.mark.parametrize(
    ("encoding", "message"),
    [("utf-8", "line 2.*--encoding"), ("klingon", "Unknown encoding"), ("hex", "Unknown")],
)
def test_a_wrong_encoding_is_named(read, encoding, message):
    with pytest.raises(InputError, match=message):
        read(b"one\ncaf\xe9\n", ".txt", encoding=encoding)


@pytest.mark.parametrize("encoding", [None, "latin-1"])
def test_audio_given_as_text_hints_at_swapped_arguments(read, encoding):
    audio = io.BytesIO()
    with wave.open(audio, "wb") as file:
        file.setparams((1, 2, 16000, 0, "NONE", ""))
        file.writeframes(bytes(range(256)) * 10)
    with pytest.raises(InputError, match="swapped") as caught:
        read(audio.getvalue(), ".wav", encoding=encoding)
    assert caught.value.reason == "not_text"


def test_a_huge_file_is_refused_unread(read, monkeypatch):
    monkeypatch.setattr("syncline.formats.decoding.MAX_TEXT_BYTES", 5)
    with pytest.raises(InputError, match="too large.*swapped"):
        read("more than five bytes", ".mkv")


def test_a_missing_file_and_a_folder_are_named(tmp_path):
    with pytest.raises(InputError, match="absent.txt does not exist"):
        formats.read_transcript(tmp_path / "absent.txt")
    with pytest.raises(InputError, match="Cannot read"):
        formats.read_transcript(tmp_path)


@pytest.mark.parametrize(("content", "suffix"), [(r"{\rtf1\ansi Hello}", ".txt"), ("a,b\n1,2", ".csv")])
def test_markup_is_not_taken_for_speech(read, content, suffix):
    with pytest.raises(InputError):
        read(content, suffix)


@pytest.mark.parametrize("format", ["srt", "vtt", "ass", "lrc", "textgrid", "json"])
def test_a_file_saved_as_txt_is_known_by_its_opening(read, speak, format):
    assert texts(read(formats.render(speak("Hello there."), format), ".txt")) == ["Hello there."]


@pytest.mark.parametrize("text", ["[laughs] Hello", "10:30 is the time", "{name} said hello", "1\n2\n3"])
def test_plain_text_is_not_mistaken_for_a_format(read, text):
    assert texts(read(text, ".txt")) == text.splitlines()


def test_lab_files(read):
    assert texts(read("1 2 3 go\n", ".lab")) == ["1 2 3 go"]
    assert texts(read("0 2500000 hello\n2500000 6000000 there\n", ".lab")) == ["hello", "there"]


@pytest.mark.parametrize(
    "data",
    [
        {"text": " Hi there.", "segments": [{"id": 0, "start": 0.5, "end": 2, "text": " Hi there."}]},
        {"text": " Hi there.", "chunks": [{"timestamp": [0.5, 2.0], "text": " Hi there."}]},
        {"transcription": [{"offsets": {"from": 500, "to": 2000}, "text": " Hi there."}]},
        [{"start": 0.5, "end": 2, "text": "Hi there."}, {"start": 2, "end": 2, "text": " "}],
    ],
)
def test_whisper_segments_are_cues(read, data):
    (line,) = read(json.dumps(data), ".json").lines
    assert (line.text, line.cue) == ("Hi there.", Span(0.5, 2.0))


def test_whisper_json_with_text_alone(read):
    assert texts(read('{"text": " Hi there."}', ".json")) == ["Hi there."]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"segments": [{"start": 0, "end": 1}]}', "segment 1"),
        ('{"segments": [{"start": "soon", "end": 1, "text": "a"}]}', "'soon' is not a time"),
        ('{"segments": [\n{"text": "a",}]}', "line 2"),
        ('{"name": "package"}', "segments"),
        ("[" * 100_000, "not JSON"),
    ],
    ids=range(5),
)
def test_bad_json_text_is_explained(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content, ".json")


def test_a_result_as_text_keeps_its_cues_and_source(read, speak):
    old = read("1\n00:00:05,000 --> 00:00:06,000\n<i>Hello</i> there\n", ".srt")
    again = read(formats.render(speak(old), "json"), ".json")
    assert (again.lines[0].text, again.lines[0].cue, again.source) == (
        "Hello there",
        Span(1.0, 1.6),
        old.source,
    )


def test_the_extension_names_the_format():
    assert [formats.format_of(f"a{ext.upper()}") for ext in formats.EXTENSIONS.values()] == list(
        formats.EXTENSIONS
    )
    with pytest.raises(InputError, match=r"\.srt"):
        formats.format_of("a.docx")


def test_the_recording_is_never_overwritten(speak, tmp_path):
    audio = tmp_path / "odd.srt"
    audio.write_bytes(b"sound")
    with pytest.raises(InputError):
        speak("Hi", audio_path=str(audio)).save(audio)
    assert audio.read_bytes() == b"sound"


@pytest.mark.parametrize(
    "options",
    [
        {"layout": "pages"},
        {"max_chars": 0},
        {"min_duration": 9},
        {"max_duration": float("nan")},
        {"colour": 1},
    ],
)
def test_bad_options_leave_no_file(speak, tmp_path, options):
    with pytest.raises(InputError) as caught:
        speak("Hi").save(tmp_path / "a.srt", **options)
    assert caught.value.reason == "bad_option"
    assert not list(tmp_path.iterdir())


def test_a_result_whose_line_was_corrected_can_be_aligned_again(read, speak):
    edited = formats.render(speak("Helo there"), "json").replace("Helo there", "Hello there")
    assert texts(read(edited, ".json")) == ["Hello there"]


def test_the_language_settles_a_short_legacy_text_and_the_guess_is_named(read):
    transcript = read("Bir diğer sorun ise İnternet.".encode("cp1254"), ".txt", language="tr")
    assert texts(transcript) == ["Bir diğer sorun ise İnternet."]
    assert "1254, which gives 'diğer'" in transcript.notices[0].message
    for data in ("diğer".encode(), "diğer".encode("utf-16"), b"plain"):
        assert not read(data, ".txt", language="tr").notices
    assert texts(read("łódź".encode("iso8859-2"), ".txt", encoding="iso8859-2")) == ["łódź"]


@pytest.mark.parametrize(("suffix", "kind"), [(".doc", "Word"), (".mobi", "Kindle")])
def test_a_document_that_is_not_read_is_called_what_it_is(read, suffix, kind):
    with pytest.raises(InputError, match=f"{kind}.*Save it as"):
        read(b"PK\3\4\0\0", suffix)


@pytest.mark.parametrize("suffix", [".json", ".txt"])
def test_a_split_letter_spoils_no_other(read, suffix):
    content = b'{"transcription": [{"text": "se\xc3\xb1or \xe2\x80\x94", "tokens": [{"text": "\xc3"}]}, '
    content += b'{"text": "caf\xc3"}, {"text": "\xa9 noir"}, {"text": "a\xc3"}]}'
    transcript = read(content, suffix)
    assert texts(transcript) == ["señor —", "café", "noir", "a\ufffd"]
    assert [(notice.reason, notice.line) for notice in transcript.notices] == [("broken_letters", 3)]


def test_json_in_a_legacy_encoding_is_not_guessed_at(read):
    with pytest.raises(InputError, match="not UTF-8"):
        read('{"text": "señor"}'.encode("cp1252"), ".json")
    assert texts(read('{"text": "señor"}'.encode("cp1252"), ".json", encoding="cp1252")) == ["señor"]
    assert texts(read('{"text": "señor"}'.encode("utf-16"), ".json")) == ["señor"]
