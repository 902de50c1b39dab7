// Watches how a document reacts to an action: which messages appear, and whether the page sets timers.

import { isSecretField } from '../dom/aria.js';
import { flatContains } from '../dom/core.js';
import { LiveQuery } from '../dom/live-query.js';
import { nameOf } from '../dom/name.js';
import { cleanText, rawVisibleText, truncate } from '../dom/text.js';
import { startMeasurements, viewOf } from '../dom/visible.js';

/** @typedef {{messages: string[], timers: boolean, typed: boolean, appearing: boolean}} Reaction Go's reaction */

const ALERTS = '[role=alert], [role=status]';
const LIVE_REGIONS = '[aria-live=polite], [aria-live=assertive]';
/** Many pages mark a message only by its class or id. The selector is a fast first test for the pattern. */
const NAMED = `${['oast', 'nack', 'lash', 'lert', 'oti', 'rror', 'invalid'].map((part) => `[class*=${part}]`).join()}, #toast, #snackbar, #flash, #error`;
const MESSAGE_NAME = /(^|[^a-z])(toast(ify)?|snack-?bar|flash|alert|notice|notification|error(s|list)?|invalid-feedback)($|[^a-z])/;
const MAX_CANDIDATES = 200;
/** An element with more text than this is content, unless its role says that it is a message. */
const MAX_UNMARKED_LENGTH = 400;
/** Go cuts each message further, after it has redacted it. */
const MAX_LENGTH = 4000;
/** How long a message is given to fade or slide in. */
const APPEAR_TIMEOUT_MS = 500;

const possibleMessages = new LiveQuery(
  `${ALERTS}, ${LIVE_REGIONS}, [aria-invalid=true], ${NAMED}`, ['role', 'aria-live', 'aria-invalid', 'class', 'id'],
);

let action = '';
/** @type {Map<Element, string[]>} The lines of each message that was visible before the action. */
let before = new Map();
/** @type {Set<Element>} The possible messages that had text but were not visible before the action. */
let hiddenBefore = new Set();
/** @type {Set<Node>} The messages whose text the page has written again. */
let rewritten = new Set();
/** @type {MutationObserver[]} */
let observers = [];
/** @type {HTMLInputElement[]} */
let invalidFields = [];
let typed = false;
/** The id of the newest timer, if the page has set none since it was last checked. */
let expectedTimerId = 0;

/**
 * Sets a zero-delay timer that doesn't count as the page's.
 * @param {() => void} callback
 */
export function ownTimer(callback) {
  expectedTimerId++;
  setTimeout(callback);
}

/**
 * Reports whether the page has set a timer since the last call. All worlds of a document take their timer ids from one
 * counter, so this needs no change to the page's setTimeout.
 * @returns {boolean}
 */
function takeTimers() {
  const id = setTimeout(() => {});
  clearTimeout(id);
  const skipped = id > expectedTimerId + 1;
  expectedTimerId = id;
  return skipped;
}

/**
 * @param {Element} element
 * @returns {Element[]} the element if it can show a message, or the descriptions of an invalid field
 */
function messageElements(element) {
  if (element.ariaInvalid === 'true') {
    const root = /** @type {Document | ShadowRoot} */ (element.getRootNode());
    const ids = element.getAttribute('aria-errormessage') ?? element.getAttribute('aria-describedby') ?? '';
    return ids.split(/\s+/).flatMap((id) => root.getElementById(id) ?? []);
  }
  if (element.matches(ALERTS)) return [element];
  const words = `${element.getAttribute('class')} ${element.id}`.replace(/(?<=[a-z])(?=[A-Z])/g, '-').toLowerCase();
  if (!element.matches(LIVE_REGIONS) && !MESSAGE_NAME.test(words)) return [];
  const isContent = element.closest('pre, code, a, button, [contenteditable], [role=log], [role=timer]') ?? element.querySelector('input, select, textarea');
  return isContent || cleanText(element.textContent ?? '').length > MAX_UNMARKED_LENGTH ? [] : [element];
}

/** @returns {{visible: Map<Element, string[]>, hidden: Set<Element>}} the messages with text, outer ones first */
function findMessages() {
  const visible = new Map();
  const hidden = new Set();
  const candidates = possibleMessages.current();
  if (candidates.length > 0) startMeasurements(null);
  for (const element of candidates.flatMap(messageElements)) {
    if (visible.size === MAX_CANDIDATES) break;
    const lines = rawVisibleText(viewOf(element)).split('\n').map(cleanText).filter(Boolean);
    if (lines.length > 0) visible.set(element, lines);
    else if (/\S/.test(element.textContent ?? '')) hidden.add(element);
  }
  return { visible, hidden };
}

