// Runs in the isolated world for read-only code, after unpack.js.

/**
 * Defines copies of the properties that find-properties.js found on this world's nodes, replacing the previous copies.
 * @param {() => Node[]} walkElements
 * @param {string} key the global that contains the copies, if there are any
 * @returns {boolean} false if the page has changed since they were found
 */
function giveProperties(walkElements, key) {
  const world = /** @type {any} */ (window);
  const copies = world[key];
  const givenKey = Symbol.for(key);
  for (const [node, name] of world[givenKey] ?? []) delete node[name];
  world[givenKey] = [];
  if (!copies) return true;
  const nodes = walkElements();
  if (nodes.length !== copies.count) return false;
  for (const [index, tag, properties] of copies.found) {
    const node = nodes[index];
    if (Reflect.get(Node.prototype, 'nodeName', node) !== tag) return false;
    for (const [name, property] of Object.entries(Object.getOwnPropertyDescriptors(properties))) {
      // Keep the properties that the browser defines in every world, such as a form's fields.
      if (!(name in node) && Reflect.defineProperty(node, name, property)) world[givenKey].push([node, name]);
    }
  }
  return true;
}
