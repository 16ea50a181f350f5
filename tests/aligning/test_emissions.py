import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from syncline import (
    AlignmentError,
    InputError,
    Span,
    SynclineError,
    SynclineWarning,
    Transcript,
    TranscriptLine,
    align_emissions,
)

VOCAB = ["<pad>", "|", *"abcdefghijklmnopqrstuvwxyz'"]


def planted(path, vocab=VOCAB, height=10.0):
    """One frame for each character, where "-" is the blank."""
    logits = np.zeros((len(path), len(vocab)), np.float32)
    logits[np.arange(len(path)), [0 if char == "-" else vocab.index(char) for char in path]] = height
    return logits


def frames(result):
    return [
        word.start is not None and (round(word.start * 50), round(word.end * 50)) for word in result.words
    ]


def failure(kind, *arguments, **options):
    with pytest.raises(kind) as caught:
        align_emissions(*arguments, **options)
    assert "\n" not in str(caught.value)
    return caught.value


def test_words_and_characters_get_their_frames(checked):
    result = checked(align_emissions(planted("--hhi-|-al-ll--"), "Hi, all!", VOCAB, chars=True))
    assert [word.text for word in result.words] == ["Hi,", "all!"]
    assert frames(result) == [(2, 5), (8, 13)]
    chars = [
        (char.text, round(char.start * 50), round(char.end * 50)) for w in result.words for char in w.chars
    ]
    assert chars == [("H", 2, 4), ("i", 4, 5), ("a", 8, 9), ("l", 9, 10), ("l", 11, 13)]
    assert result.duration == 0.3 and not any(word.refined for word in result.words)


def test_score_and_confidence_follow_their_definitions():
    probabilities = np.array([[0.1, 0.8, 0.1], [0.9, 0.05, 0.05], [0.1, 0.6, 0.3]])
    result = align_emissions(np.log(probabilities), "ab", ["<pad>", "a", "b"])
    assert result.words[0].score == pytest.approx((0.8 + 0.3) / 2, abs=1e-5)
    assert result.words[0].confidence == pytest.approx(0.5 ** (1 / 3), abs=1e-5)
    assert result.lines[0].confidence == pytest.approx(0.5 ** (1 / 3), abs=1e-5)


@pytest.mark.parametrize(
    "convert",
    [
        lambda x: x - np.log(np.exp(x).sum(axis=1, keepdims=True)),
        lambda x: x + 1000.0 * np.arange(len(x))[:, None],
        lambda x: np.where(x > 0, 0, -np.inf),
        lambda x: x.astype(np.float16),
        lambda x: x.astype(np.uint8),
        np.asfortranarray,
        np.ndarray.tolist,
    ],
)
def test_any_kind_of_scores_gives_the_same_times_and_is_left_alone(convert, checked):
    scores = convert(planted("-go-|-on-"))
    before = np.array(scores)
    assert frames(checked(align_emissions(scores, "go on", VOCAB))) == [(1, 3), (6, 8)]
    assert np.array_equal(scores, before)


@pytest.mark.parametrize(
    ("text", "path", "language", "letters"),
    [
        ("IŞIK İz", "ışık|iz", "tr", "ışikz"),
        ("kâr", "kar", "tr", "kar"),
        ("ka\u0302r", "kâr", "tr", "kaâr"),
        ("Søn Maß", "son|mas-s", "de", "sonma"),
        ("‘don’t’", "don't", "en", "dont'"),
        ("Hi", "HI", "en", "HI"),
    ],
)
def test_text_is_folded_for_matching_only(text, path, language, letters):
    vocab = ["<pad>", "|", *letters]
    result = align_emissions(planted(path, vocab), text, vocab, language=language, strict=True)
    assert [word.text for word in result.words] == text.split()
    assert all(word.confidence == 1 for word in result.words)


@pytest.mark.filterwarnings("ignore::syncline.SynclineWarning")
def test_tokens_are_taken_as_given_and_punctuation_takes_no_frames(checked):
    result = checked(align_emissions(planted("go-|-on-|-"), ["go", "—", "on", "!"], VOCAB))
    assert [(word.text, word.index) for word in result.words] == [("go", 0), ("—", 1), ("on", 2), ("!", 3)]
    assert frames(result) == [(0, 2), False, (5, 7), False]
    joined = align_emissions(planted("go|on"), "go — on", VOCAB)
    assert [(word.text, word.index) for word in joined.words] == [("go—", 0), ("on", 2)]


@pytest.mark.parametrize("tokens", [["go", ""], ["go on"], ["go", 3], {"go", "on"}, b"go", None])
def test_bad_tokens_are_refused(tokens):
    assert failure(InputError, planted("go|on"), tokens, VOCAB).reason in ("bad_token", "bad_text")


def test_a_vocabulary_may_be_a_mapping_with_its_own_blank():
    scores = np.roll(planted("-ab-a", ["_", "a", "b"]), -1, axis=1)
    for blank in ("_", 2):
        result = align_emissions(scores, "ab a", {"b": 1, "_": 2, "a": 0}, blank=blank)
        assert frames(result) == [(1, 3), (4, 5)]


def test_words_are_skipped_only_on_request():
    scores, text = planted("--one|--|--six--" + "-" * 30), "one\nquickly jumping\nsix"
    assert all(frames(align_emissions(scores, text, VOCAB)))
    with pytest.warns(SynclineWarning, match="2 of 4 words"):
        assert frames(align_emissions(scores, text, VOCAB, skip=True)) == [(2, 5), False, False, (11, 14)]


