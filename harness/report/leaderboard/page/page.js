// Draws the leaderboard that the page holds as JSON. Its strings come from strangers, so they only
// ever become text nodes and titles.
"use strict";

const data = JSON.parse(document.getElementById("data").textContent);
const ROWS_PER_PAGE = 50;
const MOST_TABS = 12;
const MOST_SERIES = 6;
const WEAK_NOTICE = "A trivial answer is right for a weak problem, so a weak result counts as solved but has no speedup.";
const VERDICT_CODES = {
  accepted: "AC", skipped: "SK", unsupported: "UN", memory_limit: "MLE", time_limit: "TLE",
  runtime_error: "RE", wrong_answer: "WA", rule_violation: "RV", compile_error: "CE", judge_error: "JE",
};

// ---- Elements and figures

/** Controls and the marks that reorder text are spelled out. */
function visible(text) {
  const hidden = /[\0-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/g;
  return String(text).replace(hidden, (one) => "\\u" + one.charCodeAt(0).toString(16).padStart(4, "0"));
}

/** make("a.tile.best", {href}, ...children). Children may be nested lists, and absent. */
function make(selector, ...content) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length > 0) element.className = classes.join(" ");
  for (const item of content.flat(Infinity)) {
    if (item === undefined || item === null || item === false) continue;
    if (item instanceof Node) element.append(item);
    else if (typeof item === "object") Object.assign(element, item);
    else element.append(visible(item));
  }
  return element;
}

const known = (value, format) => (value === undefined ? undefined : format(value));
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const figure = (value) => known(value, (one) => Number(one).toFixed(one >= 1000 ? 0 : one >= 100 ? 1 : one >= 0.1 ? 2 : 4));
const percent = (share) => known(share, (one) => `${Math.round(100 * one)}%`);
const times = (speedup) => known(speedup, (one) => `${figure(one)}×`);
const error = (value) => known(value, (one) => (typeof one === "number" && one !== 0 ? one.toExponential(1) : one));
const words = (verdict) => verdict.replace("_", " ");
const named = (text) => make("span.name", { title: visible(text) }, text);
const verdictText = ({ verdict, weak }) => words(verdict) + (weak ? " (weak)" : "");
const verdictStyle = ({ verdict, weak }) => (weak ? "weak" : verdict);
const verdictTag = (one) => make(`span.verdict.${verdictStyle(one)}`, verdictText(one));
const link = (...path) => ({ href: "#" + path.join("/") });

function speedupWithSpread({ speedup, speedup_ci: interval }) {
  if (speedup === undefined) return undefined;
  const spread = Math.ceil(1000 * (interval[1] / speedup - 1)) / 10;
  return [make("b", times(speedup)), make("small", ` ±${spread.toFixed(1)}%`)];
}

function rankTag({ rank, tied }, earned = true) {
  if (rank === undefined) return undefined;
  return make(`span.rank${earned ? `.rank-${rank}` : ""}`, tied && { title: "A tie: the difference is within noise" }, rank, tied && "=");
}

function meter(share, selector = "div.meter") {
  const fill = make("i", { style: `width: ${Math.min(100, 100 * (share ?? 0))}%` });
  return make(selector, make("span", fill), percent(share) ?? "–");
}

function histogram({ low_us: low, high_us: high, counts }) {
  const tallest = Math.max(...counts);
  const total = counts.reduce((sum, count) => sum + count);
  const bins = counts.map((count) => make("i", { style: `height: ${(100 * count) / tallest}%` }));
  const label = `${counted(total, "sample")}, from ${figure(low)} to ${figure(high)} µs`;
  return make("div.histogram", { role: "img", ariaLabel: label, title: label },
    make("div.bins", bins), make("small", make("span", figure(low)), make("span", figure(high))));
}

// ---- A table that sorts, searches and pages, so that it never holds many rows

/** A column has a title, a cell(row), and may have a style, a help text, a key(row) to sort by and
 * `rising` if its smallest comes first. `onOrder` is told of the rows whenever they change. */
