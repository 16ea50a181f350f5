"""A batch, and a cut of it, never lose, mix up or leak a user's work."""

import json
import os
import shutil

import pytest

import syncline
from syncline import cli
from syncline.corpus import REPORT_NAME, align_corpus, cut
from syncline.errors import InputError, SynclineWarning

pytestmark = pytest.mark.usefixtures("in_threads")
ESTIMATE = {"model": "envelope", "language": "en"}


def run(source, output, **options):
    def state(outcome):
        return outcome.reason or ("kept" if outcome.kept else "resumed" if outcome.resumed else "aligned")

    return {each.name: state(each) for each in align_corpus(source, output, **ESTIMATE | options)}


@pytest.fixture
def folders(tmp_path, add_clip):
    for name in "ab":
        add_clip(tmp_path / f"corpus/{name}.wav")
    run(tmp_path / "corpus", tmp_path / "out")
    return tmp_path / "corpus", tmp_path / "out"


def correct(path):
    path.write_text(path.read_text().replace('"estimated"', '"aligned"'))
    return path.read_text()


@pytest.mark.parametrize(
    ("change", "other"),
    [("moved", "resumed"), ("touched", "resumed"), ("option", "aligned"), ("text", "resumed")],
)
def test_a_correction_is_kept_until_the_user_says_otherwise(folders, change, other):
    corpus, out = folders
    corrected, options = correct(out / "a.json"), {"chars": change == "option"}
    if change == "moved":
        moved = shutil.copytree(corpus, corpus.with_name("renamed"), copy_function=shutil.copy)
        shutil.rmtree(corpus)
        corpus = moved
    elif change == "touched":
        for name in "ab":
            os.utime(corpus / f"{name}.wav", (5, 5))
    elif change == "text":
        (corpus / "a.txt").write_text("four five")
    assert run(corpus, out, **options) == {"a": "kept", "b": other}
    assert (out / "a.json").read_text() == corrected
    rows = [json.loads(row) for row in (out / REPORT_NAME).read_text().splitlines()]
    assert {row["name"]: (row["status"], row["kept"]) for row in rows}["a"] == ("kept", [".json"])
    assert cut(out, out.with_name("clips"), keep_flawed=True).clips == 2
    assert run(corpus, out, overwrite=True, **options) == {"a": "aligned", "b": "resumed"}
    assert (out / "a.json").read_text() != corrected


def test_a_file_that_no_batch_wrote_is_kept_and_the_user_is_told(folders, capsys):
    corpus, out = folders
    (out / "a.srt").write_text("mine")
    with pytest.raises(SystemExit) as ended:
        cli.main(["batch", str(corpus), "-o", str(out), "-f", "srt", "-f", "ctm", "--model", "envelope"])
    said = capsys.readouterr().err
    assert ended.value.code == 0 and "kept: a.srt\n" in said and "--overwrite" in said
    assert (out / "a.srt").read_text() == "mine" and (out / "a.ctm").exists() and (out / "b.srt").exists()


def test_a_correction_made_during_the_run_is_kept(folders):
    corpus, out = folders
    corrected = []

    def progress(stage, done, total):
        if (stage, done) == ("aligning", 0):
            corrected.append(correct(out / "a.json"))

    assert run(corpus, out, chars=True, progress=progress) == {"a": "kept", "b": "aligned"}
    assert [(out / "a.json").read_text()] == corrected


def test_one_batch_at_a_time_writes_in_a_folder(folders):
    corpus, out = folders
    first = align_corpus(corpus, out, chars=True, **ESTIMATE)
    next(first)
    with pytest.raises(InputError, match="Another batch"):
        run(corpus, out)
    first.close()
    assert set(run(corpus, out).values()) == {"aligned", "resumed"}


def test_another_corpus_does_not_replace_results_of_the_same_name(folders, add_clip):
    corpus, out = folders
    before = (out / "a.json").read_text()
    add_clip(corpus.with_name("other") / "a.wav", "four five")
    for formats in (["json", "srt"], ["json"]):
        assert run(corpus.with_name("other"), out, formats=formats) == {"a": "kept"}
    assert (out / "a.json").read_text() == before and not (out / "a.srt").exists()
    assert set(run(corpus, out).values()) == {"resumed"}


