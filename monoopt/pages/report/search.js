// Find any row by its id, and narrow and sort the changes.

const MOST_ANSWERS = 5;
const PLAIN_LETTERS = { ß: "ss", æ: "ae", œ: "oe", ø: "o", ł: "l", đ: "d", ð: "d", þ: "th", ı: "i", ς: "σ", "’": "'", "–": "-" };

// Without letter case, accents or stray blanks.
function fold(text) {
  const bare = text.normalize("NFKD").toLowerCase().replace(/[\u0300-\u036f]/g, "");
  return bare.replace(/[^ -~]/g, (letter) => PLAIN_LETTERS[letter] ?? letter).replace(/\s+/g, " ").trim();
}

// The rows with this very id or line; failing those, the rows whose id holds the text.
function lookUp(query) {
  report.folded ??= report.lines.map((_, place) => (report.hasIds ? fold(nameAt(place)) : lineAt(place)));
  const placesWhere = (test) => [...report.folded.keys()].filter((place) => test(report.folded[place], place));
  const repeated = `${query} (${report.noun} `;
  const asLine = report.hasIds ? query : query.replace(/^\d+$/, `${report.noun} $&`);
  const exact = placesWhere((name, place) => name === query || name.startsWith(repeated) || lineAt(place) === asLine);
  return { exact, similar: exact.length || !report.hasIds ? [] : placesWhere((name) => name.includes(query)) };
}

function answerTo(typed, { exact, similar }) {
  const places = [...exact, ...similar];
  const stories = places.slice(0, MOST_ANSWERS).map((place) => {
    const name = make("b", {}, nameAt(place));
    return make("p", {}, name, nameAt(place).includes(lineAt(place)) ? " " : ` (${lineAt(place)}) `, storyOf(rowAt(place)));
  });
  if (places.length > MOST_ANSWERS) stories.push(make("p", {}, `And ${count(places.length - MOST_ANSWERS, "more row")}.`));
  if (exact.length) return stories;
  const absent = !report.isComplete
    ? `No listed row is called “${typed}”. The table is too long for this page to hold its other rows: look in the relabeled table.`
    : report.hasIds
      ? `No row of the table has the id “${typed}”.`
      : `The table has no ids, so its rows have names such as “${lineAt(0)}”. None is called “${typed}”.`;
  return [make("p", {}, absent, similar.length ? " These ids contain it:" : ""), ...stories];
}

const sizeOf = (row) => Math.abs(row.steps);
const SORT_KEYS = {
  "": () => 0,
  largest: (row) => -sizeOf(row),
  smallest: sizeOf,
  heaviest: (row) => -row.weight,
  table: (row) => row.place,
};

// Each value is a range of sizes, "least-most".
function sizeOptions(changes) {
  const sizes = [...new Set(changes.map(sizeOf))].sort((one, other) => one - other);
  const exactly = sizes.map((size) => new Option(`Exactly ${count(size, "step")}`, `${size}-${size}`));
  return [...sizes.slice(1, -1).map((size) => new Option(`${size} steps or more`, `${size}-Infinity`)), ...exactly];
}

function selectChanges(changes, { query, kind, size, sort }, named) {
  const [least, most] = (size || "0-Infinity").split("-").map(Number);
  const words = query.split(" ");
  const mentions = (row) => {
    row.text ??= fold([row.name, level(row.old), level(row.rank), rowAt(row.support)?.name, ...row.cells.flat(), ...(row.notes ?? [])].join(" "));
    return words.every((word) => row.text.includes(word));
  };
  const isOfKind = (row) => ["", row.kind, row.way, row.decision].includes(kind);
  const found = changes.filter((row) => isOfKind(row) && least <= sizeOf(row) && sizeOf(row) <= most && (!query || named.has(row.place) || mentions(row)));
  // Someone who types a row's name wants that row, ahead of the rows that merely mention it.
  const key = SORT_KEYS[sort];
  return found.sort((one, other) => named.has(other.place) - named.has(one.place) || key(one) - key(other));
}
