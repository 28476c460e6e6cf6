// The counts, and the searchable list.

let pages = 1;
let searches = 0;

function drawTally() {
  const { open, suspects, reopened, decided, clash } = state;
  byId("open").textContent = clash ? "Decisions clash" : `${number(open)} open`;
  byId("done").style.width = clash ? 0 : `${100 - (100 * (open + suspects + reopened)) / (open + suspects + reopened + decided || 1)}%`;
  const parts = [`${number(decided)} decided.`];
  if (suspects) parts.push(`${counted(suspects, "further suspect")} to look at, by an estimate.`);
  if (reopened) parts.push(`${counted(reopened, "earlier decision")} to look at again.`);
  if (!clash) parts.push(`Total loss ${number(state.loss)}${state.status === "optimal" ? "" : ", not proved least"}.`);
  byId("tally").textContent = parts.join(" ");
  byId("undo").disabled = !state.undo;
  byId("undo").title = state.undo ? `Undo ${state.undo}` : "";
  Object.assign(byId("file-notice"), { textContent: state.file_notice, hidden: !state.file_notice });
}

function drawList() {
  const mine = ++searches;
  return inTurn(async () => {
    if (mine !== searches || !state) return;
    const text = byId("search").value;
    const { ok, content } = await post("search", { text, shown: byId("shown").value, pages });
    if (!ok) return;
    const { count, lines } = content;
    byId("lines").replaceChildren(...lines.map(entry));
    byId("more").hidden = lines.length === count;
    const none = text.trim() ? `No id or note ${byId("shown").value === "all" ? "among the rows in use" : "on these lines"} holds “${text}”.` : "No lines.";
    byId("found").textContent = !count ? none : lines.length < count ? `${number(lines.length)} of ${number(count)} shown.` : "";
    const current = byId("lines").querySelector("[aria-current=true]");
    if (current) byId("lines").scrollTop = current.offsetTop - byId("lines").clientHeight / 2;
  });
}

function entry(line) {
  const estimate = line.probability === null ? "" : `≈ ${Math.min(99, Math.round(100 * line.probability))}%`;
  const standing = PAST[line.decision] ?? (estimate || (line.open ? "open" : line.reopened ? "reopened" : ""));
  const button = make(
    "button",
    { ariaCurrent: String(line.row === state.line?.row), onclick: once(() => visit(line.row)) },
    make("span", {}, line.name),
    make("span", {}, move(line.old, line.new)),
    make("span", { className: line.decision ? "faint decided" : "faint" }, standing),
    line.note ? faint(line.note) : "",
  );
  return make("li", {}, button);
}
