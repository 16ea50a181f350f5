from syncline import formats

CUES = [
    ("00.030", "02.389", " \nhello<00:00:00.539><c> there</c>"),
    ("02.389", "02.399", "hello there\n "),
    ("02.399", "04.000", "hello there\nhello<00:00:03.000><c> there</c>"),
    ("04.000", "04.010", "hello there\n "),
    ("04.010", "06.000", "hello there\ngoodbye"),
]


def write_vtt(path, cues):
    blocks = (f"00:00:{start} --> 00:00:{end} align:start position:0%\n{text}\n" for start, end, text in cues)
    path.write_text("WEBVTT\nKind: captions\nLanguage: en\n\n" + "\n".join(blocks))
    return path


def test_each_scrolling_row_is_read_once(tmp_path):
    transcript = formats.read_transcript(write_vtt(tmp_path / "a.vtt", CUES))
    lines = transcript.lines
    assert [notice.reason for notice in transcript.notices] == ["scrolling_captions"]
    assert [(line.text, line.cue.start) for line in lines] == [
        ("hello there", 0.03),
        ("hello there", 2.399),
        ("goodbye", 4.01),
    ]


def test_ordinary_cues_may_repeat_a_row(tmp_path):
    lines = formats.read_transcript(write_vtt(tmp_path / "a.vtt", CUES[::2])).lines
    assert lines[2].text == "hello there\ngoodbye"
