const table = JSON.parse(byId("table").textContent);
const { levels } = table;
const highest = levels.length - 1;
const keys = chooseKeys();
const READING_TIME = 400; // milliseconds; input that comes sooner was meant for the case before

let state = null; // the server's latest word
let revisited = null; // an earlier answer, opened to be changed
let rangeEnds = null; // while a range is being given: the ends chosen so far
let review = null; // the overruled answers and the experts, as last fetched
let reviewing = false;
let finishing = false; // only then are the other experts' answers shown
let busy = false;
let readingTimer = null;

const isOver = () => ["spent", "exhausted"].includes(state.stage);
const stage = () => (revisited ? "revisit" : reviewing && review ? "review" : state?.stage);
const showsReview = () => stage() === "review" || (!revisited && isOver());
const inView = () => revisited ?? (showsReview() ? null : state.focus);
const takesAnswer = () => ["question", "revisit"].includes(stage());
const wording = ([low, high]) => (low === high ? levels[low] : `${levels[low]} to ${levels[high]}`);

// Talking to the command

async function exchange(path, body, use) {
  if (busy) return;
  setBusy(true);
  notify("");
  try {
    const { ok, status, content } = await request(path, body);
    if (ok) return await use(content);
    if (status === 409) await show(content);
    notify(content.error ?? "Nothing was recorded, because another tab had moved on. This is where things stand now.");
  } finally {
    setBusy(false);
  }
}

function setBusy(value) {
  busy = value;
  byId("interview").ariaBusy = String(value);
}

// A contradiction that arises during the review is dealt with first. The review then comes back.
async function show(next) {
  const wanted = next.stage !== "contradiction" && (reviewing || !next.focus);
  const found = wanted && (await request(findingsPath()));
  [state, revisited, rangeEnds, review] = [next, null, null, found.ok ? found.content : null];
  draw();
}

const findingsPath = () => (finishing ? "findings" : "findings/own");

function act(action) {
  if (action.event === "undo" || hasBeenSeen()) exchange("act", { revision: state.revision, action }, show);
}

function hasBeenSeen(isSeen = !readingTimer) {
  if (!isSeen) tell("That came too quickly after the step before, and was not recorded.");
  return isSeen;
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
  exchange(`case/${row}`, undefined, (found) => {
    [revisited, rangeEnds] = [found, null];
    draw();
  });
}

function openReview(found) {
  [review, reviewing, revisited, rangeEnds] = [found, true, null, null];
  draw();
}

async function finish() {
  if (showsReview() && !hasBeenSeen()) return;
  let isClear = showsReview() && review?.isWhole;
  finishing = true;
  if (!isClear) {
    await exchange(findingsPath(), undefined, (found) => {
      isClear = !needsAttention(found);
      if (!isClear) openReview(found);
    });
  }
  if (isClear) exchange("finish", {}, sayFarewell);
}

function sayFarewell({ written }) {
  for (const id of ["interview", "check", "download", "finish"]) byId(id).hidden = true;
  const lines = writtenFiles(written);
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
  byId("typed").value = "";
  drawControls();
  drawProgress();
  if (inView()) drawComparison(inView());
  else if (review) drawReview(review);
  if (byId("heading").getBoundingClientRect().top < 0) scrollTo(0, 0);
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
  if (stage() === "review") return [finishing ? "Before you finish" : "What became of the answers", summary(review)];
  const { case: own } = inView();
  if (stage() === "contradiction") {
    return [
      `Your answer for ${own.name} contradicts an earlier one`,
      `A case that stands at least as high on every criterion cannot get a lower ${table.label}. ` +
        "Click the answer that you want to change, or keep them all: monoopt then weighs them against each other.",
    ];
  }
  const legend =
    "Beside it are the nearest answered cases that it beats, or is beaten by, on every criterion listed." +
    (isDense() ? "" : " A dot shows where a value ranks in the whole table.");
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
    reviewing = finishing = false;
    draw();
  },
  check: () => exchange(findingsPath(), undefined, openReview),
  range: () => {
    rangeEnds = rangeEnds ? null : [];
    drawControls();
  },
  download: () => download("table"),
  finish,
  confirm: finish,
};
for (const [id, command] of Object.entries(commands)) byId(id).onclick = once(command);

let width = innerWidth;
addEventListener("resize", () => {
  if (innerWidth !== width && state && inView()) drawComparison(inView());
  width = innerWidth;
});
byId("comparison").classList.toggle("dense", isDense());
drawLevels();
setUpKeys();
exchange("state", undefined, show);
