const errorTypes = { EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError };

/** @param {string} what */
function uncloneable(what) {
  const { DOMException } = require('./events');
  return new DOMException(`${what} could not be cloned`, 'DataCloneError');
}

/**
 * Returns a copy of an object without its entries and properties.
 * @param {any} value
 * @param {(value: any) => any} clone
 */
function shell(value, clone) {
  if (Array.isArray(value)) return new Array(value.length);
  if (value instanceof Map) return new Map();
  if (value instanceof Set) return new Set();
  if (value instanceof Date) return new Date(value.getTime());
  if (value instanceof RegExp) return new RegExp(value.source, value.flags);
  if (value instanceof ArrayBuffer) return value.slice(0);
  if (value instanceof Error) {
    return new (Object.hasOwn(errorTypes, value.name) ? Reflect.get(errorTypes, value.name) : Error)(value.message);
  }
  if ([Number, String, Boolean, BigInt].some((type) => value instanceof type)) return Object(value.valueOf());
  const kind = value[Symbol.toStringTag];
  if (ArrayBuffer.isView(value)) {
    const View = Reflect.get(globalThis, kind);
    return new View(clone(value.buffer), value.byteOffset, value.byteLength / (View.BYTES_PER_ELEMENT ?? 1));
  }
  if (kind === 'Blob' || kind === 'File') return value; // they never change
  if (kind !== undefined) throw uncloneable(`a ${kind}`);
  return {};
}

/**
 * @param {unknown} root
 * @param {{transfer?: any[]}} [options]
 */
function structuredClone(root, options) {
  const copies = new Map();
  /**
   * @param {any} value
   * @returns {any}
   */
  function clone(value) {
    if (typeof value === 'function' || typeof value === 'symbol') throw uncloneable(`a ${typeof value}`);
    if (value === null || typeof value !== 'object') return value;
    if (copies.has(value)) return copies.get(value);
    const copy = shell(value, clone);
    copies.set(value, copy);
    /** @type {string[]} */
    let keys = [];
    if (value instanceof Map) value.forEach((item, key) => copy.set(clone(key), clone(item)));
    else if (value instanceof Set) value.forEach((item) => copy.add(clone(item)));
    else if (value instanceof Error) keys = ['stack', 'cause'].filter((key) => key in value);
    else if (Array.isArray(copy) || Object.getPrototypeOf(copy) === Object.prototype) keys = Object.keys(value);
    const enumerable = !(value instanceof Error);
    for (const key of keys) {
      Object.defineProperty(copy, key, { value: clone(value[key]), enumerable, writable: true, configurable: true });
    }
    return copy;
  }
  const result = clone(root);
  for (const buffer of options?.transfer ?? []) buffer.transfer();
  return result;
}

module.exports = { structuredClone };
