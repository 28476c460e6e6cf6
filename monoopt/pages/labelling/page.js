const table = JSON.parse(byId("table").textContent);
const { levels } = table;
const highest = levels.length - 1;
const keys = chooseKeys();

let state = null; // the server's latest word
let revisited = null; // an earlier answer, opened to be changed
let rangeEnds = null; // while a range is being given: the ends chosen so far
let busy = false;

const inView = () => revisited ?? state.focus;
const stage = () => (revisited ? "revisit" : state?.stage);
const takesAnswer = () => ["question", "revisit"].includes(stage());
const wording = ([low, high]) => (low === high ? levels[low] : `${levels[low]} to ${levels[high]}`);

// A level's key is its own character where it can be: pressing 1 for the level "0" would invite slips.
function chooseKeys() {
  const own = levels.map((level) => level.toLowerCase());
  if (own.every((key) => /^[0-9a-qtv-z]$/.test(key)) && new Set(own).size === own.length) return own;
  if (levels.length > 9 || levels.some((level) => /^\d$/.test(level))) return [];
  return levels.map((_, rank) => String(rank + 1));
}

// Talking to the command

async function exchange(path, body, use) {
  if (busy) return;
  setBusy(true);
  notify("");
  try {
    const options = body && { method: "POST", body: JSON.stringify(body) };
    const response = await fetch(path + location.search, options).catch(() => null);
    if (!response || response.status === 403) {
      notify("The command has stopped. Every answer listed here is saved. Run it again, and open the address that it prints.");
    } else if (response.status === 409) {
      show(await response.json());
      notify("Nothing was recorded, because another tab had moved on. This is where things stand now.");
    } else if (response.ok) {
      await use(response);
    } else {
      const fallback = { error: "The command failed; its terminal says why. Earlier answers are saved." };
      notify((await response.json().catch(() => fallback)).error);
    }
  } finally {
    setBusy(false);
  }
}

function setBusy(value) {
  busy = value;
  byId("interview").ariaBusy = String(value);
}

function notify(text) {
  Object.assign(byId("notice"), { textContent: text, hidden: !text });
  if (text) byId("notice").scrollIntoView({ block: "nearest" });
}

function show(next) {
  [state, revisited, rangeEnds] = [next, null, null];
  draw();
}

const showResponse = async (response) => show(await response.json());
const act = (action) => exchange("act", { revision: state.revision, action }, showResponse);

function answer(low, high) {
  act({ event: "answer", row: inView().case.row, lowest: levels[low], highest: levels[high] });
}

function pick(rank) {
  if (busy || !takesAnswer()) return;
  if (!rangeEnds) return answer(rank, rank);
  if (rangeEnds.length) return answer(Math.min(rangeEnds[0], rank), Math.max(rangeEnds[0], rank));
  rangeEnds.push(rank);
  drawControls();
}

function revisit(row) {
  exchange(`case/${row}`, undefined, async (response) => {
    [revisited, rangeEnds] = [await response.json(), null];
    draw();
  });
}

async function saveFile(response) {
  const name = decodeURIComponent(response.headers.get("content-disposition").split("''")[1]);
  make("a", { href: URL.createObjectURL(await response.blob()), download: name }).click();
}

// Drawing

function draw() {
  byId("interview").dataset.stage = stage();
  const [heading, advice] = headline();
  byId("heading").textContent = heading;
  byId("advice").textContent = advice;
  byId("counter").textContent =
    stage() === "question" ? `Question ${state.spent + 1}${state.budget ? ` of ${state.budget}` : ""}` : "";
  byId("case").hidden = !inView();
  if (inView()) drawComparison(inView());
  drawControls();
  drawProgress();
}

