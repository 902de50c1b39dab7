/* exported exchangeStorage */

/**
 * Adds items to the page's local storage, and returns all of its items.
 * @param {string} expectedOrigin
 * @param {Record<string, string> | null} added
 * @returns {Record<string, string | null>}
 */
function exchangeStorage(expectedOrigin, added) {
  if (origin !== new URL(expectedOrigin).origin) throw new Error('another origin has loaded');
  const { getItem, setItem, key } = Storage.prototype;
  for (const [name, value] of Object.entries(added ?? {})) setItem.call(localStorage, name, value);
  const names = Array.from({ length: localStorage.length }, (_, i) => key.call(localStorage, i) ?? '');
  return Object.fromEntries(names.map((name) => [name, getItem.call(localStorage, name)]));
}
