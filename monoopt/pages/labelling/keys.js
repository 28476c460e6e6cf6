// The keyboard: a key for each level, shortcuts, and levels that are typed out.

const SHORTCUTS = { r: "range", s: "skip", u: "undo" };

// A level's key is its own character where it can be: pressing 1 for the level "0" would invite slips.
function chooseKeys() {
  const own = levels.map((level) => level.toLowerCase());
  if (own.every((key) => /^[0-9a-qtv-z]$/.test(key)) && new Set(own).size === own.length) return own;
  if (levels.length > 9 || levels.some((level) => /^\d/.test(level))) return [];
  return levels.map((_, rank) => String(rank + 1));
}

const levelsAreKeys = () => levels.every((level, rank) => level.toLowerCase() === keys[rank]);
const beginsLevel = (letter) => levels.some((level) => level.toLowerCase().startsWith(letter));

function shortcutFor(key) {
  if (!state) return null;
  if (keys.includes(key)) {
    // A key is held back for a moment, but counts for what was on the screen when it was pressed.
    const isEarly = busy || readingTimer;
    return { run: () => (isEarly ? hasBeenSeen(false) : pick(keys.indexOf(key))), follows: rangeEnds ? ["r", ...keys] : ["r"] };
  }
  const escape = rangeEnds ? "range" : revisited ? "back" : "resume";
  const enter = document.activeElement.closest("button, a, summary") ? null : "keep";
  const id = key.length > 1 ? { enter, escape }[key] : !beginsLevel(key) && SHORTCUTS[key];
  if (!id || byId(id).hidden) return null;
  const isEarly = id === "skip" && (busy || readingTimer);
  return { run: () => (isEarly ? hasBeenSeen(false) : byId(id).click()) };
}

function stopTyping() {
  byId("typed").value = "";
  byId("typed").blur();
}

function submitTyped() {
  const typed = byId("typed").value.trim();
  const exact = levels.indexOf(typed);
  const rank = exact >= 0 ? exact : levels.findIndex((level) => level.toLowerCase() === typed.toLowerCase());
  stopTyping();
  if (rank < 0) return notify(typed && `"${typed}" is not on the scale.`);
  pick(rank);
}

function setUpKeys() {
  for (const [letter, id] of Object.entries(SHORTCUTS)) {
    if (!beginsLevel(letter)) byId(id).append(" ", make("kbd", {}, letter.toUpperCase()));
  }
  byId("typing").onsubmit = once(submitTyped);
  byId("typed").addEventListener("keydown", ({ key }) => key === "Escape" && stopTyping());
  listenForKeys({
    shortcutFor,
    onWaiting: (isWaiting) => (byId("interview").dataset.waiting = isWaiting),
    onTyping(text) {
      if (byId("typing").hidden) return;
      byId("typed").value = text;
      byId("typed").focus();
    },
  });
}
