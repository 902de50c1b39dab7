// A guard receives trusted input events before the page does. It reports to Go which ones reached the target, and
// cancels those that are about to reach anything else.

import { controlOf } from '../dom/aria.js';
import { attachedElement, elementOf, flatContains, parentOf, shadowOf } from '../dom/core.js';
import { elementLabel } from '../dom/describe.js';
import { hitAt, isLaidOut } from '../dom/geometry.js';
import { noteDecimalSeparator } from './amount.js';
import { beginBlurCheck, checkBlur, endBlurCheck } from './blur.js';
import { attachedField, fieldOrReplacement, readField } from './field.js';
import { hitOperates, isDisabled } from './hit-point.js';
import { notePointer, watchContent, watchPress } from './press.js';
import { currentReaction, noteEvent, ownTimer, validationText, watchReaction } from './reaction.js';

/** @typedef {(event: Event) => void} Watcher */

/** A guard expires so that it can't lock the user out if Go never removes it, as after a lost connection. */
const GUARD_TIMEOUT_MS = 30_000;

export const world = /** @type {{onInput?: Watcher | null, listenToInput?: () => void, report: (message: string) => void}} */ (
  /** @type {unknown} */ (globalThis)
);

/** Removes the current guard. */
let removeCurrentGuard = () => {};

/**
 * @param {string} token identifies this guard's reports
 * @param {string[]} moreTypes event types to watch in addition to those in listen.js
 * @param {(event: Event, tell: (what: string) => void) => void} watch
 * @param {() => void} [onRemove]
 */
export function installGuard(token, moreTypes, watch, onRemove) {
  removeCurrentGuard();
  watchReaction(token);
  beginBlurCheck(token);
  const expiry = performance.now() + GUARD_TIMEOUT_MS;
  /** @type {(what: string) => void} */
  const report = (what) => world.report(`${token} ${what}`);
  const watchForm = formWatcher(report);
  /** @type {Watcher} */
  const watcher = (event) => {
    if (performance.now() > expiry) removeCurrentGuard();
    else if (event.isTrusted) {
      const over = event instanceof MouseEvent && /^pointer(move|down)$/.test(event.type) && targetOf(event);
      if (over) notePointer(event, over);
      if (event.type !== 'invalid') watch(event, report);
      watchForm(event);
      noteEvent(event);
      checkBlur(event);
    }
  };
  /** @type {(event: Event) => void} */
  const onNavigate = (event) => {
    if (/** @type {{downloadRequest?: string | null}} */ (event).downloadRequest != null) report('download');
  };
  const history = /** @type {{navigation?: EventTarget}} */ (/** @type {unknown} */ (window)).navigation;
  const types = [...moreTypes, 'invalid'];
  world.listenToInput?.();
  world.onInput = watcher;
  for (const type of types) addEventListener(type, watcher, true);
  history?.addEventListener('navigate', onNavigate);
  removeCurrentGuard = () => {
    world.onInput = null;
    onRemove?.();
    for (const type of types) removeEventListener(type, watcher, true);
    history?.removeEventListener('navigate', onNavigate);
    removeCurrentGuard = () => {};
  };
}

/**
 * Reports `invalid` with the first field that makes the browser refuse to submit a form. The browser's own message is
 * not in the DOM.
 * @param {(what: string) => void} report
 * @returns {Watcher}
 */
function formWatcher(report) {
  /** @type {HTMLFormElement | null} */
  let sending = null;
  return (event) => {
    if (event.type === 'click' || (event instanceof KeyboardEvent && event.type === 'keypress' && event.key === 'Enter')) {
      const receiver = targetOf(event);
      const control = /** @type {HTMLInputElement | null} */ (receiver && controlOf(receiver));
      const submits = control?.matches(event.type === 'click' ? ':is(button, input):not([formnovalidate])' : 'input')
        && (event.type !== 'click' || /^(submit|image)$/.test(control.type));
      sending = (submits && control?.form) || null;
    }
    const field = /** @type {HTMLInputElement} */ (event.target);
    if (event.type !== 'invalid' || !sending || field.form !== sending || sending.hasAttribute('novalidate')) return;
    sending = null;
    // The browser's message may quote the value.
    report(`invalid ${elementLabel(field)}: ${validationText(field)}`);
  };
}

