// The three choices. None can be made before the page has shown what it would do.

const DECISIONS = ["accept", "keep", "exempt"];
const DOING = { accept: "Accepting", keep: "Keeping this label", exempt: "Exempting it" };

const SPELLING_TIME = 1000; // milliseconds between the characters of one level

let effects = {}; // by decision, for the line and the level in view; replaced whenever those change

const chosenRank = () => (byId("level").value === "" ? null : Number(byId("level").value));
const choiceOf = (decision) => ({ row: state.line.row, decision, rank: decision === "accept" ? chosenRank() : null });
const boxOf = (decision) => document.querySelector(`[data-decision=${decision}]`);

function drawChoices(line) {
  byId("choices").hidden = line.gone;
  byId("dismissing").hidden = !line.can_dismiss;
  byId("dismissal").textContent = line.gone
    ? "It says that you have seen this. The decision stays on record."
    : "It says that you have seen this, and binds nothing. The row is then treated like any other.";
  if (line.gone) {
    effects = {};
    byId("ways-out").replaceChildren();
    byId("review").dataset.previewed = true;
    return;
  }
  const options = table.levels.map((level, rank) => new Option(level, rank));
  const hasProposal = line.new >= 0 && (line.new !== line.old || line.decision === "accept");
  byId("level").replaceChildren(...(hasProposal ? [] : [new Option("…", "")]), ...options);
  byId("level").value = hasProposal ? line.new : "";
  byId("keep").firstChild.replaceChildren("Keep", ...(line.old < 0 ? [] : [" ", level(line.old)]));
  for (const decision of DECISIONS) byId(decision).ariaPressed = String(line.decision === decision);
  lookAhead({});
}

async function lookAhead(known) {
  const mine = (effects = known);
  byId("accept").firstChild.replaceChildren("Accept", ...(chosenRank() === null ? [] : [" ", level(chosenRank())]));
  if (chosenRank() === null) mine.accept = { status: "impossible", error: "Choose a level first." };
  drawEffects();
  for (const decision of DECISIONS.filter((each) => !mine[each])) {
    await inTurn(async () => {
      if (effects !== mine) return;
      const { ok, status, content } = await post("preview", { choice: choiceOf(decision) });
      if (effects !== mine) return;
      if (status === 409) return catchUp(content);
      mine[decision] = ok ? content : { status: "impossible", error: content.error };
      drawEffects();
    });
  }
}

// While the file's decisions clash, any step is allowed: it may take several to get out.
const isBarred = ({ status }) => status === "impossible" || (status === "clash" && !state.clash);

function drawEffects() {
  for (const decision of DECISIONS) {
    const effect = effects[decision];
    byId(decision).disabled = !effect || isBarred(effect);
    boxOf(decision).classList.toggle("clash", effect?.status === "clash");
    boxOf(decision).querySelector(".effect").replaceChildren(...(effect ? wording(decision, effect) : [faint("Working out what it does…")]));
  }
  const clashing = state.clash ? [] : DECISIONS.filter((decision) => effects[decision]?.status === "clash");
  byId("ways-out").replaceChildren(...clashing.map((decision) => waysOut(decision, effects[decision])));
  byId("review").dataset.previewed = DECISIONS.every((decision) => effects[decision]);
}

function wording(decision, effect) {
  const headline = (text) => make("strong", {}, `${DOING[decision]} ${text}.`);
  if (effect.status === "impossible") return [faint(effect.error)];
  if (effect.status === "unknown") return ["The search ran out of time, so the effect is not known."];
  if (effect.status === "clash") return [headline("would clash"), state.clash ? "" : "The ways out are below."];
  if (effect.status === "others clash") return [headline("ends its clashes"), `${number(effect.count)} among other rows would be left.`];
  const proviso = effect.status === "optimal" ? "" : " This is an estimate, from a search that was cut short.";
  const totals = `${counted(effect.open, "open line")} left; loss ${number(effect.loss)}.${proviso}`;
  if (effect.moved === undefined) return [headline("ends all clashes"), totals];
  const { moved, returned, excused } = effect;
  const back = returned ? ` ${returned === moved ? (moved > 1 ? "All go" : "It goes") : `${number(returned)} of them go`} back to the label in the table.` : "";
  const exceptions = excused ? `It makes ${counted(excused, "new exception")}. ` : "";
  return [
    headline(moved ? `moves ${counted(moved, "other")}` : "moves no other row"),
    exceptions + totals,
    moved ? make("p", { className: "faint" }, ...examplesOf(effect), back) : "",
  ];
}

function examplesOf({ moved, moves }) {
  const sentences = moves.flatMap(([name, from, to]) => [`Row ${name} goes from `, level(from), " to ", level(to), ". "]);
  return moved > moves.length ? [...sentences, `${counted(moved - moves.length, "more row")} would move.`] : sentences;
}

function waysOut(decision, effect) {
  const label = `${byId(decision).firstChild.textContent} all the same, and reopen the decisions in the way (${number(effect.reopens)})`;
  const force = effect.reopens ? make("button", { onclick: once(() => decide(decision, true)) }, label) : "";
  return make("section", { className: "clash" }, make("h3", {}, `${DOING[decision]} would clash`), force, clashList(effect));
}

function isTooSoon() {
  if (readingTimer) tell("That came too soon after the step before, and was not recorded.");
  return Boolean(readingTimer);
}

function decide(decision, reopen = false) {
  const effect = effects[decision];
  if (!state.line || stage !== "line" || isTooSoon()) return;
  if (!effect && DECISIONS.includes(decision)) return tell("Its effect was not known yet, so that was not recorded.");
  if (effect?.status === "impossible") return tell(effect.error);
  if (effect && isBarred(effect) && !reopen) {
    byId("ways-out").scrollIntoView({ block: "nearest" });
    return tell(`${DOING[decision]} would clash, and was not recorded.`);
  }
  const note_is_new = noteIsNew || hasUnsavedNote();
  step("decide", { choice: { ...choiceOf(decision), reopen }, note_is_new, among: filter() });
}

let levelKeys = { typed: "", at: 0, hasChosen: false };

// In the menu of levels, characters spell a level. Once one is chosen, other characters are shortcuts again.
function keyInLevels(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (["Enter", "Escape"].includes(event.key)) return event.preventDefault(), event.target.blur();
  const isSpelling = levelKeys.typed && event.timeStamp - levelKeys.at < SPELLING_TIME;
  if (event.key.length > 1 || (!isSpelling && (levelKeys.hasChosen || event.key === " "))) return;
  const typed = (isSpelling ? levelKeys.typed : "") + event.key.toLowerCase();
  const names = table.levels.map((name) => name.toLowerCase());
  const rank = names.includes(typed) ? names.indexOf(typed) : names.findIndex((name) => name.startsWith(typed));
  if (rank < 0 && levelKeys.hasChosen) return;
  event.preventDefault();
  if (rank < 0) return;
  Object.assign(levelKeys, { typed, at: event.timeStamp });
  event.target.value = rank;
  event.target.onchange();
}
