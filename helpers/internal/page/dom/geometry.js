// Element positions and hit testing.

import { attachedElement, Failure, idOf, parentOf, shadowOf } from './core.js';
import { editorOf } from './editor.js';
import { labelsOf } from './name.js';
import { flatChildren, isBoxReachable, viewOf } from './visible.js';

/** @typedef {{x: number, y: number}} Point */

/**
 * Returns the boxes that an element occupies. A wrapped link has one for each line.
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
    // A horizontal or vertical line has no area apart from its stroke.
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
 * Reports whether an element is rendered, even if it is transparent or scrolled out of view.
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
  return isLaidOut(operableElement(attachedElement(id)));
}

/**
 * Returns what a user operates in place of a hidden input: the label of a checkbox, radio button or file input, or the
 * box of an editor. It returns any other element unchanged.
 * @param {Element} element
 * @returns {Element}
 */
export function operableElement(element) {
  if (!(element instanceof HTMLInputElement)) return (!(element instanceof HTMLElement && element.isContentEditable) && editorOf(element)?.root) || element;
  if (!/^(checkbox|radio|file)$/.test(element.type)) return element;
  const box = element.getBoundingClientRect();
  if (isLaidOut(element) && box.width > 2 && box.height > 2 && isBoxReachable(viewOf(element))) return element;
  return labelsOf(element).find(isLaidOut) ?? element;
}

/**
 * Returns the topmost element at a point, looking inside shadow roots.
 * @param {Point} point
 * @returns {Element | null}
 */
export function hitAt({ x, y }) {
  let hit = document.elementFromPoint(x, y);
  for (let root = hit && shadowOf(hit); hit && root; root = shadowOf(hit)) {
    // For slotted text, only elementsFromPoint returns the element that renders it.
    const inner = [root.elementFromPoint(x, y), ...root.elementsFromPoint(x, y)].find((element) => element?.getRootNode() === root);
    if (!inner) break;
    hit = inner;
  }
  return hit;
}

/**
 * Returns the visual viewport, in the coordinates of the layout viewport.
 * @returns {DOMRect}
 */
export function visualViewportBox() {
  const view = window === top ? visualViewport : null;
  return view ? new DOMRect(view.offsetLeft, view.offsetTop, view.width, view.height) : new DOMRect(0, 0, innerWidth, innerHeight);
}

/**
 * Returns the scale and rotation that an element gets from its own styles and its ancestors'.
 * @param {Element} element
 * @returns {DOMMatrix}
 */
function linearTransformOf(element) {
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
 * Returns the matrix that maps a point in a frame's viewport to this document's viewport.
 * @param {Element} owner the iframe
 * @returns {DOMMatrix}
 */
export function frameMatrix(owner) {
  const { offsetWidth: width, offsetHeight: height } = /** @type {HTMLElement} */ (owner);
  const distortion = linearTransformOf(owner);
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
 * @returns {boolean} whether it shows another document
 */
export function isFrameOwner(element) {
  if (element instanceof HTMLObjectElement) return element.contentWindow !== null;
  // An embed element has no contentWindow. Chromium also goes by the type, or else by the extension.
  if (element instanceof HTMLEmbedElement) {
    if (element.type) return element.src !== '' && /^text\/|xml$/.test(element.type);
    return /^https?:/.test(element.src) && !/\.(a?png|jpe?g|gif|webp|avif|bmp|ico|pdf|swf)([?#]|$)/i.test(element.src);
  }
  return element instanceof HTMLIFrameElement || element.localName === 'frame';
}

/**
 * @param {Point} given
 * @param {boolean} onScreen whether the point is relative to the visual viewport, and not to a frame's
 * @returns {{id: number, inside?: Point}}
 */
export function elementAt(given, onScreen) {
  const screen = visualViewportBox();
  const point = onScreen ? { x: given.x + screen.left, y: given.y + screen.top } : given;
  const hit = hitAt(point) ?? (onScreen ? null : document.documentElement);
  if (!hit) {
    throw new Failure('not_found', `[${given.x}, ${given.y}] is outside the viewport of ${Math.round(screen.width)}×${Math.round(screen.height)}`,
      'Points are CSS pixels from its top left corner. Scroll first, or target the element.');
  }
  if (!isFrameOwner(hit)) return { id: idOf(hit) };
  const { x, y } = frameMatrix(hit).inverse().transformPoint(point);
  return { id: idOf(hit), inside: { x, y } };
}
