"""What a release wrote opens, whole, in every later one. The files beside this are never changed."""

import json
import os
import shutil
from pathlib import Path

import pytest

import syncline
from syncline import formats
from syncline.acoustic import store
from syncline.corpus import align_corpus, cut, fingerprints, journal
from syncline.corpus.discovery import Item

FIRST = Path(__file__).with_name("0.1.0")
pytestmark = pytest.mark.filterwarnings("ignore::syncline.SynclineWarning")


@pytest.mark.parametrize("name", ["imperfect.json", "retimed.json", "aligned/anna/talk.json"])
def test_results_load_whole_and_find_their_recording(name, tmp_path, example):
    path = Path(shutil.copy(FIRST / name, tmp_path))
    shutil.copy(example, tmp_path)
    result, stored = syncline.load(path), json.loads(path.read_text("utf-8"))
    again = json.loads(formats.render(result, "json"))
    again["audio"]["path"] = stored["audio"]["path"]
    assert again == stored | {"notices": []}
    assert cut(path, tmp_path / "set", keep_flawed=True).clips >= 2
    assert ("<i>My grandmother</i>" in formats.render(result, "srt")) == (name == "retimed.json")


@pytest.fixture
def batch(tmp_path, example):
    (tmp_path / "corpus/anna").mkdir(parents=True)
    for path in (example, example.with_suffix(".txt")):
        os.utime(shutil.copy(path, tmp_path / "corpus/anna"), (1_700_000_000, 1_700_000_000))
    shutil.copytree(FIRST / "aligned", tmp_path / "aligned")

    def run(**options):
        [outcome] = align_corpus(
            tmp_path / "corpus", tmp_path / "aligned", formats=["json", "srt"], **options
        )
        return outcome

    return run


def test_a_journal_resumes_where_its_corpus_was(batch, tmp_path, monkeypatch):
    # Its fingerprint covers the corpus's path, so the item is shown under the one that it had.
    [(entry, _)] = journal.read_journal(FIRST / "aligned" / journal.JOURNAL_NAME)
    audio = entry.outcome["audio"]

    def as_it_was(item, settings):
        with monkeypatch.context() as patch:
            patch.setattr(journal, "status_of", lambda _: fingerprints.status_of(item.audio))
            patch.setattr(journal, "read_bytes", lambda _: Path(item.text_path).read_bytes())
            return journal.first_fingerprint(Item(item.name, audio, audio.replace(".opus", ".txt")), settings)

    monkeypatch.setattr("syncline.corpus.plan.first_fingerprint", as_it_was)
    for _ in range(2):
        outcome = batch()
        assert (outcome.resumed, outcome.kept, outcome.confidence) == (True, (), 0.8947)
    # It took no digests, so a correction could not be told from its own work.
    assert batch(chars=True).kept == (".json", ".srt")


def test_a_journal_whose_corpus_has_moved_costs_no_file(batch, tmp_path):
    outcome = batch()
    assert (outcome.kept, outcome.confidence) == ((".json", ".srt"), 0.8947)
    assert (tmp_path / "aligned/anna/talk.json").read_bytes() == (
        FIRST / "aligned/anna/talk.json"
    ).read_bytes()
    assert not batch(overwrite=True).resumed
    assert (batch().resumed, batch().kept) == (True, ())


def test_a_model_store_is_still_read(monkeypatch):
    monkeypatch.setenv("SYNCLINE_HOME", str(FIRST / "home"))
    assert [model.name for model in store.list_models() if model.present] == ["base-en"]
