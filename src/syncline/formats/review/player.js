// The audio element, which can also play one stretch and stop at its end.

class Player {
  constructor(audio, onFrame) {
    this.audio = audio;
    this.onFrame = onFrame;
    this.stopAt = Infinity;
    // Where the playhead stands while there is no sound to ask.
    this.position = 0;
    audio.addEventListener("play", () => this.tick());
    audio.addEventListener("playing", () => this.watchEnd());
    audio.addEventListener("seeked", () => this.watchEnd());
    audio.addEventListener("ratechange", () => this.watchEnd());
    audio.addEventListener("pause", onFrame);
  }

  get time() {
    return this.audio.readyState ? this.audio.currentTime : this.position;
  }

  get playing() {
    return !this.audio.paused && !this.audio.error && Boolean(this.audio.src);
  }

  load(blob) {
    this.audio.src = URL.createObjectURL(blob);
  }

  seek(time, stopAt = Infinity) {
    this.stopAt = stopAt;
    this.audio.currentTime = this.position = time;
    this.onFrame();
  }

  play(start, end) {
    this.seek(start, end);
    this.start();
  }

  start() {
    // A refusal means no sound, which the page already says, or that a newer request took over.
    if (this.audio.src) this.audio.play().catch(() => {});
  }

  toggle() {
    this.stopAt = Infinity;
    if (this.playing) this.audio.pause();
    else this.start();
  }

  tick() {
    cancelAnimationFrame(this.frame);
    this.onFrame();
    if (this.playing) this.frame = requestAnimationFrame(() => this.tick());
  }

  /** A timer and not the next frame, which can be most of a phone late. */
  watchEnd() {
    clearTimeout(this.timer);
    if (!this.playing || this.stopAt === Infinity) return;
    const left = (this.stopAt - this.time) / this.audio.playbackRate;
    if (left > 0.004) {
      this.timer = setTimeout(() => this.watchEnd(), Math.min(left * 700, 250));
    } else {
      this.audio.pause();
      this.seek(this.stopAt);
    }
  }
}
