// The end of a review: where it stands, and its files.

const FILES = {
  output: ["The table", "Your table, with the new labels and the decisions."],
  report: ["The report", "One page for an auditor."],
  certificate: ["The certificate", "A proof for monoopt verify that no labels cost less under these decisions."],
  changes: ["The list of changes", "With the decisions and the notes."],
};

function drawEnding() {
  const { open, suspects, reopened, decided, files, obstacles } = state;
  byId("verdict").textContent = open ? `${counted(open, "line")} ${open === 1 ? "is" : "are"} still open` : "The table is signed off";
  const parts = [open ? "The files mark those lines as open." : `No line is open, and ${counted(decided, "row")} ${decided === 1 ? "has" : "have"} a decision.`];
  if (suspects) parts.push(`${counted(suspects, "suspect")} without a decision will stay as labelled.`);
  if (reopened) parts.push(`${counted(reopened, "earlier decision")} no longer applied, on rows that need no change.`);
  byId("standing").textContent = parts.join(" ");
  const items = Object.entries(FILES).filter(([kind]) => files[kind] || obstacles[kind]).map(([kind, [title, use]]) => {
    const about = make("div", {}, make("strong", {}, title), faint(files[kind] ? use : obstacles[kind]), make("code", {}, files[kind] ?? ""));
    const button = make("button", { id: `download-${kind}`, ariaLabel: `Download ${title.toLowerCase()}`, onclick: once(() => download(kind)) }, "Download");
    return make("li", {}, about, files[kind] ? button : "");
  });
  byId("files").replaceChildren(...items);
}

// Fetched first, so that a failure is a message here and not a page of its own.
function download(kind) {
  whileBusy(async () => {
    const response = await fetch(`file/${kind}${location.search}`).catch(() => null);
    if (!response?.ok) return notify((await answerOf(response)).content.error);
    const link = make("a", { href: URL.createObjectURL(await response.blob()), download: state.files[kind].split(/[\\/]/).pop() });
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  });
}

function sayFarewell({ written, obstacles }) {
  for (const id of ["review", "undo", "finish"]) byId(id).hidden = true;
  const lines = written.map((path) => make("p", {}, "Written: ", make("code", {}, path)));
  byId("written").replaceChildren(...lines, ...Object.values(obstacles).map((text) => make("p", {}, text)));
  byId("farewell").hidden = false;
  state = null;
}
