// Numbers, dates and verdicts as text and tags. A function given no value returns none.

const VERDICT_CODES = {
  accepted: "AC", skipped: "SK", unsupported: "UN", memory_limit: "MLE", time_limit: "TLE",
  runtime_error: "RE", wrong_answer: "WA", rule_violation: "RV", compile_error: "CE", judge_error: "JE",
};

const known = (value, format) => (value === undefined ? undefined : format(value));
const counted = (count, noun, plural = `${noun}s`) => `${count.toLocaleString("en")} ${count === 1 ? noun : plural}`;
const figure = (value) => known(value, (one) => Number(one).toFixed(one >= 1000 ? 0 : one >= 100 ? 1 : one >= 0.1 ? 2 : 4));
const microseconds = (time) => known(time, (one) => `${figure(one)} µs`);

/** Of the floor that binds, which is the memory's unless the arithmetic takes longer. */
const floorShare = (one) => one?.share_of_roofline ?? one?.share_of_floor;
const floorTime = (one) => one.roofline_us ?? one.floor_us;

const percent = (share) => known(share, (one) => `${Math.round(100 * one)}%`);
const times = (speedup) => known(speedup, (one) => `${figure(one)}×`);
const errorSize = (value) => known(value, (one) => (typeof one === "number" && one !== 0 ? one.toExponential(1) : one));
const moment = (stamp) => stamp.replace(/T(\d\d:\d\d).*Z$/, " $1 UTC");
const words = (name) => name.replaceAll("_", " ");
const geometricMean = (values) => Math.exp(values.reduce((sum, one) => sum + Math.log(one), 0) / values.length);

const verdictText = ({ verdict, weak }) => words(verdict) + (weak ? " (weak)" : "");
const verdictStyle = ({ verdict, weak }) => (weak ? "weak" : verdict);
const verdictTag = (one) => make(`span.tag.${verdictStyle(one)}`, verdictText(one));

function speedupWithSpread({ speedup, speedup_ci: interval }) {
  if (speedup === undefined) return undefined;
  const spread = interval && Math.ceil(1000 * (interval[1] / speedup - 1)) / 10;
  return [make("b", times(speedup)), interval && make("small.spread", ` ±${spread.toFixed(1)}%`)];
}

/** `earned` gives the first three a medal's colour. */
function rankTag({ rank, tied }, earned = true) {
  if (rank === undefined) return undefined;
  return make(`span.rank${earned ? `.rank-${rank}` : ""}`, tied && tooltip("A tie: the difference is within noise"), rank, tied && "=");
}
