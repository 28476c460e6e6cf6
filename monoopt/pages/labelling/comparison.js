// The case in question, beside its answered neighbours.

// A value or a level. It stays on one line unless it is very long, and then breaks only between words.
const whole = (text) => make("span", { className: "whole" }, text);
const bold = (text) => make("b", {}, ...prose(text));
const cellText = (text) => whole(text || "(blank)");
const isDense = () => table.criteria.length > 6;

// Values never break, so a narrow window shows fewer neighbours.
function drawComparison(focus) {
  let leftOut = 0;
  for (const most of stage() === "contradiction" ? [4, 2, 1] : [2, 1, 0]) {
    const [below, equal, above] = [focus.below, focus.equal, focus.above].map((cards) => cards.slice(0, most));
    leftOut = focus.below.length + focus.equal.length + focus.above.length - below.length - equal.length - above.length;
    drawCases(focus.case, below, equal, above, most);
    if (byId("case").scrollWidth <= byId("case").clientWidth) break;
  }
  const unseen = focus.hidden + leftOut;
  const tooNarrow = leftOut ? `A wider window would show ${counted(leftOut, "more answered case")} beside it.` : "";
  byId("unseen").textContent =
    stage() === "contradiction" && unseen ? `It contradicts ${counted(unseen, "more answer")}, not shown.` : tooNarrow;
  byId("details").hidden = !focus.details.length;
  byId("details").open ||= !table.criteria.length;
  const entries = focus.details.flatMap(([name, text]) => [make("dt", {}, name), make("dd", {}, text)]);
  byId("details").querySelector("dl").replaceChildren(...entries);
}

function drawCases(own, below, equal, above, most) {
  // Where there is room, each side takes two columns even if it is empty, so that the case stays in one place.
  const flank = most === 2 && stage() !== "contradiction" ? 2 : 0;
  const groups = [
    { title: "Cases below it", cards: below.toReversed(), least: flank },
    { title: "This case", cards: [own], least: 0 },
    { title: "Equal cases", cards: equal, least: 0 },
    { title: "Cases above it", cards: above, least: flank },
  ]
    .map((group) => ({ ...group, span: Math.max(group.cards.length, group.least) }))
    .filter((group) => group.span);
  const slots = groups.flatMap(({ cards, span }) =>
    cards.length ? cards.map((card) => ({ card, span: span / cards.length })) : [{ span }],
  );
  const cell = (tag, { card, span }, ...content) =>
    make(tag, { colSpan: span, className: card === own ? "own" : "" }, ...content);
  const line = (...cells) => make("tr", {}, ...cells);

  const titles = groups.map(({ title, cards, span }) => cell("th", { card: cards[0], span }, title));
  const names = slots.map((slot) => cell("th", slot, slot.card?.name ?? ""));
  const criteria = table.criteria.map((criterion, index) => {
    const values = slots.map((slot) => {
      if (!slot.card) return cell("td", slot);
      const value = cell("td", slot, make("div", {}, cellText(slot.card.cells[index]), ...placeMark(slot.card.places[index])));
      value.classList.toggle("same", slot.card !== own && slot.card.cells[index] === own.cells[index]);
      return value;
    });
    return line(criterionName(criterion), ...values);
  });
  const answers = slots.map((slot) => cell("td", slot, answerOf(slot.card, own)));

  const count = slots.reduce((sum, slot) => sum + slot.span, 0);
  const longestName = Math.max(0, ...table.criteria.map(({ name }) => name.length));
  const first = longestName > 30 || count < 4 ? 40 : isDense() ? 28 : 21;
  const widths = [first, ...Array(count).fill((100 - first) / count)];
  byId("comparison").replaceChildren(
    make("colgroup", {}, ...widths.map((width) => make("col", { style: `width: ${width}%` }))),
    make("thead", {}, line(make("th", {}), ...titles), line(make("th", {}), ...names)),
    make("tbody", {}, ...criteria),
    make("tfoot", {}, line(make("th", { scope: "row" }, table.label), ...answers)),
  );
}

function criterionName({ name, note }) {
  return make("th", { scope: "row" }, name, " ", make("span", { className: "faint" }, note));
}

function placeMark(place) {
  if (place === undefined || place === null) return [];
  const title = `Ranks above about ${Math.round(100 * place)}% of the rows`;
  return [make("span", { className: "place", title }, make("span", { style: `left: ${100 * place}%` }))];
}

function answerOf(card, own) {
  if (!card) return make("span", { className: "faint" }, "none answered yet");
  if (!card.answer) return "?";
  if (card === own && revisited) return bold(wording(card.answer));
  const title = `Change the answer for ${card.name}`;
  const hint = make("span", { className: "faint" }, stage() === "contradiction" ? " change" : "");
  return make("button", { title, onclick: once(() => revisit(card.row)) }, ...prose(wording(card.answer)), hint);
}