def test_bounds_choose_between_repeats():
    scores = planted("-go-" + "-" * 50 + "go-")
    for bounds, expected in ((Span(0, 0.5), (1, 3)), (Span(0.5, 9), (54, 56))):
        text = Transcript((TranscriptLine("go", bounds=bounds),))
        assert frames(align_emissions(scores, text, VOCAB)) == [expected]


def spoilt(value, columns=0):
    scores = planted("-go-")
    scores[2, columns] = value
    return scores


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"scores": spoilt(np.nan)}, "bad_scores"),
        ({"scores": spoilt(np.inf)}, "bad_scores"),
        ({"scores": spoilt(-np.inf, slice(None))}, "bad_scores"),
        ({"scores": planted("-go-")[None]}, "bad_shape"),
        ({"scores": [[1, 2], [3]]}, "bad_shape"),
        ({"scores": planted("-go-").T}, "vocabulary_mismatch"),
        ({"vocab": {label: at + 1 for at, label in enumerate(VOCAB)}}, "vocabulary_mismatch"),
        ({"vocab": None}, "vocabulary_mismatch"),
        ({"vocab": set(VOCAB)}, "vocabulary_mismatch"),
        ({"separator": 0}, "vocabulary_mismatch"),
        ({"vocab": ["?", *VOCAB[1:]]}, "missing_blank"),
        ({"blank": 99}, "missing_blank"),
        *(({"hop": hop}, "bad_hop") for hop in (0, -1, np.nan, np.inf, "0.02", None)),
        ({"duration": 0.13}, "frame_count_mismatch"),
        ({"duration": 0.03}, "frame_count_mismatch"),
        *(({"words": words}, "no_alignable_text") for words in ("", "?! …", [], ["—"])),
    ],
)
def test_bad_input_is_refused(change, reason):
    arguments = {"scores": planted("-go-"), "words": "go", "vocab": VOCAB} | change
    assert failure(InputError, **arguments).reason == reason


def test_ends_are_clamped_to_the_duration(checked):
    result = checked(align_emissions(planted("-gooo"), "go", VOCAB, duration=0.07, chars=True))
    assert result.words[0].end == 0.07
    result = checked(align_emissions(planted("-cats"), "cats", VOCAB, duration=0.06, chars=True))
    assert result.words[0].end == 0.06


def test_failures_carry_details():
    error = failure(AlignmentError, planted("al|on"), "all on", VOCAB)
    assert (error.reason, error.details) == ("too_few_frames", {"frames": 5, "needed": 7})
    assert failure(AlignmentError, planted(""), "a", VOCAB).reason == "too_few_frames"
    assert failure(AlignmentError, np.where(planted("-go-") > 0, 0, -np.inf), "no", VOCAB).reason == "no_path"
    error = failure(AlignmentError, planted("go-|a"), "go a", VOCAB, duration=0.07)
    assert (error.reason, error.details["words"]) == ("words_beyond_audio", ["a"])
    error = failure(AlignmentError, planted("-ab-", VOCAB[:4]), "abz", VOCAB[:4], strict=True)
    assert (error.reason, error.details["chars"]) == ("unalignable_chars", ["z"])


def test_long_scores_keep_their_planted_times_across_silence():
    random = np.random.default_rng(0)
    words = ["".join(random.permutation(list("abcdefghiklmnoprstu"))[:5]) for _ in range(1500)]
    path, expected = "", []
    for number, word in enumerate(words):
        path += "-" * (9000 if number == 700 else int(random.integers(1, 9)))
        expected.append((len(path), len(path) + 9))
        path += "-".join(word) + "|"
    scores = planted(path[:-1]) + random.normal(0, 1, (len(path) - 1, len(VOCAB)))
    assert frames(align_emissions(scores, words, VOCAB, language="en")) == expected


@pytest.mark.parametrize("refine", ["learned", "spectral", "none"])
def test_the_audio_refines_the_times(refine, talk, parrot, checked):
    scores = parrot.scores(talk.samples)
    raw = align_emissions(scores, talk.text, VOCAB)
    result = checked(align_emissions(scores, talk.text, VOCAB, audio=talk.path, refine=refine))
    assert [word.raw for word in result.words] == [Span(word.start, word.end) for word in raw.words]
    assert any(word.refined for word in result.words) == (refine != "none")
    assert talk.near(result.words, [talk.times], 0.02) == (refine == "learned")


@pytest.mark.filterwarnings("ignore::syncline.SynclineWarning")
@settings(max_examples=150, deadline=None, derandomize=True, database=None)
@given(
    st.text("ab '-—7\n[]:é😀", max_size=14),
    st.integers(0, 60),
    st.floats(0, 0.6),
    st.booleans(),
    st.integers(0, 2),
)
def test_any_scores_give_a_sound_result_or_a_reason(checked, text, length, forbidden, skip, short):
    random = np.random.default_rng(length)
    scores = random.normal(0, 4, (length, len(VOCAB)))
    scores[:, 1:][random.random((length, len(VOCAB) - 1)) < forbidden] = -np.inf
    try:
        duration = max(length - short, 1) * 0.02
        result = align_emissions(scores, text, VOCAB, skip=skip, chars=True, duration=duration, language="en")
    except SynclineError as error:
        assert error.reason in ("no_alignable_text", "too_few_frames", "no_path", "words_beyond_audio")
    else:
        assert skip or all(word.start is not None or word.note for word in checked(result).words)


def test_no_model_runtime_is_imported():
    script = (
        "import sys, syncline; syncline.align_emissions([[0, 9], [9, 0]], 'a', ['<pad>', 'a']);"
        "print({'onnxruntime', 'onnx', 'torch', 'transformers', 'uroman', 'av'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
