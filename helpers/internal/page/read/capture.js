// Measures the page and its elements for screenshots.

import { attachedElement, Failure, refMark } from '../dom/core.js';
import { boxesOf, frameMatrix, operableElement, visualViewportBox } from '../dom/geometry.js';
import { intersection } from '../dom/visible.js';

/** @import { Area } from '../dom/visible.js' */

export function viewportInfo() {
  const { left, top, width, height } = visualViewportBox();
  // Unless the page is zoomed, the viewport includes its scroll bars.
  const [across, down] = (visualViewport?.scale ?? 1) === 1 ? [innerWidth, innerHeight] : [width, height];
  const root = document.scrollingElement;
  const [pageWidth, pageHeight] = [root?.scrollWidth ?? across, root?.scrollHeight ?? down];
  // A right-to-left page starts at its right edge, and scrolls to the negative side.
  const backwards = scrollX < 0 || getComputedStyle(document.body ?? document.documentElement).direction === 'rtl';
  const origin = { x: scrollX + (backwards ? Math.max(0, pageWidth - (root?.clientWidth ?? across)) : 0), y: scrollY };
  return {
    shown: { left: origin.x + left, top: origin.y + top, right: origin.x + left + across, bottom: origin.y + top + down },
    whole: { left: 0, top: 0, right: pageWidth, bottom: pageHeight },
    origin,
    pixelRatio: devicePixelRatio,
  };
}

/** @param {number} id */
export async function scrollForScreenshot(id) {
  const element = operableElement(attachedElement(id));
  element.scrollIntoView({ block: 'nearest', inline: 'nearest', behavior: 'instant' });
  // Ancestor frames in other processes scroll a little later.
  if (window !== window.top) await new Promise((resolve) => setTimeout(resolve, 100));
  const boxes = boxesOf(element);
  if (boxes.length === 0) throw new Failure('not_found', `${refMark(element)} is hidden`, 'Open the menu or section that contains it first.');
  return areaAround(boxes.flatMap((box) => [{ x: box.left, y: box.top }, { x: box.right, y: box.bottom }]));
}

/**
 * Converts areas in a child frame to this document's coordinates.
 * @param {number} id the iframe
 * @param {Area[]} areas
 */
export function areasInParent(id, areas = []) {
  const owner = attachedElement(id);
  const matrix = frameMatrix(owner);
  return areas.map((area) => intersection(transformedArea(area, matrix), owner.getBoundingClientRect()));
}

/**
 * @param {Area} area
 * @param {DOMMatrix} matrix
 * @returns {Area}
 */
export function transformedArea({ left, top, right, bottom }, matrix) {
  return areaAround([left, right].flatMap((x) => [top, bottom].map((y) => matrix.transformPoint({ x, y }))));
}

/**
 * @param {{x: number, y: number}[]} points
 * @returns {Area}
 */
function areaAround(points) {
  const [xs, ys] = [points.map(({ x }) => x), points.map(({ y }) => y)];
  return { left: Math.min(...xs), top: Math.min(...ys), right: Math.max(...xs), bottom: Math.max(...ys) };
}
