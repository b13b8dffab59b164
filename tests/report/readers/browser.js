// Uses the page as a visitor would, and tells the frame around it what it saw.
(async () => {
  const seen = { errors: [], page_sizes: [], authors: [], overflows: [], foreign_elements: 0 };
  addEventListener("error", ({ message }) => seen.errors.push(message));
  const all = (selector) => [...document.querySelectorAll(selector)];
  const button = (text) => all("button").find((one) => one.textContent === text);
  const authors = () => all("td.pinned").map((cell) => cell.textContent);
  const inspect = () => {
    seen.overflows.push(document.documentElement.scrollWidth - document.documentElement.clientWidth);
    seen.foreign_elements += all("#page img, #page script").length;
  };
  const follow = (anchor) => new Promise((arrived) => {
    addEventListener("hashchange", arrived, { once: true });
    anchor.click();
  });

  try {
    inspect();
    seen.title = document.title;
    for (let more = true; more; ) {
      seen.page_sizes.push(authors().length);
      seen.authors.push(...authors());
      more = !button("Next").disabled;
      button("Next").click();
    }
    Object.assign(all("input")[0], { value: "Author-10" }).dispatchEvent(new Event("input"));
    button("Author").click();
    seen.found = authors();
    seen.weak_tiles = all("a.tile.weak").map((tile) => tile.textContent);
    button("Author").click();
    seen.found_reversed = authors();

    await follow(all("a.tile")[0]);
    inspect();
    seen.histogram_bars = all(".histogram i").length;

    await follow(all("nav a")[1]);
    inspect();
    seen.chart_bars = all(".chart .meter").length;
    button("Verdict").click();
    button("Verdict").click();
    await follow(all("tbody a")[0]);
    inspect();
    seen.failure = [all(".verdict")[0].textContent, all("pre")[0].textContent];

    seen.backgrounds = [getComputedStyle(document.body).backgroundColor];
    button("Theme").click();
    seen.backgrounds.push(getComputedStyle(document.body).backgroundColor);
    seen.requests = performance.getEntriesByType("resource").length;
  } catch (failure) {
    seen.errors.push(failure.stack);
  }
  parent.postMessage(JSON.stringify(seen), "*");
})();
