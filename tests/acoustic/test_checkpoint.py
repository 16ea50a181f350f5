import numpy as np
import pytest

from syncline.acoustic import store
from syncline.errors import InputError


def numbered(*labels):
    return {label: index for index, label in enumerate(labels)}


@pytest.fixture
def load(numpy_checkpoint):
    def model(size, **files):
        return store.load_model(
            str(numpy_checkpoint(settings={"vocab_size": size, "pad_token_id": 1}, **files))
        )

    return model


def test_the_blank_of_the_mms_aligner_is_not_its_pad_token(load):
    labels = ("<blank>", "<pad>", "</s>", "<unk>", *"aienoutsrmkldghybpwcvjzf'qx")
    model = load(31, vocab=numbered(*labels), tokenizer_config={"pad_token": "<pad>"})
    assert (model.vocabulary, model.blank, model.separator, model.hop) == (labels, 0, None, 320)


@pytest.mark.parametrize("size", [6, 8])
def test_added_tokens_count_only_where_the_network_has_columns(size, load):
    model = load(
        size,
        vocab=numbered("|", "a", "ı", "ğ", "[UNK]", "[PAD]"),
        added_tokens={"<s>": 6, "</s>": 7},
        special_tokens_map={"pad_token": {"content": "[PAD]"}},
    )
    assert model.vocabulary == ("|", "a", "ı", "ğ", "[UNK]", "[PAD]", "<s>", "</s>")[:size]
    assert (model.blank, model.separator) == (5, 0)


def test_the_separator_and_language_come_from_the_tokenizer(load):
    languages = {"eng": numbered("x", "y"), "tur": numbered("|", "_", "/")}
    model = load(4, vocab=languages, tokenizer_config={"target_lang": "tur", "word_delimiter_token": "/"})
    assert (model.vocabulary, model.blank, model.separator) == (("|", "_", "/", "<unused3>"), 1, 2)


def test_a_fast_tokenizer_gives_the_vocabulary(load):
    tokenizer = {
        "model": {"vocab": [["a", 0], ["\u2581", 0]]},
        "added_tokens": [{"id": 2, "content": "<blank>"}],
    }
    model = load(3, vocab={}, tokenizer=tokenizer)
    assert (model.vocabulary, model.blank, model.separator) == (("a", "\u2581", "<blank>"), 2, 1)


@pytest.mark.parametrize("normalises", [True, False])
@pytest.mark.parametrize("nested", [True, False])
def test_normalisation_follows_the_feature_extractor(normalises, nested, load, noise):
    settings = {"do_normalize": normalises, "sampling_rate": 8000}
    files = (
        {"processor_config": {"feature_extractor": settings}} if nested else {"preprocessor_config": settings}
    )
    model, samples = load(29, **files), noise(4000)
    assert model.sample_rate == 8000
    assert model.checkpoint.prepare(samples).std() == pytest.approx(1 if normalises else 0.1, rel=0.05)
    assert np.array_equal(samples, noise(4000))


@pytest.mark.parametrize(
    ("file", "content", "cause"),
    [
        ("vocab.json", None, "no vocab.json"),
        ("config.json", None, "no config.json"),
        ("model.safetensors", None, "no weights"),
        ("config.json", "{oops", "config.json"),
        ("vocab.json", '{"a": 0}', "no blank"),
        ("vocab.json", '{"eng": {"a": 0}}', "target_lang"),
    ],
)
def test_a_folder_that_is_not_a_checkpoint_is_refused_at_once(file, content, cause, numpy_checkpoint):
    folder = numpy_checkpoint()
    (folder / file).unlink()
    if content:
        (folder / file).write_text(content)
    with pytest.raises(InputError, match=cause):
        store.check_name(str(folder))
