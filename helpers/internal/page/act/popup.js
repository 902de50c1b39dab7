// Finds the popup of a custom list, and the items in it.

import { isTextInput } from '../dom/aria.js';
import { flatContains, parentOf, selectAll } from '../dom/core.js';
import { hitAt, isLaidOut } from '../dom/geometry.js';
import { visibleText } from '../dom/text.js';
import { flatChildren, overlaps, viewOf } from '../dom/visible.js';

const POPUPS = '[role=listbox], [role=menu], [role=tree], [role=grid]';
const ITEMS = 'a, button, label, li, tr, [role^=menuitem], [role=treeitem], [role=row], [data-value]';
const REMOVERS = 'button, [role=button], svg, [class*=remove i], [class*=delete i], [class*=close i]';
/** The widest gap between a list and its popup. */
const MAX_GAP_PX = 24;

/**
 * @param {Element} element
 * @returns {boolean} whether it is rendered, and not in a box of no size that exists only for screen readers
 */
function isShown(element) {
  if (!isLaidOut(element)) return false;
  const { bounds } = viewOf(element);
  return overlaps(bounds, bounds, 2);
}

/**
 * @param {Element} list
 * @returns {Element[]} the elements that its aria-controls and aria-owns name
 */
function namedPopups(list) {
  const root = /** @type {Document | ShadowRoot} */ (list.getRootNode());
  const ids = `${list.getAttribute('aria-controls') ?? ''} ${list.getAttribute('aria-owns') ?? ''}`.trim().split(/\s+/);
  return ids.flatMap((id) => root.getElementById(id) ?? []);
}

/**
 * Returns what is laid out before a list's text field, in the same box. That is where chosen options are shown.
 * @param {Element} list
 * @returns {Element[]}
 */
function boxesBeforeField(list) {
  const field = isTextInput(list) ? list : list.querySelector('input');
  const boxes = [];
  for (const part of field ? [field, field.parentElement] : []) {
    if (!part?.parentElement || part.parentElement.matches('body, form')) break;
    for (let box = part.previousElementSibling; box; box = box.previousElementSibling) boxes.push(box);
  }
  return boxes.filter((box) => {
    return !box.matches(`label, ${POPUPS}, :has(input:not([type=hidden]), [role=option])`) && !/absolute|fixed/.test(getComputedStyle(box).position);
  });
}

/**
 * @param {Element} list
 * @returns {string[]} the labels of its chips, which are the chosen options that each have a control to remove them
 */
export function chipLabels(list) {
  return boxesBeforeField(list).flatMap((box) => [box, ...box.children]).filter((chip) => chip.querySelector(REMOVERS))
    .map((chip) => visibleText(chip).replace(/^[×✕✖]\s*|\s*[×✕✖]$/g, '')).filter(Boolean);
}

/** @returns {Set<Element>} */
export function renderedElements() {
  return new Set(selectAll('*', document).filter((element) => element.checkVisibility({ visibilityProperty: true })));
}

/**
 * Returns the boxes next to a list that have appeared since it was clicked.
 * @param {Element} list
 * @param {Set<Element>} before what was rendered then
 * @returns {Element[]}
 */
function appearedPopups(list, before) {
  const appeared = new Set([...renderedElements()].filter((element) => !before.has(element)));
  const own = list.getBoundingClientRect();
  const near = new Set([...appeared].filter((element) => isLaidOut(element) && overlaps(element.getBoundingClientRect(), own, -MAX_GAP_PX)));
  const roots = [...near].map((element) => {
    let root = element;
    for (let outer = parentOf(root); outer && appeared.has(outer); outer = parentOf(outer)) root = outer;
    return root;
  });
  // A chip appears next to the list too, but it is the list's value.
  const beside = boxesBeforeField(list).filter((box) => box.getBoundingClientRect().bottom > own.top + 1 || box.querySelector(REMOVERS));
  return [...new Set(roots)].filter((root) => !flatContains(root, list) && !beside.some((box) => flatContains(box, root)));
}

/**
 * @param {Element} list
 * @returns {Element[]} the positioned boxes just below and above it
 */
function floatingPopups(list) {
  const { left, top, bottom, width } = list.getBoundingClientRect();
  return [bottom + MAX_GAP_PX / 2, top - MAX_GAP_PX / 2].flatMap((y) => {
    let popup = null;
    for (let at = hitAt({ x: left + Math.min(width / 2, 20), y }); at && !flatContains(at, list); at = parentOf(at)) {
      if (/absolute|fixed/.test(getComputedStyle(at).position)) popup = at;
    }
    // A bar across the page, such as a fixed header, is no popup.
    return popup && popup.clientWidth < Math.max(width * 1.5, innerWidth * 0.9) ? [popup] : [];
  });
}

/**
 * Returns the items in a popup that has no options: its links, buttons and rows, or else its blocks of text.
 * @param {Element} box
 * @returns {Element[]}
 */
function itemsIn(box) {
  return flatChildren(box).flatMap((child) => {
    if (!(child instanceof Element) || viewOf(child).gone) return [];
    const inner = [...child.querySelectorAll(ITEMS)];
    const isItem = child.matches(ITEMS)
      ? !inner.some((part) => part.matches('li, [role=treeitem]') || visibleText(part) === visibleText(child))
      : inner.length === 0 && isOneRow(child);
    if (!isItem) return itemsIn(child);
    return isShown(child) && (visibleText(child) || child.matches('[aria-label], [title]')) ? [child] : [];
  });
}

/**
 * @param {Element} element
 * @returns {boolean} whether it has text of its own, or only inline children
 */
function isOneRow(element) {
  const children = flatChildren(element);
  if (children.some((child) => child instanceof Text && /\S/.test(child.data))) return true;
  return children.every((child) => !(child instanceof Element) || (child.localName !== 'br' && viewOf(child).display === 'inline'));
}

/**
 * Returns the items that a custom list shows now. Those with the option role come before any others, and those in the
 * list's own popup before those elsewhere.
 * @param {Element} list
 * @param {Set<Element> | null} before what was rendered before the list was clicked
 * @returns {{items: Element[], popups: Element[]}} popups is empty if the items have the option role
 */
export function openItems(list, before) {
  const named = namedPopups(list);
  const options = selectAll('[role=option]', document).filter(isShown);
  const own = options.filter((option) => [list, ...named].some((box) => flatContains(box, option)));
  if (own.length > 0) return { items: own, popups: [] };
  const expanded = list.getAttribute('aria-expanded');
  if (options.length > 0 && named.length === 0 && expanded !== 'false') return { items: options, popups: [] };
  const sources = [
    () => [...named, ...(list.matches(POPUPS) ? [list] : selectAll(POPUPS, list))],
    () => (before ? appearedPopups(list, before) : []),
    () => (expanded === 'true' || (expanded === null && list.matches('input:focus')) ? floatingPopups(list) : []),
  ];
  for (const source of sources) {
    const popups = [...new Set(source())];
    const items = [...new Set(popups.flatMap(itemsIn))];
    if (items.length > 0) return { items, popups };
  }
  return { items: [], popups: [] };
}
