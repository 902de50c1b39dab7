// Making an element ready for the pointer: enabled, still, in view and on top.

import { activeModal, CONTROL_ROLES, controlOf, roleOf } from '../dom/aria.js';
import { elementOf, Failure, holds, idOf, liveElement, parentOf, refMark } from '../dom/core.js';
import { described } from '../dom/describe.js';
import { boxesOf, frameMatrix, hitAt, isFrameOwner, isLaidOut, screenBox, standIn } from '../dom/geometry.js';
import { labelsOf, nameOf } from '../dom/name.js';
import { shortened, visibleText } from '../dom/text.js';
import { stakesOf } from '../secure/risk.js';
import { guardClick } from './guard.js';

/** @import { Point } from '../dom/geometry.js' */

/** @typedef {{wait: string, message?: string, hint?: string}} Wait Why it isn't ready, as an error code or 'moving'. */
/** @typedef {{role: string, name: string, stakes: object}} Control */

const NOT_GEOMETRY = /^(offset|computedOffset|easing|composite|opacity|visibility|fill|stroke|outline.*|background.*|.*([cC]olor|Shadow|[fF]ilter|Radius))$/;

/**
 * @param {string} code
 * @param {string} message
 * @param {string} hint
 * @returns {Wait}
 */
export function waitBecause(code, message, hint) {
  return { wait: code, message, hint };
}

/**
 * @param {Element} element
 * @returns {Control} what the audit log and an ask call it
 */
export function controlInfo(element) {
  const control = controlOf(element);
  const role = roleOf(control);
  // An editor's text is what was typed, not its name.
  const typedIn = control instanceof HTMLElement && control.isContentEditable;
  return { role: role || control.localName, name: shortened(nameOf(control) || (typedIn ? '' : visibleText(control)), 80), stakes: stakesOf(control) };
}

/**
 * @param {Element} element
 * @returns {boolean}
 */
export function isDisabled(element) {
  if (controlOf(element).matches(':disabled')) return true;
  for (let outer = /** @type {Element | null} */ (element); outer; outer = parentOf(outer)) {
    const claim = outer.getAttribute('aria-disabled');
    if (claim) return claim === 'true';
    if (outer.hasAttribute('disabled') && (outer.localName.includes('-') || outer.localName === 'button')) return true;
  }
  return false;
}

/**
 * @param {Element} element
 * @returns {Wait}
 */
export function waitUntilEnabled(element) {
  return waitBecause('disabled', `${described(controlOf(element))} is disabled`, 'The page wants something else first, such as a required field. See snapshotText().');
}

/**
 * @param {Element} element
 * @returns {Wait}
 */
export function waitUntilShown(element) {
  if (element instanceof HTMLOptionElement) throw new Failure('bad_argument', `${described(element)} is in a native list`, 'Use selectOption(list, label).');
  return waitBecause('not_found', `${described(element)} is hidden`, howToShow(element));
}

/**
 * @param {Element} element one that is hidden
 * @returns {string} a hint
 */
function howToShow(element) {
  const list = element.closest('option')?.closest('select');
  if (list) return `It is an option: use selectOption('${refMark(list)}', label).`;
  const summary = element.closest('details:not([open])')?.querySelector('summary');
  if (summary && isLaidOut(summary)) return `Click ${described(summary)} first.`;
  return 'Open or hover the menu, row or section that holds it first; snapshotText() shows what is visible.';
}

/**
 * @param {number} id
 * @returns {string}
 */
export function hiddenElementHint(id) {
  return howToShow(liveElement(id));
}

/**
 * Resolves at the next frame, or soon where frames aren't drawn.
 * @returns {Promise<void>}
 */
export function nextFrame() {
  return new Promise((resolve) => {
    requestAnimationFrame(() => resolve());
    setTimeout(resolve, 100);
  });
}

/**
 * @param {number} count
 * @returns {Promise<void>}
 */
export async function waitForFrames(count) {
  for (let i = 0; i < count; i++) await nextFrame();
}

/**
 * Whether an element is on its way somewhere. It costs a frame only where there is a sign of motion.
 * @param {Element} element
 * @param {boolean} suspect whether an earlier try missed it
 * @returns {Promise<boolean>}
 */
