// Finds the rows of a list that handles their clicks or drags with one listener.

import { pressListeners, wheelListeners } from '../dom/inspector.js';

/**
 * @param {Element} element
 * @param {boolean} isLarge whether it covers much of the screen
 * @returns {Element[]} the rows that its listener serves, or none if it isn't a list
 */
export function delegatedRows(element, isLarge) {
  if (!pressListeners.has(element) || !(element instanceof HTMLElement)) return [];
  // A framework's root listens to every kind of event, whatever it contains.
  if (wheelListeners.has(element) && !element.matches('ul, ol, table, tbody')) return [];
  let list = /** @type {Element} */ (element);
  while (list.childElementCount === 1) list = list.children[0];
  if (list instanceof HTMLTableElement) list = list.tBodies[0] ?? list;
  const rows = [...list.children];
  const [first] = rows;
  if (rows.length < 2 || !(first instanceof HTMLElement) || rows.some((row) => row.localName !== first.localName)) return [];
  if (first.matches('li, tr')) return rows.filter((row) => !row.querySelector(':scope > th') || row.querySelector(':scope > td'));
  if (first.matches('p, section, br')) return [];
  if ([...first.classList].some((name) => rows.every((row) => row.classList.contains(name)))) return isLarge && rows.length < 5 ? [] : rows;
  // Without a shared class, these may be the lines of one card.
  const isEven = () => rows.every((row) => row.clientHeight === first.clientHeight);
  return rows.length > 2 && !element.hasAttribute('onclick') && rows.every((row) => !row.className) && isEven() ? rows : [];
}
