// This module forwards the user's mouse, touch and keyboard input from the live view to the page.

import { byId, field } from './dom.js';

const screen = byId('screen');
const viewport = byId('viewport');
const keys = field('keys');
const onApple = /Mac|iPhone|iPad/.test(navigator.userAgent);
const buttonNames = ['left', 'middle', 'right'];

/** @param {MouseEvent | KeyboardEvent} event The protocol's bits. */
const modifiersOf = (event) => +event.altKey | +event.ctrlKey << 1 | +event.metaKey << 2 | +event.shiftKey << 3;

/**
 * @typedef {object} Page
 * @property {() => boolean} held Whether the user controls its space.
 * @property {() => { width: number, height: number }} size In its CSS pixels.
 * @property {(input: object) => void} send
 */

/** @param {Page} page */
export function passInput(page) {
  passMouse(page);
  passTouch(page);
  passKeys(page);
  passText(page);
}

/** @param {Page} page @param {MouseEvent} event */
function pointOf(page, event) {
  const box = screen.getBoundingClientRect();
  const { width, height } = page.size();
  return { x: (event.clientX - box.left) * width / box.width, y: (event.clientY - box.top) * height / box.height };
}

/**
 * Scrolls the zoomed view as far as it goes, and returns the remaining distance, which is for the page.
 * @param {number} x
 * @param {number} y
 */
function pan(x, y) {
  const { scrollLeft, scrollTop } = viewport;
  viewport.scrollBy(x, y);
  return { deltaX: viewport.scrollLeft === scrollLeft ? x : 0, deltaY: viewport.scrollTop === scrollTop ? y : 0 };
}

/** @param {Page} page */
function passMouse(page) {
  /** @type {string | undefined} The button that went down in the view, and may come up outside it. */
  let pressed;
  /** @param {string} kind @param {MouseEvent} event @param {object} details */
  const pass = (kind, event, details) =>
    page.send({ kind, ...pointOf(page, event), buttons: event.buttons, modifiers: modifiersOf(event), ...details });

  screen.addEventListener('mousedown', (event) => {
    if (!page.held() || !buttonNames[event.button]) return;
    event.preventDefault();
    const stage = byId('stage').getBoundingClientRect();
    keys.style.left = `${event.clientX - stage.left}px`;
    keys.style.top = `${event.clientY - stage.top}px`;
    keys.focus({ preventScroll: true });
    pressed = buttonNames[event.button];
    pass('mousePressed', event, { button: pressed, clicks: event.detail });
  });
  addEventListener('mousemove', (event) => {
    if (pressed || event.target === screen) pass('mouseMoved', event, { button: pressed });
  });
  addEventListener('mouseup', (event) => {
    if (!pressed) return;
    pass('mouseReleased', event, { button: buttonNames[event.button], clicks: event.detail });
    if (event.buttons === 0) pressed = undefined;
  });
  screen.addEventListener('contextmenu', (event) => {
    if (page.held()) event.preventDefault();
  });
  screen.addEventListener('wheel', (event) => {
    if (!page.held() || event.ctrlKey) return;
    event.preventDefault();
    const unit = [1, 32, page.size().height][event.deltaMode];
    pass('mouseWheel', event, pan(event.deltaX * unit, event.deltaY * unit));
  }, { passive: false });
}

/**
 * A finger that moves scrolls the page. The browser turns a tap into mouse events.
 * @param {Page} page
 */
function passTouch(page) {
  let start = { x: 0, y: 0 };
  let last = { clientX: 0, clientY: 0 };
  screen.addEventListener('pointerdown', (event) => {
    start = pointOf(page, event);
    last = event;
  });
  screen.addEventListener('pointermove', (event) => {
    if (event.pointerType !== 'touch' || !event.isPrimary || !page.held()) return;
    const scale = page.size().width / screen.clientWidth;
    page.send({ kind: 'mouseWheel', ...start, ...pan((last.clientX - event.clientX) * scale, (last.clientY - event.clientY) * scale) });
    last = event;
  });
}

/** @param {KeyboardEvent} event @returns {string} What the key types. */
function textOf(event) {
  const shortcut = !event.getModifierState('AltGraph') && (event.ctrlKey || event.metaKey || event.altKey && !onApple);
  if (shortcut) return '';
  if (event.key === 'Enter') return '\r';
  return [...event.key].length === 1 ? event.key : '';
}

/** @param {KeyboardEvent} event Whether it ends as text in the field: an input method's, or a paste. */
function makesText({ isComposing, keyCode, key, ctrlKey, metaKey, shiftKey, altKey }) {
  const pastes = (ctrlKey || metaKey) && !altKey && keyCode === 86 || shiftKey && key === 'Insert';
  return pastes || isComposing || keyCode === 229 || key === 'Dead' || key === 'Unidentified';
}

/** @param {Page} page */
function passKeys(page) {
  /** @type {Map<string, object>} The keys that the page takes to be down. */
  const down = new Map();

  screen.addEventListener('keydown', (event) => {
    if (event.key !== 'Enter' || event.repeat || !page.held()) return;
    event.preventDefault();
    keys.focus({ preventScroll: true });
  });
  keys.addEventListener('keydown', (event) => {
    if (makesText(event)) return;
    event.preventDefault();
    if (event.key === 'Escape' && event.shiftKey) return screen.focus();
    // Ignore a repeating key that was pressed elsewhere, such as the Enter that moved the focus here.
    if (event.repeat && !down.has(event.code)) return;
    const key = { key: event.key, code: event.code, keyCode: event.keyCode, location: event.location };
    const text = textOf(event);
    down.set(event.code, key);
    // Don't forward Alt and Control if they only selected the character.
    page.send({ kind: 'keyDown', ...key, text, repeat: event.repeat, modifiers: modifiersOf(event) & (text ? 8 : 15) });
  });
  keys.addEventListener('keyup', (event) => {
    const key = down.get(event.code);
    if (down.delete(event.code)) page.send({ kind: 'keyUp', ...key, modifiers: modifiersOf(event) });
  });
  keys.addEventListener('blur', () => {
    for (const key of down.values()) page.send({ kind: 'keyUp', ...key });
    down.clear();
  });
}

/** @param {Page} page */
function passText(page) {
  function flush() {
    if (keys.value) page.send({ kind: 'text', text: keys.value });
    keys.value = '';
  }
  keys.addEventListener('paste', (event) => {
    event.preventDefault();
    const text = event.clipboardData?.getData('text/plain');
    if (text) page.send({ kind: 'paste', text });
  });
  keys.addEventListener('compositionend', flush);
  keys.addEventListener('input', (event) => {
    if (!(event instanceof InputEvent && event.isComposing)) flush();
  });
  // A phone's keyboard reports Backspace only through this event.
  keys.addEventListener('beforeinput', (event) => {
    if (event.inputType !== 'deleteContentBackward' || keys.value) return;
    for (const kind of ['keyDown', 'keyUp']) page.send({ kind, key: 'Backspace', code: 'Backspace', keyCode: 8 });
  });
}
