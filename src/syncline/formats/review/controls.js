// The buttons, fields and keys.

// Letters that come this many milliseconds apart are a word that is being typed, if one is no shortcut.
const TYPING_PACE = 600;

// By the id of the button, where there is one.
const commands = {
  play() {
    player.toggle();
    if (player.playing) timeline.reveal(player.time, player.time);
  },
  next: () => stepPlace(1),
  previous: () => stepPlace(-1),
  "zoom-in": () => timeline.zoom(0.5),
  "zoom-out": () => timeline.zoom(2),
  undo: () => showChanged(corrections.undo()),
  redo: () => showChanged(corrections.redo()),
  confirm: () => editInSight((target) => corrections.confirm(target), false),
  toggle: () => editInSight((item) => (isTimed(item) ? corrections.markUnspoken(item) : place([item]))),
  "place-line": () => editInSight((item) => !isTimed(item) && place(corrections.runOf(item).filter(({ line }) => line === item.line))),
  join: () => editInSight((item) => item.word !== item.line.words.at(-1) && joinWords(corrections, item)),
  delete: () => editInSight((item) => retype(corrections, item, "")),
  open: () => byId("saved").click(),
  save,
  discard() {
    draft.discard();
    location.reload();
  },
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
const everywhereKeys = { "ctrl+s": save, "ctrl+f": () => byId("find").select(), "ctrl+o": commands.open };
const editingKeys = {
  ...everywhereKeys,
  a: (event) => nudge("start", -1, event),
  s: (event) => nudge("start", 1, event),
  d: (event) => nudge("end", -1, event),
  f: (event) => nudge("end", 1, event),
  c: commands.confirm,
  u: commands.toggle,
  f2: () => startTyping(),
  delete: commands.delete,
  "ctrl+j": commands.join,
  "ctrl+enter": commands["place-line"],
  "ctrl+z": (event) => (event.shiftKey ? commands.redo() : commands.undo()),
  "ctrl+y": commands.redo,
};
const keys = data.small ? listeningKeys : { ...listeningKeys, ...editingKeys };
// The letters that have just come, and how things stood before them.
let burst = null;

for (const [id, command] of Object.entries(commands)) {
  byId(id).addEventListener("click", () => (leaveField(), command()));
  // A clicked button that kept the focus would take the next Space for itself.
  byId(id).addEventListener("mousedown", (event) => event.preventDefault());
}

function leaveField() {
  if (document.activeElement.matches("input")) document.activeElement.blur();
}

/** Whether a letter shows that the user is typing a word. Then what its first letters did as shortcuts is undone. */
function beginsTyping(event, isShortcut) {
  const isLetter = /^[\p{L}\p{M}'’]$/u.test(event.key) && !(event.ctrlKey || event.metaKey || event.repeat);
  if (!isLetter || data.small) return (burst = event.key === "Shift" ? burst : null), false;
  if (!(event.timeStamp - burst?.time < TYPING_PACE)) burst = { text: "", selected, changes: corrections.done.length };
  Object.assign(burst, { text: burst.text + event.key, time: event.timeStamp });
  if (isShortcut || !burst.selected) return false;
  const { text, changes, selected: target } = burst;
  while (corrections.done.length > changes) corrections.undone.splice(0, (corrections.undo(), Infinity));
  const gap = !target.word && corrections.result.gaps.find((each) => each.start === target.start);
  pick({ item: target.word && target, gap, quiet: true });
  startTyping(text);
  burst = null;
  return true;
}

function keyInField(event, key) {
  if (key === "escape") {
    // A browser would empty the field of the phrase.
    event.preventDefault();
    showState();
    event.target.blur();
  } else if (key === "enter") {
    if (event.target.id === "find") find(true, event.shiftKey ? -1 : 1);
    else event.target.blur();
  }
}

document.addEventListener("keydown", (event) => {
  if (event.isComposing || event.altKey) return;
  // On a keyboard of another script, a letter key goes by its position.
  const byPosition = /^Key/.test(event.code) && !/^[ -~]$/.test(event.key);
  const key = (byPosition ? event.code.slice(3) : event.key).toLowerCase();
  if (timeline.drag) return key === "escape" ? timeline.cancel() : undefined;
  const inField = event.target.matches("input:not([type=file])");
  if (inField) keyInField(event, key);
  else if (event.target.matches("button, select, input") && /^( |enter|arrow.*)$/.test(key)) return;
  const command = (inField ? everywhereKeys : keys)[event.ctrlKey || event.metaKey ? `ctrl+${key}` : key];
  if (!inField && beginsTyping(event, Boolean(command))) return event.preventDefault();
  if (!command) return;
  event.preventDefault();
  command(event);
});
document.addEventListener("pointerdown", () => (burst = null));
// The canvases take no focus, so a field would keep it, and with it the keys.
byId("timeline").addEventListener("pointerdown", leaveField, { capture: true });

byId("text").addEventListener("blur", ({ target }) => {
  if (!selected || !document.hasFocus()) return;
  edit((chosen) => (chosen.word ? retype(corrections, chosen, target.value) : fillGap(corrections, chosen, target.value)));
});
byId("speaker").addEventListener("blur", ({ target }) => {
  if (selected?.word) edit(({ line }) => setSpeaker(corrections, line, target.value.trim()));
});
byId("find").addEventListener("input", () => find(true));
byId("departures").addEventListener("change", ({ target }) => {
  if (target.selectedIndex) pickDeparture(target.selectedOptions[0]);
  target.blur();
});
byId("speed").addEventListener("change", ({ target }) => {
  player.audio.playbackRate = player.audio.defaultPlaybackRate = Number(target.value);
  target.blur();
});
byId("audio").addEventListener("error", () => (byId("no-sound").hidden = false));
byId("choose").addEventListener("change", ({ target }) => {
  if (!target.files.length) return;
  byId("no-sound").hidden = true;
  player.load([{ start: 0, url: URL.createObjectURL(target.files[0]) }]);
});
byId("saved").addEventListener("change", async ({ target }) => {
  if (target.files.length) await openSaved(target.files[0]);
  target.value = "";
});
addEventListener("beforeunload", (event) => isKept || event.preventDefault());
