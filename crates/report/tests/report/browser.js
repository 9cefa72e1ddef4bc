// Uses the page as a reader would, and logs what it saw as JSON.
(async () => {
  const seen = { errors: [] };
  for (const kind of ["error", "unhandledrejection", "securitypolicyviolation"]) {
    addEventListener(kind, (event) => seen.errors.push(String(event.message ?? event.reason ?? event.blockedURI)));
  }
  const one = (selector) => document.querySelector(selector);
  const every = (selector) => [...document.querySelectorAll(selector)];
  const rates = () => every(".rates dd").map((tile) => tile.textContent);
  const cursors = () => every(".cursor").map((cursor) => cursor.style.left);
  const redrawn = (selector, act) =>
    new Promise((done) => {
      new MutationObserver(done).observe(one(selector), { childList: true, subtree: true });
      act();
    });
  const slide = (step) => {
    one(".slider").value = step;
    one(".slider").dispatchEvent(new Event("input", { bubbles: true }));
  };

  seen.calibrated = rates();
  const before = cursors();
  slide(120);
  seen.slid = rates();
  seen.moved = cursors().filter((left, index) => left !== before[index]).length;
  every("[data-stop]")[1].click();
  seen.oracle = rates();
  every("[data-stop]")[0].click();

  await redrawn("#failures", () => every("#best table")[0].tBodies[0].lastElementChild.click());
  seen.last = rates();
  seen.showing = one('[data-switch="entry"]').selectedOptions[0].textContent;
  const draws = one('[data-switch="draw"]');
  await redrawn('[data-slot="draw"]', () => {
    draws.value = 1;
    draws.dispatchEvent(new Event("change", { bubbles: true }));
  });
  seen.histogram = one('[data-slot="draw"] svg').textContent;
  seen.cells = every("#failures td").map((cell) => cell.textContent);
  const cell = every(".matrix rect").at(-1);
  cell.dispatchEvent(new Event("mouseover", { bubbles: true }));
  seen.pointed = cell.closest(".plot").title;
  seen.images = every("img").length;
  seen.overflow = document.documentElement.scrollWidth > innerWidth;
  console.log(`seen ${JSON.stringify(seen)}`);
})();
