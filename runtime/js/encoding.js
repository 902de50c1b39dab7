const host = require('./host');
const { tag } = require('./common');

class TextEncoder {
  get encoding() {
    return 'utf-8';
  }

  encode(text = '') {
    return new Uint8Array(host.toBytes(`${text}`, 'utf8'));
  }

  /**
   * @param {string} text
   * @param {Uint8Array} target
   */
  encodeInto(text, target) {
    const bytes = this.encode(text);
    let written = Math.min(bytes.length, target.length);
    while ((bytes[written] & 0xc0) === 0x80) written--; // not inside a character
    const fitting = bytes.subarray(0, written);
    target.set(fitting);
    return { read: host.toText(fitting, 'utf8').length, written };
  }
}

class TextDecoder {
  #decode;
  #atStart = true;

  /**
   * @param {string} label
   * @param {{fatal?: boolean, ignoreBOM?: boolean}} [options]
   */
  constructor(label = 'utf-8', options) {
    this.encoding = host.encodingName(`${label}`);
    if (!this.encoding) throw new RangeError(`The "${label}" encoding is not supported`);
    this.fatal = Boolean(options?.fatal);
    this.ignoreBOM = Boolean(options?.ignoreBOM);
    this.#decode = host.newDecoder(this.encoding, this.fatal);
  }

  /**
   * @param {import('./host').Bytes} data
   * @param {{stream?: boolean}} [options]
   */
  decode(data = new ArrayBuffer(0), options) {
    const more = Boolean(options?.stream);
    const text = this.#decode(data, more);
    const dropsMark = this.#atStart && !this.ignoreBOM && this.encoding.startsWith('utf-');
    this.#atStart = !more || (this.#atStart && text === '');
    if (text === null) throw new TypeError(`The data isn't valid ${this.encoding}`);
    return dropsMark && text.startsWith('\ufeff') ? text.slice(1) : text;
  }
}

/** @param {string} message */
function invalidCharacter(message) {
  const { DOMException } = require('./events');
  return new DOMException(message, 'InvalidCharacterError');
}

/** @param {unknown} value */
function btoa(value) {
  const text = `${value}`;
  if (/[^\x00-\xff]/.test(text)) {
    throw invalidCharacter("btoa takes only Latin-1; for other text use Buffer.from(text).toString('base64')");
  }
  return host.toText(host.toBytes(text, 'latin1'), 'base64');
}

/** @param {unknown} value */
function atob(value) {
  let text = `${value}`.replace(/[\t\n\f\r ]/g, '');
  if (text.length % 4 === 0) text = text.replace(/==?$/, '');
  if (text.length % 4 === 1 || /[^A-Za-z0-9+/]/.test(text)) {
    throw invalidCharacter("the text isn't base64; for the URL form use Buffer.from(text, 'base64url')");
  }
  return host.toText(host.toBytes(text, 'base64'), 'latin1');
}

tag(TextEncoder, TextDecoder);
module.exports = { TextEncoder, TextDecoder, atob, btoa };
