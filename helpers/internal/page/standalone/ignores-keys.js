// Evaluates to true if the focused input has no key listener of its own. It runs in the page's world, because the
// console's getEventListeners lists only those of the world that calls it.

(() => {
  let field = document.activeElement;
  while (field?.shadowRoot?.activeElement) field = field.shadowRoot.activeElement;
  if (field?.localName !== 'input') return false;
  const listeners = /** @type {any} */ (globalThis).getEventListeners(field);
  return !listeners.keydown && !listeners.keypress;
})();
