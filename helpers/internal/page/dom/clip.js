// Works out the area in which an element can be visible, from positioning, overflow and clipping.

import { wheelListeners } from './inspector.js';
import { measurements, MIN_TEXT_PX, overlaps, viewOf, viewportArea } from './visible.js';

/** @import { Area, View } from './visible.js' */

const EVERYWHERE = { left: -Infinity, top: -Infinity, right: Infinity, bottom: Infinity };
const FAR_AWAY_PX = 4000;

/**
 * Returns the area that scrolling the document can bring into view.
 * @returns {Area}
 */
export function documentArea() {
  let { overflowX } = getComputedStyle(document.documentElement);
  const body = getComputedStyle(document.body ?? document.documentElement);
  if (overflowX === 'visible') overflowX = body.overflowX;
  const top = -scrollY;
  if (overflowX === 'hidden' || overflowX === 'clip') return { left: 0, top, right: innerWidth, bottom: Infinity };
  const width = Math.max(innerWidth, document.scrollingElement?.scrollWidth ?? 0);
  const backwards = body.direction === 'rtl' || body.writingMode === 'vertical-rl';
  const left = (backwards ? innerWidth - width : 0) - scrollX;
  return { left, top, right: left + width, bottom: Infinity };
}

/**
 * A positioned box is not clipped by the ancestors between it and its containing block.
 * @param {View} view
 */
export function applyPosition(view) {
  const { element, style } = view;
  const { position } = style;
  if (position !== 'absolute' && position !== 'fixed') return;
  const onTop = element.matches(':modal, :popover-open');
  if (onTop) view.opacity = 1;
  let holder = onTop ? null : view.parent;
  while (holder && !isContainingBlock(holder.style, position)) holder = holder.parent;
  if (holder) view.bounds = holder.inside;
  else if (position === 'fixed') view.bounds = measurements().screen ?? viewportArea();
  else view.bounds = viewOf(document.documentElement).bounds;
  view.inside = view.bounds;

  const box = element.getBoundingClientRect();
  if (position === 'absolute') view.positionedBox = box;
  // Such a box widens the page, but no user scrolls that far to find it.
  const edge = Math.max(innerWidth, holder?.element.getBoundingClientRect().right ?? 0);
  if (!holder?.scrolls && box.left > edge + FAR_AWAY_PX) view.gone = true;
  const clip = /^rect\((.*)\)$/.exec(style.getPropertyValue('clip'))?.[1]?.split(',').map(parseFloat);
  if (clip) {
    const [top = 0, right = 0, bottom = 0, left = 0] = clip;
    if (right - left <= 1 || bottom - top <= 1) view.gone = true;
  }
}

/**
 * @param {CSSStyleDeclaration} style
 * @param {string} position
 * @returns {boolean}
 */
export function isContainingBlock(style, position) {
  if (position === 'absolute' && style.position !== 'static') return true;
  return style.transform !== 'none' || style.filter !== 'none' || /paint|layout|strict|content/.test(style.contain);
}

/** @param {View} view */
export function applyClips(view) {
  const { element, style } = view;
  const { clipPath } = style;
  if (clipPath !== 'none' && clipsAll(clipPath, element.getBoundingClientRect())) view.gone = true;
  if (view.display === 'inline') return;
  const { contentVisibility } = style;
  view.skipsContent = contentVisibility === 'hidden';
  // Content that is laid out on demand has no real position yet.
  if (contentVisibility === 'auto' && !measurements().screen) {
    // Measuring a child lays the content out; measuring text alone doesn't.
    for (const child of element.children) child.getBoundingClientRect();
    if (overlaps(element.getBoundingClientRect(), view.bounds, 0)) view.inside = EVERYWHERE;
    return;
  }
  if (style.overflow === 'visible' || givesOverflowToViewport(element)) return;
  const { overflowX: across, overflowY: down } = style;

  const box = element.getBoundingClientRect();
  const byWheel = wheelListeners.has(element);
  const scrollsAcross = /auto|scroll/.test(across) && element.scrollWidth > element.clientWidth + 1;
  const scrollsDown = (byWheel || /auto|scroll/.test(down)) && element.scrollHeight > element.clientHeight + 1;
  const inside = { ...view.bounds };
  if (across !== 'visible') {
    inside.left = Math.max(inside.left, box.left);
    inside.right = Math.min(inside.right, box.right);
  }
  if (down !== 'visible') {
    inside.top = Math.max(inside.top, box.top);
    inside.bottom = Math.min(inside.bottom, box.bottom);
  }
  view.inside = inside;
  view.scrolls = (scrollsAcross || scrollsDown) && overlaps(inside, inside, MIN_TEXT_PX);
  if (!view.scrolls || measurements().screen) return;
  if (scrollsAcross) {
    const hidden = element.scrollWidth - element.clientWidth;
    const backwards = style.direction === 'rtl' || style.flexDirection === 'row-reverse';
    inside.left = box.left - element.scrollLeft - (backwards ? hidden : 0);
    inside.right = inside.left + box.width + hidden;
  }
  if (scrollsDown) {
    inside.top = style.flexDirection === 'column-reverse' ? -Infinity : box.top - element.scrollTop;
    inside.bottom = Infinity;
  }
}

/**
 * @param {Element} element
 * @returns {boolean}
 */
function givesOverflowToViewport(element) {
  const root = document.documentElement;
  return element === root || (element === document.body && getComputedStyle(root).overflow === 'visible');
}

/**
 * Reports whether a computed clip-path hides the whole box.
 * @param {string} clipPath
 * @param {DOMRect} box
 * @returns {boolean}
 */
function clipsAll(clipPath, box) {
  const [, shape, list = ''] = /^(\w+)\((.*?)(?: round .*| at .*)?\)[ a-z-]*$/.exec(clipPath) ?? [];
  /** @type {(length: string, whole: number) => number} */
  const pixels = (length, whole) => parseFloat(length) * (length.endsWith('%') ? whole / 100 : 1);
  const lengths = list.split(/,? /);
  if (shape === 'circle' || shape === 'ellipse') return lengths.some((radius) => pixels(radius, box.width) <= 1);
  if (shape === 'inset') {
    const [top = '0', right = top, bottom = top, left = right] = lengths;
    const width = box.width - pixels(left, box.width) - pixels(right, box.width);
    return width <= 1 || box.height - pixels(top, box.height) - pixels(bottom, box.height) <= 1;
  }
  if (shape !== 'polygon') return false;
  return [box.width, box.height].some((whole, axis) => {
    const places = lengths.filter((_, i) => i % 2 === axis).map((length) => pixels(length, whole));
    return Math.max(...places) - Math.min(...places) <= 1;
  });
}
