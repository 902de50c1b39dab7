// Makes locators for saved scripts, which must keep working when the layout changes.

import { CONTROL_ROLES, roleOf } from '../dom/aria.js';
import { attachedElement, selectAll } from '../dom/core.js';
import { isLaidOut, operableElement } from '../dom/geometry.js';
import { nameOf } from '../dom/name.js';
import { cleanText, foldCase } from '../dom/text.js';
import { GENERATED, matchingLocators, NAMING_ATTRIBUTES } from './locator.js';
import { byText, byXPath, hasHref, hasName, WITHOUT_TEXT } from './match.js';

const ROW_SELECTOR = 'tr, li, article, section, fieldset, form, dialog, nav, [role=row], [role=listitem], [role=dialog]';
/** The limit is low because each scope costs a search of the page. */
const MAX_SCOPES = 3;

/**
 * Returns a locator that matches only this element, and never by position. It examines only similar elements, whereas
 * locatorOf examines the whole page.
 * @param {number} id
 * @returns {string} '' if there is none
 */
export function durableLocator(id) {
  const element = attachedElement(id);
  /** @type {(matches: Element[]) => boolean} */
  const isUnique = (matches) => matches.includes(element) && matches.every((match) => match === element || !isLaidOut(operableElement(match)));
  const own = matchingLocators(element).find((target) => isUnique(matchesAmongSimilar(element, target)));
  if (own) return own;
  const text = quotableText(element);
  if (text && !CONTROL_ROLES.has(roleOf(element))) {
    const matches = byText({ kind: 'text', value: text, exact: true }, document);
    if (isUnique(matches.map((match) => match.element))) return `text="${text}"`;
  }

  const named = ['aria-label', 'name', 'title', 'type'].find((name) => isQuotable(element.getAttribute(name) ?? ''));
  const test = text ? `[normalize-space()="${text}"]` : named ? `[@${named}="${element.getAttribute(named)}"]` : '';
  if (!/^[a-z][a-z\d-]*$/.test(element.localName) || element.getRootNode() !== document) return '';
  const step = `//${element.localName}${test}`;
  let tried = 0;
  for (const [around, path] of scopesAround(element)) {
    if (tried++ === MAX_SCOPES || !isUnique(byXPath(step, around))) break;
    if (isUnique(byXPath(path + step, document))) return `xpath=${path}${step}`;
  }
  return '';
}

/**
 * Returns the matches of one of an element's matchingLocators. It skips the slow checks for elements that clearly
 * differ.
 * @param {Element} element
 * @param {string} target
 * @returns {Element[]}
 */
function matchesAmongSimilar(element, target) {
  const [, kind, value] = /^loc=(\w+):(.*)$/s.exec(target) ?? [];
  if (kind === 'css') return selectAll(value, document);
  if (kind === 'href') {
    const lastPart = /([\w-]*)[^\w-]*$/.exec(value.split(/[?#]/)[0])?.[1] ?? '';
    return selectAll(lastPart ? `a[href*="${lastPart}"], a[href^="?"]` : 'a[href]', document).filter((link) => link === element || hasHref(link, value));
  }
  const [role, name] = [roleOf(element), nameOf(element)];
  const word = foldCase(name.split(' ')[0]);
  /** @type {(other: Element) => boolean} */
  const mayHaveName = (other) => {
    const text = other.matches('a, button') && !other.matches('[aria-label], [aria-labelledby], :has(img, svg, [aria-label])') ? other.textContent : '';
    return other === element || !text?.trim() || foldCase(text).includes(word);
  };
  return selectAll(`${role === 'link' ? 'a, area' : 'button, input, select, textarea, summary, option, [contenteditable]'}, [role], ${CSS.escape(element.localName)}`, document)
    .filter((other) => mayHaveName(other) && roleOf(other) === role && hasName(other, { kind, value: role, name, exact: true }));
}

/**
 * @param {Element} element
 * @returns {Generator<[Element, string]>} its ancestors, nearest first, each with an XPath that uses an identifying attribute or a text inside it
 */
function* scopesAround(element) {
  const ownText = quotableText(element);
  for (let at = element.parentElement; at && at !== document.body; at = at.parentElement) {
    for (const attribute of NAMING_ATTRIBUTES) {
      const value = at.getAttribute(attribute) ?? '';
      if (isQuotable(value) && !GENERATED.test(value)) yield [at, `//*[@${attribute}="${value}"]`];
    }
    const isCard = at.localName === 'div' && isQuotable(at.className);
    if (!(isCard || at.matches(ROW_SELECTOR)) || !/^[a-z]+$/.test(at.localName)) continue;
    const label = labelIn(at, element, ownText);
    if (label) yield [at, `//text()[normalize-space()="${label}"]/ancestor::${at.localName}${isCard ? `[@class="${at.className}"]` : ''}[1]`];
  }
}

/**
 * @param {Element} row
 * @param {Element} element
 * @param {string} ownText
 * @returns {string} the row's first text outside the element, skipping numbers and prices
 */
function labelIn(row, element, ownText) {
  const walker = document.createTreeWalker(row, NodeFilter.SHOW_TEXT);
  for (let seen = 0, node = walker.nextNode(); node && seen < 50; node = walker.nextNode(), seen++) {
    const words = cleanText(node.nodeValue ?? '');
    const isOwn = element.contains(node) || words === ownText || WITHOUT_TEXT.has(node.parentElement?.localName ?? '');
    if (!isOwn && isQuotable(words) && /\p{L}{2}/u.test(words)) return words;
  }
  return '';
}

/**
 * @param {Element} element
 * @returns {string} its text, if that can be quoted in a locator
 */
function quotableText(element) {
  const text = cleanText(element.textContent ?? '');
  return !element.matches('textarea, select') && isQuotable(text) ? text : '';
}

/**
 * @param {string} text
 * @returns {boolean}
 */
function isQuotable(text) {
  return text !== '' && text.length <= 80 && text === cleanText(text) && !/["\\]|@\d|<<</.test(text);
}
