// Builds elements. The data's strings come from strangers, so they only ever become text nodes,
// titles and labels. No script here parses HTML.

/** Spells out control characters and the marks that reorder text. */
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

const tooltip = (text) => ({ title: visible(text) });
const picture = (description) => ({ role: "img", ariaLabel: visible(description) });
/** A name on one line, cut short if it does not fit. */
const named = (text) => make("bdi.name", tooltip(text), text);
const notice = (...content) => make("p.notice", content);
/** A length for a style, from a share of the parent's. */
const extent = (share) => `${(100 * Math.min(1, Math.max(0, share))).toFixed(2)}%`;

/** Labelled figures from [label, value] pairs. A pair without a value is left out. */
function facts(pairs, selector = "dl.facts") {
  const given = pairs.filter(([, value]) => value !== undefined && value !== false && value !== "");
  return make(selector, given.map(([label, value]) => make("div", make("dt", label), make("dd", value))));
}

/** The key to a chart's colours, from [class, label] pairs. */
function legend(pairs) {
  return make("ul.legend", pairs.map(([style, label]) => make("li", make(`i.swatch.${style}`), label)));
}

function heading(title, note) {
  return make("div", make("h2", title), note && make("p.note", note));
}

function switchTheme() {
  const root = document.documentElement;
  const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = dark ? "light" : "dark";
}

function masthead(title, summary, control) {
  return make("header", make("div.bar",
    make("div", make("h1", title), make("p.soft", summary.map((part, i) => [make("span", part, i < summary.length - 1 && " ·"), " "])), control),
    make("button", { onclick: switchTheme, title: "Switch between light and dark" }, "Theme")));
}
