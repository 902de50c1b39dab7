// The guard sees trusted input before the page does. It reports to Go what
// reached the target, and stops what is about to reach anything else.

import { controlOf, isSecretField } from '../dom/aria.js';
import { elementOf, holds, liveElement, parentOf, shadowOf } from '../dom/core.js';
import { described } from '../dom/describe.js';
import { hitAt, isLaidOut } from '../dom/geometry.js';
import { cleanText, shortened } from '../dom/text.js';
import { fieldOrSuccessor, liveField, readField } from './field.js';
import { isDisabled, reaches } from './hit-point.js';

/** @typedef {(event: Event) => void} Watcher */

/** A guard that Go never lifts, as after a lost connection, must not lock a person out. */
const GUARD_LIFE_MS = 30_000;

export const world = /** @type {{onInput?: Watcher | null, listenToInput?: () => void, report: (message: string) => void}} */ (
  /** @type {unknown} */ (globalThis)
);

/** Lifts the guard that is set. */
let liftGuard = () => {};

/**
 * @param {string} token tells this guard's reports from any other's
 * @param {string[]} moreTypes events to watch beside those of listen.js
 * @param {(event: Event, tell: (what: string) => void) => void} watch
 * @param {() => void} [onLift]
 */
export function setGuard(token, moreTypes, watch, onLift) {
  liftGuard();
  const expiry = performance.now() + GUARD_LIFE_MS;
  /** @type {(what: string) => void} */
  const tell = (what) => world.report(`${token} ${what}`);
  const watchForm = formWatcher(tell);
  /** @type {Watcher} */
  const watcher = (event) => {
    if (performance.now() > expiry) liftGuard();
    else if (event.isTrusted) {
      if (event.type !== 'invalid') watch(event, tell);
      watchForm(event);
    }
  };
  /** @type {(event: Event) => void} */
  const onNavigate = (event) => {
    if (/** @type {{downloadRequest?: string | null}} */ (event).downloadRequest != null) tell('download');
  };
  const history = /** @type {{navigation?: EventTarget}} */ (/** @type {unknown} */ (window)).navigation;
  const types = [...moreTypes, 'invalid'];
  world.listenToInput?.();
  world.onInput = watcher;
  for (const type of types) addEventListener(type, watcher, true);
  history?.addEventListener('navigate', onNavigate);
  liftGuard = () => {
    world.onInput = null;
    onLift?.();
    for (const type of types) removeEventListener(type, watcher, true);
    history?.removeEventListener('navigate', onNavigate);
    liftGuard = () => {};
  };
}

/**
 * Reports `invalid` and the first field for which the browser refuses to send a form. Its own bubble is no part of the page.
 * @param {(what: string) => void} tell
 * @returns {Watcher}
 */
function formWatcher(tell) {
  /** @type {HTMLFormElement | null} */
  let sending = null;
  return (event) => {
    if (event.type === 'click' || (event instanceof KeyboardEvent && event.type === 'keypress' && event.key === 'Enter')) {
      const receiver = receiverOf(event);
      const control = /** @type {HTMLInputElement | null} */ (receiver && controlOf(receiver));
      const submits = control?.matches(event.type === 'click' ? ':is(button, input):not([formnovalidate])' : 'input')
        && (event.type !== 'click' || /^(submit|image)$/.test(control.type));
      sending = (submits && control?.form) || null;
    }
    const field = /** @type {HTMLInputElement} */ (event.target);
    if (event.type !== 'invalid' || !sending || field.form !== sending || sending.hasAttribute('novalidate')) return;
    sending = null;
    // The browser's words may quote the value.
    tell(`invalid ${described(field)}: ${isSecretField(field) ? 'it is empty or invalid' : shortened(cleanText(field.validationMessage), 160)}`);
  };
}

/** @param {Event} event */
function swallow(event) {
  event.preventDefault();
  event.stopImmediatePropagation();
}

/**
 * The element that an event is for. Its path, as seen from here, ends at the host of a closed root.
 * @param {Event} event
 * @returns {Element | null}
 */
function receiverOf(event) {
  const first = event.composedPath().find((target) => target instanceof Element);
  if (!first || !shadowOf(first)) return first ?? null;
  const inner = event instanceof MouseEvent ? hitAt({ x: event.clientX, y: event.clientY }) : focusedElement();
  return holds(first, inner) ? inner : first;
}

/** @returns {Element | null} */
export function focusedElement() {
  let focused = document.activeElement;
  for (let inner = focused; inner; inner = shadowOf(inner)?.activeElement ?? null) focused = inner;
  return focused;
}

/**
 * Guards a press. It reports `down` and `up` for each one on the element, `click` when the click
 * event gets there, `miss` for a press that it has stopped, and `redrawn` if leaving a field
 * made the page put a twin in the element's place, which no click event reaches.
 * @param {string} token
 * @param {number} id the element; 0 stops every press, in a frame that only holds the target's
 * @param {boolean} anyElement whether a point was aimed at, whatever is there
 * @param {boolean} [isClick] whether the release is for the same element
 */
