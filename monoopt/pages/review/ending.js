// The end of a review: where it stands, and its files.

const FILES = {
  output: ["The table", "Your table, with the new labels and the decisions."],
  report: ["The report", "One page for an auditor."],
  certificate: ["The certificate", "A proof for monoopt verify of the least loss under these decisions."],
  decisions: ["The decisions", "A copy of the list, which stays with the certificate."],
  changes: ["The list of changes", "With the decisions and the notes."],
};

const isDecidedOnly = () => table.decided_only || (state.open > 0 && byId("decided-only").checked);

async function drawEnding() {
  const { open, open_changes, open_exceptions, reopened, suspects, decided, in_bulk } = state;
  const { ok, content } = await post("files", { decided_only: isDecidedOnly() });
  if (!ok) return notify(content.error);
  byId("verdict").textContent = open ? `${counted(open, "line")} ${open === 1 ? "is" : "are"} still open` : "The table is signed off";
  const bulk = in_bulk ? `, ${number(in_bulk)} of them in bulk` : "";
  const parts = [open ? "The table is not signed off, and the files say so." : `No line is open, and ${counted(decided, "line")} ${decided === 1 ? "was" : "were"} decided${bulk}.`];
  if (open_changes + open_exceptions && !isDecidedOnly()) parts.push("What the open lines propose will be applied, although nobody has agreed to it.");
  if (reopened) parts.push(`Nobody has dealt with ${counted(reopened, "earlier decision")} whose row has changed or gone.`);
  if (suspects) parts.push(`${counted(suspects, "suspect")} without a decision will stay as labelled.`);
  if (table.decided_only) parts.push("Only the accepted changes will be made, as --decided-only asks.");
  byId("standing").textContent = parts.join(" ");
  byId("applying").hidden = !open || table.decided_only;
  const items = Object.entries(FILES).filter(([kind]) => content.files[kind]).map(([kind, [title, use]]) => {
    const about = make("div", {}, make("strong", {}, title), faint(use), make("code", {}, content.files[kind]));
    const onclick = once(() => whileBusy(() => download(`file/${kind}${isDecidedOnly() ? "/decided-only" : ""}`)));
    return make("li", {}, about, make("button", { id: `download-${kind}`, ariaLabel: `Download ${title.toLowerCase()}`, onclick }, "Download"));
  });
  byId("files").replaceChildren(...items);
}

function sayFarewell({ written, obstacles, command }) {
  for (const id of ["review", "undo", "finish"]) byId(id).hidden = true;
  byId("written").replaceChildren(...writtenFiles(written), ...Object.values(obstacles).map((text) => make("p", {}, text)));
  byId("checking").hidden = !command;
  byId("command").textContent = command;
  byId("file").textContent = state.file;
  byId("farewell").hidden = false;
  state = null;
}
