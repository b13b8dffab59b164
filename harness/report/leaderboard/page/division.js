// Links a division's authors, boards and entries to each other, and gives each its address:
//   #D                 the standings of division D
//   #D?problems        its problems
//   #D?problem=NAME    a board, which #D/B names by position
//   #D?author=NAME     an author
//   #D/B/E             entry E of board B

const WEAK_NOTICE = "A trivial answer is right for a weak problem, so a weak result counts as solved but has no speedup.";
const APART_NOTICE = "Most authors ran other cases, other options or another version of this problem, so these results do not count in the standings.";

/** Adds `href`, `authors`, `problems` and `days` to the division, `href` and `leader` to each board,
 * and `href`, `board`, `by` and `date` to each entry. An author is {name, href, entries, standing}.
 * `problems` maps each problem's number to its boards that count in the standings. */
function linkDivision(division, d) {
  const authors = new Map();
  const days = { first: Infinity, last: -Infinity };
  division.boards.forEach((board, b) => {
    board.href = `#${d}?${new URLSearchParams({ problem: board.name })}`;
    board.title ||= board.name;
    board.leader = board.entries.find(leads);
    board.entries.forEach((entry, e) => {
      const name = entry.author;
      if (!authors.has(name)) authors.set(name, { name, href: `#${d}?${new URLSearchParams({ author: name })}`, entries: [] });
      Object.assign(entry, { href: `#${d}/${b}/${e}`, board, by: authors.get(name), date: Date.parse(submittedAt(entry)) });
      entry.by.entries.push(entry);
      if (entry.date < days.first) days.first = entry.date;
      if (entry.date > days.last) days.last = entry.date;
    });
  });
  for (const standing of division.standings) {
    standing.by = authors.get(standing.author);
    standing.by.standing = standing;
    standing.results = standing.attempts.map(({ board, entry }) => division.boards[board].entries[entry]);
  }
  const problems = Map.groupBy(division.boards.filter((board) => board.in_standings), (board) => board.problem);
  return Object.assign(division, { href: `#${d}`, authors, problems, days });
}

const submittedAt = (entry) => entry.submitted_at || entry.started_at;
const isAccepted = (entry) => entry.verdict === "accepted";
const leads = (entry) => entry.rank === 1 && entry.speedup !== undefined;
const resultStyle = (entry) => (leads(entry) ? "best" : verdictStyle(entry));
const resultText = (entry) => times(entry.speedup) ?? VERDICT_CODES[entry.verdict];
const submissionName = (entry) => entry.submission || "unnamed";

/** The geometric mean of a field over an entry's timed cases, if it has a speedup and each has the field. */
function meanOverCases(entry, timeOf) {
  const values = entry.speedup === undefined ? [] : entry.cases.filter((one) => one.time_us > 0).map(timeOf);
  return values.length > 0 && values.every((one) => one > 0) ? geometricMean(values) : undefined;
}

/** A link to an author or a board. */
const linkTo = ({ href, name, title = name }) => make("a", { href }, named(title || "unnamed"));

const copyText = ({ author, submission, similarity }) => `Its code is about ${percent(similarity)} the same as ${submission} by ${author}, which came no later.`;
const copyTag = (entry) => entry.copy_of && make("span.tag.caution", tooltip(copyText(entry.copy_of)), "similar");
const entrySearchText = (entry) => `${entry.submission}\n${verdictText(entry)}${entry.copy_of ? "\nsimilar" : ""}`;

function resultLink(entry, style = resultStyle(entry)) {
  return make(`a.tag.result.${style}`, { href: entry.href }, tooltip(`${submissionName(entry)}: ${verdictText(entry)}`), resultText(entry));
}

const rankColumn = (place, earned = () => true) => ({
  title: "#", help: "Rank", style: ".place", rising: true, key: (row) => place(row).rank, cell: (row) => rankTag(place(row), earned(row)),
});
const authorColumn = { title: "Author", style: ".fill.strong", rising: true, key: (row) => row.author, cell: (row) => linkTo(row.by) };

/** What the problem's own platform would say. */
const platformVerdict = (entry) => known(entry.platform?.passes, (passes) => (passes ? "passes" : "fails"));

/** What a table of entries shows after their rank and their author or problem. */
const entryColumns = (entries) => [
  { title: "Speedup", key: (entry) => entry.speedup, cell: resultLink },
  { title: "Verdict", style: ".left.medium", rising: true, key: verdictText, cell: verdictText },
  entries.some((entry) => entry.platform) && {
    title: "Platform", help: "What the problem's own platform would say", style: ".left.medium", rising: true, key: platformVerdict, cell: platformVerdict,
  },
  {
    title: "Submission", style: ".fill.medium", rising: true, key: submissionName,
    cell: (entry) => make("div.beside", make("a", { href: entry.href }, named(submissionName(entry))), copyTag(entry)),
  },
  numberColumn("Share of the floor", ".wide", (entry) => floorShare(entry), (share) => meter(share)),
  { title: "Submitted", style: ".wide.soft", key: (entry) => entry.date || undefined, cell: (entry) => moment(submittedAt(entry)) },
];
