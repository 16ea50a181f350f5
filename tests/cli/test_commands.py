import json
import os
import re
import shutil
import signal
import subprocess
import sys
from dataclasses import fields, replace
from pathlib import Path

import click
import pytest

import syncline
from syncline import cli
from syncline.acoustic import store
from syncline.cli.align import align
from syncline.errors import InputError
from syncline.formats import CueOptions
from syncline.result import Alignment, Line, Span, Word

ROOT = Path(__file__).parents[2]
SYNCLINE = [sys.executable, "-m", "syncline"]
TALK = "align talk.opus talk.txt"
WORDS = (
    Word("[red]\x1b[2Jhi", 0.5, 1.0, 0.9, "aligned", (0, 11)),
    Word("you", None, None, 0.0, "unspoken", (12, 15)),
)
RESULT = Alignment(
    (Line("[red]\x1b[2Jhi you", 0.5, 1.0, 0.9, "aligned", WORDS),), 3.0, language="en", gaps=(Span(2, 3),)
)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "work")
    monkeypatch.chdir(tmp_path / "work")
    RESULT.save("saved.json")


@pytest.fixture
def run(capsys):
    def run(command):
        with pytest.raises(SystemExit) as exit:
            cli.main(command.split())
        return exit.value.code, *capsys.readouterr()

    return run


@pytest.fixture
def fake(monkeypatch):
    """An Aligner that notes its options, and does `fake.work` in place of aligning."""

    class Fake:
        def __init__(self, **options):
            Fake.options = options

        def align(self, audio, text, progress):
            return Fake.work()

        def work():
            return RESULT

    monkeypatch.setattr(syncline, "Aligner", Fake, raising=False)
    return Fake


def on_a_terminal(command, until=None, typed=b""):
    """Run with a real terminal on all three streams, typing once `until` has been shown."""
    pty = pytest.importorskip("pty")
    ours, theirs = pty.openpty()
    shown = b""
    streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
    with subprocess.Popen(command, **streams, env=os.environ | {"TERM": "xterm"}) as process:
        os.close(theirs)
        try:
            while data := os.read(ours, 65536):
                shown += data
                if until and until.encode() in shown:
                    until = None
                    os.write(ours, typed) if typed else process.send_signal(signal.SIGINT)
        except OSError:
            pass
    os.close(ours)
    return process.returncode, shown.decode()


def test_align_convert_cut_and_evaluate(run):
    assert run(f"{TALK} -o talk.json -o talk.TextGrid")[:2] == (0, "")
    assert [word.text for word in syncline.load("talk.json").words] == Path("talk.txt").read_text().split()
    assert run(TALK)[1] == Path("talk.json").read_text()
    assert run("convert talk.json -f srt --layout words")[1].count("-->") == len(
        syncline.load("talk.json").words
    )
    status, printed, _ = run("evaluate talk.json talk.TextGrid --json")
    assert status == 0 and json.loads(printed)["within"]["0.01"] == 1
    assert "100.0%" in run("evaluate talk.json talk.TextGrid --tier phones --per-file")[1]
    assert run("cut talk.json -o set --by sentence")[0] == 0
    assert Path("set/clips/00001/00001.wav").exists()


def test_batch_sums_up_and_exits_1_if_any_failed(run):
    Path("broken.wav").write_text("not audio")
    Path("broken.txt").write_text("hello")
    status, printed, said = run("batch . -o ../out -f srt --model envelope")
    assert (status, printed) == (1, "")
    assert re.fullmatch(r"failed \(\w+\): broken: .*\n1 aligned, 0 already done, 1 failed.*\n", said)
    Path("broken.wav").unlink()
    status, _, said = run("batch . -o ../out -f srt --model envelope")
    assert status == 0 and said.startswith("0 aligned, 1 already done, 0 failed")


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("align absent.wav talk.txt", "absent.wav"),
        ("align talk.opus absent.txt", "absent.txt"),
        ("align talk.txt talk.opus", "comes before"),
        ("align empty.txt talk.txt", "empty"),
        ("align talk.opus empty.txt", "empty"),
        (f"{TALK} -f epub", "cannot be printed"),
        ("align talk.opus", "TEXT"),
        (f"{TALK} --model nonsense", "base-en"),
        (f"{TALK} --model base-en", "syncline models pull base-en"),
        (f"{TALK} --refine best", "spectral"),
        (f"{TALK} --max-lines 0", "1 or more"),
        (f"{TALK} --energy-weight 0 --flux-weight 0", "both 0"),
        (f"{TALK} -o talk.docx", ".srt"),
        (f"{TALK} -o absent/talk.json", "does not exist"),
        (f"{TALK} -o talk.txt/talk.json", "Cannot write"),
        (f"{TALK} -o link.srt", "also an input"),
        ("convert saved.json -o saved.json", "also an input"),
        ("convert talk.txt", "not a Syncline result"),
        ("batch absent -o out", "does not exist"),
        ("batch . -o talk.txt", "Cannot make"),
        ("cut saved.json -o set", "recording"),
        ("evaluate saved.json .", "two folders"),
        ("models pull nonsense", "base-en"),
        ("models remove base-en", "models list"),
        ("allign", "allign"),
    ],
)
def test_bad_input_gets_one_line_and_status_2(run, command, cause):
    Path("empty.txt").touch()
    Path("link.srt").symlink_to("talk.txt")
    status, printed, said = run(command)
    assert (status, printed) == (2, "")
    assert said.startswith("error (") and said.count("\n") == 1 and cause in said


