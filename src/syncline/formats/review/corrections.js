// The result and every change to it. No change can break what a loader checks: words keep a positive length
// and their order, sounds stay inside their word, and a line follows its words.

const MIN_WORD = 0.01;
const MIN_SOUND = 0.002;
// Times closer than this are one boundary.
const TOUCHING = 0.0011;
// The seconds of a letter that is placed: at least, as usual, and at most.
const [FAST_LETTER, USUAL_LETTER, SLOW_LETTER] = [0.015, 0.07, 0.2];
// What a word keeps when its neighbour needs room.
const KEPT_WORD = 0.1;
const MEASURED = ["phones", "chars", "raw", "refined", "score", "spoken", "guessed"];

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const toMilliseconds = (time) => Math.round(time * 1000) / 1000;
const isTimed = (item) => item.word.start !== null;
const lettersIn = (items) => items.reduce((sum, { word }) => sum + word.text.length + 1, 0);

/** The index of the first element that passes a test which all later ones pass too. */
function firstIndex(list, test) {
  let [low, high] = [0, list.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (test(list[middle])) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** Copies of a word's phones or characters that reach from `start` to `end`, moved as little as possible. */
function fitSounds(sounds, start, end) {
  const least = Math.min(MIN_SOUND, (end - start) / sounds.length);
  const tidy = (time) => clamp(Math.round(time * 1e6) / 1e6, start, end);
  const fitted = sounds.map((sound) => ({ ...sound }));
  fitted[0].start = start;
  let limit = start;
  for (const sound of fitted) {
    sound.start = Math.max(sound.start, limit);
    limit = sound.end = Math.max(sound.end, tidy(sound.start + least));
  }
  limit = fitted.at(-1).end = end;
  for (const sound of [...fitted].reverse()) {
    sound.end = Math.min(sound.end, limit);
    limit = sound.start = Math.min(sound.start, tidy(sound.end - least));
  }
  return fitted;
}

/** The times of each text's share of a span, by its length. */
function shares(texts, { start, end }) {
  const total = texts.reduce((sum, text) => sum + text.length + 1, 0);
  let done = 0;
  const edge = () => (done === total ? end : done ? Number((start + ((end - start) * done) / total).toFixed(6)) : start);
  return texts.map((text) => ({ start: edge(), end: ((done += text.length + 1), edge()) }));
}

class Corrections extends History {
  constructor(result, doubtful, onChange) {
    super();
    Object.assign(this, { result, doubtful, onChange, duration: result.audio.duration });
    // A subtitle file's cues stay as many as they are, and on screen even when none of their words is spoken.
    this.hasCues = Boolean(result.source) && !["textgrid", "epub"].includes(result.source.format);
    // A word only hides the part of a gap that it covers, so the gap is back once the word moves away.
    this.heard = result.gaps.map((gap) => ({ ...gap }));
    // An item is a word with its place in the text and on the timeline.
    this.itemOf = new WeakMap();
    this.arrange();
    this.index();
  }

  arrange() {
    this.items = [];
    this.lines = this.result.lines.map((line) => {
      const items = line.words.map((word) => {
        if (!this.itemOf.has(word)) this.itemOf.set(word, { word });
        const item = Object.assign(this.itemOf.get(word), { line, order: this.items.length, element: null });
        this.items.push(item);
        return item;
      });
      return { line, items };
    });
    this.lanes = this.makeLanes();
    this.shape = this.describeShape();
  }

  /** What `arrange` depends on, beside the words' times. */
  describeShape() {
    return [this.result.lines, ...this.result.lines.flatMap((line) => [line.words, line.speaker, line.start === null])];
  }

  /** A lane holds words that never overlap, in the order they are heard: all if it can, or else one speaker's. */
  makeLanes() {
    let start = -1;
    const lines = this.lines
      .map(({ line, items }) => ({ line, items, spoken: items.filter(isTimed) }))
      // A line with no times stays behind the one before it.
      .map((each) => ({ ...each, start: (start = each.spoken[0]?.word.start ?? start) }))
      .sort((a, b) => a.start - b.start);
    const timed = lines.flatMap(({ spoken }) => spoken);
    const overlap = timed.some((item, n) => n && item.word.start < timed[n - 1].word.end - TOUCHING);
    const lanes = [];
    for (const { line, items, spoken } of lines) {
      const speaker = overlap ? (line.speaker ?? "") : "";
      const start = spoken[0]?.word.start ?? Infinity;
      let lane = lanes.find((each) => each.speaker === speaker && each.end - TOUCHING <= start);
      if (!lane) lanes.push((lane = { speaker, items: [], end: 0, hasPhones: false }));
      lane.end = spoken.at(-1)?.word.end ?? lane.end;
      for (const item of items) {
        Object.assign(item, { lane, rank: lane.items.length });
        lane.items.push(item);
        lane.hasPhones ||= Boolean(item.word.phones ?? item.word.chars);
      }
    }
    return lanes;
  }

  kindOf(word) {
    if (word.status === "unspoken") return word.note ? "note" : word.locked ? "struck" : "unspoken";
    if (word.status === "estimated") return "estimated";
    return word.confidence < this.doubtful ? "doubtful" : "aligned";
  }

  /** List each lane's timed words, and the places to check in the order they are heard. */
  index() {
    this.places = [];
    for (const lane of this.lanes) {
      lane.timed = lane.items.filter(isTimed);
      let [time, before] = [0, null];
      for (const item of lane.items) {
        const kind = this.kindOf(item.word);
        // Where an unspoken word would have been.
        item.anchor = time;
        time = item.word.end ?? time;
        // A run of unspoken words is one place.
        if (kind === "doubtful" || kind === "estimated" || (kind === "unspoken" && before !== kind)) {
          this.places.push({ item, kind, order: item.order, start: item.word.start ?? time, end: time });
        }
        if (kind !== "note") before = kind;
      }
    }
    this.findGaps();
    for (const gap of this.result.gaps) if (!gap.checked) this.places.push({ gap, kind: "gap", order: -1, ...gap });
    this.places.sort((a, b) => a.start - b.start || a.order - b.order);
  }

  findGaps() {
    const gaps = this.heard.flatMap((gap) => {
      const words = this.wordsIn(gap.start + TOUCHING, gap.end - TOUCHING).map(({ word }) => word);
      let start = gap.start;
      const parts = [...words.sort((a, b) => a.start - b.start), { start: gap.end, end: gap.end }].map((word) => {
        const part = { ...gap, start, end: word.start };
        start = Math.max(start, word.end);
        return part;
      });
      return parts.filter((part) => !words.length || part.end - part.start >= MIN_WORD);
    });
    if (JSON.stringify(gaps) !== JSON.stringify(this.result.gaps)) this.result.gaps = gaps;
  }

  /** The timed word before or after an item in its lane. */
  neighbour(item, side) {
    const { timed } = item.lane;
    if (side === "start") return timed[firstIndex(timed, (other) => other.rank >= item.rank) - 1];
    return timed[firstIndex(timed, (other) => other.rank > item.rank)];
  }

  wordsIn(start, end, lanes = this.lanes) {
    return lanes.flatMap(({ timed }) =>
      timed.slice(
        firstIndex(timed, (item) => item.word.end > start),
        firstIndex(timed, (item) => item.word.start > end),
      ),
    );
  }

  /** Move a word's start or end. A word that touches it there follows, unless `alone`. */
  moveBoundary(item, side, time, alone) {
    this.rollBack();
    const { word } = item;
    const facing = side === "start" ? "end" : "start";
    const other = this.neighbour(item, side);
    const joined = other && !alone && Math.abs(other.word[facing] - word[side]) < TOUCHING;
    const sign = side === "start" ? -1 : 1;
    const inner = word[facing] + sign * MIN_WORD;
    let outer = other?.word[facing] ?? (side === "start" ? 0 : this.duration);
    if (joined) outer = other.word[side] - sign * MIN_WORD;
    const [low, high] = (side === "start" ? [outer, inner] : [inner, outer]).map((t) => Number(t.toFixed(9)));
    // A word that is already shorter than the least may stay so.
    time = clamp(toMilliseconds(time), Math.min(low, word[side]), Math.max(high, word[side]));
    if (time !== word[side]) {
      this.setTimes(item, { [side]: time, locked: true });
      if (joined) this.setTimes(other, { [facing]: time, locked: true });
    }
    this.findGaps();
  }

  /** Move the boundary before phone or character `number` of a word. */
  moveSound(item, key, number, time) {
    this.rollBack();
    const sounds = item.word[key].map((sound) => ({ ...sound }));
    const [before, after] = [sounds[number - 1], sounds[number]];
    const least = Math.min(MIN_SOUND, (after.end - before.start) / 2);
    before.end = after.start = clamp(toMilliseconds(time), before.start + least, after.end - least);
    this.change(item.word, { [key]: sounds, locked: true });
  }

  /** Say that a word, a gap, or the whole run of unspoken words that an item is in, is right. */
  confirm(target) {
    if (!target.word) {
      const whole = this.heard.find((gap) => gap.start <= target.start && target.end <= gap.end);
      if (!whole.checked) this.change(whole, { checked: true });
    } else if (!isTimed(target)) {
      for (const { word } of this.runOf(target)) if (!word.locked) this.change(word, { locked: true });
    } else if (!(target.word.locked && target.word.confidence === 1)) {
      this.change(target.word, { confidence: 1, status: "aligned", locked: true });
      this.updateLine(target.line, true);
    }
  }

  markUnspoken(item) {
    this.change(item.word, { start: null, end: null, confidence: 0, status: "unspoken", locked: true });
    for (const key of MEASURED) delete item.word[key];
    this.updateLine(item.line, true);
  }

  /** The unspoken words between the timed ones on either side of an item. */
  runOf(item) {
    const [before, after] = [this.neighbour(item, "start"), this.neighbour(item, "end")];
    return item.lane.items.slice((before?.rank ?? -1) + 1, after?.rank).filter((each) => each === item || !each.word.note);
  }

  roomOf(item) {
    return { start: item.anchor, end: this.neighbour(item, "end")?.word.start ?? this.duration };
  }

  /** Where an unspoken word's run would be: in the longest gap at its place, or else in the pause there. */
  placeOf(item) {
    const room = this.roomOf(item);
    const gaps = this.result.gaps.filter((gap) => gap.start >= room.start - TOUCHING && gap.end <= room.end + TOUCHING);
    const gap = gaps.sort((a, b) => b.end - b.start - (a.end - a.start))[0];
    if (gap) return { start: Math.max(gap.start, room.start), end: Math.min(gap.end, room.end) };
    const length = Math.min(room.end - room.start, USUAL_LETTER * lettersIn(this.runOf(item)));
    // It stays with the rest of its line.
    const leads = this.neighbour(item, "end")?.line === item.line && this.neighbour(item, "start")?.line !== item.line;
    return leads ? { start: room.end - length, end: room.end } : { start: room.start, end: room.start + length };
  }

  /** Give unspoken words, which follow each other in one line, a first guess: at `time` if the user pointed there. */
  place(items, time) {
    const [first] = items;
    const letters = lettersIn(items);
    let room = this.roomOf(first);
    let span;
    if (time === undefined) {
      const run = this.runOf(first);
      const place = this.placeOf(first);
      const own = shares(run.map(({ word }) => word.text), place).filter((_, n) => items.includes(run[n]));
      span = { start: own[0].start, end: Math.min(own.at(-1).end, own[0].start + SLOW_LETTER * letters) };
    } else {
      if (first.line.words.every((word) => word.start === null)) {
        // A whole line may be read anywhere.
        const { timed } = first.lane;
        const next = firstIndex(timed, (item) => item.word.end > time);
        room = { start: timed[next - 1]?.word.end ?? 0, end: timed[next]?.word.start ?? this.duration };
      }
      if (time < room.start || time >= room.end) return "The words on either side leave no room there.";
      const gap = this.result.gaps.find((each) => each.start <= time && time < each.end);
      span = { start: time, end: Math.min(room.end, gap?.end ?? Infinity, time + (gap ? SLOW_LETTER : USUAL_LETTER) * letters) };
    }
    const least = Math.max(FAST_LETTER * letters, 5 * MIN_WORD);
    if (span.end - span.start < least) {
      span = { start: Math.max(room.start, Math.min(span.start, room.end - least)), end: Math.min(room.end, span.start + least) };
      if (span.end - span.start < least - 1e-6 && (time !== undefined || !this.borrow(first, span, least))) {
        return "There is no room for it: move its neighbours first, or click where it belongs.";
      }
    }
    shares(items.map(({ word }) => word.text), span).forEach((times, n) => {
      this.setTimes(items[n], { ...times, status: "estimated" });
      // Aligning again should find it, so it is locked only once it has been moved or marked correct.
      delete items[n].word.locked;
    });
    this.updateLine(first.line, true);
  }

  /** Widen a span that lies between an item's neighbours, which give up to a third of their time. */
  borrow(item, span, wanted) {
    const [before, after] = [this.neighbour(item, "start"), this.neighbour(item, "end")];
    const spare = [before, after].map((other) => {
      const length = other && !other.word.locked ? other.word.end - other.word.start : 0;
      return clamp(length - KEPT_WORD, 0, length / 3);
    });
    const share = (wanted - (span.end - span.start)) / (spare[0] + spare[1]);
    if (share > 1) return false;
    if (spare[0]) this.setTimes(before, { end: (span.start = Number((span.start - share * spare[0]).toFixed(6))) });
    if (spare[1]) this.setTimes(after, { start: (span.end = Number((span.end + share * spare[1]).toFixed(6))) });
    return true;
  }

  setTimes({ word, line }, times) {
    this.change(word, times);
    for (const key of ["phones", "chars"]) {
      if (word[key]) word[key] = fitSounds(word[key], word.start, word.end);
    }
    this.updateLine(line, false);
  }

  updateLine(line, judge) {
    const timed = line.words.filter((word) => word.start !== null);
    if (timed.length) {
      this.change(line, { start: timed[0].start, end: timed.at(-1).end });
      if (!judge) return;
      line.status = timed.some((word) => word.status === "aligned") ? "aligned" : "estimated";
      line.confidence = toMilliseconds(timed.reduce((sum, word) => sum + word.confidence, 0) / timed.length);
    } else if (this.hasCues && line.start !== null) {
      this.change(line, { status: "estimated", confidence: 0 });
    } else {
      this.change(line, { start: null, end: null, status: "unspoken", confidence: 0 });
    }
  }

  announce(change) {
    const reshaped = this.describeShape().some((part, n) => part !== this.shape[n]);
    if (reshaped) this.arrange();
    this.index();
    const items = this.items.filter((item) => change.has(item.word));
    this.onChange(items, reshaped);
    return items;
  }
}
