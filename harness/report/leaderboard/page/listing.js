// A table that sorts and searches. It adds rows as the reader scrolls, so a long one opens at once.

const ROWS_AT_ONCE = 250;
const FEWEST_ROWS_TO_SEARCH = 11;
const NATURAL_ORDER = new Intl.Collator(undefined, { numeric: true });

/** Rows without a key come last in either direction. */
function sortedBy(rows, key, rising) {
  const keyed = rows.map((row) => [key(row), row]);
  keyed.sort(([a], [b]) => {
    if (a === undefined || b === undefined) return (a === undefined) - (b === undefined);
    return (rising ? 1 : -1) * (typeof a === "string" ? NATURAL_ORDER.compare(a, b) : a - b);
  });
  return keyed.map(([, row]) => row);
}

/** A box that scrolls would keep the table's header from sticking to the window. So it scrolls only
 * while the table does not fit. */
function scrollingIfNeeded(table) {
  const box = make("div", table);
  const observer = new ResizeObserver(() => requestAnimationFrame(() => {
    box.classList.toggle("scrolls", table.offsetWidth > box.clientWidth);
  }));
  observer.observe(box);
  observer.observe(table);
  return box;
}

/** A column has a `title` and a `cell(row)`. It may have a `style`, a `help` text, a `key(row)` to
 * sort by, and `rising` if its smallest comes first. `search` is {label, text(row)}. `onOrder` is
 * given the rows whenever their choice or order changes. */
function listing({ title, note, key, columns: offered, rows, search, onOrder }) {
  const columns = offered.filter(Boolean);
  const state = { column: undefined, rising: false, terms: [], chosen: rows };
  const body = make("tbody");
  const count = make("span.soft", { role: "status" });
  const more = make("button", { onclick: addRows }, "Show more");
  const foot = make("div.foot", count, more);

  function addRows() {
    const cells = (row) => columns.map((column) => make(`td${column.style ?? ""}`, column.cell(row)));
    const first = body.rows.length;
    body.append(...state.chosen.slice(first, first + ROWS_AT_ONCE).map((row) => make("tr", cells(row))));
    const shown = body.rows.length;
    count.textContent = shown > 0 ? `${shown.toLocaleString("en")} of ${rows.length.toLocaleString("en")}` : "Nothing matches";
    more.hidden = shown === state.chosen.length;
    foot.hidden = shown === rows.length;
  }

  function choose() {
    const matches = (row) => state.terms.every((term) => search.text(row).toLowerCase().includes(term));
    state.chosen = rows.filter(matches);
    if (state.column) state.chosen = sortedBy(state.chosen, state.column.key, state.rising);
    body.replaceChildren();
    addRows();
    onOrder?.(state.chosen);
  }

  function sortBy(column, header) {
    state.rising = state.column === column ? !state.rising : Boolean(column.rising);
    state.column = column;
    for (const other of headers) other.ariaSort = null;
    header.ariaSort = state.rising ? "ascending" : "descending";
    choose();
  }

  const headers = columns.map((column) => {
    const label = column.key ? make("button", { onclick: () => sortBy(column, header) }, column.title) : column.title;
    const header = make(`th${column.style ?? ""}`, { scope: "col" }, column.help && tooltip(column.help), label);
    return header;
  });
  const field = search && rows.length >= FEWEST_ROWS_TO_SEARCH && make("input", {
    type: "search", placeholder: search.label, ariaLabel: search.label,
    oninput: () => {
      state.terms = field.value.toLowerCase().split(/\s+/).filter(Boolean);
      choose();
    },
  });
  choose();
  if (!more.hidden) {
    new IntersectionObserver((seen) => seen.at(-1).isIntersecting && addRows(), { rootMargin: "100%" }).observe(more);
  }
  return make("section",
    make("div.bar.inset", make("div", heading(title, note), key), field),
    scrollingIfNeeded(make("table", { ariaLabel: visible(title) }, make("thead", make("tr", headers)), body)),
    foot);
}

/** A column of `value(row)`, sorted by that and shown through `format`. */
function numberColumn(title, style, value, format = String, help = undefined) {
  return { title, style, help, key: value, cell: (row) => known(value(row), format) };
}
