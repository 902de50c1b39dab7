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
  const rowOf = new Map();
  const count = [0];

  /** @param {any} value */
  function cell(value) {
    if (value === undefined) return [];
    if (value === null || typeof value === 'string' || typeof value === 'boolean' || Number.isFinite(value)) return value;
    if (Object(value) !== value || value instanceof EventTarget || count[0] > maxValues) return {};
    if (!rowOf.has(value)) rowOf.set(value, queue.push(value) - 1);
    return [rowOf.get(value)];
  }

  /** @param {any} object */
  function row(object) {
    if (object instanceof Date) return { kind: 'date', items: [object.getTime()] };
    if (object instanceof Map) return { kind: 'map', items: [...object].flat().map(cell) };
    if (object instanceof Set) return { kind: 'set', items: [...object].map(cell) };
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
