"""The built-in model's scores, raised where a CTC model hears a letter that can spell the sound.

In songs the built-in model, which has learnt held notes, finds the words better than a CTC model trained on
speech, and the two together do better than either.
"""

from __future__ import annotations

import unicodedata
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from syncline.acoustic.builtin import STATES, BuiltinModel
from syncline.acoustic.protocol import AcousticModel
from syncline.acoustic.windows import Scores

# Nats for a letter heard with certainty, given to this many frames on each side, since a spike is brief.
_WEIGHT = 5.0
_SPREAD = 3
# The letters that may spell each sound of either inventory, where that is not just its own name.
_SPELLINGS = (
    "AA:ao AE:a AH:uoa AO:oau AW:ouw AY:iy AX:aeo CH:cht DH:th EH:ea ER:eru EY:aey HH:h IH:ie IY:eyi JH:jg "
    "K:ckqx OY:oiy S:sc UH:ou UW:ou Z:sz ZH:s e:ea i:iey u:ou ə:euaı ü:ue k:ckq s:sc z:sz zh:jgs j:jgc"
)
_LETTERS = dict(pair.split(":") for pair in _SPELLINGS.split())


@dataclass(frozen=True)
class FusedScores:
    builtin: BuiltinModel
    builtin_scores: Scores
    ctc: AcousticModel
    ctc_scores: Scores

    @property
    def stop(self) -> int:
        return self.builtin_scores.stop

    @cached_property
    def _spells(self) -> NDArray[np.float32]:
        """[CTC labels, sounds]"""
        plain = [
            unicodedata.normalize("NFD", label.lower())[0] if len(label) == 1 else "?"
            for label in self.ctc.vocabulary
        ]
        letters = [_LETTERS.get(sound, sound.lower()) for sound in self.builtin.sounds]
        return np.array([[label in spelt for spelt in letters] for label in plain], np.float32)

    def read(self, start: int, stop: int) -> NDArray[np.float32]:
        scores, heard = self.builtin_scores.read(start, stop), self.ctc_scores
        if start == stop or heard.start == heard.stop:
            return scores
        ratio = (self.builtin.hop / self.builtin.sample_rate) / (self.ctc.hop / self.ctc.sample_rate)
        # Spikes come a little after the sound begins.
        frames = np.arange(start - _SPREAD + 1, stop + _SPREAD + 1) * ratio
        frames = np.clip(frames.astype(int), heard.start, heard.stop - 1)
        support = (np.exp(heard.read(frames[0], frames[-1] + 1)) @ self._spells)[frames - frames[0]]
        support = np.max([support[shift : shift + len(scores)] for shift in range(2 * _SPREAD + 1)], axis=0)
        scores[:, :-1] += _WEIGHT * np.repeat(support, STATES, axis=1)
        return scores - np.log(np.exp(scores).sum(axis=1, keepdims=True))
