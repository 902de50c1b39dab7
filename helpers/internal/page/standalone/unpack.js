// Runs in the reading world, where a script's code can reach none of the page's functions.

/**
 * Gives this world copies of the page's globals. Under the side-effect check a
 * write to one is refused, and so is any use of what couldn't be copied.
 * @param {string[]} names those that were looked up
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
