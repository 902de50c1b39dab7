/* exported hasFocus */

/**
 * Reports whether the focus is on an element of this document, and not in one of its frames.
 * @returns {boolean}
 */
function hasFocus() {
  return document.activeElement?.matches(':focus') ?? false;
}
