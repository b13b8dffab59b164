// Small charts, drawn with styled elements so that they follow the window's width and the theme.

const MOST_SERIES = 6;

function meter(share, selector = "div.meter") {
  return make(selector, make("span.track", make("i", { style: `width: ${extent(share ?? 0)}` })), percent(share) ?? "–");
}

function histogram({ low_us: low, high_us: high, counts }) {
  const tallest = Math.max(...counts);
  const total = counts.reduce((sum, count) => sum + count);
  const label = `${counted(total, "sample")}, from ${figure(low)} to ${microseconds(high)}`;
  return make("div.histogram", picture(label), tooltip(label),
    make("div.bins", counts.map((count) => make("i", { style: `height: ${extent(count / tallest)}` }))),
    make("small", make("span", figure(low)), make("span", microseconds(high))));
}

/** The share of the floor on each case, for the first few of the entries. */
function floorChart(entries) {
  const timed = (entry) => entry.cases.filter((one) => floorShare(one) !== undefined);
  const series = entries.filter((entry) => floorShare(entry) !== undefined).slice(0, MOST_SERIES);
  if (series.length === 0 || timed(series[0]).length === 0) return undefined;
  const label = (entry) => `${entry.author} · ${submissionName(entry)}`;
  const cases = timed(series[0]).map(({ id }, position) => make("div", make("b", id), series.map((entry, i) => {
    const one = timed(entry).find((other) => other.id === id) ?? timed(entry)[position];
    return Object.assign(meter(floorShare(one), `div.meter.series-${i}`), tooltip(label(entry)));
  })));
  return make("section.inset",
    heading("Share of the floor, by case", [
      "The floor is the time to move the same bytes, or to do the same arithmetic if that takes longer.", series.length > 1 && ` These are the table's first ${series.length}.`]),
    legend(series.map((entry, i) => [`series-${i}`, linkTo({ href: entry.href, name: label(entry) })])),
    make("div.meters", cases));
}
