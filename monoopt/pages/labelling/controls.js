// The buttons that take an answer, the figures that tell when to stop, and the list of answers.

function drawControls() {
  byId("levels").hidden = byId("range").hidden = !takesAnswer();
  byId("typing").hidden = !takesAnswer() || levelsAreKeys();
  byId("keep").hidden = stage() !== "contradiction";
  byId("skip").hidden = stage() !== "question";
  byId("back").hidden = !revisited;
  byId("undo").disabled = !state.canUndo;
  byId("resume").hidden = stage() !== "review" || isOver();
  byId("confirm").hidden = !showsReview();
  byId("check").hidden = !state.overruled;
  byId("check").textContent = counted(state.overruled, "doubtful answer");
  byId("range").ariaPressed = String(Boolean(rangeEnds));
  const status = rangeEnds
    ? `Choose ${rangeEnds.length ? "the other" : "one"} end of the range.`
    : (state.last ?? (takesAnswer() && keys.length ? "Click a level, or press its key." : ""));
  byId("status").replaceChildren(...prose(status));
  cover(rangeEnds?.[0], rangeEnds?.[0]);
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
    const button = make("button", { className: "pick", ariaLabel: level, onclick: once(() => pick(rank)) }, whole(level), ...hint);
    const inner = rank > 0 && rank < highest && levels.length <= 12;
    const [lower, higher] = levels.length > 6 ? ["←", "→"] : ["← or lower", "or higher →"];
    const ranges = inner ? [openRange(lower, 0, rank), openRange(higher, rank, highest)] : [];
    return make("div", { className: "level" }, button, ...ranges);
  });
  byId("levels").replaceChildren(...groups);
  byId("levels").classList.toggle("many", levels.length > 6);
}

function drawProgress() {
  const { expectedWrong, expectedRange, settled, trend } = state;
  const outOf = (count) => [whole(count), make("span", { className: "faint" }, ` of ${number(table.rows)}`)];
  const about = (value) => (value < 10 ? value.toFixed(1) : number(Math.round(value)));
  byId("range-wrong").replaceChildren(...outOf([...new Set(expectedRange)].map(number).join(" to ")));
  byId("expected").textContent = `An estimate, meant to hold 9 times in 10. The best guess is ${about(expectedWrong)}.`;
  byId("settled").replaceChildren(...outOf(number(settled)));
  byId("settled-bar").style.width = `${(100 * settled) / table.rows}%`;

  const [width, top] = [Math.max(state.budget ?? 10, trend.length - 1), Math.max(...trend, 1)];
  const x = (index) => (240 * index) / width;
  const points = trend.map((value, index) => `${x(index)},${48 - (46 * value) / top}`).join(" ");
  byId("trend").querySelector("polyline").setAttribute("points", points);
  byId("trend").querySelector("polygon").setAttribute("points", `0,48 ${points} ${x(trend.length - 1)},48`);
  byId("pace").textContent =
    trend.length > 10 ? `Ten questions ago the guess was ${about(trend.at(-11))}.` : "The line shows the guess, question by question.";

  const entries = state.answers.toReversed().map(({ row, name, answer: given }) => {
    const parts = [make("span", {}, name), bold(wording(given))];
    return make("li", {}, make("button", { onclick: once(() => revisit(row)) }, ...parts));
  });
  byId("answers").replaceChildren(...entries);
}
