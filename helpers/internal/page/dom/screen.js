// Finds the parts of a document that are wholly off screen, so that a read of the viewport can skip their styles.

import { parentOf } from './core.js';
import { measurements, overlaps, selectMeasured } from './visible.js';

/** @import { Area, View } from './visible.js' */

/**
 * Reports whether only the viewport is being read, and nothing in an element is drawn there.
 * @param {View} view
 * @returns {boolean}
 */
export function isContentOffScreen({ element, display }) {
  const known = measurements();
  // A row's cells are needed to count the rows that they span.
  if (!known.screen || display === 'table-row' || display === 'contents') return false;
  known.onScreen ??= elementsOn(known.screen);
  if (known.onScreen.has(element)) return false;
  // Text may overflow its box.
  known.range.selectNodeContents(element);
  return !touches(known.range.getBoundingClientRect(), known.screen);
}

/**
 * Measures every element, because a positioned one may be anywhere, wherever its ancestors are.
 * @param {Area} screen
 * @returns {Set<Element>} the elements whose boxes are on screen, and their ancestors
 */
function elementsOn(screen) {
  const found = new Set();
  for (const element of selectMeasured('*')) {
    if (!touches(element.getBoundingClientRect(), screen)) continue;
    for (let at = /** @type {Element | null} */ (element); at && !found.has(at); at = parentOf(at)) found.add(at);
  }
  return found;
}

/**
 * @param {DOMRect} box
 * @param {Area} screen
 * @returns {boolean}
 */
function touches(box, screen) {
  return box.top <= screen.bottom && overlaps(box, screen, 0) && box.width + box.height > 0;
}
