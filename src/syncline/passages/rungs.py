"""The models that may time a text, each paired with its speller and costs."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from syncline.acoustic import builtin
from syncline.acoustic.catalogue import CATALOGUE
from syncline.acoustic.protocol import AcousticModel
from syncline.errors import InputError, SynclineError
from syncline.options import Options
from syncline.passages.costs import (
    BUILTIN_SONG,
    CTC_FOREIGN,
    CTC_SONG,
    CTC_SPEECH,
    ENGLISH_SPEECH,
    WORLD_SPEECH,
    Costs,
)
from syncline.passages.listener import Listener
from syncline.search.topology import Topology
from syncline.text.speller import Speller


@dataclass(frozen=True, eq=False)
class Rung:
    model: AcousticModel
    listener: Listener
    speller: Speller
    # A CTC model whose letters add to the built-in model's scores.
    witness: Rung | None = None

    @property
    def name(self) -> str:
        return getattr(self.model, "name", type(self.model).__name__)


@contextmanager
def as_bad_model(name: str) -> Iterator[None]:
    """Runtimes and users' models raise errors of every kind."""
    try:
        yield
    except SynclineError:
        raise
    except Exception as error:
        cause = f"{type(error).__name__}: {error}".splitlines()[0].rstrip(". :")
        message = f"The model {name} cannot run ({cause}). Repair it or choose another."
        raise InputError("bad_model", message, model=name) from error


def builtin_rung(language: str, options: Options, lyrics: bool) -> Rung:
    speller: Speller
    if language == "en":
        from syncline.text.english import EnglishSpeller

        model, costs, speller = builtin.ENGLISH, ENGLISH_SPEECH, EnglishSpeller(options.dictionary)
    else:
        from syncline.text.world import WorldSpeller

        model, costs, speller = builtin.WORLD, WORLD_SPEECH, WorldSpeller(language)
    costs = _allowed(BUILTIN_SONG if lyrics else costs, options)
    return Rung(
        model, Listener(model.topology, costs, model.sample_rate / model.hop, language == "en"), speller
    )


def ctc_rung(model: AcousticModel, language: str, options: Options, lyrics: bool) -> Rung:
    from syncline.text.letters import LetterSpeller

    topology = Topology(len(model.vocabulary), model.blank, model.separator)
    named = CATALOGUE.get(getattr(model, "name", ""))
    foreign = named and named.language not in (None, language)
    costs = _allowed(CTC_SONG if lyrics else CTC_FOREIGN if foreign else CTC_SPEECH, options)
    speller = LetterSpeller(model.vocabulary, model.blank, model.separator, language)
    return Rung(model, Listener(topology, costs, model.sample_rate / model.hop), speller)


def rung_with(ctc: Rung, builtin: Rung, options: Options, lyrics: bool) -> Rung:
    """How a CTC model is best used: by itself on speech, and beside the built-in model on a song."""
    return replace(builtin, witness=ctc) if lyrics and options.refine == "learned" else ctc


def _allowed(costs: Costs, options: Options) -> Costs:
    return costs if options.skip else costs.forced()
