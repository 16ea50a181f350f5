// Changes to objects that can be undone. Each holds a copy of every object that it touched.

class History {
  done = [];
  undone = [];
  pending = new Map();

  change(object, values) {
    if (!this.pending.has(object)) this.pending.set(object, { ...object });
    Object.assign(object, values);
  }

  /** Put the copies back, and keep the present values in their place. */
  swap(change) {
    for (const [object, copy] of change) {
      change.set(object, { ...object });
      for (const key of Object.keys(object)) delete object[key];
      Object.assign(object, copy);
    }
  }

  /** Forget the change under way. Each step of a drag starts afresh, so squeezed phones spring back. */
  rollBack() {
    this.swap(this.pending);
    this.pending.clear();
  }

  commit() {
    if (!this.pending.size) return [];
    this.done.push(this.pending);
    this.undone = [];
    this.pending = new Map();
    return this.announce(this.done.at(-1));
  }

  undo() {
    return this.travel(this.done, this.undone);
  }

  redo() {
    return this.travel(this.undone, this.done);
  }

  travel(from, to) {
    this.rollBack();
    if (!from.length) return [];
    to.push(from.pop());
    this.swap(to.at(-1));
    return this.announce(to.at(-1));
  }
}
