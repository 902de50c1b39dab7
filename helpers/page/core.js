// The files of this folder are joined, this one first, into one function scope
// in an isolated world of each document. The page can't reach that world.

/**
 * The entry points that Go calls by name, with JSON arguments and result.
 * @type {Record<string, (...args: any[]) => unknown>}
 */
const api = {};

/** A failure that reaches the script with its code. Texts may hold ref marks. */
class Failure extends Error {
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
const elementsById = [];

/**
 * The element's number in this document, from 1. Go maps it to a ref.
 * @param {Element} element
 * @returns {number}
 */
function idOf(element) {
  let id = idsByElement.get(element);
  if (!id) {
    id = elementsById.push(new WeakRef(element));
    idsByElement.set(element, id);
  }
  return id;
}

/**
 * The element with that number, while it is in the document.
 * @param {number} id
 * @returns {Element | null}
 */
function elementOf(id) {
  const element = elementsById[id - 1]?.deref();
  return element?.isConnected ? element : null;
}

/**
 * A placeholder that Go turns into the element's `@ref`. Page text can't forge
 * one, as cleanText drops control codes.
 * @param {Element} element
 * @returns {string}
 */
function refMark(element) {
  return `\u0001${idOf(element)}\u0002`;
}

/**
 * Closed shadow roots by their hosts, as far as Go has revealed them.
 * @type {WeakMap<Element, ShadowRoot>}
 */
const closedRoots = new WeakMap();

/**
 * @param {Element} element
 * @returns {ShadowRoot | undefined}
 */
function shadowOf(element) {
  return element.shadowRoot ?? closedRoots.get(element);
}

/**
 * The element that a node is drawn in: its slot, its parent or its root's host.
 * @param {Node} node
 * @returns {Element | null}
 */
function parentOf(node) {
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
 * Whether inner is drawn in outer, or is outer.
 * @param {Element} outer
 * @param {Element | null} inner
 * @returns {boolean}
 */
function holds(outer, inner) {
  while (inner && inner !== outer) inner = parentOf(inner);
  return inner !== null;
}

/**
 * The element with that number, which must still be in the document.
 * @param {number} id
 * @returns {Element}
 */
function liveElement(id) {
  const element = elementOf(id);
  if (element) return element;
  throw new Failure('stale_ref', `\u0001${id}\u0002 has been removed from the page`, 'Take a new snapshotText() for new refs.');
}

/**
 * Runs an entry point for Go. JSON text crosses the protocol faster than an object.
 * @param {string} entry
 * @param {...unknown} args
 * @returns {Promise<string>}
 */
async function dispatch(entry, ...args) {
  try {
    return JSON.stringify({ value: await api[entry](...args) });
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    return JSON.stringify({ failure: { code: error.code, message: error.message, hint: error.hint } });
  }
}

api.number = idOf;
Object.assign(globalThis, { dispatch, elementByNumber: elementOf });
