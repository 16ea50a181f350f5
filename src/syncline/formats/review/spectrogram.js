// A wide-band spectrogram up to 8 kHz, as phoneticians read it.

const FFT_SIZE = 256;
// In samples: 8 ms shows each pulse of the voice and each burst.
const FFT_WINDOW = 128;
const DECIBELS_SHOWN = 55;
const MAX_SPECTROGRAM_SPAN = 30;

/** In place, of the complex numbers `real` and `imaginary`, which come in bit-reversed order. */
function fft(real, imaginary) {
  for (let half = 1; half < FFT_SIZE; half *= 2) {
    for (let k = 0; k < half; k++) {
      const [cos, sin] = [Math.cos((Math.PI * k) / half), -Math.sin((Math.PI * k) / half)];
      for (let a = k, b = k + half; a < FFT_SIZE; a += 2 * half, b += 2 * half) {
        const re = real[b] * cos - imaginary[b] * sin;
        const im = real[b] * sin + imaginary[b] * cos;
        real[b] = real[a] - re;
        imaginary[b] = imaginary[a] - im;
        real[a] += re;
        imaginary[a] += im;
      }
    }
  }
}

class Spectrogram {
  constructor(samples, onReady) {
    Object.assign(this, { samples, onReady, picture: document.createElement("canvas") });
    this.reversed = Array.from({ length: FFT_WINDOW }, (_, n) => parseInt([...n.toString(2).padStart(8, "0")].reverse().join(""), 2));
    this.taper = this.reversed.map((_, n) => Math.sin((Math.PI * (n + 0.5)) / FFT_WINDOW) ** 2);
  }

  /** The last picture stands in, moved and stretched, until that of this view is made. */
  draw(context, start, span, width, top, height) {
    if (span > MAX_SPECTROGRAM_SPAN) return false;
    const { shown } = this;
    if (shown) context.drawImage(this.picture, ((shown.start - start) / span) * width, top, (shown.span / span) * width, height);
    if (!this.busy && !(shown?.start === start && shown.span === span && shown.width === width)) {
      this.busy = true;
      // If it cannot be decoded it stays busy, and is not tried again.
      this.samples.read(start, start + span).then((sound) => this.paint(sound, { start, span, width }), () => {});
    }
    return true;
  }

  paint({ buffer, time }, view) {
    const [wave, bins, columns] = [buffer.getChannelData(0), FFT_SIZE / 2, Math.ceil(view.width)];
    const [real, imaginary] = [new Float32Array(FFT_SIZE), new Float32Array(FFT_SIZE)];
    const levels = new Float32Array(bins * columns);
    let loudest = -20;
    for (let x = 0; x < columns; x++) {
      const first = Math.round((view.start + ((x + 0.5) * view.span) / columns - time) * SAMPLE_RATE - FFT_WINDOW / 2);
      real.fill(0);
      imaginary.fill(0);
      // The difference of neighbours lifts the high frequencies.
      this.taper.forEach((gain, n) => (real[this.reversed[n]] = gain * (wave[first + n] - 0.95 * wave[first + n - 1] || 0)));
      fft(real, imaginary);
      for (let bin = 0; bin < bins; bin++) {
        const level = 10 * Math.log10(real[bin] ** 2 + imaginary[bin] ** 2 + 1e-12);
        loudest = Math.max(loudest, (levels[(bins - 1 - bin) * columns + x] = level));
      }
    }
    const image = new ImageData(columns, bins);
    if (matchMedia("(prefers-color-scheme: dark)").matches) image.data.fill(255);
    levels.forEach((level, n) => (image.data[4 * n + 3] = 255 * (1 + (level - loudest) / DECIBELS_SHOWN)));
    Object.assign(this.picture, { width: columns, height: bins }).getContext("2d").putImageData(image, 0, 0);
    Object.assign(this, { shown: view, busy: false });
    this.onReady();
  }
}
