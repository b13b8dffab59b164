// The standings: a column for each problem while they are few, and otherwise a strip of marks.

const MOST_PROBLEM_COLUMNS = 6;
const MOST_MARKS = 90;
const MARKS = [
  ["best", "leads the problem"], ["faster", "faster than the baseline"], ["solved", "solved"], ["failed", "not solved"],
];

function tile(entry) {
  const detail = floorShare(entry) ? `${percent(floorShare(entry))} of floor` : entry.weak ? "weak" : words(entry.verdict);
  return make(`a.tile.${resultStyle(entry)}`, { href: entry.href }, tooltip(`${submissionName(entry)}: ${verdictText(entry)}`),
    resultText(entry), make("small", detail));
}

function problemColumn([board]) {
  const result = (row) => row.results.find((one) => one.board.problem === board.problem);
  return { title: linkTo(board), style: ".problem.wide", cell: (row) => known(result(row), tile) };
}

/** The position in MARKS. A speedup within noise of 1 is not faster. */
function markKind(entry, tieThreshold) {
  if (leads(entry)) return 0;
  if (!isAccepted(entry)) return 3;
  return entry.speedup > 1 + tieThreshold && entry.speedup_ci?.[0] > 1 ? 1 : 2;
}

/** A mark for each problem that the author tried, best first. To a keyboard or a screen reader the
 * strip is one picture, since the author's page has the same links. */
function strip({ results, by }, tieThreshold) {
  const marks = results.map((entry) => ({ entry, kind: markKind(entry, tieThreshold) }));
  marks.sort((a, b) => a.kind - b.kind || (b.entry.speedup ?? 0) - (a.entry.speedup ?? 0));
  const tally = MARKS.map(([, label], kind) => `${label}: ${marks.filter((one) => one.kind === kind).length}`);
  const mark = ({ entry, kind }) => make(`a.swatch.mark-${MARKS[kind][0]}`, { href: entry.href, tabIndex: -1 },
    tooltip(`${entry.board.title}: ${times(entry.speedup) ?? verdictText(entry)}`));
  return make("div.strip", picture(tally.join(", ")), marks.slice(0, MOST_MARKS).map(mark),
    marks.length > MOST_MARKS && make("a.rest", { href: by.href, tabIndex: -1 }, `+${marks.length - MOST_MARKS}`));
}

const fastLabel = (p) => ["fast", make("sub", p)];

function standingsView(leaderboard, division) {
  const { standings } = division;
  const problems = [...division.problems.values()];
  const few = problems.length <= MOST_PROBLEM_COLUMNS;
  const stripColumn = { title: "Problems", style: ".marks.medium", cell: (row) => strip(row, division.tie_threshold) };
  const columns = [
    rankColumn((row) => row, (row) => row.solved > 0),
    authorColumn,
    numberColumn("Solved", "", (row) => row.solved, String, "Problems with an accepted submission"),
    numberColumn("Points", ".medium", (row) => row.points, String, "Reference 2, time 5, throughput 4 and bandwidth 3, for each solved problem"),
    standings.some((row) => row.prompts > 0) && numberColumn("Prompts", ".wide", (row) => row.prompts, String, "Solved problems whose prompt was supplied"),
    { title: "Speedup", help: "The geometric mean over solved problems", key: (row) => row.speedup, cell: speedupWithSpread },
    ...(few ? problems.map(problemColumn) : [stripColumn]),
    ...leaderboard.p_values.map((p, i) => numberColumn(fastLabel(p), few ? ".medium" : ".wide", (row) => row.fast_p[i], percent,
      `The share of the problems here on which the author's best is correct and over ${p} times the baseline`)),
  ];
  const order = leaderboard.order === "speed" ? "mean speedup" : "problems solved, then points, prompts and mean speedup";
  const unranked = [...division.authors.values()].filter((author) => !author.standing);
  return [
    listing({
      title: "Standings", columns, rows: standings,
      note: [`By ${order}. An = marks a tie within noise.`, few && make("span.wide", " A solid tile leads its problem.")],
      key: !few && make("div.medium", legend(MARKS.map(([style, label]) => [`mark-${style}`, label]))),
      search: { label: "Find an author", text: (row) => row.author },
    }),
    unranked.length > 0 && make("section.inset",
      heading("Not in the standings", "These authors only ran other cases or other versions of the problems."),
      make("ul.legend", unranked.map((author) => make("li", linkTo(author))))),
  ];
}
