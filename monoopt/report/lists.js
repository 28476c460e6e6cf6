// Tables of rows. Only one page of each is in the document, so that it opens at once; on paper they are whole.

const PAGE_SIZE = 25;

const arrow = (from, to) => (from === to ? [unbroken(level(to))] : [unbroken(level(from)), " → ", unbroken(level(to), "b", wayOf(to - from))]);
const tag = (className, text) => (text ? [make("span", { className: `tag ${className}` }, text)] : []);
const labelled = (row) => [`${called(row)}, labelled `, ...arrow(row.old, row.rank)];

function rangeOf({ kind, lowest, highest }) {
  if (kind === "decided" || lowest < 0) return [];
  return [unbroken(level(lowest)), ...(lowest === highest ? [" only"] : [" to ", unbroken(level(highest))])];
}

// What a cell holds, by the data-cell of its heading.
const CELLS = {
  name: (row) => [row.name],
  old: (row) => [unbroken(level(row.old))],
  given: (row) => [unbroken(level(row.rank))],
  move: (row) => arrow(row.old, row.rank),
  since: (row) => arrow(row.previous, row.rank),
  steps: (row) => [row.steps > 0 ? `+${row.steps}` : `−${-row.steps}`],
  kind: (row) => [...tag(row.kind, row.kind), " ", make("span", { className: "faint" }, ...rangeOf(row))],
  weight: (row) => [weightOf(row)],
  conflicts: (row) => [number(row.conflicts)],
  source: (row) => [SOURCES[row.exception]],
  rules: (row) => prose([...rulesOf(row), ...(row.exception ? ["an exception"] : [])].join(", ")),
  decision: (row) => tag(row.decision, decisionOf(row)),
  lacking: (row) => [whySkipped(row)],
  notes: (row) => [(row.notes ?? []).join("\n")],
  tail: ([tail]) => labelled(rowAt(tail)),
  head: ([, head]) => labelled(rowAt(head)),
};

class RowList {
  #items = [];
  #start = 0;
  #compared = new Set();

  constructor(table) {
    this.table = table;
    this.headings = [...table.tHead.rows[0].cells];
    [this.status, this.previous, this.next] = byId(`${table.id}-pages`).children;
    this.previous.onclick = () => this.#turn(-PAGE_SIZE);
    this.next.onclick = () => this.#turn(PAGE_SIZE);
    addEventListener("beforeprint", () => this.#fill(0, Infinity));
    addEventListener("afterprint", () => this.#draw(this.#start));
  }

  // The filters are named in a notice, which is printed too.
  show(items, filters) {
    const notice = byId(`${this.table.id}-filtered`);
    const total = count(report.lists[this.table.id].length, this.table.id === "changes" ? "change" : "line");
    notice.hidden = !filters.length;
    notice.firstElementChild.textContent = `The list is filtered (${filters.join("; ")}). It shows ${number(items.length)} of ${total}.`;
    this.#items = items;
    this.#draw(0);
  }

  #turn(by) {
    this.#draw(this.#start + by);
    this.table.scrollIntoView();
  }

  #draw(start) {
    this.#start = start;
    this.#fill(start, start + PAGE_SIZE);
    this.previous.disabled = start === 0;
    this.next.disabled = start + PAGE_SIZE >= this.#items.length;
    this.previous.hidden = this.next.hidden = this.#items.length <= PAGE_SIZE;
  }

  #fill(start, stop) {
    const page = this.#items.slice(start, stop);
    this.table.replaceChildren(this.table.tHead, ...page.map((item) => this.#entry(Array.isArray(item) ? item : rowAt(item))));
    this.table.hidden = !page.length;
    this.status.textContent = page.length
      ? `${number(start + 1)} to ${number(start + page.length)} of ${number(this.#items.length)}`
      : "Nothing matches.";
  }

  #entry(item) {
    const cells = this.headings.map(({ dataset: { cell }, textContent }) => {
      const content = cell === "compare" ? this.#opener(item) : CELLS[cell](item);
      const element = cell === "name" ? make("th", { scope: "row" }, ...content) : make("td", {}, ...content.filter(Boolean));
      Object.assign(element.dataset, { cell, heading: textContent });
      return element;
    });
    const entry = make("tbody", {}, make("tr", { className: "facts" }, ...cells));
    if (this.table.tHead.querySelector("[data-cell=compare]") && reasonOf(item)) {
      entry.append(this.#across("reason", ...prose(reasonOf(item)), " ", make("span", { className: "faint" }, ...prose(differencesOf(item)))));
    }
    if (this.#compared.has(item)) entry.append(this.#across("pair", ...comparisonOf(item)));
    return entry;
  }

  #opener(row) {
    if (!row.explained || (row.support < 0 && !report.criteria.length)) return [];
    const button = make("button", { ariaExpanded: String(this.#compared.has(row)) }, row.support < 0 ? "Values" : "Compare");
    button.onclick = () => {
      const entry = button.closest("tbody");
      if (this.#compared.delete(row)) entry.lastChild.remove();
      else {
        this.#compared.add(row);
        entry.append(this.#across("pair", ...comparisonOf(row)));
      }
      button.ariaExpanded = String(this.#compared.has(row));
    };
    return [button];
  }

  #across(className, ...content) {
    return make("tr", { className }, make("td", { colSpan: this.headings.length }, ...content));
  }
}
