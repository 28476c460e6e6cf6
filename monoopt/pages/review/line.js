// The line in view: what is proposed, why, and the evidence.

const KINDS = {
  forced: "Every cheapest repair changes this label.",
  "tie-break": "Another repair that costs no more leaves this label alone, and changes other rows.",
  unsettled: "The search was cut short, so it is not known whether every cheapest repair changes this label.",
  exception: "The rules cannot be met unless some rows are left out of them, and the solver chose this one. Exempt it to agree.",
};
const PAST = { accept: "accepted", keep: "kept", exempt: "exempt", dismiss: "dismissed" };

const levelName = (rank) => table.levels[rank] ?? "no label";
const whole = (text) => make("span", { className: "whole" }, text);
const level = (rank) => whole(levelName(rank));
const move = (from, to) => (from === to ? [level(from)] : [level(from), " → ", level(to)]);
const decisionOf = (line) => PAST[line.decision] + (line.in_bulk ? " in bulk" : "");
const chance = (share) => (share > 0.99 ? "over 99%" : share < 0.01 ? "under 1%" : `${Math.round(100 * share)}%`);
const tag = (text, isWarm) => make("span", { className: isWarm ? "tag warm" : "tag" }, text);
const faint = (text) => make("span", { className: "faint" }, text);
const rowLink = (row, name) => make("button", { className: "link", onclick: once(() => visit(row)) }, name);

function drawLine(line) {
  const tags = [line.decision && tag(decisionOf(line)), line.pinned && tag("pinned")].filter(Boolean);
  const name = /^[\d.,-]+$/.test(line.name) ? `Row ${line.name}` : line.name;
  byId("heading").replaceChildren(`${name}: `, ...(line.gone ? ["no longer in use"] : move(line.old, line.new)), " ", ...tags);
  byId("counter").textContent = line.place === null ? "Not on the list" : `Line ${number(line.place + 1)} of ${number(line.lines)}`;
  for (const way of ["before", "after"]) byId(way).disabled = line[way] === null;
  byId("why").replaceChildren(...explanation(line));
  byId("comparison").hidden = byId("legend").hidden = line.gone;
  if (!line.gone) drawEvidence(line);
  const entries = (line.details ?? []).flatMap(([name, text]) => [make("dt", {}, name), make("dd", {}, text)]);
  byId("details").hidden = !entries.length;
  byId("details").querySelector("dl").replaceChildren(...entries);
  byId("clear").hidden = !line.decision;
}

function explanation(line) {
  const parts = [];
  const say = (...content) => parts.push(make("p", {}, ...content));
  if (line.probability !== null) {
    const suggestion = [-1, line.old].includes(line.suggested) ? "" : `, and suggest ${levelName(line.suggested)}`;
    say(tag("estimate", true), ` Models put the chance that this label is wrong at ${chance(line.probability)}${suggestion}. That is no proof.`);
  }
  if (KINDS[line.kind]) say(tag(line.kind, line.kind === "exception"), " ", KINDS[line.kind]);
  else if (!line.decision && !state.clash && !line.gone) say(faint("The repair does not change this row. You can still decide it."));
  if (line.pinned) say(faint("The model pins this row: it must keep its label, unless it is exempt."));
  if (line.reason) say(...prose(`Why: ${line.reason}.`));
  if (line.typed !== null) say(`Somebody typed ${line.typed} into the list, without a decision.`, state.clash ? "" : ` The repair gives ${levelName(line.repaired)}.`);
  if (line.reopened) parts.push(make("p", { className: "notice" }, ...prose(`An earlier decision no longer applies: ${line.earlier}.`)));
  else if (line.earlier) say(faint(`Decided earlier: ${line.earlier}.`));
  const facts = line.written.filter(([, text]) => text).map(([name, text]) => `${name}: ${text}.`);
  if (facts.length) say(faint(facts.join(" ")));
  return parts;
}

function drawEvidence({ cards, similar, conflicts }) {
  const [own, ...others] = cards;
  const cell = (name, card, ...content) => make(name, { className: card === own ? "own" : "" }, ...content);
  const row = (title, content) => make("tr", {}, make("th", { scope: "row" }, ...title), ...cards.map(content));
  const caption = similar
    ? "No label conflicts with it. The most similar rows"
    : conflicts ? `Its label conflicts with ${counted(conflicts, "row")}` : "The rows that bear on it";
  const titles = [make("td", {}), cell("th", own, "This row")];
  if (others.length) titles.push(make("th", { colSpan: others.length }, caption));
  const names = row([], (card) => cell("th", card, ...(card === own ? [card.name] : [rowLink(card.row, card.name), faint(card.standing)])));
  const values = table.columns.map(([name, note], index) =>
    row([name, " ", faint(note)], (card) => {
      const way = card.better[index] ?? 0;
      const title = `Ranks ${way > 0 ? "higher" : "lower"} than this row`;
      const mark = way ? make("span", { className: way > 0 ? "higher" : "lower", title }, way > 0 ? "▲" : "▼") : "";
      const value = cell("td", card, make("span", { className: "whole" }, card.cells[index] || "(blank)", mark));
      value.classList.toggle("same", card !== own && !way);
      return value;
    }),
  );
  const labels = row([table.label], (card) =>
    cell("td", card, ...move(card.old, card.new ?? card.old), " ", faint(PAST[card.decision] ?? (card.pinned ? "pinned" : ""))),
  );
  byId("evidence").replaceChildren(
    make("thead", {}, make("tr", {}, ...titles), names),
    make("tbody", {}, ...values),
    make("tfoot", {}, labels),
  );
}

function clashList({ clashes, count }) {
  const items = clashes.map(({ text, rows }) => make("li", {}, ...prose(text), ...rows.flatMap(([row, name]) => [" ", rowLink(row, `Go to ${name}`)])));
  if (count > clashes.length) items.push(make("li", {}, `And ${number(count - clashes.length)} more.`));
  return make("ul", {}, ...items);
}
