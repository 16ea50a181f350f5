// The text as written. It only ever enters the page through text nodes, so it cannot become markup.

// A section gets an element for each word only once it comes into sight.
const SECTION_WORDS = 400;
// For this many milliseconds after the user scrolls, the text stops following the sound.
const SCROLL_TRUCE = 3000;
const RIGHT_TO_LEFT = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\u{10800}-\u{10fff}\u{1e800}-\u{1efff}]/u;

/** By most words and not by the first letter: an Arabic line may well open with a Latin name. */
function directionOf(text) {
  if (!RIGHT_TO_LEFT.test(text)) return "ltr";
  const words = text.match(/\p{L}\S*/gu) ?? [];
  return 2 * words.filter((word) => RIGHT_TO_LEFT.test(word)).length >= words.length ? "rtl" : "ltr";
}

function element(tag, className, text) {
  return Object.assign(document.createElement(tag), className && { className }, text && { textContent: text });
}

class TranscriptView {
  constructor(root, onPick, onEdit) {
    this.root = root;
    this.targets = new WeakMap();
    this.scrolledAt = -Infinity;
    this.observer = new IntersectionObserver(
      (entries) => entries.forEach((entry) => entry.isIntersecting && this.open(this.targets.get(entry.target))),
      { root, rootMargin: "100% 0px" },
    );
    for (const [name, action] of Object.entries({ click: onPick, dblclick: onEdit })) {
      root.addEventListener(name, ({ target }) => target.matches(".word, .gap") && action(this.targets.get(target)));
    }
    for (const name of ["wheel", "touchmove", "pointerdown"]) {
      root.addEventListener(name, () => (this.scrolledAt = performance.now()), { passive: true });
    }
  }

  /** Build it afresh, keeping its place. */
  arrange(corrections) {
    const { root, observer } = this;
    const [heights, top] = [this.sections?.map((section) => section.element.offsetHeight) ?? [], root.scrollTop];
    const marked = { selected: [], playing: [], found: [] };
    Object.assign(this, { corrections, marked, sections: [], gapElements: new Map(), shownGaps: null });
    observer.disconnect();
    root.replaceChildren();
    root.lang = corrections.result.language ?? "";
    this.makeSections();
    this.sections.forEach(({ element }, number) => {
      if (heights[number]) element.style.containIntrinsicBlockSize = `auto ${heights[number]}px`;
      observer.observe(element);
    });
    if (this.sections.length) this.open(this.sections[0]);
    this.showGaps();
    root.scrollTop = top;
  }

  makeSections() {
    let section = { size: Infinity };
    for (const { line, items } of this.corrections.lines) {
      // Offsets count code points, where JavaScript's own indices count UTF-16 units.
      const characters = /[\ud800-\udbff]/.test(line.text) ? Array.from(line.text) : null;
      const cut = (from, to) => characters?.slice(from, to).join("") ?? line.text.slice(from, to);
      const direction = directionOf(line.text);
      for (let first = 0; first === 0 || first < items.length; first += SECTION_WORDS) {
        if (section.size >= SECTION_WORDS) {
          section = { element: element("section"), parts: [], size: 0 };
          this.targets.set(section.element, section);
          this.sections.push(section);
          this.root.append(section.element);
        }
        const part = {
          items: items.slice(first, first + SECTION_WORDS),
          from: first && items[first].word.offsets[0],
          to: items[first + SECTION_WORDS]?.word.offsets[0],
          text: new Text(),
          cut,
        };
        part.text.data = cut(part.from, part.to);
        const paragraph = Object.assign(element("p"), { dir: direction });
        if (line.speaker && !first) paragraph.append(element("bdi", "speaker", line.speaker));
        paragraph.append(part.text);
        section.element.append(paragraph);
        section.parts.push(part);
        section.size += part.items.length + 5;
        for (const item of part.items) item.section = section;
      }
    }
  }

  open(section) {
    for (const { items, from, to, text, cut } of section.parts.splice(0)) {
      const nodes = [];
      let offset = from;
      for (const item of items) {
        const [start, end] = item.word.offsets;
        item.element = element("span", "", cut(start, end));
        this.targets.set(item.element, { item });
        this.restyle(item);
        nodes.push(cut(offset, start), item.element);
        offset = end;
      }
      text.replaceWith(...nodes, cut(offset, to));
    }
  }

  elementOf(item) {
    this.open(item.section);
    return item.element;
  }

  restyle(item) {
    const marks = Object.keys(this.marked).filter((name) => this.marked[name].includes(item.element));
    if (item.element) item.element.className = ["word", this.corrections.kindOf(item.word), ...marks, ...(item.word.locked ? ["locked"] : [])].join(" ");
  }

  /** A chip for each gap, beside the word that is heard before it. */
  showGaps() {
    const { gaps } = this.corrections.result;
    if (gaps === this.shownGaps) return;
    this.shownGaps = gaps;
    for (const chip of this.gapElements.values()) chip.remove();
    this.gapElements.clear();
    const timed = this.corrections.lanes.flatMap((lane) => lane.timed).sort((a, b) => a.word.start - b.word.start);
    for (const gap of [...gaps].reverse()) {
      const chip = element("bdi", gap.checked ? "gap checked" : "gap", `${(gap.end - gap.start).toFixed(1)} s not in the text`);
      chip.dir = "ltr";
      this.targets.set(chip, { gap });
      this.gapElements.set(gap, chip);
      const before = timed[firstIndex(timed, (item) => item.word.start >= gap.start) - 1];
      if (before) this.elementOf(before).after(chip);
      else this.root.prepend(chip);
    }
  }

  /** Move a class to these elements, and say whether that changed anything. */
  mark(name, elements) {
    const old = this.marked[name];
    if (old.length === elements.length && old.every((each, n) => each === elements[n])) return false;
    for (const each of old) each.classList.remove(name);
    for (const each of elements) each.classList.add(name);
    this.marked[name] = elements;
    return true;
  }

  select(target) {
    const chosen = target?.word ? this.elementOf(target) : this.gapElements.get(target);
    this.mark("selected", chosen ? [chosen] : []);
    if (chosen) this.reveal(chosen);
  }

  highlight(items) {
    const elements = items.map((item) => this.elementOf(item));
    const changed = this.mark("playing", elements);
    if (changed && elements.length && performance.now() - this.scrolledAt > SCROLL_TRUCE) this.reveal(elements[0]);
  }

  /** Not scrollIntoView, which would also scroll the notebook around a player. */
  reveal(target, tries = 3) {
    cancelAnimationFrame(this.settling);
    const [box, frame] = [target.getBoundingClientRect(), this.root.getBoundingClientRect()];
    if (box.top < frame.top || box.bottom > frame.bottom) this.root.scrollTop += box.top - frame.top - frame.height / 3;
    else if (tries === 3) return;
    // Sections that come into sight trade a guessed height for their own, which moves the target.
    if (tries) this.settling = requestAnimationFrame(() => this.reveal(target, tries - 1));
  }
}
