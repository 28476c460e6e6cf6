const table = JSON.parse(byId("table").textContent);
const { levels } = table;
const highest = levels.length - 1;
const keys = chooseKeys();
const narrowWindow = matchMedia("(max-width: 600px)");
const READING_TIME = 400; // milliseconds; input that comes sooner was meant for the case before

let state = null; // the server's latest word
let revisited = null; // an earlier answer, opened to be changed
let rangeEnds = null; // while a range is being given: the ends chosen so far
let review = null; // the overruled answers and the experts, as last fetched
let reviewing = false;
let busy = false;
let readingTimer = null;

const isOver = () => ["spent", "exhausted"].includes(state.stage);
const stage = () => (revisited ? "revisit" : reviewing && review ? "review" : state?.stage);
const showsReview = () => stage() === "review" || (!revisited && isOver());
const inView = () => revisited ?? (showsReview() ? null : state.focus);
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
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
      await show(await response.json());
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

// A contradiction that arises during the review is dealt with first. The review then comes back.
async function show(next) {
  const wanted = next.stage !== "contradiction" && (reviewing || !next.focus);
  const response = wanted && (await fetch("review" + location.search).catch(() => null));
  [state, revisited, rangeEnds, review] = [next, null, null, response?.ok ? await response.json() : null];
  draw();
}

const showResponse = async (response) => show(await response.json());

function act(action) {
  if (action.event === "undo" || hasBeenSeen()) exchange("act", { revision: state.revision, action }, showResponse);
}

function hasBeenSeen() {
  if (readingTimer) byId("status").textContent = "That came too quickly after the step before, and was not recorded.";
  return !readingTimer;
}

function allowTimeToRead() {
  clearTimeout(readingTimer);
  byId("interview").dataset.ready = false;
  readingTimer = setTimeout(() => {
    readingTimer = null;
    byId("interview").dataset.ready = true;
  }, READING_TIME);
}

function answer(low, high) {
  act({ event: "answer", row: inView().case.row, lowest: levels[low], highest: levels[high] });
}

function pick(rank) {
  if (busy || !takesAnswer() || !hasBeenSeen()) return;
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

function openReview(found) {
  [review, reviewing, revisited, rangeEnds] = [found, true, null, null];
  draw();
}

async function finish() {
  if (showsReview() && !hasBeenSeen()) return;
  let isClear = showsReview();
  if (!isClear) {
    await exchange("review", undefined, async (response) => {
      const found = await response.json();
      isClear = !needsAttention(found);
      if (!isClear) openReview(found);
    });
  }
  if (isClear) exchange("finish", {}, async (response) => sayFarewell(await response.json()));
}

function sayFarewell({ written }) {
  for (const id of ["interview", "check", "download", "finish"]) byId(id).hidden = true;
  const lines = written.map((path) => make("p", {}, "Written: ", make("code", {}, path)));
  byId("written").replaceChildren(...(lines.length ? lines : ["There are no answers yet, so no file was replaced."]));
  byId("farewell").hidden = false;
  state = null;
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
  byId("review").hidden = !(showsReview() && review);
  byId("typed").value = byId("rest").textContent = "";
  drawControls();
  drawProgress();
  if (inView()) drawComparison(inView());
  else if (review) drawReview(review);
  allowTimeToRead();
}

function headline() {
  const handOver = "Every row has a label: download the table, or finish. You can still change any answer.";
  if (stage() === "spent") {
    const heading = `That was the last of ${counted(state.budget, "question")}`;
    return [heading, `${handOver} For more questions, run the command again with a greater --budget.`];
  }
  if (stage() === "exhausted") {
    return [state.settled === table.rows ? "Every row is settled" : "There is nothing left to ask", handOver];
  }
  if (stage() === "review") return ["Before you finish", "This is what became of the answers."];
  const { case: own, hidden } = inView();
  if (stage() === "contradiction") {
    return [
      `Your answer for ${own.name} contradicts an earlier one`,
      `A case that stands at least as high on every criterion cannot get a lower ${table.label}. ` +
        "Click the answer that you want to change, or keep them all: the learner then weighs them against each other." +
        (hidden ? ` ${number(hidden)} more that it contradicts are not shown.` : ""),
    ];
  }
  const legend = "Beside it are the nearest answered cases that it beats, or is beaten by, on every criterion.";
  const heading = revisited && own.answer ? `Change the ${table.label} of ${own.name}` : `Which ${table.label} for ${own.name}?`;
  return [heading, legend];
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
  back: () => {
    [revisited, rangeEnds] = [null, null];
    draw();
  },
  resume: () => {
    reviewing = false;
    draw();
  },
  check: () => exchange("review", undefined, async (response) => openReview(await response.json())),
  range: () => {
    rangeEnds = rangeEnds ? null : [];
    drawControls();
  },
  // Asking for the state first turns a command that has stopped into a message.
  download: () => exchange("state", undefined, () => location.assign(byId("download").href)),
  finish,
  confirm: finish,
};
for (const [id, command] of Object.entries(commands)) byId(id).onclick = once(command);

byId("typing").onsubmit = once(() => {
  const typed = byId("typed").value.trim();
  const exact = levels.indexOf(typed);
  const rank = exact >= 0 ? exact : levels.findIndex((level) => level.toLowerCase() === typed.toLowerCase());
  byId("typed").value = "";
  if (rank < 0) return notify(typed && `"${typed}" is not on the scale.`);
  pick(rank);
});

// While levels are typed, a letter is a shortcut only if no level begins with it.
function isTyping(key) {
  if (document.activeElement !== byId("typed") || key === "escape") return false;
  return byId("typed").value !== "" || levels.some((level) => level.toLowerCase().startsWith(key));
}

document.addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  if (state && !event.altKey && scrollCase(key)) return event.preventDefault();
  if (event.repeat && ["enter", " "].includes(key)) event.preventDefault();
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey || !state || isTyping(key)) return;
  if (key === "enter" && event.target.closest("button, a, summary")) return;
  if (keys.includes(key)) return pick(keys.indexOf(key));
  if (key === "escape") byId("typed").value = "";
  const escape = rangeEnds ? "range" : revisited ? "back" : "resume";
  const id = { r: "range", s: "skip", u: "undo", enter: "keep", escape }[key];
  if (id && !byId(id).hidden) {
    event.preventDefault();
    byId(id).click();
  }
});

byId("download").search = location.search;
byId("case").onscroll = pointToRest;
new ResizeObserver(pointToRest).observe(byId("case"));
narrowWindow.onchange = () => state && draw();
byId("comparison").classList.toggle("dense", isDense());
drawLevels();
exchange("state", undefined, showResponse);
