"""Build the shipped English dictionary and letter-to-sound rules from CMUdict.

    python training/lexicon.py FOLDER [--evaluate]

FOLDER holds CMUdict's `cmudict.dict` and `LICENSE`. Letters are paired with phones by Viterbi training.
Each letter's sound is then predicted from ever wider contexts, and a context is kept only where it
changes the prediction of the narrower one.
"""

from __future__ import annotations

import argparse
import math
import random
import re
import shutil
from collections import Counter, defaultdict
from pathlib import Path

from syncline.text import guess, lexicon

Phones = tuple[str, ...]
Costs = dict[tuple[str, Phones], float]

TRAINING_ROUNDS = 4
TRAINING_SAMPLE = 8000
UNSEEN_COST = 20.0


def read_cmudict(path: Path) -> dict[str, list[Phones]]:
    """Each word's pronunciations, without those that differ only in stress."""
    entries: dict[str, dict[tuple[int, ...], Phones]] = defaultdict(dict)
    for line in path.read_text("utf-8").splitlines():
        word, *phones = line.partition("#")[0].split()
        units = tuple(lexicon.UNITS[phone] for phone in phones)
        entries[re.sub(r"\(\d\)$", "", word)].setdefault(units, tuple(phones))
    return {word: list(variants.values()) for word, variants in entries.items()}


def unstressed(phones: Phones) -> Phones:
    return tuple(phone.rstrip("012") for phone in phones)


def pair_letters(word: str, phones: Phones, costs: Costs) -> list[Phones] | None:
    """The cheapest way to give each letter none, one or two of the phones."""
    plain = unstressed(phones)
    best: dict[int, tuple[float, tuple[int, ...]]] = {0: (0.0, (0,))}
    for letter in word:
        following: dict[int, tuple[float, tuple[int, ...]]] = {}
        for used, (cost, cuts) in best.items():
            for stop in range(used, min(used + 2, len(phones)) + 1):
                total = cost + costs.get((letter, plain[used:stop]), UNSEEN_COST)
                # The margin settles ties, as in doubled letters, the same way in every word.
                if stop not in following or total < following[stop][0] + 1e-6:
                    following[stop] = (total, (*cuts, stop))
        best = dict(sorted(following.items()))
    if len(phones) not in best:
        return None
    cuts = best[len(phones)][1]
    return [phones[start:stop] for start, stop in zip(cuts, cuts[1:], strict=False)]


def learn_costs(words: list[tuple[str, Phones]]) -> Costs:
    # Words with as many phones as letters mostly pair off one to one, which gives a start.
    counts: Counter[tuple[str, Phones]] = Counter()
    for word, phones in words:
        if len(word) == len(phones):
            counts.update(zip(word, ((phone,) for phone in unstressed(phones)), strict=True))
    sample = random.Random(0).sample(words, min(TRAINING_SAMPLE, len(words)))
    costs = to_costs(counts) | {(letter, ()): 3.0 for letter, _ in counts}
    for _ in range(TRAINING_ROUNDS):
        counts = Counter()
        for word, phones in sample:
            counts.update(zip(word, map(unstressed, pair_letters(word, phones, costs) or ()), strict=False))
        costs = to_costs(counts)
    return costs


def to_costs(counts: Counter[tuple[str, Phones]]) -> Costs:
    totals: Counter[str] = Counter()
    for (letter, _), count in counts.items():
        totals[letter] += count
    return {pair: math.log(totals[pair[0]] / count) for pair, count in counts.items()}


def learn_rules(words: list[tuple[str, Phones]]) -> dict[str, str]:
    costs = learn_costs(words)
    examples = []
    for word, phones in words:
        sounds = [" ".join(sound) for sound in pair_letters(word, phones, costs) or ()]
        for position, sound in enumerate(sounds):
            following = "".join(f"{later} " for later in sounds[position + 1 :])
            examples.append((guess.context(word, position, following), sound))
    rules: dict[str, str] = {}
    pending: list[tuple[list[tuple[str, str]], str | None]] = [(examples, None)]
    for width in range(1, guess.CONTEXT_WIDTH + 1):
        narrower, pending = pending, []
        for group, inherited in narrower:
            branches = defaultdict(list)
            for example in group:
                branches[example[0][:width]].append(example)
            for context, branch in branches.items():
                counts = Counter(sound for _, sound in branch)
                sound = max(counts, key=lambda sound: (counts[sound], sound == inherited))
                if sound != inherited:
                    rules[context] = sound
                if len(counts) > 1:
                    pending.append((branch, sound))
    return rules


def edit_distance(first: list[int], second: list[int]) -> int:
    row = list(range(len(second) + 1))
    for i, left in enumerate(first, 1):
        previous, row = row, [i]
        for j, right in enumerate(second):
            row.append(min(previous[j] + (left != right), previous[j + 1] + 1, row[j] + 1))
    return row[-1]


def evaluate(words: list[tuple[str, Phones]], entries: dict[str, list[Phones]]) -> None:
    """Train on 95% of the words and score the rest, in the model's units."""
    shuffled = random.Random(0).sample(words, len(words))
    held_out = shuffled[: len(words) // 20]
    rules = learn_rules(shuffled[len(held_out) :])
    errors = []
    for word, _ in held_out:
        units = [lexicon.UNITS[phone] for phone in guess.apply_rules(word, rules)]
        errors.append(min(edit_distance(units, [lexicon.UNITS[p] for p in known]) for known in entries[word]))
    print(f"{len(held_out)} held-out words, {errors.count(0) / len(errors):.1%} exactly right")
    print(f"phone error rate {sum(errors) / sum(len(phones) for _, phones in held_out):.1%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--evaluate", action="store_true", help="measure on held-out words; write nothing")
    arguments = parser.parse_args()
    entries = read_cmudict(arguments.folder / "cmudict.dict")
    words = [(word, variants[0]) for word, variants in entries.items() if re.fullmatch("[a-z']{3,}", word)]
    if arguments.evaluate:
        evaluate(words, entries)
        return
    lines = (f"{word}\t{','.join(map(' '.join, entries[word]))}\n" for word in sorted(entries))
    lexicon.PATH.write_bytes("".join(lines).encode("ascii"))
    shutil.copyfile(arguments.folder / "LICENSE", lexicon.PATH.with_name("cmudict.LICENSE"))
    guess.save_rules(learn_rules(words))


if __name__ == "__main__":
    main()
