// The counts, the list with its filters, and deciding all the lines that it shows.

let pages = 1;
let searches = 0;
let bulkFilter = null; // the one whose effect is in view

function filter() {
  const chosen = (id) => byId(id).value || null;
  const segment = chosen("segment")?.split(" ").map(Number);
  return { text: byId("search").value, shown: chosen("shown"), kind: chosen("kind"), direction: chosen("direction"), steps: chosen("steps"), segment };
}

function drawFilters() {
  const groups = table.segments.map(([name, values], column) =>
    make("optgroup", { label: name }, ...values.map((text, code) => new Option(text || "(blank)", `${column} ${code}`))),
  );
  byId("segment").append(...groups);
  byId("segment").hidden = !groups.length;
}

function drawTally() {
  const { open, suspects, reopened, decided, in_bulk, clash } = state;
  byId("open").textContent = clash ? "Decisions clash" : `${number(open)} open`;
  byId("done").style.width = clash ? 0 : `${100 - (100 * (open + suspects)) / (open + suspects + decided || 1)}%`;
  const parts = [`${number(decided)} decided${in_bulk ? `, ${number(in_bulk)} of them in bulk` : ""}.`];
  if (suspects) parts.push(`${counted(suspects, "further suspect")} to look at, by an estimate.`);
  if (reopened) parts.push(`${counted(reopened, "earlier decision")} to look at again.`);
  if (!clash) parts.push(`Loss (the cost of all changes): ${number(state.loss)}${state.status === "optimal" ? "" : ", not proved least"}.`);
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
    const { ok, content } = await post("search", { ...filter(), pages });
    if (!ok) return;
    const { count, waiting, lines } = content;
    byId("accept-all").disabled = !waiting || Boolean(state.clash);
    byId("accept-all").firstChild.textContent = waiting ? `Accept ${counted(waiting, "line")} at once…` : "Accept at once…";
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
  const standing = line.decision ? decisionOf(line) : estimate || (line.reopened ? "reopened" : line.open ? "open" : "");
  const button = make(
    "button",
    { ariaCurrent: String(line.row === state.line?.row), onclick: once(() => visit(line.row)) },
    make("span", {}, line.name),
    make("span", {}, ...(line.gone ? ["gone"] : move(line.old, line.new))),
    make("span", { className: line.decision ? "faint decided" : "faint" }, standing),
    line.note ? faint(line.note) : "",
  );
  return make("li", {}, button);
}

function lookAheadForAll() {
  const wanted = filter();
  step("preview-all", wanted, (effect) => {
    bulkFilter = wanted;
    drawBulk(effect);
    return enter("bulk");
  });
}

function drawBulk(effect) {
  const { lines, decisions, accepted, estimates, status } = effect;
  byId("bulk-heading").textContent = `Accept ${counted(lines, "line")} at once?`;
  const items = accepted.map(([from, to, count]) => make("li", {}, `Accept ${counted(count, "row")}: `, ...move(from, to)));
  if (decisions.exempt) items.push(make("li", {}, `Exempt ${counted(decisions.exempt, "row")} that the solver left out of the rules`));
  if (decisions.dismiss) items.push(make("li", {}, `Dismiss ${counted(decisions.dismiss, "earlier decision")} whose row needs no change, or has gone`));
  const parts = [make("ul", {}, ...items)];
  const say = (...content) => parts.push(make("p", {}, ...content));
  if (estimates) parts.push(make("p", { className: "notice" }, `${number(estimates)} of them rest on an estimate alone, and the repair does not ask for them.`));
  if (status === "unknown") say("The search ran out of time, so the effect is not known.");
  else if (status === "clash") parts.push(make("section", { className: "clash" }, make("h3", {}, "Together they would clash. Narrow the list, or decide these rows first."), clashList(effect)));
  else {
    const moves = effect.moved ? `That moves ${counted(effect.moved, "other row")}.` : "That moves no other row.";
    const left = effect.open ? `${counted(effect.open, "open line")} left` : "No open line is left, so the table is signed off";
    say(make("strong", {}, moves), ` ${left}; loss ${number(effect.loss)}${status === "optimal" ? "" : ", by an estimate"}. `, ...examplesOf(effect));
  }
  byId("bulk-effect").replaceChildren(...parts);
  byId("confirm-all").disabled = status === "clash";
  byId("confirm-all").textContent = `Accept ${counted(lines, "line")}`;
}
