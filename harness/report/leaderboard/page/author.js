// One author: their standing, and every submission.

function authorView(leaderboard, division, { name, standing, entries }) {
  // The standing takes the best of each problem's samples, which KernelBench's rules do not.
  const scores = standing === undefined || leaderboard.rules === "kernelbench" ? [] : [
    ["Rank", [rankTag(standing, standing.solved > 0), make("small", ` of ${division.standings.length}`)]],
    ["Solved", [standing.solved, make("small", ` of ${division.problem_count}`)]],
    ["Leads", standing.results.filter(leads).length],
    ["Points", standing.points],
    ["Prompts", standing.prompts > 0 && standing.prompts],
    ["Speedup", speedupWithSpread(standing)],
    ...leaderboard.p_values.map((p, i) => [fastLabel(p), percent(standing.fast_p[i])]),
  ];
  const problem = { title: "Problem", style: ".fill.strong", rising: true, key: (entry) => entry.board.title, cell: (entry) => linkTo(entry.board) };
  return [
    make("section.inset", make("h2.subject", name || "unnamed"), facts(scores, "dl.facts.large"), !standing && notice(APART_NOTICE)),
    listing({
      title: counted(entries.length, "submission"),
      note: "The author's best for each problem has a rank among that problem's authors.",
      columns: [rankColumn((entry) => entry, (entry) => entry.board.in_standings), problem, ...entryColumns(entries)],
      rows: sortedBy(sortedBy(entries, (entry) => entry.speedup, false), (entry) => entry.rank, true),
      search: { label: "Find a submission", text: (entry) => `${entry.board.title}\n${entry.board.name}\n${entrySearchText(entry)}` },
    }),
  ];
}
