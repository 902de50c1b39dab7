// Runs in the page's own world, on what a script's code returned.

/**
 * Copies a result into what JSON can hold, where the protocol would give {} for a date, a map or a node.
 * @param {any} result
 * @param {boolean} isCalled whether result is a function that the script means to have called
 * @returns {Promise<unknown>}
 */
async function exportResult(result, isCalled) {
  /** @type {Set<object>} */
  const path = new Set();

  /**
   * @param {any} value
   * @returns {unknown}
   */
  function copy(value) {
    if (typeof value === 'bigint') return String(value);
    if (typeof value === 'number' && !Number.isFinite(value)) return null;
    if (typeof value === 'function' || typeof value === 'symbol') return undefined;
    if (typeof value !== 'object' || value === null) return value;
    if (value.window === value) return '[Window]';
    if (typeof value.nodeType === 'number' && typeof value.cloneNode === 'function') {
      return `[${value.nodeName.toLowerCase()}${value.id ? `#${value.id}` : ''} node: return its properties]`;
    }
    if (path.has(value)) return '[Circular]';
    path.add(value);
    const copied = copyObject(value);
    path.delete(value);
    return copied;
  }

  /**
   * @param {any} value
   * @returns {unknown}
   */
  function copyObject(value) {
    if (value instanceof Error) return { name: value.name, message: value.message };
    if (value instanceof RegExp) return String(value);
    if (value instanceof Map) return copyEntries(value);
    if (value instanceof ArrayBuffer) return [...new Uint8Array(value)];
    if (typeof value[Symbol.iterator] === 'function') return [...value].map((item) => copy(item) ?? null);
    if (typeof value.toJSON === 'function') return copy(value.toJSON());
    return copyEntries(Object.entries(value));
  }

  /**
   * @param {Iterable<[unknown, unknown]>} entries
   * @returns {object}
   */
  function copyEntries(entries) {
    return Object.fromEntries([...entries].map(([key, item]) => [String(key), copy(item)]).filter(([, item]) => item !== undefined));
  }

  return copy(await (isCalled ? result() : result));
}
