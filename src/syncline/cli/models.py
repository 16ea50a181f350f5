"""Managing downloaded models, and asking before one is fetched."""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable
from functools import cache
from typing import TypeVar

import click

from syncline.acoustic import store
from syncline.cli.parameters import quiet_option
from syncline.cli.terminal import ProgressBar, columns, emit, printable, say
from syncline.errors import InputError

T = TypeVar("T")
# Asked with a model's name; True once it has been pulled.
Offer = Callable[[str], bool]


def consent(progress: ProgressBar, *, given: bool, needed: bool = True) -> Offer | None:
    """How to come by a missing model: at once with --download, by asking at a terminal, or not at all."""
    if not (given or (sys.stdin and sys.stdin.isatty() and sys.stderr.isatty())):
        return None
    one_at_a_time = threading.Lock()

    @cache
    def settle(name: str) -> bool:
        if not given:
            model = store.describe(name)
            question = f"Download the model {name} ({_megabytes(model.size)}, licence: {model.licence})?"
            with progress.paused():
                if not needed:
                    say("A larger model may time this better. Answer no to finish with the built-in one.")
                if not click.confirm(printable(question), default=False, err=True):
                    return False
        _pull(name, progress)
        return True

    def offer(name: str) -> bool:
        with one_at_a_time:
            return settle(name)

    return offer


def with_consent(work: Callable[[], T], offer: Offer | None) -> T:
    """Do the work; if the model that it needs is missing, offer that and start again."""
    try:
        return work()
    except InputError as error:
        if not (error.reason == "model_missing" and offer and offer(error.details["model"])):
            raise
    return work()


def _pull(name: str, progress: ProgressBar) -> None:
    def report(done: int, total: int) -> None:
        if done < total:
            progress(f"downloading {name}", done >> 20, total >> 20)
        else:
            progress(f"preparing {name}", 0, None)

    store.pull(name, report)


def _megabytes(size: int) -> str:
    return f"{size / 1e6:,.0f} MB"


@click.group()
def models() -> None:
    """The larger models, for hard audio. The built-in model needs no download.

    \b
    Examples:
      syncline models list
      syncline models pull robust
      syncline models remove robust
    """


@models.command("list")
def list_models() -> None:
    """Show the models, with size and licence."""
    rows = [
        [model.name, "yes" if model.present else "no", _megabytes(model.size), model.licence, model.source]
        for model in store.list_models()
    ]
    emit(columns([["name", "present", "size", "licence", "source"], *rows]))


@models.command()
@click.argument("names", nargs=-1, required=True, metavar="NAME...")
@quiet_option
def pull(names: tuple[str, ...], quiet: bool) -> None:
    """Download models: robust, base-en, mms, turkish, or a Hub id with an optional @revision."""
    for name in names:
        store.check_name(name)
    for name in names:
        with ProgressBar(f"Looking up {name}", quiet=quiet) as progress:
            _pull(name, progress)
        model = store.describe(name)
        say(f"{name} is ready ({_megabytes(model.size)}, licence: {model.licence}).")


@models.command()
@click.argument("names", nargs=-1, required=True, metavar="NAME...")
def remove(names: tuple[str, ...]) -> None:
    """Delete downloaded models."""
    for name in names:
        say(f"Removed {name}, which freed {_megabytes(store.remove(name))}.")
