/* exported showLoan, endLoan */

// Runs in our isolated world of each frame of a borrowed tab.

/**
 * Marks the tab as borrowed for a few more seconds. A page is not told when its debugger disconnects, so the mark and
 * the listeners remove themselves unless this is called again.
 * @param {string} text
 * @param {number} lapseMs
 */
function showLoan(text, lapseMs) {
  const world = /** @type {any} */ (globalThis);
  clearTimeout(world.loanLapse);
  world.loanLapse = setTimeout(endLoan, lapseMs);
  world.listenToInput?.();
  if (window !== top || !(document.documentElement instanceof HTMLElement)) return;
  if (!world.loanMark) {
    const frame = document.createElement('run-browser-loan');
    const label = document.createElement('span');
    frame.inert = true;
    frame.popover = 'manual';
    frame.setAttribute('aria-hidden', 'true');
    frame.style.cssText = 'all: initial; position: fixed; inset: 0; z-index: 2147483647; display: flex; align-items: end; ' +
      'justify-content: center; border: 3px solid #b45309; pointer-events: none';
    label.style.cssText = 'all: initial; padding: 3px 12px 1px; border-radius: 6px 6px 0 0; background: #b45309; color: white; ' +
      'font: 13px/1.4 system-ui, sans-serif; pointer-events: none';
    frame.append(label);
    world.loanMark = frame;
  }
  const mark = world.loanMark;
  if (mark.textContent !== text) mark.firstChild.textContent = text;
  if (mark.isConnected) return;
  document.documentElement.append(mark);
  mark.showPopover();
}

/** Removes the mark and our listeners from the page. */
function endLoan() {
  const world = /** @type {any} */ (globalThis);
  clearTimeout(world.loanLapse);
  world.loanMark?.remove();
  world.showTakeover?.(null);
  world.stopListening?.();
}
