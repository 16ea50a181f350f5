// The overview and the zoomable timeline. Only what is in sight is drawn.

const RULER_HEIGHT = 20;
const WORD_HEIGHT = 32;
const SOUND_HEIGHT = 22;
const GRAB_PIXELS = 5;
const MIN_SPAN = 0.2;
const FIRST_PIXELS_PER_SECOND = 150;
// Zoomed out further than this, words are too narrow to draw and only the places to check show.
const MIN_PIXELS_PER_SECOND = 6;
const TICK_STEPS = [0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 14400, 43200];

function formatTime(time, decimals) {
  const rounded = Number(time.toFixed(decimals));
  const seconds = (rounded % 60).toFixed(decimals).padStart(decimals ? decimals + 3 : 2, "0");
  const [hours, minutes] = [Math.floor(rounded / 3600), Math.floor(rounded / 60) % 60];
  return hours ? `${hours}:${String(minutes).padStart(2, "0")}:${seconds}` : `${minutes}:${seconds}`;
}

const soundKey = (word) => (word.phones ? "phones" : "chars");

class Timeline {
  constructor({ canvas, overview, waveform, player, small, onPick }) {
    Object.assign(this, { canvas, overview, waveform, player, small, onPick });
    this.spectrogram = player.samples && !small && new Spectrogram(player.samples, () => this.redraw());
    this.duration = Math.max(player.duration, MIN_SPAN);
    this.start = 0;
    // A notebook may build its player while it is hidden and has no width.
    this.span = Math.min((this.width || 800) / FIRST_PIXELS_PER_SECOND, this.duration);
    this.selected = null;
    // Where the user has clicked, to put an unspoken word there.
    this.pointed = undefined;
    this.style = getComputedStyle(canvas);
    this.listen();
  }

  /** Make a row for each lane. The waveform and the spectrogram share what the window can spare. */
  arrange(corrections = this.corrections) {
    this.corrections = corrections;
    this.waveHeight = this.small ? 60 : Math.round(clamp(innerHeight * 0.4 - 110, 60, this.spectrogram ? 220 : 130));
    this.height = RULER_HEIGHT + this.waveHeight;
    this.rows = corrections.lanes.map((lane) => {
      const top = this.height + (lane.speaker ? 18 : 0);
      this.height = top + WORD_HEIGHT + (lane.hasPhones ? SOUND_HEIGHT : 0) + 4;
      return { lane, top, bottom: this.height };
    });
    this.canvas.style.height = `${this.height}px`;
    this.redraw();
  }

  get width() {
    return this.canvas.clientWidth;
  }

  x(time) {
    return ((time - this.start) / this.span) * this.width;
  }

  timeAt(event) {
    return this.start + ((event.clientX - this.canvas.getBoundingClientRect().left) / this.width) * this.span;
  }

  view(start, span = this.span) {
    this.span = clamp(span, MIN_SPAN, this.duration);
    this.start = clamp(start, 0, this.duration - this.span);
    this.redraw();
  }

  zoom(factor, about = clamp(this.player.time, this.start, this.start + this.span)) {
    const span = clamp(this.span * factor, MIN_SPAN, this.duration);
    this.view(about - ((about - this.start) * span) / this.span, span);
  }

  shows(start, end) {
    return end >= this.start && start <= this.start + this.span;
  }

  reveal(start, end) {
    if (start >= this.start && end <= this.start + this.span) return;
    this.view(start - Math.max((this.span - (end - start)) / 2, this.span / 10));
  }

  /** Turn the page when the playhead runs off it, but not when the user has moved away to look elsewhere. */
  follow(time) {
    const ranOff = this.shows(this.lastTime - TOUCHING, this.lastTime) && !this.shows(time, time);
    if (ranOff && this.player.playing && !this.drag) this.view(time - this.span / 20);
    this.lastTime = time;
    this.redraw();
  }

