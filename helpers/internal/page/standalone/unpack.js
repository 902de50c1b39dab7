// Runs in the isolated world for read-only code, where a script can't reach any of the page's functions.

/**
 * Defines copies of the page's globals in this world. The side-effect check rejects a write to one, and any use of a
 * value that could not be copied.
 * @param {string[]} names the names that were looked up
 * @param {string} packed the result of pack.js
 */
function unpackGlobals(names, packed) {
  const refuse = () => queueMicrotask(() => {});
  /** @type {{kind: string, items?: any[], fields?: [string, any, boolean][], parent?: any}[]} */
  const rows = JSON.parse(packed);
  /** @type {Record<string, (items: any) => any>} */
  const makers = {
    window: () => window, array: () => [], map: () => new Map(), set: () => new Set(),
    date: (items) => new Date(items[0] ?? NaN), function: () => () => refuse(),
  };
  const objects = rows.map((row) => makers[row.kind]?.(row.items) ?? {});
  /** @param {any} cell */
  const isLost = (cell) => cell !== null && typeof cell === 'object' && !Array.isArray(cell);
  /** @param {any} cell */
  const valueOf = (cell) => (Array.isArray(cell) ? objects[cell[0]] : isLost(cell) ? new Proxy({}, { get: refuse, ownKeys: () => (refuse(), []) }) : cell);

  for (const name of names) Reflect.deleteProperty(window, name);
  rows.forEach(({ kind, items = [], fields = [], parent }, index) => {
    const object = objects[index];
    if (parent) Object.setPrototypeOf(object, valueOf(parent));
    if (kind === 'set') for (const item of items) object.add(valueOf(item));
    if (kind === 'map') for (let i = 0; i < items.length; i += 2) object.set(valueOf(items[i]), valueOf(items[i + 1]));
    for (const [name, cell, enumerable] of fields) {
      // An element with an id is a global of every world.
      if (kind === 'window' && isLost(cell) && name in window) continue;
      const content = isLost(cell) ? { get: refuse, set: refuse } : { value: valueOf(cell), writable: true };
      Reflect.defineProperty(object, name, { ...content, enumerable, configurable: true });
    }
  });
}
