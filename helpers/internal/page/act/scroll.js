// Scrolls elements and the page, and watches the effect of the mouse wheel.

import { activeModal } from '../dom/aria.js';
import { attachedElement, flatContains, idOf, parentOf, selectAll } from '../dom/core.js';
import { hitAt, isLaidOut, visualViewportBox } from '../dom/geometry.js';
import { wheelListeners } from '../dom/inspector.js';
import { nextFrame, waitForFrames } from './hit-point.js';

/** @import { Point } from '../dom/geometry.js' */

/** How long a list may take to draw its rows after it has scrolled. */
const REDRAW_TIMEOUT_MS = 300;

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
 * Returns an element and those inside it that fill most of it, outermost first. A widget often wraps its scroll
 * container.
 * @param {Element} element
 * @returns {Element[]}
 */
function selfAndFillers(element) {
  const area = element.clientWidth * element.clientHeight;
  if (element === document.body || element === document.documentElement || area === 0) return [element];
  return [element, ...selectAll('*', element).filter((inner) => inner.clientWidth * inner.clientHeight > area / 2)];
}

/**
 * @param {Element} element
 * @param {boolean} across
 * @returns {Element} the box that scrolls the element, or its content, on that axis
 */
function scrollerFor(element, across) {
  /** @type {(box: Element) => boolean} */
  const scrolls = (box) => canScroll(box) && (across ? box.scrollWidth > box.clientWidth + 1 : box.scrollHeight > box.clientHeight + 1);
  if (scrolls(element)) return element;
  const outer = scrollersOf(element);
  return selfAndFillers(element).find(scrolls) ?? outer.find(scrolls) ?? outer[0];
}

/**
 * @param {Element} element
 * @returns {boolean} whether it hides what overflows it, and has no scrolling of the browser's own
 */
function clips(element) {
  return element !== document.body && element !== document.documentElement && /hidden|clip/.test(getComputedStyle(element).overflowY);
}

/**
 * @param {number} id
 * @returns {boolean} whether the browser scrolls the element or a box that fills it
 */
export function scrollsItself(id) {
  const element = attachedElement(id);
  return canScroll(element) || selfAndFillers(element).some(canScroll);
}

/**
 * Finds a box that scrolls its content by handling the wheel itself. Go must have registered the listeners.
 * @param {number} id
 * @returns {number} the id of such a box at, in or around the element, or 0
 */
