"use strict";
// Every number and figure is computed beforehand. This script only chooses which to show.

/** The stop that the slider stands at, as an index into data-values and data-places; null means the calibrated one. */
let chosen = null;

/** The text of what the reader picked in each menu. A menu that is drawn anew goes back to it. */
const picked = new Map();

const all = (selector) => [...document.querySelectorAll(selector)];

function markWideTables() {
  for (const box of all(".scroll")) box.parentNode.classList.toggle("too-wide", box.scrollWidth > box.clientWidth + 1);
}

function refresh() {
  markWideTables();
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
    [cursor.style.left, cursor.style.top] = place.map((share) => `${share ?? 0}%`);
    cursor.classList.toggle("point", place[1] !== null);
  }
}

function unpack(script) {
  const bytes = Uint8Array.from(atob(script.textContent), (letter) => letter.charCodeAt(0));
  return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"))).text();
}

/** The variant of `slot` for `key`, with the menus inside it set as the reader left them. */
async function variant(slot, key) {
  const content = document.createElement("div");
  content.innerHTML = await unpack([...slot.children].find((child) => child.dataset.keys?.split(" ").includes(key)));
  for (const menu of content.querySelectorAll("[data-switch]")) {
    const option = [...menu.options].find((option) => option.textContent === picked.get(menu.dataset.switch));
    if (!option) continue;
    menu.value = option.value;
    const inner = content.querySelector(`[data-slot="${menu.dataset.switch}"]`);
    inner.firstElementChild.replaceWith(await variant(inner, option.value));
  }
  return content;
}

/** Fills the slots that a menu controls with what it has chosen. */
async function follow(menu) {
  const key = menu.value;
  picked.set(menu.dataset.switch, menu.selectedOptions[0].textContent);
  const slots = all(`[data-slot="${menu.dataset.switch}"]`);
  const contents = await Promise.all(slots.map((slot) => variant(slot, key)));
  if (menu.value !== key) return; // A later choice overtook this one.
  slots.forEach((slot, index) => slot.firstElementChild.replaceWith(contents[index]));
  refresh();
}

document.addEventListener("change", ({ target }) => target.dataset.switch && follow(target));
document.addEventListener("toggle", markWideTables, true);
addEventListener("resize", markWideTables);

document.addEventListener("input", ({ target }) => {
  if (!target.matches(".slider")) return;
  chosen = Number(target.value);
  refresh();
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
