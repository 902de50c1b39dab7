// Decides what a user can see, either now or after scrolling.

import { applyClips, applyPosition, documentArea } from './clip.js';
import { hasContrast, hasContrastWithOtherBox, isUnderCover } from './contrast.js';
import { parentOf, rootsIn, selectIn, shadowOf } from './core.js';
import { hoistedChildren, MAX_DEPTH, parentViewOf } from './deep.js';

/** @import { Colour, PaintedBox } from './contrast.js' */

/** @typedef {{left: number, top: number, right: number, bottom: number}} Area */

/**
 * How an element is rendered, taking its ancestors into account.
 * @typedef {object} View
 * @property {Element} element
 * @property {string} tag its local name, cached because reading it is slow
 * @property {View | null} parent
 * @property {number} depth how many ancestors it has
 * @property {CSSStyleDeclaration} style
 * @property {string} display
 * @property {boolean} gone whether nothing in it is visible
 * @property {number} opacity multiplied by that of its ancestors
 * @property {Area} bounds the area in which its own box can be visible
 * @property {Area} inside the area in which its content can be visible
 * @property {boolean} scrolls whether a user can scroll its content
 * @property {boolean} skipsContent whether its box is rendered without its children
 * @property {DOMRect} [positionedBox] its box, if it is absolutely positioned
 * @property {number} line which line it is on among its positioned siblings, or 0; see order.js
 * @property {boolean} [legible] whether its text contrasts with its ancestors' backgrounds
 * @property {Text} [visibleNode] the last of its text nodes that was found to be visible
 * @property {number} [visibleWidth] the width of that node
 * @property {boolean} [keepsLines]
 * @property {string} [cursor]
 * @property {Colour | null} [backgroundColour]
 */

export const MIN_OPACITY = 0.06;
export const MIN_TEXT_PX = 4;
const UNREADABLE_BLUR_PX = 6;
const NEVER_RENDERED = new Set(['run-browser-loan', 'noscript', 'defs', 'symbol', 'clipPath', 'mask', 'pattern', 'marker']);
/** Elements whose children are data or fallback content, and are not rendered as nodes. */
const REPLACED = new Set(['select', 'textarea', 'iframe', 'frame', 'video', 'audio', 'canvas', 'progress', 'meter']);

/**
 * Measurements that stay valid until the page's scripts can run again.
 * @typedef {object} Measurements
 * @property {Area | null} screen if set, only what is inside this area now counts as visible
 * @property {Set<Element>} [onScreen] the elements that have a box in that area, and their ancestors
 * @property {Map<Element, View>} views
 * @property {Map<Node, Element[]>} labels
 * @property {Range} range
 * @property {(Element | Document | ShadowRoot)[]} [roots] the document and its shadow roots
 * @property {Colour | null} [backdrop] the colour behind this frame, if it is known and is not an image
 * @property {Map<number, PaintedBox[]>} [painters]
 * @property {Map<number, PaintedBox[]>} [covers] if set, text under these boxes is not visible
 * @property {Map<Node, number>} [heights] how many levels of elements each deep element contains
 * @property {Map<string, number>} [locatorCounts]
 * @property {Map<string, number>} [classCounts]
 * @property {Map<Element, number>} [places] each element's position among its siblings, starting at 1
 */

/** @type {Measurements | null} */
let currentMeasurements = null;

/**
 * @param {Area | null} screen
 * @returns {Measurements}
 */
export function startMeasurements(screen) {
  queueMicrotask(() => {
    // The browser updates a live range at every DOM change, so detach this one.
    currentMeasurements?.range.selectNodeContents(new Text());
    currentMeasurements = null;
  });
  return (currentMeasurements = { screen, views: new Map(), labels: new Map(), range: new Range() });
}

/** @returns {Measurements} */
export function measurements() {
  return currentMeasurements ?? startMeasurements(null);
}

/**
 * Works like selectAll on the whole document, but looks for its shadow roots only once for these measurements.
 * @param {string} selector
 * @returns {Element[]}
 */
