// Reads the page's data, and joins the parts to what the user does.

const NUDGE = 0.01;
// Seconds played on each side of a place where unspoken text would have been, if no speech is there.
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
const sound = fromBase64(take("sound"));
document.body.classList.toggle("small", Boolean(data.small));
const draft = data.small ? null : new Draft(data.id, data.secret, data.result);
const player = new Player(byId("audio"), sound.length ? new Samples(sound) : null, data.result.audio.duration, showTime);
const transcript = new TranscriptView(byId("transcript"), pick, () => startTyping());
const timeline = new Timeline({
  canvas: byId("timeline"),
  overview: byId("overview"),
  waveform: new Waveform(fromBase64(take("peaks")), data.peakRate),
  player,
  small: data.small,
  onPick: pick,
});
let corrections;
// A word's item, a gap, or null.
let selected = null;
// Whether the last change is in the draft. A download may be cancelled, so it never counts.
let isKept = true;
// The items of each place with the phrase that is looked for, and which of them is shown.
let [matches, matchNumber] = [[], 0];

function begin(result) {
  corrections = new Corrections(result, data.doubtful, (items, reshaped) => {
    if (reshaped) arrange();
    for (const item of items) transcript.restyle(item);
    transcript.showGaps();
    keepDraft([corrections.done.at(-1), corrections.undone.at(-1)].flatMap((change) => [...(change?.keys() ?? [])]), items);
    const stays = selected?.word && corrections.items[selected.order] === selected;
    const gap = selected && !selected.word && corrections.result.gaps.find((each) => each.start === selected.start);
    pick({ item: stays && selected, gap, quiet: true });
  });
  arrange();
  pick({ quiet: true });
}

function arrange() {
  transcript.arrange(corrections);
  timeline.arrange(corrections);
  const names = new Set(corrections.result.lines.map((line) => line.speaker).filter(Boolean));
  byId("speakers").replaceChildren(...[...names].map((name) => new Option(name)));
  find(false);
}

async function keepDraft(objects, items = []) {
  isKept = false;
  isKept = await draft.keep(corrections.result, [...objects, ...items.map((item) => item.line)]);
  byId("kept").textContent = isKept ? "Draft kept in this browser" : "No draft can be kept here: save often";
}

function say(text, offersDiscard = false) {
  byId("message").textContent = text ?? "";
  byId("notice").hidden = !text;
  byId("discard").hidden = !offersDiscard;
}

function showTime() {
  if (!corrections) return;
  const { time, playing } = player;
  byId("clock").textContent = `${formatTime(time, 2)} / ${formatTime(corrections.duration, 0)}`;
  // Replacing a button's text between press and release would lose the click.
  const label = playing ? "Pause" : "Play";
  if (byId("play").textContent !== label) byId("play").textContent = label;
  const moment = Math.min(time + 1e-4, player.stopAt - 1e-4);
  transcript.highlight(playing ? corrections.wordsIn(moment, moment) : []);
  timeline.follow(time);
}

function describe(target) {
  if (!target) return "Click a word to hear it.";
  const { start, end } = target.word ?? target;
  const times = start === null ? null : `${formatTime(start, 3)} – ${formatTime(end, 3)}`;
  if (!target.word) return `${times} · speech that is not in the text${target.checked ? " · checked" : ""}`;
  const { word } = target;
  return [
    times,
    word.status === "aligned" ? `confidence ${word.confidence.toFixed(2)}` : word.status,
    word.locked && "locked",
    word.spoken && `heard as “\u2068${word.spoken}\u2069”`,
    word.guessed && "pronunciation guessed",
  ]
    .filter(Boolean)
    .join(" · ");
}

function showState() {
  const word = selected?.word;
  const count = corrections.places.length;
  const isUntimed = word?.start === null;
  Object.assign(byId("text"), { value: word?.text ?? "", placeholder: selected && !word ? "Type what is said" : "", disabled: !selected });
  Object.assign(byId("speaker"), { value: selected?.line?.speaker ?? "", disabled: !word });
  byId("facts").textContent = describe(selected);
  byId("next").textContent = count ? `${count} to check ›` : "Nothing to check";
  byId("next").disabled = byId("previous").disabled = !count;
  byId("undo").disabled = !corrections.done.length;
  byId("redo").disabled = !corrections.undone.length;
  byId("confirm").disabled = !selected;
  byId("toggle").disabled = byId("delete").disabled = !word;
  byId("join").disabled = !word || word === selected.line.words.at(-1);
  byId("toggle").textContent = isUntimed ? "Give it a time" : "Mark unspoken";
  byId("place-line").hidden = !isUntimed;
  timeline.selected = selected;
  timeline.redraw();
}

function spanOf(target) {
  if (!target.word || isTimed(target)) return target.word ?? target;
  const place = corrections.placeOf(target);
  if (corrections.result.gaps.some((gap) => gap.start < place.end && gap.end > place.start)) return place;
  const end = Math.min(place.end, place.start + CONTEXT) + CONTEXT;
  return { start: Math.max(place.start - CONTEXT, 0), end: Math.min(end, corrections.duration) };
}

