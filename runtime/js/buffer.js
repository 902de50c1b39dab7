const host = require('./host');
const { absent, join } = require('./common');

/** @type {Record<string, import('./host').Codec>} */
const codecs = {
  utf8: 'utf8', 'utf-8': 'utf8', hex: 'hex', base64: 'base64', base64url: 'base64url', ascii: 'ascii',
  latin1: 'latin1', binary: 'latin1', utf16le: 'utf16le', 'utf-16le': 'utf16le', ucs2: 'utf16le', 'ucs-2': 'utf16le',
};

/** @param {unknown} name */
const isEncoding = (name) => Object.hasOwn(codecs, `${name}`.toLowerCase());

/** @param {string} [name] */
function codec(name) {
  if (!name) return 'utf8';
  if (!isEncoding(name)) throw new TypeError(`Unknown encoding: ${name}. For legacy encodings use TextDecoder.`);
  return codecs[name.toLowerCase()];
}

/**
 * @param {Uint8Array} a
 * @param {Uint8Array} b
 */
function compare(a, b) {
  const differs = a.findIndex((byte, i) => byte !== b[i]);
  return Math.sign(differs < 0 || differs >= b.length ? a.length - b.length : a[differs] - b[differs]);
}

/**
 * @param {string | number | Uint8Array} value
 * @param {string} [encoding]
 * @returns {Uint8Array}
 */
function bytesOf(value, encoding) {
  if (typeof value === 'string') return new Uint8Array(host.toBytes(value, codec(encoding)));
  return value instanceof Uint8Array ? value : Uint8Array.of(value);
}

/**
 * Splits Node's optional numbers from the encoding that may follow any of them.
 * @param {any[]} rest
 * @returns {[string | undefined, ...(number | undefined)[]]}
 */
function encodingFirst(rest) {
  return typeof rest.at(-1) === 'string' ? [rest.at(-1), ...rest.slice(0, -1)] : [undefined, ...rest];
}

/** Node's signatures differ from those that a Uint8Array declares. */
const Base = /** @type {new (...args: any[]) => any} */ (Uint8Array);

class Buffer extends Base {
  /**
   * @param {any} value
   * @param {any} [encodingOrOffset]
   * @param {number} [length]
   * @returns {any}
   */
  static from(value, encodingOrOffset, length) {
    if (typeof value === 'string') return new Buffer(host.toBytes(value, codec(encodingOrOffset)));
    if (value instanceof ArrayBuffer) return new Buffer(value, encodingOrOffset, length);
    if (value?.type === 'Buffer') return new Buffer(value.data);
    if (typeof value?.length === 'number') return new Buffer(value);
    throw new TypeError('Buffer.from takes a string, an array, an ArrayBuffer or a Buffer');
  }

  /**
   * @param {number} size
   * @param {string | number | Uint8Array} [value]
   * @param {string} [encoding]
   */
  static alloc(size, value, encoding) {
    if (typeof size !== 'number') throw new TypeError("a Buffer's size must be a number");
    return value === undefined ? new Buffer(size) : new Buffer(size).fill(value, encoding);
  }

  /**
   * @param {Uint8Array[]} parts
   * @param {number} [length]
   */
  static concat(parts, length) {
    if (!parts.every((part) => part instanceof Uint8Array)) throw new TypeError('Buffer.concat takes an array of Buffers');
    const whole = join(parts);
    const result = new Buffer(length ?? whole.length);
    result.set(whole.subarray(0, length));
    return result;
  }

  static allocUnsafe = (/** @type {number} */ size) => Buffer.alloc(size);
  static isBuffer = (/** @type {unknown} */ value) => value instanceof Buffer;
  static byteLength = (/** @type {any} */ value, encoding = 'utf8') => value.byteLength ?? Buffer.from(value, encoding).length;
  static isEncoding = isEncoding;
  static compare = compare;

  toString(encoding = 'utf8', start = 0, end = Infinity) {
    return host.toText(this.subarray(Math.max(start, 0), Math.max(end, 0)), codec(encoding));
  }

  toJSON() {
    return { type: 'Buffer', data: Array.from(this.values()) };
  }

  /** Shares memory with the original, unlike Uint8Array's method of this name. */
  slice(start = 0, end = Infinity) {
    return this.subarray(start, end);
  }

  /** @param {Uint8Array} other */
  equals(other) {
    return this.length === other.length && host.indexOf(this.subarray(), other, false) === 0;
  }

  /** @param {Uint8Array} other */
  compare(other, otherStart = 0, otherEnd = Infinity, start = 0, end = Infinity) {
    return compare(this.subarray(start, end), other.subarray(otherStart, otherEnd));
  }

