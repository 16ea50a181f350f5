"""Letting the audio choose a short text's language."""

from __future__ import annotations

from collections.abc import Sequence
from math import inf

from syncline.acoustic.builtin import WORLD, builtin_model
from syncline.locate.passages import Passage
from syncline.pipeline.attempts import Attempt
from syncline.pipeline.stages import Stages
from syncline.pipeline.voices import Spelt
from syncline.text.tokens import Token

# In nats: what the audio must say against the likeliest language, and against English.
_LIKELIEST, _ENGLISH = 25.0, 15.0
# Only this many seconds are listened to.
_LONGEST = 120.0


def heard_language(stages: Stages, tokens: Sequence[Token], languages: Sequence[str]) -> str:
    """Each is spelt in the broad sounds, English too, so that their fits can be compared."""
    from syncline.text.world import WorldSpeller

    words, model = [token for token in tokens if not token.note], builtin_model(WORLD)
    if not words or stages.recording is None or stages.recording.duration > _LONGEST:
        return languages[0]

    def fit(language: str) -> float:
        attempt = Attempt(model, WorldSpeller(language), stages.profile.world.forced())
        spelt = Spelt.of(attempt, words, attempt.speller.spell(words))
        [found] = stages.run(spelt, [Passage(0, len(words), 0.0, inf)])
        if found.pathless:
            return -inf
        heard = [timing for timing in found.timings if timing and not timing.estimated]
        misfit = sum(each.misfit * (each.end - each.start) + each.pause_misfit for each in heard)
        head_start = _LIKELIEST * (language == languages[0]) + _ENGLISH * (language == "en")
        return head_start - misfit * model.frame_rate / attempt.costs.misfit_scale

    best = max(languages, key=fit)
    stages.used.clear()
    return best
