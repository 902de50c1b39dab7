// What a Playwright locator reads from its elements. Nothing here changes the page or shows a secret field's value.

import { isSecretField } from '../dom/aria.js';
import { attachedElement, Failure, selectAll } from '../dom/core.js';
import { fullNameOf } from '../dom/name.js';
import { ariaSnapshot } from './aria-snapshot.js';
import { ariaRole, ariaStates, hasBox, isDisabled } from './states.js';
import { normalizeSpace, textIn } from './steps.js';

/** @type {(element: Element, text: string) => string} */
const masked = (element, text) => (isSecretField(element) ? '•'.repeat(text.length) : text);

/** @type {(element: Element) => Element} */
const fieldOf = (element) => (element.matches('input, textarea, select, button, a, [role]') ? element : (element.closest('label')?.control ?? element));

/** @type {(element: Element, what: string) => Failure} */
const wrongKind = (element, what) => new Failure('bad_argument', `the locator matches a <${element.localName}>, which is not ${what}`);

/**
 * @param {Element} element
 * @param {string} html its markup
 * @returns {string} the markup without the values of secret fields, which frameworks copy to the attribute
 */
function withoutSecrets(element, html) {
  return selectAll('input[value]', element).filter(isSecretField)
    .reduce((rest, field) => rest.split(field.outerHTML).join(field.outerHTML.replace(/ value="[^"]*"/, '')), html);
}

/**
 * Returns the way to an element for the page's own code, which has no access to our ids.
 * @param {Element} element
 * @returns {{tag: string, siblings: number, path: number[]}} path has indexes of children, and -1 to enter a shadow root
 */
function placeOf(element) {
  const path = [];
  for (let at = element; at.parentNode;) {
    const parent = at.parentNode;
    path.unshift(Array.prototype.indexOf.call(parent.children, at));
    if (parent instanceof ShadowRoot) path.unshift(-1);
    at = /** @type {Element} */ (parent instanceof ShadowRoot ? parent.host : parent);
  }
  return { tag: element.localName, siblings: element.parentNode?.childElementCount ?? 0, path };
}

/** @type {Record<string, (element: Element, name: string) => unknown>} */
const PROPERTIES = {
  textContent: (element) => element.textContent,
  text: (element) => (element instanceof HTMLInputElement ? textIn(element) : textIn(element) || (element.closest('head') ? element.textContent : '')),
  innerText: (element) => (element instanceof HTMLElement ? element.innerText : element.textContent),
  innerHTML: (element) => withoutSecrets(element, element.innerHTML),
  content: (element) => (document.doctype ? new XMLSerializer().serializeToString(document.doctype) : '') + withoutSecrets(element, element.outerHTML),
  readyState: () => document.readyState,
  title: () => document.title,
  attribute(element, name) {
    const value = element.getAttribute(name);
    return value && name.toLowerCase() === 'value' ? masked(element, value) : value;
  },
  css: (element, name) => getComputedStyle(element).getPropertyValue(name),
  value(element) {
    const field = fieldOf(element);
    if (field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement || field instanceof HTMLSelectElement) return masked(field, field.value);
    throw wrongKind(element, 'an input, a textarea or a select');
  },
  options(element) {
    const field = fieldOf(element);
    if (!(field instanceof HTMLSelectElement)) return null;
    return [...field.options].map(({ value, label, selected }) => ({ value, label, selected: selected && !isSecretField(field) }));
  },
  visible: hasBox,
  enabled: (element) => !isDisabled(fieldOf(element)),
  editable(element) {
    const field = fieldOf(element);
    if (!field.matches('input, textarea, select, [role], :read-write')) throw wrongKind(element, 'a field');
    return !isDisabled(field) && !field.matches('[readonly], [aria-readonly=true]');
  },
  checked(element) {
    const field = fieldOf(element);
    if (!/checkbox|radio$|switch|option|treeitem/.test(ariaRole(field))) throw wrongKind(element, 'a checkbox or a radio button');
    return ariaStates(field).checked;
  },
  focused: (element) => /** @type {Document} */ (element.getRootNode()).activeElement === element,
  empty: (element) => (element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement ? element.value : element.textContent?.trim()) === '',
  box(element) {
    const { x, y, width, height } = element.getBoundingClientRect();
    return element.getClientRects().length > 0 ? { x, y, width, height } : null;
  },
  viewportRatio: (element) => new Promise((resolve) => {
    const observer = new IntersectionObserver(([entry]) => {
      observer.disconnect();
      resolve(entry.intersectionRatio);
    });
    observer.observe(element);
  }),
  role: ariaRole,
  name: fullNameOf,
  description: (element) => normalizeSpace(element.ariaDescribedByElements?.map(textIn).join(' ') || element.ariaDescription || element.getAttribute('title') || ''),
  frameName: (element) => element.getAttribute('name') ?? element.id,
  place: placeOf,
  ariaSnapshot,
};

/**
 * @param {number[]} ids
 * @param {string} property
 * @param {string} name of an attribute or a style
 * @returns {Promise<unknown[]>}
 */
export function readProperty(ids, property, name) {
  if (!Object.hasOwn(PROPERTIES, property)) throw new Failure('bad_argument', 'there is no such property');
  return Promise.all(ids.map((id) => PROPERTIES[property](attachedElement(id), name)));
}