function listing({ title, note, columns, rows, searchText, onOrder }) {
  const state = { column: undefined, reversed: false, query: "", page: 0 };
  const body = make("tbody");
  const pager = make("div.pager");
  const collator = new Intl.Collator(undefined, { numeric: true });
  const rising = () => Boolean(state.column.rising) !== state.reversed;
  let chosen = rows;

  function choose() {
    chosen = rows.filter((row) => !state.query || searchText(row).toLowerCase().includes(state.query));
    if (state.column) {
      const sign = rising() ? 1 : -1;
      const keyed = chosen.map((row) => [state.column.key(row), row]);
      keyed.sort(([a], [b]) => {
        if (a === undefined || b === undefined) return (a === undefined) - (b === undefined);
        return sign * (typeof a === "string" ? collator.compare(a, b) : a - b);
      });
      chosen = keyed.map(([, row]) => row);
    }
    onOrder?.(chosen);
    turnTo(0);
  }

  function turnTo(page) {
    const first = page * ROWS_PER_PAGE;
    const shown = chosen.slice(first, first + ROWS_PER_PAGE);
    const cells = (row) => columns.map((column) => make(`td${column.style ?? ""}`, column.cell(row)));
    body.replaceChildren(...shown.map((row) => make("tr", cells(row))));
    const turn = (label, to, disabled) => make("button", { disabled, onclick: () => turnTo(to) }, label);
    pager.style.display = shown.length === chosen.length && shown.length > 0 ? "none" : "";
    pager.replaceChildren(
      make("span.soft", shown.length > 0 ? `${first + 1}–${first + shown.length} of ${chosen.length}` : "Nothing matches"),
      turn("Previous", page - 1, page === 0),
      turn("Next", page + 1, first + shown.length >= chosen.length));
  }

  function sortBy(column, heading) {
    state.reversed = state.column === column && !state.reversed;
    state.column = column;
    for (const other of headings) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", rising() ? "ascending" : "descending");
    choose();
  }

  const headings = columns.map((column) => {
    const heading = make(`th${column.style ?? ""}`, { scope: "col", title: column.help ?? "" });
    heading.append(column.key ? make("button", { onclick: () => sortBy(column, heading) }, column.title) : column.title);
    return heading;
  });
  const search = searchText && rows.length > 10 && make("input", {
    type: "search", placeholder: "Find a name", ariaLabel: "Find a name",
    oninput: ({ target }) => {
      state.query = target.value.trim().toLowerCase();
      choose();
    },
  });
  choose();
  return make("section",
    make("div.bar.inset", make("div", make("h2", title), make("p.soft", note)), search),
    make("div.scroll", make("table", make("thead", make("tr", headings)), body)), pager);
}

// ---- The views

function tile(division, d, attempt) {
  if (attempt === undefined) return undefined;
  const entry = division.boards[attempt.board].entries[attempt.entry];
  const target = [link(d, attempt.board, attempt.entry), { title: `${visible(entry.submission)}: ${verdictText(entry)}` }];
  const selector = `a.tile.${verdictStyle(entry)}${entry.rank === 1 && entry.speedup ? ".best" : ""}`;
  const detail = entry.share_of_floor ? `${percent(entry.share_of_floor)} of floor` : entry.weak ? "weak" : words(entry.verdict);
  return make(selector, target, times(entry.speedup) ?? VERDICT_CODES[entry.verdict], make("small", detail));
}

function standingsView(division, d) {
  const number = (title, field, help) => ({ title, help, key: (row) => row[field], cell: (row) => row[field] });
  const problems = division.boards.flatMap((board, b) => {
    const attempt = (row) => row.attempts.find((one) => one.board === b);
    const column = { title: make("a", link(d, b), named(board.name)), style: ".problem", cell: (row) => tile(division, d, attempt(row)) };
    return board.in_standings ? [column] : [];
  });
  const columns = [
    { title: "#", style: ".place", rising: true, key: (row) => row.rank, cell: (row) => rankTag(row, row.solved > 0) },
    { title: "Author", style: ".pinned", rising: true, key: (row) => row.author, cell: (row) => named(row.author) },
    number("Solved", "solved", "Problems with an accepted submission"),
    number("Points", "points", "Reference 2, time 5, throughput 4 and bandwidth 3, for each solved problem"),
    division.standings.some((row) => row.prompts > 0) && number("Prompts", "prompts", "Solved problems whose prompt was supplied"),
    { title: "Speedup", help: "The geometric mean over solved problems", key: (row) => row.speedup, cell: speedupWithSpread },
    ...problems,
    ...data.p_values.map((p, i) => ({
      title: ["fast", make("sub", p)], help: `The share of problems that are correct and over ${p} times the baseline`,
      key: (row) => row.fast_p[i], cell: (row) => percent(row.fast_p[i]),
    })),
  ].filter(Boolean);
  const order = data.order === "speed" ? "mean speedup" : "problems solved, then points, prompts and mean speedup";
  const note = `By ${order}. A solid tile leads its problem, and = marks a tie within noise.`;
  return listing({ title: "Standings", note, columns, rows: division.standings, searchText: (row) => row.author });
}