def test_a_bad_link_costs_only_itself(folders, add_clip):
    corpus, out = folders
    for number in range(8):
        add_clip(corpus / f"{number}.wav")
    (corpus / "loop.wav").symlink_to("loop.wav")
    (corpus / "speaker").symlink_to("unmounted")
    outcomes = run(corpus, out)
    assert (outcomes.pop("loop"), outcomes.pop("speaker")) == ("unreadable_file", "missing_file")
    assert len(outcomes) == 10 and set(outcomes.values()) == {"aligned", "resumed"}


@pytest.mark.parametrize("text", ["", None])
def test_cut_leaves_out_a_result_whose_recording_has_failed_since(folders, text):
    corpus, out = folders
    (corpus / "a.txt").unlink() if text is None else (corpus / "a.txt").write_text(text)
    assert run(corpus, out)["a"] in ("no_transcript", "no_alignable_text")
    with pytest.warns(SynclineWarning, match="a.json is from an earlier batch"):
        assert cut(out, out.with_name("clips"), keep_flawed=True).clips == 1
    (corpus / "a.txt").write_text("one two three")
    assert run(corpus, out)["a"] == "resumed"
    assert cut(out, out.with_name("again"), keep_flawed=True).clips == 2


def test_nothing_that_is_written_holds_an_absolute_path(tmp_path, add_clip):
    add_clip(tmp_path / "corpus/anna/a.wav").with_suffix(".txt").write_bytes("un café noir".encode("cp1252"))
    add_clip(tmp_path / "corpus/lonely.wav", None)
    add_clip(tmp_path / "corpus/broken.wav").write_bytes(b"not audio")
    run(tmp_path / "corpus", tmp_path / "out", formats=["json", "html", "ctm"])
    cut(tmp_path / "out", tmp_path / "out/set", keep_flawed=True)
    files = [path for path in (tmp_path / "out").rglob("*") if path.is_file()]
    assert len(files) > 7 and not [path for path in files if tmp_path.name.encode() in path.read_bytes()]
    assert (
        json.loads((tmp_path / "out/anna/a.json").read_text())["audio"]["path"] == "../../corpus/anna/a.wav"
    )
    assert (
        json.loads((tmp_path / "out/set/manifest.jsonl").read_text())["source"] == "../../corpus/anna/a.wav"
    )


def test_conventions_of_other_tools(tmp_path, add_clip):
    for name in ("anna/a", "ben/a"):
        add_clip(tmp_path / f"corpus/{name}.wav", "raw notes").with_suffix(".lab").write_text("cleaned")
    run(tmp_path / "corpus", tmp_path / "out", formats=["ctm"])
    rows = [(tmp_path / f"out/{name}/a.ctm").read_text().split() for name in ("anna", "ben")]
    assert [(row[0], row[4]) for row in rows] == [("anna/a", "cleaned"), ("ben/a", "cleaned")]


def test_rows_with_an_offset_align_their_stretch(tmp_path, example):
    shutil.copy(example, tmp_path)
    lines = example.with_suffix(".txt").read_text().splitlines()
    rows = [
        {"audio_filepath": "talk.opus", "text": text, "offset": offset, "duration": duration}
        for text, offset, duration in zip(
            [*lines, "late"], (0, 4.32, 7.96, 99), (4.32, 3.64, None, 1), strict=True
        )
    ]
    (tmp_path / "m.jsonl").write_text("\n".join(map(json.dumps, rows)))
    outcomes = run(tmp_path / "m.jsonl", tmp_path / "out", model="builtin", formats=["json", "ctm"])
    assert outcomes.pop("talk@99.000") == "bad_manifest"
    assert outcomes == dict.fromkeys(["talk", "talk@4.320", "talk@7.960"], "aligned")
    whole = syncline.align(example, "\n".join(lines), model="builtin")
    for name, line in zip(sorted(outcomes), whole.lines, strict=True):
        part = syncline.load(tmp_path / f"out/{name}.json")
        assert part.duration == whole.duration and (tmp_path / f"out/{name}.ctm").read_text().startswith(
            "talk 1"
        )
        for ours, theirs in zip(part.words, line.words, strict=True):
            assert (ours.start, ours.raw.start, ours.phones[-1].end) == pytest.approx(
                (theirs.start, theirs.raw.start, theirs.end), abs=0.06
            )
    assert cut(tmp_path / "out", tmp_path / "set").clips == 3
