// Runs in the main world. It contains nothing from a script, so it can skip the slow side-effect check.

/**
 * Lists the properties that the page's scripts have added to nodes, or to a custom element's class.
 * @param {(visit: (owner: object) => void) => unknown} walkElements
 * @returns {string[]}
 */
function listProperties(walkElements) {
  // The page may have replaced Set.
  const keys = Object.create(null);
  walkElements((owner) => {
    for (const key of Object.getOwnPropertyNames(owner)) keys[key] = true;
  });
  return Object.keys(keys);
}