/** Select a word or gap and play it (or one `sound` of it), or with neither go to `time`. */
function pick({ item, gap, sound, time, quiet, stay, far }) {
  // What was being typed belongs to the word that was selected.
  if (!quiet && document.activeElement.matches("#text, #speaker")) document.activeElement.blur();
  const points = selected?.word && !isTimed(selected) && !item && time !== undefined;
  timeline.pointed = points && !far ? toMilliseconds(time) : undefined;
  selected = points ? selected : item || gap || null;
  say(data.notice);
  transcript.select(selected);
  showState();
  if (quiet) return;
  if (points || !selected) {
    player.seek(time);
    const next = !points && corrections.lanes[0]?.timed.find(({ word }) => word.end > time);
    if (next) transcript.reveal(transcript.elementOf(next));
    return;
  }
  const { start, end } = sound || spanOf(selected);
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

/** `action` may return the word to select, or why it could not be done. */
function edit(action) {
  const outcome = action(selected);
  corrections.commit();
  if (typeof outcome === "string") say(outcome);
  else if (outcome) pick({ item: corrections.itemOf.get(outcome), quiet: true });
}

/** A key changes only what is in sight. Anything else it first brings back. */
function editInSight(action, needsWord = true) {
  if (!selected || (needsWord && !selected.word)) return;
  const { start, end } = timeline.pointed === undefined ? spanOf(selected) : { start: timeline.pointed, end: timeline.pointed };
  if (timeline.shows(start, end)) return edit(action);
  pick(selected.word ? { item: selected } : { gap: selected });
  say("The selection was out of sight, so nothing has changed. Here it is.");
}

function nudge(side, direction, event) {
  if (!selected?.word || !isTimed(selected)) return;
  editInSight((item) => {
    corrections.moveBoundary(item, side, item.word[side] + direction * NUDGE, event.shiftKey);
    player.play(item.word.start, item.word.end);
  });
}

function place(items) {
  const problem = corrections.place(items, timeline.pointed);
  if (problem) return problem;
  timeline.reveal(items[0].word.start, items.at(-1).word.end);
  player.play(items[0].word.start, items.at(-1).word.end);
}

function showChanged(items) {
  if (!items.length) return;
  pick({ item: items.includes(selected) ? selected : items[0], quiet: true });
  timeline.reveal(spanOf(selected).start, spanOf(selected).end);
}

function startTyping(text) {
  if (!selected || data.small) return;
  byId("text").focus();
  if (text === undefined) byId("text").select();
  else byId("text").value = text;
}

/** Look for the phrase again and go to its first place from the selection, or go to its next or last place. */
function find(goes, step = 0) {
  if (!step) {
    matches = byId("find").value ? findPhrase(corrections.items, byId("find").value) : [];
    matchNumber = firstIndex(matches, (items) => items.at(-1).order >= (selected?.order ?? 0));
  }
  matchNumber = (matchNumber + step + matches.length) % matches.length;
  const items = matches[matchNumber] ?? [];
  byId("found").textContent = byId("find").value && (items.length ? `${matchNumber + 1} of ${matches.length}` : "none");
  transcript.mark("found", items.map((item) => transcript.elementOf(item)));
  if (!goes || !items.length) return;
  pick({ item: items[0], quiet: true });
  const { start, end } = spanOf(items[0]);
  timeline.reveal(start, end);
  player.seek(start);
}

function save() {
  if (document.activeElement.matches("#text, #speaker")) document.activeElement.blur();
  const url = URL.createObjectURL(new Blob([JSON.stringify(corrections.result), "\n"], { type: "application/json" }));
  Object.assign(element("a"), { href: url, download: data.saveAs }).click();
  setTimeout(() => URL.revokeObjectURL(url), 60000);
}

async function openSaved(file) {
  const before = corrections.result;
  if (corrections.done.length && !confirm(`Replace the corrections here with those of ${file.name}?`)) return;
  try {
    const result = JSON.parse(await file.text());
    if (!(Math.abs(result.audio.duration - corrections.duration) < 0.15)) return say(`${file.name} is another recording's result.`);
    begin({ ...result, gaps: result.gaps ?? [] });
    keepDraft([]);
  } catch {
    begin(before);
    say(`${file.name} is not a result that Syncline or this page saved.`);
  }
}

function listDepartures() {
  const { items } = corrections;
  const options = data.departures.map(({ label, start, word }) => {
    const { line } = items[word] ?? {};
    const option = new Option(`${formatTime(start, 0)} ${label}`);
    // By its line's place and text, which a draft mostly keeps.
    return Object.assign(option, { start, place: line && [data.result.lines.indexOf(line), line.words.indexOf(items[word].word)] });
  });
  byId("departures").append(...options);
  byId("departures").hidden = !options.length;
}

function pickDeparture({ start, place }) {
  const word = place && corrections.result.lines[place[0]]?.words[place[1]];
  const gap = !place && corrections.result.gaps.find((each) => each.end > start && each.start < start + CONTEXT);
  if (!word && !gap) timeline.reveal(start, start);
  pick(word || gap ? { item: word && corrections.itemOf.get(word), gap } : { time: start, far: true });
}

begin(data.result);
if (draft) listDepartures();
Promise.resolve(draft?.restore(data.result)).then((restored) => {
  if (restored) begin(restored);
  if (restored) say("The corrections that you made here before are back.", true);
  document.body.ariaBusy = "false";
});
const parts = sound.length ? [{ start: 0, url: URL.createObjectURL(new Blob([sound], { type: "audio/webm" })) }] : data.links;
if (parts) player.load(parts);
byId("no-sound").hidden = Boolean(parts);
showTime();
