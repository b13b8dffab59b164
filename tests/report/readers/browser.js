// What browser.py does inside the page, as a visitor would.
var all = (selector) => [...document.querySelectorAll(selector)];
var texts = (selector) => all(selector).map((one) => one.textContent);
var button = (text) => all("button").find((one) => one.textContent === text);
var painted = () => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
var after = (step) => new Promise((arrived) => {
  addEventListener("hashchange", arrived, { once: true });
  step();
});
var go = (address) => location.hash === address || after(() => (location.hash = address));
var follow = (text) => after(() => all("#page a").find((one) => one.textContent === text).click());
var search = (value) => Object.assign(all("input")[0], { value }).dispatchEvent(new Event("input"));

/** The table's headings that lie wholly in the window. */
var headingsInView = () => all("th").filter((one) => {
  const { left, right, top, bottom, width } = one.getBoundingClientRect();
  return width > 0 && left >= 0 && right <= innerWidth && one.contains(document.elementFromPoint((left + right) / 2, (top + bottom) / 2));
}).map((one) => one.textContent);

/** What this view shows, and all that no view should have. */
var inspect = () => ({
  text: document.getElementById("page").textContent,
  links: all("#page a").map((one) => one.getAttribute("href")),
  foreign: all("#page *").filter((one) => one.matches("img, script, svg, iframe, style") || one.getAttributeNames().some((name) => name.startsWith("on"))).length,
  sideways: Math.max(...[document.documentElement, ...all("div:has(> table)")].map((box) => box.scrollWidth - box.clientWidth)),
  requests: performance.getEntriesByType("resource").length,
});

/** Every view that links lead to, by address, with the fewest clicks that it takes. */
var crawl = async () => {
  const views = new Map([["#0", { clicks: 0 }]]);
  for (const [address, view] of views) {
    await go(address);
    for (const one of all("details")) one.open = true;
    Object.assign(view, inspect());
    for (const link of view.links) views.set(link, views.get(link) ?? { clicks: view.clicks + 1 });
  }
  return Object.fromEntries(views);
};
