// Rules out the elements that can't have a name, at a fraction of the cost of computing theirs.

import { shadowOf } from '../dom/core.js';
import { labelsOf } from '../dom/name.js';
import { foldCase } from '../dom/text.js';

/** These may take words from somewhere other than the element's own text and attributes. */
const NAMED_FROM_OUTSIDE = 'input, select, textarea, option, optgroup, slot, [aria-labelledby]';
const NAMING_ATTRIBUTE = /^(alt|title|placeholder|aria-.*)$/;
const MAX_PARTS = 16;

/** @type {(text: string) => string} The form of a sigma depends on the letter after it. */
const fold = (text) => foldCase(text).replaceAll('ς', 'σ');

let lastWords = '';
/** @type {string[]} */
let lastLetters = [];

/**
 * Reports whether the words could be part of an element's accessible name. They can't if one of their letters is in
 * none of the texts that the name is made from.
 * @param {Element} element
 * @param {string} words
 * @returns {boolean}
 */
export function mayBeInName(element, words) {
  if (words !== lastWords) [lastWords, lastLetters] = [words, [...new Set(fold(words).match(/[\p{L}\p{N}]/gu))]];
  const parts = element.firstElementChild ? [element, ...element.querySelectorAll('*')] : [element];
  if (parts.length > MAX_PARTS) return true;
  let source = element.textContent ?? '';
  for (const part of parts) {
    if (part.matches(NAMED_FROM_OUTSIDE) || labelsOf(part).length > 0 || shadowOf(part)) return true;
    for (const name of part.getAttributeNames()) if (NAMING_ATTRIBUTE.test(name)) source += ` ${part.getAttribute(name)}`;
  }
  source = fold(source);
  if (lastLetters.every((letter) => source.includes(letter))) return true;
  return parts.some((part) => ['::before', '::after'].some((pseudo) => getComputedStyle(part, pseudo).content.includes('"')));
}
