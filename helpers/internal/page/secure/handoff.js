// What requestHelp needs of a page.

import { liveElement, shadowOf } from '../dom/core.js';

/** @type {Animation[]} */
const highlights = [];

/**
 * Outlines an element for a person. An animation follows it, and changes nothing in the DOM.
 * @param {number} id
 * @param {boolean} scroll
 */
export function highlight(id, scroll) {
  const element = liveElement(id);
  if (scroll) element.scrollIntoView({ block: 'center', inline: 'nearest', behavior: 'instant' });
  const ring = { outline: '3px solid #f59e0b', outlineOffset: '3px', boxShadow: '0 0 0 10px #f59e0b44' };
  highlights.push(element.animate([ring, ring], { fill: 'forwards' }));
}

/** Removes every outline. */
export function clearHighlights() {
  for (const highlight of highlights.splice(0)) highlight.cancel();
}

/**
 * Whether a password field that is shown has something in it.
 * @param {Document | ShadowRoot} root
 * @returns {boolean}
 */
export function hasFilledPassword(root = document) {
  return [...root.querySelectorAll('*')].some((element) => {
    if (element instanceof HTMLInputElement) return element.type === 'password' && element.value !== '' && element.checkVisibility();
    const shadow = shadowOf(element);
    return shadow !== undefined && hasFilledPassword(shadow);
  });
}
