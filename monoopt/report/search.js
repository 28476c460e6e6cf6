// Find a row by its id, narrow every list to a word, and sort the changes.

const MOST_ANSWERS = 5;
const PLAIN_LETTERS = { ß: "ss", æ: "ae", œ: "oe", ø: "o", ł: "l", đ: "d", ð: "d", þ: "th", ı: "i", ς: "σ", "’": "'", "–": "-" };

// Without letter case, accents or stray blanks.
function fold(text) {
  const bare = text.normalize("NFKD").toLowerCase().replace(/[\u0300-\u036f]/g, "");
  return bare.replace(/[^ -~]/g, (letter) => PLAIN_LETTERS[letter] ?? letter).replace(/\s+/g, " ").trim();
}

// A sign or a point inside a word belongs to it, so that A finds neither A- nor AA, and 2 does not find 2.5.
const wordsOf = (text) => fold(text).split(" ").map((word) => word.replace(/^[("'[]+|[.,;:!?)"'\]]+$/g, "")).filter(Boolean);
const foldedName = (place) => ((report.folded ??= [])[place] ??= fold(nameAt(place)));

// The rows with this very id or line.
function lookUp(query) {
  const repeated = `${query} (${report.noun} `;
  const asLine = report.hasIds ? query : query.replace(/^\d+$/, `${report.noun} $&`);
  return places.filter((place) => foldedName(place) === query || foldedName(place).startsWith(repeated) || lineAt(place) === asLine);
}

function mentions(place, words) {
  const row = rowAt(place);
  if (!row.words) {
    const labels = [row.old, row.rank, row.previous].map((rank) => report.levels[rank]);
    const texts = [row.id, ...labels, rowAt(row.support)?.id, ...(row.explained ? row.cells : []), decisionOf(row), ...(row.notes ?? [])];
    row.words = new Set(wordsOf(texts.join(" ")));
  }
  return words.length > 0 && words.every((word) => row.words.has(word));
}

function storiesOf(found) {
  const stories = found.slice(0, MOST_ANSWERS).map((place) => {
    const where = nameAt(place).includes(lineAt(place)) ? " " : ` (${lineAt(place)}) `;
    return make("p", {}, make("b", {}, opening(rowAt(place))), where, ...prose(storyOf(rowAt(place))));
  });
  return found.length > MOST_ANSWERS ? [...stories, make("p", {}, `And ${count(found.length - MOST_ANSWERS, "more row")}.`)] : stories;
}

// Links lead to the lists that mention what was typed.
function answerTo(typed, named, links) {
  const where = links.length ? [make("nav", {}, "Found in:", ...links)] : [];
  if (named.length) return [...storiesOf(named), ...where];
  const absent = !report.listsEveryChange
    ? `No listed row is called “${typed}”. The list of changes is cut short, so look in the relabeled table.`
    : `No row called “${typed}” was changed. This page holds only the rows that it lists or cites.`;
  const hint = report.hasIds ? "" : ` The rows have no ids, so they have names such as “${report.noun} 7”.`;
  const query = fold(typed);
  const similar = links.length || !report.hasIds || query.length < 3 ? [] : places.filter((place) => foldedName(place).includes(query));
  return [...where, make("p", {}, absent, hint, similar.length ? " These ids contain it:" : ""), ...storiesOf(similar)];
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

function selectChanges(found, { kind, size, sort }, named) {
  const [least, most] = (size || "0-Infinity").split("-").map(Number);
  const isOfKind = (row) => ["", row.kind, row.way, row.decision, row.inBulk && "bulk"].includes(kind);
  const rows = found.map(rowAt).filter((row) => isOfKind(row) && least <= sizeOf(row) && sizeOf(row) <= most);
  // Someone who types a row's name wants that row, ahead of the rows that merely mention it.
  const key = SORT_KEYS[sort];
  return rows.sort((one, other) => named.has(other.place) - named.has(one.place) || key(one) - key(other)).map(({ place }) => place);
}
