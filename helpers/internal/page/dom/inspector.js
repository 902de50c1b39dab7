// Stores facts that only the DevTools protocol can find, which Go passes in.

import { attachedElement, closedRoots, elementOf, idOf, rootsIn } from './core.js';

/**
 * The elements that have a listener for a press or a click.
 * @type {WeakSet<Element>}
 */
export let pressListeners = new WeakSet();
/**
 * The elements that have a wheel listener. They may scroll even though their overflow is hidden.
 * @type {WeakSet<Element>}
 */
export let wheelListeners = new WeakSet();

export function rootElement() {
  return document.documentElement ? idOf(document.documentElement) : 0;
}

/** @param {number} id */
export function countClosedRoots(id) {
  return rootsIn(attachedElement(id)).filter((root) => root instanceof ShadowRoot && root.mode === 'closed').length;
}

/** @type {(...roots: (ShadowRoot | null)[]) => number[]} 1 for each root that is new */
export function registerClosedRoots(...roots) {
  return roots.map((root) => {
    if (!root || closedRoots.has(root.host)) return 0;
    closedRoots.set(root.host, root);
    return 1;
  });
}

/**
 * Registers the closed roots that contain an element which Go has found, such as the owner of a frame.
 * @param {Element} element
 */
export function registerRootsAround(element) {
  for (let root = element.getRootNode(); root instanceof ShadowRoot; root = root.host.getRootNode()) {
    if (root.mode === 'closed') closedRoots.set(root.host, root);
  }
}

/** @type {(...nodes: (Node | null)[]) => number[]} 0 for what is no element of this document */
export function elementIds(...nodes) {
  return nodes.map((node) => (node instanceof Element && node.ownerDocument === document ? idOf(node) : 0));
}

/** @type {(press?: number[], wheel?: number[]) => void} */
export function registerListeners(press = [], wheel = []) {
  pressListeners = new WeakSet(press.flatMap((id) => elementOf(id) ?? []));
  wheelListeners = new WeakSet(wheel.flatMap((id) => elementOf(id) ?? []));
}
