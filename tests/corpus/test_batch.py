import errno
import json
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest

import syncline
from syncline.corpus import REPORT_NAME, align_corpus
from syncline.corpus.journal import JOURNAL_NAME
from syncline.errors import InputError

EXAMPLES = Path(__file__).parents[2] / "examples"
pytestmark = pytest.mark.filterwarnings("ignore::syncline.SynclineWarning")


def run(source, output, **options):
    outcomes = align_corpus(source, output, **{"model": "envelope", "language": "en", **options})
    return {each.name: each.reason or ("resumed" if each.resumed else "aligned") for each in outcomes}


def manifest(path, *rows):
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join((row if isinstance(row, str) else json.dumps(row)) + "\n" for row in rows))
    return path


def files(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("[!.]*") if path.is_file())


def test_a_tree_is_mirrored_and_bad_files_stop_nothing(tmp_path, add_clip):
    corpus, out = tmp_path / "corpus", tmp_path / "out"
    add_clip(corpus / "anna/a.1.wav", extension=".lab")
    add_clip(corpus / "b.WAV")
    add_clip(corpus / "lonely.wav", None)
    add_clip(corpus / "broken.wav").write_bytes(b"not audio")
    add_clip(corpus / "._b.wav")
    (corpus / "anna/loop").symlink_to(corpus)
    outcomes = run(corpus, out, formats=["json", "TextGrid"])
    assert outcomes.pop("broken") not in ("aligned", "internal_error")
    assert outcomes == {"anna/a.1": "aligned", "b": "aligned", "lonely": "no_transcript"}
    assert files(out) == ["anna/a.1.TextGrid", "anna/a.1.json", "b.TextGrid", "b.json", REPORT_NAME]
    report = [json.loads(line) for line in (out / REPORT_NAME).read_text().splitlines()]
    assert [row["status"] for row in report] == ["failed", "failed", "aligned", "aligned"]
    assert report[-1]["estimated"] == 1 and "estimated" in report[-1]["warnings"][0]


def test_results_are_those_of_align_and_the_worst_is_reported_first(tmp_path):
    text = (EXAMPLES / "talk.txt").read_text()
    extra = "\nSeventeen purple giraffes juggled marmalade beneath the old harbour bridge."
    for name, content in (("a", text), ("b", text + extra), ("c", text)):
        shutil.copy(EXAMPLES / "talk.opus", tmp_path / f"{name}.opus")
        (tmp_path / f"{name}.txt").write_text(content)
    assert set(run(tmp_path, tmp_path / "out", model="auto", workers=2).values()) == {"aligned"}
    syncline.align(tmp_path / "c.opus", text).save(tmp_path / "out/alone.json")
    assert (tmp_path / "out/c.json").read_text() == (tmp_path / "out/alone.json").read_text()
    worst = json.loads((tmp_path / "out" / REPORT_NAME).read_text().splitlines()[0])
    assert worst["name"] == "b" and worst["skipped"] > 0


def test_manifest_rows(tmp_path, add_clip, in_threads):
    for name in ("set/a.wav", "set/sub/b.wav", "elsewhere/c.wav"):
        add_clip(tmp_path / name)
    source = manifest(
        tmp_path / "set/manifest.jsonl",
        {"audio_filepath": "a.wav", "text": "bir iki", "lang": "tr"},
        {"audio_filepath": str(tmp_path / "set/sub/b.wav"), "text_filepath": "sub/b.txt"},
        {"audio_filepath": "../elsewhere/c.wav", "text": "notes.txt"},
        "",
        "{not json",
        {"audio_filepath": "a.wav"},
        {"audio_filepath": "a.wav", "text": "one", "offset": "soon"},
        {"audio_filepath": "gone.wav", "text": "one"},
    )
    bad = {f"manifest.jsonl:{line}": "bad_manifest" for line in (5, 6, 7)}
    good = dict.fromkeys(["a", "sub/b", "elsewhere/c"], "aligned")
    assert run(source, tmp_path / "out") == good | bad | {"gone": "missing_file"}
    assert syncline.load(tmp_path / "out/a.json").language == "tr"