async function isMoving(element, suspect) {
  const arriving = [];
  for (let outer = /** @type {Element | null} */ (element); outer; outer = parentOf(outer)) {
    // A script moves things by their inline style.
    suspect ||= /(^|[;\s])(transform|translate|left|top|right|bottom|margin-(left|top))\s*:/.test(outer.getAttribute('style') ?? '') && !placed.has(outer);
    for (const animation of outer.getAnimations()) {
      const effect = /** @type {KeyframeEffect} */ (animation.effect);
      const moves = effect.getKeyframes().some((frame) => Object.keys(frame).some((property) => !NOT_GEOMETRY.test(property)));
      const ends = Number.isFinite(effect.getComputedTiming().endTime);
      if (moves && ends && animation.playState === 'running') arriving.push(animation.finished.catch(() => null));
    }
  }
  if (arriving.length > 0) {
    await Promise.race([Promise.all(arriving), new Promise((resolve) => setTimeout(resolve, 200))]);
    return true;
  }
  if (!suspect) return false;
  const place = () => JSON.stringify(element.getBoundingClientRect());
  const before = place();
  await nextFrame();
  await nextFrame();
  if (place() !== before) return true;
  for (let outer = /** @type {Element | null} */ (element); outer; outer = parentOf(outer)) placed.mark(outer);
  return false;
}

/** The elements that were seen to stand still with the inline style that they have now. */
const placed = {
  /** @type {WeakMap<Element, string | null>} */
  styles: new WeakMap(),
  /** @param {Element} element */
  mark(element) {
    this.styles.set(element, element.getAttribute('style'));
  },
  /** @param {Element} element */
  has(element) {
    return this.styles.get(element) === element.getAttribute('style');
  },
};

/**
 * Whether a pointer that hits hit operates element.
 * @param {Element} element
 * @param {Element | null} hit
 * @returns {boolean}
 */
export function reaches(element, hit) {
  if (!hit) return false;
  if (holds(element, hit)) return true;
  // A link in a label is not the label.
  if (labelsOf(element).some((label) => holds(label, hit)) && controlOf(hit) === element) return true;
  return (element instanceof HTMLLabelElement && hit === element.control) || isPictureOf(element, hit);
}

/**
 * Whether hit is what a page draws over a transparent checkbox or radio button, in its place.
 * @param {Element} box
 * @param {Element} hit
 * @returns {boolean}
 */
function isPictureOf(box, hit) {
  if (!box.matches('input:is([type=checkbox], [type=radio])') || getComputedStyle(box).opacity !== '0') return false;
  const { width, height } = hit.getBoundingClientRect();
  return Math.max(width, height) <= 64 && !!box.parentElement?.contains(hit) && !CONTROL_ROLES.has(roleOf(controlOf(hit)));
}

/**
 * The points of an element that are on the screen, the likeliest first.
 * @param {Element} element
 * @returns {Point[]}
 */
export function pointsOn(element) {
  const screen = screenBox();
  const parts = boxesOf(element).slice(0, 8).flatMap((box) => {
    const [left, top] = [Math.max(box.left, screen.left), Math.max(box.top, screen.top)];
    const [width, height] = [Math.min(box.right, screen.right) - left, Math.min(box.bottom, screen.bottom) - top];
    return width >= 1 && height >= 1 ? [{ left, top, width, height }] : [];
  });
  const spots = [[0.5, 0.5], [0.25, 0.5], [0.75, 0.5], [0.5, 0.2], [0.5, 0.8], [0.08, 0.15], [0.92, 0.15], [0.08, 0.85], [0.92, 0.85], [0.5, 0.03], [0.5, 0.97]];
  const inBoxes = spots.flatMap(([x, y]) => parts.map((part) => ({ x: part.left + part.width * x, y: part.top + part.height * y })));
  return element instanceof SVGGeometryElement ? [...inBoxes, ...pointsAlong(element)] : inBoxes;
}

/**
 * @param {SVGGeometryElement} shape
 * @returns {Point[]} points of its outline, which is all there is of a ring or a curve
 */
function pointsAlong(shape) {
  const [length, toScreen] = [shape.getTotalLength(), shape.getScreenCTM()];
  if (!length || !toScreen) return [];
  return [0.5, 0.3, 0.7, 0.1, 0.9].map((share) => shape.getPointAtLength(length * share).matrixTransform(toScreen)).map(({ x, y }) => ({ x, y }));
}

/**
 * Scrolls an element, or a point of it, to one place of the screen after another, until look finds something.
 * @template T
 * @param {Element} element
 * @param {() => Point} spot where the part that matters is now
 * @param {() => T | null} look
 * @returns {{found: T | null, scrolled: boolean}}
 */
