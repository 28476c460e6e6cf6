// The rows that packing.py packed, and the words for what became of each.

function unpack() {
  const packed = JSON.parse(byId("data").textContent);
  let line = 0;
  return { ...packed, lines: packed.lineSteps.map((step) => (line += step)), unpacked: new Array(packed.lineSteps.length) };
}

const report = unpack();
const level = (rank) => report.levels[rank] ?? "no label";
const count = (amount, noun) => `${number(amount)} ${noun}${amount === 1 ? "" : "s"}`;
const lineAt = (place) => `${report.noun} ${report.lines[place]}`;
const nameAt = (place) => report.columns.name[place] ?? lineAt(place);
const weightOf = (row) => row.weight.toLocaleString("en-US", { maximumSignificantDigits: 15 });

// A cell is its text, or a pair: its text, and what that counts as.
const meaningOf = (cell) => (Array.isArray(cell) ? cell[1] : cell);
const shown = (cell) => (Array.isArray(cell) ? `${cell[0] || "blank"} [${cell[1]}]` : cell);

// A row is unpacked when it is first needed, since most never are.
function rowAt(place) {
  if (place < 0) return undefined;
  if (report.unpacked[place]) return report.unpacked[place];
  const row = {};
  for (const key in report.columns) row[key] = report.columns[key][place];
  const [support = -1, conflicts, forced, lowest, highest] = row.explained ?? [];
  const steps = row.old < 0 ? 0 : row.rank - row.old;
  const kind = forced === undefined ? undefined : forced ? "forced" : "tie-break";
  Object.assign(row, { place, name: nameAt(place), support, conflicts, kind, lowest, highest, steps, way: wayOf(steps) });
  return (report.unpacked[place] = row);
}

function wayOf(steps) {
  return steps > 0 ? "raised" : steps < 0 ? "lowered" : "unchanged";
}

const DECISIONS = { accept: "accepted", keep: "kept", exempt: "exempt", open: "open" };
const SOURCES = { declared: "declared exempt", decided: "exempted by a decision", solver: "chosen by the solver" };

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
  if (row.reason) return row.reason;
  const other = rowAt(row.support);
  if (!other) return row.steps || row.exception ? "" : `This row ${fateOf(row)}.`;
  const marks = [...rulesOf(other), ["accept", "keep"].includes(other.decision) && DECISIONS[other.decision]];
  marks.push(other.steps && `itself ${other.way} to ${level(other.rank)}`);
  const aside = marks.some(Boolean) ? ` (${marks.filter(Boolean).join(", ")})` : "";
  const own = rulesOf(row).length ? ` This row must be ${rulesOf(row).join(" and ")}.` : "";
  return `${other.name} ${standingOf(row)} this row, but is labelled ${level(other.old)}${aside}.${own}`;
}

function differencesOf(row) {
  const other = rowAt(row.support);
  if (row.reason || !other || report.isGraph) return "";
  const pairs = report.criteria.map((name, at) => [name, other.cells[at], row.cells[at]]);
  const differing = pairs.filter(([, theirs, ours]) => meaningOf(theirs) !== meaningOf(ours));
  const texts = differing.map(([name, theirs, ours]) => `${name}: ${shown(theirs)} against ${shown(ours)}`);
  return `(${texts.join("; ") || "they count as equal on every criterion"})`;
}

function fateOf(row) {
  if (row.skipped) return `was skipped, because it has no value for ${row.skipped.join(", ")}`;
  if (row.rank < 0) return "has no label, and was left out";
  if (row.old < 0) return `had no label, and got ${level(row.rank)}${isEstimate(row) ? " as an estimate" : ""}`;
  if (row.exception) return `keeps its label ${level(row.old)} as an exception, ${SOURCES[row.exception]}`;
  return row.steps ? `was ${row.way} from ${level(row.old)} to ${level(row.rank)}` : `is unchanged: it keeps its label ${level(row.old)}`;
}

const isEstimate = (row) => report.predicts && row.decision !== "accept";

function storyOf(row) {
  const facts = [
    rulesOf(row).length && `Rule: ${rulesOf(row).join(" and ")}.`,
    row.weight !== undefined && !row.skipped && `Weight: ${weightOf(row)}.`,
    row.previous >= 0 && `Previous run: ${level(row.previous)}.`,
    row.decision && `Decision: ${DECISIONS[row.decision]}.`,
    row.notes && `Notes: ${row.notes.join("; ")}`,
  ];
  return [`${fateOf(row)}.`, ...facts.filter(Boolean)].join(" ");
}
