"""Running the few inner loops, compiled by numba."""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable
from typing import Any

# Loading numba takes as long as Python needs for this many passes through an inner loop.
_BREAK_EVEN = 200_000

_lock = threading.Lock()
_interpretable = 0
_announce: Callable[[], object] | None = None


def expect_one_job(announce: Callable[[], object]) -> None:
    """For a process that ends after one alignment: a short clip is done before numba would have loaded.

    `announce` is called whenever machine code has to be made, which each kernel needs once after an install.
    """
    global _interpretable, _announce
    _interpretable, _announce = _BREAK_EVEN, announce


class Kernel:
    """A function that is compiled on first use, kept on disk, and lets other threads run meanwhile."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self._compiled: Callable[..., Any] | None = None

    def __call__(self, *arguments: Any, passes: int) -> Any:
        """`passes` is roughly how often the innermost loop will run."""
        global _interpretable
        with _lock:
            _interpretable -= passes
            if _interpretable < 0 and self._compiled is None:
                self._compiled = _compile(self.function, arguments)
        return (self._compiled or self.function)(*arguments)


def _compile(function: Callable[..., Any], arguments: tuple[Any, ...]) -> Callable[..., Any]:
    import numba
    from numba.core import event

    class Announcer(event.Listener):
        def on_start(self, started: event.Event) -> None:
            if _announce:
                _announce()

        def on_end(self, ended: event.Event) -> None:
            pass

    try:
        compiled = numba.njit(cache=True, nogil=True)(function)
    except RuntimeError:
        # Neither the install nor the home folder is writable, so there is nowhere to keep it.
        compiled = numba.njit(nogil=True)(function)
    with event.install_listener("numba:compile", Announcer()):
        compiled.compile(tuple(map(numba.typeof, arguments)))
    return compiled


@Kernel
def _nothing() -> None:
    pass


def load_soon() -> None:
    """Have numba loaded on another thread, while this one waits for a model."""
    if "numba" not in sys.modules:
        threading.Thread(target=_nothing, kwargs={"passes": _BREAK_EVEN + 1}, name="syncline-numba").start()