export function selectMeasured(selector) {
  return selectIn((measurements().roots ??= rootsIn(document)), selector);
}

/** @returns {Area} */
export function viewportArea() {
  return { left: 0, top: 0, right: innerWidth, bottom: innerHeight };
}

/**
 * @param {Element} element
 * @returns {View}
 */
export function viewOf(element) {
  const { views } = measurements();
  const unmeasured = [];
  let at = /** @type {Element | null} */ (element);
  for (; at && !views.has(at); at = parentOf(at)) unmeasured.push(at);
  let view = (at && views.get(at)) ?? null;
  for (const inner of unmeasured.reverse()) {
    const parent = view;
    view = viewIn(parent, inner);
    if (parent && !isRenderedIn(parent, inner)) view.gone = true;
  }
  return /** @type {View} */ (view);
}

/**
 * Works like viewOf, for a caller that walks down the flat tree and knows the parent.
 * @param {View | null} parent
 * @param {Element} element
 * @returns {View}
 */
export function viewIn(parent, element) {
  const { views } = measurements();
  let view = views.get(element);
  if (view) return view;
  const style = getComputedStyle(element);
  const display = style.display || 'none';
  const bounds = parent?.inside ?? measurements().screen ?? documentArea();
  const tag = element.localName;
  const gone = display === 'none' || Boolean(parent?.gone) || NEVER_RENDERED.has(tag);
  // Every view has every property from the start, as objects of one shape are faster.
  view = {
    element, tag, parent, style, display, gone, opacity: parent?.opacity ?? 1, bounds, inside: bounds, scrolls: false, skipsContent: false,
    legible: undefined, visibleNode: undefined, visibleWidth: undefined, keepsLines: undefined, cursor: undefined, backgroundColour: undefined,
    positionedBox: undefined, line: 0, depth: parent ? parent.depth + 1 : 0,
  };
  views.set(element, view);
  if (!gone && display !== 'contents') {
    // A positioned box is never inline.
    if (display !== 'inline') applyPosition(view);
    applyOpacity(view);
    applyClips(view);
  }
  return view;
}

/** @param {View} view */
function applyOpacity(view) {
  const { opacity, filter } = view.style;
  if (opacity === '1' && filter === 'none') return;
  const blurred = Number(/blur\(([\d.]+)px/.exec(filter)?.[1]) >= UNREADABLE_BLUR_PX;
  const own = blurred ? 0 : Number(opacity) * Number(/opacity\(([\d.e-]+)\)/.exec(filter)?.[1] ?? 1);
  if (own >= MIN_OPACITY || !isFadingIn(view.element)) view.opacity *= own;
}

/**
 * @param {Element} element
 * @returns {boolean} whether it is about to become visible
 */
function isFadingIn(element) {
  return element.getAnimations().some(({ playState, effect }) => {
    if (playState !== 'running' || !(effect instanceof KeyframeEffect)) return false;
    return Number(effect.getComputedTiming().endTime) <= 3000 && Number(effect.getKeyframes().at(-1)?.opacity) > 0;
  });
}

/**
 * Reports whether two areas overlap by at least margin pixels on both axes.
 * @param {Area} a
 * @param {Area} b
 * @param {number} margin
 * @returns {boolean}
 */
export function overlaps(a, b, margin) {
  return (
    Math.min(a.right, b.right) - Math.max(a.left, b.left) >= margin &&
    Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) >= margin
  );
}

/**
 * @param {View} view
 * @returns {boolean} whether it flows with the text around it
 */
export function isInline({ display, element, tag }) {
  if (display === 'inline') return tag !== 'text';
  if (!(element instanceof HTMLElement) && tag !== 'math') return tag !== 'text';
  return display.startsWith('inline') || display === 'contents' || display === 'math' || display.startsWith('ruby');
}

/**
 * Returns an element's children in the flat tree.
 * @param {Element} element
 * @param {string} [tag]
 * @returns {Node[]}
 */
