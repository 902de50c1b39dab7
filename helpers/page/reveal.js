// What only the DevTools protocol can find, handed in by Go.

/** @returns {number} */
api.rootElement = () => (document.documentElement ? idOf(document.documentElement) : 0);

/**
 * @param {ShadowRoot} root
 * @returns {boolean} whether it is new
 */
api.adoptRoot = (root) => {
  const known = closedRoots.has(root.host);
  closedRoots.set(root.host, root);
  return !known;
};
