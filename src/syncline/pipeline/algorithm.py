"""The whole algorithm, from the top down. `Stages` makes one attempt; this decides which to make."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from math import inf

from syncline.locate.bounds import Bounds, near
from syncline.locate.cues import TOLERANCE, Cues
from syncline.locate.passages import Passage, samples_of
from syncline.pipeline import judge, merging
from syncline.pipeline.attempts import Attempt, Attempts
from syncline.pipeline.merging import overlap, rooms, until_next
from syncline.pipeline.moved import in_text_order, with_gaps_explained
from syncline.pipeline.sounds import SOUNDS, with_sounds
from syncline.pipeline.stages import Stages
from syncline.pipeline.timings import Found, Timing, Timings, mean_confidence
from syncline.pipeline.turns import Turns, by_speaker
from syncline.pipeline.voices import Spelt, Voice, voices_of
from syncline.refine.envelope import estimate_spans, sounding
from syncline.result import Notice, Span
from syncline.search.backdrop import Backdrop
from syncline.text.tokens import Token
from syncline.transcript import Transcript, TranscriptLine


@dataclass(frozen=True)
class Pipeline:
    stages: Stages
    attempts: Attempts
    language: str
    # The caller vouches for the text, so it is never refused.
    is_trusted: bool = False
    notices: list[Notice] = field(default_factory=list)

    def time(self, transcript: Transcript, tokens: Sequence[Token]) -> tuple[Found, Cues]:
        """A timing for each token, and for each line the time at which its cue belongs."""
        options, recording = self.stages.options, self.stages.recording
        timings: Timings = [None] * len(tokens)
        cues, gaps, repeats = [line.cue for line in transcript.lines], [], tuple[Span, ...]()
        keep_cues = options.cues == "keep"
        # Whoever says most settles whether the text and its cues fit: short replies could be heard anywhere.
        for number, voice in enumerate(sorted(voices_of(transcript, tokens), key=lambda v: -len(v.tokens))):
            is_trusted = self.is_trusted or number > 0
            if transcript.is_marked and options.cues != "ignore" and (keep_cues or self._is_in_step(voice)):
                voice, keep_cues = voice.within_cues(), True
            if any(voice.cues) or any(voice.rules):
                found, moved = self._time_voice(voice, keep_cues, is_trusted)
            else:
                found, moved = self._time_in_any_order(voice, is_trusted), voice.cues
            if not number:
                gaps, repeats = found.gaps, found.repeats
                keep_cues |= options.cues == "auto" and moved == voice.cues
            own = found.timings
            if options.refine == "spectral" and recording:
                own = merging.at_quiet_points(own, by_speaker(voice), recording, options.spectral)
            for word, token, timing in zip(voice.token_numbers, voice.tokens, own, strict=True):
                rule = voice.rules[token.line]
                timings[word] = timing.confined(rule) if timing and rule else timing
            for line, cue in zip(voice.line_numbers, moved, strict=True):
                cues[line] = cue
        found = Found(Passage(0, len(tokens), 0.0, inf), timings, gaps, repeats=repeats)
        if recording and self.stages.profile.is_talk and any(token.role in SOUNDS for token in tokens):
            found = replace(found, timings=with_sounds(transcript, tokens, found, cues, recording))
        return found, cues

    def is_heard_at(self, voice: Voice, cues: Cues, least: float = 0.0) -> bool:
        """Whether a sample of the lines is heard at these cues, with at least this confidence."""
        stages, first = self.stages, self.attempts.first
        lines = [(cue, words) for line, words in voice.words_of.items() if (cue := cues[line])]
        lines = lines[:: len(lines) // stages.profile.sampled_lines + 1]
        sample = voice.of_words([word for _, words in lines for word in words])
        passages = [
            Passage(own.start, own.stop, max(0.0, cue.start - TOLERANCE), max(0.0, cue.end + TOLERANCE))
            for (cue, _), own in zip(lines, sample.words_of.values(), strict=True)
        ]

        def by(attempt: Attempt | None) -> bool:
            parts = [stages.run(sample.spelt(attempt), [each])[0] for each in passages] if attempt else []
            if not (parts and judge.belongs(sample, found := Found.joined(parts), stages.profile)):
                return False
            return judge.mean_support(found.timings) >= least

        return by(first) or by(self._second())

    def forced(self, voice: Voice, words: range, room: Span) -> Timings:
        """These words in this room, by the first model or else as estimates."""
        first, part, own = self.attempts.first, voice.of_words(words), range(len(words))
        notes = [token.note for token in part.tokens]
        timings = self._alone(part, part.spelt(first).forced(notes), own, room) if first else []
        return timings if any(timings) else self._estimate(part, own, room)

    def _time_in_any_order(self, voice: Voice, is_trusted: bool) -> Found:
        """Long sections are put in the audio's order beforehand, and short ones looked for afterwards."""
        stages, first = self.stages, self.attempts.first
        if not (first and stages.profile.is_talk and first.costs.skip < inf):
            return self._time_voice(voice, False, is_trusted)[0]
        order = stages.reading_order(voice.spelt(first))
        found, _ = self._time_voice(voice.of_words(order) if order else voice, False, is_trusted)
        found = judge.without_chance_fits(found, stages.profile)
        found = in_text_order(found, order, voice) if order else found
        return with_gaps_explained(stages, first, voice, found) if found.gaps else found

    def _time_voice(self, voice: Voice, keep_cues: bool, is_trusted: bool) -> tuple[Found, Cues]:
        profile, options, first = self.stages.profile, self.stages.options, self.attempts.first
        is_hinted = can_estimate(voice.lines, options.cues)
        is_settled = any(voice.rules) or (keep_cues and any(voice.cues))
        # Forced words say nothing about a match; nor does a search that the caller's own times overrule.
        is_trusted = is_trusted or is_settled or first is None or not options.skip

        # 1. Search with no regard to cues, and move the cues to where that finds their lines.
        free = None if is_settled else self._search(voice, None, is_trusted)
        if first and free and free.pathless and not is_hinted:
            raise judge.no_path(voice.spelt(first), free.passage.end)
        cues = self._placed_cues(voice, free) if free and any(voice.cues) else voice.cues
        is_unheard = free and not any(free.timings) and free.passage.seconds > profile.sampled_from
        if is_unheard and not is_trusted and any(cues) and not self.is_heard_at(voice, cues):
            raise judge.mismatch(self.language, True)

        # 2. Search again within the cues and bounds. A line that is clearly heard elsewhere goes there.
        bounds = voice.bounds(cues, profile) if any(voice.rules) or any(cues) else None
        found = within = self._search(voice, bounds) if is_hinted or free is None else free
        if free and is_hinted and profile.leaves_cues:
            found = merging.with_strays(within, free, judge.strays(voice, within, free, profile))

        # 3. Judge whether the text belongs to the audio.
        belongs = (
            is_trusted
            or (free is not None and judge.belongs(voice, free, profile))
            or (is_hinted and judge.belongs(voice, within, profile))
        )

        # 4. Lines with times of their own are never left out. One line with no path leaves its whole passage
        # untimed, so then the verdict waits for the single lines.
        if (bounds or first is None) and (belongs or found.pathless):
            found = self._with_lost_lines(voice, found, cues)
            belongs = belongs or judge.belongs(voice, found.without_estimates(), profile)
        if not belongs:
            raise judge.mismatch(self.language, any(cues))

        # 5. Words that were left out or placed badly may be faint, or lie under another speaker's.
        return self._with_hidden_words(voice, found, bounds), cues

    def _search(
        self, voice: Voice, bounds: Sequence[Bounds] | None, is_trusted: bool = True, once: bool = False
    ) -> Found:
        """The first attempt hears everything, and the second the passages that leave doubt."""
        stages, profile, first = self.stages, self.stages.profile, self.attempts.first
        whole = Passage(0, len(voice.tokens), 0.0, inf)
        if first is None:
            return Found.untimed(whole)
        [parts] = stages.locate(voice.spelt(first), [whole], bounds)
        # Searching a long text that has no anchor is slow, and most often it is the wrong one.
        is_long = parts[0].passage.seconds > profile.sampled_from and whole.last > profile.sampled_words
        is_unanchored = is_long and len(parts) == 1
        if is_unanchored and not (is_trusted or self._samples_may_belong(voice, first, parts[0].passage)):
            return Found.untimed(parts[0].passage)
        [found] = stages.search(voice.spelt(first), [parts])
        found = self._with_fine_edges(voice, first, found, bounds)

        doubtful = [] if once or not self.attempts.second else judge.doubtful_passages(voice, found, profile)
        if not (doubtful and (second := self._second())):
            return found
        again = zip(stages.run(voice.spelt(second), doubtful, bounds), doubtful, strict=True)
        return found.patched([part.within(passage) for part, passage in again if not part.pathless])

    def _second(self) -> Attempt | None:
        second = self.attempts.second() if self.attempts.second else None
        if isinstance(second, Notice):
            self.notices.append(second)
            return None
        return second

    def _samples_may_belong(self, voice: Voice, first: Attempt, whole: Passage) -> bool:
        def by(attempt: Attempt) -> bool:
            samples = self.stages.run(voice.spelt(attempt), samples_of(whole))
            return judge.may_belong(samples, self.stages.profile)

        return by(first) or ((second := self._second()) is not None and by(second))

    def _with_fine_edges(
        self, voice: Voice, attempt: Attempt, rough: Found, limits: Sequence[Bounds] | None
    ) -> Found:
        """A CTC model's words start late and end early, so the built-in model times them again, close by."""
        stages, profile = self.stages, self.stages.profile
        is_wanted = attempt.model.topology.ctc and stages.options.refine == "learned" and stages.recording
        if not (is_wanted and any(rough.timings)):
            return rough
        timed = {word: each for word, each in enumerate(rough.timings, rough.passage.first) if each}
        spelt = voice.as_heard(self.attempts.builtin(), {word: each.spoken for word, each in timed.items()})
        spans = [Span(each.start, each.end) for each in timed.values()]
        own_limits = [limits[word] if limits else Bounds() for word in timed]
        fine = Found.untimed(rough.passage._replace(first=0, last=len(timed)), pathless=True)
        for margin in profile.margins:
            if fine.pathless:
                fine = fine.patched(
                    stages.run(spelt, fine.pathless, near(spans, margin, profile.longest_hold, own_limits))
                )
        return merging.with_finer_edges(rough, fine.timings, profile.margins[0])

    def _is_in_step(self, voice: Voice) -> bool:
        """Whether the text belongs to the audio, and its words are where their cues say."""
        if self.attempts.first is None:
            return True
        profile = self.stages.profile
        bounds = voice.within_cues().bounds(voice.cues, profile)
        within = self._search(voice, bounds)
        better = mean_confidence(within.timings) + profile.out_of_step
        if better < profile.at_best and mean_confidence(self._search(voice, None, False).timings) > better:
            return False
        return judge.belongs(voice, within, profile)

    def _placed_cues(self, voice: Voice, free: Found) -> Cues:
        profile, cues = self.stages.profile, voice.cues
        sightings = judge.sightings(voice, free, profile)
        moved = profile.move_cues(cues, sightings) if sightings else cues
        shifts = (abs(old.start - new.start) for old, new in zip(cues, moved, strict=True) if old and new)
        if max(shifts) > 2 * TOLERANCE and self.stages.options.cues == "auto":
            # The free search may just have picked another repeat of the same words.
            unmoved = self._search(voice, voice.bounds(cues, profile), once=True)
            if judge.belongs(voice, unmoved, profile) and not judge.strays(voice, unmoved, free, profile):
                return cues
        return moved

    def _with_lost_lines(self, voice: Voice, found: Found, cues: Cues) -> Found:
        """A line that was not heard where it is expected is forced there alone, or else estimated."""
        profile, recording, first = self.stages.profile, self.stages.recording, self.attempts.first
        duration = recording.duration if recording else found.passage.end
        bounds = voice.bounds(cues, profile)
        expected = [rule or cue for rule, cue in zip(voice.rules, cues, strict=True)]
        least = profile.unheard if self.stages.options.skip else 0

        def is_lost(timings: Timings, words: range) -> bool:
            spoken = [timings[word] for word in voice.spoken(words)]
            return mean_confidence(spoken) < least if least else not all(spoken)

        lost = [w for line, w in voice.words_of.items() if expected[line] and is_lost(found.timings, w)]
        timings = merging.without(found.timings, lost)
        if lost and first:
            forced = voice.spelt(first).forced([token.note for token in voice.tokens])
            for words, room in rooms(timings, lost, duration):
                own = slice(words.start, words.stop)
                timings[own] = self._alone(voice, forced, words, overlap(room, bounds[words.start].span))
                timings[own] = [None] * len(words) if is_lost(timings, words) else timings[own]

        for words, room in rooms(timings, [w for w in lost if not any(timings[w.start : w.stop])], duration):
            place = overlap(room, until_next(expected, voice.tokens, words))
            if place.end - place.start < profile.shortest_estimate * len(words):
                # Its neighbours took the cue's time, but the tolerance may leave some.
                place = overlap(room, bounds[words.start].span)
            timings[words.start : words.stop] = self._estimate(voice, words, place)

        # Lines with no time of their own may have been lost along with a line that had no path.
        for words, room in rooms(timings, merging.untimed_runs(voice.words_of, timings, expected), duration):
            timings[words.start : words.stop] = (
                self._alone(voice, voice.spelt(first), words, room)
                if first
                else self._estimate(voice, words, room)
            )
        if not (any(expected) or any(timings)):
            raise judge.too_short(len(timings), duration)
        return replace(found, timings=timings)

    def _with_hidden_words(self, voice: Voice, found: Found, limits: Sequence[Bounds] | None) -> Found:
        stages, profile, first = self.stages, self.stages.profile, self.attempts.first
        if not (first and (recording := stages.recording) and profile.is_talk):
            return found
        turns = Turns(voice, found.timings, profile)
        if not turns.runs or (first.model.topology.ctc and stages.options.refine != "learned"):
            return found
        attempt = self.attempts.builtin() if first.model.topology.ctc else self._second() or first

        def look(words: range) -> Timings | None:
            bounds = turns.bounds(words)
            if limits:
                bounds = list(map(Bounds.within, bounds, limits[words.start : words.stop]))
            start, end = bounds[0].floor, min(bounds[-1].ceiling, found.passage.end)
            if not 0 < end - start < profile.looked_seconds:
                return None
            # What was timed once stays timed.
            was_timed = [bool(timing) for timing in found.timings[words.start : words.stop]]
            spelt = voice.spelt(attempt).part(words, was_timed, profile.turn_frame)
            passage = Passage(0, len(words), start, end)
            backdrop = Backdrop(
                turns.heard(start, end, words), *sounding(recording, Span(start, end), profile.faintest)
            )
            [again] = stages.run(spelt, [passage], bounds, backdrop)
            return None if again.pathless else again.within(passage).made_out(profile.made_out)

        for run in turns.runs:
            if (timings := look(run)) is not None:
                turns.settle(run, timings)
                continue
            for words in (parts := turns.parts(run)):
                again = look(words) if len(parts) > 1 else None
                turns.settle(words, again or turns.kept(words, found.timings))
        return replace(found, timings=turns.timings)

    def _alone(self, voice: Voice, spelt: Spelt, words: range, room: Span) -> Timings:
        if room.start >= room.end:
            return [None] * len(words)
        passage = Passage(words.start, words.stop, room.start, room.end)
        [found] = self.stages.run(spelt, [passage])
        return self._with_fine_edges(voice, spelt.attempt, found, None).within(passage).timings

    def _estimate(self, voice: Voice, words: range, room: Span) -> Timings:
        spoken, recording = voice.spoken(words), self.stages.recording
        is_roomy = room.end - room.start >= self.stages.profile.shortest_estimate * len(spoken)
        if not (spoken and recording and is_roomy):
            return [None] * len(words)
        self.stages.used["envelope"] = ()
        slots = voice.spelt(self.attempts.builtin()).slots
        lengths = [len(slots[word].readings[0]) for word in spoken]
        spans = dict(
            zip(spoken, estimate_spans(recording, room.start, room.end, lengths).tolist(), strict=True)
        )
        return [Timing(*spans[word])._replace(estimated=True) if word in spans else None for word in words]


def can_estimate(lines: Sequence[TranscriptLine], cues: str) -> bool:
    """Whether the lines have times of their own, to fall back on if no model runs."""
    return any(line.bounds or (line.cue and cues != "ignore") for line in lines)
