// Fetches each part of a work as it nears the screen, and swaps it in place, so that the form beside it is untouched.

const MAX_DELAY = 15_000;
const PICTURE_TRIES = 6;
const latestRequest = new WeakMap();

const nearScreen = new IntersectionObserver(
  (entries) => {
    for (const { target, isIntersecting } of entries) {
      if (!isIntersecting) continue;
      nearScreen.unobserve(target);
      show(target.closest(".part"), target.dataset.pending);
    }
  },
  { rootMargin: "800px" },
);

async function show(part, url, delay = 1000) {
  const request = {};
  latestRequest.set(part, request);
  const response = await fetch(`${url}&alone`, { redirect: "manual" }).catch(() => null);
  const html = response?.ok && (await response.text().catch(() => ""));
  if (latestRequest.get(part) !== request) return;
  const retry = () => latestRequest.get(part) === request && show(part, url, Math.min(delay * 1.5, MAX_DELAY));
  const old = part.querySelector(".sheet");
  if (!html) {
    const isHopeless = [404, 500].includes(response?.status);
    complain(old, trouble(part.closest(".viewer").dataset, response, isHopeless));
    return isHopeless || setTimeout(retry, delay);
  }
  const holder = document.createElement("template");
  holder.innerHTML = html;
  const sheet = holder.content.querySelector(".sheet");
  if (sheet.dataset.pending) return setTimeout(retry, delay);
  // A file that has just been made anonymous now has a download.
  part.querySelector("[data-download]")?.replaceWith(holder.content.querySelector("[data-download]"));
  replace(old, sheet);
}

function replace(old, sheet) {
  const focused = old.contains(document.activeElement) && document.activeElement.getAttribute("href");
  const wasInList = document.activeElement.closest(".files");
  const listed = old.querySelector(".files")?.scrollTop;
  sheet.hidden = old.hidden;
  old.replaceWith(sheet);
  const files = sheet.querySelector(".files");
  if (files) files.scrollTop = listed ?? files.querySelector("[aria-current]").offsetTop - files.clientHeight / 2;
  if (focused) {
    // Whoever picks a file of a zip goes on to read it, and should not have to pass the rest of the list.
    const next = wasInList ? sheet.querySelector("[data-shown]") : sheet.querySelector(`.tools [href="${focused}"]`);
    (next ?? sheet).focus({ preventScroll: true });
  }
  letKeysScroll(sheet);
  sheet.dispatchEvent(new Event("sheetshown", { bubbles: true }));
}

// A wide table, formula or output scrolls sideways, which by keyboard takes the focus.
function letKeysScroll(sheet) {
  const wide = [...sheet.querySelectorAll(".line:is(.prose, .output) > div, .math.block")].filter((one) => one.scrollWidth > one.clientWidth);
  for (const one of wide) one.tabIndex = 0;
}

function trouble(words, response, isHopeless) {
  if (isHopeless) return words.failed;
  return response?.type === "opaqueredirect" ? words.signedOut : words.unreachable;
}

function complain(sheet, textContent) {
  sheet.classList.remove("loading");
  const notice = sheet.querySelector(".notice") ?? document.createElement("p");
  if (notice.textContent === textContent) return; // or it is read out at every try
  sheet.prepend(Object.assign(notice, { className: "notice warn", role: "alert", textContent }));
}

document.addEventListener("click", (event) => {
  const fold = event.target.closest(".viewer .fold");
  if (fold) {
    const part = fold.closest(".part");
    const sheet = part.querySelector(".sheet");
    sheet.hidden = !sheet.hidden;
    fold.ariaExpanded = !sheet.hidden;
    fold.scrollIntoView({ block: "nearest" });
  }
  const link = event.target.closest(".viewer [data-show]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  link.closest(".sheet").classList.add("loading");
  show(link.closest(".part"), link.href);
});

// A busy server turns a picture away.
document.addEventListener(
  "error",
  ({ target }) => {
    if (!target.matches?.(".viewer img")) return;
    const tries = (target.dataset.tries = Number(target.dataset.tries ?? 0) + 1);
    if (tries < PICTURE_TRIES) setTimeout(() => (target.src = `${target.parentElement.href}&try=${tries}`), 1000 * 2 ** (tries - 1));
    else target.alt += `: ${target.closest(".viewer").dataset.failed}`;
  },
  true,
);

for (const sheet of document.querySelectorAll(".viewer .sheet")) letKeysScroll(sheet);
for (const sheet of document.querySelectorAll(".viewer [data-pending]")) nearScreen.observe(sheet);
