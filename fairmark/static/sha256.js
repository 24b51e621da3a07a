// SHA-256 (FIPS 180-4). Browsers expose `crypto.subtle` only over HTTPS and on localhost, so there is a fallback.

const BLOCK_BYTES = 64;
const BYTES_PER_TASK = 1024 ** 2; // the fallback yields to the event loop after this many

/** Return the digest of an ArrayBuffer in lowercase hexadecimal. */
export async function computeSha256(buffer) {
  const digest = crypto.subtle ? await crypto.subtle.digest("SHA-256", buffer) : await computeDigestInScript(buffer);
  return Array.from(new Uint8Array(digest), (byte) => byte.toString(16).padStart(2, "0")).join("");
}

function listPrimes(count) {
  const primes = [];
  for (let candidate = 2; primes.length < count; candidate += 1) {
    if (primes.every((prime) => candidate % prime)) primes.push(candidate);
  }
  return primes;
}

const getFractionBits = (value) => ((value % 1) * 2 ** 32) | 0;
const rotateRight = (word, count) => (word >>> count) | (word << (32 - count));

const PRIMES = listPrimes(64);
const INITIAL_STATE = Int32Array.from(PRIMES.slice(0, 8), (prime) => getFractionBits(Math.sqrt(prime)));
const ROUND_CONSTANTS = Int32Array.from(PRIMES, (prime) => getFractionBits(Math.cbrt(prime)));

async function computeDigestInScript(buffer) {
  const state = INITIAL_STATE.slice();
  const remainderLength = buffer.byteLength % BLOCK_BYTES;
  const alignedLength = buffer.byteLength - remainderLength;
  for (let offset = 0; offset < alignedLength; offset += BYTES_PER_TASK) {
    compressBlocks(state, new DataView(buffer, offset, Math.min(BYTES_PER_TASK, alignedLength - offset)));
    await yieldToEventLoop();
  }
  // The padding is a 1 bit, zeros, and the message's length in bits as a 64-bit integer.
  const padded = new Uint8Array(remainderLength + 9 > BLOCK_BYTES ? 2 * BLOCK_BYTES : BLOCK_BYTES);
  padded.set(new Uint8Array(buffer, alignedLength));
  padded[remainderLength] = 0x80;
  const finalBlocks = new DataView(padded.buffer);
  finalBlocks.setBigUint64(padded.length - 8, BigInt(buffer.byteLength) * 8n);
  compressBlocks(state, finalBlocks);
  const digest = new DataView(new ArrayBuffer(32));
  state.forEach((word, index) => digest.setInt32(4 * index, word));
  return digest.buffer;
}

/** Unlike a timer, a message is not throttled in a background tab. */
function yieldToEventLoop() {
  const { port1, port2 } = new MessageChannel();
  return new Promise((resolve) => {
    port1.onmessage = resolve;
    port2.postMessage(null);
  }).then(() => port1.close());
}

function compressBlocks(state, blocks) {
  const schedule = new Int32Array(64);
  for (let offset = 0; offset < blocks.byteLength; offset += BLOCK_BYTES) {
    for (let index = 0; index < 16; index += 1) schedule[index] = blocks.getInt32(offset + 4 * index);
    for (let index = 16; index < 64; index += 1) {
      const x = schedule[index - 15];
      const y = schedule[index - 2];
      const sigma0 = rotateRight(x, 7) ^ rotateRight(x, 18) ^ (x >>> 3);
      const sigma1 = rotateRight(y, 17) ^ rotateRight(y, 19) ^ (y >>> 10);
      schedule[index] = schedule[index - 16] + sigma0 + schedule[index - 7] + sigma1;
    }
    // The standard's working variables. Destructuring `state` would run its iterator for every block.
    let a = state[0], b = state[1], c = state[2], d = state[3], e = state[4], f = state[5], g = state[6], h = state[7];
    for (let index = 0; index < 64; index += 1) {
      const sum0 = rotateRight(a, 2) ^ rotateRight(a, 13) ^ rotateRight(a, 22);
      const sum1 = rotateRight(e, 6) ^ rotateRight(e, 11) ^ rotateRight(e, 25);
      const temporary1 = (h + sum1 + ((e & f) ^ (~e & g)) + ROUND_CONSTANTS[index] + schedule[index]) | 0;
      const temporary2 = (sum0 + ((a & b) ^ (a & c) ^ (b & c))) | 0;
      h = g;
      g = f;
      f = e;
      e = (d + temporary1) | 0;
      d = c;
      c = b;
      b = a;
      a = (temporary1 + temporary2) | 0;
    }
    const words = [a, b, c, d, e, f, g, h];
    for (let index = 0; index < 8; index += 1) state[index] += words[index];
  }
}
