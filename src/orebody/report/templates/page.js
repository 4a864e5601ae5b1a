"use strict";
// Labels are read and written only as text, never as markup.

const PAGE = 15;
const ROWS_IN_FOLDED_GROUP = 3;

const one = (selector) => document.querySelector(selector);
const every = (selector, within = document) => [...within.querySelectorAll(selector)];
const plain = (text) => text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase();
const collator = new Intl.Collator("en", { numeric: true });

function element(tag, text = "") {
  return Object.assign(document.createElement(tag), { textContent: text });
}

// A test of a row's labels. A word matches within one, a phrase in quotes is a whole one, and a
// minus before either turns it round.
function matcher(query) {
  const terms = [...plain(query).matchAll(/(-?)(?:["“](.+?)["”](?=\s|$)|["“]?([^\s-]\S*))/g)];
  const exactly = plain(query); // For a label that has quotes of its own.
  return (labels) =>
    labels.some((label) => `"${label}"` === exactly) ||
    terms.every(([, minus, whole, part]) =>
      !minus === labels.some((label) => (whole ? label === whole : label.includes(part))));
}

// Numbers that are undefined go last, whichever the direction.
function comparer(column, sign) {
  return ({ keys: { [column]: a } }, { keys: { [column]: b } }) =>
    typeof a === "string" ? sign * collator.compare(a, b) : isNaN(a) - isNaN(b) || sign * (a - b) || 0;
}

class Browser {
  constructor(section) {
    this.nouns = section.dataset;
    this.body = section.querySelector("tbody");
    this.headings = every("thead th", section);
    this.rows = this.sorted = [...this.body.rows].map(Browser.read);
    this.unfolded = new Set();
    this.limit = PAGE;
    this.headings.forEach((heading, column) => {
      heading.firstChild.disabled = false;
      heading.onclick = () => this.sortBy(column);
    });
    one("#search").oninput = one("#group").onchange = () => this.show(PAGE);
    one("#more").onclick = () => this.show(this.limit + 4 * PAGE);
    one("#all").onclick = () => this.show(Infinity);
    let limit;
    addEventListener("beforeprint", () => { limit = this.limit; this.show(Infinity); });
    addEventListener("afterprint", () => this.show(limit));
    this.show(PAGE);
  }

  static read(tr) {
    const texts = (selector, within) => every(selector, within).map((b) => b.textContent);
    const key = (td) => ("value" in td.dataset ? Number(td.dataset.value) : texts("b", td).join(" "));
    const group = tr.dataset.group ?? texts(".then", tr).join(" + ");
    return { tr, group, labels: texts("b", tr).map(plain), keys: [...tr.cells].map(key) };
  }

  // One click sorts, a second reverses, and a third brings back the report's own order.
  sortBy(column) {
    const turns = ["descending", "ascending"];
    if (typeof this.rows[0].keys[column] === "string") turns.reverse();
    const turn = turns[turns.indexOf(this.headings[column].getAttribute("aria-sort")) + 1];
    this.headings.forEach((heading) => heading.removeAttribute("aria-sort"));
    this.sorted = [...this.rows];
    if (turn) {
      this.headings[column].setAttribute("aria-sort", turn);
      this.sorted.sort(comparer(column, turn === "ascending" ? 1 : -1));
    }
    this.show(this.limit);
  }

  counted(n) {
    return `${n.toLocaleString("en")} ${n === 1 ? this.nouns.noun : this.nouns.nouns}`;
  }

  show(limit) {
    this.limit = limit;
    const matches = matcher(one("#search").value);
    for (const row of this.rows) row.dot?.classList.toggle("faint", !matches(row.labels));
    const found = this.sorted.filter((row) => matches(row.labels));
    const blocks = one("#group").checked ? this.grouped(found) : found.map((row) => [row.tr]);
    this.body.replaceChildren();
    for (const block of blocks.slice(0, limit)) block.forEach((tr) => this.body.append(tr));
    const shown = every("tr:not(.group)", this.body).length;
    const part = shown < found.length ? `Showing ${shown.toLocaleString("en")} of ` : "";
    const search = found.length < this.rows.length ? " found" : "";
    one("#status").textContent = part + this.counted(found.length) + search;
    one("#more").hidden = one("#all").hidden = blocks.length <= limit;
  }

  // Each group shows its first rows until it is unfolded, so that no one group fills the page.
  grouped(rows) {
    const groups = new Map();
    for (const row of rows) {
      if (!groups.has(row.group)) groups.set(row.group, []);
      groups.get(row.group).push(row.tr);
    }
    return [...groups].map(([name, trs]) => [
      this.groupHeading(name, trs.length),
      ...(this.unfolded.has(name) ? trs : trs.slice(0, ROWS_IN_FOLDED_GROUP)),
    ]);
  }

  groupHeading(name, size) {
    const tr = Object.assign(element("tr"), { className: "group" });
    const th = Object.assign(tr.appendChild(element("th")), { colSpan: this.headings.length });
    th.append(element("bdi", name), element("small", this.counted(size)));
    if (size > ROWS_IN_FOLDED_GROUP) {
      const button = th.appendChild(element("button", this.unfolded.has(name) ? "Show fewer" : "Show all"));
      button.onclick = () => {
        const place = tr.sectionRowIndex;
        if (!this.unfolded.delete(name)) this.unfolded.add(name);
        this.show(this.limit);
        this.body.rows[place].querySelector("button").focus();
      };
    }
    return tr;
  }

  reveal(row) {
    this.unfolded.add(row.group);
    this.show(this.limit);
    while (!row.tr.isConnected && !one("#more").hidden) one("#more").click();
    for (const other of this.rows) other.tr.classList.toggle("found", other === row);
    row.tr.scrollIntoView({ block: "center" });
  }
}

function connectPlot(browser) {
  for (const dot of every("#plot circle")) {
    const row = Object.assign(browser.rows[dot.dataset.row], { dot });
    const title = document.createElementNS(dot.namespaceURI, "title");
    dot.appendChild(title).textContent = row.tr.cells[0].textContent;
    dot.onclick = () => browser.reveal(row);
  }
}

function connectLinks(browser) {
  const items = every("#links li");
  const arcs = every("#links path").map((path) => [path, path.dataset.ends.split(" ").map(Number)]);
  const light = (chosen) => {
    const isLit = (ends) => chosen === null || ends.includes(chosen);
    const near = arcs.flatMap(([, ends]) => (isLit(ends) ? ends : []));
    for (const [path, ends] of arcs) path.style.opacity = isLit(ends) ? "" : 0.07;
    items.forEach((item, place) => item.classList.toggle("faint", !near.includes(place)));
  };
  items.forEach((item, place) => {
    const button = item.firstChild;
    button.onpointerenter = button.onfocus = () => light(place);
    button.onpointerleave = button.onblur = () => light(null);
    button.onclick = () => {
      const query = `"${button.textContent}"`;
      one("#search").value = one("#search").value === query ? "" : query;
      browser.show(PAGE);
      one("#search").scrollIntoView({ block: "nearest" });
    };
  });
}

function connectTree() {
  const forks = every(".outline details");
  if (forks.length) {
    one("#unfold").onclick = () => forks.forEach((fork) => (fork.open = true));
    one("#fold").onclick = () => forks.forEach((fork, place) => (fork.open = place === 0));
  }
  for (const box of every(".map a")) {
    box.onclick = () => forks.forEach((fork) => (fork.open ||= fork.contains(one(box.hash))));
  }
  one("#copy")?.addEventListener("click", async ({ target }) => {
    getSelection().selectAllChildren(one("#sql"));
    try {
      await navigator.clipboard.writeText(one("#sql").textContent);
      target.textContent = "Copied";
    } catch {
      target.textContent = "Selected: now copy it";
    }
  });
}

if (one("#browser")) {
  every(".controls, .paging").forEach((controls) => (controls.hidden = false));
  const browser = new Browser(one("#browser"));
  connectPlot(browser);
  connectLinks(browser);
  connectTree();
}
