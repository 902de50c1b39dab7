const host = require('./host');
const { absent, join, tag, viewOf, wellFormed } = require('./common');
const { Pairs } = require('./pairs');

/** The key of a Blob's bytes. */
const content = Symbol('content');

/**
 * @param {unknown} part
 * @returns {Uint8Array}
 */
function bytesOf(part) {
  return part instanceof Blob ? part[content] : (viewOf(part) ?? new Uint8Array(host.toBytes(`${part}`, 'utf8')));
}

class Blob {
  /** @type {Uint8Array} */
  [content];

  /**
   * @param {Iterable<unknown>} parts
   * @param {{type?: string}} [options]
   */
  constructor(parts = [], options) {
    if (typeof parts !== 'object') throw new TypeError('a Blob takes an array of parts');
    this[content] = join(Array.from(parts, bytesOf));
    const type = `${options?.type ?? ''}`;
    this.type = /[^ -~]/.test(type) ? '' : type.toLowerCase();
    this.size = this[content].length;
  }

  slice(start = 0, end = Infinity, type = '') {
    return new Blob([this[content].subarray(start, end)], { type });
  }

  async bytes() {
    return this[content].slice();
  }

  async arrayBuffer() {
    return this[content].slice().buffer;
  }

  async text() {
    return host.toText(this[content], 'utf8').replace(/^\ufeff/, '');
  }
}

class File extends Blob {
  /**
   * @param {Iterable<unknown>} parts
   * @param {string} name
   * @param {{type?: string, lastModified?: number}} [options]
   */
  constructor(parts, name, options) {
    super(parts, options);
    this.name = `${name}`;
    this.lastModified = options?.lastModified ?? Date.now();
  }
}

class FormData extends /** @type {typeof Pairs<string | File>} */ (Pairs) {
  constructor() {
    super({ list: [] }, (value, fileName) => {
      if (!(value instanceof Blob)) return wellFormed(value);
      return value instanceof File && fileName === undefined ? value : new File([value], fileName ?? 'blob', value);
    });
  }
}

/**
 * Encodes a form as multipart/form-data.
 * @param {FormData} form
 */
function multipart(form) {
  const random = new Uint8Array(16);
  host.random(random);
  const boundary = `----form${host.toText(random, 'hex')}`;
  const crlf = (/** @type {string} */ text) => text.replace(/\r\n?|\n/g, '\r\n');
  const quote = (/** @type {string} */ text) => `"${text.replace(/["\r\n]/g, encodeURIComponent)}"`;
  const parts = [...form].flatMap(([name, value]) => {
    const head = `--${boundary}\r\nContent-Disposition: form-data; name=${quote(crlf(name))}`;
    if (typeof value === 'string') return [`${head}\r\n\r\n${crlf(value)}\r\n`];
    const type = value.type || 'application/octet-stream';
    return [`${head}; filename=${quote(value.name)}\r\nContent-Type: ${type}\r\n\r\n`, value, '\r\n'];
  });
  return new Blob([...parts, `--${boundary}--\r\n`], { type: `multipart/form-data; boundary=${boundary}` });
}

tag(Blob, File, FormData);
absent(Blob.prototype, 'blob', 'stream', 'Use await blob.arrayBuffer().');
module.exports = { Blob, File, FormData, content, multipart };
