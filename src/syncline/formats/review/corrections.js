// The result and every change to it. No change can break what a loader checks: words keep a positive length
// and their order, sounds stay inside their word, and a line follows its words.

const MIN_WORD = 0.01;
const MIN_SOUND = 0.002;
// Times closer than this are one boundary.
const TOUCHING = 0.0011;
const PLACED_WORD = 0.3;

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const toMilliseconds = (time) => Math.round(time * 1000) / 1000;
const isTimed = (item) => item.word.start !== null;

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

class Corrections {
  constructor(result, doubtful, onChange) {
    this.result = result;
    this.doubtful = doubtful;
    this.onChange = onChange;
    this.duration = result.audio.duration;
    // An item is a word with its place in the text and on the timeline.
    this.items = [];
    this.lines = result.lines.map((line) => {
      const items = line.words.map((word, n) => ({ word, line, order: this.items.length + n }));
      for (const item of items) this.items.push(item);
      return { line, items };
    });
    this.lanes = this.makeLanes();
    this.done = [];
    this.undone = [];
    // The objects that the change under way has touched, each with a copy from before it.
    this.pending = new Map();
    this.index();
  }

  /** A lane holds words that never overlap: all of them if it can, or else one speaker's. */
  makeLanes() {
    const timed = this.items.filter(isTimed);
    const overlap = timed.some((item, n) => n && item.word.start < timed[n - 1].word.end - TOUCHING);
    const lanes = [];
    for (const { line, items } of this.lines) {
      const speaker = overlap ? (line.speaker ?? "") : "";
      const spoken = items.filter(isTimed);
      const start = spoken[0]?.word.start ?? Infinity;
      let lane = lanes.find((each) => each.speaker === speaker && each.end - TOUCHING <= start);
      if (!lane) lanes.push((lane = { speaker, items: [], end: 0, hasPhones: false }));
      lane.end = spoken.at(-1)?.word.end ?? lane.end;
      for (const item of items) {
        item.lane = lane;
        lane.items.push(item);
        lane.hasPhones ||= Boolean(item.word.phones ?? item.word.chars);
      }
    }
    return lanes;
  }

  kindOf(word) {
    if (word.status === "unspoken") return word.note ? "note" : "unspoken";
    if (word.status === "estimated") return "estimated";
    return word.confidence < this.doubtful ? "doubtful" : "aligned";
  }

  /** List each lane's timed words, and the places to check in the order they are heard. */
  index() {
    this.places = this.result.gaps.map((gap) => ({ gap, kind: "gap", order: -1, ...gap }));
    for (const lane of this.lanes) {
      lane.timed = lane.items.filter(isTimed);
      let [time, before] = [0, null];
      for (const item of lane.items) {
        const kind = this.kindOf(item.word);
        // Where an unspoken word would have been.
        item.anchor = time;
        time = item.word.end ?? time;
        // A run of unspoken words is one place.
        if (kind !== "aligned" && kind !== "note" && !(kind === "unspoken" && before === kind)) {
          this.places.push({ item, kind, order: item.order, start: item.word.start ?? time, end: time });
        }
        if (kind !== "note") before = kind;
      }
    }
    this.places.sort((a, b) => a.start - b.start || a.order - b.order);
  }

  /** The timed word before or after an item in its lane. */
  neighbour(item, side) {
    const { timed } = item.lane;
    if (side === "start") return timed[firstIndex(timed, (other) => other.order >= item.order) - 1];
    return timed[firstIndex(timed, (other) => other.order > item.order)];
  }

