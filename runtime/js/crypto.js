const host = require('./host');
const { absent } = require('./common');

const maxRandomBytes = 65536;

/**
 * @param {string} message
 * @param {string} name
 */
function failure(message, name) {
  const { DOMException } = require('./events');
  return new DOMException(message, name);
}

const subtle = {
  /**
   * @param {string | {name: string}} algorithm
   * @param {import('./host').Bytes} data
   */
  async digest(algorithm, data) {
    const name = typeof algorithm === 'string' ? algorithm : algorithm.name;
    const sum = host.digest(name.toUpperCase(), data);
    if (!sum) throw failure(`${name} isn't one of SHA-1, SHA-256, SHA-384 and SHA-512`, 'NotSupportedError');
    return sum;
  },
};

const crypto = {
  subtle,

  /** @param {ArrayBufferView} array */
  getRandomValues(array) {
    if (!/Int|Uint/.test(Reflect.get(array, Symbol.toStringTag))) throw failure('expected an integer typed array', 'TypeMismatchError');
    if (array.byteLength > maxRandomBytes) throw failure(`the array is over ${maxRandomBytes} bytes`, 'QuotaExceededError');
    host.random(array);
    return array;
  },

  randomUUID() {
    const bytes = new Uint8Array(16);
    host.random(bytes);
    bytes[6] = (bytes[6] & 0x0f) | 0x40; // the version
    bytes[8] = (bytes[8] & 0x3f) | 0x80; // the variant
    return host.toText(bytes, 'hex').replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
  },
};

absent(crypto, 'crypto', 'createHash', "Use await crypto.subtle.digest('SHA-256', Buffer.from(text)).");
absent(crypto, 'crypto', 'randomBytes randomInt', 'Use crypto.getRandomValues(Buffer.alloc(size)).');
absent(crypto, 'crypto', 'createHmac', 'Use crypto.subtle in the page, inside js().');
absent(
  subtle,
  'crypto.subtle',
  'decrypt deriveBits deriveKey encrypt exportKey generateKey importKey sign unwrapKey verify wrapKey',
  'Use it in the page, inside js().',
);
module.exports = { crypto };
