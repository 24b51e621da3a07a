// Comments that the server does not have yet, and the way to it.

import { unsentStore } from "./unsent.js";

const { comments: url, secret } = document.querySelector(".viewer[data-comments]").dataset;
export const words = document.querySelector(".viewer [data-editor]").dataset;
const store = unsentStore({ place: url, key: secret });
const unsaved = new Map(((await store.newestFirst()) ?? []).map((draft) => [draft.key, draft]));
let isKeptHere = true;

export const drafts = () => [...unsaved.values()];

export function forget(draft) {
  unsaved.delete(draft.key);
  return store.forget(draft.key);
}

export async function keep(draft) {
  if (!draft.text.trim()) return forget(draft);
  unsaved.set(draft.key, draft);
  isKeptHere = await store.keep({ ...draft, tab: draft.key });
}

addEventListener("beforeunload", (event) => {
  if (unsaved.size && !isKeptHere) event.preventDefault();
});

export async function send(action, fields) {
  // Read now, not from the page: signing in again changes it.
  const token = document.cookie.match(/(?:^|; )csrftoken=([^;]*)/)?.[1] ?? "";
  const request = { method: "POST", headers: { "X-CSRFToken": token }, body: new URLSearchParams({ ...fields }), redirect: "manual" };
  try {
    const response = await fetch(url + action, request);
    if (response.type === "opaqueredirect" || response.status === 403) {
      return { error: words.signedOut, isSignedOut: true };
    }
    return await response.json();
  } catch {
    return { error: words.unreachable };
  }
}
