// Tells Go if the value that an action has reported changes when its field loses the focus in a later action.

import { isSecretField, isTextInput } from '../dom/aria.js';
import { nameOf } from '../dom/name.js';
import { world } from './guard.js';

/**
 * @typedef {object} WatchedField
 * @property {HTMLInputElement | HTMLTextAreaElement} field
 * @property {string} value
 * @property {boolean} secret
 * @property {string} action the one that read the value
 * @property {'focused' | 'paused' | 'leaving' | 'left'} stage it is paused while the page handles a click or a key, which
 * may clear the field on purpose
 */

/** @type {WatchedField | null} */
let watched = null;
let currentAction = '';

/** @param {Event} event a change or a blur, which the field's own listeners have not handled yet */
function onLeaving({ target, type, isTrusted }) {
  if (!isTrusted || watched?.field !== target) return;
  if (watched.stage === 'focused' && watched.field.value === watched.value) watched.stage = 'leaving';
  if (watched.stage !== 'leaving' || type !== 'blur') return;
  watched.stage = 'left';
  // The field's frame may get no further input. Unlike a timer, this is not taken for the page's own.
  AbortSignal.timeout(0).onabort = reportIfChanged;
}

function reportIfChanged() {
  if (watched?.stage !== 'left') return;
  const { field, value, secret, action } = watched;
  watched = null;
  if (field.value === value || action === currentAction) return;
  const name = nameOf(field) || field.name || field.id;
  /** @type {(text: string) => string} */
  const letters = (text) => text.replace(/[^\p{L}\p{N}]/gu, '');
  if (!secret && !isSecretField(field)) world.report(`blurred ${JSON.stringify({ name, before: value, after: field.value })}`);
  else if (letters(value) !== letters(field.value)) world.report(`blurred ${JSON.stringify({ name, secret: true })}`);
}

/** @param {Element} field one whose value is being read for an action's result */
export function watchBlur(field) {
  if (!isTextInput(field) || !field.matches(':focus')) return;
  reportIfChanged();
  watched = { field, value: field.value, secret: isSecretField(field), action: currentAction, stage: 'focused' };
  for (const type of ['change', 'blur']) field.addEventListener(type, onLeaving, true);
}

/** @param {string} token that of the guard that is being installed */
export function beginBlurCheck(token) {
  [currentAction = ''] = token.split('.');
}

/**
 * Compares the value before the page handles the rest of the input, as it may then send and reset its form.
 * @param {Event} event a trusted event that the page has not handled yet
 */
export function checkBlur(event) {
  if (!/^(pointerup|click|keydown|keyup|beforeinput)$/.test(event.type)) return;
  reportIfChanged();
  const mayEdit = event.type === 'click' || (event instanceof KeyboardEvent && event.type === 'keydown' && !/^(Tab|Shift)$/.test(event.key));
  if (mayEdit && watched?.stage === 'focused') watched.stage = 'paused';
}

/** Ends the check of one piece of input. A field that still has the focus and its value is watched further. */
export function endBlurCheck() {
  reportIfChanged();
  if (watched?.field.matches(':focus') && watched.field.value === watched.value) watched.stage = 'focused';
  else watched = null;
}
