// The corrections so far, in the browser's storage. That is small, so unchanged lines are only numbered.
// Local pages may share it, so it is encrypted with a secret that only this page holds.

class Draft {
  constructor(id, secret, result) {
    this.name = `syncline ${id}`;
    this.key = crypto.subtle?.importKey("raw", fromBase64(secret), "AES-GCM", false, ["encrypt", "decrypt"]);
    this.original = result.lines.map((line) => JSON.stringify(line));
    this.numbers = new Map(this.original.map((line, number) => [line, number]));
    this.known = new WeakMap();
    this.turn = 0;
  }

  /** The result as it was left, or null. */
  async restore(result) {
    try {
      const bytes = fromBase64(localStorage.getItem(this.name));
      const plain = await crypto.subtle.decrypt({ name: "AES-GCM", iv: bytes.slice(0, 12) }, await this.key, bytes.slice(12));
      const { lines, gaps } = JSON.parse(new TextDecoder().decode(plain));
      return { ...result, gaps, lines: lines.map((line) => (line.words ? line : JSON.parse(this.original[line]))) };
    } catch {
      return null;
    }
  }

  /** Whether it could be stored. `changed` are the lines that may differ since the last time. */
  async keep({ lines, gaps }, changed) {
    for (const line of changed) this.known.delete(line);
    const short = lines.map((line) => {
      if (!this.known.has(line)) this.known.set(line, this.numbers.get(JSON.stringify(line)) ?? line);
      return this.known.get(line);
    });
    const [turn, plain] = [++this.turn, new TextEncoder().encode(JSON.stringify({ lines: short, gaps }))];
    try {
      const iv = crypto.getRandomValues(new Uint8Array(12));
      const sealed = new Uint8Array(await crypto.subtle.encrypt({ name: "AES-GCM", iv }, await this.key, plain));
      const text = btoa([...iv, ...sealed].map((byte) => String.fromCharCode(byte)).join(""));
      // A later change may have overtaken this one.
      if (turn === this.turn) localStorage.setItem(this.name, text);
      return true;
    } catch {
      return false;
    }
  }

  discard() {
    this.turn++;
    localStorage.removeItem(this.name);
  }
}
