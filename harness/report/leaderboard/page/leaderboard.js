// The leaderboard's frame, and the view that the address names. division.js lists the addresses.

const MOST_PROBLEM_TABS = 6;

/** The view that an address names, as {division, title, tab, draw}. An unknown one is `lost`. */
function findView(leaderboard, hash) {
  const [path, query] = hash.slice(1).split("?");
  const [d, b, e] = path.split("/").map((step) => (/^\d+$/.test(step) ? Number(step) : undefined));
  const asked = new URLSearchParams(query);
  const division = leaderboard.divisions[d] ?? leaderboard.divisions[0];
  const board = division.boards[b] ?? division.boards.find((one) => one.name === asked.get("problem"));
  const entry = board?.entries[e];
  const author = division.authors.get(asked.get("author"));
  if (entry) return { division, title: `${submissionName(entry)} · ${board.title}`, tab: board, draw: () => entryView(division, entry) };
  if (board) return { division, title: board.title, tab: board, draw: () => boardView(division, board) };
  if (author) return { division, title: author.name, draw: () => authorView(leaderboard, division, author) };
  if (asked.has("problems")) return { division, title: "Problems", tab: "problems", draw: () => problemsView(division) };
  const home = leaderboard.rules === "kernelbench" ? levelsView : standingsView;
  return { division, tab: "standings", lost: b !== undefined || Boolean(query), draw: () => home(leaderboard, division) };
}

function divisionMasthead({ title, divisions }, division) {
  const submissions = division.boards.reduce((sum, board) => sum + board.entries.length, 0);
  const summary = [
    `${division.device_name}${division.timing_method === "none" ? ", not timed" : ""}`,
    counted(division.standings.length, "author"), counted(division.problem_count, "problem"), counted(submissions, "submission"),
  ];
  const option = (one) => make("option", { value: one.href, selected: one === division }, `${one.device_name} (${one.timing_method})`);
  const chooser = divisions.length > 1 && make("select", { ariaLabel: "Device", onchange: () => (location.hash = chooser.value) }, divisions.map(option));
  return masthead(title, summary, chooser);
}

function tabs(division, current) {
  const few = division.boards.length <= MOST_PROBLEM_TABS;
  const tab = (selector, href, text, chosen) => make(selector, { href }, chosen && { ariaCurrent: "page" }, text);
  return make("nav", make("div",
    tab("a", division.href, "Standings", current === "standings"),
    tab("a", `${division.href}?problems`, "Problems", current === "problems" || (!few && division.boards.includes(current))),
    few && division.boards.map((board) => tab("a.wide", board.href, named(board.title), current === board))));
}

function viewContent(leaderboard, view) {
  return make("main", { tabIndex: -1 },
    view.lost && notice("Nothing has this address. These are the standings."),
    view.division.device === "cpu" && notice("These are CPU times: they say nothing of a GPU."),
    leaderboard.rank_by === "wall" && notice("Speedups are of the wall time, from a call to its completion. The cases' bars and the floor are of the device's time."),
    known(leaderboard.only_pytorch, (count) => notice(`Left out for only calling PyTorch: ${counted(count, "submission")}.`)),
    leaderboard.damaged.length > 0 && make("details.notice",
      make("summary", `${counted(leaderboard.damaged.length, "file")} could not be read`), leaderboard.damaged.map((text) => make("p", text))),
    view.draw());
}

function showLeaderboard(leaderboard, page) {
  const MOST_KEPT_VIEWS = 8;
  document.title = visible(leaderboard.title);
  if (leaderboard.divisions.length === 0) return page.append(masthead(leaderboard.title, []), make("main", notice("There are no results.")));
  leaderboard.divisions.forEach(linkDivision);
  // Recent views by address, so that a reader who goes back finds their search, order and place.
  const kept = new Map();
  let shown;

  function draw() {
    const view = findView(leaderboard, location.hash);
    const address = location.hash || leaderboard.divisions[0].href;
    const wentBack = history.state !== null;
    if (shown) shown.top = scrollY;
    shown = (wentBack && kept.get(address)) || { main: viewContent(leaderboard, view), top: 0 };
    kept.delete(address);
    kept.set(address, shown);
    if (kept.size > MOST_KEPT_VIEWS) kept.delete(kept.keys().next().value);
    history.replaceState("seen", "");
    document.title = visible(view.title ? `${view.title} · ${leaderboard.title}` : leaderboard.title);
    page.replaceChildren(divisionMasthead(leaderboard, view.division), tabs(view.division, view.tab), shown.main,
      make("footer", "Judged by KernelJudge. Every timed call was also checked. A speedup is over the problem's baseline, and ± is its 95% interval."));
    scrollTo(0, shown.top);
  }

  history.scrollRestoration = "manual";
  addEventListener("hashchange", () => {
    draw();
    shown.main.focus({ preventScroll: true });
  });
  draw();
}