function floorChart(rows, d, b) {
  const series = rows.filter(({ entry }) => entry.share_of_floor !== undefined).slice(0, MOST_SERIES);
  if (series.length === 0) return [];
  const timed = ({ entry }) => entry.cases.filter((one) => one.time_us !== undefined);
  const label = ({ entry }) => `${entry.author} · ${entry.submission}`;
  const shapes = timed(series[0]).map(({ id }, position) => make("div", make("b", id), series.map((row, i) => {
    const one = timed(row).find((other) => other.id === id) ?? timed(row)[position];
    return Object.assign(meter(one?.share_of_floor, `div.meter.series-${i}`), { title: visible(label(row)) });
  })));
  return [make("section.inset",
    make("h2", "Share of the floor, by shape"),
    make("p.soft", `The floor is a plain kernel that only moves the same bytes. ${series.length > 1 ? `These are the table's first ${series.length}.` : ""}`),
    make("div.legend", series.map((row, i) => make(`a.series-${i}`, link(d, b, row.index), named(label(row))))),
    make("div.chart", shapes))];
}

function boardView(board, d, b) {
  const chart = make("div");
  const by = (field) => ({ entry }) => entry[field];
  const columns = [
    { title: "#", style: ".place", rising: true, key: by("rank"), cell: ({ entry }) => rankTag(entry) },
    { title: "Author", style: ".pinned", rising: true, key: by("author"), cell: ({ entry }) => named(entry.author) },
    { title: "Speedup", key: by("speedup"), cell: ({ entry }) => speedupWithSpread(entry) },
    { title: "Verdict", style: ".left", rising: true, key: by("verdict"), cell: ({ entry }) => verdictTag(entry) },
    { title: "Submission", style: ".left", rising: true, key: by("submission"), cell: ({ entry, index }) => make("a", link(d, b, index), named(entry.submission || "unnamed")) },
    { title: "Share of the floor", key: by("share_of_floor"), cell: ({ entry }) => known(entry.share_of_floor, meter) },
  ];
  const suite = board.suite ? `Suite ${board.suite}: ` : "";
  const note = `${suite}${counted(board.timed_cases, "case")} and ${counted(board.edge_checks, "edge check")}. Each author's best is ranked.`;
  return [
    !board.in_standings && make("p.notice", "Most authors ran other cases or another version of this problem, so these do not count in the standings."),
    board.entries.some((entry) => entry.weak) && make("p.notice", WEAK_NOTICE),
    chart,
    listing({
      title: board.name, note, columns,
      rows: board.entries.map((entry, index) => ({ entry, index })),
      searchText: ({ entry }) => `${entry.author}\n${entry.submission}`,
      onOrder: (rows) => chart.replaceChildren(...floorChart(rows, d, b)),
    }),
  ];
}

function entryView(board, entry, d, b) {
  const facts = [
    ["Author", entry.author], ["Problem", make("a", link(d, b), board.name)], ["Rank", known(entry.rank, (rank) => [rank, entry.tied && "="])],
    ["Speedup", speedupWithSpread(entry)], ["Share of the floor", percent(entry.share_of_floor)],
    ["Edge checks passed", entry.passed_checks], ["Judged", entry.started_at.replace("T", " ").replace("Z", " UTC")], ["Record", entry.record],
  ].filter(([, value]) => value !== undefined && value !== "");
  const number = (title, field, format) => ({ title, key: (one) => known(one[field], Number), cell: (one) => format(one[field]) });
  const columns = [
    { title: "Case", style: ".pinned", rising: true, key: (one) => one.id, cell: (one) => named(one.id) },
    { title: "Verdict", style: ".left", cell: (one) => verdictTag(one) },
    number("Time, µs", "time_us", figure), number("Baseline, µs", "baseline_us", figure), number("Speedup", "speedup", times),
    number("Floor", "share_of_floor", percent), number("GB/s", "bandwidth_gb_s", figure),
    number("Max error", "max_error", error), number("Mean error", "mean_error", error),
    { title: "Samples, µs", cell: (one) => known(one.histogram, histogram) },
  ];
  const explained = entry.cases.filter((one) => one.message && entry.message !== `${one.id}: ${one.message}`);
  const note = entry.unlisted_cases > 0 && `${counted(entry.unlisted_cases, "more case")} failed or did not run.`;
  return [
    make("section.inset",
      make("div.bar", make("h2", entry.submission), verdictTag(entry)),
      make("dl.facts", facts.map(([name, value]) => make("div", make("dt", name), make("dd", value)))),
      entry.weak && make("p.notice", WEAK_NOTICE),
      entry.message && make("pre", entry.message),
      explained.map((one) => make("pre", `${one.id}: ${one.message}`)),
      entry.notes.map((text) => make("p.notice", text))),
    entry.cases.length > 0 && listing({ title: "Cases", note, columns, rows: entry.cases }),
  ];
}

// ---- The frame. The address is #DIVISION/BOARD/ENTRY, so every view can be linked to.

function chooser(label, choices, chosen) {
  const options = choices.map(([value, text]) => make("option", { value, selected: value === chosen }, text));
  return make("select", { ariaLabel: label, onchange: ({ target }) => (location.hash = target.value) }, options);
}

function switchTheme() {
  const root = document.documentElement;
  const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = dark ? "light" : "dark";
}

function frameHeader(division, d, b) {
  const device = (one) => `${one.device_name}${one.timing_method === "none" ? ", not timed" : ""}`;
  const tab = (text, path, current) => make("a", link(...path), current && { ariaCurrent: "page" }, text);
  const submissions = division.boards.reduce((sum, board) => sum + board.entries.length, 0);
  const summary = [device(division), counted(division.standings.length, "author"), counted(division.problem_count, "problem"), counted(submissions, "submission")];
  const boards = division.boards.length <= MOST_TABS
    ? division.boards.map((board, i) => tab(board.name, [d, i], i === b))
    : chooser("Problem", [[`${d}`, "Choose a problem"], ...division.boards.map((board, i) => [`${d}/${i}`, board.name])], `${d}/${b}`);
  return make("header",
    make("div.bar",
      make("div", make("h1", data.title), make("p.soft", summary.join(" · ")),
        data.divisions.length > 1 && chooser("Device", data.divisions.map((one, i) => [`${i}`, `${one.device_name} (${one.timing_method})`]), `${d}`)),
      make("button", { onclick: switchTheme, ariaLabel: "Switch between light and dark" }, "Theme")),
    make("nav", tab("Standings", [d], b === undefined), boards));
}

function draw() {
  const path = location.hash.slice(1).split("/");
  const pick = (list, step) => (/^\d+$/.test(path[step] ?? "") && path[step] < list?.length ? Number(path[step]) : undefined);
  const d = pick(data.divisions, 0) ?? 0;
  const division = data.divisions[d];
  const page = document.getElementById("page");
  if (division === undefined) return page.replaceChildren(make("main", make("p.notice", "There are no results.")));
  const b = pick(division.boards, 1);
  const board = division.boards[b];
  const entry = board?.entries[pick(board.entries, 2)];
  const view = entry ? entryView(board, entry, d, b) : board ? boardView(board, d, b) : standingsView(division, d);
  document.title = visible(board ? `${board.name} · ${data.title}` : data.title);
  page.replaceChildren(
    frameHeader(division, d, b),
    make("main",
      division.device === "cpu" && make("p.notice", "These are CPU times: they say nothing of a GPU."),
      data.damaged.length > 0 && make("details.notice",
        make("summary", `${counted(data.damaged.length, "file")} could not be read`), data.damaged.map((text) => make("p", text))),
      view),
    make("footer", "Judged by KernelJudge. Every timed call was also checked. A speedup is over the problem's baseline, and ± is its 95% interval."));
  page.querySelector("nav [aria-current]")?.scrollIntoView({ inline: "center", block: "nearest" });
  scrollTo(0, 0);
}

addEventListener("hashchange", draw);
draw();
