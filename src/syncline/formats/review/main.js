// Reads the page's data, and joins the parts to the buttons and keys.

const NUDGE = 0.01;
// Seconds played on each side of the spot where unspoken text would have been.
const CONTEXT = 1;

const byId = (id) => document.getElementById(id);

/** The text of a data element, which is then dropped: it can be tens of megabytes. */
function take(id) {
  const { textContent } = byId(id);
  byId(id).remove();
  return textContent;
}

function fromBase64(text) {
  if (Uint8Array.fromBase64) return Uint8Array.fromBase64(text);
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let n = 0; n < bytes.length; n++) bytes[n] = binary.charCodeAt(n);
  return bytes;
}

const data = JSON.parse(take("data"));
document.body.classList.toggle("small", Boolean(data.small));
const corrections = new Corrections(data.result, data.doubtful, (items) => {
  for (const item of items) transcript.restyle(item);
  transcript.showGaps();
  showState();
});
const player = new Player(byId("audio"), showTime);
const transcript = new TranscriptView(byId("transcript"), corrections, pick);
const timeline = new Timeline({
  canvas: byId("timeline"),
  overview: byId("overview"),
  waveform: new Waveform(fromBase64(take("peaks")), data.peakRate),
  corrections,
  player,
  small: data.small,
  onPick: pick,
});
// A word's item, a gap, or null.
let selected = null;
// The last change that the saved file holds.
let saved;

const isUnsaved = () => corrections.done.at(-1) !== saved;

function say(text) {
  Object.assign(byId("notice"), { textContent: text, hidden: !text });
}

function showTime() {
  const { time, playing } = player;
  byId("clock").textContent = `${formatTime(time, 2)} / ${formatTime(corrections.duration, 0)}`;
  // Replacing a button's text between press and release would lose the click.
  const label = playing ? "Pause" : "Play";
  if (byId("play").textContent !== label) byId("play").textContent = label;
  transcript.highlight(playing ? corrections.wordsAt(Math.min(time + 1e-4, player.stopAt - 1e-4)) : []);
  timeline.follow(time);
}

function describe(target) {
  if (!target) return "Click a word to hear it.";
  const { start, end } = target.word ?? target;
  const times = start === null ? null : `${formatTime(start, 3)} – ${formatTime(end, 3)}`;
  if (!target.word) return `${times} · speech that is not in the text`;
  const { word } = target;
  return [
    times,
    word.status === "aligned" ? `confidence ${word.confidence.toFixed(2)}` : word.status,
    word.spoken && `heard as “\u2068${word.spoken}\u2069”`,
    word.guessed && "pronunciation guessed",
  ]
    .filter(Boolean)
    .join(" · ");
}

function showState() {
  const word = selected?.word;
  const count = corrections.places.length;
  byId("selected-text").textContent = word?.text ?? (selected ? "Gap" : "");
  byId("selected-facts").textContent = describe(selected);
  byId("next").textContent = count ? `${count} to check ›` : "Nothing to check";
  byId("next").disabled = byId("previous").disabled = !count;
  byId("undo").disabled = !corrections.done.length;
  byId("redo").disabled = !corrections.undone.length;
  byId("save").textContent = isUnsaved() ? "Save JSON •" : "Save JSON";
  byId("confirm").disabled = !word || word.start === null;
  byId("toggle").disabled = !word;
  byId("toggle").textContent = word?.start === null ? "Give it a time" : "Mark unspoken";
  timeline.selected = selected;
  timeline.redraw();
}

/** Select a word or gap and play it (or one `sound` of it), or with neither go to `time`. */
function pick({ item, gap, sound, time, quiet, stay }) {
  selected = item || gap || null;
  say(data.notice);
  transcript.select(selected);
  showState();
  if (quiet) return;
  if (!selected) {
    player.seek(time);
    const next = corrections.lanes[0]?.timed.find(({ word }) => word.end > time);
    if (next) transcript.reveal(transcript.elementOf(next));
    return;
  }
  let { start, end } = sound || (selected.word ?? selected);
  if (start === null) {
    [start, end] = [-CONTEXT, CONTEXT].map((offset) => clamp(item.anchor + offset, 0, corrections.duration));
  }
  if (!stay && time === undefined) timeline.reveal(start, end);
  player.play(start, end);
}

function stepPlace(direction) {
  const { places } = corrections;
  const start = selected?.word ? (selected.word.start ?? selected.anchor) : (selected?.start ?? player.time);
  const order = selected ? (selected.order ?? -1) : -2;
  const side = (place) => Math.sign(place.start - start || place.order - order);
  const number = direction > 0 ? firstIndex(places, (p) => side(p) > 0) : firstIndex(places, (p) => side(p) >= 0) - 1;
  if (!places.length) return;
  const { item, gap } = places.at(number % places.length);
  pick({ item, gap });
}

