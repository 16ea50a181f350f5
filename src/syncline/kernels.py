"""Compiling the few inner loops."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., object])


def kernel(function: Function) -> Function:
    """Compile on first use, keep the machine code on disk, and let other threads run meanwhile."""
    try:
        return cast(Function, numba.njit(function, cache=True, nogil=True))  # type: ignore[call-overload]
    except RuntimeError:
        # Neither the install nor the home folder is writable, so there is nowhere to keep it.
        return cast(Function, numba.njit(function, nogil=True))  # type: ignore[call-overload]
