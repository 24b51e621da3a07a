// Small conveniences for every page. The server checks everything again.

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (event.defaultPrevented) return;
  const question = event.submitter?.dataset.confirm ?? form.dataset.confirm;
  if (question && !confirm(question)) return event.preventDefault();
  if (event.submitter && "busy" in event.submitter.dataset) event.submitter.ariaBusy = true;
});

// Back shows a page from the browser's memory. After a sign-out it must not, on a lectern or a lab computer.
addEventListener("pageshow", ({ persisted }) => {
  for (const button of document.querySelectorAll("[aria-busy]")) button.ariaBusy = null;
  const isFromMemory = persisted || performance.getEntriesByType("navigation")[0]?.type === "back_forward";
  const { user } = document.body.dataset;
  if (user === undefined) return; // an error page does not know who is signed in
  if (!isFromMemory) localStorage.user = user;
  else if (user && localStorage.user !== user) {
    document.body.hidden = true;
    location.reload();
  }
});

document.addEventListener("click", async ({ target }) => {
  if (!target.matches("[data-copy]")) return;
  const input = target.previousElementSibling;
  input.select(); // without HTTPS there is no clipboard, and the selected text can be copied by hand
  await navigator.clipboard.writeText(input.value);
  target.textContent = target.dataset.copy;
  announce(target.dataset.copy);
});

for (const select of document.querySelectorAll("[data-suggest-time-zone]")) {
  select.value ||= Intl.DateTimeFormat().resolvedOptions().timeZone;
}

// A file that is too large is refused before it is sent. upload.js does the same for several.
document.addEventListener("change", ({ target }) => {
  if (!target.matches("[data-max-megabytes]:not([multiple])")) return;
  const { maxMegabytes, tooMuch } = target.dataset;
  target.setCustomValidity(target.files[0]?.size > maxMegabytes * 1024 ** 2 ? tooMuch : "");
  target.reportValidity();
});

// The browser cannot point at a field that is folded away.
document.addEventListener("invalid", ({ target }) => target.closest("details")?.setAttribute("open", ""), true);

// Updates in place: they are announced, keep the focus, and say when they fail.

const FOCUSABLE = "a[href], button, input:not([type=hidden]), select, textarea, summary, [tabindex]";
const focusables = () => [...document.querySelectorAll(FOCUSABLE)];
const isBackground = (element) => /^(every|load)\b/.test(element.getAttribute("hx-trigger"));
let lastSaid;

function announce(text) {
  // A new node each time, or the same words would not be read out twice.
  document.getElementById("announcer").replaceChildren(Object.assign(document.createElement("p"), { textContent: text }));
  lastSaid = text;
}
document.addEventListener("announce", ({ detail }) => announce(detail));

/** Where the focus is, in terms that outlast the element. */
function focusPlace() {
  return { id: document.activeElement.id, index: focusables().indexOf(document.activeElement) };
}

/** If the focus was lost, give it to the same control, or else to the one that now stands in its place. */
function refocus({ id, index }) {
  if (index < 0 || document.activeElement !== document.body) return;
  const all = focusables();
  for (const control of [document.getElementById(id), ...all.slice(index), ...all.slice(0, index).reverse()]) {
    control?.focus({ preventScroll: true });
    if (document.activeElement === control) return;
  }
}

document.addEventListener("htmx:beforeOnLoad", ({ detail: { elt, xhr } }) => {
  const place = focusPlace();
  if (!isBackground(elt)) lastSaid = null;
  if (xhr.getResponseHeader("HX-Refresh")) {
    sessionStorage.reloaded = JSON.stringify({ address: location.href, place, said: elt.dataset.done });
  }
  queueMicrotask(() => refocus(place)); // by then htmx has swapped
});

document.addEventListener("htmx:load", ({ target }) => {
  if (target === document.body) return;
  const speaker = target.matches("[data-announce]") ? target : target.querySelector("[data-announce]");
  const text = speaker && (speaker.dataset.announce || speaker.innerText).trim();
  if (text && text !== lastSaid) announce(text);
});

const reloaded = JSON.parse(sessionStorage.reloaded ?? "{}");
sessionStorage.removeItem("reloaded");
if (reloaded.address === location.href) {
  refocus(reloaded.place);
  if (reloaded.said) setTimeout(announce, 500, reloaded.said); // screen readers miss what changes as a page opens
}

for (const failure of ["htmx:sendError", "htmx:responseError"]) {
  document.addEventListener(failure, ({ target, detail }) => {
    let id = isBackground(target) ? "not-updating" : "not-saved";
    if (detail.xhr.getResponseHeader("X-Sign-In-Required")) id = "sign-in-required";
    if (!document.getElementById(id)) {
      document.querySelector("main").append(document.getElementById("failures").content.getElementById(id).cloneNode(true));
    }
  });
}

document.addEventListener("htmx:afterRequest", ({ detail }) => {
  if (detail.successful) document.getElementById("not-updating")?.remove();
});

document.addEventListener("click", ({ target }) => target.matches("[data-dismiss]") && target.closest(".toast").remove());
