// Runs in the main world, and in the isolated world for read-only code.

/**
 * Visits the document and its elements, with those of open shadow roots, in an order that is the same in every world.
 * @param {(owner: object, node: Node, index: number) => void} [visit] gets what may hold a page's
 * properties: each node, and then the classes of a custom element
 * @returns {Node[]}
 */
function walkElements(visit) {
  /** @type {Node[]} */
  const nodes = [document];
  /** @type {(Document | ShadowRoot)[]} */
  const roots = [document];
  for (let i = 0; i < roots.length; i++) {
    const elements = roots[i].querySelectorAll('*');
    for (let j = 0, count = elements.length; j < count; j++) {
      const element = elements[j];
      nodes.push(element);
      if (element.shadowRoot) roots.push(element.shadowRoot);
    }
  }
  for (let index = 0; visit && index < nodes.length; index++) {
    const node = nodes[index];
    const tag = node.nodeName;
    // The side-effect check refuses a look at a plug-in's keys.
    if (tag === 'EMBED' || tag === 'OBJECT') continue;
    visit(node, node, index);
    let owner = tag.includes('-') && Object.getPrototypeOf(node);
    for (; owner && !Object.hasOwn(owner, Symbol.toStringTag); owner = Object.getPrototypeOf(owner)) visit(owner, node, index);
  }
  return nodes;
}
