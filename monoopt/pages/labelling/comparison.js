// The case in question, beside its answered neighbours.

function drawComparison({ case: own, below, equal, above, details }) {
  if (narrowWindow.matches && stage() !== "contradiction") [below, above] = [below.slice(0, 1), above.slice(0, 1)];
  const groups = [
    ["Cases below it", below.toReversed()],
    ["This case", [own]],
    ...(equal.length ? [["Equal cases", equal]] : []),
    ["Cases above it", above],
  ];
  // Each side takes two columns or more, so that the case in question stays in one place.
  const slots = groups.flatMap(([, cards]) => {
    const flank = cards !== equal && cards[0] !== own;
    if (!cards.length) return [{ span: 2 }];
    return cards.map((card) => ({ card, span: flank && cards.length === 1 ? 2 : 1 }));
  });
  const spanOf = (cards) => slots.reduce((sum, slot) => sum + cards.includes(slot.card) * slot.span, 0) || 2;
  const cell = (tag, { card, span }, ...content) =>
    make(tag, { colSpan: span, className: card === own ? "own" : "" }, ...content);
  const line = (...cells) => make("tr", {}, ...cells);

  const widths = slots.flatMap(({ card, span }) => Array(span).fill(card === own ? `width: ${narrowWindow.matches ? 22 : 17}%` : ""));
  const columns = [`width: ${narrowWindow.matches ? 34 : isDense() ? 28 : 21}%`, ...widths].map((style) => make("col", { style }));
  const titles = groups.map(([title, cards]) => cell("th", { card: cards[0], span: spanOf(cards) }, title));
  // A contradiction lists only the cases that it concerns, so an empty side says nothing.
  if (stage() === "contradiction") titles.forEach((title, index) => groups[index][1].length || title.replaceChildren());
  const names = slots.map((slot) => cell("th", slot, slot.card?.name ?? ""));
  const criteria = table.criteria.map((criterion, index) => {
    const values = slots.map((slot) => {
      if (!slot.card) return cell("td", slot);
      const text = slot.card.cells[index] || "(blank)";
      const value = cell("td", slot, make("div", {}, make("span", {}, text), ...placeMark(slot.card.places[index])));
      value.classList.toggle("same", slot.card !== own && slot.card.places[index] === own.places[index]);
      return value;
    });
    return line(criterionName(criterion), ...values);
  });
  const answers = slots.map((slot) => cell("td", slot, answerOf(slot.card, own)));

  byId("comparison").replaceChildren(
    make("colgroup", {}, ...columns),
    make("thead", {}, line(make("th", {}), ...titles), line(make("th", {}), ...names)),
    make("tbody", {}, ...criteria),
    make("tfoot", {}, line(make("th", { scope: "row" }, table.label), ...answers)),
  );
  byId("details").hidden = !details.length;
  byId("details").open ||= !table.criteria.length;
  const entries = details.flatMap(([name, text]) => [make("dt", {}, name), make("dd", {}, text)]);
  byId("details").querySelector("dl").replaceChildren(...entries);
  byId("case").scrollTop = 0;
  pointToRest();
}

// A criterion that is out of sight must not go unnoticed.
function pointToRest() {
  const edge = byId("case").getBoundingClientRect().bottom;
  const rows = [...byId("comparison").querySelectorAll("tbody tr")];
  const count = rows.filter((row) => row.getBoundingClientRect().bottom > edge + 2).length;
  byId("rest").textContent = count ? `${count} more ${count === 1 ? "criterion" : "criteria"} below: scroll, or press ↓` : "";
}

// These keys move the case wherever the focus is, so that the expert can go on typing.
function scrollCase(key) {
  const { clientHeight, scrollHeight } = byId("case");
  const distance = { arrowdown: 60, arrowup: -60, pagedown: 0.7 * clientHeight, pageup: -0.7 * clientHeight }[key];
  if (!distance || scrollHeight <= clientHeight) return false;
  byId("case").scrollBy(0, distance);
  return true;
}

const isDense = () => table.criteria.length > 6;

function criterionName({ name, note }) {
  return make("th", { scope: "row" }, name, " ", make("span", { className: "faint" }, note));
}

function placeMark(place) {
  if (place === undefined || place === null) return [];
  const title = `Ranks above about ${Math.round(100 * place)}% of the rows`;
  return [make("span", { className: "place", title }, make("span", { style: `left: ${100 * place}%` }))];
}

function answerOf(card, own) {
  if (!card) return make("span", { className: "faint" }, stage() === "contradiction" ? "" : "none answered yet");
  if (!card.answer) return "?";
  if (card === own && revisited) return wording(card.answer);
  const title = `Change the answer for ${card.name}`;
  const hint = make("span", { className: "faint" }, stage() === "contradiction" ? " change" : "");
  return make("button", { title, onclick: once(() => revisit(card.row)) }, wording(card.answer), hint);
}

