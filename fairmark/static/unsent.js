// Answers that have not reached the server yet, kept in the browser. They are encrypted with a key that only
// their writer's page is given, so the computer's next user cannot read them. Browsers encrypt only over HTTPS.

const PREFIX = "unsent:";
const LIFE = 14 * 24 * 60 * 60 * 1000;

const toText = (bytes) => btoa(Array.from(new Uint8Array(bytes), (byte) => String.fromCharCode(byte)).join(""));
const toBytes = (text) => Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
const storedNames = (prefix) => Object.keys(localStorage).filter((name) => name.startsWith(prefix));
const stored = (name) => JSON.parse(localStorage[name]);

export function unsentStore({ place, key }) {
  const prefix = `${PREFIX}${place}:`;
  const raw = Uint8Array.from(key.match(/../g), (pair) => parseInt(pair, 16));
  const cipherKey = () => crypto.subtle.importKey("raw", raw, "AES-GCM", false, ["encrypt", "decrypt"]);
  let queue = Promise.resolve();
  const inTurn = (step) => (queue = queue.then(step).catch(() => null)); // null: this browser cannot keep it

  return {
    keep: (save) =>
      inTurn(async () => {
        const iv = crypto.getRandomValues(new Uint8Array(12));
        const plain = new TextEncoder().encode(JSON.stringify(save));
        const sealed = await crypto.subtle.encrypt({ name: "AES-GCM", iv }, await cipherKey(), plain);
        localStorage[prefix + save.tab] = JSON.stringify({ at: Date.now(), iv: toText(iv), sealed: toText(sealed) });
        return true;
      }),
    forget: (tab) => inTurn(() => localStorage.removeItem(prefix + tab)),
    newestFirst: () =>
      inTurn(() => {
        for (const name of storedNames(PREFIX)) if (Date.now() - stored(name).at > LIFE) localStorage.removeItem(name);
        const copies = storedNames(prefix).map(stored).sort((one, other) => other.at - one.at);
        return Promise.all(
          copies.map(async ({ iv, sealed }) => {
            const cipher = { name: "AES-GCM", iv: toBytes(iv) };
            const plain = await crypto.subtle.decrypt(cipher, await cipherKey(), toBytes(sealed));
            return JSON.parse(new TextDecoder().decode(plain));
          }),
        );
      }),
  };
}
