"use strict";
// Every number and figure is computed beforehand. This script only chooses which to show.

/** The stop that the slider stands at, as an index into data-values and data-places; null means the calibrated one. */
let chosen = null;

const all = (selector) => [...document.querySelectorAll(selector)];

function refresh() {
  const entry = document.querySelector('[data-switch="entry"]')?.value;
  for (const row of all("tr[data-entry]")) row.classList.toggle("chosen", row.dataset.entry === entry);

  const slider = document.querySelector(".slider");
  if (!slider) return;
  const buttons = all("[data-stop]");
  const onSlider = chosen !== null && chosen <= Number(slider.max);
  const pressed = onSlider ? null : (buttons.find((button) => Number(button.dataset.stop) === chosen) ?? buttons[0]);
  const stop = pressed ? Number(pressed.dataset.stop) : chosen;
  slider.value = pressed ? pressed.dataset.step : stop;
  for (const button of buttons) button.setAttribute("aria-pressed", button === pressed);
  for (const tile of all("[data-values]")) tile.textContent = JSON.parse(tile.dataset.values)[stop] ?? "–";
  for (const cursor of all("[data-places]")) {
    const place = JSON.parse(cursor.dataset.places)[stop];
    cursor.hidden = !place;
    if (!place) continue;
    [cursor.style.left, cursor.style.top, cursor.style.height] = place.map((share) => `${share}%`);
    cursor.classList.toggle("point", place[2] === 0);
  }
}

function unpack(script) {
  const bytes = Uint8Array.from(atob(script.textContent), (letter) => letter.charCodeAt(0));
  return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"))).text();
}

/** Fills the slots that a menu controls with what it has chosen. */
async function follow(menu) {
  const key = menu.value;
  const slots = all(`[data-slot="${menu.dataset.switch}"]`);
  const variant = (slot) => [...slot.children].find((child) => child.dataset.keys?.split(" ").includes(key));
  const contents = await Promise.all(slots.map(variant).map(unpack));
  if (menu.value !== key) return; // A later choice overtook this one.
  slots.forEach((slot, index) => (slot.firstElementChild.innerHTML = contents[index]));
  refresh();
}

document.addEventListener("change", ({ target }) => target.dataset.switch && follow(target));

document.addEventListener("input", ({ target }) => {
  if (!target.matches(".slider")) return;
  chosen = Number(target.value);
  refresh();
});

// A cell of a large matrix is far from its names, so pointing at it looks them up along its row and column.
document.addEventListener("mouseover", ({ target }) => {
  const plot = target.closest(".matrix .plot");
  if (!plot) return;
  const name = (axis, size, selector) => {
    const offset = (text) => text.getAttribute(axis) - target.getAttribute(axis);
    const inLine = (text) => offset(text) > 0 && offset(text) < target.getAttribute(size);
    return [...plot.querySelectorAll(`text[text-anchor="end"]${selector}`)].find(inLine)?.textContent.trim();
  };
  const isCell = target.matches("rect") && target.getAttribute("fill") !== "#FFFFFF";
  const [row, column] = isCell ? [name("y", "height", ":not([transform])"), name("x", "width", "[transform]")] : [];
  plot.title = row && column ? `${row}, named as ${column}` : "";
});

document.addEventListener("click", ({ target }) => {
  const row = target.closest("tr[data-entry]");
  if (row) {
    const menu = document.querySelector('[data-switch="entry"]');
    menu.value = row.dataset.entry;
    follow(menu);
  } else if (target.dataset.stop) {
    chosen = Number(target.dataset.stop);
    refresh();
  }
});

refresh();
