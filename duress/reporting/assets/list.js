// The list of transcripts. It is one stop for the Tab key, and the arrow keys move within it.

const PAGE = 100;

class List {
  // `cellsOf` gives the cells of an entry's line. `onChoice` is told of each choice of the reader.
  constructor(node, cellsOf, onChoice) {
    Object.assign(this, { node, cellsOf, onChoice });
    node.addEventListener("keydown", (event) => this.onKey(event));
  }

  // Only the page around the chosen entry is drawn, since a run may have many thousands.
  show(entries, chosen) {
    this.entries = entries;
    this.at = entries.indexOf(chosen);
    this.start = Math.floor(Math.max(this.at, 0) / PAGE) * PAGE;
    this.end = this.start + PAGE;
    this.draw();
    this.mark();
  }

  draw() {
    this.lines = this.entries.slice(this.start, this.end).map((entry, offset) => {
      const at = this.start + offset;
      return this.button("entry", this.cellsOf(entry), () => this.choose(at, { byKey: false }));
    });
    const earlier = this.button("more", ["Show earlier"], () => this.extend(this.start - 1));
    const more = this.button("more", ["Show more"], () => this.extend(this.end));
    this.node.replaceChildren(...this.lines);
    if (this.start > 0) this.node.prepend(earlier);
    if (this.end < this.entries.length) this.node.append(more);
  }

  button(className, cells, onClick) {
    const node = make("button", className, ...cells);
    node.tabIndex = -1;
    node.addEventListener("click", onClick);
    return node;
  }

  extend(to) {
    if (to < this.start) this.start -= PAGE;
    else this.end += PAGE;
    this.draw();
    this.mark();
    this.lines[to - this.start].focus();
  }

  mark() {
    const former = this.node.querySelector("[aria-current]");
    if (former) former.tabIndex = -1;
    former?.removeAttribute("aria-current");
    const line = this.lines[this.at - this.start];
    if (!line) return;
    line.tabIndex = 0;
    line.setAttribute("aria-current", "true");
    // Only the list scrolls. `scrollIntoView` would move the page too.
    const lowest = line.offsetTop + line.offsetHeight - this.node.clientHeight;
    this.node.scrollTop = Math.min(Math.max(this.node.scrollTop, lowest), line.offsetTop);
  }

  choose(at, how) {
    this.at = at;
    if (at < this.start || at >= this.end) this.show(this.entries, this.entries[at]);
    else this.mark();
    this.lines[at - this.start].focus({ preventScroll: true });
    this.onChoice(this.entries[at], how);
  }

  onKey(event) {
    const last = this.entries.length - 1;
    const focused = this.lines.indexOf(event.target);
    const from = focused < 0 ? this.at : this.start + focused;
    const to = { ArrowUp: from - 1, ArrowDown: from + 1, Home: 0, End: last }[event.key];
    if (to === undefined || last < 0 || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    this.choose(Math.min(Math.max(to, 0), last), { byKey: true });
  }
}
