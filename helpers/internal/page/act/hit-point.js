// Actionability checks for pointer input: the element must be enabled, stable, in view and not covered.

import { activeModal, CONTROL_ROLES, controlOf, roleOf } from '../dom/aria.js';
import { attachedElement, elementOf, Failure, flatContains, idOf, parentOf, refMark } from '../dom/core.js';
import { elementLabel } from '../dom/describe.js';
import { editorAround, editorReplacing } from '../dom/editor.js';
import {
  boxesOf, frameMatrix, hitAt, isFrameOwner, isLaidOut, operableElement, visualViewportBox,
} from '../dom/geometry.js';
import { registerRootsAround } from '../dom/inspector.js';
import { labelsOf, nameOf } from '../dom/name.js';
import { truncate, visibleText } from '../dom/text.js';
import { riskFactsOf } from '../secure/risk.js';
import { guardClick } from './guard.js';
import { isMoving } from './motion.js';
import { approachTo } from './press.js';

/** @import { Point } from '../dom/geometry.js' */

/** @typedef {{wait: string, message?: string, hint?: string}} NotReady Why an element is not ready: an error code, or 'moving'. */
/** @typedef {{role: string, name: string, stakes: object}} Control */

/**
 * @param {string} code
 * @param {string} message
 * @param {string} hint
 * @returns {NotReady}
 */
export function notReady(code, message, hint) {
  return { wait: code, message, hint };
}

/**
 * @param {Element} element
 * @returns {Control} how the audit log and an approval request describe it
 */
export function controlInfo(element) {
  const control = controlOf(element);
  const role = roleOf(control);
  // An editor's text is what was typed into it, so it must not become its name.
  const typedIn = control instanceof HTMLElement && control.isContentEditable;
  return { role: role || control.localName, name: truncate(nameOf(control) || (typedIn ? '' : visibleText(control)), 80), stakes: riskFactsOf(control) };
}

/**
 * @param {Element} element
 * @returns {boolean}
 */
export function isDisabled(element) {
  if (controlOf(element).matches(':disabled')) return true;
  for (let outer = /** @type {Element | null} */ (element); outer; outer = parentOf(outer)) {
    const ariaValue = outer.getAttribute('aria-disabled');
    if (ariaValue) return ariaValue === 'true';
    if (outer.hasAttribute('disabled') && (outer.localName.includes('-') || outer.localName === 'button')) return true;
  }
  return false;
}

/**
 * @param {Element} element
 * @returns {NotReady}
 */
export function disabledReason(element) {
  return notReady('disabled', `${elementLabel(controlOf(element))} is disabled`, 'The page needs something else first, such as a required field. See snapshotText().');
}

/**
 * @param {Element} element
 * @returns {NotReady}
 */
export function hiddenReason(element) {
  if (element instanceof HTMLOptionElement) throw new Failure('bad_argument', `${elementLabel(element)} is in a native list`, 'Use selectOption(list, label).');
  return notReady('not_found', `${elementLabel(element)} is hidden`, hintToShow(element));
}

/**
 * @param {Element} element a hidden element
 * @returns {string} a hint
 */
function hintToShow(element) {
  const list = element.closest('option')?.closest('select');
  if (list) return `It is an option: use selectOption('${refMark(list)}', label).`;
  const editor = editorReplacing(element);
  if (editor) return `The editor ${refMark(editor)} is shown in its place; use that.`;
  const summary = element.closest('details:not([open])')?.querySelector('summary');
  if (summary && isLaidOut(summary)) return `Click ${elementLabel(summary)} first.`;
  const row = element.parentElement?.closest('tr, li, [role=row], [role=listitem]');
  if (row && visibleText(row)) return `Hover or click ${elementLabel(row)} first, which may show it.`;
  return 'Open or hover the menu, row or section that contains it first; snapshotText() shows what is visible.';
}

/**
 * @param {number} id
 * @returns {string}
 */
