"""Lines that are sung again, which published lyrics have only once."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from rapidfuzz.distance import LCSseq

from syncline.pipeline.algorithm import Pipeline
from syncline.pipeline.profiles import Profile
from syncline.pipeline.voices import Voice, voices_of
from syncline.search.jumps import Jump
from syncline.text.tokens import Token, words_by_line
from syncline.transcript import Transcript


def with_repeats(
    pipeline: Pipeline, transcript: Transcript, tokens: list[Token]
) -> tuple[Transcript, list[Token]]:
    """The text with a further line for each time that one is sung again. Timed lines say that themselves."""
    stages, first, lines = pipeline.stages, pipeline.attempts.first, transcript.lines
    is_timed = transcript.tokenized or transcript.tiers or any(line.cue or line.bounds for line in lines)
    if is_timed or not (transcript.lyrics and first and stages.options.skip):
        return transcript, tokens
    if not (voice := next(voices_of(transcript, tokens), None)):
        return transcript, tokens
    words_of = words_by_line(tokens)
    marked = {token.line for token in tokens if token.role == "silent"}
    # A CTC model hears too little of a song to tell its lines apart.
    attempt = pipeline.attempts.builtin() if first.model.topology.ctc else first
    met = stages.sung_order(voice.spelt(attempt), _jumps(voice, marked, stages.profile))
    # A line is sung where its first word that is no note is.
    openers = {(voice.spoken(words) or words)[0]: line for line, words in voice.words_of.items()}
    sung = [openers[word] for word in met if word in openers]
    keys = [
        "".join(
            filter(str.isalnum, "".join(tokens[w].text for w in words_of.get(line, ()) if not tokens[w].note))
        ).casefold()
        for line in range(len(lines))
    ]
    order = _merged(keys, sung)
    new_lines, new_tokens = [], list[Token]()
    for place, (line, is_repeat) in enumerate(order):
        own = [tokens[word] for word in words_of.get(line, ())]
        new = lines[line]
        if is_repeat:
            # It does not repeat its own "(x2)".
            while own[-1].role == "silent":
                new = replace(new, text=new.text[: own.pop().offsets[0]].rstrip())
            new = replace(new, repeat=True, chapter=None)
        new_lines.append(new)
        new_tokens += [replace(token, line=place) for token in own]
    return replace(transcript, lines=tuple(new_lines)), new_tokens


def _jumps(voice: Voice, marked: set[int], profile: Profile) -> list[Jump]:
    """A repeat most likely begins and ends at a mark, and else at the edge of a stanza."""
    jumps, words_of = [], voice.words_of
    for before, line in pairwise([-1, *words_of, len(voice.lines)]):
        is_inner = before >= 0 and line < len(voice.lines) and voice.lines[line].in_paragraph
        is_marked = not marked.isdisjoint(range(before, line + 1))
        cost = profile.jump_marked if is_marked else profile.jump_inside if is_inner else profile.jump_between
        jumps.append(Jump(words_of[line].start if line in words_of else len(voice.tokens), cost))
    return jumps


def _merged(keys: Sequence[str], sung: Sequence[int]) -> list[tuple[int, bool]]:
    """Every line in order, and between them those that are sung once more. `keys` are the lines' letters."""
    blocks = LCSseq.editops(list(keys), [keys[line] or "?" for line in sung]).as_matching_blocks()
    pairs = [(block.a + n, block.b + n) for block in blocks for n in range(block.size)]
    order: list[tuple[int, bool]] = []
    line = turn = 0
    for matched, at in [*pairs, (len(keys), len(sung))]:
        if matched < len(keys):
            # Of several singings, the first is the one that is written.
            at = next(each for each in range(turn, at + 1) if keys[sung[each]] == keys[matched])
        # Repeats follow the mark that asks for them.
        mark = next((each + 1 for each in range(line, matched) if not keys[each]), line)
        order += [(each, False) for each in range(line, mark)]
        order += [(each, True) for each in sung[turn:at] if keys[each]]
        order += [(each, False) for each in range(mark, min(matched + 1, len(keys)))]
        line, turn = matched + 1, at + 1
    return order
