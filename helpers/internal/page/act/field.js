// Fields that take text: readying them, and reading them back.

import { controlOf, isCardField, isEditableRoot, isSecretField, isTextInput, roleOf } from '../dom/aria.js';
import { elementsById, Failure, holds, idOf, liveElement, parentOf, refMark, selectAll } from '../dom/core.js';
import { described } from '../dom/describe.js';
import { hitAt, isFrameOwner, isLaidOut, standIn } from '../dom/geometry.js';
import { cleanText, shortened } from '../dom/text.js';
import { focusedElement, guardKeys, nextTask, setGuard, world } from './guard.js';
import {
  centreOf, controlInfo, isDisabled, pointsOn, reaches, scrollUntil, waitBecause, waitUntilEnabled, waitUntilShown,
  waitUntilUncovered,
} from './hit-point.js';

/** @import { Wait } from './hit-point.js' */

/** Inputs whose value is set, not typed, each with the form that it takes. */
const SET_INPUTS = new Map(
  Object.entries({
    date: '2027-03-09', time: '14:30', 'datetime-local': '2027-03-09T14:30', month: '2027-03', week: '2027-W10', color: '#ff8800', range: 'a number',
  }),
);

/**
 * The field that an element stands for: itself, the one that it labels, its editor, or the only one inside it.
 * @param {Element} element
 * @returns {HTMLElement | null}
 */
export function textFieldOf(element) {
  const control = controlOf(element);
  for (const candidate of [element, control]) {
    if (isTextInput(candidate) || isEditableRoot(candidate)) return /** @type {HTMLElement} */ (candidate);
  }
  if (element instanceof HTMLElement && element.isContentEditable) return element.closest('[contenteditable]:not([contenteditable=false])');
  return element.matches('body, html, form, input, select') ? null : soleFieldIn(element);
}

/**
 * @param {Element} element
 * @returns {HTMLElement | null}
 */
function soleFieldIn(element) {
  const inside = selectAll('input, textarea, [contenteditable]', element).filter((inner) => (isTextInput(inner) || isEditableRoot(inner)) && isLaidOut(inner));
  return inside.length === 1 ? /** @type {HTMLElement} */ (inside[0]) : null;
}

/**
 * @param {HTMLElement} field
 * @returns {object} Go's fieldState
 */
function stateOf(field) {
  const isInput = isTextInput(field);
  const value = isInput ? field.value : editorText(field);
  const selected = isInput ? value.slice(field.selectionStart ?? 0, field.selectionEnd ?? value.length) : String(getSelection());
  const card = isCardField(field);
  return {
    value,
    kept: selected.replace(/\s/g, '') === value.replace(/\s/g, '') ? '' : value.replace(selected, ''),
    multiline: !(field instanceof HTMLInputElement),
    focused: holds(field, focusedElement()),
    password: isSecretField(field) && (!card || (field instanceof HTMLInputElement && field.type === 'password')),
    card,
    described: isInput ? described(field) : `${refMark(field)} editor`,
  };
}

/**
 * An editor's text, with one line for each block and without its placeholder.
 * @param {HTMLElement} editor
 * @returns {string}
 */
function editorText(editor) {
  /** @type {(element: HTMLElement) => string} */
  const textOf = (element) => {
    let text = element.innerText;
    for (const widget of element.querySelectorAll('[contenteditable=false]:is([aria-hidden=true], [class*=placeholder], [data-slate-placeholder])')) {
      text = text.replace(/** @type {HTMLElement} */ (widget).innerText, '');
    }
    return text.replace(/\n$/, '');
  };
  const blocks = [...editor.childNodes].filter((node) => node instanceof Element || node.textContent?.trim());
  const byBlock = blocks.length > 0 && blocks.every((node) => node instanceof HTMLElement && !getComputedStyle(node).display.startsWith('inline'));
  return (byBlock ? blocks.map((block) => textOf(/** @type {HTMLElement} */ (block))).join('\n') : textOf(editor)).replaceAll('\u00A0', ' ');
}