export function hiddenElementHint(id) {
  return hintToShow(attachedElement(id));
}

/**
 * Resolves at the next animation frame, or after 100 ms where no frames are drawn.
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
 * Reports whether a pointer event on hit operates element.
 * @param {Element} element
 * @param {Element | null} hit
 * @returns {boolean}
 */
export function hitOperates(element, hit) {
  if (!hit) return false;
  if (flatContains(element, hit)) return true;
  // A link inside a label does not operate the label's control.
  if (labelsOf(element).some((label) => flatContains(label, hit)) && controlOf(hit) === element) return true;
  return (element instanceof HTMLLabelElement && hit === element.control) || isImageOf(element, hit) || isTextOfEditor(element, hit);
}

/**
 * Reports whether element is text that an editor has drawn, and hit is the layer that takes the pointer for it.
 * @param {Element} element
 * @param {Element} hit
 * @returns {boolean}
 */
function isTextOfEditor(element, hit) {
  const editor = getComputedStyle(element).pointerEvents === 'none' && editorAround(element);
  return !!editor && flatContains(editor.lines, element) && flatContains(editor.root, hit);
}

/**
 * Reports whether hit is the image that a page draws in place of a transparent checkbox or radio button.
 * @param {Element} box
 * @param {Element} hit
 * @returns {boolean}
 */
function isImageOf(box, hit) {
  if (!box.matches('input:is([type=checkbox], [type=radio])') || getComputedStyle(box).opacity !== '0') return false;
  const { width, height } = hit.getBoundingClientRect();
  return Math.max(width, height) <= 64 && !!box.parentElement?.contains(hit) && !CONTROL_ROLES.has(roleOf(controlOf(hit)));
}

/**
 * Returns points of an element that are in the viewport, with the most likely hits first.
 * @param {Element} element
 * @returns {Point[]}
 */
