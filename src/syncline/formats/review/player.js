// Plays the recording, or one stretch of it. An audio element stops late, so a stretch is played from its samples.

const MAX_EXACT_SECONDS = 30;

class Player {
  /** `samples` is null where the sound is not embedded. */
  constructor(audio, samples, duration, onFrame) {
    Object.assign(this, { audio, samples, duration, onFrame });
    // The files that the element plays, each with its start on the timeline.
    this.parts = [];
    this.stopAt = Infinity;
    // Where the playhead stands while there is no sound to ask.
    this.position = 0;
    audio.addEventListener("play", () => this.tick());
    for (const name of ["playing", "seeked", "ratechange"]) audio.addEventListener(name, () => this.watchEnd());
    audio.addEventListener("pause", onFrame);
    audio.addEventListener("ended", () => {
      const next = this.parts[this.parts.indexOf(this.part) + 1];
      if (next) this.play(next.start, this.stopAt, false);
    });
  }

  get time() {
    const { stretch, audio } = this;
    if (stretch) return clamp(this.context.currentTime - stretch.began + stretch.start, stretch.start, this.stopAt);
    return Math.min(audio.readyState ? this.part.start + audio.currentTime : this.position, this.duration);
  }

  get playing() {
    return Boolean(this.stretch) || (!this.audio.paused && !this.audio.error && Boolean(this.audio.src));
  }

  load(parts) {
    this.parts = parts;
    this.seek(this.position);
  }

  seek(time, stopAt = Infinity) {
    this.stretch?.source?.stop();
    Object.assign(this, { stretch: null, stopAt, position: time });
    const part = this.parts.findLast((each) => each.start <= time) ?? this.parts[0];
    if (part !== this.part) {
      const { playing } = this;
      this.audio.src = (this.part = part).url;
      if (playing) this.start();
    }
    if (part) this.audio.currentTime = time - part.start;
    this.onFrame();
  }

  play(start, end, exactly = true) {
    const canBeExact = exactly && this.samples && this.audio.playbackRate === 1 && end - start <= MAX_EXACT_SECONDS;
    if (canBeExact) this.audio.pause();
    this.seek(start, end);
    if (!canBeExact) return this.start();
    this.context ??= new AudioContext();
    this.context.resume();
    const stretch = (this.stretch = { start, began: Infinity });
    this.tick();
    this.samples.read(start, end).then(
      ({ buffer, time }) => {
        if (this.stretch !== stretch) return;
        const source = new AudioBufferSourceNode(this.context, { buffer });
        Object.assign(stretch, { source, began: this.context.currentTime });
        source.connect(this.context.destination);
        source.onended = () => this.stretch === stretch && this.seek(end);
        source.start(0, Math.max(start - time, 0), end - start);
      },
      () => this.stretch === stretch && this.play(start, end, false),
    );
  }

  start() {
    // A refusal means no sound, which the page already says, or that a newer request took over.
    if (this.audio.src) this.audio.play().catch(() => {});
  }

  toggle() {
    if (this.stretch) return this.seek(this.time);
    this.stopAt = Infinity;
    if (this.playing) return this.audio.pause();
    if (this.audio.ended || this.time >= this.duration) this.seek(0);
    this.start();
  }

  tick() {
    cancelAnimationFrame(this.frame);
    this.onFrame();
    if (this.playing) this.frame = requestAnimationFrame(() => this.tick());
  }

  /** A timer and not the next frame, which can be most of a phone late. */
  watchEnd() {
    clearTimeout(this.timer);
    if (this.stretch || !this.playing || this.stopAt === Infinity) return;
    const left = (this.stopAt - this.time) / this.audio.playbackRate;
    if (left > 0.004) {
      this.timer = setTimeout(() => this.watchEnd(), Math.min(left * 700, 250));
    } else {
      this.audio.pause();
      this.seek(this.stopAt);
    }
  }
}
