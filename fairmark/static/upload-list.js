// The submission form's list of draft files. Each file is hashed, registered and uploaded as soon as it is chosen.

import { computeSha256 } from "./sha256.js";
import { RejectedError } from "./upload-client.js";
import { announce, filled } from "./words.js";

/** Return a function that runs asynchronous tasks one at a time. */
function createQueue() {
  let tail = Promise.resolve();
  return (task) => {
    const result = tail.then(task);
    tail = result.catch(() => {}); // the caller handles the rejection of `result`
    return result;
  };
}

const getReference = ({ size, digest, name }) => `${size}:${digest}:${name}`;

/**
 * An entry has `name`, `size` and `state`; `digest` once hashed; and `blob` if it was chosen since the page loaded.
 * Its `state` is "queued", "uploading", "retrying", "complete", "incomplete", "stopped" or "failed".
 */
export class UploadList {
  entries = [];
  lockedDigests = []; // of the files that the pending submission needs, which cannot be removed
  #enqueueHash = createQueue();
  #enqueueMetadata = createQueue(); // keeps a removal ordered with the registrations before and after it
  #enqueueTransfer = createQueue();
  #nextId = 0;

  constructor(element, { client, input, onError, onSettled }) {
    Object.assign(this, { element, client, input, onError, onSettled });
    this.messages = element.dataset;
    this.imageNamePattern = new RegExp(element.dataset.imageNamePattern, "i");
    const storedFiles = Array.from(element.children, ({ dataset }) => ({ ...dataset, size: Number(dataset.size) }));
    element.replaceChildren();
    for (const { name, size, digest, state, receivedSize, url } of storedFiles) {
      this.#appendEntry({ name, size, digest, state, url, sentSize: Number(receivedSize) });
    }
    this.render();
  }

  get isBusy() {
    return this.entries.some(({ state }) => ["queued", "uploading", "retrying"].includes(state));
  }

