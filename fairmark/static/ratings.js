// Keeps the status beside a rating consistent with its latest request. A successful response supplies "Saved".

function setStatus(form, { hasFailed }) {
  if (!form.matches("[data-rating-form]")) return;
  form.querySelector("[data-rated]").replaceChildren();
  form.querySelector("[data-rating-error]").hidden = !hasFailed;
}

document.addEventListener("htmx:beforeRequest", ({ target }) => setStatus(target, { hasFailed: false }));

document.addEventListener("htmx:afterRequest", ({ target, detail }) => {
  if (!detail.successful) setStatus(target, { hasFailed: true });
});
