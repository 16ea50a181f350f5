"""The models that may time a text, each with its speller and costs."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

from syncline.acoustic import builtin, store
from syncline.acoustic.catalogue import ABSENT, CATALOGUE, ROBUST
from syncline.acoustic.model import Model, as_bad_model
from syncline.acoustic.protocol import AcousticModel
from syncline.options import Options
from syncline.pipeline.profiles import Profile
from syncline.result import Notice
from syncline.search.costs import Costs
from syncline.text.speller import Speller


@dataclass(frozen=True, eq=False)
class Attempt:
    model: Model
    speller: Speller
    costs: Costs


@dataclass(frozen=True)
class Attempts:
    # None asks for the estimate alone.
    first: Attempt | None
    # Refines a CTC model's path, and says how long words are. Called only if it is needed.
    builtin: Callable[[], Attempt]
    # For what the first is unsure of: called only then, since loading or fetching it is slow. A notice says
    # why there is none.
    second: Callable[[], Attempt | Notice] | None = None
    notices: tuple[Notice, ...] = ()


class Models:
    """The attempts that a model's name stands for, loaded once for all recordings and threads."""

    def __init__(
        self, options: Options, custom: AcousticModel | None, offer: Callable[[str], bool] | None
    ) -> None:
        self._options, self._custom, self._offer = options, custom, offer
        self.attempt = cache(self._attempt)
        self.speller = cache(self._sound_speller)
        self._dictionary = None
        if options.dictionary:
            from syncline.text.dictionary import Dictionary

            self._dictionary = Dictionary(options.dictionary)

    def attempts(self, name: str, language: str, profile: Profile) -> Attempts:
        def builtin() -> Attempt:
            return self.attempt("builtin", language, profile)

        if name == "auto":
            second = cache(lambda: self._second(language, profile))
            if not profile.starts_with_second:
                return Attempts(builtin(), builtin, second)
            best = second()
            return (
                Attempts(builtin(), builtin, notices=(best,))
                if isinstance(best, Notice)
                else Attempts(best, builtin)
            )
        return Attempts(None if name == "envelope" else self.attempt(name, language, profile), builtin)

    def _second(self, language: str, profile: Profile) -> Attempt | Notice:
        name = ROBUST.name
        if store.is_present(name) or self._options.download or (self._offer and self._offer(name)):
            return self.attempt(name, language, profile)
        return ABSENT

    def _attempt(self, name: str, language: str, profile: Profile) -> Attempt:
        options = self._options
        output, costs = (
            (builtin.ENGLISH, profile.english) if language == "en" else (builtin.WORLD, profile.world)
        )
        if name == "builtin":
            model, speller = builtin.builtin_model(output), self.speller(language)
        elif name == ROBUST.name:
            with as_bad_model(name):
                model, speller = self._load(name).model(output), self.speller(language)
        else:
            with as_bad_model(name):
                model = Model.of(self._load(name) if self._custom is None else self._custom)
                speller = letter_speller(model, language)
            is_foreign = name in CATALOGUE and CATALOGUE[name].language not in (None, language)
            costs = profile.foreign if is_foreign else profile.ctc
        return Attempt(model, speller, costs if options.skip else costs.forced())

    def _load(self, name: str) -> Any:
        options = self._options
        return store.load_model(
            name, device=options.device, precision=options.precision, download=options.download
        )

    def _sound_speller(self, language: str) -> Speller:
        if language == "en":
            from syncline.text.english import EnglishSpeller

            return EnglishSpeller(self._dictionary, self._options.phones == "ipa")
        from syncline.text.world import WorldSpeller

        return WorldSpeller(language, self._dictionary)


def letter_speller(model: Model, language: str) -> Speller:
    from syncline.text.letters import LetterSpeller

    return LetterSpeller(model.units, model.topology.pause, model.topology.separator, language)
