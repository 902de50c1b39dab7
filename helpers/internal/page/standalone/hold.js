// Runs in the main world, around a script's code. The browser sends a string that code returns however long it is, but
// only a handle to an object. So a long string is put in an object, for export.js to measure before it is sent.

/**
 * @param {any} subject the result of an expression, or a function that has yet to be called
 * @param {boolean} isFunction
 * @returns {unknown} what to use instead of subject
 */
function holdLongString(subject, isFunction) {
  /** @type {(value: unknown) => unknown} */
  const hold = (value) => (typeof value === 'string' && value.length > 1e6 ? { __proto__: null, toJSON: () => value } : value);
  if (!isFunction || typeof subject !== 'function') return hold(subject);
  /**
   * @this {unknown}
   * @param {unknown[]} args
   */
  return async function callAndHold(...args) {
    return hold(await subject.apply(this, args));
  };
}