/** @param {Event} event */
export function cancelEvent(event) {
  event.preventDefault();
  event.stopImmediatePropagation();
}

/**
 * Returns an event's real target. From this world, composedPath stops at the host of a closed shadow root.
 * @param {Event} event
 * @returns {Element | null}
 */
export function targetOf(event) {
  const first = event.composedPath().find((target) => target instanceof Element);
  if (!first || !shadowOf(first)) return first ?? null;
  const inner = event instanceof MouseEvent ? hitAt({ x: event.clientX, y: event.clientY }) : focusedElement();
  return flatContains(first, inner) ? inner : first;
}

/** @returns {Element | null} */
export function focusedElement() {
  let focused = document.activeElement;
  for (let inner = focused; inner; inner = shadowOf(inner)?.activeElement ?? null) focused = inner;
  return focused;
}

/**
 * Guards a pointer press. It reports `down` and `up` for each press on the element, `click` when the click event
 * reaches it, and `miss` for a press that it cancelled. It reports `redrawn` if a field's blur made the page replace
 * the element with a copy, which gets no click event, and `acted` if the page needs no click event. It reports
 * `recycled` if it cancelled the input because the element's row now shows another item.
 * @param {string} token
 * @param {number} id the element, or 0 to cancel every press in an ancestor of the target's frame
 * @param {boolean} anyElement whether the target is a point, so that any element there will do
 * @param {boolean} [isClick] whether the release must reach the same element
 */
export function guardPress(token, id, anyElement, isClick = false) {
  const element = id ? attachedElement(id) : null;
  let stopping = false;
  let pressed = false;
  let outlivedPress = false;
  /** @type {ReturnType<typeof capturePointerIfMoved> | null} */
  let capture = null;
  let arrived = false;
  let replaced = false;
  let clicked = false;
  const contentChange = isClick && element && !anyElement ? watchContent(element) : null;
  const press = isClick && element ? watchPress(element) : null;
  installGuard(token, isClick ? ['change', 'blur', 'focus', 'pointerover'] : [], (event, report) => {
    arrived ||= event.type === 'pointerover' && !pressed;
    if (pressed && event.type === 'blur') press?.onBlur();
    if (/^(change|blur|focus)$/.test(event.type)) {
      outlivedPress ||= pressed && event.type !== 'focus' && !!element?.isConnected;
      capture?.check();
    }
    if (!(event instanceof MouseEvent)) return;
    const onTarget = () => anyElement || (!!element && hitOperates(element, targetOf(event)));
    // A page may render its response to the pointer's arrival only after the press.
    const change = arrived && !stopping && /^pointer(down|up)$/.test(event.type) ? contentChange?.(pressed) : '';
    if (change === 'recycled') report(change);
    stopping ||= Boolean(change);
    if (event.type === 'pointerup') arrived = false;
    if (event.type === 'pointerdown') {
      pressed = true;
      stopping ||= !onTarget() || (!anyElement && !!element && isDisabled(element));
      report(stopping ? 'miss' : 'down');
      if (isClick && element && !stopping && !anyElement) capture = capturePointerIfMoved(element, /** @type {PointerEvent} */ (event));
    }
    if (stopping) cancelEvent(event);
    else if (pressed && event.type === 'pointerup') {
      capture?.end();
      capture = null;
      replaced = !!element && !element.isConnected && isInCopy(element, targetOf(event));
      if (outlivedPress && replaced) report('redrawn');
      report('up');
    } else if (pressed && /^(click|auxclick|contextmenu)$/.test(event.type) && onTarget()) {
      clicked = true;
      report('click');
    }
  }, () => {
    capture?.end();
    if (pressed && !stopping && !clicked && press?.acted(replaced)) world.report(`${token} acted`);
  });
}

/**
 * Works like guardPress, for a press that is released at the same point.
 * @param {string} token
 * @param {number} id
 * @param {boolean} anyElement
 */
export function guardClick(token, id, anyElement) {
  return guardPress(token, id, anyElement, true);
}

