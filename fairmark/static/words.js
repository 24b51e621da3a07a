/** A sentence from the page, with its {placeholders} filled in. */
export const filled = (sentence, values) => sentence.replace(/\{(\w+)\}/g, (_, name) => values[name]);

export const announce = (text) => document.dispatchEvent(new CustomEvent("announce", { detail: text }));
