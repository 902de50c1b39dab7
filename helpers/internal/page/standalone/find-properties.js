// Runs in the main world, under V8's side-effect check.

/**
 * Collects the nodes' properties that have these names, for pack.js.
 * @param {(visit: (owner: object, node: Node, index: number, tag: string) => void) => Node[]} walkElements
 * @param {string[]} names
 * @returns {{count: number, found: [number, string, object][]}} each property, with its node's index and name
 */
function findProperties(walkElements, names) {
  /** @type {[number, string, object][]} */
  const found = [];
  const nodes = walkElements((owner, node, index, tag) => {
    for (const name of names) {
      const property = Object.getOwnPropertyDescriptor(owner, name);
      if (!property) continue;
      const holder = /** @type {any} */ ({});
      // The window can't be copied, so it serves as the marker for a getter or a method.
      holder[name] = owner === node && 'value' in property ? property.value : window;
      found.push([index, tag, holder]);
    }
  });
  return { count: nodes.length, found };
}