export function flatChildren(element, tag = element.localName) {
  if (tag === 'slot' && element instanceof HTMLSlotElement) {
    const assigned = element.assignedNodes();
    if (assigned.length) return assigned;
  }
  const children = [];
  for (let child = (shadowOf(element) ?? element).firstChild; child; child = child.nextSibling) children.push(child);
  return children;
}

/**
 * @param {View} view
 * @returns {Node[]} the children that are rendered in it; see deep.js for very deep elements
 */
export function renderedChildren(view) {
  return view.depth < MAX_DEPTH ? ownChildren(view) : hoistedChildren(view);
}

/**
 * @param {View} view
 * @returns {Node[]}
 */
export function ownChildren(view) {
  const { element, tag } = view;
  if (view.skipsContent || REPLACED.has(tag)) return [];
  const children = flatChildren(element, tag);
  return tag === 'details' ? children.filter((child) => isRenderedIn(view, child)) : children;
}

/**
 * @param {View} view
 * @param {Node} child
 * @returns {boolean}
 */
function isRenderedIn({ element, skipsContent }, child) {
  if (skipsContent) return false;
  if (!(element instanceof HTMLDetailsElement) || element.open) return true;
  if (child === element.querySelector(':scope > summary')) return true;
  return getComputedStyle(element, '::details-content').contentVisibility === 'visible';
}

/**
 * Reports whether an element's own box is visible.
 * @param {View} view
 * @returns {boolean}
 */
export function isBoxVisible(view) {
  return view.opacity >= MIN_OPACITY && isBoxReachable(view);
}

/**
 * Reports whether a pointer can reach an element's own box, even if it is transparent.
 * @param {View} view
 * @returns {boolean}
 */
export function isBoxReachable(view) {
  if (view.gone || view.style.visibility !== 'visible') return false;
  return overlaps(view.element.getBoundingClientRect(), view.bounds, 2);
}

/**
 * @param {Text} node
 * @returns {DOMRect}
 */
function textBox(node) {
  const { range } = measurements();
  range.selectNodeContents(node);
  return range.getBoundingClientRect();
}

/**
 * Reports whether a user can read a text node. White space always counts as visible.
 * @param {Text} node
 * @param {View} view of its parent
 * @returns {boolean}
 */
export function isTextVisible(node, view) {
  view = parentViewOf(node, view);
  if (node === view.visibleNode || !/\S/.test(node.data)) return true;
  if (view.gone || view.opacity < MIN_OPACITY) return false;
  if (view.legible === undefined) {
    const { style } = view;
    if (style.visibility !== 'visible' || style.getPropertyValue('-webkit-text-security') !== 'none') return false;
    view.legible = hasContrast(view);
  }
  const box = textBox(node);
  const { x, y, width, height } = box;
  if (height < MIN_TEXT_PX || !overlaps({ left: x, top: y, right: x + width, bottom: y + height }, view.inside, 1.5)) return false;
  if ((!view.legible && !hasContrastWithOtherBox(box, view)) || isUnderCover(box, view)) return false;
  view.visibleNode = node;
  view.visibleWidth = width;
  return true;
}

/**
 * @param {Area} a
 * @param {Area} b
 * @returns {Area} their intersection
 */
export function intersection(a, b) {
  return {
    left: Math.max(a.left, b.left),
    top: Math.max(a.top, b.top),
    right: Math.min(a.right, b.right),
    bottom: Math.min(a.bottom, b.bottom),
  };
}

/**
 * Reports whether enough of an image or a frame is visible to show anything.
 * @param {View} view
 * @returns {boolean}
 */
export function isImageVisible(view) {
  return isBoxVisible(view) && overlaps(view.element.getBoundingClientRect(), view.bounds, 8);
}

/**
 * @param {Element} element
 * @returns {Element[]} the topmost element at its centre and that element's ancestors, or nothing if it is off screen
 */
export function hitsAtCentre(element) {
  const box = element.getClientRects()[0];
  const root = /** @type {Document | ShadowRoot} */ (element.getRootNode());
  const hits = [];
  for (let hit = box && root.elementFromPoint(box.left + box.width / 2, box.top + box.height / 2); hit; hit = parentOf(hit)) hits.push(hit);
  return hits;
}
