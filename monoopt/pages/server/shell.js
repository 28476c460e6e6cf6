// What the served pages share: talking to the command, messages, files, and keys.

const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

function notify(text) {
  Object.assign(byId("notice"), { textContent: text, hidden: !text });
  if (text) byId("notice").scrollIntoView({ block: "nearest" });
}

function tell(text) {
  byId("status").textContent = text;
}

// Gives { ok, status, content }, and never throws. A failure has its message in content.error.
async function request(path, body, read = (response) => response.json()) {
  const options = body && { method: "POST", body: JSON.stringify(body) };
  const response = await fetch(path + location.search, options).catch(() => null);
  if (!response || response.status === 403) {
    return { content: { error: "The command has stopped. All that is listed here is saved. Run it again, and open the address that it prints." } };
  }
  const failed = { error: "The command failed; its terminal says why. Earlier steps are saved." };
  const content = await (response.ok ? read(response) : response.json()).catch(() => failed);
  return { ok: response.ok && content !== failed, status: response.status, content };
}

// Fetched first, so that a failure is a message here and not a page of its own.
async function download(path) {
  const { ok, content } = await request(path, undefined, async (response) => ({
    download: decodeURIComponent(response.headers.get("content-disposition").split("''")[1]),
    href: URL.createObjectURL(await response.blob()),
  }));
  if (!ok) return notify(content.error);
  make("a", content).click();
  setTimeout(() => URL.revokeObjectURL(content.href), 60_000);
}

const writtenFiles = (paths) => paths.map((path) => make("p", {}, "Written: ", make("code", {}, path)));

const escaped = (text) => text.replace(/[^\p{L}\d ]/gu, (sign) => `\\u{${sign.codePointAt(0).toString(16)}}`);
// Text in which no level and no number or date breaks in two. The page supplies table.levels and whole().
function prose(text) {
  const levels = table.levels.toSorted((one, other) => other.length - one.length).map(escaped);
  const wholes = new RegExp(`(?<![\\p{L}\\d])(${levels.join("|")}|-?\\d[\\d.,:/%-]{0,23})(?![\\p{L}\\d])`, "u");
  return text.split(wholes).map((part, index) => (index % 2 ? whole(part) : part));
}

// Text that a person is typing never acts as a shortcut. Keys in a field belong to the field. Outside one, a
// character acts only if it stands alone: none came just before it, and no other follows at once.

const ALONE_BEFORE = 1000; // milliseconds since the last typed character
const ALONE_AFTER = 300;
// A, then N and a note, begins like the word "and". No timing tells them apart, so the commonest words do.
const WORDS = "an |and |and,|any |anyway|another|analy|annual|anomal|answer|end |ends |ended|endors|enough|ensur|enter|entir|entit|entry|know|knew".split("|");

// shortcutFor(key) gets the key in lower case. It gives nothing, or { run, atOnce, follows }. A shortcut that
// records nothing can act `atOnce`. `follows` lists the keys that may come right before it and still act.
// onTyping(text) gets all the characters of a burst so far, and onWaiting(flag) whether a key is held back.
function listenForKeys({ shortcutFor, onTyping = () => {}, onWaiting = () => {} }) {
  let typed = "";
  let typedAt = 0;
  let held = null;

  function release(acts) {
    const { shortcut, wait } = held;
    held = null;
    wait.cancel();
    onWaiting(false);
    if (acts) shortcut.run();
  }

  function hold(key, text, shortcut) {
    held?.wait.cancel();
    held = { key, text, shortcut, wait: byId("status").animate({}, ALONE_AFTER) };
    held.wait.onfinish = () => release(true);
    onWaiting(true);
  }

  // A key is still held, and the key after it has opened this field.
  function keyInOpenedField({ key, target }) {
    const text = held.text + key;
    const words = WORDS.filter((word) => word.startsWith(text.toLowerCase()));
    if (key.length > 1 || !words.length) return release(true);
    if (!words.includes(text.toLowerCase())) return hold(held.key, text, held.shortcut);
    target.value = `${target.value.slice(0, target.value.length - (held.text.length - 2))} ${held.text}`.trimStart();
    release(false);
  }

  document.addEventListener("keydown", (event) => {
    const key = event.key.toLowerCase();
    if (held?.text.length > 1 && event.target.matches("textarea")) keyInOpenedField(event);
    if (event.defaultPrevented || event.isComposing || event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.target.matches("textarea, input:not([type=radio], [type=checkbox])")) return void (typed = "");
    if (event.repeat && !key.startsWith("arrow")) return key === "tab" || event.preventDefault();
    if (event.timeStamp - typedAt > ALONE_BEFORE || (key.length > 1 && key !== "shift")) typed = "";
    if (key === " " && !typed && !held) return;
    if (held?.key === key) return event.preventDefault();

    const shortcut = typed ? null : shortcutFor(key);
    if (held && shortcut?.follows?.includes(held.key)) hold(held.key, held.text + event.key, held.shortcut);
    else if (held && key !== "shift") {
      if (key.length === 1) typed = held.text;
      release(key.length > 1);
    }
    if (key.length === 1 && (typed || !shortcut)) {
      event.preventDefault();
      [typed, typedAt] = [typed + event.key, event.timeStamp];
      return onTyping(typed);
    }
    if (!shortcut) return;
    event.preventDefault();
    if (shortcut.atOnce || key.length > 1) return shortcut.run();
    hold(key, event.key, shortcut);
  });
}
