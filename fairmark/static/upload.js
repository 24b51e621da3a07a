// Submits the form with references to its files, and follows the pending submission until they have all arrived.

import { RejectedError, UploadClient, sendRequest } from "./upload-client.js";
import { UploadList } from "./upload-list.js";

const POLL_INTERVAL_MS = 10_000; // another tab or device may finish the upload

const panel = document.querySelector("[data-upload]");
const form = panel.closest("form");
const input = form.elements.uploads;
const errorNotice = form.querySelector("[data-upload-error]");
const stopButton = panel.querySelector("button");
const { assignmentUrl, failedMessage, stoppingMessage, stopConfirmation } = panel.dataset;
const client = new UploadClient(form.elements.draft_ticket.value, panel.dataset);

let pending = null; // the server's description of the pending submission
let pollTimer = null;
let pollController = null;
let isSubmitting = false;
let isNavigating = false;

const uploads = new UploadList(form.querySelector("[data-upload-list]"), {
  client,
  input,
  onError: showError,
  onSettled: pollPending,
});

function showError(message) {
  errorNotice.textContent = message || failedMessage;
  errorNotice.hidden = false;
  errorNotice.focus({ preventScroll: true });
  errorNotice.scrollIntoView({ block: "center" });
}

function navigateTo(url) {
  isNavigating = true;
  location.assign(url);
}

function setPending(value) {
  clearTimeout(pollTimer);
  pollController?.abort();
  pending = value;
  panel.hidden = !pending;
  panel.querySelector("p").textContent = pending?.detail ?? "";
  stopButton.hidden = false;
  uploads.lockedDigests = pending?.file_digests ?? [];
  uploads.render();
}

function pollPending() {
  if (pending && !uploads.isBusy && !isSubmitting && !stopButton.hidden) updatePending("check");
}

async function updatePending(action) {
  clearTimeout(pollTimer);
  pollController?.abort();
  pollController = new AbortController();
  const { signal } = pollController;
  let result;
  try {
    result = await client.updatePending(pending.digest, action, { signal });
  } catch (error) {
    if (signal.aborted) return;
    if (!(error instanceof RejectedError)) throw error;
    result = { state: "failed", detail: error.message };
  }
  if (result.state === "completed") return navigateTo(assignmentUrl);
  if (result.state === "pending") {
    pollTimer = setTimeout(pollPending, POLL_INTERVAL_MS);
  } else {
    setPending(null);
    showError(result.detail);
  }
}

async function submitForm() {
  await uploads.waitForDigests();
  const failedEntry = uploads.entries.find(({ state }) => state === "failed");
  if (failedEntry) return showError(`${failedEntry.error} ${panel.dataset.removeFailedMessage}`);
  const body = new FormData(form);
  body.delete(input.name);
  // With HX-Request, a redirect arrives as a header. Following it here would consume the next page's message.
  const request = await sendRequest(location.href, body, { headers: { Accept: "application/json", "HX-Request": "true" } });
  const { status, response } = request;
  const redirectUrl = request.getResponseHeader("HX-Refresh") ? assignmentUrl : request.getResponseHeader("HX-Redirect");
  if (redirectUrl) return navigateTo(redirectUrl);
  if (status === 202 && response) {
    setPending(response);
    uploads.detachReplacedEntries();
    uploads.resumeUploads(response.missing_digests);
    panel.scrollIntoView({ block: "center" });
  } else if (response?.detail) {
    form.elements.draft_base.value = response.draft_base;
    form.elements.draft_told.value = response.draft_told;
    showError(response.detail);
  } else if (status >= 200 && status < 500) {
    isNavigating = true;
    form.submit(); // the reply is a page, such as the one that asks the user to sign in again
  } else {
    showError(failedMessage);
  }
}

function setSubmitting(value) {
  isSubmitting = value;
  // An edit during the request would make the server refuse it as older than the draft.
  for (const element of form.querySelectorAll(".field, [data-upload-list]")) element.inert = value;
}

function addChosenFiles() {
  const files = [...input.files];
  if (!files.length) return;
  input.value = ""; // or the form would send the bytes again
  errorNotice.hidden = true;
  uploads.addFiles(files);
}

// On `window`, so that it runs after the listeners that can cancel the submission.
addEventListener("submit", async (event) => {
  if (event.target !== form || event.defaultPrevented || event.submitter?.hasAttribute("formaction")) return;
  if (!uploads.entries.length) return;
  event.preventDefault();
  if (isSubmitting || isNavigating) return;
  errorNotice.hidden = true;
  setSubmitting(true);
  await submitForm();
  if (isNavigating) return;
  setSubmitting(false);
  form.querySelector("[aria-busy]")?.removeAttribute("aria-busy");
  form.dispatchEvent(new Event("notsent")); // drafts.js resumes saving
  pollPending();
});

stopButton.addEventListener("click", () => {
  if (!confirm(stopConfirmation)) return;
  uploads.stopUploads();
  stopButton.hidden = true;
  panel.querySelector("p").textContent = stoppingMessage;
  updatePending("cancel");
});

input.addEventListener("change", addChosenFiles);
form.addEventListener("change", () => uploads.render());
addEventListener("beforeunload", (event) => uploads.isBusy && !isNavigating && event.preventDefault());
// A page restored by Back shows uploads and a pending submission that may no longer exist.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());

setPending(JSON.parse(document.getElementById("pending-submission").textContent));
addChosenFiles(); // any that were chosen before this module ran
pollPending();