/**
 * @param {Element} element a message that is not visible
 * @returns {boolean} whether it is fading or sliding in, or is new and about to
 */
function isAppearing(element) {
  if (before.has(element) || !element.checkVisibility()) return false;
  if (!hiddenBefore.has(element) && !element.checkVisibility({ opacityProperty: true })) return true;
  return document.getAnimations().some(({ effect, playState }) => {
    const target = effect instanceof KeyframeEffect && effect.getComputedTiming().endTime !== Infinity && effect.target;
    return playState === 'running' && !!target && (flatContains(target, element) || flatContains(element, target));
  });
}

/**
 * Remembers the messages that are visible now, unless this action has already done so.
 * @param {string} token the action's token, or that of one of its guards
 */
export function watchReaction(token) {
  const [id = ''] = token.split('.');
  if (id !== action) {
    for (const observer of observers) observer.disconnect();
    ({ visible: before, hidden: hiddenBefore } = findMessages());
    [action, rewritten, invalidFields, typed] = [id, new Set(), [], false];
    observers = [...before.keys()].map((element) => {
      const observer = new MutationObserver(() => {
        rewritten.add(element);
        observer.disconnect();
      });
      observer.observe(element, { subtree: true, childList: true, characterData: true });
      return observer;
    });
  }
  takeTimers();
}

/** @param {Event} event a trusted event that the page has not handled yet */
export function noteEvent(event) {
  // The timers that the pointer set on its way here are not a reaction to the press.
  if (event.type === 'pointerdown') takeTimers();
  if (event.type === 'input') typed ||= event instanceof InputEvent && event.composedPath()[0] instanceof HTMLInputElement;
  if (event.type === 'invalid') invalidFields.push(/** @type {HTMLInputElement} */ (event.target));
}

/**
 * @param {Element} element
 * @param {string[]} lines
 * @returns {string[]} the lines that are new, or all of them if the page has shown the same message again
 */
function newLines(element, lines) {
  const old = [...(before.get(element) ?? [])];
  if (rewritten.has(element) && old.join() === lines.join()) return lines;
  return lines.filter((line) => !old.includes(line) || !old.splice(old.indexOf(line), 1));
}

/** @returns {Reaction} the messages that have appeared since the action began, and are still visible */
export function currentReaction() {
  const timers = takeTimers();
  /** @type {string[]} */
  const messages = [];
  /** @type {Element[]} */
  const read = [];
  const { visible = [], hidden = [] } = action ? findMessages() : {};
  for (const [element, lines] of visible) {
    if (read.some((outer) => flatContains(outer, element))) continue;
    read.push(element);
    messages.push(newLines(element, lines).join(' '));
  }
  // The browser shows its own message, which is not in the DOM, on the invalid field that it focuses.
  const field = invalidFields.find((invalid) => invalid.matches(':focus:invalid'));
  if (field) messages.push(`${nameOf(field) || field.name || 'A field'}: ${validationText(field)}`);
  const appearing = [...hidden].some(isAppearing);
  return { messages: messages.filter(Boolean).slice(0, 20).map((message) => truncate(message, MAX_LENGTH)), timers, typed, appearing };
}

/**
 * @param {HTMLInputElement} field
 * @returns {string} the browser's message about an invalid field, unless that could quote a secret
 */
export function validationText(field) {
  return isSecretField(field) ? 'it is empty or invalid' : truncate(cleanText(field.validationMessage), 160);
}

/** @returns {Promise<unknown>} resolves after a frame and a task */
function nextRedraw() {
  return new Promise((resolve) => {
    requestAnimationFrame(() => ownTimer(() => resolve(null)));
    // A hidden frame is never drawn.
    AbortSignal.timeout(50).onabort = resolve;
  });
}

/**
 * Returns the reaction once the page has redrawn, and its new messages have come into view.
 * @param {boolean} isNewPage whether the action loaded this document, so that all of its messages are new
 * @returns {Promise<Reaction>}
 */
export async function readReaction(isNewPage) {
  if (isNewPage) [action, hiddenBefore] = ['load', findMessages().hidden];
  else await nextRedraw();
  typed = false;
  // The reply may have loaded the code of a component.
  possibleMessages.reset();
  const deadline = performance.now() + APPEAR_TIMEOUT_MS;
  while ([...findMessages().hidden].some(isAppearing) && performance.now() < deadline) await nextRedraw();
  return currentReaction();
}