def test_outputs_are_checked_before_any_work(run, fake):
    assert run(f"{TALK} -o good.json -o absent/bad.json")[0] == 2
    assert not hasattr(fake, "options") and not Path("good.json").exists()


def test_the_text_of_another_recording_exits_1(run):
    Path("other.txt").write_text("Seventeen purple giraffes juggled marmalade beneath a frozen harbour. " * 3)
    status, _, said = run("align talk.opus other.txt -o talk.json")
    assert status == 1 and "error (transcript_mismatch)" in said and not Path("talk.json").exists()


def test_every_option_is_offered_with_the_default_of_the_api(run, fake):
    wanted = {
        field.name
        for kind in (syncline.Options, syncline.SpectralOptions, CueOptions)
        for field in fields(kind)
    }
    assert wanted - {parameter.name for parameter in align.params} == {"spectral"}
    run(TALK)
    assert fake.options.pop("offer") is None
    assert syncline.Options(**fake.options) == syncline.Options()
    run(f"{TALK} -o talk.lrc --no-skip --long-pause 2")
    assert (fake.options["lyrics"], fake.options["skip"], fake.options["spectral"].long_pause) == (
        True,
        False,
        2,
    )


def test_the_command_reference_names_every_option():
    reference = (ROOT / "docs/commands.md").read_text()
    for name in cli.COMMANDS:
        for parameter in cli.syncline.get_command(None, name).params:
            assert isinstance(parameter, click.Argument) or parameter.opts[-1] in reference


def test_warnings_are_single_lines(run):
    status, printed, said = run(f"{TALK} --model envelope")
    assert status == 0 and json.loads(printed)
    assert re.fullmatch(r"(warning: .*\n)+", said) and "estimated" in said


def test_a_warning_is_not_repeated_for_each_output(run):
    assert run("convert saved.json -o a.srt -o a.vtt -o a.ass")[2].count("cannot mark") == 1


def test_download_is_consent(run, fake, monkeypatch):
    pulled = []

    def work():
        if not pulled:
            raise InputError("model_missing", "Absent.", model="base-en")
        return RESULT

    fake.work = work
    monkeypatch.setattr(store, "pull", lambda name, progress: pulled.append(name))
    assert run(TALK)[0] == 2 and not pulled
    assert run(f"{TALK} --download")[0] == 0 and pulled == ["base-en"]


@pytest.mark.parametrize(("answer", "pulls"), [(b"\n", False), (b"y\n", True)])
def test_a_terminal_is_asked_with_size_and_licence(answer, pulls):
    script = (
        "from syncline import cli; from syncline.acoustic import store; store.pull = lambda *_: print('PULL')"
    )
    command = [sys.executable, "-c", f"{script}; cli.main()", *TALK.split(), "--model", "mms"]
    _, shown = on_a_terminal(command, "[y/N]", answer)
    assert "1,263 MB, licence: CC BY-NC" in shown and ("PULL" in shown) == pulls


def test_the_table_shows_text_as_text():
    status, shown = on_a_terminal([*SYNCLINE, "convert", "saved.json"])
    assert status == 0 and "\x1b[2J" not in shown
    assert re.search(r"0\.500 +1\.000 +0\.90 +\[red\]\\x1b\[2Jhi.*unspoken +you.*gap", shown, re.DOTALL)


def test_long_work_shows_a_bar_and_ctrl_c_leaves_no_file():
    script = """if True:
        import signal, time, syncline.cli, syncline.files
        # A background job starts with Ctrl-C ignored.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        class Slow:
            def __init__(self, **options): pass
            def align(self, audio, text, progress):
                with syncline.files.atomic_path("talk.json") as partial:
                    partial.write_text("half")
                    progress("listening", 1, 4)
                    # In steps, since a signal that another thread receives ends no sleep.
                    for _ in range(600): time.sleep(0.1)
        syncline.Aligner = Slow
        syncline.cli.main()
    """
    before = set(os.listdir())  # noqa: PTH208
    status, shown = on_a_terminal([sys.executable, "-c", script, *TALK.split(), "-o", "talk.json"], "25%")
    assert status == 130 and "Listening" in shown and "Traceback" not in shown, shown
    assert set(os.listdir()) == before  # noqa: PTH208


def test_a_closed_pipe_is_quiet():
    line = replace(RESULT.lines[0], start=None, end=None, status="unspoken", words=WORDS[1:])
    replace(RESULT, lines=(line,) * 5000).save("long.json")
    with subprocess.Popen([*SYNCLINE, "convert", "long.json"], stdout=-1, stderr=-1) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


@pytest.mark.parametrize("command", ["", *cli.COMMANDS])
def test_help_has_examples_and_imports_nothing_heavy(command):
    arguments = [sys.executable, "-X", "importtime", "-m", "syncline", *command.split(), "--help"]
    done = subprocess.run(arguments, capture_output=True, text=True, check=True)
    assert "Examples:" in done.stdout and not re.search(r"\b(numpy|rich|numba)\b", done.stderr)


def test_models_list(run):
    status, printed, _ = run("models list")
    assert status == 0 and re.search(r"base-en +no +378 MB +Apache", printed)