  /** @param {Uint8Array} target */
  copy(target, targetStart = 0, start = 0, end = Infinity) {
    const part = this.subarray(start, end).subarray(0, Math.max(target.length - targetStart, 0));
    target.subarray(targetStart).set(part);
    return part.length;
  }

  /**
   * @param {string} text
   * @param {any[]} rest
   */
  write(text, ...rest) {
    const [encoding, offset = 0, length = Infinity] = encodingFirst(rest);
    const bytes = bytesOf(text, encoding);
    let size = Math.min(bytes.length, length, this.length - offset);
    if (codec(encoding) === 'utf16le') size -= size % 2;
    while (codec(encoding) === 'utf8' && (bytes[size] & 0xc0) === 0x80) size--; // not inside a character
    this.set(bytes.subarray(0, size), offset);
    return size;
  }

  /**
   * @param {string | number | Uint8Array} value
   * @param {any[]} rest
   */
  fill(value, ...rest) {
    const [encoding, start, end] = encodingFirst(rest);
    const pattern = bytesOf(value, encoding);
    if (pattern.length <= 1) return super.fill(pattern[0] ?? 0, start, end);
    const part = this.subarray(start, end);
    for (let i = 0; i < part.length; i++) part[i] = pattern[i % pattern.length];
    return this;
  }

  /**
   * @param {string | number | Uint8Array} value
   * @param {any[]} rest
   */
  indexOf(value, ...rest) {
    const [encoding, offset] = encodingFirst(rest);
    const part = this.subarray(offset);
    const index = host.indexOf(part, bytesOf(value, encoding), false);
    return index < 0 ? index : index + this.length - part.length;
  }

  /**
   * @param {string | number | Uint8Array} value
   * @param {any[]} rest
   */
  lastIndexOf(value, ...rest) {
    const [encoding, offset = Infinity] = encodingFirst(rest);
    const needle = bytesOf(value, encoding);
    const end = (offset < 0 ? this.length + offset : offset) + needle.length;
    return host.indexOf(this.subarray(0, Math.max(end, 0)), needle, true);
  }

  /**
   * @param {string | number | Uint8Array} value
   * @param {any[]} rest
   */
  includes(value, ...rest) {
    return this.indexOf(value, ...rest) >= 0;
  }
}

/**
 * Defines readUInt16LE, writeUInt16LE and the like, for one kind of number.
 * @param {string} name
 * @param {string} viewName DataView's name for it.
 * @param {boolean} littleEndian
 */
function defineAccess(name, viewName, littleEndian) {
  const bits = Number(viewName.replace(/\D+/, ''));
  /** @type {(buffer: Buffer) => any} */
  const view = (buffer) => new DataView(buffer.buffer, buffer.byteOffset, buffer.byteLength);
  const min = viewName.includes('Int') ? -(2 ** (bits - 1)) : 0;
  /** @this {Buffer} */
  function read(offset = 0) {
    return view(this)[`get${viewName}`](offset, littleEndian);
  }
  /**
   * @this {Buffer}
   * @param {number} value
   */
  function write(value, offset = 0) {
    if (!viewName.startsWith('Float') && (value < min || value >= min + 2 ** bits)) {
      throw new RangeError(`${value} is out of the range of ${name}`);
    }
    view(this)[`set${viewName}`](offset, value, littleEndian);
    return offset + bits / 8;
  }
  for (const spelling of [name, name.replace('UInt', 'Uint')]) {
    Object.defineProperty(Buffer.prototype, `read${spelling}`, { value: read, writable: true, configurable: true });
    Object.defineProperty(Buffer.prototype, `write${spelling}`, { value: write, writable: true, configurable: true });
  }
}

defineAccess('Int8', 'Int8', false);
defineAccess('UInt8', 'Uint8', false);
for (const name of 'Int16 UInt16 Int32 UInt32 BigInt64 BigUInt64 Float Double'.split(' ')) {
  const viewName = { Float: 'Float32', Double: 'Float64' }[name] ?? name.replace('UInt', 'Uint');
  defineAccess(`${name}LE`, viewName, true);
  defineAccess(`${name}BE`, viewName, false);
}
absent(
  Buffer.prototype,
  'buffer',
  'swap16 swap32 swap64 readIntBE readIntLE readUIntBE readUIntLE writeIntBE writeIntLE writeUIntBE writeUIntLE',
  'Use a method of a fixed size, such as readUInt32BE, or a DataView.',
);
module.exports = { Buffer };
