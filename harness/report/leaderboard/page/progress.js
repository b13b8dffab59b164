// A problem's best time over the contest's days, as steps on a logarithmic scale.

const HOUR_MS = 60 * 60 * 1000;
const DAY_FORMAT = new Intl.DateTimeFormat("en-GB", { day: "numeric", month: "short", timeZone: "UTC" });
const HOUR_FORMAT = new Intl.DateTimeFormat("en-GB", { timeStyle: "short", timeZone: "UTC" });
const MOST_DATE_LABELS = 5;
const LAST_LABEL_PLACE = 0.87; // a later label would pass the chart's edge on a phone
const MOST_PLAIN_DOTS = 200;

/** Of points in order of date, those that beat all before them. */
function improvements(points) {
  const found = [];
  for (const point of points) {
    if (found.length === 0 || point.time < found.at(-1).time) found.push(point);
  }
  return found;
}

/** Where a date lies among the contest's whole days in UTC, or its hours if it is short. */
function dateScale({ first, last }) {
  const [unit, format] = last - first > 24 * HOUR_MS ? [24 * HOUR_MS, DAY_FORMAT] : [HOUR_MS, HOUR_FORMAT];
  const start = Math.floor(first / unit);
  const count = Math.floor(last / unit) + 1 - start;
  const stride = Math.ceil(count / MOST_DATE_LABELS);
  const place = (date) => (date / unit - start) / count;
  const dates = Array.from({ length: MOST_DATE_LABELS }, (_, i) => (start + i * stride) * unit);
  return { labelled: dates.filter((date) => place(date) < LAST_LABEL_PLACE), place, format };
}

/** Where a time lies from the top, with a margin at both ends, and a few round times to label. */
function timeScale(values) {
  const low = Math.log(values.reduce((a, b) => Math.min(a, b)));
  const high = Math.log(values.reduce((a, b) => Math.max(a, b)));
  const margin = Math.max(0.12 * (high - low), 0.02);
  const top = high + margin;
  const span = high - low + 2 * margin;
  const digits = span > 3 ? 1 : span > 0.6 ? 2 : 3;
  const labelled = [0.125, 0.375, 0.625, 0.875].map((share) => Number(Math.exp(top - share * span).toPrecision(digits)));
  return { labelled, place: (time) => (top - Math.log(time)) / span };
}

/** Nothing if all the entries came within an hour, as those of one batch do. */
function progressChart(board, days) {
  const points = board.entries.map((entry) => ({ entry, time: meanOverCases(entry, (one) => one.time_us) }))
    .filter(({ entry, time }) => time !== undefined && Number.isFinite(entry.date))
    .sort((a, b) => a.entry.date - b.entry.date || a.time - b.time);
  if (points.length === 0 || days.last - days.first < HOUR_MS) return undefined;
  const steps = improvements(points);
  const best = steps.at(-1);
  const levels = [["baseline", (one) => one.baseline_us], ["floor", floorTime]]
    .map(([label, timeOf]) => ({ label, time: meanOverCases(best.entry, timeOf) })).filter(({ time }) => time !== undefined);
  const x = dateScale(days);
  const y = timeScale([...points, ...levels].map(({ time }) => time));

  const at = ({ entry, time }) => `left: ${extent(x.place(entry.date))}; top: ${extent(y.place(time))}`;
  const dot = (selector) => (point) => make(selector, { href: point.entry.href, tabIndex: -1, style: at(point) },
    tooltip(`${point.entry.author}: ${microseconds(point.time)}, ${moment(submittedAt(point.entry))}`));
  const step = (point, i) => {
    const next = steps[i + 1];
    const width = (next ? x.place(next.entry.date) : 1) - x.place(point.entry.date);
    const height = next ? y.place(next.time) - y.place(point.time) : 0;
    return make("i.step", { style: `${at(point)}; width: ${extent(width)}; height: ${extent(height)}` });
  };
  const stride = Math.ceil(points.length / MOST_PLAIN_DOTS);
  const plot = make("div.plot", picture(`The best time went from ${microseconds(steps[0].time)} to ${microseconds(best.time)}`),
    y.labelled.map((time) => make("div.gridline", { style: `top: ${extent(y.place(time))}` }, make("span", time))),
    x.labelled.map((date) => make("span.day", { style: `left: ${extent(x.place(date))}` }, x.format.format(date))),
    levels.map(({ label, time }) => make(`div.level.level-${label}`, { style: `top: ${extent(y.place(time))}` }, make("span", `${label} ${microseconds(time)}`))),
    points.filter((_, i) => i % stride === 0).map(dot("a.dot")), steps.map(step), steps.map(dot("a.dot.record")));
  const line = ({ entry, time }) => make("li", make("a", { href: entry.href }, microseconds(time)), " by ", make("bdi", entry.author), make("span.soft", `, ${moment(submittedAt(entry))}`));
  return make("section.inset",
    heading("Best time so far", "In µs, as the geometric mean over the cases. Each dot is an accepted submission. Dates are in UTC."),
    plot,
    make("details", make("summary", counted(steps.length, "best time")), make("ol", steps.map(line))));
}
