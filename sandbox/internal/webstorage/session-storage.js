/* exported lendSessionStorage */

/**
 * Fills a tab's session storage before the page's scripts run, unless it already has any of the lent items.
 * @param {Record<string, Record<string, string>>} lent the items, by origin
 */
function lendSessionStorage(lent) {
  const items = Object.entries(lent[origin] ?? {});
  if (items.some(([name]) => sessionStorage.getItem(name) !== null)) return;
  for (const [name, value] of items) sessionStorage.setItem(name, value);
}
