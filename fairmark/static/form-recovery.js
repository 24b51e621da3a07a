// Keeps an htmx form's input when the session expires: the page stays, and the next attempt uses the new CSRF token.

const templates = document.getElementById("failures").content;

document.addEventListener("htmx:configRequest", ({ detail }) => {
  const owner = templates.querySelector("[name=form_owner]");
  const csrfToken = document.cookie.match(/(?:^|; )csrftoken=(\w+)/)?.[1];
  if (detail.verb !== "post" || !owner) return;
  // The server compares form_owner with the session's user, so the new token cannot send the form as someone else.
  detail.parameters.form_owner = owner.value;
  if (csrfToken) detail.parameters.csrfmiddlewaretoken = csrfToken;
});

document.addEventListener("htmx:afterRequest", ({ detail }) => {
  if (detail.successful) document.getElementById("sign-in-required")?.remove();
});