function stepWord(direction) {
  const { items } = corrections;
  if (selected?.word) {
    // The arrows follow the line as it is read.
    const sign = directionOf(selected.line.text) === "rtl" ? -direction : direction;
    pick({ item: items[clamp(selected.order + sign, 0, items.length - 1)] });
  } else if (items.length) {
    const time = selected?.start ?? player.time;
    pick({ item: items.find((item) => isTimed(item) && item.word.end > time) ?? items.at(-1) });
  }
}

function edit(action) {
  if (!selected?.word) return;
  action(selected);
  corrections.commit();
}

function nudge(side, direction, event) {
  if (!selected?.word || !isTimed(selected)) return;
  edit((item) => corrections.moveBoundary(item, side, item.word[side] + direction * NUDGE, event.shiftKey));
  pick({ item: selected, stay: true });
}

function toggleSpoken(item) {
  if (isTimed(item)) corrections.markUnspoken(item);
  else if (!corrections.place(item, player.time)) say("There is no room for this word: move its neighbours first.");
}

function showChanged(items) {
  if (!items.length) return;
  const item = items.includes(selected) ? selected : items[0];
  pick({ item, quiet: true });
  timeline.reveal(item.word.start ?? item.anchor, item.word.end ?? item.anchor);
}

function save() {
  const url = URL.createObjectURL(new Blob([JSON.stringify(data.result), "\n"], { type: "application/json" }));
  Object.assign(element("a"), { href: url, download: data.saveAs }).click();
  setTimeout(() => URL.revokeObjectURL(url), 60000);
  saved = corrections.done.at(-1);
  showState();
}

// By the id of the button, where there is one.
const commands = {
  play() {
    if (!player.playing) timeline.reveal(player.time, player.time);
    player.toggle();
  },
  next: () => stepPlace(1),
  previous: () => stepPlace(-1),
  "zoom-in": () => timeline.zoom(0.5),
  "zoom-out": () => timeline.zoom(2),
  undo: () => showChanged(corrections.undo()),
  redo: () => showChanged(corrections.redo()),
  confirm: () => edit((item) => corrections.confirm(item)),
  toggle: () => edit(toggleSpoken),
  save,
};
const listeningKeys = {
  " ": commands.play,
  enter: () => selected && pick(selected.word ? { item: selected } : { gap: selected }),
  arrowright: () => stepWord(1),
  arrowleft: () => stepWord(-1),
  n: commands.next,
  p: commands.previous,
  "+": commands["zoom-in"],
  "=": commands["zoom-in"],
  "-": commands["zoom-out"],
  0: () => timeline.view(0, Infinity),
};
const editingKeys = {
  a: (event) => nudge("start", -1, event),
  s: (event) => nudge("start", 1, event),
  d: (event) => nudge("end", -1, event),
  f: (event) => nudge("end", 1, event),
  c: commands.confirm,
  u: commands.toggle,
  "ctrl+z": (event) => (event.shiftKey ? commands.redo() : commands.undo()),
  "ctrl+y": commands.redo,
  "ctrl+s": save,
};
const keys = data.small ? listeningKeys : { ...listeningKeys, ...editingKeys };

for (const [id, command] of Object.entries(commands)) {
  byId(id).addEventListener("click", command);
  // A clicked button that kept the focus would take the next Space for itself.
  byId(id).addEventListener("mousedown", (event) => event.preventDefault());
}

document.addEventListener("keydown", (event) => {
  // On a keyboard of another script, a letter key goes by its position.
  const byPosition = /^Key/.test(event.code) && !/^[ -~]$/.test(event.key);
  const key = (byPosition ? event.code.slice(3) : event.key).toLowerCase();
  if (timeline.drag) return key === "escape" ? timeline.cancel() : undefined;
  if (event.altKey || (event.target.matches("button, select, input") && /^( |enter|arrow.*)$/.test(key))) return;
  const command = keys[event.ctrlKey || event.metaKey ? `ctrl+${key}` : key];
  if (!command) return;
  event.preventDefault();
  command(event);
});

byId("speed").addEventListener("change", ({ target }) => {
  player.audio.playbackRate = player.audio.defaultPlaybackRate = Number(target.value);
  target.blur();
});
byId("audio").addEventListener("error", () => (byId("no-sound").hidden = false));
byId("choose").addEventListener("change", ({ target }) => {
  if (!target.files.length) return;
  byId("no-sound").hidden = true;
  player.load(target.files[0]);
});
addEventListener("beforeunload", (event) => isUnsaved() && event.preventDefault());

function loadSound(embedded) {
  if (embedded) player.load(new Blob([fromBase64(embedded)], { type: "audio/webm" }));
  else if (data.link) player.audio.src = data.link;
  else byId("no-sound").hidden = false;
}

loadSound(take("sound"));
say(data.notice);
showState();
showTime();
