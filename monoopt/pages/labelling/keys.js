// The keyboard. Text that a person is typing never acts as a shortcut.

const SHORTCUTS = { r: "range", s: "skip", u: "undo" };
const WORD_GAP = 800; // milliseconds; a character that follows typed text this soon belongs to it
let typedAt = -Infinity;

// A level's key is its own character where it can be: pressing 1 for the level "0" would invite slips.
function chooseKeys() {
  const own = levels.map((level) => level.toLowerCase());
  if (own.every((key) => /^[0-9a-qtv-z]$/.test(key)) && new Set(own).size === own.length) return own;
  if (levels.length > 9 || levels.some((level) => /^\d/.test(level))) return [];
  return levels.map((_, rank) => String(rank + 1));
}

const levelsAreKeys = () => levels.every((level, rank) => level.toLowerCase() === keys[rank]);
const needsAlt = (letter) => levels.some((level) => level.toLowerCase().startsWith(letter));

function isText(key) {
  if (key.length > 1 && key !== "dead" && key !== "process") return false;
  if (document.activeElement === byId("typed") || performance.now() - typedAt < WORD_GAP) return true;
  return key !== " " && !keys.includes(key) && (!SHORTCUTS[key] || needsAlt(key));
}

function stopTyping() {
  byId("typed").value = "";
  byId("typed").blur();
  typedAt = -Infinity;
}

function submitTyped() {
  const typed = byId("typed").value.trim();
  const exact = levels.indexOf(typed);
  const rank = exact >= 0 ? exact : levels.findIndex((level) => level.toLowerCase() === typed.toLowerCase());
  stopTyping();
  if (rank < 0) return notify(typed && `"${typed}" is not on the scale.`);
  pick(rank);
}

function press(id, event) {
  if (!id || byId(id).hidden) return;
  event.preventDefault();
  byId(id).click();
}

function onKey(event) {
  const key = event.key.toLowerCase();
  if (event.repeat && ["enter", " "].includes(key) && event.target !== document.body) event.preventDefault();
  if (event.repeat || !state || event.metaKey || (event.ctrlKey && !event.altKey)) return;
  // On a Mac, Alt also types accents, and changes the character. So these go by the key's place.
  if (event.altKey && !event.ctrlKey && key !== "dead" && document.activeElement !== byId("typed")) {
    return press(SHORTCUTS[event.code.replace("Key", "").toLowerCase()], event);
  }
  if (isText(key)) {
    typedAt = performance.now();
    return byId("typed").focus({ preventScroll: true });
  }
  if (keys.includes(key)) return pick(keys.indexOf(key));
  if (key === "escape" && document.activeElement === byId("typed")) return stopTyping();
  if (key === "escape") return press(rangeEnds ? "range" : revisited ? "back" : "resume", event);
  if (key !== "enter") return press(SHORTCUTS[key], event);
  if (!event.target.closest("button, a, summary, input") && performance.now() - typedAt > WORD_GAP) press("keep", event);
}

function listenToKeys() {
  for (const [letter, id] of Object.entries(SHORTCUTS)) {
    byId(id).append(" ", make("kbd", {}, `${needsAlt(letter) ? "Alt+" : ""}${letter.toUpperCase()}`));
  }
  byId("typing").onsubmit = once(submitTyped);
  document.addEventListener("keydown", onKey);
}
