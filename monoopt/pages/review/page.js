const table = JSON.parse(byId("table").textContent);
const READING_TIME = 500; // milliseconds; a decision that comes sooner was meant for the line before
const TYPING_PAUSE = 600; // after which a note is saved
const IDLE_TIME = 3000; // after which the list in the file gets its explanations

let state = null; // the server's latest word
let stage = "line"; // or "bulk", or "ending"
let busy = false;
let noteIsNew = false; // it was written since this line came into view
let afterNote = null; // where to go once a note on a line that was just decided is done
let readingTimer = null;
let noteTimer = null;
let idleTimer = null;
let turn = Promise.resolve();

// Talking to the command. Requests take turns, so each carries the revision that the one before it left.

const inTurn = (work) => (turn = turn.then(work, work));

function post(path, body) {
  clearTimeout(idleTimer);
  if (path !== "complete") idleTimer = setTimeout(() => state?.lacks_explanations && inTurn(() => post("complete")), IDLE_TIME);
  return request(path, { revision: state?.revision, row: state?.line?.row, ...body });
}

// A note that cannot be saved stops the work, which would wipe it from the page.
async function whileBusy(work) {
  if (busy) return;
  byId("review").ariaBusy = busy = true;
  notify("");
  await inTurn(async () => (await saveNote()) && work()).finally(() => (byId("review").ariaBusy = busy = false));
}

function step(path, body = {}, use = moveOn) {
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

const isNoting = () => document.activeElement === byId("note") || hasUnsavedNote();

// A note that was begun meanwhile is about the line still in view, so the page stays there until it is done.
async function moveOn(next) {
  const message = next.message;
  if (next.line && !next.line.explained) {
    tell(message);
    state.revision = next.revision;
    const { ok, content } = await post("show", { row: next.line.row });
    if (!ok) return notify(content.error);
    next = { ...content, message };
  }
  if (!state?.line || !isNoting()) return show(next);
  const { ok, content } = await post("show", {});
  if (!ok) return notify(content.error);
  showKeepingNote({ ...content, message: `${message ?? ""} Enter saves the note and moves on.` });
  afterNote = { row: next.line?.row ?? null };
}

function showKeepingNote(next) {
  const typed = hasUnsavedNote() ? byId("note").value : null;
  show(next);
  if (typed !== null) byId("note").value = typed;
}

function catchUp(content) {
  showKeepingNote(content);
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
    noteIsNew = true;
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
  [state, noteIsNew, afterNote] = [next, false, null];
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
  drawTally();
  drawList();
  return enter(next.line || next.clash ? "line" : "ending");
}

async function enter(next) {
  if (next === "ending") await drawEnding();
  stage = next;
  for (const id of ["line", "bulk", "ending"]) byId(id).hidden = stage !== id || (id === "line" && !state.line);
  byId("resume").hidden = !state.line && state.first === null;
  // Enter on a button that kept the focus would decide the next line.
  if (!document.activeElement.closest("#finding, #lines, nav, #noting")) byId(stage).querySelector("h2").focus({ preventScroll: true });
  const top = byId("desk").getBoundingClientRect().top;
  if (top < 0) byId("desk").scrollIntoView();
  clearTimeout(readingTimer);
  byId("review").dataset.ready = false;
  readingTimer = setTimeout(() => ([readingTimer, byId("review").dataset.ready] = [null, true]), READING_TIME);
}

// Input

// The second click of a double click would land on the next line.
function once(handle) {
  return (event) => event.detail < 2 && state && !busy && handle();
}

const resume = () => visit(state.line?.row ?? state.first);
const commands = {
  accept: () => decide("accept"),
  keep: () => decide("keep"),
  exempt: () => decide("exempt"),
  dismiss: () => decide("dismiss"),
  clear: () => decide("clear"),
  before: () => visit(state.line.before),
  after: () => visit(state.line.after),
  undo: () => step("undo"),
  "accept-all": lookAheadForAll,
  "confirm-all": () => isTooSoon() || step("decide-all", bulkFilter),
  "cancel-all": resume,
  finish: () => whileBusy(() => enter("ending")),
  resume,
  stop: () => isTooSoon() || step("finish", { decided_only: isDecidedOnly() }, sayFarewell),
  more: () => ((pages += 1), drawList()),
};
for (const [id, command] of Object.entries(commands)) byId(id).onclick = once(command);

byId("finding").oninput = () => {
  pages = 1;
  drawList();
  if (stage === "bulk") resume(); // what was shown there is about other lines
};
byId("applying").onchange = () => inTurn(drawEnding);
byId("note").oninput = () => {
  clearTimeout(noteTimer);
  noteTimer = setTimeout(() => inTurn(saveNote), TYPING_PAUSE);
};

// In a field, keys type. Enter and Escape hand them back to the page.
async function keyInField(event) {
  if (event.isComposing || !(event.key === "Escape" || (event.key === "Enter" && !event.shiftKey))) return;
  event.preventDefault();
  event.target.blur();
  if (event.target === byId("note")) {
    await inTurn(saveNote);
    if (afterNote) visit(afterNote.row);
  } else if (event.key === "Enter") {
    await drawList();
    byId("lines").querySelector("button")?.click();
  }
}
byId("note").onkeydown = byId("search").onkeydown = keyInField;
byId("level").onkeydown = keyInLevels;
byId("level").onfocus = () => (levelKeys = { typed: "", at: 0, hasChosen: false });
byId("level").onchange = () => {
  levelKeys.hasChosen = true;
  lookAhead({ ...effects, accept: undefined });
};

const FIELD_KEYS = { n: "note", l: "level", "/": "search" };
const DECISION_KEYS = { a: "accept", k: "keep", e: "exempt", d: "dismiss", c: "clear" };
const BUTTON_KEYS = { u: "undo", f: "finish", b: "accept-all", arrowleft: "before", arrowright: "after" };

function shortcutFor(key) {
  if (!state || (key.length > 1 && key !== "escape" && document.activeElement.matches("select"))) return;
  if (FIELD_KEYS[key]) return { run: () => byId(FIELD_KEYS[key]).focus(), atOnce: true, follows: key === "n" ? Object.keys(DECISION_KEYS) : [] };
  const id = DECISION_KEYS[key] ?? BUTTON_KEYS[key] ?? { escape: stage === "bulk" ? "cancel-all" : "resume" }[key];
  if (!id) return;
  if (busy || !byId(id).offsetParent) return { run: () => {} };
  if (!DECISION_KEYS[key]) return { run: () => byId(id).click() };
  const seen = state.line;
  return { run: isTooSoon() ? () => {} : () => !busy && state.line === seen && decide(id) };
}

// Words that are typed with no field open can only be meant as a note.
function onTyping(text) {
  if (text.trim().length < 2 || !state || !byId("note").offsetParent) return;
  byId("note").focus();
  byId("note").value = `${byId("note").value} ${text}`.trimStart();
  byId("note").oninput();
}

listenForKeys({ shortcutFor, onTyping, onWaiting: (isHeld) => (byId("review").ariaBusy = busy || isHeld) });
addEventListener("beforeunload", (event) => hasUnsavedNote() && event.preventDefault());

drawFilters();
step("show", {}, async (first) => show(first.first === null ? first : (await post("show", { row: first.first })).content));