/**
 * @param {number} id
 * @returns {object}
 */
export function readField(id) {
  return stateOf(liveField(id));
}

/**
 * A field, or the one that took its place when the page drew it anew: its like with the focus, or the only one of its id or name.
 * @param {number} id
 * @returns {HTMLElement | undefined}
 */
export function fieldOrSuccessor(id) {
  const old = /** @type {HTMLElement | undefined} */ (elementsById[id - 1]?.deref());
  if (!old || old.isConnected) return old;
  const alike = selectAll('input, textarea', document).filter(isTextInput)
    .filter((field) => ['id', 'name', 'type'].every((name) => old.getAttribute(name) === field.getAttribute(name)));
  return alike.find((field) => field === focusedElement()) ?? (alike.length === 1 && old.matches('[id], [name]') ? alike[0] : undefined);
}

/**
 * @param {number} id
 * @returns {HTMLElement}
 */
export function liveField(id) {
  return fieldOrSuccessor(id) ?? /** @type {HTMLElement} */ (liveElement(id));
}

/**
 * Refuses, before anything is touched, a text that the field can't hold.
 * @param {HTMLElement} field
 * @param {string} text
 * @param {boolean} replace
 * @returns {string} the text as the field would hold it
 */
function fitted(field, text, replace) {
  if (!isTextInput(field)) return text;
  const shown = isSecretField(field) ? 'the text' : JSON.stringify(shortened(cleanText(text), 60));
  /** @type {(why: string, hint: string) => Failure} */
  const refusal = (why, hint) => new Failure('rejected', `${described(field)} ${why}`, hint);
  const form = SET_INPUTS.get(field.type);
  if (text !== '' && (form || field.type === 'number')) {
    const probe = /** @type {HTMLInputElement} */ (field.cloneNode());
    probe.value = text.trim();
    if (probe.value === '' && form === undefined && !replace) return text;
    if (probe.value === '' || (field.type === 'color' && !/^#[\da-f]{6}$/i.test(text))) {
      throw refusal(`can't take ${shown}`, `It takes ${form ?? 'a number, with a point before any decimals'}.`);
    }
    if (field.type === 'range' && Number(probe.value) !== Number(text)) {
      throw refusal(`can't be set to ${shown}`, `It goes from ${Number(probe.min)} to ${Number(probe.max || 100)} in steps of ${Number(probe.step) || 1}.`);
    }
    return probe.value;
  }
  if (field instanceof HTMLInputElement && text.includes('\n')) {
    throw refusal('has one line, and the text has a line break', "Leave it out. To send the form, use pressKey('Enter').");
  }
  // The browser gives a domain in other letters back in its ASCII form.
  const [, mailbox, domain] = (field.type === 'email' && /^(.+@)([\p{L}\p{N}.-]+)$/u.exec(text)) || [];
  if (domain && /\P{ASCII}/u.test(domain)) return mailbox + (URL.parse(`http://${domain}`)?.hostname ?? domain);
  // A mask may drop the separators of a number.
  const length = (/\p{L}/u.test(text) ? text : text.replace(/[\s().+/-]/g, '')).length + (replace ? 0 : field.value.length);
  if (field.maxLength >= 0 && length > field.maxLength && field.type !== 'number') {
    throw refusal(`takes at most ${field.maxLength} characters, not ${length}`,
      field.maxLength === 1 ? 'For a row of boxes, click the first and use typeText.' : 'Shorten the text.');
  }
  return text;
}

/**
 * Whether what lies over a field is its own decoration, such as a floating label or an editor's drawn text.
 * @param {Element} field
 * @param {Element} hit
 * @returns {boolean}
 */
function decorates(field, hit) {
  let widget = parentOf(field);
  for (let level = 0; widget && level < 3 && !holds(widget, hit); level++) widget = parentOf(widget);
  if (!widget || !holds(widget, hit) || hit === widget) return hit === widget && getComputedStyle(field).pointerEvents !== 'none' && widget !== document.body;
  for (let outer = /** @type {Element | null} */ (hit); outer && outer !== widget; outer = parentOf(outer)) {
    if (/fixed|sticky/.test(getComputedStyle(outer).position)) return false;
  }
  const [own, other] = [field.getBoundingClientRect(), hit.getBoundingClientRect()];
  const blotsOut = other.width > own.width * 1.2 && other.height > own.height * 1.2
    && getComputedStyle(hit).backgroundColor !== 'rgba(0, 0, 0, 0)' && getComputedStyle(field).opacity !== '0';
  return own.width < 20 || (other.height <= own.height * 2.5 && !blotsOut);
}

/**
 * Scrolls to an element that is worked by keys, and says why not if a person couldn't get at it.
 * @param {Element} element
 * @returns {Wait | null}
 */
export function bringToHand(element) {
  if (!isLaidOut(element)) return waitUntilShown(element);
  if (isDisabled(element)) return waitUntilEnabled(element);
  const { found } = scrollUntil(element, () => centreOf(element), () => pointsOn(element).find((point) => {
    const hit = hitAt(point);
    return !!hit && (reaches(element, hit) || decorates(element, hit));
  }) ?? null);
  return found ? null : waitUntilUncovered(element, pointsOn(element)[0]);
}

/**
 * @param {Element} element
 * @returns {Failure}
 */
function notAField(element) {
  const role = roleOf(controlOf(element));
  let hint = 'Aim at the field itself; snapshotText({ interactive: true }) lists them. If a click opens an editor, click first.';
  if (/combobox|listbox/.test(role)) hint = 'Use selectOption(target, label).';
  if (/checkbox|radio|switch/.test(role)) hint = 'Use setChecked(target, true).';
  if (role === 'slider') hint = "Use dispatchKey(target, 'ArrowRight'), or dragMouse.";
  if (element.matches('[type=file]')) hint = 'Use uploadFile(target, path).';
  return new Failure('not_editable', `${described(element)} takes no text`, hint);
}

/**
 * Focuses a field and selects its text, or puts the caret at its end.
 * @param {number} id
 * @param {string} text
 * @param {boolean} replace
 * @param {string} token of the guard to set for its keys
 * @returns {Wait | object} Go's preparedField
 */
export function prepareField(id, text, replace, token) {
  const element = liveElement(id);
  if (isFrameOwner(element)) return { way: 'frame' };
  const field = textFieldOf(element);
  if (!field) {
    const { code, message, hint } = notAField(element);
    // An editor may be read-only until it has loaded.
    if (element.hasAttribute('contenteditable')) return waitBecause(code, message, hint);
    throw notAField(element);
  }
  // To keep autofill out, pages leave a field read-only until it has the focus.
  if (field.matches('[readonly][onfocus]') && !bringToHand(field)) field.focus({ preventScroll: true });
  if (!isDisabled(field) && field.matches('[readonly], [aria-readonly=true]')) {
    return waitBecause('not_editable', `${described(field)} is read-only`, 'If it opens a picker, click it and choose there.');
  }
  const wait = bringToHand(field);
  if (wait) return wait;
  const fittedText = fitted(field, text, replace);
  field.focus({ preventScroll: true });
  if (!holds(field, focusedElement())) {
    return waitBecause('not_editable', `${described(field)} doesn't keep the focus`, 'Click it, and see with snapshotText() what opens.');
  }
  selectIn(field, replace);
  const pickerOpen = guardKeys(token, idOf(field));
  return { pickerOpen, id: idOf(field), way: wayInto(field), field: stateOf(field), text: fittedText, control: controlInfo(field) };
}

/** @returns {number} what a frame stands for: its editor, or its only field */
export function soleField() {
  const page = document.body ?? document.documentElement;
  return idOf(isEditableRoot(page) ? page : soleFieldIn(page) ?? page);
}

/**
 * @param {HTMLElement} field
 * @returns {string}
 */
function wayInto(field) {
  if (!isTextInput(field)) return 'rich';
  if (SET_INPUTS.has(field.type)) return 'set';
  return field.matches('[role=combobox], [aria-autocomplete]:not([aria-autocomplete=none]), [role=combobox] *') ? 'keys' : 'text';
}

/**
 * @param {HTMLElement} field
 * @param {boolean} all whether to select all of it, or only to go to its end
 */
function selectIn(field, all) {
  if (isTextInput(field)) field.select();
  else getSelection()?.selectAllChildren(field);
  if (all) return;
  // An email or number field has no setSelectionRange.
  if (isTextInput(field)) getSelection()?.modify('move', 'forward', 'documentboundary');
  else getSelection()?.collapseToEnd();
}

/** @param {number} id */
export function selectField(id) {
  return selectIn(liveField(id), true);
}

/** @returns {Promise<void>} */
export function caretToEnd() {
  getSelection()?.modify('move', 'forward', 'documentboundary');
  return nextTask();
}

/**
 * Makes a change that has no keys, and tells the page as the browser would.
 * @param {string} token
 * @param {Element} field
 * @param {() => void} change
 */
export function changeField(token, field, change) {
  setGuard(token, [], () => {});
  change();
  world.report(`${token} set`);
  field.dispatchEvent(new Event('input', { bubbles: true, composed: true }));
  field.dispatchEvent(new Event('change', { bubbles: true }));
}

/**
 * From this world the setter is the browser's own, so a framework that has wrapped it sees a change.
 * @param {string} token
 * @param {number} id
 * @param {string} value
 */
export function setValue(token, id, value) {
  const field = /** @type {HTMLInputElement} */ (liveElement(id));
  changeField(token, field, () => (field.value = value));
}

/**
 * Dispatches one synthetic keyboard event, which has no default action.
 * @param {string} token
 * @param {number} id
 * @param {string} type
 * @param {KeyboardEventInit} init
 */
export function dispatchKeyEvent(token, id, type, init) {
  const element = liveElement(id);
  setGuard(token, [], () => {});
  world.report(`${token} set`);
  element.dispatchEvent(new KeyboardEvent(type, { ...init, bubbles: true, cancelable: true, composed: true }));
}

/**
 * @param {number} id
 * @returns {Wait | object}
 */
export function focusElement(id) {
  const given = liveElement(id);
  const element = /** @type {HTMLElement} */ (textFieldOf(given) ?? controlOf(given));
  if (element === document.body || element === document.documentElement) return {};
  const wait = bringToHand(standIn(element));
  if (wait) return wait;
  element.focus({ preventScroll: true });
  if (holds(element, focusedElement())) return {};
  throw new Failure('not_editable', `${described(element)} can't take the focus`, 'Click it, and then use pressKey.');
}

/** @returns {object} Go's focus */
export function focusState() {
  const element = focusedElement() ?? document.documentElement;
  const about = { id: idOf(element), isFrame: isFrameOwner(element) };
  const isPage = element === document.body || element === document.documentElement;
  if (isPage && !isEditableRoot(element)) return { ...about, takes: 'nothing', described: 'the page itself', control: { role: 'page', name: '' } };
  const editable = isTextInput(element) || (element instanceof HTMLElement && element.isContentEditable);
  const operated = /^(button|link|checkbox|radio|switch)$/.test(roleOf(element)) || element.matches('[readonly]');
  if (!editable || operated) return { ...about, takes: operated ? 'nothing' : 'keys', described: described(element), control: controlInfo(element) };
  // A terminal or a code editor takes keys through a field that it keeps out of sight and empty.
  const direct = !SET_INPUTS.has(element.getAttribute('type') ?? '') && element.getBoundingClientRect().width > 20 && getComputedStyle(element).opacity !== '0';
  return { ...about, takes: direct ? 'text' : 'keys', field: stateOf(/** @type {HTMLElement} */ (element)), control: controlInfo(element) };
}
