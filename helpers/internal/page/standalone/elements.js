// Runs in the main world, and in the isolated world for read-only code.

/**
 * Visits the document and its elements, with those of open shadow roots, in an order that is the same in every world.
 * @param {(owner: object, node: Node, index: number, tag: string) => void} [visit] gets what may hold a page's
 * properties: each node, and then the classes of a custom element
 * @returns {Node[]}
 */
function walkElements(visit) {
  // A form's fields shadow its properties, and named images and forms shadow the document's.
  /** @type {(type: Function, name: string) => any} */
  const getter = (type, name) => Object.getOwnPropertyDescriptor(type.prototype, name)?.get;
  const [shadowRootOf, nameOf] = [getter(Element, 'shadowRoot'), getter(Node, 'nodeName')];
  /** @type {Node[]} */
  const nodes = [document];
  /** @type {(Document | ShadowRoot)[]} */
  const roots = [document];
  for (let i = 0; i < roots.length; i++) {
    const elements = (i === 0 ? Document : DocumentFragment).prototype.querySelectorAll.call(roots[i], '*');
    for (let j = 0, count = elements.length; j < count; j++) {
      const element = elements[j];
      nodes.push(element);
      const root = shadowRootOf.call(element);
      if (root) roots.push(root);
    }
  }
  for (let index = 0; visit && index < nodes.length; index++) {
    const node = nodes[index];
    const tag = nameOf.call(node);
    // The side-effect check refuses a look at a plug-in's keys.
    if (tag === 'EMBED' || tag === 'OBJECT') continue;
    visit(node, node, index, tag);
    let owner = tag.includes('-') && Object.getPrototypeOf(node);
    for (; owner && !Object.hasOwn(owner, Symbol.toStringTag); owner = Object.getPrototypeOf(owner)) visit(owner, node, index, tag);
  }
  return nodes;
}
