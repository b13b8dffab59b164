// One submission: its verdict, and where its time goes on each case.

/** Bars on one scale. The submission's is split at the floor, so its second part is what is left to gain. */
function timeBars(one, onGpu) {
  const floor = Math.min(floorTime(one) ?? 0, one.time_us);
  const bars = [
    ["Baseline", one.baseline_us, [["baseline", one.baseline_us]]],
    ["Kernel", one.time_us, floor > 0 ? [["floor", floor], ["excess", one.time_us - floor]] : [["whole", one.time_us]]],
    ["Floor", floorTime(one), [["floor", floorTime(one)]]],
    ["Host", onGpu && one.host_us, [["host", one.host_us]]],
  ].filter(([, time]) => time > 0);
  const longest = Math.max(...bars.map(([, time]) => time));
  const part = ([style, time]) => time > 0 && make(`i.time-${style}`, { style: `width: ${extent(time / longest)}` });
  return make("div.times", bars.map(([label, time, parts]) => [
    make("span.soft", label), make("span.track", parts.map(part)), make(label === "Kernel" ? "b" : "span", microseconds(time))]));
}

function caseRemarks(one, onGpu) {
  const excess = one.time_us - floorTime(one);
  const share = excess / one.time_us;
  return [
    one.hidden && "This case is hidden. It is ranked like the others, but its inputs and times are not shown.",
    floorTime(one) > 0 && (share < 0.01 ? "The kernel is at the floor." : `${microseconds(excess)}, or ${percent(share)} of the kernel's time, is above the floor.`),
    onGpu && one.held === false && "The call waits for the GPU, so these times include launch latency.",
    onGpu && one.held && one.host_us > one.time_us && "The call takes longer on the host than on the GPU, so the host would limit a loop of them.",
  ].filter(Boolean).join(" ");
}

function caseCard(one, entry, onGpu) {
  return make("article.case",
    make("div.bar", make("h3", one.id), one.speedup && !entry.weak ? make("b", times(one.speedup)) : verdictTag(one)),
    one.time_us > 0 && timeBars(one, onGpu),
    make("p.note", caseRemarks(one, onGpu)),
    one.message && entry.message !== `${one.id}: ${one.message}` && make("pre", one.message),
    facts([
      ["Wall time", microseconds(one.wall_us)], ["Baseline's wall time", microseconds(one.baseline_wall_us)],
      ["Of the floor", percent(floorShare(one))], ["GB/s", figure(one.bandwidth_gb_s)],
      ["Max error", errorSize(one.max_error)], ["Mean error", errorSize(one.mean_error)], ["Samples", known(one.histogram, histogram)],
    ], "dl.facts.small"));
}

function casesSection(entry, onGpu) {
  const timed = entry.cases.some((one) => one.time_us > 0);
  const key = [["time-baseline", "the baseline"], ["time-floor", "the floor: the bytes or the arithmetic"], ["time-excess", "above the floor"]];
  if (onGpu) key.push(["time-host", "the call on the host"]);
  return make("section",
    make("div.inset",
      heading(timed ? "Where the time goes" : "Cases", entry.unlisted_cases > 0 && `${counted(entry.unlisted_cases, "more case")} failed or did not run.`),
      timed && legend(key)),
    make("div.cases", entry.cases.map((one) => caseCard(one, entry, onGpu))));
}

function copyNotice(division, { board, copy_of: copy }) {
  const original = division.authors.get(copy.author)?.entries.find((one) => one.board.problem === board.problem && one.submission === copy.submission);
  return notice(copyText(copy), original && [" ", make("a", { href: original.href }, "See that submission")]);
}

function entryView(division, entry) {
  const { board } = entry;
  const rival = board.leader && entry.speedup !== undefined && !leads(entry) ? board.leader : undefined;
  return [
    make("section.inset",
      make("div.bar", make("h2.subject", submissionName(entry)), verdictTag(entry)),
      facts([
        ["Author", linkTo(entry.by)], ["Problem", linkTo(board)], ["Rank", rankTag(entry, board.in_standings)],
        ["Speedup", speedupWithSpread(entry)], ["Share of the floor", percent(floorShare(entry))],
        ["Leader", known(rival, (one) => make("a", { href: one.href }, times(one.speedup)))],
      ], "dl.facts.large"),
      facts([
        [`By ${entry.platform?.name}'s rule`, platformVerdict(entry)],
        entry.device_speedup === undefined ? ["Wall speedup", times(entry.wall_speedup)] : ["Device speedup", times(entry.device_speedup)],
        ["Edge checks passed", entry.passed_checks], ["Submitted", submittedAt(entry) !== entry.started_at && moment(submittedAt(entry))],
        ["Judged", moment(entry.started_at)], ["Record", entry.record],
      ], "dl.facts.small"),
      entry.copy_of && copyNotice(division, entry),
      !board.in_standings && notice(APART_NOTICE),
      entry.weak && notice(WEAK_NOTICE),
      entry.message && make("pre", entry.message),
      entry.notes.map((text) => notice(text))),
    entry.cases.length > 0 && casesSection(entry, division.device !== "cpu"),
  ];
}
