// A row beside the row that its reason cites, with a sentence that says what the two show.

function comparisonOf(row) {
  const other = rowAt(row.support);
  const pair = [row, other].filter(Boolean);
  const line = (heading, cells) => {
    const className = new Set(cells.map(meaningOf)).size > 1 ? "differs" : "";
    return make("tr", { className }, make("th", { scope: "row" }, heading), ...cells.map((cell) => make("td", {}, shown(cell))));
  };
  const lines = [
    ...report.criteria.map((name, at) => line(name, pair.map(({ cells }) => cells[at]))),
    line("Old label", pair.map(({ old }) => level(old))),
    line("New label", pair.map(({ rank }) => level(rank))),
    ...(row.weight === undefined ? [] : [line("Weight", pair.map(weightOf))]),
  ];
  const head = make("tr", {}, make("td", {}), ...pair.map(({ name }) => make("th", { scope: "col" }, name)));
  const table = make("table", {}, make("thead", {}, head), make("tbody", {}, ...lines));
  return [make("p", {}, other ? sentenceOn(row, other) : `These are the values of ${row.name}. Its reason cites no other row.`), table];
}

function sentenceOn(row, other) {
  const isUp = isHeldUp(row);
  const where = report.isGraph ? "in the graph" : isUp ? "on any criterion" : "on every criterion";
  const path = report.isGraph ? pathBetween(...(isUp ? [other, row] : [row, other])) : [];
  const labels = row.reason
    ? `it ends at ${level(other.rank)}, and ${row.name} was labelled ${level(row.old)}`
    : `it was labelled ${level(other.old)}, and ${row.name} ${isUp ? "only" : "as high as"} ${level(row.old)}`;
  return [
    `${other.name} ${standingOf(row)} ${row.name} ${where}, so its label should be no ${isUp ? "higher" : "lower"}.`,
    `Yet ${labels}.`,
    path.length ? `The path is: ${path.map(nameAt).join(" → ")}.` : "",
    "What differs is in bold.",
    [...row.cells, ...other.cells].some(Array.isArray) ? "Square brackets say what a value counts as." : "",
  ].join(" ");
}

// Breadth first, along the listed edges. Empty if the list was cut short of the path.
function pathBetween(lower, higher) {
  const leaving = Map.groupBy(report.lists.edges, ([tail]) => tail);
  const reachedFrom = new Map([[lower.place, undefined]]);
  for (const place of reachedFrom.keys()) {
    for (const [, head] of leaving.get(place) ?? []) if (!reachedFrom.has(head)) reachedFrom.set(head, place);
  }
  const path = [];
  for (let place = higher.place; reachedFrom.has(place); place = reachedFrom.get(place)) path.unshift(place);
  return path;
}
