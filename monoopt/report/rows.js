// The rows that packing.py packed, and the words for what became of each.

const report = JSON.parse(byId("data").textContent);
const places = [...report.columns.id.keys()];
const level = (rank) => report.levels[rank] ?? "no label";
const count = (amount, noun) => `${number(amount)} ${noun}${amount === 1 ? "" : "s"}`;
const lineAt = (place) => (report.columns.line[place] === null ? "" : `${report.noun} ${report.columns.line[place]}`);
const nameAt = (place) => report.columns.id[place] ?? lineAt(place);
const weightOf = (row) => row.weight.toLocaleString("en-US", { maximumSignificantDigits: 15 });
const wayOf = (steps) => (steps > 0 ? "raised" : steps < 0 ? "lowered" : "unchanged");

// A value or a level stays on one line, unless it is as long as a phrase. In prose, a hyphen or a blank could break one.
const unbroken = (text, tag = "span", className = "") => make(tag, { className: `${className} ${text.length <= 24 ? "unbroken" : ""}` }, text);
const phrases = report.levels.filter((name) => name.includes(" ")).map((name) => name.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&"));
const BREAKABLE = new RegExp(`(${[...phrases.sort((one, other) => other.length - one.length), "(?<!\\S)\\S*-\\S*"].join("|")})`);
const prose = (text) => text.split(BREAKABLE).map((part, at) => (at % 2 ? unbroken(part) : part));

// In a sentence, an id that is a number or a level would read as a value.
const isLikeValue = (name) => /^[-+]?\d/.test(name) || report.levels.includes(name);
const capital = (text) => text[0].toUpperCase() + text.slice(1);
const called = ({ name }) => (isLikeValue(name) ? `row ${name}` : name);
const opening = (row) => (report.hasIds && !isLikeValue(row.name) ? row.name : capital(called(row)));

// A row is unpacked when it is first needed, since most never are.
const unpacked = new Array(places.length);
function rowAt(place) {
  if (place < 0) return undefined;
  if (unpacked[place]) return unpacked[place];
  const row = {};
  for (const key in report.columns) row[key] = report.columns[key][place];
  const [support = -1, conflicts, kind, lowest, highest, ...differing] = row.explained ?? [];
  const steps = row.old >= 0 ? row.rank - row.old : 0;
  Object.assign(row, { place, name: nameAt(place), support, conflicts, lowest, highest, differing, steps, way: wayOf(steps) });
  Object.assign(row, { kind: report.kinds[kind], decision: row.gone ?? report.states[row.state] ?? (row.dismissed ? "dismiss" : ""), exception: report.sources[row.source] });
  return (unpacked[place] = row);
}

const DECISIONS = { accept: "accepted", keep: "kept", exempt: "exempt", dismiss: "dismissed", open: "open" };
const SOURCES = { declared: "declared exempt", decided: "exempted by a decision", solver: "chosen by the solver" };
const decisionOf = (row) => row.decision && DECISIONS[row.decision] + (row.inBulk ? " in bulk" : "");
const whySkipped = (row) => (row.skipped.length ? `it has no value for ${row.skipped.join(", ")}` : "it sums other rows");

function rulesOf(row) {
  const bounds = [row.lower >= 0 && `at least ${level(row.lower)}`, row.upper >= 0 && `at most ${level(row.upper)}`];
  return [row.pinned && "pinned", ...bounds].filter(Boolean);
}

// The row that a reason cites holds this one up from below, or down from above.
const isHeldUp = (row) => (row.steps || rowAt(row.support).rank - row.old) > 0;

function standingOf(row) {
  if (report.isGraph) return isHeldUp(row) ? "lies below" : "lies above";
  return isHeldUp(row) ? "is no better than" : "is at least as good as";
}

function reasonOf(row) {
  if (row.reason) return `${capital(row.reason)}.`;
  const other = rowAt(row.support);
  if (!other) return row.steps || row.exception ? "" : `This row ${fateOf(row)}.`;
  const marks = [...rulesOf(other), ["accept", "keep"].includes(other.decision) && DECISIONS[other.decision]];
  marks.push(other.steps && `itself ${other.way} to ${level(other.rank)}`);
  const aside = marks.some(Boolean) ? ` (${marks.filter(Boolean).join(", ")})` : "";
  const own = rulesOf(row).length ? `This row must be ${rulesOf(row).join(" and ")}. ` : "";
  return `${own}${opening(other)} ${standingOf(row)} this row, but is labelled ${level(other.old)}${aside}.`;
}

function differencesOf(row) {
  const other = rowAt(row.support);
  if (row.reason || !other || report.isGraph) return "";
  const texts = row.differing.map((at) => `${report.criteria[at]}: ${other.cells[at]} against ${row.cells[at]}`);
  return `(${texts.join("; ") || "they count as equal on every criterion"})`;
}

function fateOf(row) {
  if (row.gone !== undefined) return "is no longer in use";
  if (row.skipped) return `was skipped, because ${whySkipped(row)}`;
  if (row.rank < 0) return "has no label, and was left out";
  const isEstimate = report.predicts && row.decision !== "accept";
  if (row.old < 0) return `had no label, and got ${level(row.rank)}${isEstimate ? " as an estimate" : ""}`;
  if (row.exception) return `keeps its label ${level(row.old)} as an exception, ${SOURCES[row.exception]}`;
  return row.steps ? `was ${row.way} from ${level(row.old)} to ${level(row.rank)}` : `is unchanged: it keeps its label ${level(row.old)}`;
}

function storyOf(row) {
  const facts = [
    rulesOf(row).length && `Rule: ${rulesOf(row).join(" and ")}.`,
    row.weight !== undefined && `Weight: ${weightOf(row)}.`,
    row.previous >= 0 && `Previous run: ${level(row.previous)}.`,
    row.decision && `Decision: ${decisionOf(row)}.`,
    row.notes?.length && `Notes: ${row.notes.join("; ")}`,
  ];
  return [`${fateOf(row)}.`, ...facts.filter(Boolean)].join(" ");
}

// A row beside the row that its reason cites, with a sentence that says what the two show.

function comparisonOf(row) {
  const other = rowAt(row.support);
  const pair = [row, other].filter(Boolean);
  const line = (heading, texts, differs = new Set(texts).size > 1) =>
    make("tr", { className: differs ? "differs" : "" }, make("th", { scope: "row" }, heading), ...texts.map((text) => make("td", {}, unbroken(text))));
  const lines = [
    ...report.criteria.map((name, at) => line(name + report.blanks[at], pair.map(({ cells }) => cells[at]), row.differing.includes(at))),
    line("Old label", pair.map(({ old }) => level(old))),
    line("New label", pair.map(({ rank }) => level(rank))),
    ...(row.weight === undefined ? [] : [line("Weight", pair.map(weightOf))]),
  ];
  const head = make("tr", {}, make("td", {}), ...pair.map(({ name }) => make("th", { scope: "col" }, name)));
  const table = make("table", {}, make("thead", {}, head), make("tbody", {}, ...lines));
  const sentence = other ? sentenceOn(row, other) : `These are the values of ${called(row)}. Its reason cites no other row.`;
  return [make("p", {}, ...prose(sentence)), make("div", { className: "scrolls" }, table)];
}

function sentenceOn(row, other) {
  const isUp = isHeldUp(row);
  const where = report.isGraph ? "in the graph" : isUp ? "on any criterion" : "on every criterion";
  const path = report.isGraph ? pathBetween(...(isUp ? [other, row] : [row, other])) : [];
  const isByLabel = row.steps && other.old >= 0 && row.steps * (other.old - row.rank) >= 0;
  const labels = !isByLabel
    ? `it ends at ${level(other.rank)}, and ${called(row)} was labelled ${level(row.old)}`
    : `it was labelled ${level(other.old)}, and ${called(row)} ${isUp ? "only" : "as high as"} ${level(row.old)}`;
  return [
    `${opening(other)} ${standingOf(row)} ${called(row)} ${where}, so its label should be no ${isUp ? "higher" : "lower"}.`,
    `Yet ${labels}.`,
    path.length ? `The path is: ${path.map(nameAt).join(" → ")}.` : "",
    "What differs is in bold.",
    [...row.cells, ...other.cells].some((cell) => / \[.*]$/.test(cell)) ? "Square brackets say what a value counts as." : "",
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
