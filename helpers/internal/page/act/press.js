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
 * Remembers the text of a target and its row. The returned function says what has become of it: 'swapped' if it has
 * changed places with other text, 'replaced' if the row now shows something else, and otherwise ''. A button that only
 * changes its own label on hover counts as unchanged.
 * @param {Element} target
 * @returns {() => 'swapped' | 'replaced' | ''}
 */
export function watchContent(target) {
  const around = surroundings(target);
  const list = around[around.length - 1];
  /** @type {(element: Element) => boolean} */
  const repeats = (element) => [element.previousElementSibling, element.nextElementSibling]
    .some((other) => other?.localName === element.localName && other.classList[0] === element.classList[0]);
  const row = around.find((outer) => outer.matches(ROW)) ?? around.find((outer) => repeats(outer) && textOf(outer) !== textOf(target)) ?? target;
  const [ownText, rowText, listText] = [target, row, list].map(textOf);
  const isButton = CONTROL_ROLES.has(roleOf(controlOf(target))) && !controlOf(target).matches(ROW);
  return () => {
    const now = textOf(row);
    if (!target.isConnected || now.includes(rowText)) return '';
    /** @type {(text: string, part: string) => number} */
    const count = (text, part) => text.split(part).length;
    if (now && listText.replace(rowText, '').includes(now) && count(textOf(list), rowText) >= count(listText, rowText)) return 'swapped';
    const onlyOwnLabel = now.replace(textOf(target), '') === rowText.replace(ownText, '');
    return onlyOwnLabel && (isButton || !around.some(repeats)) ? '' : 'replaced';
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
