// Element ids, the flat tree and errors: what all other page code builds on.

/** An error that reaches the script with its code. The message and the hint may contain ref marks. */
export class Failure extends Error {
  /**
   * @param {string} code
   * @param {string} message
   * @param {string} [hint]
   */
  constructor(code, message, hint = '') {
    super(message);
    this.code = code;
    this.hint = hint;
  }
}

/** @type {WeakMap<Element, number>} */
const idsByElement = new WeakMap();
/** @type {WeakRef<Element>[]} */
export const elementsById = [];

/**
 * Returns the element's id in this document, starting at 1. Go maps it to a ref.
 * @param {Element} element
 * @returns {number}
 */
export function idOf(element) {
  let id = idsByElement.get(element);
  if (!id) {
    id = elementsById.push(new WeakRef(element));
    idsByElement.set(element, id);
  }
  return id;
}

/**
 * Returns the element with that id, or null if it has been detached.
 * @param {number} id
 * @returns {Element | null}
 */
export function elementOf(id) {
  const element = elementsById[id - 1]?.deref();
  return element?.isConnected ? element : null;
}

/**
 * Returns a placeholder that Go replaces with the element's `@ref`. Page text can't forge one, because cleanText
 * removes control codes.
 * @param {Element} element
 * @returns {string}
 */
export function refMark(element) {
  return `\u0001${idOf(element)}\u0002`;
}

/**
 * The closed shadow roots that Go has found, by host.
 * @type {WeakMap<Element, ShadowRoot>}
 */
export const closedRoots = new WeakMap();

/**
 * @param {Element} element
 * @returns {ShadowRoot | undefined}
 */
export function shadowOf(element) {
  return element.shadowRoot ?? closedRoots.get(element);
}

/**
 * Returns a node's parent in the flat tree: its slot, its parent element or its shadow host.
 * @param {Node} node
 * @returns {Element | null}
 */
export function parentOf(node) {
  const slot = /** @type {Element} */ (node).assignedSlot;
  if (slot) return slot;
  const parent = node.parentNode;
  if (parent instanceof ShadowRoot) return parent.host;
  if (!(parent instanceof Element)) return null;
  // assignedSlot is null for a slot in a closed root.
  for (const closedSlot of closedRoots.get(parent)?.querySelectorAll('slot') ?? []) {
    if (closedSlot.assignedNodes().includes(node)) return closedSlot;
  }
  return parent;
}

/**
 * Reports whether inner is outer, or a descendant of it in the flat tree.
 * @param {Element} outer
 * @param {Element | null} inner
 * @returns {boolean}
 */
export function flatContains(outer, inner) {
  while (inner && inner !== outer) inner = parentOf(inner);
  return inner !== null;
}

/**
 * Returns the element with that id, and throws stale_ref if it has been detached.
 * @param {number} id
 * @returns {Element}
 */
export function attachedElement(id) {
  const element = elementOf(id);
  if (element) return element;
  throw new Failure('stale_ref', `\u0001${id}\u0002 has been removed from the page`, 'Take a new snapshotText() for new refs.');
}

/** @type {(list: string) => Set<string>} */
export const wordSet = (list) => new Set(list.trim().split(/\s+/));

/**
 * @param {string} selector
 * @param {Element | Document} scope
 * @returns {Element[]}
 */
export function selectAll(selector, scope) {
  return selectIn(rootsIn(scope), selector);
}

/**
 * @param {(Element | Document | ShadowRoot)[]} roots
 * @param {string} selector
 * @returns {Element[]}
 */
export function selectIn(roots, selector) {
  const found = [];
  for (const root of roots) {
    // Indexing a NodeList is several times faster than iterating over it.
    const matches = root.querySelectorAll(selector);
    for (let i = 0, { length } = matches; i < length; i++) found.push(matches[i]);
  }
  return found;
}

/**
 * Returns the scope and every shadow root inside it.
 * @param {Element | Document | ShadowRoot} scope
 * @param {(Element | Document | ShadowRoot)[]} [roots]
 * @returns {(Element | Document | ShadowRoot)[]}
 */
export function rootsIn(scope, roots = []) {
  roots.push(scope);
  const walker = document.createTreeWalker(scope, NodeFilter.SHOW_ELEMENT);
  for (let node = /** @type {Node | null} */ (scope); node; node = walker.nextNode()) {
    const shadow = node.nodeType === Node.ELEMENT_NODE && shadowOf(/** @type {Element} */ (node));
    if (shadow) rootsIn(shadow, roots);
  }
  return roots;
}
