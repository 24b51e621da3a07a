// Keeps a rejected form's error summary focused and in the viewport while content loads above it, until the user acts.

const summary = document.querySelector(".notice.error[autofocus]");

if (summary) {
  summary.closest("details")?.setAttribute("open", "");
  summary.focus({ preventScroll: true }); // browsers ignore autofocus when the URL has a fragment
  const observer = new ResizeObserver(() => summary.scrollIntoView({ block: "nearest" }));
  observer.observe(document.body);
  for (const type of ["pointerdown", "wheel", "keydown", "focusin"]) {
    addEventListener(type, ({ target }) => (type !== "focusin" || target !== summary) && observer.disconnect(), { passive: true });
  }
}