function headline() {
  const handOver = "Every row has a label: download the table, or finish. You can still change any answer.";
  if (stage() === "spent") {
    const heading = `That was the last of ${state.budget} question${state.budget === 1 ? "" : "s"}`;
    return [heading, `${handOver} For more questions, run the command again with a greater --budget.`];
  }
  if (stage() === "exhausted") return ["There is nothing left to ask", handOver];
  const { case: own, hidden } = inView();
  if (stage() === "contradiction") {
    return [
      `Your answer for ${own.name} contradicts an earlier one`,
      `A case that stands at least as high on every criterion cannot get a lower ${table.label}. ` +
        "Click the answer that you want to change, or keep them all: the learner then weighs them against each other." +
        (hidden ? ` ${number(hidden)} more that it contradicts are not shown.` : ""),
    ];
  }
  const legend =
    "Beside it are the nearest answered cases that it beats, or is beaten by, on every criterion." +
    (table.criteria.length ? " A dot shows where a value stands in the whole table." : "");
  const heading = revisited ? `Change the ${table.label} of ${own.name}` : `Which ${table.label} for ${own.name}?`;
  return [heading, legend];
}

function drawComparison({ case: own, below, equal, above, details }) {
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

  const widths = slots.flatMap(({ card, span }) => Array(span).fill(card === own ? "width: 19%" : ""));
  const columns = ["width: 21%", ...widths].map((style) => make("col", { style }));
  const titles = groups.map(([title, cards]) => cell("th", { card: cards[0], span: spanOf(cards) }, title));
  // A contradiction lists only the cases that it concerns, so an empty side says nothing.
  if (stage() === "contradiction") titles.forEach((title, index) => groups[index][1].length || title.replaceChildren());
  const names = slots.map((slot) => cell("th", slot, slot.card?.name ?? ""));
  const criteria = table.criteria.map((criterion, index) => {
    const values = slots.map((slot) => {
      if (!slot.card) return cell("td", slot);
      const value = cell("td", slot, slot.card.cells[index], ...placeMark(slot.card.places[index]));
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
}

function criterionName({ name, kind }) {
  const note = { up: "", down: "less ranks higher", segment: "compared only within" }[kind];
  return make("th", { scope: "row" }, name, make("span", { className: "faint" }, note));
}

function placeMark(place) {
  if (place === undefined) return [];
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

function drawControls() {
  byId("answering").hidden = byId("range").hidden = !takesAnswer();
  byId("keep").hidden = stage() !== "contradiction";
  byId("skip").hidden = stage() !== "question";
  byId("back").hidden = !revisited;
  byId("undo").disabled = !state.last;
  byId("range").ariaPressed = String(Boolean(rangeEnds));
  byId("status").textContent = rangeEnds
    ? `Choose ${rangeEnds.length ? "the other" : "one"} end of the range.`
    : (state.last ?? (takesAnswer() && keys.length ? "Click a level, or press its key." : ""));
  cover(rangeEnds?.[0], rangeEnds?.[0]);
  if (!keys.length && takesAnswer()) byId("typed").focus({ preventScroll: true });
}

function cover(low, high) {
  document.querySelectorAll(".pick").forEach((button, rank) => {
    button.classList.toggle("covered", low <= rank && rank <= high);
  });
}

function drawLevels() {
  const openRange = (text, low, high) =>
    make(
      "button",
      {
        className: "open",
        ariaLabel: wording([low, high]),
        title: wording([low, high]),
        onclick: once(() => answer(low, high)),
        onmouseenter: () => cover(low, high),
        onmouseleave: drawControls,
      },
      text,
    );
  const groups = levels.map((level, rank) => {
    const hint = keys.length && keys[rank] !== level.toLowerCase() ? [make("kbd", {}, keys[rank])] : [];
    const button = make("button", { className: "pick", ariaLabel: level, onclick: once(() => pick(rank)) }, level, ...hint);
    const inner = rank > 0 && rank < highest && levels.length <= 12;
    const ranges = inner ? [openRange("← or lower", 0, rank), openRange("or higher →", rank, highest)] : [];
    return make("div", { className: "level" }, button, ...ranges);
  });
  byId("levels").replaceChildren(...groups);
  byId("typing").hidden = keys.length > 0;
}

function drawProgress() {
  const { expectedWrong, settled, trend } = state;
  const outOf = (count, share) => [
    count,
    make("span", { className: "faint" }, ` of ${number(table.rows)} (${(100 * share).toFixed(share < 0.1 ? 1 : 0)}%)`),
  ];
  const about = (value) => (value < 10 ? value.toFixed(1) : number(Math.round(value)));
  byId("expected").replaceChildren(...outOf(`≈ ${about(expectedWrong)}`, expectedWrong / table.rows));
  byId("settled").replaceChildren(...outOf(number(settled), settled / table.rows));
  byId("settled-bar").style.width = `${(100 * settled) / table.rows}%`;

  const [width, top] = [Math.max(state.budget ?? 10, trend.length - 1), Math.max(...trend, 1)];
  const x = (index) => (240 * index) / width;
  const points = trend.map((value, index) => `${x(index)},${48 - (46 * value) / top}`).join(" ");
  byId("trend").querySelector("polyline").setAttribute("points", points);
  byId("trend").querySelector("polygon").setAttribute("points", `0,48 ${points} ${x(trend.length - 1)},48`);
  byId("pace").textContent =
    trend.length > 10 ? `Ten questions ago it was about ${about(trend.at(-11))}.` : "A rough estimate at first.";

  const entries = state.answers.toReversed().map(({ row, name, answer: given }) => {
    const parts = [make("span", {}, name), make("b", {}, wording(given))];
    return make("li", {}, make("button", { onclick: once(() => revisit(row)) }, ...parts));
  });
  byId("answers").replaceChildren(...entries);
}

// Input

// The second click of a double click would land on the next question, and so would Enter on a focused button.
function once(handle) {
  return (event) => {
    event.preventDefault();
    const clicks = event.detail ?? 0;
    if (clicks > 0) event.currentTarget.blur();
    if (clicks < 2 && state && !busy) handle();
  };
}

const commands = {
  skip: () => act({ event: "skip", row: state.focus.case.row }),
  undo: () => act({ event: "undo" }),
  keep: () => act({ event: "keep" }),
  back: () => show(state),
  range: () => {
    rangeEnds = rangeEnds ? null : [];
    drawControls();
  },
  download: () => exchange("table", undefined, saveFile),
  finish: () =>
    exchange("finish", {}, () => {
      for (const id of ["interview", "download", "finish"]) byId(id).hidden = true;
      byId("farewell").hidden = false;
      state = null;
    }),
};
for (const [id, command] of Object.entries(commands)) byId(id).onclick = once(command);

byId("typing").onsubmit = once(() => {
  const typed = byId("typed").value.trim();
  const exact = levels.indexOf(typed);
  const rank = exact >= 0 ? exact : levels.findIndex((level) => level.toLowerCase() === typed.toLowerCase());
  if (rank < 0) return notify(typed && `"${typed}" is not on the scale.`);
  byId("typed").value = "";
  pick(rank);
});

// While levels are typed, a letter is a shortcut only if no level begins with it.
function isTyping(key) {
  if (document.activeElement !== byId("typed") || key === "escape") return false;
  return byId("typed").value !== "" || levels.some((level) => level.toLowerCase().startsWith(key));
}

document.addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  if (event.repeat && ["enter", " "].includes(key)) event.preventDefault();
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey || !state || isTyping(key)) return;
  if (key === "enter" && event.target.closest("button, a, summary")) return;
  if (keys.includes(key)) return pick(keys.indexOf(key));
  const id = { r: "range", s: "skip", u: "undo", enter: "keep", escape: rangeEnds ? "range" : "back" }[key];
  if (id && !byId(id).hidden) {
    event.preventDefault();
    byId(id).click();
  }
});

drawLevels();
exchange("state", undefined, showResponse);
