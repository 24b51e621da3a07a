// Ranking by dragging, by arrow keys or by "Place here". Each only sets the form's Place fields, which work without it.

import { announce, filled } from "./words.js";

const ranking = document.querySelector("[data-ranking]");
const form = ranking.closest("form");
const list = ranking.querySelector("ol");
const words = ranking.dataset;
const followsTotal = "followsTotal" in ranking.dataset;
const items = [...list.children];
const own = list.querySelector(".this");
const mirror = own.querySelector(".mirror");
const ownGrade = document.getElementById(mirror.dataset.source); // a field, or a rubric's total

const labelOf = (item) => item.querySelector(".what b").textContent;
const handleOf = (item) => item.querySelector(".handle");
const placeOf = (item) => item.querySelector(".place input");
const tieOf = (item) => item.querySelector(".tie input");
const sourceOf = (item) => (item === own ? ownGrade : item.querySelector(".number, .given"));
const gradeOf = (item) => sourceOf(item).dataset.shown ?? sourceOf(item).value.trim();
const numberIn = (item) => parseFloat(sourceOf(item).dataset.exact ?? gradeOf(item).replace(",", "."));
const placed = (except) => [...list.querySelectorAll(".ranked:not(.unplaced)")].filter((item) => item !== except);

let picked = null; // the item whose handle was pressed
let wasDragged = false;

function renumber() {
  placed().forEach((item, index, inOrder) => {
    const above = inOrder[index - 1];
    const canTie = Boolean(above) && numberIn(above) === numberIn(item);
    const tie = tieOf(item);
    tie.parentElement.hidden = !canTie;
    placeOf(item).value = canTie && tie.checked ? placeOf(above).value : index + 1;
  });
  for (const item of items) item.querySelector(".place b").textContent = placeOf(item).value || "?";
  mirror.textContent = gradeOf(own);
}

// Puts the list in the order of its Place fields, as the server or a draft has filled them.
function arrange() {
  const inOrder = [...items].sort((one, other) => placeOf(one).value - placeOf(other).value);
  inOrder.forEach((item, index) => {
    const { value } = placeOf(item);
    item.classList.toggle("unplaced", !value);
    tieOf(item).checked = index > 0 && value !== "" && value === placeOf(inOrder[index - 1]).value;
  });
  list.append(...inOrder);
  delete own.dataset.total;
  pick(null);
  renumber();
}

// Offers every place to the picked item, or else to one that has none yet.
function pick(item) {
  picked = item;
  for (const one of items) {
    one.classList.toggle("picked", one === picked);
    handleOf(one).setAttribute("aria-pressed", one === picked);
  }
  for (const slot of list.querySelectorAll(".slot")) slot.remove();
  const moving = picked ?? (followsTotal ? null : list.querySelector(".unplaced"));
  if (!moving) return;
  [...placed(moving), null].forEach((below, index) => {
    if (index === placed().indexOf(moving)) return; // it is there already
    const button = Object.assign(document.createElement("button"), { type: "button", textContent: words.here });
    button.setAttribute("aria-label", below ? filled(words.above, { work: labelOf(below) }) : words.last);
    button.addEventListener("click", () => move(moving, index));
    const slot = Object.assign(document.createElement("li"), { className: "slot" });
    slot.append(button);
    list.insertBefore(slot, below);
  });
}

function move(item, index) {
  item.classList.remove("unplaced");
  item.querySelector(".errorlist")?.remove();
  tieOf(item).checked = false;
  list.insertBefore(item, placed(item)[index] ?? null);
  pick(null);
  renumber();
  placeOf(item).dispatchEvent(new Event("input", { bubbles: true })); // for the draft
  handleOf(item).focus();
  announce(filled(words.moved, { work: labelOf(item), place: placeOf(item).value, count: placed().length }));
}

// The work goes where its total puts it, tied with any that has the same. A place that already fits is left alone.
function followTotal() {
  const total = numberIn(own);
  if (Number.isNaN(total)) return;
  const inOrder = placed();
  const fits = inOrder.every((one, index) => !index || numberIn(inOrder[index - 1]) >= numberIn(one));
  const isNew = !inOrder.includes(own) || (own.dataset.total && Number(own.dataset.total) !== total);
  if (isNew || !fits) {
    own.classList.remove("unplaced");
    tieOf(own).checked = true;
    list.append(...[...placed(own), own].sort((one, other) => numberIn(other) - numberIn(one)));
    pick(null);
  }
  own.dataset.total = total;
  renumber();
}

function moveByKey(item, event) {
  if (event.key === "Escape") return pick(null);
  const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
  if (!step) return;
  event.preventDefault();
  const from = placed().indexOf(item); // -1 while it waits above the list, so either arrow brings it in at the top
  move(item, Math.max(0, from + step));
}

function drag(item, start) {
  const handle = start.currentTarget;
  const others = placed(item);
  const dragging = new AbortController();
  const listen = (type, listener) => handle.addEventListener(type, listener, { signal: dragging.signal });
  const middleOf = (other) => other.getBoundingClientRect().top + other.offsetHeight / 2;
  const showTarget = (index) =>
    others.forEach((other, position) => {
      other.classList.toggle("drop-before", position === index);
      other.classList.toggle("drop-after", index === others.length && position === index - 1);
    });
  let target = null;

  wasDragged = false;
  handle.setPointerCapture(start.pointerId);
  item.classList.add("dragged");
  listen("pointermove", (event) => {
    const distance = event.pageY - start.pageY;
    item.style.translate = `0 ${distance}px`;
    // A slip of the finger must not give new work a place.
    const isMove = Math.abs(distance) > item.offsetHeight / 2;
    target = isMove ? others.filter((other) => middleOf(other) < event.clientY).length : null;
    wasDragged ||= isMove;
    showTarget(target);
  });
  for (const type of ["pointerup", "pointercancel"]) {
    listen(type, () => {
      dragging.abort();
      item.classList.remove("dragged");
      item.style.translate = "";
      showTarget(null);
      if (type === "pointerup" && target !== null) move(item, target);
    });
  }
}

for (const item of items) {
  const handle = handleOf(item);
  // A browser cannot point at a hidden field, so it is the server that names what is missing.
  placeOf(item).type = "hidden";
  placeOf(item).parentElement.hidden = true;
  handle.hidden = item.querySelector(".place b").hidden = false;
  handle.setAttribute("aria-label", filled(words.move, { work: labelOf(item) }));
  handle.addEventListener("keydown", (event) => moveByKey(item, event));
  handle.addEventListener("pointerdown", (event) => drag(item, event));
  handle.addEventListener("click", ({ detail: clicks }) => {
    if (!(clicks && wasDragged)) pick(picked === item ? null : item);
  });
}
document.getElementById("how-to-move").hidden = false;
form.addEventListener("input", ({ target }) => {
  renumber();
  if (target.closest(".tie")) placeOf(own).dispatchEvent(new Event("input", { bubbles: true })); // for the draft
});
form.addEventListener("draftrestored", arrange);
arrange();
if (followsTotal) {
  ownGrade.addEventListener("total", followTotal);
  followTotal();
}
