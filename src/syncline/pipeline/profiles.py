"""Every cost and threshold by which speech and song are treated differently, or a result is judged."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from math import inf

from syncline.locate.cues import TOLERANCE, Cues, Sighting, moved_by_scene, moved_together
from syncline.result import DOUBTFUL
from syncline.search.costs import Costs


@dataclass(frozen=True, slots=True)
class Profile:
    """Times are in seconds. A confidence is the mean over the words in question."""

    # The search's costs: with Syncline's own models, with a CTC model, and with one of another language.
    english: Costs
    world: Costs
    ctc: Costs
    foreign: Costs

    # Locating. A passage shorter than this is searched whole, and a longer one is cut at anchors.
    searched_whole: float
    move_cues: Callable[[Cues, Sequence[Sighting]], Cues]
    # The confidence from which a word shows where its line is.
    sighted: float
    # A cued line begins at most this long after the earliest that its cue allows.
    latest_start: float
    # Whether a line leaves its cue for a place where it is heard better.
    leaves_cues: bool

    # Refining. Whether sharp changes in the spectrum are the voice's.
    has_landmarks: bool
    # How long a word may go on after a CTC model's last letter.
    longest_hold: float

    # Judging. Whether the first model is so much weaker that the second hears everything.
    starts_with_second: bool
    # A cued line below this confidence was not heard.
    unheard: float
    # A text with no anchor in this much audio is sampled before it is searched.
    sampled_from: float
    # Whether words that were left out get a second look, and sounds such as "[laughs]" are timed.
    is_talk: bool

    # The rest is the same for both. Three words in a row get a second attempt if their doubts add up to this.
    doubt: float = 0.9
    # So does a passage whose speech is this far hidden by noise, from 0 to 1.
    masked: float = 0.9
    # That attempt begins and ends with this many sure words, and at most this much of the pause beside them.
    sure_words: int = 2
    sure_margin: float = 0.3
    # A line leaves its cue only for a place of this confidence, and higher by this much.
    unsure: float = 0.6
    clearly_better: float = 0.2
    # Marked intervals are out of step if all their words fit this much better with no regard to them.
    # That is not tried where they would have to beat the best that speech reaches.
    out_of_step: float = 0.15
    at_best: float = 0.9
    # A word speaks for its text above this confidence; and what the words must reach: for the
    # choices that chance has, and on top by the share of them that is timed.
    neutral: float = 0.4
    neutral_in_noise: float = 0.33
    by_chance: float = 0.28
    if_none_timed: float = 3.0
    if_all_timed: float = -1.6
    # The confidence that any lyrics reach in a song; on top, with a free choice of lines; and with one sound.
    any_lyrics: float = 0.55
    if_chosen: float = 0.15
    if_short: float = 0.6
    # Timed words with this many left out beside them stand alone.
    island_apart: int = 12
    # No pause parts a gap from a word that is this near.
    touching: float = 0.1
    # A run of this many words, most of them confident, shows a match however much else there is.
    matching_run: int = 30
    # So may this share of a sample's speech.
    matching_share: float = 0.25
    # In noise, a text this short must be confident throughout.
    few_words: int = 3
    # The words from which a text is sampled, and the speech that the samples must hold to speak against it.
    sampled_words: int = 200
    sampled_speech: float = 15.0
    # To tell a translation: the cues that are listened to, and the confidence that shows them to be none.
    sampled_lines: int = 24
    clearly_heard: float = 0.52
    # What a line must lose at either end to count as cut short by its cue.
    cut_short: float = 0.15
    # How far the built-in model may move a CTC model's word; the wider ones are for words that do not fit.
    margins: tuple[float, ...] = (0.2, 0.6, 2.0)
    shortest_estimate: float = 0.01
    # The second look. The most words of a short turn, and the pause beyond which edge words are stranded.
    short_turn: int = 3
    stranded: float = 0.7
    # How much the starts of two turns may be out of order, and each frame of a pause inside a turn.
    turn_slack: float = 0.2
    turn_frame: float = 0.3
    # The most words and seconds that it takes on at once, and the confidence below which it estimates.
    looked_words: int = 25
    looked_seconds: float = 60
    made_out: float = 0.1
    # In nats, at each end of a jump to a line that is sung again: at a mark, a stanza's edge, or elsewhere.
    jump_marked: float = 10.0
    jump_between: float = 40.0
    jump_inside: float = 60.0
    # The decibels by which a word may be fainter than the speech around it.
    faintest: float = 40.0


_CTC = Costs(
    filler=3.0, skip=0.5, skip_between=8, skip_inside=20, gap_between=15, gap_inside=30, gap_noted=8,
    pause_frame=0.005, sentence_frame=0.05, blank_frame=0.02, aside=1.0, label=1.0,
    masked_skip=15, masked_factor=3, masked_pause_frame=0.1,
)  # fmt: skip
_SOUNDS = Costs(
    filler=2.05, skip=0.2, skip_between=15, skip_inside=45, gap_between=35, gap_inside=80, gap_noted=15,
    pause=2.0, pause_frame=0.005, sentence_frame=0.04, aside=2.0, label=4.0, misfit_scale=0.5,
    masked_skip=10, masked_factor=3, masked_pause_frame=0.1, masked_misfit=0.15, masked_silence=0.7,
    skip_single=15, loud_silence=3.0, usual_pace=True,
)  # fmt: skip
SPEECH = Profile(
    english=_SOUNDS,
    world=replace(_SOUNDS, misfit_scale=0.4),
    ctc=_CTC,
    # It mishears many letters.
    foreign=replace(_CTC, filler=4.5, skip=2, skip_between=15, skip_inside=60, gap_between=25, gap_inside=60),
    searched_whole=30,
    move_cues=moved_by_scene,
    sighted=DOUBTFUL,
    latest_start=inf,
    leaves_cues=True,
    has_landmarks=True,
    longest_hold=0,
    starts_with_second=False,
    unheard=0.3,
    sampled_from=120,
    is_talk=True,
)

_SUNG_CTC = Costs(filler=3.0, pause_frame=0.3, blank_frame=0.3, aside=1.0, label=1.0)
# The filler must fit a little better than another song's words, and a line is sung or not as a whole.
_SUNG_SOUNDS = Costs(
    filler=1.2,
    skip=4.0,
    skip_between=20,
    skip_inside=inf,
    gap_between=80,
    pause=2.0,
    pause_frame=0.3,
    other_vowel=1.0,
    aside=2.0,
    label=2.0,
    misfit_scale=0.4,
)
SONG = Profile(
    english=_SUNG_SOUNDS,
    world=_SUNG_SOUNDS,
    ctc=_SUNG_CTC,
    foreign=_SUNG_CTC,
    # Refrains make anchors ambiguous, and draw a free search to the wrong repeat.
    searched_whole=600,
    move_cues=moved_together,
    sighted=0,
    latest_start=2.2 * TOLERANCE,
    leaves_cues=False,
    has_landmarks=False,
    longest_hold=12,
    starts_with_second=True,
    unheard=0,
    sampled_from=inf,
    is_talk=False,
)
# The path that other CTC aligners give.
PLAIN_CTC = Costs(filler=3.0)
