// The figures that tell when to stop, and the list of answers.

function drawProgress() {
  const { expectedWrong, expectedRange, settled, trend } = state;
  const outOf = (count, share) => [
    count,
    make("span", { className: "faint" }, ` of ${number(table.rows)} (${(100 * share).toFixed(share < 0.1 ? 1 : 0)}%)`),
  ];
  const about = (value) => (value < 10 ? value.toFixed(1) : number(Math.round(value)));
  byId("expected").replaceChildren(...outOf(`≈ ${about(expectedWrong)}`, expectedWrong / table.rows));
  byId("range-wrong").textContent = `An estimate: probably ${expectedRange.map(number).join(" to ")}.`;
  byId("settled").replaceChildren(...outOf(number(settled), settled / table.rows));
  byId("settled-bar").style.width = `${(100 * settled) / table.rows}%`;

  const [width, top] = [Math.max(state.budget ?? 10, trend.length - 1), Math.max(...trend, 1)];
  const x = (index) => (240 * index) / width;
  const points = trend.map((value, index) => `${x(index)},${48 - (46 * value) / top}`).join(" ");
  byId("trend").querySelector("polyline").setAttribute("points", points);
  byId("trend").querySelector("polygon").setAttribute("points", `0,48 ${points} ${x(trend.length - 1)},48`);
  byId("pace").textContent =
    trend.length > 10 ? `Ten questions ago it was about ${about(trend.at(-11))}.` : "It is rough at first.";

  const entries = state.answers.toReversed().map(({ row, name, answer: given }) => {
    const parts = [make("span", {}, name), make("b", {}, wording(given))];
    return make("li", {}, make("button", { onclick: once(() => revisit(row)) }, ...parts));
  });
  byId("answers").replaceChildren(...entries);
}

