// Runs inside a frame of a given width. Uses the page as a reader would, and returns what it saw.
async function read() {
  const seen = { errors: [] };
  for (const kind of ["error", "unhandledrejection", "securitypolicyviolation"]) {
    addEventListener(kind, (event) => seen.errors.push(String(event.message ?? event.reason ?? event.blockedURI)));
  }
  const one = (selector, within = document) => within.querySelector(selector);
  const every = (selector, within = document) => [...within.querySelectorAll(selector)];
  const rates = () => every(".rates dd").map((tile) => tile.textContent);
  const cursors = () => every(".cursor").map((cursor) => cursor.style.left);
  const redrawn = (selector, act) =>
    new Promise((done) => {
      new MutationObserver(done).observe(one(selector), { childList: true, subtree: true });
      act();
    });
  const pick = (name, index) =>
    redrawn(`[data-slot="${name}"]`, () => {
      one(`[data-switch="${name}"]`).selectedIndex = index;
      one(`[data-switch="${name}"]`).dispatchEvent(new Event("change", { bubbles: true }));
    });
  const strokes = () =>
    Object.fromEntries(
      every('[data-slot="axis"] .legend span:has(path)').map((key) => [key.textContent, one("path", key).getAttribute("stroke")]),
    );

  seen.width = innerWidth;
  seen.calibrated = rates();
  const before = cursors();
  one(".slider").value = 160;
  one(".slider").dispatchEvent(new Event("input", { bubbles: true }));
  seen.slid = rates();
  seen.moved = cursors().filter((left, index) => left !== before[index]).length;
  every("[data-stop]")[0].click();

  for (const name of ["draw", "axis", "confusion"]) await pick(name, 1);
  const colours = strokes();
  await redrawn("#failures", () => every("#best tr[data-entry]")[1].click());
  seen.second = rates();
  seen.showing = one('[data-switch="entry"]').selectedOptions[0].textContent;
  seen.menus = ["draw", "axis", "confusion"].map((name) => one(`[data-switch="${name}"]`).selectedIndex);
  seen.histogram = one('[data-slot="draw"] figcaption').textContent.split(".")[0];
  seen.recoloured = Object.entries(strokes()).filter(([name, stroke]) => colours[name] !== stroke);
  every("[data-stop]")[1].click();
  seen.oracle = { rates: rates(), slider: one(".slider").value / 2, cursor: parseFloat(cursors()[0]) };

  seen.cells = every("#failures td").map((cell) => cell.textContent);
  seen.matrix = { rows: every(".matrix tbody tr").length, scale: every(".matrix .scale i").length };
  seen.matrix.blank = every(".matrix td[style]").filter((cell) => !/\d/.test(cell.textContent)).length;
  seen.images = every("img:not(.gallery img)").length;

  for (const details of every("details")) details.open = true;
  await new Promise((done) => setTimeout(done, 100));
  const tables = every("figure.table");
  const hidden = (table, size) => one(".scroll", table)[`scroll${size}`] > one(".scroll", table)[`client${size}`] + 1;
  const signed = (table) => getComputedStyle(table, "::before").content.includes("more columns");
  seen.leaderboardFits = !hidden(tables[0], "Width");
  const size = (text) => parseFloat(getComputedStyle(text).fontSize) * text.getScreenCTM().a;
  seen.smallestText = Math.min(...every("svg text").map(size));
  const outside = ({ left, right }) => left < 0 || right > innerWidth;
  seen.faults = {
    overflow: document.documentElement.scrollWidth > innerWidth,
    clippedText: every("svg text").filter((text) => outside(text.getBoundingClientRect())).length,
    wronglySigned: tables.filter((table) => hidden(table, "Width") !== signed(table)).length,
    capped: tables.filter((table) => hidden(table, "Height")).length,
    badHeadings: every("figure.table:not(.matrix)").flatMap((table) => {
      const defined = every(".glossary dt", table).flatMap((term) => term.textContent.split(", "));
      const headings = every("th", table).map((heading) => heading.textContent);
      return headings.filter((heading, index) => !defined.includes(heading) || headings.indexOf(heading) < index);
    }),
  };
  return seen;
}

read().then((seen) => parent.postMessage(seen, "*"), (error) => parent.postMessage({ errors: [error.stack] }, "*"));