export function guardPress(token, id, anyElement, isClick = false) {
  const element = id ? liveElement(id) : null;
  let stopping = false;
  let pressed = false;
  let outlivedPress = false;
  /** @type {ReturnType<typeof holdPointer> | null} */
  let hold = null;
  setGuard(token, isClick ? ['change', 'blur', 'focus'] : [], (event, tell) => {
    if (/^(change|blur|focus)$/.test(event.type)) {
      outlivedPress ||= pressed && event.type !== 'focus' && !!element?.isConnected;
      hold?.check();
    }
    if (!(event instanceof MouseEvent)) return;
    const onTarget = () => anyElement || (!!element && reaches(element, receiverOf(event)));
    if (event.type === 'pointerdown') {
      pressed = true;
      stopping ||= !onTarget() || (!anyElement && !!element && isDisabled(element));
      tell(stopping ? 'miss' : 'down');
      if (isClick && element && !stopping && !anyElement) hold = holdPointer(element, /** @type {PointerEvent} */ (event));
    }
    if (stopping) swallow(event);
    else if (pressed && event.type === 'pointerup') {
      hold?.end();
      hold = null;
      if (outlivedPress && element && !element.isConnected && isInTwin(element, receiverOf(event))) tell('redrawn');
      tell('up');
    } else if (pressed && /^(click|auxclick|contextmenu)$/.test(event.type) && onTarget()) tell('click');
  }, () => hold?.end());
}

/**
 * As guardPress, for a press that is let go on the spot.
 * @param {string} token
 * @param {number} id
 * @param {boolean} anyElement
 */
export function guardClick(token, id, anyElement) {
  return guardPress(token, id, anyElement, true);
}

/**
 * Keeps the release and the click for an element that a press moves or covers, as when
 * the field that loses the focus shows a message. They would else go to what is there now.
 * @param {Element} element
 * @param {PointerEvent} press
 * @returns {{check: () => void, end: () => void}}
 */
function holdPointer(element, press) {
  const receiver = receiverOf(press);
  const check = () => {
    if (!isLaidOut(element) || reaches(element, hitAt({ x: press.clientX, y: press.clientY }))) return;
    observer.disconnect();
    try {
      (receiver?.isConnected ? receiver : element).setPointerCapture(press.pointerId);
    } catch {
      // The page has locked the pointer, or the button is up already.
    }
  };
  const observer = new MutationObserver(check);
  for (const root of new Set([document, element.getRootNode()])) observer.observe(root, { subtree: true, childList: true, attributes: true, characterData: true });
  return { check, end: () => observer.disconnect() };
}

/**
 * @param {Element} element
 * @param {Element | null} hit
 * @returns {boolean} whether hit lies in a copy of element
 */
function isInTwin(element, hit) {
  while (hit && (hit.localName !== element.localName || hit.id !== element.id || hit.textContent !== element.textContent)) hit = parentOf(hit);
  return hit !== null;
}

/**
 * Reports `over` or `miss` for where the pointer arrives.
 * @param {string} token
 * @param {number} id as for guardPress
 * @param {boolean} anyElement
 */
export function guardHover(token, id, anyElement) {
  const element = id ? liveElement(id) : null;
  // What the element shows on hover may cover it by the time of the pointermove.
  setGuard(token, ['pointerover', 'pointermove'], (event, tell) => {
    tell(anyElement || (element && reaches(element, receiverOf(event))) ? 'over' : 'miss');
  });
}

/**
 * Guards keys and text. It reports `key` at each keydown, `text` for the first
 * text, and `astray` for what it has stopped from landing outside the element.
 * @param {string} token
 * @param {number} id the element, or 0 if the focus may move
 * @returns {boolean} whether the browser's own list or picker is open, which takes keys out of the page's sight
 */
export function guardKeys(token, id) {
  const element = id ? liveField(id) : null;
  let gotText = false;
  setGuard(token, [], (event, tell) => {
    if (!/^(keydown|keypress|beforeinput)$/.test(event.type)) return;
    if (element && !holds(fieldOrSuccessor(id) ?? element, receiverOf(event))) {
      swallow(event);
      tell('astray');
    } else if (event.type === 'keydown') {
      tell('key');
    } else if (!gotText) {
      gotText = true;
      tell('text');
    }
  });
  return CSS.supports('selector(:open)') && [document, focusedElement()?.getRootNode()]
    .some((root) => !!(/** @type {ParentNode | undefined} */ (root)?.querySelector('select:open, input:open')));
}

/**
 * Guards a drop. It reports `accepts` if the page takes what is dragged over it, and `drop`.
 * @param {string} token
 */
export function guardDrop(token) {
  setGuard(token, ['dragover', 'drop'], (event, tell) => {
    if (event.type === 'drop') tell('drop');
    // The page's handlers have yet to run.
    else nextTask().then(() => event.defaultPrevented && tell('accepts'));
  });
}

/** @returns {Promise<void>} */
export function nextTask() {
  return new Promise((resolve) => {
    // The second timer comes after any that the page's handlers have yet to set.
    setTimeout(() => setTimeout(resolve));
    // A frame without scripts runs no timers.
    if (window !== top || origin === 'null') AbortSignal.timeout(50).onabort = () => resolve();
  });
}

/**
 * Lifts the guard once the page has done what it put off to its next task, such as leaving.
 * @param {number} field one to read back then, or 0
 * @returns {Promise<unknown>}
 */
export async function removeGuard(field) {
  const lift = liftGuard;
  await nextTask();
  if (liftGuard === lift) lift();
  return elementOf(field) && readField(field);
}

