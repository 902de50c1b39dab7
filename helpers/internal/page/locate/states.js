// Roles and states as Playwright defines them. A snapshot's are about what a user can see and operate.

import { isEditableRoot, roleOf } from '../dom/aria.js';
import { parentOf } from '../dom/core.js';

/**
 * @param {Element} element
 * @returns {string} its role, without those that a snapshot adds for a summary and for editable content
 */
export function ariaRole(element) {
  const role = roleOf(element);
  if (element.hasAttribute('role')) return role;
  if (element.localName === 'summary' || isEditableRoot(element)) return '';
  if (element.localName === 'svg') return 'img';
  if (role === 'cell' && element.closest('table')?.matches('[role=grid], [role=treegrid]')) return 'gridcell';
  return role || ({ strong: 'strong', em: 'emphasis', code: 'code', time: 'time', mark: 'mark', del: 'deletion', ins: 'insertion' }[element.localName] ?? '');
}

/**
 * @param {Element} element
 * @param {(element: Element) => boolean} test
 * @returns {Element | null} the element or the nearest ancestor that passes the test
 */
function closestWhere(element, test) {
  let at = /** @type {Element | null} */ (element);
  while (at && !test(at)) at = parentOf(at);
  return at;
}

/**
 * Reports whether a node has a box that isn't empty or hidden. It may be transparent, covered or off the screen.
 * @param {Node} node
 * @returns {boolean}
 */
export function hasBox(node) {
  let box;
  if (node instanceof Element) {
    if (getComputedStyle(node).display === 'contents') return [...node.childNodes].some(hasBox);
    if (!node.checkVisibility({ visibilityProperty: true })) return false;
    box = node.getBoundingClientRect();
  } else {
    const range = new Range();
    range.selectNode(node);
    box = range.getBoundingClientRect();
  }
  return box.width > 0 && box.height > 0;
}

/**
 * @param {Element} element
 * @returns {boolean} whether it is left out of the accessibility tree
 */
export function isAriaHidden(element) {
  if (closestWhere(element, (at) => at.getAttribute('aria-hidden') === 'true')) return true;
  // These have no box of their own.
  const boxed = closestWhere(element, (at) => {
    const { display } = getComputedStyle(at);
    return display === 'none' || (display !== 'contents' && !at.matches('select option, select optgroup'));
  });
  return !boxed?.checkVisibility({ visibilityProperty: true });
}

/**
 * @param {Element} element
 * @returns {boolean}
 */
export function isDisabled(element) {
  if (element.matches(':disabled')) return true;
  return closestWhere(element, (at) => at.hasAttribute('aria-disabled'))?.getAttribute('aria-disabled') === 'true';
}

/**
 * @param {Element} element
 * @returns {Record<string, unknown>} the states that getByRole can ask for
 */
export function ariaStates(element) {
  /** @type {(name: string) => boolean | 'mixed'} */
  const state = (name) => (element.getAttribute(name) === 'mixed' ? 'mixed' : element.getAttribute(name) === 'true');
  const isBox = element instanceof HTMLInputElement && /^(checkbox|radio)$/.test(element.type);
  const expanded = element.hasAttribute('aria-expanded') ? state('aria-expanded') : undefined;
  return {
    checked: isBox ? (element.type === 'checkbox' && element.indeterminate && 'mixed') || element.checked : state('aria-checked'),
    disabled: isDisabled(element),
    expanded,
    level: Number(/^h([1-6])$/.exec(element.localName)?.[1] ?? element.getAttribute('aria-level')),
    pressed: state('aria-pressed'),
    selected: element instanceof HTMLOptionElement ? element.selected : state('aria-selected'),
  };
}
