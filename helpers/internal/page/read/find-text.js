// Tells whether a document shows a text.

import { cleanText, foldCase, visibleText } from '../dom/text.js';
import { pdfTextSoFar } from './pdf.js';

/** After this many places that don't show the text, the whole page is read instead. */
const MAX_CANDIDATES = 20;

/**
 * @param {string} text
 * @param {string} pattern a regular expression to use instead of text
 * @param {string} flags
 * @returns {boolean}
 */
export function hasVisibleText(text, pattern, flags) {
  const root = document.documentElement;
  const wanted = foldCase(cleanText(text));
  const pdf = cleanText(pdfTextSoFar());
  if (!pattern && !pdf && root && candidatesFor(cleanText(text), root).some((element) => foldCase(visibleText(element)).includes(wanted))) return true;
  // The text may still be in a shadow root or a caption, or be made of parts that are far apart in the DOM.
  const shown = pdf || (root ? visibleText(root) : '');
  return pattern ? new RegExp(pattern, flags).test(shown) : foldCase(shown).includes(wanted);
}

/**
 * Returns the innermost elements whose text content has the words. It reads no styles.
 * @param {string} words
 * @param {Element} root
 * @returns {Element[]}
 */
function candidatesFor(words, root) {
  const pattern = new RegExp(words.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&').replaceAll(' ', '\\s*'), 'i');
  const found = [];
  const pending = [root];
  for (let element = pending.pop(); element && found.length < MAX_CANDIDATES; element = pending.pop()) {
    const inner = [...element.children].filter((child) => pattern.test(child.textContent ?? ''));
    if (inner.length === 0 && element !== root) found.push(element);
    for (const child of inner.reverse()) pending.push(child);
  }
  return found;
}
