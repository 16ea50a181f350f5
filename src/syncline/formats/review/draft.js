// The corrections so far, in the browser's storage. That is small, so unchanged lines are only numbered.

class Draft {
  constructor(id, result) {
    this.key = `syncline ${id}`;
    this.original = result.lines.map((line) => JSON.stringify(line));
    this.numbers = new Map(this.original.map((line, number) => [line, number]));
    this.known = new WeakMap();
  }

  /** The result as it was left, or null. */
  restore(result) {
    try {
      const { lines, gaps } = JSON.parse(localStorage.getItem(this.key));
      return { ...result, gaps, lines: lines.map((line) => (line.words ? line : JSON.parse(this.original[line]))) };
    } catch {
      return null;
    }
  }

  /** Whether it could be stored. `changed` are the lines that may differ since the last time. */
  keep({ lines, gaps }, changed) {
    for (const line of changed) this.known.delete(line);
    const short = lines.map((line) => {
      if (!this.known.has(line)) this.known.set(line, this.numbers.get(JSON.stringify(line)) ?? line);
      return this.known.get(line);
    });
    try {
      localStorage.setItem(this.key, JSON.stringify({ lines: short, gaps }));
      return true;
    } catch {
      return false;
    }
  }

  discard() {
    localStorage.removeItem(this.key);
  }
}
