// Puts an element's children in the order in which they appear on screen.

import { MAX_DEPTH } from './deep.js';
import { isContentOffScreen } from './screen.js';
import { isInline, renderedChildren, viewIn } from './visible.js';

/** @import { View } from './visible.js' */

/** @typedef {View & {positionedBox: DOMRect}} PositionedView */

/**
 * Works like renderedChildren, but follows absolute positions and the order of flex and grid items. It measures
 * nothing unless a child is absolutely positioned, or only the viewport is being read.
 * @param {View} view
 * @returns {Node[]}
 */
export function childrenInScreenOrder(view) {
  if (isContentOffScreen(view)) return [];
  let nodes = renderedChildren(view);
  if (nodes.length < 2 || view.depth >= MAX_DEPTH) return nodes;
  /** @type {PositionedView[] | undefined} */
  let positioned;
  for (const node of nodes) {
    const child = node instanceof Element && viewIn(view, node);
    // The text layer over a PDF page is already in reading order, which may have several columns.
    if (child && child.positionedBox && !child.gone && !child.element.matches('span[role=presentation]')) {
      (positioned ??= []).push(/** @type {PositionedView} */ (child));
    }
  }
  if (view.display.endsWith('flex') || view.display.endsWith('grid')) nodes = inLayoutOrder(view, nodes);
  return positioned ? withPositioned(view, nodes, positioned) : nodes;
}

/**
 * @param {View} view a flex or grid container
 * @param {Node[]} nodes
 * @returns {Node[]}
 */
function inLayoutOrder(view, nodes) {
  const items = nodes.map((node) => ({ node, order: node instanceof Element ? Number(viewIn(view, node).style.order) : 0 }));
  const ordered = items.some(({ order }) => order) ? items.sort((a, b) => a.order - b.order).map(({ node }) => node) : nodes;
  return view.display.endsWith('flex') && view.style.flexDirection.endsWith('reverse') ? ordered.toReversed() : ordered;
}

/**
 * Sorts boxes into lines from the top down, and each line in the direction of the text. It sets each view's line.
 * @param {View} parent
 * @param {PositionedView[]} views
 */
function sortIntoLines(parent, views) {
  if (views.length < 2) return;
  views.sort((a, b) => a.positionedBox.top - b.positionedBox.top);
  let line = 1;
  let first = views[0].positionedBox;
  for (const view of views) {
    const box = view.positionedBox;
    if (box.top - first.top > Math.min(box.height, first.height) / 2) [line, first] = [line + 1, box];
    view.line = line;
  }
  /** @type {(view: PositionedView) => number} */
  const start = parent.style.direction === 'rtl' ? (view) => -view.positionedBox.right : (view) => view.positionedBox.left;
  views.sort((a, b) => a.line - b.line || start(a) - start(b));
}

/**
 * Sorts the positioned children, and moves each past the blocks that are entirely above or below it.
 * @param {View} parent
 * @param {Node[]} nodes
 * @param {PositionedView[]} positioned
 * @returns {Node[]}
 */
function withPositioned(parent, nodes, positioned) {
  sortIntoLines(parent, positioned);
  const lifted = new Set(positioned.map(({ element }) => /** @type {Node} */ (element)));
  /** @type {Node[]} */
  const flow = [];
  /** @type {number[]} for each positioned child, how many nodes of the flow come before it */
  const slots = [];
  for (const node of nodes) {
    if (lifted.has(node)) slots.push(flow.length);
    else flow.push(node);
  }
  const blocks = positioned.some(({ element }) => element.firstChild) ? blocksIn(parent, flow) : [];
  const ordered = [];
  let next = 0;
  for (const [i, { element, positionedBox }] of positioned.entries()) {
    const above = blocks.findLast(({ box }) => box.bottom <= positionedBox.top);
    const below = blocks.find(({ box }) => box.top >= positionedBox.bottom);
    const slot = Math.min(Math.max(slots[i], above ? above.index + 1 : 0), below?.index ?? flow.length);
    while (next < slot) ordered.push(flow[next++]);
    ordered.push(element);
  }
  return ordered.concat(flow.slice(next));
}

/**
 * @param {View} parent
 * @param {Node[]} flow
 * @returns {{index: number, box: DOMRect}[]} the blocks that scroll with the parent, or none if there is running text
 */
function blocksIn(parent, flow) {
  const blocks = [];
  for (const [index, node] of flow.entries()) {
    if (node instanceof Text && /\S/.test(node.data)) return [];
    const view = node instanceof Element && viewIn(parent, node);
    if (!view || view.gone) continue;
    if (isInline(view)) return [];
    const box = view.element.getBoundingClientRect();
    if (box.height > 0 && !/fixed|sticky/.test(view.style.position)) blocks.push({ index, box });
  }
  return blocks;
}
