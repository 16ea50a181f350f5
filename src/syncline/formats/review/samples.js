// The embedded sound as samples, a few seconds at a time: decoded whole, an hour would fill the memory.

const SAMPLE_RATE = 16000;
const [SEGMENT, CLUSTER] = [0x18538067, 0x1f43b675];
// A decoder that starts in the middle needs a moment to settle.
const SETTLING = 0.2;

class Samples {
  /** `webm` is Opus in WebM. Its head with any run of its clusters is a file too. */
  constructor(webm) {
    this.webm = webm;
    this.clusters = [];
    let at = 0;
    const number = (length) => webm.subarray(at, (at += length)).reduce((sum, byte) => sum * 256 + byte, 0);
    const width = () => Math.clz32(webm[at]) - 23;
    const size = (length = width()) => (webm[at++] & (255 >> length)) * 256 ** (length - 1) + number(length - 1);
    while (at < webm.length) {
      const [from, id] = [at, number(width())];
      const to = size() + at;
      if (id === SEGMENT) continue;
      // A cluster opens with its time in milliseconds.
      if (id === CLUSTER) this.clusters.push({ from, to, time: (at++, number(size())) / 1000 });
      at = to;
    }
  }

  /** Sound that covers these seconds, and the time of its first sample. */
  async read(start, end) {
    if (!(this.last?.start <= start && end <= this.last.end)) {
      const { webm, clusters } = this;
      const first = Math.max(firstIndex(clusters, ({ time }) => time > start - SETTLING) - 1, 0);
      const stop = Math.max(firstIndex(clusters, ({ time }) => time > end + SETTLING), first + 1);
      const file = new Blob([webm.subarray(0, clusters[0].from), webm.subarray(clusters[first].from, clusters[stop - 1].to)]);
      const decoder = new OfflineAudioContext(1, 1, SAMPLE_RATE);
      this.last = {
        start: first ? clusters[first].time + SETTLING : -Infinity,
        end: (clusters[stop]?.time ?? Infinity) - SETTLING,
        sound: file.arrayBuffer().then((bytes) => decoder.decodeAudioData(bytes)).then((buffer) => ({ buffer, time: clusters[first].time })),
      };
    }
    return this.last.sound;
  }
}
