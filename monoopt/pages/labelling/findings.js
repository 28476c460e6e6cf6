// What the expert should see before finishing: overruled answers, and how the experts compare.

const needsAttention = ({ overruled, experts }) => overruled.length > 0 || experts.length > 1;

function summary({ overruled, disagreementCount }) {
  const parts = [[disagreementCount, "disagreement"], [overruled.length, "overruled answer"]];
  const found = parts.filter(([count]) => count).map(([count, noun]) => counted(count, noun));
  return found.length ? `Below: ${found.join(", and ")}.` : "";
}

function drawReview({ overruled, insisted, disagreements, disagreementCount, experts }) {
  const percent = (share) => (share < 0.01 ? "under 1%" : `${Math.round(100 * share)}%`);
  const caseLink = ({ row, name }) =>
    make("button", { className: "link", title: `See ${name}, and answer for it`, onclick: once(() => revisit(row)) }, name);
  const said = ({ answer: given, author }) =>
    make("span", {}, bold(wording(given)), experts.length || table.known ? ` (${speaker(author)})` : "");
  const speaker = (author) => (author === "the unnamed expert" && !experts.length ? "you" : author);
  const insistButton = ({ row, name, answer: [low, high], author, canInsist }) => {
    const insist = () => act({ event: "answer", row, lowest: levels[low], highest: levels[high], certain: true });
    if (canInsist) return make("button", { ariaLabel: `Insist on ${name}`, onclick: once(insist) }, "Insist");
    return make("span", { className: "faint" }, author === "the table" ? "" : `Only ${author} can insist.`);
  };
  const sideBySide = (pair, place) => {
    const line = (head, cell) => make("tr", {}, head, ...pair.map((entry) => make("td", {}, cell(entry))));
    const rows = [
      line(make("th", { scope: "row" }, "Case"), caseLink),
      line(make("th", { scope: "row" }, table.label), said),
      ...table.criteria.map((criterion, index) => line(criterionName(criterion), ({ cells }) => cellText(cells[index]))),
    ];
    const [one, other] = pair.map((entry) => [said(entry), ` for ${entry.name}`]);
    const both = make("div", { className: "scrolls" }, make("table", { className: "pair" }, ...rows));
    return make("details", { open: !place }, make("summary", {}, ...one, " against ", ...other), both);
  };

  byId("review").replaceChildren(
    ...reviewPart(
      counted(disagreementCount, "disagreement"),
      "Two experts gave answers that cannot both be right: a case that stands at least as high on every criterion " +
        "got a lower label. Open a pair to compare its cases." +
        (disagreementCount > disagreements.length ? ` These are the first ${disagreements.length}.` : ""),
      null,
      disagreements.map(sideBySide),
    ),
    ...reviewPart(
      `${counted(overruled.length, "answer")} overruled`,
      "These doubtful answers look like mistakes, so they are overruled: their cases get another label. " +
        "Insist on one that is right, and it will stand. " +
        "Choose a case to see it, or to answer anew.",
      ["Case", "Answer", "Label", "Why", ""],
      overruled.map((entry) => [
        caseLink(entry),
        said(entry),
        bold(levels[entry.label]),
        make("span", { className: "faint" }, ...prose(entry.reason), ` Estimated chance that it is right: ${percent(entry.probability)}.`),
        insistButton(entry),
      ]),
    ),
    ...reviewPart(
      `${counted(insisted.length, "answer")} insisted on`,
      "These cannot be overruled. To stop insisting, choose the case and answer it again.",
      ["Case", "Answer"],
      insisted.map((entry) => [caseLink(entry), said(entry)]),
    ),
    ...reviewPart(
      "The experts",
      "With few answers these estimates are rough.",
      ["Expert", "Answers", "Estimated share of wrong answers"],
      experts.map(([name, count, rate]) => [name, number(count), percent(rate)]),
    ),
  );
  if (!overruled.length && (state.answers.length || table.known)) byId("review").append(make("p", {}, "No answer was taken for a mistake."));
}

function reviewPart(title, explanation, headings, rows) {
  if (!rows.length) return [];
  const opening = [make("h3", {}, title), make("p", { className: "faint" }, explanation)];
  if (!headings) return [...opening, ...rows];
  const line = (tag, cells) => make("tr", {}, ...cells.map((content) => make(tag, {}, content)));
  const body = make("tbody", {}, ...rows.map((cells) => line("td", cells)));
  return [...opening, make("div", { className: "scrolls" }, make("table", {}, make("thead", {}, line("th", headings)), body))];
}

