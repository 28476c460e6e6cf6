const lists = [...document.querySelectorAll("table.rows")].map((table) => new RowList(table));
const controls = [...byId("filters").elements].filter(({ id }) => id);

// Inside a notebook's frame, following a link would load the notebook.
function linkTo(section, suffix = "") {
  const onclick = (event) => {
    event.preventDefault();
    section.scrollIntoView();
  };
  return make("a", { href: `#${section.id}`, onclick }, section.querySelector("h2").textContent + suffix);
}

function applyFilters() {
  const { search: typed, ...menus } = Object.fromEntries(controls.map(({ id, value }) => [id, value.trim()]));
  const [words, named, links] = [wordsOf(typed), new Set(typed ? lookUp(fold(typed)) : []), []];
  const matches = (item) => [item].flat().some((place) => named.has(place) || mentions(place, words));
  for (const list of lists) {
    let found = typed ? report.lists[list.table.id].filter(matches) : report.lists[list.table.id];
    const filters = typed ? [`matching “${typed}”`] : [];
    if (typed && found.length) links.push(linkTo(list.table.closest("section"), ` (${number(found.length)})`));
    if (list.table.id === "changes") {
      found = selectChanges(found, menus, named);
      filters.push(...[byId("kind"), byId("size")].filter(({ value }) => value).map((each) => each.selectedOptions[0].text.toLowerCase()));
    }
    list.show(found, filters);
  }
  byId("answer").replaceChildren(...(typed ? answerTo(typed, [...named], links) : []));
}

// The controls are kept in the history, and not refilled by the browser, so that after Back the list follows them.
function onInput() {
  applyFilters();
  history.replaceState(controls.map(({ value }) => value), "");
}

for (const text of [...document.querySelectorAll("p, dd, li")].flatMap((each) => [...each.childNodes])) {
  if (text instanceof Text) text.replaceWith(...prose(text.data));
}
byId("contents").append(...[...document.querySelectorAll(".long, #proof")].map((section) => linkTo(section)));
byId("size")?.append(...sizeOptions(report.lists.changes.map(rowAt)));
history.state?.forEach((value, at) => (controls[at].value = value));
applyFilters();
for (const control of controls) control.oninput = onInput;
byId("filters").onsubmit = (event) => event.preventDefault();
for (const button of document.querySelectorAll(".show-all")) {
  button.onclick = () => {
    byId("filters").reset();
    onInput();
  };
}
addEventListener("beforeprint", () => document.querySelectorAll("details").forEach((each) => (each.open = true)));
