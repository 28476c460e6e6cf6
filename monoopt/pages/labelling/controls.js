// The buttons that take an answer.

function drawControls() {
  byId("levels").hidden = byId("range").hidden = !takesAnswer();
  byId("typing").hidden = !takesAnswer() || keys.length > 0;
  byId("keep").hidden = stage() !== "contradiction";
  byId("skip").hidden = stage() !== "question";
  byId("back").hidden = !revisited;
  byId("undo").disabled = !state.canUndo;
  byId("resume").hidden = stage() !== "review" || isOver();
  byId("confirm").hidden = !showsReview();
  byId("check").hidden = !state.overruled;
  byId("check").textContent = `${counted(state.overruled, "answer")} overruled`;
  byId("range").ariaPressed = String(Boolean(rangeEnds));
  byId("status").textContent = rangeEnds
    ? `Choose ${rangeEnds.length ? "the other" : "one"} end of the range.`
    : (state.last ?? (takesAnswer() && keys.length ? "Click a level, or press its key." : ""));
  cover(rangeEnds?.[0], rangeEnds?.[0]);
  if (!keys.length && takesAnswer()) byId("typed").focus({ preventScroll: true });
}

function cover(low, high) {
  document.querySelectorAll(".pick").forEach((button, rank) => {
    button.classList.toggle("covered", low <= rank && rank <= high);
  });
}

function drawLevels() {
  const openRange = (text, low, high) =>
    make(
      "button",
      {
        className: "open",
        ariaLabel: wording([low, high]),
        title: wording([low, high]),
        onclick: once(() => answer(low, high)),
        onmouseenter: () => cover(low, high),
        onmouseleave: drawControls,
      },
      text,
    );
  const groups = levels.map((level, rank) => {
    const hint = keys.length && keys[rank] !== level.toLowerCase() ? [make("kbd", {}, keys[rank])] : [];
    const button = make("button", { className: "pick", ariaLabel: level, onclick: once(() => pick(rank)) }, level, ...hint);
    const inner = rank > 0 && rank < highest && levels.length <= 12;
    const [lower, higher] = levels.length > 6 ? ["←", "→"] : ["← or lower", "or higher →"];
    const ranges = inner ? [openRange(lower, 0, rank), openRange(higher, rank, highest)] : [];
    return make("div", { className: "level" }, button, ...ranges);
  });
  byId("levels").replaceChildren(...groups);
  const longestWord = Math.max(...levels.flatMap((level) => level.split(" ")).map((word) => word.length));
  byId("levels").style.setProperty("--longest-word", `${Math.min(longestWord, 14)}ch`);
  byId("levels").classList.toggle("many", levels.length > 6);
}