export function findWheelBox(id) {
  const element = attachedElement(id);
  const boxes = selfAndFillers(element);
  for (let outer = parentOf(element); outer && !canScroll(outer); outer = parentOf(outer)) boxes.push(outer);
  // A framework's root listens to the wheel too, but it is as large as the page.
  const box = boxes.find((one) => wheelListeners.has(one) && clips(one) && (one === element || one.clientHeight < innerHeight));
  return box ? idOf(box) : 0;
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
 * @returns {{effect: string, x: number, y: number, viewportHeight: number, scrollHeight: number, atBottom: boolean}} Go's scrollState
 */
function scrollStateOf(box, moved) {
  // Such a box starts at its bottom, and has negative positions above that.
  const { display, flexDirection } = getComputedStyle(box);
  const isReversed = box !== document.scrollingElement && display.endsWith('flex') && flexDirection === 'column-reverse';
  return {
    effect: moved ? 'committed' : 'none',
    x: box.scrollLeft,
    y: box.scrollTop,
    viewportHeight: box.clientHeight,
    scrollHeight: box.scrollHeight,
    atBottom: box.scrollTop >= (isReversed ? 0 : box.scrollHeight - box.clientHeight) - 2,
  };
}

/**
 * Returns the innermost element of a box at a point, even if that is covered or off the screen.
 * @param {Element} box
 * @param {Point} point
 * @returns {Element}
 */
function innermostAt(box, point) {
  const hit = hitAt(point);
  if (hit && flatContains(box, hit)) return hit;
  const inner = [...box.children].find((child) => {
    const { left, top, right, bottom } = child.getBoundingClientRect();
    return left <= point.x && point.x < right && top <= point.y && point.y < bottom;
  });
  return inner ? innermostAt(inner, point) : box;
}

/**
 * Measures the empty space at the bottom of a box that a virtual list keeps for rows that it hasn't drawn.
 * @param {Element} box
 * @returns {number} its share of the box's height
 */
function undrawnShare(box) {
  const isPage = box === document.scrollingElement;
  const { left, top, width } = isPage ? visualViewportBox() : box.getBoundingClientRect();
  const height = isPage ? visualViewportBox().height : box.clientHeight;
  // The second point is for a bar that sticks to the bottom.
  return Math.max(...[top + box.clientTop + height - 2, top + height * 0.75].map((y) => {
    const hit = innermostAt(box, { x: left + width / 2, y });
    if (!hit.matches('div, ul, ol, tbody, tr, td')) return 0;
    if ([...hit.childNodes].some((child) => child instanceof Text && child.data.trim())) return 0;
    const rows = [...hit.children].filter((child) => !child.matches('div:empty')).map((child) => child.getBoundingClientRect()).sort((a, b) => b.bottom - a.bottom);
    // A spacer after the rows shrinks as the end of the list gets near.
    const isSpacer = !hit.firstElementChild && hit.matches('[style*=height]:last-child, tr[style*=height]:last-child > td');
    if (hit.scrollHeight < height * 2 && !isSpacer) return 0;
    if (rows.length === 0) return 1;
    const spacing = rows.length > 1 ? Math.max(0, rows[0].top - rows[1].bottom) : 0;
    return Math.max(0, y - rows[0].bottom - spacing) / height;
  }));
}

/**
 * Waits, for a short time at most, until a condition is true.
 * @param {() => boolean} isDrawn
 */
export async function awaitRedraw(isDrawn) {
  for (const end = performance.now() + REDRAW_TIMEOUT_MS; !isDrawn() && performance.now() < end;) await nextFrame();
}

/**
 * @param {number} id what to scroll, or 0
 * @param {number} left
 * @param {number} top
 * @param {boolean} awaitRows whether to wait for a virtual list that draws its rows late
 * @param {boolean} byWheel whether it is a box from findWheelBox, which is only measured
 * @returns {Promise<object>}
 */
export async function scrollElementBy(id, left, top, awaitRows, byWheel) {
  if (byWheel) return { ...scrollStateOf(attachedElement(id), false), atBottom: false };
  const box = id ? scrollerFor(attachedElement(id), left !== 0 && top === 0) : mainScroller();
  const before = scrollPositionOf(box);
  const oldText = awaitRows && box.textContent;
  box.scrollBy({ left, top, behavior: 'instant' });
  const moved = scrollPositionOf(box) !== before;
  // The page gets the scroll event at the next frame, and its observers run just after.
  if (moved) await waitForFrames(2);
  // A list may leave a strip empty even after it has drawn new rows.
  if (moved && awaitRows) await awaitRedraw(() => undrawnShare(box) <= (box.textContent === oldText ? 0 : 0.25));
  return scrollStateOf(box, moved);
}

/**
 * What the wheel may move.
 * @typedef {object} WheelWatch
 * @property {Element[]} boxes those that the browser or a script can scroll, innermost first
 * @property {string[]} places their positions before the wheel turned
 * @property {Element} scroller the innermost box that the browser scrolls
 * @property {Element | null} clipper a box inside that one, whose content a script may move or redraw
 * @property {() => boolean} contentChanged
 * @property {WheelEvent} [event]
 */

/** @type {WheelWatch} */
let wheelWatch;

/** @param {WheelEvent} event */
function recordWheel(event) {
  wheelWatch.event = event;
}

/**
 * @param {number} id the element under the wheel, or 0
 * @returns {Point} the centre of the viewport
 */
export function watchWheel(id) {
  const named = id ? attachedElement(id) : null;
  const { left, top, width, height } = named?.getBoundingClientRect() ?? new DOMRect();
  const centre = { x: left + width / 2, y: top + height / 2 };
  const hit = named && hitAt(centre);
  // The wheel turns over the content of a box, which may have its own scroll container.
  const under = named && hit && selfAndFillers(named).slice(1).some((inner) => flatContains(inner, hit)) ? hit : named;
  const scrollers = scrollersOf(under);
  const clippers = [];
  for (let outer = under; outer && outer !== scrollers[0]; outer = parentOf(outer)) if (clips(outer)) clippers.push(outer);
  const clipper = clippers.at(-1) ?? null;
  const content = () => `${hitAt(centre)?.getBoundingClientRect().top} ${(clipper ?? under)?.textContent}`;
  const before = content();
  const boxes = [...clippers, ...scrollers];
  wheelWatch = { boxes, places: boxes.map(scrollPositionOf), scroller: scrollers[0], clipper, contentChanged: () => content() !== before };
  addEventListener('wheel', recordWheel, { capture: true, passive: true, once: true });
  return { x: visualViewportBox().width / 2, y: visualViewportBox().height / 2 };
}

/** @returns {Promise<object>} Go's scrollState */
export async function afterWheel() {
  const { boxes, places, scroller, clipper, contentChanged } = wheelWatch;
  let now = '';
  for (let still = 0, frames = 0; still < 3 && frames < 60; frames++) {
    await nextFrame();
    const before = now;
    now = boxes.map(scrollPositionOf).join();
    still = now === before ? still + 1 : 0;
  }
  removeEventListener('wheel', recordWheel, true);
  const { event } = wheelWatch;
  const handled = Boolean(event?.defaultPrevented);
  const movedBox = () => boxes.find((box, i) => scrollPositionOf(box) !== places[i]);
  if (handled) await awaitRedraw(() => Boolean(movedBox()) || contentChanged());
  const moved = movedBox();
  if (moved) return scrollStateOf(moved, true);
  const changed = (handled || clipper !== null) && contentChanged();
  if (!handled && !changed) return scrollStateOf(scroller, false);
  // A script took the wheel, and has no position to read. It is at the bottom if turning down shows nothing new, which
  // can't be told of a canvas.
  const state = scrollStateOf(clipper ?? scroller, true);
  const isReadable = Boolean(clipper?.textContent?.trim()) && !clipper?.querySelector('canvas');
  return { ...state, atBottom: !changed && isReadable && (event?.deltaY ?? 0) > 0 };
}
