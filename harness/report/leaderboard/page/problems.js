// The list of problems, and one problem's board.

const solvers = (board) => new Set(board.entries.filter(isAccepted).map((entry) => entry.author)).size;

function problemsView(division) {
  const rows = division.boards.map((board) => ({ board, leader: board.leader, solvers: solvers(board) }));
  const leaderCell = ({ leader }) => (leader ? make("div.beside", linkTo(leader.by), leader.tied && make("small", "tied")) : make("span.soft", "nobody yet"));
  const problemCell = ({ board }) => make("div.beside", linkTo(board), !board.in_standings && make("small", tooltip(APART_NOTICE), "apart"));
  return listing({
    title: "Problems", note: "Each with its fastest accepted submission.", rows,
    columns: [
      { title: "Problem", style: ".fill.strong", rising: true, key: ({ board }) => board.title, cell: problemCell },
      { title: "Leader", style: ".fill", rising: true, key: ({ leader }) => leader?.author, cell: leaderCell },
      { title: "Speedup", key: ({ leader }) => leader?.speedup, cell: ({ leader }) => leader && resultLink(leader, "accepted") },
      numberColumn("Share of the floor", ".wide", ({ leader }) => floorShare(leader), (share) => meter(share)),
      numberColumn("Solved by", ".medium", (row) => row.solvers),
      numberColumn("Submissions", ".medium", ({ board }) => board.entries.length),
    ],
    search: { label: "Find a problem or its leader", text: ({ board, leader }) => `${board.title}\n${board.name}\n${board.statement?.description ?? ""}\n${leader?.author ?? ""}` },
  });
}

function boardView(division, board) {
  const { leader } = board;
  const floors = make("div");
  const suite = board.suite ? `Suite ${board.suite}: ` : "";
  const cases = `${suite}${counted(board.timed_cases, "case")} and ${counted(board.edge_checks, "edge check")}.`;
  const twins = board.in_standings ? division.problems.get(board.problem).filter((other) => other !== board) : [];
  return [
    make("section.inset",
      make("h2.subject", board.title),
      make("p.note", board.title !== board.name && [make("bdi", board.name), ". "], board.entries.length > 0 ? cases : "Nobody has tried it yet."),
      facts([
        ["Leader", known(leader?.by, linkTo)], ["Speedup", known(leader, speedupWithSpread)],
        ["Share of the floor", percent(floorShare(leader))], ["Solved by", counted(solvers(board), "author")],
      ], "dl.facts.large"),
      facts([
        ["Type", board.dtype], ["Settings", board.settings], ["Baseline", board.baseline],
        ["Timed and checked", board.backward && "forward and backward"], ["Tolerance", board.platform_decides && "the platform's"],
      ], "dl.facts.small"),
      !board.in_standings && notice(APART_NOTICE),
      twins.length > 0 && notice("It counts as one problem with ", twins.map((other, i) => [i > 0 && ", ", make("a", { href: other.href }, other.name)]), "."),
      board.entries.some((entry) => entry.weak) && notice(WEAK_NOTICE)),
    known(board.statement, statementSection),
    progressChart(board, division.days),
    board.entries.length > 0 && listing({
      title: counted(board.entries.length, "submission"), note: "Each author's best is ranked.",
      columns: [rankColumn((entry) => entry), authorColumn, ...entryColumns(board.entries)], rows: board.entries,
      search: { label: "Find a submission", text: (entry) => `${entry.author}\n${entrySearchText(entry)}` },
      onOrder: (entries) => floors.replaceChildren(floorChart(entries) ?? ""),
    }),
    floors,
  ];
}
