import { attachedElement } from '../dom/core.js';
import { cancelEvent, installGuard, nextTask, targetOf } from './guard.js';
import { hitOperates, isDisabled } from './hit-point.js';

/**
 * Guards a touch, and the mouse events that the browser makes of it. It reports `down` if the touch reaches the
 * element, `miss` if it was cancelled, `astray` if only the mouse events were, and `end` once no more will come.
 * @param {string} token
 * @param {number} id as for guardPress
 * @param {boolean} anyElement
 */
export function guardTap(token, id, anyElement) {
  const element = id ? attachedElement(id) : null;
  let stopping = false;
  /** @type {Event[]} */
  const touches = [];
  installGuard(token, ['touchstart', 'touchend'], (event, report) => {
    const isTouch = event.type.startsWith('touch');
    if (!isTouch && !(event instanceof MouseEvent)) return;
    if (!stopping && (event.type === 'pointerdown' || event.type === 'mousedown')) {
      stopping = !anyElement && (!element || isDisabled(element) || !hitOperates(element, targetOf(event)));
      if (event.type === 'pointerdown') report(stopping ? 'miss' : 'down');
      else if (stopping) report('astray');
    }
    // A touch listener on the window is passive, so it can only hide the event from the page.
    if (stopping && isTouch) event.stopImmediatePropagation();
    else if (stopping) cancelEvent(event);
    if (isTouch) touches.push(event);
    if (event.type === 'click') report('end');
    // No click follows a touch that the page's handlers, which have not run yet, cancel.
    else if (event.type === 'touchend') nextTask().then(() => touches.some((touch) => touch.defaultPrevented) && report('end'));
  });
}
