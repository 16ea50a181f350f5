"""Where a single result goes: files, or standard output."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import click

from syncline import formats
from syncline.cli.parameters import FORMAT, PATH, Command
from syncline.cli.terminal import emit, word_table
from syncline.errors import InputError
from syncline.files import partial_beside
from syncline.result import Alignment


def output_options(command: Command) -> Command:
    files = click.option(
        "-o",
        "--output",
        "outputs",
        type=PATH,
        multiple=True,
        metavar="FILE",
        help=f"Write this file; may be repeated. Formats: {' '.join(formats.EXTENSIONS.values())}",
    )
    printed = click.option(
        "-f",
        "--format",
        type=FORMAT,
        metavar="FORMAT",
        help="Print this format. With no -o or -f: a table on a terminal, JSON in a pipe.",
    )
    return files(printed(command))


class Outputs:
    """Refuses what cannot be written when it is made, so that no work is wasted."""

    def __init__(
        self,
        paths: Sequence[Path],
        printed: str | None,
        inputs: Iterable[Path | None],
        options: dict[str, Any],
    ) -> None:
        self.paths = [path for path in paths if path != Path("-")]
        self.prints = bool(printed) or not paths or len(self.paths) < len(paths)
        self.printed = printed
        self.options = options
        self.formats = {printed, *map(formats.format_of, self.paths)}
        sources = [path for path in inputs if path and os.path.exists(path)]  # noqa: PTH110
        for path in self.paths:
            _check(path, sources)

    def deliver(self, alignment: Alignment) -> None:
        for path in self.paths:
            formats.write(alignment, path, **self.options)
        if self.prints and (self.printed or not sys.stdout.isatty()):
            emit(formats.render(alignment, self.printed or "json", **self.options), from_user=True)
        elif self.prints:
            emit(word_table(alignment))


def _check(path: Path, inputs: Sequence[Path]) -> None:
    def refuse(problem: str) -> InputError:
        return InputError("unwritable_output", f"Cannot write {path}: {problem}")

    target = Path(os.path.realpath(path))
    try:
        if target.exists():
            if any(map(target.samefile, inputs)):
                raise InputError("output_is_input", f"{path} is also an input. Choose another name.")
            if not target.is_file():
                raise refuse("it is not a file. Choose another name.")
            if not os.access(target, os.W_OK):
                raise refuse("it is read-only. Choose another name.")
        # Permissions do not tell all: the disk may be read-only.
        probe = partial_beside(target)
        probe.touch()
        probe.unlink()
    except FileNotFoundError:
        raise refuse(f"the folder {target.parent} does not exist. Create it first.") from None
    except OSError as error:
        raise refuse(f"{error.strerror}. Choose another place.") from None