export function scrollUntil(element, spot, look) {
  let found = look();
  if (found) return { found, scrolled: false };
  for (const block of /** @type {const} */ (['center', 'end', 'start'])) {
    element.scrollIntoView({ block, inline: block, behavior: 'instant' });
    if ((found = look())) return { found, scrolled: true };
  }
  // Between bars at both edges, or for a point of something larger than the screen.
  for (const share of [0.5, 0.75, 0.25, 0.87, 0.62, 0.38, 0.12]) {
    for (let outer = parentOf(element); outer; outer = parentOf(outer)) {
      const isPage = outer === document.documentElement;
      if (!isPage && !/auto|scroll/.test(getComputedStyle(outer).overflow)) continue;
      const frame = isPage ? screenBox() : outer.getBoundingClientRect();
      const { x, y } = spot();
      const left = x < frame.left || x >= frame.right ? x - frame.left - frame.width / 2 : 0;
      (isPage ? window : outer).scrollBy({ left, top: y - frame.top - frame.height * share, behavior: 'instant' });
    }
    if ((found = look())) return { found, scrolled: true };
  }
  element.scrollIntoView({ block: 'center', inline: 'nearest', behavior: 'instant' });
  return { found: null, scrolled: true };
}

/**
 * @param {Element} element
 * @returns {Point}
 */
export function centreOf(element) {
  const box = boxesOf(element)[0] ?? element.getBoundingClientRect();
  return { x: box.left + box.width / 2, y: box.top + box.height / 2 };
}

/**
 * @param {Element} element
 * @param {Point} point
 * @returns {boolean} whether a box around it cuts that point off
 */
function isClippedAt(element, { x, y }) {
  for (let inner = element, outer = parentOf(inner); outer && outer !== document.body; inner = outer, outer = parentOf(outer)) {
    if (/fixed|absolute/.test(getComputedStyle(inner).position)) return false;
    const box = outer.getBoundingClientRect();
    if (getComputedStyle(outer).overflow !== 'visible' && (x < box.left || x > box.right || y < box.top || y > box.bottom)) return true;
  }
  return false;
}

/**
 * Names what keeps the pointer from an element.
 * @param {Element} element
 * @param {Point | undefined} point
 * @returns {Wait}
 */
export function waitUntilUncovered(element, point) {
  const hit = point && hitAt(point);
  if (!point || !hit) return waitBecause('not_found', `${described(element)} lies outside the page, where no scrolling reaches`, 'Open the menu or panel that holds it first.');
  const modal = activeModal();
  if (modal && !holds(modal, element)) {
    return waitBecause('covered', `${described(element)} is behind ${described(modal)}`, 'Answer or close the dialog first; snapshotText() shows it.');
  }
  if (holds(hit, element) || isClippedAt(element, point)) {
    const why = element.closest('[inert]') ? 'is inert' : getComputedStyle(element).pointerEvents === 'none' ? 'has pointer-events: none' : 'is clipped away';
    return waitBecause('covered', `${described(element)} ${why}, so the pointer hits ${described(hit)}`, 'The page has switched it off or folded it away. See snapshotText().');
  }
  // The whole overlay says more than the one part of it that was hit.
  let cover = hit;
  for (let outer = /** @type {Element | null} */ (hit); outer && !holds(outer, element); outer = parentOf(outer)) {
    if (/fixed|sticky|absolute/.test(getComputedStyle(outer).position)) cover = outer;
  }
  if (cover.matches('a[href], button')) {
    return waitBecause('covered', `${described(element)} is covered by ${described(cover)}`, `If that stands for it, as a card's link does, click ${refMark(cover)}.`);
  }
  const buttons = [...cover.querySelectorAll('button, [role=button], a[href]')].filter(isLaidOut).slice(0, 3).map(described);
  return waitBecause('covered', `${described(element)} is covered by ${described(cover)}`,
    buttons.length > 0 ? `Deal with the cover first. It has: ${buttons.join('; ')}.` : 'Close the cover first, or wait until it is gone.');
}

/**
 * What takes the pointer for an element: its label if it is hidden, or the control around a part that lets the pointer through.
 * @param {Element} element
 * @returns {Element}
 */
function pointerTarget(element) {
  const shown = standIn(element);
  return getComputedStyle(shown).pointerEvents === 'none' && holds(controlOf(shown), shown) ? controlOf(shown) : shown;
}

/**
 * Finds a point at which the pointer would hit an element, and scrolls to it if need be.
 * @param {number} id
 * @param {{offset?: Point, enabled?: boolean, suspect?: boolean, hurried?: boolean, coveredToo?: boolean, press?: string}} how
 *   offset is from the top left corner; hurried doesn't wait for it to stand still
 * @returns {Promise<Wait | {point: Point, scrolled: boolean, guarded: boolean, id: number, onFrame: boolean, control: Control}>}
 */