def test_without_an_output_folder_outcomes_hold_the_alignments(tmp_path, add_clip):
    add_clip(tmp_path / "a.wav")
    [outcome] = align_corpus(tmp_path, model="envelope")
    assert [word.text for word in outcome.alignment.words] == ["one", "two", "three"]
    assert files(tmp_path) == ["a.txt", "a.wav"]


def test_threads_share_a_callers_model_and_keep_their_notices_apart(tmp_path, add_clip):
    together = threading.Barrier(4, timeout=60)

    class Waiting:
        sample_rate, hop, vocabulary, blank, separator = 16000, 320, ["-", "a"], 0, None

        def scores(self, samples):
            together.wait()
            return np.zeros((len(samples) // self.hop, 2), np.float32)

    for name in "5678":
        add_clip(tmp_path / f"{name}.wav", "[00:00.00]a\nstray", ".lrc")
    outcomes = align_corpus(tmp_path, model=Waiting(), refine="none", skip=False, workers=4, language="en")
    heard = {each.name: [line[:5] for line in each.warnings if "no stamp" in line] for each in outcomes}
    assert heard == {name: [f"{name}.lrc"] for name in "5678"}


def test_only_what_is_missing_or_changed_is_done_again(tmp_path, add_clip, in_threads):
    corpus, out = tmp_path / "corpus", tmp_path / "out"
    for name in "abcde":
        add_clip(corpus / f"{name}.wav")

    def redone(**options):
        return "".join(
            sorted(name for name, state in run(corpus, out, **options).items() if state != "resumed")
        )

    assert redone() == "abcde"
    report = (out / REPORT_NAME).read_text()
    assert redone(workers=1, threads=1) == ""
    assert (out / REPORT_NAME).read_text() == report
    (out / "a.json").unlink()
    (corpus / "e.txt").touch()
    (corpus / "b.txt").write_text("one two seven")
    shutil.copy(corpus / "e.wav", corpus / "c.wav")
    (out / "d.json").write_text("corrected by hand")
    assert redone() == "abc"
    assert redone(formats=["json", "srt"]) == "abcde"
    assert (out / "d.json").read_text() == "corrected by hand"
    assert redone(formats=["srt"], writer={"layout": "words"}) == "abcde"
    assert redone(writer={"layout": "words"}) == ""
    assert redone(chars=True) == "abce"
    assert redone(chars=True) == ""


def test_a_stopped_run_with_other_settings_is_not_taken_for_the_first(tmp_path, add_clip, in_threads):
    for name in "ab":
        add_clip(tmp_path / f"{name}.wav")
    run(tmp_path, tmp_path / "out")
    other = align_corpus(tmp_path, tmp_path / "out", model="envelope", language="de", workers=2)
    next(other)
    other.close()
    run(tmp_path, tmp_path / "out")
    assert {syncline.load(tmp_path / f"out/{name}.json").language for name in "ab"} == {"en"}


def test_a_full_disk_is_made_good_by_the_next_run(tmp_path, add_clip, in_threads, monkeypatch):
    for name in "ab":
        add_clip(tmp_path / f"{name}.wav")
    write = Path.write_bytes

    def no_room_for_b(path, data):
        if b"b.wav" in data:
            raise OSError(errno.ENOSPC, "No space left on device")
        return write(path, data)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", no_room_for_b)
        assert run(tmp_path, tmp_path / "out") == {"a": "aligned", "b": "unwritable_output"}
    with (tmp_path / "out" / JOURNAL_NAME).open("a") as journal:
        journal.write('{"name": "b", "own')
    assert run(tmp_path, tmp_path / "out") == {"a": "resumed", "b": "aligned"}
    assert set(run(tmp_path, tmp_path / "out").values()) == {"resumed"}


def test_after_kill_9_the_rest_is_done_with_the_same_results(tmp_path, add_clip):
    corpus, out = tmp_path / "corpus", tmp_path / "out"
    for number in range(120):
        add_clip(corpus / f"{number}.wav")
    command = [
        sys.executable,
        "-m",
        "syncline",
        "batch",
        corpus,
        "-o",
        out,
        "--model=envelope",
        "--language=en",
    ]
    with subprocess.Popen(command, start_new_session=True) as process:
        while process.poll() is None and len(list(out.glob("*.json"))) < 30:
            time.sleep(0.005)
        os.killpg(process.pid, signal.SIGKILL)
    (out / ".0123456789ab.partial").write_text("half")
    os.utime(out / ".0123456789ab.partial", (0, 0))
    assert set(run(corpus, out).values()) == {"aligned", "resumed"}
    run(corpus, tmp_path / "whole")
    assert not list(out.glob("*.partial")) and files(out) == files(tmp_path / "whole")
    for name in files(out):
        assert (out / name).read_text() == (tmp_path / "whole" / name).read_text()


def test_two_recordings_never_share_an_output(tmp_path, add_clip, in_threads):
    add_clip(tmp_path / "a.wav")
    add_clip(tmp_path / "a.flac")
    outcomes = align_corpus(tmp_path, tmp_path / "out", model="envelope")
    assert {Path(each.audio).name: each.reason for each in outcomes} == {
        "a.flac": None,
        "a.wav": "output_collision",
    }


def test_in_place_no_file_of_the_users_is_replaced(tmp_path, add_clip, in_threads):
    cue = "1\n00:00:00,000 --> 00:00:01,000\none two\n"
    add_clip(tmp_path / "cued.wav", cue, ".srt")
    add_clip(tmp_path / "spare.wav")
    (tmp_path / "spare.TextGrid").write_text("mine")
    assert run(tmp_path, tmp_path, formats=["srt"]) == {"cued": "output_is_input", "spare": "aligned"}
    assert run(tmp_path, tmp_path, formats=["textgrid"]) == {"cued": "aligned", "spare": "output_is_input"}
    # Its own TextGrid is not taken for the transcript.
    assert run(tmp_path, tmp_path, formats=["textgrid"])["cued"] == "resumed"
    assert ((tmp_path / "cued.srt").read_text(), (tmp_path / "spare.TextGrid").read_text()) == (cue, "mine")


def test_no_output_replaces_another_items_input(tmp_path, add_clip, in_threads):
    add_clip(tmp_path / "a.wav")
    add_clip(tmp_path / "z.wav")
    (tmp_path / "out").mkdir()
    (tmp_path / "out/a.srt").write_text("1\n00:00:00,000 --> 00:00:01,000\none two\n")
    rows = (
        {"audio_filepath": "a.wav", "text": "one"},
        {"audio_filepath": "z.wav", "text_filepath": "out/a.srt"},
    )
    outcomes = run(manifest(tmp_path / "m.jsonl", *rows), tmp_path / "out", formats=["srt"])
    assert outcomes == {"a": "output_is_input", "z": "aligned"}


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"model": "no such model"}, "unknown_model"),
        ({"model": "base-en"}, "model_missing"),
        ({"formats": ["docx"]}, "unknown_format"),
        ({"workers": 0}, "bad_option"),
        ({"modle": "builtin"}, "bad_option"),
        ({"encoding": "utf-9"}, "bad_option"),
        ({"dictionary": "absent.dict"}, "missing_file"),
    ],
)
def test_bad_settings_are_refused_at_once(tmp_path, options, reason):
    with pytest.raises(InputError) as caught:
        align_corpus(tmp_path, tmp_path / "out", **options)
    assert caught.value.reason == reason and not (tmp_path / "out").exists()


def test_what_is_no_corpus_is_refused(tmp_path, add_clip):
    with pytest.raises(InputError, match="no recordings"):
        run(tmp_path, None)
    with pytest.raises(InputError, match="use syncline align"):
        run(add_clip(tmp_path / "a.wav"), None)
    with pytest.raises(InputError, match="line 1"):
        run(tmp_path / "a.txt", None)
