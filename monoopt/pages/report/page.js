const lists = Object.fromEntries([...document.querySelectorAll("table.rows")].map((table) => [table.id, new RowList(table)]));
const changes = report.lists.changes.map(rowAt);
const controls = ["search", "kind", "size", "sort"].map(byId);

function applyFilters() {
  const [typed, kind, size, sort] = controls.map(({ value }) => value.trim());
  const query = fold(typed);
  const named = query ? lookUp(query) : undefined;
  byId("answer").replaceChildren(...(named ? answerTo(typed, named) : []));
  const found = selectChanges(changes, { query, kind, size, sort }, new Set(named?.exact));
  lists.changes?.show(found.map(({ place }) => place));

  const chosen = [byId("kind"), byId("size")].filter(({ value }) => value).map((each) => each.selectedOptions[0].text.toLowerCase());
  const filters = [...(query ? [`matching “${typed}”`] : []), ...chosen];
  byId("filtered").hidden = !filters.length || !changes.length;
  byId("filtered").firstChild.textContent =
    `The list is filtered (${filters.join("; ")}). It shows ${number(found.length)} of ${count(changes.length, "change")}.`;
}

// The controls are kept in the history, and not refilled by the browser, so that after Back the list follows them.
function onInput() {
  applyFilters();
  history.replaceState(controls.map(({ value }) => value), "");
}

const sections = [...document.querySelectorAll(".long, #proof")];
byId("contents").append(...sections.map((each) => make("a", { href: `#${each.id}` }, each.querySelector("h2").textContent)));
byId("size").append(...sizeOptions(changes));
history.state?.forEach((value, at) => (controls[at].value = value));
for (const [name, list] of Object.entries(lists)) list.show(report.lists[name]);
applyFilters();
byId("filters").oninput = onInput;
byId("filters").onsubmit = (event) => event.preventDefault();
addEventListener("beforeprint", () => document.querySelectorAll("details").forEach((each) => (each.open = true)));
byId("clear").onclick = () => {
  byId("filters").reset();
  onInput();
};
