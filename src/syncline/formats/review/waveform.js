// Peaks at several scales, so that drawing three hours costs as little as drawing three seconds.

const SCALE_STEP = 8;

class Waveform {
  constructor(peaks, rate) {
    this.rate = rate;
    this.scales = [peaks];
    while (peaks.length > 1000) {
      const coarse = new Uint8Array(Math.ceil(peaks.length / SCALE_STEP));
      for (let n = 0; n < peaks.length; n++) {
        const slot = (n / SCALE_STEP) | 0;
        if (peaks[n] > coarse[slot]) coarse[slot] = peaks[n];
      }
      this.scales.push((peaks = coarse));
    }
  }

  /** Fill a band of the canvas with the sound from `start`, lasting `span` seconds. */
  draw(context, start, span, width, top, height) {
    const peaksPerPixel = (span * this.rate) / width;
    const scale = clamp(Math.floor(Math.log(peaksPerPixel / 2) / Math.log(SCALE_STEP)), 0, this.scales.length - 1);
    const peaks = this.scales[scale];
    const step = peaksPerPixel / SCALE_STEP ** scale;
    // Columns start on a fixed grid, or the shape would shimmer as it scrolls.
    const first = Math.round((start / span) * width);
    for (let x = 0; x < width; x++) {
      const from = Math.floor((first + x) * step);
      const to = Math.min(Math.max(Math.floor((first + x + 1) * step), from + 1), peaks.length);
      if (from >= peaks.length) break;
      let peak = 0;
      for (let n = from; n < to; n++) if (peaks[n] > peak) peak = peaks[n];
      const size = Math.max((peak / 255) * height, 1);
      context.fillRect(x, top + (height - size) / 2, 1, size);
    }
  }
}
