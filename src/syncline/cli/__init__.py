"""The command line: arguments, progress and messages. Each command imports what it needs when it runs."""

from __future__ import annotations

import signal
import sys
import warnings
from collections.abc import Sequence
from functools import cache
from importlib import import_module
from typing import NoReturn

import click

from syncline.cli.terminal import say
from syncline.errors import SynclineError, SynclineWarning
from syncline.threads import tune_interpreter

INTERRUPTED = 128 + signal.SIGINT
# Each command's module and summary.
COMMANDS = {
    "align": ("align", "Time a text against its recording."),
    "convert": ("align", "Rewrite a saved result in another format."),
    "batch": ("corpus", "Align every recording in a folder or manifest."),
    "cut": ("corpus", "Cut aligned recordings into clips."),
    "evaluate": ("corpus", "Score results against reference times."),
    "models": ("models", "List, download and remove models."),
}


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        if name not in COMMANDS:
            return None
        return getattr(import_module(f"{__name__}.{COMMANDS[name][0]}"), name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in COMMANDS.items()])


@click.group(
    cls=_LazyGroup,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(package_name="syncline")
def syncline() -> None:
    """Say when each line, word and sound of a known text occurs in a recording.

    \b
    Examples:
      syncline align talk.mp3 talk.txt -o talk.json -o talk.srt
      syncline align song.mp3 lyrics.txt -o song.lrc
      syncline align film.mkv old.srt -o new.srt
      syncline batch corpus/ -o aligned/ --format textgrid
      syncline cut talk.json -o clips/ --by sentence

    Exit status: 0 done, 1 could not align, 2 bad usage or input.
    """


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    tune_interpreter()
    # Being told to stop unwinds like Ctrl-C, so that no partial file stays behind.
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with warnings.catch_warnings(action="always", category=SynclineWarning):
            say_once = cache(say)
            warnings.showwarning = lambda message, *_, **__: say_once(f"warning: {message}")
            sys.exit(_run(arguments))
    finally:
        signal.signal(signal.SIGTERM, previous)


def _run(arguments: Sequence[str] | None) -> int:
    try:
        return syncline.main(arguments, "syncline", standalone_mode=False) or 0
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return error.exit_code
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "syncline"
        say(f"error (usage): {' '.join(error.format_message().split())} See '{command} --help'.")
        return error.exit_code
    except SynclineError as error:
        say(f"error ({error.reason}): {error}")
        return error.exit_status
    except MemoryError:
        say("error (out_of_memory): There is not enough memory. Close other programs, or lower --threads.")
        return 1
    except (click.Abort, KeyboardInterrupt):
        say("interrupted")
        return INTERRUPTED
