// Changes to the text. A line's text and its words' offsets, which count code points, stay in step.

const splitWords = (text) => text.split(/[\s\x1c-\x1f\x85]+/).filter(Boolean);
const lengthOf = (text) => Array.from(text).length;

function newWords(texts, span, index = 0) {
  const times = span.start === null ? texts.map(() => ({ start: null, end: null })) : shares(texts, span);
  const status = span.start === null ? "unspoken" : "estimated";
  return texts.map((text, n) => ({ text, ...times[n], confidence: 0, status, offsets: [0, 0], index }));
}

/** Put `words` in the place of `count` words of a line, from its word `first`. */
function spliceWords(corrections, line, first, count, words) {
  const characters = Array.from(line.text);
  const [before, old, after] = [line.words.slice(0, first), line.words.slice(first, first + count), line.words.slice(first + count)];
  let from = old[0]?.offsets[0] ?? before.at(-1)?.offsets[1] ?? after[0]?.offsets[0] ?? 0;
  let to = old.at(-1)?.offsets[1] ?? from;
  // A word that goes takes a space with it, and words that come bring one.
  if (!words.length) [from, to] = after.length ? [from, after[0].offsets[0]] : [before.at(-1)?.offsets[1] ?? from, to];
  let text = !count && before.length ? " " : "";
  words.forEach((word, n) => {
    text += n ? " " : "";
    corrections.change(word, { offsets: [from + lengthOf(text), from + lengthOf((text += word.text))] });
  });
  if (!count && !before.length && after.length) text += " ";
  const shift = lengthOf(text) - (to - from);
  for (const word of after) corrections.change(word, { offsets: word.offsets.map((offset) => offset + shift) });
  corrections.change(line, {
    text: characters.slice(0, from).join("") + text + characters.slice(to).join(""),
    words: [...before, ...words, ...after],
  });
  corrections.updateLine(line, true);
  if (!line.words.length && !corrections.hasCues) {
    corrections.change(corrections.result, { lines: corrections.result.lines.filter((other) => other !== line) });
  }
  return words[0] ?? after[0] ?? before.at(-1);
}

/** Spaces split the word, and no text deletes it. Returns the word to select. */
function retype(corrections, { word, line }, text) {
  const texts = splitWords(text);
  if (texts.join(" ") === word.text) return word;
  if (texts.length !== 1) {
    return spliceWords(corrections, line, line.words.indexOf(word), 1, newWords(texts, word, word.index));
  }
  const bare = (each) => each.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
  const isRespelt = bare(texts[0]) !== bare(word.text);
  corrections.change(word, { text: texts[0] });
  for (const key of isRespelt ? MEASURED : ["chars"]) delete word[key];
  return spliceWords(corrections, line, line.words.indexOf(word), 1, [word]);
}

/** With the next word of its line. */
function joinWords(corrections, { word, line }) {
  const number = line.words.indexOf(word);
  const pair = line.words.slice(number, number + 2);
  const timed = pair.filter((each) => each.start !== null);
  const span = { start: timed[0]?.start ?? null, end: timed.at(-1)?.end ?? null };
  const [joined] = newWords([pair.map((each) => each.text).join("")], span, word.index);
  if (timed.length === 2) {
    const [status, confidence] = [timed[0].status === timed[1].status && word.status, Math.min(word.confidence, pair[1].confidence)];
    Object.assign(joined, status && { status, confidence }, timed.every((each) => each.locked) && { locked: true });
  }
  return spliceWords(corrections, line, number, 2, [joined]);
}

/** The words go into the line around the gap, or else into a line of their own. */
function fillGap(corrections, gap, text) {
  const { result, items, hasCues } = corrections;
  const timed = items.filter(isTimed).sort((a, b) => a.word.start - b.word.start);
  const next = firstIndex(timed, (item) => item.word.start >= gap.start);
  const [before, after] = [timed[next - 1], timed[next]];
  const words = newWords(splitWords(text), gap, (before ?? after)?.word.index);
  if (!words.length) return undefined;
  const isNearer = before && gap.start - before.word.end <= (after?.word.start ?? Infinity) - gap.end;
  const inLine = before?.line === after?.line || hasCues;
  const host = inLine ? (isNearer ? before : after) : before?.line.end > gap.start && before;
  if (host) return spliceWords(corrections, host.line, host.line.words.indexOf(host.word) + (host === before), 0, words);
  const line = { text: "", start: null, end: null, confidence: 0, status: "unspoken", words: [] };
  corrections.change(result, { lines: result.lines.toSpliced(result.lines.indexOf(before?.line) + 1, 0, line) });
  return spliceWords(corrections, line, 0, 0, words);
}

function setSpeaker(corrections, line, name) {
  if (name === (line.speaker ?? "")) return;
  corrections.change(line, { speaker: name });
  if (!name) delete line.speaker;
}
