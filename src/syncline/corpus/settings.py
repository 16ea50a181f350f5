"""A batch's options: checked once, made fit to travel, and summed up for resuming."""

from __future__ import annotations

import codecs
import os
from dataclasses import fields, replace
from hashlib import blake2b
from pathlib import Path
from typing import Any

from syncline.acoustic import store
from syncline.acoustic.catalogue import CATALOGUE
from syncline.errors import InputError
from syncline.formats import CueOptions
from syncline.formats.decoding import read_bytes
from syncline.options import Options


def _model_folder(options: Options) -> Path | None:
    name = options.model
    if not isinstance(name, str) or not name or name in (*store.PACKAGED, *CATALOGUE):
        return None
    folder = os.path.expanduser(name)  # noqa: PTH111
    return Path(folder).resolve() if os.path.isdir(folder) else None  # noqa: PTH112


def checked(values: dict[str, Any]) -> Options:
    """Refuse here what would otherwise fail every file. Paths become absolute, for workers elsewhere."""
    if unknown := values.keys() - {field.name for field in fields(Options)}:
        raise InputError("bad_option", f"Unknown option {min(unknown)!r}. See syncline.Options for the list.")
    options = Options(**values)
    if isinstance(options.model, os.PathLike):
        options = replace(options, model=os.fspath(options.model))
    if options.language:
        from syncline.text.language import resolve_language

        resolve_language(options.language, [])
    if options.encoding:
        try:
            codecs.lookup(options.encoding)
        except LookupError:
            raise InputError("bad_option", f"Unknown encoding {options.encoding!r}: try utf-8.") from None
    if isinstance(options.model, str) and options.model not in store.PACKAGED:
        store.load_model(
            options.model, device=options.device, precision=options.precision, download=options.download
        )
    if folder := _model_folder(options):
        options = replace(options, model=str(folder))
    return replace(options, dictionary=options.dictionary and Path(options.dictionary).absolute())


def describe(options: Options, cues: CueOptions) -> str:
    """Everything beside an item itself that decides its outputs."""
    from importlib.metadata import version

    model: object = options.model
    if folder := _model_folder(options):
        model = [(str(file), file.stat().st_mtime_ns) for file in sorted(folder.iterdir()) if file.is_file()]
    elif model == "auto" and not options.download:
        model = [each.name for each in store.list_models() if each.present]
    elif not isinstance(model, str):
        model = getattr(model, "name", type(model).__qualname__)
    dictionary = options.dictionary and blake2b(read_bytes(options.dictionary)).hexdigest()
    deciding = replace(options, model="", dictionary=dictionary, threads=None, download=False)
    return repr((version("syncline"), model, deciding, cues))
