// Where elements are, and what a pointer would hit.

import { Failure, idOf, liveElement, parentOf, shadowOf } from './core.js';
import { labelsOf } from './name.js';
import { flatChildren, isBoxPlaced, viewOf } from './visible.js';

/** @typedef {{x: number, y: number}} Point */

/**
 * The boxes that an element takes up: one for each line of a wrapped link.
 * @param {Element} element
 * @returns {DOMRect[]}
 */
export function boxesOf(element) {
  const boxes = [];
  /** @type {Node[]} */
  const pending = [element];
  for (let node = pending.pop(); node; node = pending.pop()) {
    const own = ownBoxes(node);
    for (const box of own ?? []) boxes.push(box);
    if (!own) for (const child of flatChildren(/** @type {Element} */ (node)).toReversed()) pending.push(child);
  }
  return boxes;
}

/**
 * @param {Node} element
 * @returns {DOMRect[] | null} null for an element that has no size of its own, but still shows its children
 */
function ownBoxes(element) {
  /** @type {(list: DOMRectList) => DOMRect[]} */
  const filled = (list) => [...list].filter((box) => box.width > 0 && box.height > 0);
  if (!(element instanceof Element)) {
    const range = document.createRange();
    range.selectNodeContents(element);
    return filled(range.getClientRects());
  }
  const own = filled(element.getClientRects());
  if (own.length > 0) return own;
  if (element instanceof HTMLAreaElement) return areaBoxes(element);
  const style = getComputedStyle(element);
  if (element instanceof SVGGeometryElement && style.stroke !== 'none') {
    // A level or upright line has no area but its stroke's.
    return [...element.getClientRects()].map(({ x, y, width, height }) => new DOMRect(x - 1, y - 1, width + 2, height + 2));
  }
  if (style.display === 'none' || (style.display !== 'contents' && style.overflow !== 'visible')) return [];
  return null;
}

/**
 * @param {HTMLAreaElement} area
 * @returns {DOMRect[]} the bounds of a region of an image map
 */
function areaBoxes(area) {
  const image = document.querySelector(`img[usemap="#${CSS.escape(area.closest('map')?.name ?? '')}"]`)?.getBoundingClientRect();
  if (!image?.width) return [];
  const numbers = area.coords.split(/[\s,]+/).map(Number);
  if (numbers.length < 3) return [image];
  const radius = numbers.length === 3 ? numbers.pop() ?? 0 : 0;
  const [xs, ys] = [0, 1].map((axis) => numbers.filter((_, i) => i % 2 === axis));
  const [left, top] = [Math.min(...xs) - radius, Math.min(...ys) - radius];
  return [new DOMRect(image.left + left, image.top + top, Math.max(...xs) + radius - left, Math.max(...ys) + radius - top)];
}

/**
 * Whether an element is drawn, be it transparent or scrolled away.
 * @param {Element} element
 * @returns {boolean}
 */
export function isLaidOut(element) {
  if (element instanceof HTMLOptionElement && element.closest('select:not([multiple])')?.matches(':not([size]), [size="0"], [size="1"]')) return false;
  const boxless = element instanceof HTMLAreaElement || getComputedStyle(element).display === 'contents';
  return (boxless || element.checkVisibility({ visibilityProperty: true })) && boxesOf(element).length > 0;
}

/**
 * @param {number} id
 * @returns {boolean}
 */
export function isElementLaidOut(id) {
  return isLaidOut(standIn(liveElement(id)));
}

/**
 * What a person operates in an element's place: the label of a box or file input that is hidden.
 * @param {Element} element
 * @returns {Element}
 */
export function standIn(element) {
  if (!(element instanceof HTMLInputElement) || !/^(checkbox|radio|file)$/.test(element.type)) return element;
  const box = element.getBoundingClientRect();
  if (isLaidOut(element) && box.width > 2 && box.height > 2 && isBoxPlaced(viewOf(element))) return element;
  return labelsOf(element).find(isLaidOut) ?? element;
}