/**
 * Captures the pointer if the press moves or covers the element, as when a blurred field shows a message. Otherwise the
 * release and the click would go to whatever is there now.
 * @param {Element} element
 * @param {PointerEvent} press
 * @returns {{check: () => void, end: () => void}}
 */
function capturePointerIfMoved(element, press) {
  const receiver = targetOf(press);
  const check = () => {
    if (!isLaidOut(element) || hitOperates(element, hitAt({ x: press.clientX, y: press.clientY }))) return;
    observer.disconnect();
    try {
      (receiver?.isConnected ? receiver : element).setPointerCapture(press.pointerId);
    } catch {
      // The page has locked the pointer, or the button has already been released.
    }
  };
  const observer = new MutationObserver(check);
  for (const root of new Set([document, element.getRootNode()])) observer.observe(root, { subtree: true, childList: true, attributes: true, characterData: true });
  return { check, end: () => observer.disconnect() };
}

/**
 * @param {Element} element
 * @param {Element | null} hit
 * @returns {boolean} whether hit is inside a copy of element
 */
function isInCopy(element, hit) {
  while (hit && (hit.localName !== element.localName || hit.id !== element.id || hit.textContent !== element.textContent)) hit = parentOf(hit);
  return hit !== null;
}

/**
 * Reports `over` if the pointer arrives on the element, and `miss` otherwise.
 * @param {string} token
 * @param {number} id as for guardPress
 * @param {boolean} anyElement
 */
export function guardHover(token, id, anyElement) {
  const element = id ? attachedElement(id) : null;
  // What the element shows on hover may cover it by the time of the pointermove.
  installGuard(token, ['pointerover', 'pointermove'], (event, report) => {
    report(anyElement || (element && hitOperates(element, targetOf(event))) ? 'over' : 'miss');
  });
}

/**
 * Guards keyboard input. It reports `key` for each keydown, `text` for the first text input, and `astray` when it
 * cancels input that would land outside the element.
 * @param {string} token
 * @param {number} id the element, or 0 if the focus may move
 * @returns {boolean} whether a native list or picker is open, in which case the page gets no key events
 */
export function guardKeys(token, id) {
  const element = id ? attachedField(id) : null;
  let gotText = false;
  installGuard(token, [], (event, report) => {
    if (!/^(keydown|keypress|beforeinput)$/.test(event.type)) return;
    if (element && !flatContains(fieldOrReplacement(id) ?? element, targetOf(event))) {
      cancelEvent(event);
      report('astray');
    } else if (event.type === 'keydown') {
      noteDecimalSeparator(targetOf(event));
      report('key');
    } else if (!gotText) {
      gotText = true;
      report('text');
    }
  });
  return CSS.supports('selector(:open)') && [document, focusedElement()?.getRootNode()]
    .some((root) => !!(/** @type {ParentNode | undefined} */ (root)?.querySelector('select:open, input:open')));
}

/**
 * Guards a drop. It reports `accepts` if the page accepts the dragged data, and `drop` when it is dropped.
 * @param {string} token
 */
export function guardDrop(token) {
  installGuard(token, ['dragover', 'drop'], (event, report) => {
    if (event.type === 'drop') report('drop');
    // The page's handlers have not run yet.
    else nextTask().then(() => event.defaultPrevented && report('accepts'));
  });
}

/** @returns {Promise<void>} */
export function nextTask() {
  return new Promise((resolve) => {
    // The second timer fires after any zero-delay timer that the page's handlers set.
    ownTimer(() => ownTimer(resolve));
    // A frame without scripts runs no timers.
    if (window !== top || origin === 'null') AbortSignal.timeout(50).onabort = () => resolve();
  });
}

/**
 * Removes the guard after the page's next task, in which the page may still navigate, and reports its reaction.
 * @param {number} field a field to read back afterwards, or 0
 * @returns {Promise<unknown>}
 */
export async function removeGuard(field) {
  const remove = removeCurrentGuard;
  await nextTask();
  if (removeCurrentGuard === remove) remove();
  endBlurCheck();
  const reaction = currentReaction();
  if (reaction.messages.length > 0 || reaction.timers || reaction.appearing) world.report(`reaction ${JSON.stringify(reaction)}`);
  return elementOf(field) && readField(field);
}

