// Watches what a page does to a target while the pointer arrives on it and presses it.

import { CONTROL_ROLES, controlOf, roleOf } from '../dom/aria.js';
import { flatContains, parentOf } from '../dom/core.js';
import { editorAround } from '../dom/editor.js';
import { hitAt, isLaidOut } from '../dom/geometry.js';

/** @import { Point } from '../dom/geometry.js' */

const ROW = 'tr, li, [role=row], [role=option], [role=listitem], [role=treeitem], [role=menuitem]';
/** How many levels above a target its row, or the list around its row, may be. */
const NEARBY_LEVELS = 4;

/** @type {{point: Point, over: WeakRef<Element>} | null} */
let pointer = null;

/**
 * Records where the pointer is.
 * @param {MouseEvent} event
 * @param {Element} over
 */
export function notePointer(event, over) {
  pointer = { point: { x: event.clientX, y: event.clientY }, over: new WeakRef(over) };
}

/**
 * @param {Element} element
 * @returns {Element[]} the element and its nearest ancestors, from the inside out
 */
function surroundings(element) {
  const found = [element];
  for (let outer = parentOf(element); outer && outer !== document.documentElement && found.length <= NEARBY_LEVELS; outer = parentOf(outer)) found.push(outer);
  return found;
}

/**
 * Returns where the pointer should move first, as an offset from the hit point. If a list has opened under the resting
 * pointer, the page highlights that row at the next move. That move must therefore come before the one onto the target.
 * @param {Element} target
 * @param {Point} hitPoint
 * @returns {Point | undefined}
 */
export function approachTo(target, hitPoint) {
  const under = pointer && hitAt(pointer.point);
  if (!pointer || !under || under === pointer.over.deref() || flatContains(target, under) || flatContains(under, target)) return undefined;
  const inSameList = surroundings(target).some((outer) => outer !== document.body && flatContains(outer, under));
  return inSameList ? { x: pointer.point.x + 1 - hitPoint.x, y: pointer.point.y - hitPoint.y } : undefined;
}

/** @type {(node: Node) => string} */
const textOf = (node) => (node.textContent ?? '').trim();

/**
 * @param {Element} element
 * @returns {string} the content of its longest text node, which is the most likely to say what it stands for
 */
function longestTextIn(element) {
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  let longest = '';
  while (walker.nextNode()) if (textOf(walker.currentNode).length > longest.length) longest = textOf(walker.currentNode);
  return longest;
}

/**
 * Remembers the text of a target's row. The returned function says what has become of it: 'recycled' if the row now
 * stands for another item, 'changed' if it only may, and otherwise ''. A button may change its own label on hover. Once
 * the button is down, the page may change anything, so only two rows that have changed places count.
 * @param {Element} target
 * @returns {(pressed: boolean) => 'recycled' | 'changed' | ''}
 */
export function watchContent(target) {
  const around = surroundings(target);
  const list = around[around.length - 1];
  /** @type {(element: Element) => boolean} */
  const repeats = (element) => [element.previousElementSibling, element.nextElementSibling]
    .some((other) => other?.localName === element.localName && other.classList[0] === element.classList[0]);
  const row = around.find((outer) => outer.matches(ROW)) ?? around.find((outer) => repeats(outer) && textOf(outer) !== textOf(target)) ?? target;
  const [ownText, rowText, listText] = [target, row, list].map(textOf);
  const title = longestTextIn(row);
  const isButton = CONTROL_ROLES.has(roleOf(controlOf(target))) && !controlOf(target).matches(ROW);
  return (pressed) => {
    const now = textOf(row);
    if (!target.isConnected || now.includes(rowText)) return '';
    const cameFromOtherRow = now !== '' && listText.replace(rowText, '').includes(now);
    const wentToOtherRow = textOf(list).split(rowText).length >= listText.split(rowText).length;
    if (pressed) return cameFromOtherRow && wentToOtherRow ? 'recycled' : '';
    if (cameFromOtherRow || wentToOtherRow) return 'recycled';
    const onlyOwnLabel = now.replace(textOf(target), '') === rowText.replace(ownText, '');
    if (!around.some(repeats) || (onlyOwnLabel && isButton)) return '';
    return now.includes(title) ? 'changed' : 'recycled';
  };
}

/**
 * Watches for signs that a page acts on the press itself, so that it doesn't matter if no click event follows. An editor
 * places its caret, a menu button opens its menu, and a menu item closes it.
 * @param {Element} target
 * @returns {{onBlur: () => void, acted: (replaced: boolean) => boolean}}
 */
export function watchPress(target) {
  const control = controlOf(target);
  const state = () => [control.ariaExpanded, control.ariaSelected, control.ariaChecked, control.ariaPressed].join();
  const before = state();
  const ancestors = [target];
  for (let outer = parentOf(target); outer; outer = parentOf(outer)) ancestors.push(outer);
  let shownAtBlur = false;
  return {
    onBlur() {
      shownAtBlur ||= isLaidOut(target);
    },
    acted(replaced) {
      const remaining = ancestors.find((outer) => outer.isConnected);
      if (state() !== before || (remaining instanceof HTMLElement && (remaining.isContentEditable || editorAround(remaining)))) return true;
      // A list that closes because its field lost the focus has not acted, and the click is lost.
      return !replaced && !shownAtBlur && !isLaidOut(target);
    },
  };
}
