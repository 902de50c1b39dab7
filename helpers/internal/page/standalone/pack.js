// Runs in the main world, under V8's side-effect check.

/**
 * Serializes the page's globals for unpack.js. Each object becomes a row. A value is written as itself, as [row] for an
 * object, as [] for undefined, or as {} if it can't be copied.
 * @param {[string, unknown][]} globals
 * @returns {string} JSON, in which row 0 contains the globals
 */
function packGlobals(globals) {
  const maxValues = 500_000;
  /** @type {any[]} */
  const queue = [null];
  /** @param {unknown} value */
  const tagOf = (value) => Object.prototype.toString.call(value);
  // A page may have its own Map, such as a class that draws one. Searching the queue does the same, more slowly.
  const hasMap = typeof Map === 'function' && Function.prototype.toString.call(Map) === 'function Map() { [native code] }';
  const rowOf = hasMap ? new Map() : null;
  const count = [0];

  /** @param {any} value */
  function cell(value) {
    if (value === undefined) return [];
    if (value === null || typeof value === 'string' || typeof value === 'boolean' || Number.isFinite(value)) return value;
    if (Object(value) !== value || value instanceof EventTarget || count[0] > maxValues) return {};
    const known = rowOf ? rowOf.get(value) ?? -1 : queue.indexOf(value);
    if (known >= 0) return [known];
    rowOf?.set(value, queue.length);
    return [queue.push(value) - 1];
  }

  /** @param {any} object */
  function row(object) {
    // A page's own tag may be a getter, which the check could refuse.
    const tag = Symbol.toStringTag in object && !(Symbol.iterator in object) ? '' : tagOf(object);
    if (tag === '[object Date]') return { kind: 'date', items: [object.getTime()] };
    if (tag === '[object Map]') return { kind: 'map', items: [...object].flat().map(cell) };
    if (tag === '[object Set]') return { kind: 'set', items: [...object].map(cell) };
    const names = Object.getOwnPropertyNames(object);
    count[0] += names.length;
    const kind = Array.isArray(object) ? 'array' : typeof object;
    const fields = names.filter((name) => kind !== 'array' || name !== 'length').map((name) => {
      const property = Object.getOwnPropertyDescriptor(object, name) ?? {};
      return [name, 'value' in property ? cell(property.value) : {}, property.enumerable];
    });
    const parent = kind === 'object' ? Object.getPrototypeOf(object) : null;
    return { kind, fields, parent: parent && parent !== Object.prototype ? cell(parent) : undefined };
  }

  /** @type {unknown[]} */
  const rows = [{ kind: 'window', fields: globals.filter((pair) => pair[1] !== undefined).map((pair) => [pair[0], cell(pair[1]), true]) }];
  while (rows.length < queue.length) rows.push(row(queue[rows.length]));
  return JSON.stringify(rows);
}