  wordsAt(time) {
    return this.lanes
      .map(({ timed }) => timed[firstIndex(timed, (item) => item.word.end > time)])
      .filter((item) => item && item.word.start <= time);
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
      this.setTimes(item, { [side]: time });
      if (joined) this.setTimes(other, { [facing]: time });
    }
  }

  /** Move the boundary before phone or character `number` of a word. */
  moveSound(item, key, number, time) {
    this.rollBack();
    const sounds = item.word[key].map((sound) => ({ ...sound }));
    const [before, after] = [sounds[number - 1], sounds[number]];
    const least = Math.min(MIN_SOUND, (after.end - before.start) / 2);
    before.end = after.start = clamp(toMilliseconds(time), before.start + least, after.end - least);
    this.change(item.word, { [key]: sounds });
  }

  confirm(item) {
    if (!isTimed(item) || (item.word.confidence === 1 && item.word.status === "aligned")) return;
    this.change(item.word, { confidence: 1, status: "aligned" });
    this.updateLine(item.line, true);
  }

  markUnspoken(item) {
    this.change(item.word, { start: null, end: null, confidence: 0, status: "unspoken" });
    for (const key of ["phones", "chars", "raw", "refined", "score"]) delete item.word[key];
    this.updateLine(item.line, true);
  }

  /** Give an unspoken word a first guess, at `near` if that lies between its neighbours. */
  place(item, near) {
    const [before, after] = [this.neighbour(item, "start"), this.neighbour(item, "end")];
    let [low, high] = [before?.word.end ?? 0, after?.word.start ?? this.duration];
    if (high - low < 5 * MIN_WORD) {
      // The neighbours have taken its time, so each gives back a third of its own.
      const third = ({ word }) => Math.floor(((word.end - word.start) / 3) * 1000) / 1000;
      if (before) low = Number((low - third(before)).toFixed(6));
      if (after) high = Number((high + third(after)).toFixed(6));
      if (high - low < MIN_WORD) return false;
      if (before) this.setTimes(before, { end: low });
      if (after) this.setTimes(after, { start: high });
    }
    const start = near > low + TOUCHING && near < high - 5 * MIN_WORD ? toMilliseconds(near) : low;
    this.change(item.word, { status: "estimated" });
    this.setTimes(item, { start, end: Math.min(toMilliseconds(start + PLACED_WORD), high) });
    this.updateLine(item.line, true);
    return true;
  }

  setTimes({ word, line }, times) {
    this.change(word, times);
    for (const key of ["phones", "chars"]) {
      if (word[key]) word[key] = fitSounds(word[key], word.start, word.end);
    }
    this.updateLine(line, false);
    // What the word now covers is no longer missing from the text.
    const covered = (gap) => gap.start < word.end && gap.end > word.start;
    if (this.result.gaps.some(covered)) {
      const rest = (gap) =>
        [
          { start: gap.start, end: word.start },
          { start: word.end, end: gap.end },
        ].filter((part) => part.end - part.start >= MIN_WORD);
      this.change(this.result, { gaps: this.result.gaps.flatMap((gap) => (covered(gap) ? rest(gap) : gap)) });
    }
  }

  updateLine(line, judge) {
    const timed = line.words.filter((word) => word.start !== null);
    if (timed.length) {
      this.change(line, { start: timed[0].start, end: timed.at(-1).end });
      if (!judge) return;
      line.status = timed.some((word) => word.status === "aligned") ? "aligned" : "estimated";
      line.confidence = toMilliseconds(timed.reduce((sum, word) => sum + word.confidence, 0) / timed.length);
    } else if (this.result.source && !["textgrid", "epub"].includes(this.result.source.format)) {
      // A subtitle's cue stays on screen even when none of it is spoken.
      this.change(line, { status: "estimated", confidence: 0 });
    } else {
      this.change(line, { start: null, end: null, status: "unspoken", confidence: 0 });
    }
  }

  change(object, values) {
    if (!this.pending.has(object)) this.pending.set(object, { ...object });
    Object.assign(object, values);
  }

  /** Put the copies back, and keep the present values in their place. */
  swap(change) {
    for (const [object, copy] of change) {
      change.set(object, { ...object });
      for (const key of Object.keys(object)) delete object[key];
      Object.assign(object, copy);
    }
  }

  /** Forget the change under way. Each step of a drag starts afresh, so squeezed phones spring back. */
  rollBack() {
    this.swap(this.pending);
    this.pending.clear();
  }

  commit() {
    if (!this.pending.size) return;
    this.done.push(this.pending);
    this.undone = [];
    this.pending = new Map();
    this.announce(this.done.at(-1));
  }

  undo() {
    return this.travel(this.done, this.undone);
  }

  redo() {
    return this.travel(this.undone, this.done);
  }

  travel(from, to) {
    this.rollBack();
    if (!from.length) return [];
    to.push(from.pop());
    this.swap(to.at(-1));
    return this.announce(to.at(-1));
  }

  announce(change) {
    this.index();
    const items = this.items.filter((item) => change.has(item.word));
    this.onChange(items);
    return items;
  }
}
