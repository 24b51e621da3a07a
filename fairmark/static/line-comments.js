// A reviewer's comments on lines. What is typed stays in the browser's storage until the server has it.

import { drafts, forget, keep, send, words } from "./line-comment-drafts.js";

const viewer = document.querySelector(".viewer[data-comments]");
const editors = new Map(); // from an editor to its draft
const opened = new Set(); // the zips that have been shown
let linesDescribed = 0;

const linesOf = (sheet) => [...sheet.querySelectorAll(".line")];
const lineAt = (sheet, number) => linesOf(sheet).findLast((line) => line.dataset.first <= Number(number)) ?? linesOf(sheet)[0];
const savedComment = (key) => viewer.querySelector(`[data-key="${key}"]`);
const announce = (detail) => document.dispatchEvent(new CustomEvent("announce", { detail }));

function draftAt(element, fields) {
  const { file, member, source } = element.closest(".sheet").dataset;
  const { first, last } = element.dataset;
  return { file, member, source, first, last, ...fields };
}

function openEditor(sheet, draft) {
  const editor = viewer.querySelector("[data-editor]").content.firstElementChild.cloneNode(true);
  const saved = savedComment(draft.key);
  let before = saved ?? lineAt(sheet, draft.last);
  while (!saved && before.nextElementSibling?.matches(".comment")) before = before.nextElementSibling;
  before.after(editor);
  if (saved) saved.hidden = true;
  editor.querySelector("[data-do=widen]").hidden = Boolean(saved) || before.matches(".picture");
  editor.querySelector("textarea").value = draft.text;
  editor.ariaLabel = lineAt(sheet, draft.last).firstElementChild.ariaLabel;
  editors.set(editor, draft);
  mark(sheet);
  return editor;
}

function closeEditor(editor) {
  const [sheet, draft] = [editor.closest(".sheet"), editors.get(editor)];
  const saved = savedComment(draft.key);
  const hadFocus = editor.contains(document.activeElement);
  forget(draft);
  editors.delete(editor);
  editor.remove();
  if (saved) saved.hidden = false;
  mark(sheet);
  if (hadFocus) moveTo(lineAt(sheet, draft.last));
}

// Shades the lines that have a comment, and those that are getting one.
function mark(sheet) {
  const saved = [...sheet.querySelectorAll("[data-key]")].map((comment) => comment.dataset);
  const open = [...editors].filter(([editor]) => sheet.contains(editor)).map(([, draft]) => draft);
  for (const { dataset, classList } of linesOf(sheet)) {
    const covers = ({ first, last }) => Number(first) <= dataset.last && Number(last) >= dataset.first;
    classList.toggle("marked", saved.some(covers));
    classList.toggle("chosen", open.some(covers));
  }
}

// One line of each sheet is in the tab order. The arrow keys reach the others.
function moveTo(line) {
  for (const gutter of line.parentElement.querySelectorAll(".gutter[tabindex='0']")) gutter.tabIndex = -1;
  line.firstElementChild.tabIndex = 0;
  line.firstElementChild.focus();
}

function complain(box, answer) {
  const error = box.querySelector(".errorlist");
  error.hidden = false;
  error.textContent = answer.error;
  if (!answer.isSignedOut) return;
  // Without HTTPS nothing is stored, so this page must stay open.
  const link = { href: location.pathname + location.search, target: isSecureContext ? "" : "_blank", textContent: words.signIn };
  error.append(" ", Object.assign(document.createElement("a"), link));
}

async function save(editor) {
  const draft = editors.get(editor);
  const box = editor.querySelector("textarea");
  box.readOnly = true; // what is typed while it is on its way would be lost
  const answer = await send("", draft);
  box.readOnly = false;
  if (answer.error) {
    draft.revision = answer.revision ?? draft.revision;
    complain(editor, answer);
    return false;
  }
  await forget(draft);
  if (editor.isConnected) {
    savedComment(draft.key)?.remove();
    editor.insertAdjacentHTML("beforebegin", answer.html);
    closeEditor(editor);
  }
  announce(words.saved);
  return true;
}

const actions = {
  save,
  cancel: closeEditor,
  widen(editor) {
    const [sheet, draft] = [editor.closest(".sheet"), editors.get(editor)];
    const above = lineAt(sheet, draft.first - 1);
    draft.first = above.dataset.first;
    announce(above.lastElementChild.textContent.trim() || above.firstElementChild.ariaLabel);
    keep(draft);
    mark(sheet);
  },
  edit(comment) {
    const { key, revision } = comment.dataset;
    const draft = draftAt(comment, { key, revision, text: comment.querySelector(".lines").textContent });
    openEditor(comment.closest(".sheet"), draft).querySelector("textarea").focus();
  },
  async delete(comment) {
    if (!confirm(comment.querySelector("[data-question]").dataset.question)) return;
    const sheet = comment.closest(".sheet");
    const answer = await send("delete/", comment.dataset);
    comment.dataset.revision = answer.revision ?? comment.dataset.revision;
    if (answer.error) return complain(comment, answer);
    comment.remove();
    mark(sheet);
    moveTo(lineAt(sheet, comment.dataset.last));
    announce(words.deleted);
  },
};

