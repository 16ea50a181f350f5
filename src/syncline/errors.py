"""Failures, each with a machine-readable `reason` and a one-line message that names the cause and cure."""

from typing import Any

from syncline.result import Notice


class SynclineError(Exception):
    """Base of every failure that Syncline raises on purpose."""

    exit_status = 1

    def __init__(self, reason: str, message: str, **details: Any) -> None:
        # Both go to `args` so that the error survives pickling between processes.
        super().__init__(reason, message)
        self.reason = reason
        self.message = message
        self.details = details
        # What had been noticed before the failure, which may explain it.
        self.notices: tuple[Notice, ...] = ()

    def __str__(self) -> str:
        return self.message


class InputError(SynclineError, ValueError):
    """A file, option or argument cannot be used as given."""

    exit_status = 2


class AlignmentError(SynclineError):
    """The inputs are well formed, but this text cannot be aligned with this audio."""


class SynclineWarning(UserWarning):
    """Something the caller should know about a result that is still usable."""
