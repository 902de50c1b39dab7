/**
 * Gives each class its name in Object.prototype.toString.
 * @param {Function[]} classes
 */
exports.tag = (...classes) => {
  for (const { name, prototype } of classes) {
    Object.defineProperty(prototype, Symbol.toStringTag, { value: name, configurable: true });
  }
};

/**
 * Defines members that throw when they are used, with a hint on what to use instead.
 * @param {object} target
 * @param {string} owner The target's name in the message.
 * @param {string} names Separated by spaces.
 * @param {string} hint
 */
exports.absent = (target, owner, names, hint) => {
  for (const name of names.split(' ')) {
    const value = function () {
      throw new TypeError(`${owner}.${name} isn't available. ${hint}`);
    };
    Object.defineProperty(target, name, { value, writable: true, configurable: true });
  }
};

/**
 * Converts to a string without lone surrogates, as web APIs do.
 * @param {unknown} value
 * @returns {string}
 */
exports.wellFormed = (value) => /** @type {any} */ (`${value}`).toWellFormed();

/**
 * Returns the pairs in an iterable of pairs, or in a plain object.
 * @param {any} init
 * @returns {any[][]}
 */
exports.pairsOf = (init) => {
  if (!(Symbol.iterator in init)) return Object.entries(init);
  return Array.from(init, (/** @type {any} */ entry) => {
    const pair = typeof entry === 'object' ? [...entry] : [];
    if (pair.length !== 2) throw new TypeError('each entry must be a [name, value] pair');
    return pair;
  });
};

/**
 * Returns the bytes of an ArrayBuffer or a view without copying them, or null for any other value.
 * @param {unknown} value
 */
exports.viewOf = (value) => {
  if (ArrayBuffer.isView(value)) return new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
  return value instanceof ArrayBuffer ? new Uint8Array(value) : null;
};

/** @param {Uint8Array[]} parts */
exports.join = (parts) => {
  const whole = new Uint8Array(parts.reduce((size, part) => size + part.length, 0));
  let offset = 0;
  for (const part of parts) {
    whole.set(part, offset);
    offset += part.length;
  }
  return whole;
};
