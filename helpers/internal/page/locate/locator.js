// Makes locators that match one element, and still match it after a reload.

import { CONTROL_ROLES, roleOf } from '../dom/aria.js';
import { selectAll } from '../dom/core.js';
import { fullNameOf, nameOf } from '../dom/name.js';
import { shortUrl } from '../dom/text.js';
import { measurements } from '../dom/visible.js';

export const NAMING_ATTRIBUTES = ['data-testid', 'data-test', 'data-cy', 'id', 'name'];
/** Matches values that a framework generated, and that will differ next time. */
export const GENERATED = /\d{3}|[:«]|_r_|^(ember|radix|headlessui|react-|mui-|mat-|cdk-|rc_)|(?=[a-f]*\d)[\da-f]{8}/i;
/** A locator is printed, so it may contain only a few plain characters. */
const PRINTABLE_VALUE = /^[\w ./:?=&%#~+,-]{1,100}$/;

/**
 * Returns the locators that match an element, best first. They may match other elements too.
 * @param {Element} element
 * @returns {string[]}
 */
export function matchingLocators(element) {
  const locators = [];
  for (const attribute of element.hasAttributes() ? NAMING_ATTRIBUTES : []) {
    const value = element.getAttribute(attribute);
    if (!value || !PRINTABLE_VALUE.test(value) || GENERATED.test(value)) continue;
    const isPlainId = attribute === 'id' && CSS.escape(value) === value;
    locators.push(isPlainId ? `loc=css:#${value}` : `loc=css:[${attribute}="${value}"]`);
  }
  const role = roleOf(element);
  if (!CONTROL_ROLES.has(role)) return locators;
  const href = element.localName === 'a' && !element.getAttribute('href')?.startsWith('#') ? shortUrl(element) : '';
  if (href.startsWith('/') && PRINTABLE_VALUE.test(href)) locators.push(`loc=href:${href}`);
  const name = nameOf(element);
  if (name && name.length <= 80 && !/["\\]|@\d|<<</.test(name)) locators.push(`loc=role:${role}[name="${name}"]`);
  return locators;
}

/** @returns {Map<string, number>} how many elements of this document each locator matches */
function locatorCounts() {
  const known = measurements();
  if (known.locatorCounts) return known.locatorCounts;
  const counts = (known.locatorCounts = new Map());
  for (const element of selectAll('*', document)) {
    const locators = new Set(matchingLocators(element));
    const role = roleOf(element);
    if (CONTROL_ROLES.has(role)) locators.add(`loc=role:${role}[name="${fullNameOf(element)}"]`);
    // An href locator may leave out the query and the fragment.
    if (element instanceof HTMLAnchorElement) locators.add(`loc=href:${element.pathname}`).add(`loc=href:${element.pathname}${element.search}`);
    for (const locator of locators) counts.set(locator, (counts.get(locator) ?? 0) + 1);
  }
  return counts;
}

/**
 * @param {Element} element
 * @returns {string} a locator that matches only this element in this document, or ''
 */
export function locatorOf(element) {
  const counts = locatorCounts();
  const own = matchingLocators(element).find((locator) => counts.get(locator) === 1);
  if (own || element.getRootNode() !== document) return own ?? '';
  const steps = [];
  for (let at = element; at.parentElement && at !== document.body; at = at.parentElement) {
    const anchor = at !== element && matchingLocators(at).find((locator) => locator.startsWith('loc=css:') && counts.get(locator) === 1);
    if (anchor) return [anchor, ...steps].join('>');
    steps.unshift(stepTo(at, at.parentElement));
  }
  return ['loc=css:body', ...steps].join('>');
}

/**
 * @param {Element} element
 * @param {Element} parent
 * @returns {string} the selector that tells it apart from its siblings
 */
function stepTo(element, parent) {
  const places = (measurements().places ??= new Map());
  if (!places.has(element)) [...parent.children].forEach((child, index) => places.set(child, index + 1));
  const tag = /^[a-z][a-z\d-]{0,30}$/.test(element.localName) ? element.localName : '*';
  return parent.childElementCount === 1 ? tag : `${tag}:nth-child(${places.get(element)})`;
}

/**
 * Returns those of another document's locators that also match something in this one.
 * @param {string[]} locators
 */
export function locatorsInUse(locators) {
  return locators.filter((locator) => {
    if (!locator.startsWith('loc=css:') || !locator.includes('>')) return locatorCounts().has(locator);
    return document.querySelector(locator.slice('loc=css:'.length)) !== null;
  });
}
