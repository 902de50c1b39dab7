// Runs in the page's own world. It is spared the side-effect check, which is slow, as nothing of a script's goes into it.

/**
 * Names the properties that the page's scripts have put on nodes, or on a custom element's class.
 * @param {(visit: (owner: object) => void) => unknown} walkElements
 * @returns {string[]}
 */
function listProperties(walkElements) {
  const keys = new Set();
  walkElements((owner) => {
    for (const key of Object.getOwnPropertyNames(owner)) keys.add(key);
  });
  return [...keys];
}