export async function findHitPoint(id, { offset, enabled, suspect = false, hurried, coveredToo, press }) {
  const element = pointerTarget(liveElement(id));
  if (!isLaidOut(element)) return waitUntilShown(element);
  if (enabled && isDisabled(element)) return waitUntilEnabled(element);
  if (!hurried && (await isMoving(element, suspect))) return { wait: 'moving' };
  liveElement(id);

  const spot = () => {
    const box = element.getBoundingClientRect();
    return offset ? { x: box.left + offset.x, y: box.top + offset.y } : centreOf(element);
  };
  const points = () => (offset ? [spot()] : pointsOn(element));
  const { found, scrolled } = scrollUntil(element, spot, () => {
    let fallback = null;
    for (const point of points()) {
      const hit = hitAt(point);
      if (!hit || !(coveredToo || reaches(element, hit))) continue;
      if (offset || !isOtherControl(element, hit)) return point;
      fallback ??= point;
    }
    return fallback;
  });
  if (!found) return waitUntilUncovered(element, points()[0]);
  const hit = /** @type {Element} */ (hitAt(found));
  const reached = reaches(element, hit) ? hit : element;
  if (enabled && isDisabled(reached)) return waitUntilEnabled(reached);
  // After a scroll, and in or on a frame, there is more aiming to do first.
  const onFrame = isFrameOwner(reached);
  const guarded = !!press && !scrolled && !onFrame && window === top;
  if (guarded) guardClick(press, idOf(element), false);
  return { point: found, scrolled, guarded, id: idOf(element), onFrame, control: controlInfo(reached) };
}

/**
 * Whether hit belongs to a control of its own inside a row or card that was aimed at.
 * A wrapper that holds nothing but that control stands for it.
 * @param {Element} element
 * @param {Element} hit
 * @returns {boolean}
 */
function isOtherControl(element, hit) {
  const control = controlOf(hit);
  if (control === element || !CONTROL_ROLES.has(roleOf(control)) || !holds(element, control) || !element.contains(control)) return false;
  return !(element instanceof HTMLLabelElement && element.control === control) && visibleText(element) !== visibleText(control);
}

/**
 * @param {number} id where a drag is to end
 * @param {number} draggedId what is dragged, or 0 if that is in another document
 * @returns {Wait | object}
 */
export function prepareDropTarget(id, draggedId) {
  const [zone, dragged] = [liveElement(id), elementOf(draggedId)];
  // A zone may take the pointer only during a drag.
  if (!isLaidOut(zone) || getComputedStyle(zone).pointerEvents === 'none') return {};
  const { found } = scrollUntil(zone, () => centreOf(zone), () => pointsOn(zone).find((point) => {
    const hit = hitAt(point);
    return reaches(zone, hit) || (!!dragged && holds(dragged, hit));
  }) ?? null);
  return found ? {} : waitUntilUncovered(zone, pointsOn(zone)[0]);
}

/**
 * Carries a point of a frame out into this document, and scrolls until it is on top here too.
 * @param {number} id the iframe
 * @param {Point} inside
 * @param {{suspect?: boolean, hurried?: boolean, coveredToo?: boolean}} how
 * @returns {Promise<Wait | {point: Point, scrolled: boolean}>}
 */
export async function hitPointInParent(id, inside, { suspect = false, hurried, coveredToo }) {
  const owner = liveElement(id);
  if (!isLaidOut(owner)) return waitUntilShown(owner);
  if (!hurried && (await isMoving(owner, suspect))) return { wait: 'moving' };
  const spot = () => {
    const { x, y } = frameMatrix(owner).transformPoint(inside);
    return { x, y };
  };
  const { found, scrolled } = scrollUntil(owner, spot, () => {
    const hit = hitAt(spot());
    return hit === owner || (hit && coveredToo) ? spot() : null;
  });
  return found ? { point: found, scrolled } : waitUntilUncovered(owner, spot());
}

/**
 * @returns {Point} where the screen's corner lies in the viewport, which differs in a zoomed mobile page
 */
export function visualViewportOrigin() {
  return { x: screenBox().left, y: screenBox().top };
}

/**
 * @param {number} id what lies at a point that the script gave
 * @param {boolean} enabled whether it must be
 * @returns {Wait | {control: Control}}
 */
export function checkPointerTarget(id, enabled) {
  const element = liveElement(id);
  return enabled && isDisabled(element) ? waitUntilEnabled(element) : { control: controlInfo(element) };
}
