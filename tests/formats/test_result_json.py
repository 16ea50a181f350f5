import json
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from syncline import formats
from syncline.errors import InputError
from syncline.formats.json_reader import from_dict
from syncline.formats.json_writer import to_dict
from syncline.result import Alignment, Line, Notice, Sound, Source, Span, Word

FULL = Alignment(
    (
        Line(
            "ANNA: 1906 — é",
            0.1,
            0.1 + 0.8,
            0.5,
            "aligned",
            (
                Word("ANNA:", None, None, 0.0, "unspoken", (0, 5), note=True),
                Word(
                    "1906—",
                    0.1,
                    0.1 + 0.2,
                    0.9,
                    "aligned",
                    (6, 12),
                    index=1,
                    spoken="nineteen oh six",
                    score=0.8,
                    raw=Span(0.12, 0.28),
                    refined=True,
                    guessed=True,
                    phones=(Sound("N", 0.1, 0.3),),
                    chars=(Sound("1", 0.1, 0.3),),
                ),
                Word("é", 0.5, 0.9, 0.0, "estimated", (13, 14), index=3),
            ),
            "Anna",
        ),
        Line("***", None, None, 0.0, "unspoken", ()),
    ),
    2.0,
    "caf\udce9.mkv",
    "en",
    ("builtin", "mms"),
    (Span(1.0, 2.0),),
    lyrics=True,
    audio_track=0,
    source=Source("srt", "1\n"),
    notices=(Notice("partly_aligned", "Some words.", 0.5, 0.9, 0), Notice("damaged_audio", "Cut short.")),
)


def test_every_field_loads_back(tmp_path):
    FULL.save(tmp_path / "a.json")
    assert formats.load(tmp_path / "a.json") == FULL
    assert json.loads(formats.render(FULL, "json")) == to_dict(FULL)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_result_saved_again_by_windows_loads(tmp_path, encoding):
    (tmp_path / "a.json").write_bytes(formats.render(FULL, "json").encode(encoding))
    assert formats.load(tmp_path / "a.json") == FULL


def test_offsets_are_found_again_when_missing_or_stale():
    data = to_dict(FULL)
    data["lines"][0]["text"] = "  " + data["lines"][0]["text"]
    del data["lines"][0]["words"][0]["offsets"]
    assert [word.offsets for word in from_dict(data).words] == [(2, 7), (8, 14), (15, 16)]


@pytest.mark.parametrize(
    ("word", "key", "value", "message"),
    [
        (1, "start", "soon", r"lines\[0\].words\[1\].start: Expected float"),
        (1, "start", float("nan"), "start: Expected float >= 0"),
        (1, "start", 0.4, "before the start"),
        (2, "start", 0.2, "before the end of the word before"),
        (2, "end", 5, "up to 2"),
        (2, "end", 0.5, "after the start"),
        (0, "start", 0.0, "must be null"),
        (1, "status", "fine", "status: Invalid enum value 'fine'"),
        (1, "text", "1907", "not in its line's text"),
        (1, "text", "19 06", "without whitespace"),
        (1, "confidence", 7, "confidence: Expected float <= 1"),
        (1, "phones", [{"text": "N"}], r"phones\[0\]: Object missing required field start"),
    ],
)
def test_a_wrong_value_is_named(word, key, value, message):
    data = to_dict(FULL)
    data["lines"][0]["words"][word][key] = value
    with pytest.raises(InputError, match=message):
        from_dict(data)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.json", '{"segments": []}', "not a Syncline result"),
        ("a.json", '{"version": 2, "lines": []}', "Upgrade"),
        ("a.json", '{"version": 1,\n"lines": [', "line 2"),
        ("a.srt", "1\n00:00:01,000 --> 00:00:02,000\nHi", "not a Syncline result"),
    ],
)
def test_other_files_are_refused(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=message):
        formats.load(tmp_path / name)


def slots(node):
    for key, child in node.items() if isinstance(node, dict) else enumerate(node):
        yield node, key
        if isinstance(child, dict | list):
            yield from slots(child)


values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["start", "end", "text"]), inner)
    ),
    max_leaves=3,
)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.integers(0, len(list(slots(to_dict(FULL)))) - 1), values)
def test_any_damage_is_refused_in_one_line_or_can_be_written(render, slot, value):
    data = to_dict(FULL)
    parent, key = list(slots(data))[slot]
    parent[key] = value
    try:
        alignment = from_dict(data)
    except InputError as error:
        assert "\n" not in str(error)
    else:
        assert from_dict(json.loads(render(alignment, "json"))) == alignment
        for format in formats.EXTENSIONS.keys() - {"html", "epub"}:
            assert isinstance(render(alignment, format), str)


def test_writing_json_imports_no_other_package():
    script = (
        "import sys, syncline.result; before = set(sys.modules); from syncline import formats; "
        "formats.render(syncline.result.Alignment((), 1.0), 'json'); "
        "new = {name.split('.')[0] for name in set(sys.modules) - before}; "
        "print(new - sys.stdlib_module_names - {'syncline'})"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