export function pointsOn(element) {
  const screen = visualViewportBox();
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
 * @returns {Point[]} points on its outline, which is the only part of a ring or a curve that can be hit
 */
function pointsAlong(shape) {
  const [length, toScreen] = [shape.getTotalLength(), shape.getScreenCTM()];
  if (!length || !toScreen) return [];
  return [0.5, 0.3, 0.7, 0.1, 0.9].map((share) => shape.getPointAtLength(length * share).matrixTransform(toScreen)).map(({ x, y }) => ({ x, y }));
}

/**
 * Scrolls an element, or a point of it, to several places in the viewport until the callback finds something.
 * @template T
 * @param {Element} element
 * @param {() => Point} currentPoint returns the current position of the point
 * @param {() => T | null} find
 * @returns {{found: T | null, scrolled: boolean}}
 */
export function scrollUntil(element, currentPoint, find) {
  let found = find();
  if (found) return { found, scrolled: false };
  for (const block of /** @type {const} */ (['center', 'end', 'start'])) {
    element.scrollIntoView({ block, inline: block, behavior: 'instant' });
    if ((found = find())) return { found, scrolled: true };
  }
  // These positions help between two sticky bars, and with an element that is larger than the viewport.
  for (const share of [0.5, 0.75, 0.25, 0.87, 0.62, 0.38, 0.12]) {
    for (let outer = parentOf(element); outer; outer = parentOf(outer)) {
      const isPage = outer === document.documentElement;
      if (!isPage && !/auto|scroll/.test(getComputedStyle(outer).overflow)) continue;
      const frame = isPage ? visualViewportBox() : outer.getBoundingClientRect();
      const { x, y } = currentPoint();
      const left = x < frame.left || x >= frame.right ? x - frame.left - frame.width / 2 : 0;
      (isPage ? window : outer).scrollBy({ left, top: y - frame.top - frame.height * share, behavior: 'instant' });
    }
    if ((found = find())) return { found, scrolled: true };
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
 * @returns {boolean} whether an ancestor clips that point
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
 * Explains what keeps the pointer from reaching an element.
 * @param {Element} element
 * @param {Point | undefined} point
 * @returns {NotReady}
 */
export function coveredReason(element, point) {
  const hit = point && hitAt(point);
  if (!point || !hit) return notReady('not_found', `${elementLabel(element)} is outside the page, and can't be scrolled into view`, hintToShow(element));
  const modal = activeModal();
  if (modal && !flatContains(modal, element)) {
    return notReady('covered', `${elementLabel(element)} is behind ${elementLabel(modal)}`, 'Answer or close the dialog first; snapshotText() shows it.');
  }
  if (flatContains(hit, element) || isClippedAt(element, point)) {
    const why = element.closest('[inert]') ? 'is inert' : getComputedStyle(element).pointerEvents === 'none' ? 'has pointer-events: none' : 'is clipped away';
    return notReady('covered', `${elementLabel(element)} ${why}, so the pointer hits ${elementLabel(hit)}`, 'The page has disabled or collapsed it. See snapshotText().');
  }
  // Name the whole overlay, which says more than the part of it that was hit.
  let cover = hit;
  for (let outer = /** @type {Element | null} */ (hit); outer && !flatContains(outer, element); outer = parentOf(outer)) {
    if (/fixed|sticky|absolute/.test(getComputedStyle(outer).position)) cover = outer;
  }
  if (cover.matches('a[href], button')) {
    return notReady('covered', `${elementLabel(element)} is covered by ${elementLabel(cover)}`, `If that has the same effect, as a card's link does, click ${refMark(cover)}.`);
  }
  const opener = cover.matches('[role=listbox], [role=menu]') && cover.parentElement?.closest('[aria-expanded=true]');
  if (opener) return notReady('covered', `${elementLabel(element)} is covered by the open list of ${refMark(opener)}`, `Click ${refMark(opener)} to close it first.`);
  const buttons = [...cover.querySelectorAll('button, [role=button], a[href]')].filter(isLaidOut).slice(0, 3).map(elementLabel);
  return notReady('covered', `${elementLabel(element)} is covered by ${elementLabel(cover)}`,
    buttons.length > 0 ? `Dismiss the covering element first. It contains: ${buttons.join('; ')}.` : 'Close the covering element first, or wait until it is gone.');
}

/**
 * Returns the element that receives pointer events for another: the label of a hidden input, or the control around an
 * element with pointer-events: none.
 * @param {Element} element
 * @returns {Element}
 */
function pointerTarget(element) {
  const shown = operableElement(element);
  return getComputedStyle(shown).pointerEvents === 'none' && flatContains(controlOf(shown), shown) ? controlOf(shown) : shown;
}

/**
 * Finds a point at which the pointer would hit an element, and scrolls it into view if necessary.
 * @param {number} id
 * @param {{offset?: Point, enabled?: boolean, checkMotion?: boolean, ignoreMotion?: boolean, coveredToo?: boolean, press?: string}} how
 *   offset is from the top left corner, and ignoreMotion skips the wait for the element to be stable
 * @returns {Promise<NotReady | {point: Point, scrolled: boolean, guarded: boolean, id: number, onFrame: boolean, control: Control, approach?: Point}>}
 */
export async function findHitPoint(id, { offset, enabled, checkMotion = false, ignoreMotion, coveredToo, press }) {
  const element = pointerTarget(attachedElement(id));
  if (!isLaidOut(element)) return hiddenReason(element);
  if (enabled && isDisabled(element)) return disabledReason(element);
  if (!ignoreMotion && (await isMoving(element, checkMotion))) return { wait: 'moving' };
  attachedElement(id);

  const currentPoint = () => {
    const box = element.getBoundingClientRect();
    return offset ? { x: box.left + offset.x, y: box.top + offset.y } : centreOf(element);
  };
  const points = () => (offset ? [currentPoint()] : pointsOn(element));
  const { found, scrolled } = scrollUntil(element, currentPoint, () => {
    let fallback = null;
    for (const point of points()) {
      const hit = hitAt(point);
      if (!hit || !(coveredToo || hitOperates(element, hit))) continue;
      if (offset || !isOtherControl(element, hit)) return point;
      fallback ??= point;
    }
    return fallback;
  });
  if (!found) return coveredReason(element, points()[0]);
  const hit = /** @type {Element} */ (hitAt(found));
  const reached = hitOperates(element, hit) ? hit : element;
  if (enabled && isDisabled(reached)) return disabledReason(reached);
  // After a scroll, and in or on a frame, Go checks the point again before it installs the guard.
  const onFrame = isFrameOwner(reached);
  const guarded = !!press && !scrolled && !onFrame && window === top;
  if (guarded) guardClick(press, idOf(element), false);
  return { point: found, scrolled, guarded, id: idOf(element), onFrame, control: controlInfo(reached), approach: approachTo(element, found) };
}

/**
 * Reports whether hit belongs to a separate control inside the target, such as a button in a row. A wrapper that
 * contains only that control counts as the control.
 * @param {Element} element
 * @param {Element} hit
 * @returns {boolean}
 */
function isOtherControl(element, hit) {
  const control = controlOf(hit);
  if (control === element || !CONTROL_ROLES.has(roleOf(control)) || !flatContains(element, control) || !element.contains(control)) return false;
  return !(element instanceof HTMLLabelElement && element.control === control) && visibleText(element) !== visibleText(control);
}

/**
 * @param {number} id the drop target
 * @param {number} draggedId the dragged element, or 0 if it is in another document
 * @returns {NotReady | object}
 */
export function prepareDropTarget(id, draggedId) {
  const [zone, dragged] = [attachedElement(id), elementOf(draggedId)];
  // A drop target may accept pointer events only during a drag.
  if (!isLaidOut(zone) || getComputedStyle(zone).pointerEvents === 'none') return {};
  const { found } = scrollUntil(zone, () => centreOf(zone), () => pointsOn(zone).find((point) => {
    const hit = hitAt(point);
    return hitOperates(zone, hit) || (!!dragged && flatContains(dragged, hit));
  }) ?? null);
  return found ? {} : coveredReason(zone, pointsOn(zone)[0]);
}

/**
 * Converts a point in a child frame to this document's coordinates, and scrolls until nothing covers it here either.
 * @param {number} id the iframe
 * @param {Point} inside
 * @param {{checkMotion?: boolean, ignoreMotion?: boolean, coveredToo?: boolean}} how
 * @returns {Promise<NotReady | {point: Point, scrolled: boolean}>}
 */
export async function hitPointInParent(id, inside, { checkMotion = false, ignoreMotion, coveredToo }) {
  const owner = attachedElement(id);
  registerRootsAround(owner);
  if (!isLaidOut(owner)) return hiddenReason(owner);
  if (!ignoreMotion && (await isMoving(owner, checkMotion))) return { wait: 'moving' };
  const currentPoint = () => {
    const { x, y } = frameMatrix(owner).transformPoint(inside);
    return { x, y };
  };
  const { found, scrolled } = scrollUntil(owner, currentPoint, () => {
    const hit = hitAt(currentPoint());
    return hit === owner || (hit && coveredToo) ? currentPoint() : null;
  });
  return found ? { point: found, scrolled } : coveredReason(owner, currentPoint());
}

/**
 * @returns {Point} the visual viewport's offset, which is not zero on a zoomed mobile page
 */
export function visualViewportOrigin() {
  return { x: visualViewportBox().left, y: visualViewportBox().top };
}

/**
 * @param {number} id the element at a point that the script gave
 * @param {boolean} enabled whether the element must be enabled
 * @returns {NotReady | {control: Control}}
 */
export function checkPointerTarget(id, enabled) {
  const element = attachedElement(id);
  return enabled && isDisabled(element) ? disabledReason(element) : { control: controlInfo(element) };
}
