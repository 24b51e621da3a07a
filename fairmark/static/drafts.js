// Saves a form's answers as they are typed. "Saved" is said only once the server has said so.

import { unsentStore } from "./unsent.js";
import { announce } from "./words.js";

const PAUSE = 1500; // from an edit to its save
const RETRY = 5000;
const PATIENCE = 20000;
const KEEPALIVE_BYTES = 60000; // browsers refuse a request of over 64 KiB that is to outlive its page

const status = document.querySelector("[data-draft]");
const form = status.closest("form");
const trouble = form.querySelector("[data-draft-trouble]");
const { draft_ticket: ticket, draft_base: base, draft_told: told, draft_tab: tab, draft_count: count } = form.elements;
const words = trouble.dataset;
const written = status.dataset.fields.split(" ");
const names = [...written, ...status.dataset.extras.split(" ").filter(Boolean)];
const unsent = unsentStore(status.dataset);
const answers = () => Object.fromEntries(names.map((name) => [name, form.elements[name].value]));

let edits = 0;
let savedEdits = 0;
let isKeptHere = false;
let isLeaving = false;
let isCutOff = false; // the browser can be online while the server is not
let isSavingKnown = false; // a screen reader is told once, and not at every pause in the typing
let timer = null;

tab.value = crypto.getRandomValues(new Uint32Array(3)).join("-"); // a duplicated tab has the same HTML

function warn(message, choices) {
  const said = trouble.querySelector("p");
  if (!message && trouble.contains(document.activeElement)) form.elements[written.at(-1)].focus();
  if (message) isSavingKnown = false;
  trouble.hidden = !message;
  if (said.textContent !== message) said.textContent = message; // or each retry would be read out
  trouble.querySelector(".row").hidden = !choices;
  for (const [choice, [label, action]] of Object.entries(choices ?? {})) {
    Object.assign(trouble.querySelector(`[data-choice=${choice}]`), { textContent: label, onclick: action });
  }
}

function saveIn(delay) {
  timer ??= setTimeout(save, delay);
}

async function save() {
  clearTimeout(timer);
  timer = null;
  if (savedEdits === edits || isLeaving) return;
  const sending = edits;
  const body = new URLSearchParams(answers());
  for (const field of [ticket, base, tab, count]) body.set(field.name, field.value);
  try {
    const keepalive = String(body).length < KEEPALIVE_BYTES;
    const options = { method: "POST", body, keepalive, signal: AbortSignal.timeout(PATIENCE) };
    const answer = await (await fetch(status.dataset.draft, options)).json();
    isCutOff = false;
    if (sending === edits && !isLeaving) answer.revision ? saved(answer) : refused(answer);
  } catch {
    isCutOff = true;
    if (savedEdits === edits || isLeaving) return;
    status.textContent = words.notSaved;
    warn(isKeptHere ? words.keptHere : words.keepOpen);
    saveIn(RETRY);
  }
}

function saved({ revision }) {
  savedEdits = edits;
  base.value = revision;
  unsent.forget(tab.value);
  status.textContent = words.saved;
  if (!isSavingKnown) announce(words.saved);
  isSavingKnown = true;
  warn("");
}

function refused({ detail, newer }) {
  status.textContent = newer ? words.notSaved : detail;
  if (!written.some((name) => form.elements[name].value.trim())) {
    savedEdits = edits; // there is nothing to lose
    unsent.forget(tab.value);
    return warn("");
  }
  const keepMine = () => {
    base.value = told.value = newer;
    save();
  };
  const loadTheirs = async () => {
    isLeaving = true;
    await unsent.forget(tab.value);
    location.replace(location.pathname);
  };
  warn(detail, newer && { theirs: [words.loadNewer, loadTheirs], mine: [words.keepThis, keepMine] });
}

async function edited() {
  isLeaving = false;
  edits += 1;
  count.value = Number(count.value) + 1;
  status.textContent = words.saving;
  saveIn(PAUSE);
  isKeptHere = false;
  isKeptHere = await unsent.keep({ answers: answers(), base: base.value, tab: tab.value, count: Number(count.value) });
}

// Takes up what an earlier visit could not send. If the draft has moved on since, the student chooses.
async function recover() {
  for (const copy of (await unsent.newestFirst()) ?? []) {
    const wroteLast = copy.tab === status.dataset.tab;
    const usable = copy.answers.draft_basis === form.elements.draft_basis.value ? names : written;
    const isShown = usable.every((name) => (copy.answers[name] ?? "") === form.elements[name].value);
    if (isShown || (wroteLast && copy.count <= status.dataset.count)) {
      unsent.forget(copy.tab);
      continue;
    }
    const drop = () => {
      unsent.forget(copy.tab);
      warn("");
    };
    const restore = () => {
      for (const name of usable) form.elements[name].value = copy.answers[name] ?? "";
      form.dispatchEvent(new Event("draftrestored"));
      for (const name of written) form.querySelector(`[name="${name}"]`).dispatchEvent(new Event("input", { bubbles: true }));
      drop();
    };
    if (!edits && (wroteLast || copy.base === base.value)) return restore();
    const choices = { theirs: [words.drop, drop], mine: [words.use, restore] };
    return warn(words.neverSaved, choices);
  }
}

form.addEventListener("input", ({ target }) => names.includes(target.name) && edited());
form.addEventListener("submit", (event) => {
  const mayFail = isCutOff || !navigator.onLine;
  if (mayFail && !confirm(words.tryAnyway)) {
    return event.preventDefault();
  }
  // Signing in again in another tab has changed the token.
  const token = document.cookie.match(/(?:^|; )csrftoken=(\w+)/);
  if (token) form.elements.csrfmiddlewaretoken.value = token[1];
  count.value = Number(count.value) + 1; // so that a save still on its way counts as older
});
addEventListener("submit", (event) => (isLeaving = event.target === form && !event.defaultPrevented));
form.addEventListener("notsent", () => {
  isLeaving = false;
  save();
});
addEventListener("online", save);
addEventListener("pagehide", save);
document.addEventListener("visibilitychange", save);
addEventListener("beforeunload", (event) => {
  if (savedEdits !== edits && !isKeptHere && !isLeaving) event.preventDefault();
});

// After a sign-out in another tab, the text must not stay on the screen of a shared computer.
addEventListener("storage", async ({ key, newValue }) => {
  if (key !== "user" || newValue === document.body.dataset.user) return;
  await save();
  if (savedEdits === edits || isKeptHere) location.replace(location.pathname);
});

recover();
