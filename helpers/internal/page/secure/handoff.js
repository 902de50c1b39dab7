// Supports requestHelp, which hands the page over to the user.

import { attachedElement, shadowOf } from '../dom/core.js';

/** @type {Animation[]} */
const highlights = [];

/**
 * Outlines an element for the user. It uses an animation, which follows the element and changes nothing in the DOM.
 * @param {number} id
 * @param {boolean} scroll
 */
export function highlight(id, scroll) {
  const element = attachedElement(id);
  if (scroll) element.scrollIntoView({ block: 'center', inline: 'nearest', behavior: 'instant' });
  const ring = { outline: '3px solid #f59e0b', outlineOffset: '3px', boxShadow: '0 0 0 10px #f59e0b44' };
  highlights.push(element.animate([ring, ring], { fill: 'forwards' }));
}

/** Removes every outline. */
export function clearHighlights() {
  for (const highlight of highlights.splice(0)) highlight.cancel();
}

/**
 * Reports whether a visible password field is filled in.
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