function begin(line, isWidening) {
  const sheet = line.closest(".sheet");
  const fresh = [...editors].filter(([editor, draft]) => sheet.contains(editor) && !savedComment(draft.key));
  const key = [...crypto.getRandomValues(new Uint8Array(16))].map((byte) => byte.toString(16).padStart(2, "0")).join("");
  let draft = draftAt(line, { key, revision: 0, text: "" });
  for (const [editor, other] of fresh) {
    const isExtended = isWidening ? editor === fresh.at(-1)[0] : other.last === draft.last;
    if (isExtended) draft = { ...other, first: Math.min(other.first, draft.first), last: String(Math.max(other.last, draft.last)) };
    if (isExtended || !other.text.trim()) closeEditor(editor);
  }
  keep(draft);
  openEditor(sheet, draft).querySelector("textarea").focus();
}

function prepare(sheet) {
  for (const editor of editors.keys()) if (!editor.isConnected) editors.delete(editor);
  // A zip first opens at the file that has an unsaved comment.
  const [part, files] = [sheet.closest(".part"), sheet.querySelector(".files")];
  const left = drafts().find((draft) => draft.file === sheet.dataset.file);
  if (files && left && !opened.has(part) && left.member !== sheet.dataset.member) files.children[left.member - 1].click();
  if (files) opened.add(part);
  const gutter = sheet.querySelector(".gutter");
  if (!gutter) return;
  gutter.tabIndex = 0;
  for (const draft of drafts()) {
    if (draft.file === sheet.dataset.file && draft.member === sheet.dataset.member) {
      complain(openEditor(sheet, draft), { error: words.unsaved });
    }
  }
}

viewer.addEventListener("click", ({ target, shiftKey }) => {
  if (target.matches("button.gutter")) begin(target.parentElement, shiftKey);
  else if (target.dataset.do) actions[target.dataset.do](target.closest(".comment"));
});

// A screen reader that moves among the numbers reads out each one's line.
viewer.addEventListener("focusin", ({ target }) => {
  if (!target.matches(".line:not(.picture) > .gutter")) return;
  target.nextElementSibling.id ||= `line-${++linesDescribed}`;
  target.setAttribute("aria-describedby", target.nextElementSibling.id);
});

viewer.addEventListener("input", ({ target }) => {
  keep(Object.assign(editors.get(target.closest(".editor")), { text: target.value }));
});

viewer.addEventListener("keydown", (event) => {
  const { target, key } = event;
  const editor = target.closest(".editor");
  if (editor && key === "Enter" && (event.ctrlKey || event.metaKey)) save(editor);
  else if (editor && key === "Escape" && !editors.get(editor).text.trim()) closeEditor(editor);
  else if (target.matches("button.gutter")) {
    const lines = linesOf(target.closest(".sheet"));
    const at = lines.indexOf(target.parentElement);
    const to = { ArrowUp: at - 1, ArrowDown: at + 1, PageUp: at - 20, PageDown: at + 20, Home: 0, End: lines.length }[key];
    if (to === undefined) return;
    moveTo(lines[Math.max(0, Math.min(to, lines.length - 1))]);
  } else return;
  event.preventDefault();
  event.stopPropagation();
});

viewer.addEventListener("sheetshown", ({ target }) => prepare(target));
for (const sheet of viewer.querySelectorAll(".sheet")) prepare(sheet);

// Handing in the review saves what is still being typed, in whichever file.
let isLetThrough = false;
addEventListener(
  "submit",
  async (event) => {
    if (isLetThrough || !event.target.closest("main") || !drafts().length) return;
    event.preventDefault();
    event.stopPropagation();
    const saved = await Promise.all(drafts().map(saveAnywhere));
    if (saved.includes(false) && !confirm(words.goOn)) {
      return viewer.querySelector(".editor textarea")?.focus();
    }
    isLetThrough = true;
    event.target.requestSubmit(event.submitter);
    isLetThrough = false;
  },
  true,
);

async function saveAnywhere(draft) {
  const [editor] = [...editors].find(([, open]) => open.key === draft.key) ?? [];
  if (editor) return save(editor);
  const { error } = await send("", draft);
  if (!error) await forget(draft);
  return !error;
}
