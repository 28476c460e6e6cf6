const PAGE_SIZE = 25;

if (byId("data")) listChanges(JSON.parse(byId("data").textContent));

// Only one page of changes is ever in the document, so that it opens at once however many there are.
function listChanges({ levels, criteria, rows: rowTuples, changes: changeTuples }) {
  const rows = rowTuples.map(([name, old, ...cells]) => ({ name, old, cells }));
  const changes = changeTuples.map(([row, rank, conflicts, partner, forced, lowest, highest]) => ({
    row: rows[row],
    partner: rows[partner],
    move: rank > rows[row].old ? "raised" : "lowered",
    kind: forced === undefined ? null : forced ? "forced" : "tie-break",
    ...{ rank, conflicts, lowest, highest },
  }));
  let found = changes;
  let start = 0;

  function search() {
    const query = byId("search").value.trim().toLowerCase();
    const words = query.split(/\s+/);
    const kind = byId("kind").value;
    found = changes.filter((change) => {
      const { row, partner, rank } = change;
      change.text ??= [row.name, levels[row.old], levels[rank], partner?.name, ...row.cells].join("\n").toLowerCase();
      return ["all", change.kind, change.move].includes(kind) && words.every((word) => change.text.includes(word));
    });
    // Someone who types a row's name wants that row, ahead of the rows that merely mention it.
    const named = ({ row }) => ` ${row.name.toLowerCase()}`.endsWith(` ${query}`);
    found = [...found.filter(named), ...found.filter((change) => !named(change))];
    turnTo(0);
  }

  function turnTo(first) {
    start = first;
    const page = found.slice(start, start + PAGE_SIZE);
    byId("changes").tBodies[0].replaceChildren(...page.map(line));
    byId("shown").textContent = found.length
      ? `${number(start + 1)} to ${number(start + page.length)} of ${number(found.length)}`
      : "No change matches.";
    byId("previous").disabled = start === 0;
    byId("next").disabled = start + PAGE_SIZE >= found.length;
  }

  function line(change) {
    const { row, rank, kind, lowest, highest, conflicts, partner } = change;
    const range = lowest === highest ? `${levels[lowest]} only` : `${levels[lowest]} to ${levels[highest]}`;
    const certainty = [make("td", {}, make("span", { className: `tag ${kind}` }, kind)), make("td", {}, range)];
    return make(
      "tr",
      {},
      make("th", { scope: "row" }, row.name),
      make("td", {}, `${levels[row.old]} → `, make("b", { className: change.move }, levels[rank])),
      ...(kind ? certainty : []),
      make("td", { className: "count" }, number(conflicts)),
      make("td", {}, partner ? `${partner.name} (${levels[partner.old]})` : "no row: the costs or rules move it"),
      make("td", { className: "count" }, ...(criteria.length ? [opener(change)] : [])),
    );
  }

  function opener(change) {
    const button = make("button", { ariaExpanded: "false" }, change.partner ? "Compare" : "Values");
    button.onclick = () => {
      const own = button.closest("tr");
      const open = button.ariaExpanded === "true";
      if (open) own.nextSibling.remove();
      else own.after(make("tr", { className: "pair" }, make("td", { colSpan: own.cells.length }, sideBySide(change))));
      button.ariaExpanded = String(!open);
    };
    return button;
  }

  function sideBySide({ row, partner }) {
    const differs = (index) => (partner && row.cells[index] !== partner.cells[index] ? "differs" : "");
    const lines = [row, partner].filter(Boolean).map(({ name, old, cells }) => {
      const values = cells.map((text, index) => make("td", { className: differs(index) }, text));
      return make("tr", {}, make("th", { scope: "row" }, name), ...values, make("td", {}, levels[old]));
    });
    const headings = ["", ...criteria, "old label"].map((text) => make("th", { className: "faint" }, text));
    return make("table", {}, make("tr", {}, ...headings), ...lines);
  }

  byId("search").oninput = byId("kind").onchange = search;
  byId("previous").onclick = () => turnTo(start - PAGE_SIZE);
  byId("next").onclick = () => turnTo(start + PAGE_SIZE);
  turnTo(0);
}
