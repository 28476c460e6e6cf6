const table = JSON.parse(byId("table").textContent);
const READING_TIME = 500; // milliseconds; a decision that comes sooner was meant for the line before
const TYPING_PAUSE = 600; // after which a note is saved

let state = null; // the server's latest word
let isEnding = false;
let busy = false;
let readingTimer = null;
let noteTimer = null;
let turn = Promise.resolve();

// Talking to the command. Requests take turns, so each carries the revision that the one before it left.

const inTurn = (work) => (turn = turn.then(work, work));

async function post(path, body) {
  const seen = { revision: state?.revision, row: state?.line?.row, ...body };
  return answerOf(await fetch(path + location.search, { method: "POST", body: JSON.stringify(seen) }).catch(() => null));
}

async function answerOf(response) {
  if (!response || response.status === 403) {
    return { content: { error: "The command has stopped. Every decision listed here is saved. Run it again, and open the address that it prints." } };
  }
  const failed = { error: "The command failed; its terminal says why. Earlier decisions are saved." };
  return { ok: response.ok, status: response.status, content: await response.json().catch(() => failed) };
}

// A note that cannot be saved stops the work, which would wipe it from the page.
async function whileBusy(work) {
  if (busy) return;
  byId("review").ariaBusy = busy = true;
  notify("");
  await inTurn(async () => (await saveNote()) && work()).finally(() => (byId("review").ariaBusy = busy = false));
}

function step(path, body = {}, use = show) {
  const seen = state?.line;
  return whileBusy(async () => {
    // The page may have caught up with another tab while this request waited for its turn.
    if (state?.line !== seen && path !== "show") return;
    const { ok, status, content } = await post(path, body);
    if (ok) await use(content);
    else if (status === 409) catchUp(content);
    else notify(content.error);
  });
}

function catchUp(content) {
  const typed = hasUnsavedNote() ? byId("note").value : null;
  show(content);
  if (typed !== null) byId("note").value = typed;
  notify("The decisions were changed in another tab or program, so nothing was recorded here. This is where things stand now.");
}

const hasUnsavedNote = () => Boolean(state?.line) && byId("note").value.trim() !== state.line.note.replace(/\r\n?/g, "\n");

async function saveNote() {
  clearTimeout(noteTimer);
  if (!hasUnsavedNote()) return true;
  const text = byId("note").value.trim();
  const { ok, status, content } = await post("note", { text });
  if (ok) {
    Object.assign(state, content).line.note = text;
    tell(`Saved the note on ${state.line.name}.`);
    drawTally();
    drawList();
  } else if (status === 409) catchUp(content);
  else notify(content.error);
  return ok;
}

const visit = (row) => step("show", { row });

// Drawing

function show(next) {
  [state, isEnding] = [next, !next.line && !next.clash];
  if (next.line) {
    byId("note").value = next.line.note;
    drawLine(next.line);
    drawChoices(next.line);
  } else effects = {};
  const advice = "There are no labels until this is resolved. Change or clear a decision, or exempt a row.";
  const clash = next.clash ? [make("h2", {}, "The decisions clash"), make("p", {}, advice), clashList(next.clash)] : [];
  byId("clashes").replaceChildren(...clash);
  byId("clashes").hidden = !next.clash;
  byId("finish").disabled = Boolean(next.clash);
  tell(next.message ?? "");
  drawStage();
  drawTally();
  drawList();
}

function drawStage() {
  byId("line").hidden = isEnding || !state.line;
  byId("ending").hidden = !isEnding;
  byId("resume").hidden = !state.line && state.first === null;
  if (isEnding) drawEnding();
  // Enter on a button that kept the focus would decide the next line.
  if (!document.activeElement.closest("aside, nav")) byId("heading").focus({ preventScroll: true });
  if (byId("desk").getBoundingClientRect().top < 0) byId("desk").scrollIntoView();
  clearTimeout(readingTimer);
  byId("review").dataset.ready = false;
  readingTimer = setTimeout(() => ([readingTimer, byId("review").dataset.ready] = [null, true]), READING_TIME);
}

function notify(text) {
  Object.assign(byId("notice"), { textContent: text, hidden: !text });
}

function tell(text) {
  byId("status").textContent = text;
}

// Input

// The second click of a double click would land on the next line.
function once(handle) {
  return (event) => event.detail < 2 && state && !busy && handle();
}

const commands = {
  accept: () => decide("accept"),
  keep: () => decide("keep"),
  exempt: () => decide("exempt"),
  clear: () => decide("clear"),
  before: () => visit(state.line.before),
  after: () => visit(state.line.after),
  undo: () => step("undo"),
  finish: () => whileBusy(() => ((isEnding = true), drawStage())),
  resume: () => visit(state.line?.row ?? state.first),
  stop: () => readingTimer || step("finish", {}, sayFarewell),
  more: () => ((pages += 1), drawList()),
};
for (const [id, command] of Object.entries(commands)) byId(id).onclick = once(command);

byId("level").onchange = () => lookAhead({ ...effects, accept: undefined });
byId("search").oninput = byId("shown").onchange = () => ((pages = 1), drawList());
byId("note").oninput = () => {
  clearTimeout(noteTimer);
  noteTimer = setTimeout(() => inTurn(saveNote), TYPING_PAUSE);
};

// In a field, keys type. Enter and Escape hand them back to the page.
async function keyInField(event) {
  if (event.isComposing || !(event.key === "Escape" || (event.key === "Enter" && !event.shiftKey))) return;
  event.preventDefault();
  event.target.blur();
  if (event.target === byId("note")) inTurn(saveNote);
  if (event.target === byId("search") && event.key === "Enter") {
    await drawList();
    byId("lines").querySelector("button")?.click();
  }
}

document.addEventListener("keydown", (event) => {
  if (!state || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.matches("input, textarea, select")) return keyInField(event);
  const key = event.key.toLowerCase();
  if (event.repeat && ["enter", " "].includes(key)) event.preventDefault();
  if (event.repeat && !key.startsWith("arrow")) return;
  const field = { n: "note", l: "level", "/": "search" }[key];
  const decision = { a: "accept", k: "keep", e: "exempt" }[key];
  const button = { c: "clear", u: "undo", f: "finish", escape: "resume", arrowleft: "before", arrowright: "after" }[key];
  if (field || decision || button) event.preventDefault();
  if (field && !busy) byId(field).focus();
  if (decision && !busy) decide(decision);
  if (button && byId(button).offsetParent) byId(button).click();
});

addEventListener("beforeunload", (event) => hasUnsavedNote() && event.preventDefault());

step("show", {}, async (first) => show(first.first === null ? first : (await post("show", { row: first.first })).content));
