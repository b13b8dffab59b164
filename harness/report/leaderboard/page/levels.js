// KernelBench's figures for each level, which its rules show in place of the standings.

const finePercent = (share) => `${(100 * share).toFixed(1)}%`;

function levelListing(leaderboard, division, level) {
  const runColumn = { title: "Run", style: ".fill.strong", rising: true, key: (row) => row.run, cell: (row) => known(division.authors.get(row.run), linkTo) ?? named(row.run) };
  return [
    listing({
      title: level.name, rows: level.runs,
      note: `KernelBench's formulas, on kjudge's verdicts and times. All but pass@k count sample 0, over all ${counted(level.problem_count, "problem")}.`,
      columns: [
        runColumn,
        numberColumn("Compiled", ".wide", (row) => row.compiled),
        numberColumn("Correct", "", (row) => row.correct),
        numberColumn("Speedup", ".medium", (row) => row.speedup, times, "The geometric mean over the correct"),
        ...leaderboard.p_values.map((p, i) => numberColumn(fastLabel(p), p === 1 ? "" : ".wide", (row) => row.fast_p[i], finePercent,
          `The share of the level's problems whose sample 0 is correct and over ${p} times the baseline`)),
        numberColumn("Tried", ".wide", (row) => row.attempted, String, "Problems that have a sample"),
        ...level.k_values.map((k, i) => numberColumn(`pass@${k}`, i === 0 ? ".medium" : ".wide", (row) => row.pass_at_k[i], finePercent,
          `Over the problems tried, the chance that ${counted(k, "sample")} hold a correct one`)),
      ],
      search: { label: "Find a run", text: (row) => row.run },
    }),
    level.notes.map((text) => notice(text)),
  ];
}

function levelsView(leaderboard, division) {
  if (division.levels.length === 0) return notice("This device has no KernelBench samples.");
  return division.levels.map((level) => levelListing(leaderboard, division, level));
}
