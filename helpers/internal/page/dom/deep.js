// Limits the depth of the tree that readers walk. They are recursive, and Go's HTML parser refuses more than 512 levels.

import { parentOf } from './core.js';
import { flatChildren, isInline, measurements, ownChildren, viewOf } from './visible.js';

/** @import { View } from './visible.js' */

/** From this depth on, an element that contains a tall subtree is replaced by its children. */
export const MAX_DEPTH = 128;
/** A subtree of up to this height, such as a table or a button, keeps its structure at any depth. */
const MAX_HEIGHT = 32;

/**
 * Returns the children of a deep element, with each tall one replaced by its own children, and a line break on either
 * side if it is a block. Every element keeps the view of its true place, so what is hidden stays hidden.
 * @param {View} view
 * @returns {Node[]}
 */
export function hoistedChildren(view) {
  const nodes = [];
  const pending = ownChildren(view).toReversed();
  for (let node = pending.pop(); node; node = pending.pop()) {
    if (!(node instanceof Element) || heightOf(node) <= MAX_HEIGHT) {
      nodes.push(node);
      continue;
    }
    const tall = viewOf(node);
    if (tall.gone) continue;
    const children = ownChildren(tall);
    if (children.length === 0) {
      nodes.push(node);
      continue;
    }
    const edge = isInline(tall) ? [] : [lineBreakIn(view)];
    for (const child of [...edge, ...children, ...edge].reverse()) pending.push(child);
  }
  return nodes;
}

/**
 * Returns a br element that is not in the document, but has a view as if it were.
 * @param {View} parent
 * @returns {Element}
 */
function lineBreakIn(parent) {
  const element = document.createElement('br');
  measurements().views.set(element, { ...parent, element, parent, tag: 'br', display: 'inline', scrolls: false });
  return element;
}

/**
 * Returns how many levels of elements an element contains.
 * @param {Element} element
 * @returns {number}
 */
function heightOf(element) {
  const heights = (measurements().heights ??= new Map());
  if (!heights.has(element)) {
    /** @type {[Element, Element[]][]} */
    const levels = [[element, []]];
    for (const [parent, children] of levels) {
      for (const child of flatChildren(parent)) {
        if (!(child instanceof Element)) continue;
        children.push(child);
        if (!heights.has(child)) levels.push([child, []]);
      }
    }
    for (const [parent, children] of levels.reverse()) {
      heights.set(parent, children.reduce((tallest, child) => Math.max(tallest, heights.get(child) + 1), 0));
    }
  }
  return heights.get(element);
}

/**
 * Returns the view of a text node's true parent.
 * @param {Text} node
 * @param {View} view the view among whose children it was found
 * @returns {View}
 */
export function parentViewOf(node, view) {
  return view.depth < MAX_DEPTH ? view : viewOf(parentOf(node) ?? view.element);
}
