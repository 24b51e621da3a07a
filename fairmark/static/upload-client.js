// The HTTP side of resumable uploads: chunking, stall detection and retries. It does not touch the DOM.

const MIN_CHUNK_BYTES = 64 * 1024; // as in submissions/limits.py
const INITIAL_CHUNK_BYTES = 256 * 1024;
const MAX_CHUNK_BYTES = 4 * 1024 ** 2;
const TARGET_CHUNK_MS = 4000;
const STALL_TIMEOUT_MS = 45_000; // a phone's connection can stall for minutes without failing
const MAX_RETRY_DELAY_MS = 10_000;

/** The server refused the request, and a retry would not help. `message` is for the user, and may be empty. */
export class RejectedError extends Error {}

/** POST `body`, and resolve with the finished XMLHttpRequest, whose `status` is 0 after a network error or a stall. */
export function sendRequest(url, body, { headers = {}, signal, onProgress } = {}) {
  return new Promise((resolve) => {
    const request = new XMLHttpRequest(); // fetch reports no upload progress
    const abortRequest = () => request.abort();
    let stallTimer = setTimeout(abortRequest, STALL_TIMEOUT_MS);
    request.open("POST", url);
    request.responseType = "json";
    for (const [name, value] of Object.entries(headers)) request.setRequestHeader(name, value);
    request.upload.addEventListener("progress", ({ loaded, total }) => {
      clearTimeout(stallTimer);
      stallTimer = setTimeout(abortRequest, STALL_TIMEOUT_MS);
      onProgress?.(loaded / total);
    });
    request.addEventListener("loadend", () => {
      clearTimeout(stallTimer);
      signal?.removeEventListener("abort", abortRequest);
      resolve(request);
    });
    signal?.addEventListener("abort", abortRequest);
    request.send(body);
  });
}

function waitBeforeRetry(delayMs, signal) {
  return new Promise((resolve) => {
    const listeners = new AbortController();
    setTimeout(resolve, delayMs);
    addEventListener("online", resolve, { signal: listeners.signal });
    signal?.addEventListener("abort", resolve, { signal: listeners.signal });
    setTimeout(() => listeners.abort(), delayMs);
  });
}

/** Sends requests that the draft's ticket authorises, so none of them depends on the session. */
export class UploadClient {
  constructor(ticket, { uploadUrl, removeUrl, pendingUrl }) {
    Object.assign(this, { ticket, uploadUrl, removeUrl, pendingUrl });
  }

  /** POST the fields that `getFields` returns until the server accepts or rejects them, or `signal` aborts. */
  async postWithRetry(url, getFields, { signal, onProgress, onRetry } = {}) {
    for (let delayMs = 500; ; delayMs = Math.min(2 * delayMs, MAX_RETRY_DELAY_MS)) {
      signal?.throwIfAborted();
      const body = new FormData();
      for (const [name, value] of Object.entries({ draft_ticket: this.ticket, ...getFields() })) body.set(name, value);
      const { status, response } = await sendRequest(url, body, { signal, onProgress });
      signal?.throwIfAborted();
      if (status === 200 && response) return response;
      if ([403, 404, 409].includes(status)) throw new RejectedError(response?.detail ?? "");
      onRetry?.();
      await waitBeforeRetry(delayMs, signal);
    }
  }

  /** Create the upload or find the existing one. Resolves with its `received_size` and `is_complete`. */
  startUpload(reference, options) {
    return this.postWithRetry(this.uploadUrl, () => ({ reference }), options);
  }

  /** Send what the server lacks of `blob`. `upload` is the result of `startUpload`; `onProgress` gets a byte count. */
  async sendChunks(reference, blob, upload, { signal, onProgress, onRetry }) {
    let chunkSize = INITIAL_CHUNK_BYTES;
    while (!upload.is_complete) {
      const offset = upload.received_size;
      const startedAt = performance.now();
      const getChunk = () => blob.slice(offset, offset + chunkSize);
      upload = await this.postWithRetry(this.uploadUrl, () => ({ reference, offset, chunk: getChunk() }), {
        signal,
        onProgress: (fraction) => onProgress(offset + fraction * getChunk().size),
        onRetry: () => {
          chunkSize = MIN_CHUNK_BYTES;
          onRetry();
        },
      });
      if (upload.error) throw new RejectedError(upload.error);
      const growth = Math.min(TARGET_CHUNK_MS / (performance.now() - startedAt), 4);
      chunkSize = Math.min(Math.max(Math.round(chunkSize * growth), MIN_CHUNK_BYTES), MAX_CHUNK_BYTES);
    }
  }

  removeUpload(reference) {
    return this.postWithRetry(this.removeUrl, () => ({ reference }));
  }

  /** `action` is "check" or "cancel". Resolves with the pending submission's `state` and `detail`. */
  updatePending(digest, action, options) {
    return this.postWithRetry(this.pendingUrl, () => ({ digest, action }), options);
  }
}
