// The page of `kjudge compare`: its conclusion, a table of the tasks, and each task's cases.

/** Worst first, each with its colour. */
const OUTCOME_STYLES = {
  newly_failing: "bad", vanished: "bad", slower: "bad", still_failing: "caution", inconclusive: "caution",
  fixed: "good", faster: "good", added: "plain", same: "plain",
};
const CONCLUSIONS = {
  regressed: ["Regressed", "bad"], not_accepted: ["Not accepted, as before", "caution"],
  cannot_tell: ["Cannot tell", "caution"], no_regression: ["No regression", "good"],
};

const severity = ({ outcome }) => Object.keys(OUTCOME_STYLES).indexOf(outcome);
const outcomeTag = ({ outcome }) => make(`span.tag.${OUTCOME_STYLES[outcome]}`, words(outcome));
const ratioText = (ratio) => Number(ratio).toFixed(3);
/** Rounded outwards. */
const intervalText = ([low, high]) => `${ratioText(Math.floor(1000 * low) / 1000)} to ${ratioText(Math.ceil(1000 * high) / 1000)}`;
const shareText = (share) => `${Number((100 * share).toPrecision(6))}%`;

/** Draws a ratio and its interval about 1, on one logarithmic scale for all of `changes`. The band
 * is the threshold. */
function ratioPlotter(changes, threshold) {
  const band = Math.log1p(threshold);
  const logarithms = changes.flatMap((one) => one.ratio_ci ?? []).map((end) => Math.abs(Math.log(end))).filter(Number.isFinite);
  const reach = 1.1 * logarithms.reduce((a, b) => Math.max(a, b), Math.max(2 * band, 0.01));
  const place = (logarithm) => 0.5 + logarithm / (2 * reach);
  const between = (low, high) => ({ style: `left: ${extent(place(low))}; right: ${extent(1 - place(high))}` });
  return ({ outcome, ratio, ratio_ci: interval }) => interval && make(`div.ratio.ratio-${OUTCOME_STYLES[outcome]}`, { ariaHidden: "true" },
    make("i.band", between(-band, band)),
    make("i.interval", between(Math.log(interval[0]), Math.log(interval[1]))),
    make("i.point", { style: `left: ${extent(place(Math.log(ratio)))}` }));
}

function outcomeColumn(title, style, change = (row) => row) {
  return { title, style: `.left${style}`, rising: true, key: (row) => severity(change(row)), cell: (row) => outcomeTag(change(row)) };
}

function ratioColumns(changes, threshold) {
  return [
    numberColumn("Ratio", "", (one) => one.ratio, (ratio) => make("b", ratioText(ratio)), "The new time over the old"),
    { title: "95% interval", style: ".wide.soft", cell: (one) => known(one.ratio_ci, intervalText) },
    { title: "← faster · slower →", style: ".forest.medium", cell: ratioPlotter(changes, threshold) },
  ];
}

function taskSection(task, threshold) {
  const time = (title, side) => ({
    title, style: ".medium", key: (one) => one[`${side}_us`], cell: (one) => figure(one[`${side}_us`]) ?? known(one[`${side}_verdict`], words),
  });
  const sides = [["Old", task.old_submission, task.old_verdict], ["New", task.new_submission, task.new_verdict]];
  const summary = [
    facts([
      ["Outcome", outcomeTag(task)], ["Ratio", known(task.ratio, ratioText)], ["95% interval", known(task.ratio_ci, intervalText)],
      ...sides.map(([label, name, verdict]) => [label, verdict && [make("bdi", name), make("small", ` ${words(verdict)}`)]]),
      ["Checks that both pass", task.passed_checks > 0 && task.passed_checks],
    ]),
    task.weak && notice("The problem is weak, so its times are not compared."),
    task.message && make("pre", `${task.outcome === "fixed" ? "Old" : "New"}: ${task.message}`),
  ];
  const caseColumn = { title: "Case", style: ".fill.strong", rising: true, key: (one) => one.id, cell: (one) => [named(one.id), one.message && make("small", named(one.message))] };
  const section = task.cases.length === 0 ? make("section.inset", heading(task.task), summary) : listing({
    title: task.task, key: summary, rows: task.cases,
    columns: [caseColumn, outcomeColumn("Outcome", ""), time("Old, µs", "old"), time("New, µs", "new"), ...ratioColumns(task.cases, threshold)],
  });
  return Object.assign(section, { id: task.anchor });
}

function showComparison(changes, page) {
  const { threshold } = changes;
  const worstOf = (task) => sortedBy([task, ...task.cases], severity, true)[0];
  const anchored = changes.tasks.map((task, i) => ({ ...task, anchor: `task-${i}`, worst: worstOf(task) }));
  const tasks = sortedBy(anchored, (task) => severity(task.worst), true);
  const counts = Map.groupBy(tasks.flatMap((task) => (task.cases.length > 0 ? task.cases : [task])), (one) => one.outcome);
  const [conclusion, style] = CONCLUSIONS[changes.conclusion];
  const devices = changes.old_device === changes.new_device ? changes.new_device : `from ${changes.old_device} to ${changes.new_device}`;
  const method = changes.interleaved ? "interleaved in one run" : `${shareText(changes.drift)} allowed for drift`;
  const taskColumn = { title: "Task", style: ".fill.strong", rising: true, key: (task) => task.task, cell: (task) => make("a", { href: `#${task.anchor}` }, named(task.task)) };
  document.title = `${conclusion} · Comparison`;
  page.append(
    masthead("Comparison", [devices, `threshold ${shareText(threshold)}`, method]),
    make("main.comparison",
      make("section.inset",
        make(`h2.subject.conclusion.${style}`, conclusion),
        facts([
          ["New time over old", known(changes.ratio, (ratio) => [ratioText(ratio), make("small", ` ${intervalText(changes.ratio_ci)}`)])],
          ...Object.keys(OUTCOME_STYLES).map((outcome) => [outcomeTag({ outcome }), counts.get(outcome)?.length]),
        ], "dl.facts.large"),
        changes.warnings.map((text) => notice(text))),
      tasks.length > 1 && listing({
        title: "Tasks", note: "A task's ratio is the geometric mean over its cases, so it can be faster while one of them regressed.", rows: tasks,
        columns: [taskColumn, outcomeColumn("At worst", "", (task) => task.worst), outcomeColumn("In all", ".medium"), ...ratioColumns(tasks, threshold)],
        search: { label: "Find a task", text: (task) => task.task },
      }),
      tasks.map((task) => taskSection(task, threshold))),
    make("footer", "Judged by KernelJudge. A ratio is the new time over the old. In a chart, the line is its 95% interval and the band is the threshold."));
}
