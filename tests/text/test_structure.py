"""Labels, stamps, Markdown and screenplays, as transcribers and writers lay them out."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from syncline import InputError, Span
from syncline.inputs import prepare
from syncline.text.english import EnglishSpeller

TURNS = [("Ana Lima", 3, "Hello there."), ("Bo", 7, "Good morning."), ("Ana Lima", 71, "Shall we start?")]
LAYOUTS = [
    "{name}: {text}",
    "{name}:{text}",
    "{name}:\n{text}",
    "**{name}:** {text}",
    "**{name}**: {text}",
    "[{name}]: {text}",
    "> {name} (smiling): {text}",
    "[{clock}] {name}: {text}",
    "[00:{clock}] **{name}:** {text}",
    "{name} ({clock}):\n{text}",
    "{name} [00:{clock}]: {text}",
    "{name}: [{clock}] {text}",
    "{name}  {clock}\n{text}",
    "{name}\xa0{clock}\n{text}",
    "{name} - {clock}\n{text}",
    "00:{clock} {name}\n{text}",
    "{clock}\n{name}: {text}",
    "{name}\n{clock}\n{text}",
    "{clock}\n{name}\n{text}",
]
SCREENPLAY = """FADE IN:

INT. KITCHEN - NIGHT

MARA, forty, drops a cup. It SHATTERS.

{far}MARA (V.O.)
{near}(to herself,
{near}quietly)
{near}That was the last
{near}of them.

She leaves.

{far}OLD MAN (CONT'D)
{near}STOP!

{far}CUT TO:

EXT. YARD - DAY
"""


def speech(text):
    """Each spoken line's speaker, cue and words."""
    prepared = prepare(text, "en")
    said = {}
    for token in prepared.tokens:
        if token.role != "silent":
            said.setdefault(token.line, []).append(token.said or token.text)
    lines = prepared.transcript.lines
    return [(lines[at].speaker, lines[at].cue, " ".join(words)) for at, words in said.items()]


def roles(text):
    return {token.text: token.role for token in prepare(text, "en").tokens if token.note}


@pytest.mark.parametrize("between", ["\n", "\n\n"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_speakers_and_words(layout, between):
    rows = [layout.format(name=n, clock=f"{t // 60:02}:{t % 60:02}", text=s) for n, t, s in TURNS]
    found = speech(between.join([*rows, rows[1].replace("00:07", "01:15")]))
    assert [(name, text) for name, _, text in found[:3]] == [(name, text) for name, _, text in TURNS]
    assert [cue and cue.start for _, cue, _ in found[:3]] == ([3, 7, 71] if "clock" in layout else [None] * 3)


def test_a_label_governs_the_lines_up_to_the_next():
    lines = prepare("A title\n\nANA: One\ntwo.\n\nThree.\nBO: Four.", "en").transcript.lines
    assert [line.speaker for line in lines] == [None, "ANA", "ANA", "ANA", "BO"]
    assert [line.in_turn for line in lines] == [False, False, True, True, False]


def test_short_lines_between_stamps_are_speech():
    found = speech("0:01\nYeah\n0:03\nOkay\n0:05\nYeah\n0:07\nOkay\n0:09\nso we left")
    assert [(cue.start, text) for _, cue, text in found[:2]] == [(1, "Yeah"), (3, "Okay")] and len(found) == 5


def test_a_range_of_times_is_the_cue():
    assert speech("[00:01.500 --> 00:04.000]  Hello there.")[0][1:] == (Span(1.5, 4), "Hello there.")


@pytest.mark.parametrize(
    "text",
    [
        "Warning: the doors are closing.",
        "Question: why?\nAnswer: because.\nQuestion: when?\nAnswer: now.",
        "It went as\nfollows: one, two.\nThe rest was as\nfollows: three.\nAnd so\nit ended\nthere.",
        "1:10 " + "and the evening and the morning " * 5 + "\n1:11 and so on\n1:12 and so forth",
        "Hallelujah\nwe sing\n\nHallelujah\nwe pray",
        "10:30 is when we meet.",
    ],
)
def test_what_may_be_read_out_is_not_silenced(text):
    assert [(cue, said) for _, cue, said in speech(text)] == [
        (None, row.strip()) for row in text.split("\n") if row
    ]


@pytest.mark.parametrize(("far", "near"), [(" " * 20, " " * 10), ("\t\t\t", "\t"), ("", "")])
def test_only_a_screenplays_dialogue_is_spoken(far, near):
    assert speech(SCREENPLAY.format(far=far, near=near)) == [
        ("MARA", None, "That was the last"),
        ("MARA", None, "of them."),
        ("OLD MAN", None, "STOP!"),
    ]


def test_markdown_is_not_read_out():
    text = "See **the _new_ plan** on [our site](https://example.com/a), f**k 2*3*4."
    assert speech(text)[0][2] == "See the new plan on our site, f**k 2*3*4."


def test_brackets_have_roles():
    assert roles("So [laughter] we <noise> (laughs) left [1] (it seems) [door slams] [pause] [0:12] now") == {
        "[laughter]": "sound", "<noise>": "sound", "(laughs)": "sound", "[1]": "silent", "(it": "aside",
        "seems)": "aside", "[door": "remark", "slams]": "remark", "[pause]": "silent", "[0:12]": "silent",
    }  # fmt: skip


@pytest.mark.parametrize(
    ("text", "readings"),
    [
        ("f- forced", {"F", "F AO1"}),
        ("s- well", {"S"}),
        ("<cutoff-forced> forced", {"F", "F AO1", "F AO1 R"}),
    ],
)
def test_a_fragment_is_a_beginning(text, readings):
    assert {
        " ".join(each.symbols) for each in EnglishSpeller().spell(prepare(text, "en").tokens)[0]
    } == readings


def test_a_whole_word_before_a_hyphen_stays_whole():
    assert EnglishSpeller().spell(prepare("pre- and post-war", "en").tokens)[0][0].symbols[:2] == ("P", "R")


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    st.lists(
        st.sampled_from([*"\n\n  :*_[]()-#é记：", "Ana", "BO", "0:07", "1:02:03", "INT. ", "so"]), max_size=25
    )
)
def test_no_layout_loses_a_line_or_a_character(parts):
    text = "".join(parts)
    try:
        prepared = prepare(text, "en")
    except InputError:
        return
    assert [line.text for line in prepared.transcript.lines] == [
        row for row in text.splitlines() if row.strip()
    ]
    for number in {token.line for token in prepared.tokens}:
        words = "".join(token.text for token in prepared.tokens if token.line == number)
        assert words == "".join(prepared.transcript.lines[number].text.split())
