const host = require('./host');
const { absent } = require('./common');

const performance = { now: () => host.now(), timeOrigin: Date.now() - host.now() };
absent(performance, 'performance', 'mark measure getEntries getEntriesByName getEntriesByType', "The page's timings are inside js().");

/**
 * Array.fromAsync.
 * @param {any} items
 * @param {(item: unknown, index: number) => unknown} [map]
 * @param {unknown} [self]
 */
async function fromAsync(items, map, self) {
  const result = [];
  for await (const item of (items[Symbol.asyncIterator] ?? items[Symbol.iterator]) ? items : Array.from(items)) {
    result.push(map === undefined ? item : await map.call(self, item, result.length));
  }
  return result;
}

/**
 * Error.captureStackTrace. An Error has its stack already.
 * @param {{stack?: string}} target
 */
function captureStackTrace(target) {
  target.stack ??= new Error().stack;
}

module.exports = { performance, fromAsync, captureStackTrace };