  listen() {
    const { canvas, overview } = this;
    new ResizeObserver(() => this.redraw()).observe(canvas);
    addEventListener("resize", () => this.arrange());
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.redraw());
    canvas.addEventListener("pointerdown", (event) => this.press(event));
    canvas.addEventListener("pointermove", (event) => this.move(event));
    canvas.addEventListener("pointerup", () => this.release());
    canvas.addEventListener("pointercancel", () => this.cancel());
    canvas.addEventListener("wheel", (event) => this.wheel(event), { passive: false });
    const jump = (event) => {
      if (!(event.buttons & 1)) return;
      overview.setPointerCapture(event.pointerId);
      const time = clamp(event.offsetX / overview.clientWidth, 0, 1) * this.duration;
      this.view(time - this.span / 2);
      this.onPick({ time, far: true });
    };
    overview.addEventListener("pointerdown", jump);
    overview.addEventListener("pointermove", (event) => overview.hasPointerCapture(event.pointerId) && jump(event));
  }

  wheel(event) {
    const zooming = event.ctrlKey || event.metaKey;
    const sideways = event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY);
    const tracks = this.canvas.parentElement;
    // A notebook, or a stack of many speakers, needs the plain wheel for its own scrolling.
    if (!zooming && !sideways && (this.small || tracks.scrollHeight > tracks.clientHeight)) return;
    event.preventDefault();
    const unit = event.deltaMode ? 30 : 1;
    if (zooming) this.zoom(Math.exp(clamp(event.deltaY * unit, -40, 40) / 100), this.timeAt(event));
    else this.view(this.start + (((sideways && event.deltaX) || event.deltaY) * unit * this.span) / this.width);
  }

  /** What lies under the pointer: a boundary, a phone, a word, a gap or only a time. */
  hit(event) {
    const time = clamp(this.timeAt(event), 0, this.duration);
    const y = event.clientY - this.canvas.getBoundingClientRect().top;
    const row = this.rows.find(({ top, bottom }) => y >= top && y < bottom);
    // On the waveform, only the selected word's boundaries are drawn and can be grabbed.
    const onWave = !row && y >= RULER_HEIGHT && y < RULER_HEIGHT + this.waveHeight;
    const reach = (GRAB_PIXELS / this.width) * this.span;
    let items = row ? this.inSight(row.lane, time - reach, time + reach) : [];
    if (onWave && this.selected?.word && isTimed(this.selected)) items = [this.selected];
    const inSounds = row && y >= row.top + WORD_HEIGHT;
    const holds = (span) => span.start <= time && time < span.end;
    const boundaries = [];
    for (const item of this.small ? [] : items) {
      const { word } = item;
      const offer = (boundary, at, owner) => {
        // The middle of a narrow word stays free for clicking. Of two words that touch, the one under the
        // pointer is grabbed, which decides the one that Shift moves.
        const distance = Math.abs(at - time);
        if (distance <= (holds(owner) ? Math.min(reach, (owner.end - owner.start) / 3) : reach)) {
          boundaries.push({ boundary: { item, at, ...boundary }, rank: distance + (holds(owner) ? 0 : reach) });
        }
      };
      const taken = items.some((other) => other !== item && holds(other.word));
      if (!taken) for (const side of ["start", "end"]) offer({ side }, word[side], word);
      const sounds = (inSounds && word[soundKey(word)]) || [];
      sounds.forEach((sound, number) => {
        if (!holds(sound)) return;
        if (number) offer({ number }, sound.start, sound);
        if (number + 1 < sounds.length) offer({ number: number + 1 }, sound.end, sound);
      });
    }
    const item = row && items.find(({ word }) => holds(word));
    return {
      time,
      item,
      sound: inSounds && item?.word[soundKey(item.word)]?.find(holds),
      gap: row && !item && this.corrections.result.gaps.find(holds),
      boundary: boundaries.sort((a, b) => a.rank - b.rank)[0]?.boundary,
    };
  }

  press(event) {
    if (event.button) return;
    this.canvas.setPointerCapture(event.pointerId);
    this.drag = { ...this.hit(event), x: event.clientX, start: this.start, moved: false };
  }

  move(event) {
    const { drag, corrections } = this;
    if (!drag) {
      const { boundary, item, gap } = this.hit(event);
      this.canvas.style.cursor = boundary ? "col-resize" : item || gap ? "pointer" : "grab";
      return;
    }
    const pixels = event.clientX - drag.x;
    drag.moved ||= Math.abs(pixels) > (drag.boundary ? 1 : 3);
    if (!drag.moved) return;
    if (!drag.boundary) return this.view(drag.start - (pixels / this.width) * this.span);
    const { item, side, number, at } = drag.boundary;
    const time = at + this.timeAt(event) - drag.time;
    if (side) corrections.moveBoundary(item, side, time, event.shiftKey);
    else corrections.moveSound(item, soundKey(item.word), number, time);
    this.onPick({ item, quiet: true });
  }

  release() {
    const { drag } = this;
    this.drag = null;
    if (drag && !drag.moved) this.onPick(drag);
    else if (drag?.boundary) {
      this.corrections.commit();
      this.onPick({ item: drag.boundary.item, stay: true });
    }
  }

  cancel() {
    this.drag = null;
    this.corrections.rollBack();
    this.corrections.findGaps();
    this.onPick({ item: this.selected?.word && this.selected, gap: this.selected, quiet: true });
  }

  inSight(lane, from, to) {
    return this.width / this.span < MIN_PIXELS_PER_SECOND ? [] : this.corrections.wordsIn(from, to, [lane]);
  }

  redraw() {
    this.frame ??= requestAnimationFrame(() => {
      this.frame = null;
      if (!this.width) return;
      this.drawTimeline();
      if (!this.small) this.drawOverview();
    });
  }

  /** A cleared context in CSS pixels, sharp on any screen. */
  prepare(canvas) {
    const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((n) => Math.round(n * devicePixelRatio));
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    this.context = canvas.getContext("2d");
    this.context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    this.context.textBaseline = "middle";
    this.fill("page", 0, 0, canvas.clientWidth, canvas.clientHeight);
    return this.context;
  }

  ink(name) {
    this.context.fillStyle = this.style.getPropertyValue(`--${name}`);
  }

  fill(name, x, y, width, height) {
    this.ink(name);
    this.context.fillRect(x, y, width, height);
  }

  /** A coloured stretch of time, cut to the canvas: far-off coordinates lose precision. */
  band(name, { start, end }, top, height) {
    const [left, right] = [start, end].map((time) => Math.round(clamp(this.x(time), -10, this.width + 10)));
    this.fill(name, left, top, Math.max(right - left, 1), height);
    return [left, right];
  }

  box(name, span, text, top, height, fontSize) {
    const { context } = this;
    const [left, right] = this.band(name, span, top + 1, height - 1);
    if (right - left < 4) return;
    for (const x of [left, right]) this.fill(name === "panel" ? "rule" : "faint", x, top + 1, 1, height - 1);
    context.font = `${fontSize}px system-ui, sans-serif`;
    context.direction = directionOf(text);
    context.textAlign = "center";
    const room = right - left - 3;
    if (room < 6) return;
    // Text is squeezed a little before it is cut short.
    const share = room / (0.65 * context.measureText(text).width);
    const letters = share < 1 && Array.from(text);
    const shown = letters ? `${letters.slice(0, Math.max(letters.length * share - 1, 0)).join("")}…` : text;
    this.ink(name === "panel" ? "faint" : "ink");
    if (shown !== "…") context.fillText(shown, (left + right) / 2, top + height / 2 + 1, room);
  }

  label(text, x, y) {
    Object.assign(this.context, { font: "11px system-ui, sans-serif", textAlign: "left", direction: "ltr" });
    this.ink("faint");
    this.context.fillText(text, x, y);
  }

  drawTimeline() {
    const context = this.prepare(this.canvas);
    const { start, span, width, waveHeight, height } = this;
    const end = start + span;
    const visible = (place) => place.end >= start && place.start <= end;
    const gaps = this.corrections.result.gaps.filter(visible);
    const chosen = this.selected?.word ?? this.selected;
    const isChosen = chosen && chosen.start !== null && visible(chosen);

    for (const gap of gaps) this.band(gap.checked ? "panel" : "gap", gap, RULER_HEIGHT, height);
    if (isChosen && this.selected.word) this.band("aligned", chosen, RULER_HEIGHT, waveHeight);
    const step = TICK_STEPS.find((each) => (each / span) * width >= 80) ?? TICK_STEPS.at(-1);
    for (let n = Math.floor(start / step); n * step <= end; n++) {
      const x = Math.round(this.x(n * step));
      this.fill("rule", x, 0, 1, RULER_HEIGHT);
      this.label(formatTime(n * step, step < 0.1 ? 2 : step < 1 ? 1 : 0), x + 4, RULER_HEIGHT / 2);
    }
    this.ink("wave");
    const upper = Math.round(waveHeight * 0.38);
    const isShared = this.spectrogram && this.spectrogram.draw(context, start, span, width, RULER_HEIGHT + upper, waveHeight - upper);
    this.waveform.draw(context, start, span, width, RULER_HEIGHT + 3, (isShared ? upper : waveHeight) - 6);

    for (const { lane, top } of this.rows) {
      if (lane.speaker) this.label(lane.speaker, 4, top - 7);
      for (const { word } of this.inSight(lane, start, end)) {
        this.box(this.corrections.kindOf(word), word, word.text, top, WORD_HEIGHT, 14);
        if (width / span < 10 * MIN_PIXELS_PER_SECOND) continue;
        for (const sound of word[soundKey(word)] ?? []) {
          this.box("panel", sound, sound.text, top + WORD_HEIGHT, SOUND_HEIGHT, 10);
        }
      }
    }
    for (const place of this.corrections.places) {
      if (!place.item || !visible(place)) continue;
      const { top } = this.rows.find(({ lane }) => lane === place.item.lane);
      if (place.kind === "unspoken") this.label("▼", this.x(place.start) - 4, top - 4);
      else if (width / span < MIN_PIXELS_PER_SECOND) this.band(place.kind, place, top, WORD_HEIGHT);
    }
    if (isChosen) {
      const bottom = this.rows.find(({ lane }) => lane === this.selected.lane)?.bottom ?? height;
      for (const time of [chosen.start, chosen.end]) {
        this.fill("accent", Math.round(this.x(time)) - 1, RULER_HEIGHT, 2, bottom - RULER_HEIGHT - 4);
      }
    }
    if (this.pointed !== undefined) this.fill("check", Math.round(this.x(this.pointed)) - 1, 0, 3, height);
    this.fill("playhead", Math.round(this.x(this.player.time)), 0, 1, height);
  }

  drawOverview() {
    const context = this.prepare(this.overview);
    const { clientWidth: width, clientHeight: height } = this.overview;
    const scale = width / this.duration;
    const [left, size] = [this.start * scale, Math.max(this.span * scale, 3)];
    this.fill("aligned", left, 0, size, height);
    this.ink("wave");
    this.waveform.draw(context, 0, this.duration, width, 2, height - 9);
    this.ink("check");
    let drawn = -1;
    for (const place of this.corrections.places) {
      const x = Math.floor(place.start * scale);
      const right = Math.max(place.end * scale, x + 2);
      if (right > drawn) context.fillRect(x, height - 5, right - x, 5);
      drawn = Math.max(drawn, right);
    }
    for (const x of [left, left + size - 1]) this.fill("accent", x, 0, 1, height);
    this.fill("playhead", this.player.time * scale, 0, 1, height);
  }
}
