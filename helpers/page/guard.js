// The guard sees trusted input before the page does. It reports to Go what
// reached the target, and stops what is about to reach anything else.

/** @typedef {(event: Event) => void} Watcher */

/** A guard that Go never lifts, as after a lost connection, must not lock a person out. */
const GUARD_LIFE_MS = 30_000;

const world = /** @type {{onInput?: Watcher | null, listenToInput?: () => void, report: (message: string) => void}} */ (
  /** @type {unknown} */ (globalThis)
);

/** Lifts the guard that is set. */
let liftGuard = () => {};

/**
 * @param {string} token tells this guard's reports from any other's
 * @param {string[]} moreTypes events to watch beside those of listen.js
 * @param {(event: Event, tell: (what: string) => void) => void} watch
 */
function setGuard(token, moreTypes, watch) {
  liftGuard();
  const expiry = performance.now() + GUARD_LIFE_MS;
  /** @type {(what: string) => void} */
  const tell = (what) => world.report(`${token} ${what}`);
  /** @type {Watcher} */
  const watcher = (event) => {
    if (performance.now() > expiry) liftGuard();
    else if (event.isTrusted) watch(event, tell);
  };
  /** @type {(event: Event) => void} */
  const onNavigate = (event) => {
    if (/** @type {{downloadRequest?: string | null}} */ (event).downloadRequest != null) tell('download');
  };
  const history = /** @type {{navigation?: EventTarget}} */ (/** @type {unknown} */ (window)).navigation;
  world.listenToInput?.();
  world.onInput = watcher;
  for (const type of moreTypes) addEventListener(type, watcher, true);
  history?.addEventListener('navigate', onNavigate);
  liftGuard = () => {
    world.onInput = null;
    for (const type of moreTypes) removeEventListener(type, watcher, true);
    history?.removeEventListener('navigate', onNavigate);
    liftGuard = () => {};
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
function focusedElement() {
  let focused = document.activeElement;
  for (let inner = focused; inner; inner = shadowOf(inner)?.activeElement ?? null) focused = inner;
  return focused;
}

/**
 * Guards a click. It reports `down` and `up` for each press on the element, `click`
 * when the click event gets there, and `miss` for a press that it has stopped.
 * @param {string} token
 * @param {number} id the element; 0 stops every press, in a frame that only holds the target's
 * @param {boolean} anyElement whether a point was aimed at, whatever is there
 */
api.guardPress = (token, id, anyElement) => {
  const element = id ? liveElement(id) : null;
  let stopping = false;
  let pressed = false;
  setGuard(token, [], (event, tell) => {
    if (!(event instanceof MouseEvent)) return;
    const onTarget = () => anyElement || (!!element && reaches(element, receiverOf(event)));
    if (event.type === 'pointerdown') {
      pressed = true;
      stopping ||= !onTarget() || (!anyElement && !!element && isDisabled(element));
      tell(stopping ? 'miss' : 'down');
    }
    if (stopping) swallow(event);
    else if (pressed && event.type === 'pointerup') tell('up');
    else if (pressed && /^(click|auxclick|contextmenu)$/.test(event.type) && onTarget()) tell('click');
  });
};

/**
 * Reports `over` or `miss` for where the pointer arrives.
 * @param {string} token
 * @param {number} id as for guardPress
 * @param {boolean} anyElement
 */
api.guardHover = (token, id, anyElement) => {
  const element = id ? liveElement(id) : null;
  // What the element shows on hover may cover it by the time of the pointermove.
  setGuard(token, ['pointerover', 'pointermove'], (event, tell) => {
    tell(anyElement || (element && reaches(element, receiverOf(event))) ? 'over' : 'miss');
  });
};

/**
 * Guards keys and text. It reports `key` at each keydown, `text` for the first
 * text, and `astray` for what it has stopped from landing outside the element.
 * @param {string} token
 * @param {number} id the element, or 0 if the focus may move
 */
api.guardKeys = (token, id) => {
  const element = id ? liveElement(id) : null;
  let gotText = false;
  setGuard(token, [], (event, tell) => {
    if (!/^(keydown|keypress|beforeinput)$/.test(event.type)) return;
    if (element && !holds(element, receiverOf(event))) {
      swallow(event);
      tell('astray');
    } else if (event.type === 'keydown') {
      tell('key');
    } else if (!gotText) {
      gotText = true;
      tell('text');
    }
  });
};

/**
 * Guards a drop. It reports `accepts` if the page takes what is dragged over it, and `drop`.
 * @param {string} token
 */
api.guardDrop = (token) => {
  setGuard(token, ['dragover', 'drop'], (event, tell) => {
    if (event.type === 'drop') tell('drop');
    // The page's handlers have yet to run.
    else nextTask().then(() => event.defaultPrevented && tell('accepts'));
  });
};

/** @returns {Promise<void>} */
function nextTask() {
  // A frame without scripts runs no timers.
  const { port1, port2 } = new MessageChannel();
  return new Promise((resolve) => {
    port1.onmessage = () => resolve();
    setTimeout(() => port2.postMessage(null));
    AbortSignal.timeout(50).onabort = () => resolve();
  });
}

/**
 * Lifts the guard once the page has done what it put off to its next task, such as leaving.
 * @returns {Promise<void>}
 */
api.liftGuard = async () => {
  const lift = liftGuard;
  await nextTask();
  if (liftGuard === lift) lift();
};

/** @returns {Promise<void>} */
api.nextTask = nextTask;