/**
 * The innermost element on top at a point, through shadow roots.
 * @param {Point} point
 * @returns {Element | null}
 */
export function hitAt({ x, y }) {
  let hit = document.elementFromPoint(x, y);
  for (let root = hit && shadowOf(hit); hit && root; root = shadowOf(hit)) {
    // For text that a host puts in a slot, only the list names the element that it is drawn in.
    const inner = [root.elementFromPoint(x, y), ...root.elementsFromPoint(x, y)].find((element) => element?.getRootNode() === root);
    if (!inner) break;
    hit = inner;
  }
  return hit;
}

/**
 * The part of the layout viewport that is on the screen.
 * @returns {DOMRect}
 */
export function screenBox() {
  const view = window === top ? visualViewport : null;
  return view ? new DOMRect(view.offsetLeft, view.offsetTop, view.width, view.height) : new DOMRect(0, 0, innerWidth, innerHeight);
}

/**
 * The scaling and turning that an element gets from its own and its ancestors' styles.
 * @param {Element} element
 * @returns {DOMMatrix}
 */
function distortionOf(element) {
  let matrix = new DOMMatrix();
  for (let outer = /** @type {Element | null} */ (element); outer; outer = parentOf(outer)) {
    const { rotate, scale, transform, display } = getComputedStyle(outer);
    if (display === 'contents' || (display === 'inline' && outer !== element)) continue;
    const steps = [
      /^[-\d.]+\w+$/.test(rotate) ? `rotate(${rotate})` : '',
      scale === 'none' ? '' : `scale(${scale.split(' ').slice(0, 2).join(',')})`,
      transform === 'none' ? '' : transform,
    ];
    matrix = new DOMMatrix(steps.join(' ').trim()).multiply(matrix);
  }
  return new DOMMatrix([matrix.a, matrix.b, matrix.c, matrix.d, 0, 0]).scale(element.currentCSSZoom);
}

/**
 * What maps a point of a frame's viewport to this document's.
 * @param {Element} owner the iframe
 * @returns {DOMMatrix}
 */
export function frameMatrix(owner) {
  const { offsetWidth: width, offsetHeight: height } = /** @type {HTMLElement} */ (owner);
  const distortion = distortionOf(owner);
  const corners = [[0, 0], [width, 0], [0, height], [width, height]].map(([x, y]) => distortion.transformPoint({ x, y }));
  const box = owner.getBoundingClientRect();
  const style = getComputedStyle(owner);
  return new DOMMatrix()
    .translate(box.left - Math.min(...corners.map(({ x }) => x)), box.top - Math.min(...corners.map(({ y }) => y)))
    .multiply(distortion)
    .translate(parseFloat(style.borderLeftWidth) + parseFloat(style.paddingLeft), parseFloat(style.borderTopWidth) + parseFloat(style.paddingTop));
}

/**
 * @param {Element} element
 * @returns {boolean}
 */
export function isFrameOwner(element) {
  return element instanceof HTMLIFrameElement || element.localName === 'frame';
}

/**
 * @param {Point} given
 * @param {boolean} onScreen whether it is a point of the screen, not of a frame's viewport
 * @returns {{id: number, inside?: Point}}
 */
export function elementAt(given, onScreen) {
  const screen = screenBox();
  const point = onScreen ? { x: given.x + screen.left, y: given.y + screen.top } : given;
  const hit = hitAt(point) ?? (onScreen ? null : document.documentElement);
  if (!hit) {
    throw new Failure('not_found', `[${given.x}, ${given.y}] is outside the viewport of ${Math.round(screen.width)}×${Math.round(screen.height)}`,
      'Points are CSS pixels from its top left corner. Scroll first, or name the element.');
  }
  if (!isFrameOwner(hit)) return { id: idOf(hit) };
  const { x, y } = frameMatrix(hit).inverse().transformPoint(point);
  return { id: idOf(hit), inside: { x, y } };
}