  /** Mirrors `is_replaced_by` in submissions/references.py, which decides what is submitted. */
  #isReplacedBy(earlier, later) {
    if (earlier.name !== later.name || later.state === "failed") return false;
    return !this.imageNamePattern.test(earlier.name) || (earlier.size === later.size && !later.state);
  }

  #isReplaced(entry) {
    return this.entries.slice(this.entries.indexOf(entry) + 1).some((later) => this.#isReplacedBy(entry, later));
  }

  #getKeptFiles() {
    const sizes = JSON.parse(this.element.dataset.keptSizes);
    return Array.from(this.input.form.querySelectorAll("[name=kept]:checked"), ({ value: key }) => ({
      name: key.slice(key.indexOf(":") + 1),
      size: sizes[key],
    }));
  }

  #exceedsLimits(addedFiles) {
    const all = [...this.#getKeptFiles(), ...this.entries.filter(({ state }) => state !== "failed"), ...addedFiles];
    const isSubmitted = (file, index) => !all.slice(index + 1).some((later) => this.#isReplacedBy(file, later));
    const submitted = all.filter(isSubmitted);
    const megabytes = submitted.reduce((sum, { size }) => sum + size, 0) / 1024 ** 2;
    return submitted.length > this.input.dataset.maxFiles || megabytes > this.input.dataset.maxMegabytes;
  }

  addFiles(files) {
    if (this.#exceedsLimits(files)) return this.onError(this.messages.overLimit);
    for (const file of files) {
      for (const failed of this.entries.filter(({ name, state }) => state === "failed" && name === file.name)) {
        this.#removeEntry(failed);
      }
      const entry = this.#appendEntry({ name: file.name, size: file.size, state: "queued", sentSize: 0 });
      entry.hashed = this.#enqueueHash(() => this.#hashFile(entry, file));
    }
    this.render();
  }

  async #hashFile(entry, file) {
    try {
      // A snapshot, so that saving the file again cannot change what is uploaded under this digest.
      const buffer = await file.arrayBuffer();
      Object.assign(entry, { blob: new Blob([buffer]), size: buffer.byteLength, digest: await computeSha256(buffer) });
    } catch {
      return this.#failEntry(entry, filled(this.messages.unreadable, entry));
    }
    if (!this.entries.includes(entry)) return;
    // The same content resumes an interrupted upload, even if the file was renamed; under the same name it is one file.
    const sameContent = this.entries.filter((other) => other !== entry && other.digest === entry.digest);
    const earlier = sameContent.find(({ state, name }) => state === "incomplete" || name === entry.name);
    if (earlier) {
      entry.name = earlier.name;
      this.#detachEntry(earlier);
    }
    this.#uploadEntry(entry);
  }

  async #uploadEntry(entry) {
    entry.controller?.abort();
    entry.controller = new AbortController();
    const { signal } = entry.controller;
    const reference = getReference(entry);
    const options = { signal, onRetry: () => this.#updateEntry(entry, { state: "retrying" }) };
    const onProgress = (sentSize) => this.#updateEntry(entry, { state: "uploading", sentSize });
    this.#updateEntry(entry, { state: "queued" });
    try {
      const upload = await this.#enqueueMetadata(() => this.client.startUpload(reference, options));
      this.#updateEntry(entry, { state: "queued", sentSize: upload.received_size });
      await this.#enqueueTransfer(() => this.client.sendChunks(reference, entry.blob, upload, { ...options, onProgress }));
    } catch (error) {
      if (signal.aborted) return;
      if (!(error instanceof RejectedError)) throw error;
      return this.#failEntry(entry, error.message || filled(this.messages.rejected, entry));
    }
    this.#updateEntry(entry, { state: "complete", sentSize: entry.size });
    announce(`${entry.name}: ${this.messages.complete}`);
    this.onSettled();
  }

  #failEntry(entry, error) {
    this.#updateEntry(entry, { state: "failed", error });
    this.onError(error);
    this.onSettled();
  }

  /** Resolve when every entry has its digest and its form field. */
  async waitForDigests() {
    await Promise.all(this.entries.map(({ hashed }) => hashed));
  }

  /** Upload the idle entries whose content the server lacks. One without a `blob` must be chosen again. */
  resumeUploads(missingDigests) {
    for (const entry of this.entries) {
      if (!missingDigests.includes(entry.digest) || !["stopped", "complete"].includes(entry.state)) continue;
      if (entry.blob) this.#uploadEntry(entry);
      else this.#updateEntry(entry, { state: "incomplete" });
    }
  }

  /** Submitting has removed these files from the draft, and their uploads would delay the others. */
  detachReplacedEntries() {
    for (const entry of this.entries.filter((entry) => this.#isReplaced(entry))) this.#detachEntry(entry);
  }

  stopUploads() {
    for (const entry of this.entries) {
      if (!entry.controller || ["complete", "failed"].includes(entry.state)) continue;
      entry.controller.abort();
      this.#updateEntry(entry, { state: "stopped" });
    }
  }

  #appendEntry(entry) {
    entry.element = this.input.form.querySelector("[data-upload-template]").content.firstElementChild.cloneNode(true);
    const name = entry.element.querySelector("a");
    const removeButton = entry.element.querySelector("button");
    name.id = `upload-${this.#nextId++}`;
    if (entry.url) name.href = entry.url;
    removeButton.setAttribute("aria-describedby", name.id);
    entry.element.querySelector("progress").setAttribute("aria-labelledby", name.id);
    removeButton.addEventListener("click", () => {
      this.#removeEntry(entry);
      this.input.focus();
    });
    this.entries.push(entry);
    this.element.append(entry.element);
    return entry;
  }

  #detachEntry(entry) {
    entry.controller?.abort();
    entry.element.remove();
    this.entries = this.entries.filter((other) => other !== entry);
    this.render();
  }

  #removeEntry(entry) {
    this.#detachEntry(entry);
    if (!entry.digest || this.lockedDigests.includes(entry.digest)) return;
    const removal = this.#enqueueMetadata(() => this.client.removeUpload(getReference(entry)));
    removal.catch((error) => this.onError(error.message));
  }

  #updateEntry(entry, changes) {
    Object.assign(entry, changes);
    this.render();
  }

  render() {
    const keptFiles = this.#getKeptFiles();
    this.element.hidden = !this.entries.length;
    for (const entry of this.entries) {
      const replacesKeptFile = keptFiles.some((file) => this.#isReplacedBy(file, entry));
      const fraction = entry.size ? entry.sentSize / entry.size : 0;
      const status = entry.error ?? filled(this.messages[entry.state], { percent: Math.floor(100 * fraction) });
      const note = this.#isReplaced(entry) ? this.messages.replaced : replacesKeptFile ? this.messages.replaces : "";
      const select = (selector) => entry.element.querySelector(selector);
      select("bdi").textContent = entry.name;
      Object.assign(select("small"), { textContent: `${status} ${note}`, className: entry.error ? "errorlist" : "" });
      Object.assign(select("progress"), { value: fraction, hidden: ["complete", "failed"].includes(entry.state) });
      Object.assign(select("input"), { value: getReference(entry), disabled: !entry.digest });
      select("button").hidden = this.lockedDigests.includes(entry.digest);
    }
  }
}
