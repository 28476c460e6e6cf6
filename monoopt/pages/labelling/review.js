// What the expert should see before finishing: overruled answers, and how the experts compare.

const needsAttention = ({ overruled, experts }) => overruled.length > 0 || experts.length > 1;

function drawReview({ overruled, insisted, disagreements, disagreementCount, experts }) {
  const percent = (share) => (share < 0.01 ? "under 1%" : `${Math.round(100 * share)}%`);
  const caseLink = ({ row, name }) =>
    make("button", { className: "link", title: `See ${name}, and answer for it`, onclick: once(() => revisit(row)) }, name);
  const said = ({ answer: given, author }) =>
    make("span", {}, make("b", {}, wording(given)), experts.length || table.known ? ` (${speaker(author)})` : "");
  const speaker = (author) => (author === "the unnamed expert" && !experts.length ? "you" : author);
  const insistButton = ({ row, name, answer: [low, high], author, canInsist }) => {
    const insist = () => act({ event: "answer", row, lowest: levels[low], highest: levels[high], certain: true });
    if (canInsist) return make("button", { ariaLabel: `Insist on ${name}`, onclick: once(insist) }, "Insist");
    return make("span", { className: "faint" }, author === "the table" ? "" : `Only ${author} can insist.`);
  };

  byId("review").replaceChildren(
    ...reviewPart(
      `${counted(overruled.length, "answer")} overruled`,
      "The learner takes these for mistakes. Insist on one that is right, and it will stand. " +
        "Choose a case to see it, or to answer anew.",
      ["Case", "Answer", "Label", "Why", ""],
      overruled.map((entry) => [
        caseLink(entry),
        said(entry),
        make("b", {}, levels[entry.label]),
        make("span", { className: "faint" }, `${entry.reason} Estimated chance that it is right: ${percent(entry.probability)}.`),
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
    ...reviewPart(
      counted(disagreementCount, "disagreement"),
      "The two answers of a pair cannot both be right." +
        (disagreementCount > disagreements.length ? ` These are the first ${disagreements.length}.` : ""),
      ["Case", "Answer", "Against case", "Answer"],
      disagreements.map((pair) => pair.flatMap((entry) => [caseLink(entry), said(entry)])),
    ),
  );
  if (!overruled.length && (state.answers.length || table.known)) byId("review").prepend(make("p", {}, "No answer is overruled."));
}

function reviewPart(title, explanation, headings, rows) {
  if (!rows.length) return [];
  const line = (tag, cells) => make("tr", {}, ...cells.map((content) => make(tag, {}, content)));
  const body = make("tbody", {}, ...rows.map((cells) => line("td", cells)));
  return [
    make("h3", {}, title),
    make("p", { className: "faint" }, explanation),
    make("table", {}, make("thead", {}, line("th", headings)), body),
  ];
}

