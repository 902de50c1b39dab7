// Scrolls elements and the page, and watches the effect of the mouse wheel.

import { activeModal } from '../dom/aria.js';
import { attachedElement, parentOf, selectAll } from '../dom/core.js';
import { isLaidOut, visualViewportBox } from '../dom/geometry.js';
import { nextFrame, waitForFrames } from './hit-point.js';

/** @import { Point } from '../dom/geometry.js' */

/**
 * @param {Element} element
 * @returns {boolean}
 */
function canScroll(element) {
  const overflows = element.scrollHeight > element.clientHeight + 1 || element.scrollWidth > element.clientWidth + 1;
  return overflows && (element === document.scrollingElement || /auto|scroll/.test(getComputedStyle(element).overflow));
}

/**
 * Returns the scroll containers of an element, innermost first and ending with the page.
 * @param {Element | null} element
 * @returns {Element[]}
 */
function scrollersOf(element) {
  const page = document.scrollingElement ?? document.documentElement;
  const boxes = [];
  for (let outer = element; outer && outer !== page; outer = parentOf(outer)) if (canScroll(outer)) boxes.push(outer);
  return [...boxes, page];
}

/**
 * Returns the page if it scrolls, or else its largest scroll container, as in an app with a fixed layout.
 * @returns {Element}
 */
function mainScroller() {
  const [page] = scrollersOf(null);
  const modal = activeModal();
  if (!modal && page.scrollHeight > page.clientHeight + 1) return page;
  /** @type {(box: Element) => number} */
  const area = (box) => box.clientWidth * box.clientHeight;
  const boxes = [...(modal ? scrollersOf(modal).slice(0, -1) : []), ...selectAll('*', modal ?? document)]
    .filter((box) => box.scrollHeight > box.clientHeight + 1 && canScroll(box) && isLaidOut(box));
  return boxes.reduce((largest, box) => (area(box) > area(largest) ? box : largest), boxes[0] ?? page);
}

/**
 * @param {Element} box
 * @returns {string}
 */
function scrollPositionOf(box) {
  return `${box.scrollLeft} ${box.scrollTop}`;
}

/**
 * @param {Element} box
 * @param {boolean} moved
 * @returns {object} Go's scrollState
 */
function scrollStateOf(box, moved) {
  return {
    effect: moved ? 'committed' : 'none',
    x: box.scrollLeft,
    y: box.scrollTop,
    viewportHeight: box.clientHeight,
    scrollHeight: box.scrollHeight,
    atBottom: box.scrollTop + box.clientHeight >= box.scrollHeight - 2,
  };
}

/**
 * @param {number} id what to scroll, or 0
 * @param {number} left
 * @param {number} top
 * @returns {Promise<object>}
 */
export async function scrollElementBy(id, left, top) {
  const box = id ? scrollersOf(attachedElement(id))[0] : mainScroller();
  const before = scrollPositionOf(box);
  box.scrollBy({ left, top, behavior: 'instant' });
  const moved = scrollPositionOf(box) !== before;
  // The page gets the scroll event at the next frame, and its observers run just after.
  if (moved) await waitForFrames(2);
  return scrollStateOf(box, moved);
}

/** @type {{boxes: Element[], places: string[], event: Event | null}} */
let wheelWatch = { boxes: [], places: [], event: null };

/** @param {Event} event */
function recordWheel(event) {
  wheelWatch.event = event;
}

/**
 * @param {number} id the element under the wheel, or 0
 * @returns {Point} the centre of the viewport
 */
export function watchWheel(id) {
  const boxes = scrollersOf(id ? attachedElement(id) : null);
  wheelWatch = { boxes, places: boxes.map(scrollPositionOf), event: null };
  addEventListener('wheel', recordWheel, { capture: true, passive: true, once: true });
  return { x: visualViewportBox().width / 2, y: visualViewportBox().height / 2 };
}

/** @returns {Promise<object>} */
export async function afterWheel() {
  const { boxes, places } = wheelWatch;
  let now = '';
  for (let still = 0, frames = 0; still < 3 && frames < 60; frames++) {
    await nextFrame();
    const before = now;
    now = boxes.map(scrollPositionOf).join();
    still = now === before ? still + 1 : 0;
  }
  removeEventListener('wheel', recordWheel, true);
  const moved = boxes.find((box, i) => scrollPositionOf(box) !== places[i]);
  return scrollStateOf(moved ?? boxes[0], !!moved || !!wheelWatch.event?.defaultPrevented);
}
