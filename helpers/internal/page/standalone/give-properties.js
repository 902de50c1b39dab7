// Runs in the reading world, after unpack.js.

/**
 * Puts the copies of what find-properties.js found on this world's nodes, in the place of the last ones.
 * @param {() => Node[]} walkElements
 * @param {string} key the global that holds them, if there are any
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
    if (node.nodeName !== tag) return false;
    for (const [name, property] of Object.entries(Object.getOwnPropertyDescriptors(properties))) {
      // What the browser gives every world, such as a form's fields, stays.
      if (!(name in node) && Reflect.defineProperty(node, name, property)) world[givenKey].push([node, name]);
    }
  }
  return true;
}
