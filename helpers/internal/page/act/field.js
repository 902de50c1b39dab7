// Prepares text fields for input, and reads their values back.

import { controlOf, isCardField, isEditableRoot, isSecretField, isTextInput, roleOf } from '../dom/aria.js';
import {
  attachedElement, elementsById, Failure, flatContains, idOf, parentOf, refMark, selectAll,
} from '../dom/core.js';
import { elementLabel } from '../dom/describe.js';
import { blockText, drawnText } from '../dom/editor-text.js';
import { editorAround, editorOf, editorsIn } from '../dom/editor.js';
import { hitAt, isFrameOwner, isLaidOut, operableElement } from '../dom/geometry.js';
import { cleanText, truncate, visibleText } from '../dom/text.js';
import { amountEvidenceOf } from './amount.js';
import { watchBlur } from './blur.js';
import { focusedElement, guardKeys, installGuard, nextTask, world } from './guard.js';
import {
  centreOf, controlInfo, coveredReason, disabledReason, hiddenReason, hitOperates, isDisabled, notReady, pointsOn,
  scrollUntil,
} from './hit-point.js';

/** @import { NotReady } from './hit-point.js' */

/** @typedef {{value: string} & Record<string, unknown>} FieldState Go's fieldState. */

/** The input types whose value is set instead of typed, each with an example of its format. */
const SET_INPUTS = new Map(
  Object.entries({
    date: '2027-03-09', time: '14:30', 'datetime-local': '2027-03-09T14:30', month: '2027-03', week: '2027-W10', color: '#ff8800', range: 'a number',
  }),
);

/**
 * Returns the text field for an element: the element, the field that it labels, its editor, or the only field inside
 * it.
 * @param {Element} element
 * @returns {HTMLElement | null}
 */
export function textFieldOf(element) {
  const control = controlOf(element);
  for (const candidate of [element, control]) {
    if (isTextInput(candidate) || isEditableRoot(candidate)) return /** @type {HTMLElement} */ (candidate);
  }
  if (element instanceof HTMLElement && element.isContentEditable) return element.closest('[contenteditable]:not([contenteditable=false])');
  const editor = editorOf(element) ?? editorAround(element);
  if (editor) return editor.input;
  return element.matches('body, html, form, input, select') ? null : soleFieldIn(element);
}

/**
 * @param {Element} element
 * @returns {HTMLElement | null}
 */
function soleFieldIn(element) {
  const fields = selectAll('input, textarea, [contenteditable]', element).filter((inner) => (isTextInput(inner) || isEditableRoot(inner)) && !editorAround(inner));
  const inside = [...fields, ...editorsIn(element).map(({ input }) => input)].filter((field) => isLaidOut(operableElement(field)));
  return inside.length === 1 ? /** @type {HTMLElement} */ (inside[0]) : null;
}

/**
 * @param {HTMLElement} field
 * @returns {FieldState}
 */
function stateOf(field) {
  const editor = editorOf(field);
  const drawn = editor && drawnText(editor, 'all');
  const isInput = !editor && isTextInput(field);
  const value = drawn?.text ?? (isInput ? field.value : blockText(field, 'all'));
  const selected = isInput ? value.slice(field.selectionStart ?? 0, field.selectionEnd ?? value.length) : String(getSelection());
  const card = isCardField(field);
  return {
    value,
    kept: selected.replace(/\s/g, '') === value.replace(/\s/g, '') ? '' : value.replace(selected, ''),
    partial: Boolean(drawn?.partial || drawn?.onCanvas),
    multiline: !(field instanceof HTMLInputElement),
    terminal: Boolean(editor?.terminal),
    library: Boolean(editor?.library),
    needsEnter: !isInput || field.ariaMultiLine === 'false',
    focused: flatContains(field, focusedElement()),
    password: isSecretField(field) && (!card || (field instanceof HTMLInputElement && field.type === 'password')),
    card,
    described: isInput ? elementLabel(field) : `${refMark(field)} editor`,
  };
}

/**
 * @param {number} id
 * @returns {FieldState}
 */
export function readField(id) {
  const field = attachedField(id);
  if (!editorOf(field)) watchBlur(field);
  return stateOf(field);
}

/**
 * Returns a field, or its replacement if the page re-rendered it. That is a focused field with the same id, name and
 * type, or else the only such field.
 * @param {number} id
 * @returns {HTMLElement | undefined}
 */
export function fieldOrReplacement(id) {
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
export function attachedField(id) {
  return fieldOrReplacement(id) ?? /** @type {HTMLElement} */ (attachedElement(id));
}

/**
 * Rejects text that the field can't accept, before anything is changed.
 * @param {HTMLElement} field
 * @param {string} text
 * @param {boolean} replace
 * @returns {string} the text as the field would store it
 */
function validatedText(field, text, replace) {
  if (!isTextInput(field) || editorOf(field)) return text;
  const shown = isSecretField(field) ? 'the text' : JSON.stringify(truncate(cleanText(text), 60));
  /** @type {(why: string, hint: string) => Failure} */
  const refusal = (why, hint) => new Failure('rejected', `${elementLabel(field)} ${why}`, hint);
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
    throw refusal('has one line, and the text has a line break', "Remove the line break. To submit the form, use pressKey('Enter').");
  }
  // The browser converts an internationalized domain name to ASCII.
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
 * Reports whether the element over a field is its own decoration, such as a floating label or an editor's rendered
 * text.
 * @param {Element} field
 * @param {Element} hit
 * @returns {boolean}
 */
function isDecorationOf(field, hit) {
  let widget = parentOf(field);
  for (let level = 0; widget && level < 3 && !flatContains(widget, hit); level++) widget = parentOf(widget);
  if (!widget || !flatContains(widget, hit) || hit === widget) return hit === widget && getComputedStyle(field).pointerEvents !== 'none' && widget !== document.body;
  for (let outer = /** @type {Element | null} */ (hit); outer && outer !== widget; outer = parentOf(outer)) {
    if (/fixed|sticky/.test(getComputedStyle(outer).position)) return false;
  }
  const [own, other] = [field.getBoundingClientRect(), hit.getBoundingClientRect()];
  const hidesField = other.width > own.width * 1.2 && other.height > own.height * 1.2
    && getComputedStyle(hit).backgroundColor !== 'rgba(0, 0, 0, 0)' && getComputedStyle(field).opacity !== '0';
  return own.width < 20 || (other.height <= own.height * 2.5 && !hidesField);
}

/**
 * Scrolls to an element that is operated by keyboard. It returns the reason if a user could not reach it.
 * @param {Element} element
 * @returns {NotReady | null}
 */
export function scrollToOperate(element) {
  if (!isLaidOut(element)) return hiddenReason(element);
  if (isDisabled(element)) return disabledReason(element);
  const { found } = scrollUntil(element, () => centreOf(element), () => pointsOn(element).find((point) => {
    const hit = hitAt(point);
    return !!hit && (hitOperates(element, hit) || isDecorationOf(element, hit));
  }) ?? null);
  return found ? null : coveredReason(element, pointsOn(element)[0]);
}

/**
 * @param {Element} element
 * @returns {Failure}
 */
function notAField(element) {
  const role = roleOf(controlOf(element));
  let hint = 'Target the field itself; snapshotText({ interactive: true }) lists them. If a click opens an editor, click first.';
  if (/combobox|listbox/.test(role)) hint = 'Use selectOption(target, label).';
  if (/checkbox|radio|switch/.test(role)) hint = 'Use setChecked(target, true).';
  if (role === 'slider') hint = "Use dispatchKey(target, 'ArrowRight'), or dragMouse.";
  if (element.matches('[type=file]')) hint = 'Use uploadFile(target, path).';
  return new Failure('not_editable', `${elementLabel(element)} takes no text`, hint);
}

/**
 * Focuses a field and selects its text, or puts the caret at its end.
 * @param {number} id
 * @param {string} text
 * @param {boolean} replace
 * @param {string} token identifies the guard to install for its keys
 * @returns {NotReady | object} Go's preparedField
 */
export function prepareField(id, text, replace, token) {
  const element = attachedElement(id);
  if (isFrameOwner(element)) return { way: 'frame' };
  const field = textFieldOf(element);
  if (!field) {
    const { code, message, hint } = notAField(element);
    // An editor may be read-only until it has loaded.
    if (element.hasAttribute('contenteditable')) return notReady(code, message, hint);
    throw notAField(element);
  }
  // To prevent autofill, some pages keep a field read-only until it has the focus.
  if (field.matches('[readonly][onfocus]') && !scrollToOperate(field)) field.focus({ preventScroll: true });
  if (!isDisabled(field) && field.matches('[readonly], [aria-readonly=true]')) {
    return notReady('not_editable', `${elementLabel(field)} is read-only`, 'If it opens a picker, click it and choose there.');
  }
  if (editorOf(field)?.terminal) {
    throw new Failure('not_editable', `${elementLabel(field)} is a terminal, whose text can't be replaced`, 'Click it, and use typeText or pasteText.');
  }
  const wait = scrollToOperate(operableElement(field));
  if (wait) return wait;
  const validText = validatedText(field, text, replace);
  field.focus({ preventScroll: true });
  if (!flatContains(field, focusedElement())) {
    return notReady('not_editable', `${elementLabel(field)} doesn't keep the focus`, 'Click it, and use snapshotText() to see what opens.');
  }
  const way = inputMethodOf(field);
  // A code editor keeps its own selection, and a rich editor gets the key that selects all.
  if (way !== 'code') selectIn(field, replace && way !== 'rich');
  const pickerOpen = guardKeys(token, idOf(field));
  return { pickerOpen, id: idOf(field), way, field: stateOf(field), text: validText, control: controlInfo(field) };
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
function inputMethodOf(field) {
  if (editorOf(field)) return 'code';
  if (!isTextInput(field)) return selectAll('[contenteditable]', document).some((other) => other !== field && isEditableRoot(other)) ? 'block' : 'rich';
  if (SET_INPUTS.has(field.type)) return 'set';
  return field.matches('[role=combobox], [aria-autocomplete]:not([aria-autocomplete=none]), [role=combobox] *') ? 'keys' : 'text';
}

/**
 * @param {HTMLElement} field
 * @param {boolean} all whether to select all of its text, or only move the caret to the end
 */
function selectIn(field, all) {
  if (isTextInput(field)) field.select();
  else getSelection()?.selectAllChildren(field);
  if (all) return;
  // An email or number field has no setSelectionRange.
  if (isTextInput(field)) getSelection()?.modify('move', 'forward', 'documentboundary');
  else getSelection()?.collapseToEnd();
}

/**
 * @param {number} id
 * @param {boolean} all whether to select all of its text, or only move the caret to the end
 * @returns {Promise<void>} resolves once the page has been told of the selection
 */
export function selectField(id, all) {
  selectIn(attachedField(id), all);
  return nextTask();
}

/**
 * @param {string} token
 * @param {number} id
 */
export function blurField(token, id) {
  const field = attachedField(id);
  installGuard(token, [], () => {});
  world.report(`${token} set`);
  field.blur();
}

/**
 * Gives a field the focus back, unless the page has moved it elsewhere.
 * @param {number} id
 * @returns {FieldState}
 */
export function refocusField(id) {
  const field = attachedField(id);
  if (document.activeElement === document.body) field.focus({ preventScroll: true });
  if (field === focusedElement()) selectIn(field, false);
  return stateOf(field);
}

/**
 * @param {number} id
 * @returns {object} Go's readback.Evidence
 */
export function amountEvidence(id) {
  return amountEvidenceOf(/** @type {HTMLInputElement} */ (attachedField(id)));
}

/**
 * Reports whether each of the texts has an element of its own just before a field, as a tag or a folder of a path does.
 * @param {number} id
 * @param {string[]} texts
 * @returns {boolean}
 */
export function showsBeside(id, texts) {
  const field = attachedField(id);
  const near = [field, parentOf(field)].flatMap((box) => {
    const siblings = box && !box.matches('body, form') ? [...(box.parentElement?.children ?? [])] : [];
    return siblings.slice(0, siblings.indexOf(/** @type {Element} */ (box)))
      .filter((sibling) => !sibling.matches('label, :has(input:not([type=hidden]))')).flatMap((sibling) => [sibling, ...sibling.querySelectorAll('*')]);
  });
  const shown = new Set(near.map((element) => visibleText(element).replace(/\s*[×✕✖]$/, '')));
  return texts.every((text) => shown.has(text));
}

/** @returns {Promise<void>} */
export function caretToEnd() {
  getSelection()?.modify('move', 'forward', 'documentboundary');
  return nextTask();
}

/**
 * Changes a field without key presses, and dispatches the events that the browser would.
 * @param {string} token
 * @param {Element} field
 * @param {() => void} change
 */
export function changeField(token, field, change) {
  installGuard(token, [], () => {});
  change();
  world.report(`${token} set`);
  field.dispatchEvent(new Event('input', { bubbles: true, composed: true }));
  field.dispatchEvent(new Event('change', { bubbles: true }));
}

/**
 * Sets a value with the browser's own setter, so that a framework that wraps the setter in the main world notices the
 * change.
 * @param {string} token
 * @param {number} id
 * @param {string} value
 */
export function setValue(token, id, value) {
  const field = /** @type {HTMLInputElement} */ (attachedElement(id));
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
  const element = attachedElement(id);
  installGuard(token, [], () => {});
  world.report(`${token} set`);
  element.dispatchEvent(new KeyboardEvent(type, { ...init, bubbles: true, cancelable: true, composed: true }));
}

/**
 * @param {number} id
 * @returns {NotReady | object}
 */
export function focusElement(id) {
  const given = attachedElement(id);
  const element = /** @type {HTMLElement} */ (textFieldOf(given) ?? controlOf(given));
  if (element === document.body || element === document.documentElement) return {};
  const wait = scrollToOperate(operableElement(element));
  if (wait) return wait;
  element.focus({ preventScroll: true });
  if (flatContains(element, focusedElement())) return {};
  throw new Failure('not_editable', `${elementLabel(element)} can't take the focus`, 'Click it, and then use pressKey.');
}

/** @returns {object} Go's focus */
export function focusState() {
  const element = focusedElement() ?? document.documentElement;
  const about = { id: idOf(element), isFrame: isFrameOwner(element) };
  const isPage = element === document.body || element === document.documentElement;
  if (isPage && !isEditableRoot(element)) return { ...about, takes: 'nothing', described: 'the page itself', control: { role: 'page', name: '' } };
  const editor = editorOf(element);
  const editable = !!editor || isTextInput(element) || (element instanceof HTMLElement && element.isContentEditable);
  const operated = /^(button|link|checkbox|radio|switch)$/.test(roleOf(element)) || element.matches('[readonly]');
  if (!editable || operated) return { ...about, takes: operated ? 'nothing' : 'keys', described: elementLabel(element), control: controlInfo(element) };
  const field = stateOf(/** @type {HTMLElement} */ (element));
  // A hidden field passes its keys on, so its own value says nothing about them.
  const hidden = element.getBoundingClientRect().width <= 20 || getComputedStyle(element).opacity === '0' || (!!editor && editor.lines !== element);
  const direct = !hidden && !field.partial && !SET_INPUTS.has(element.getAttribute('type') ?? '');
  field.needsEnter ||= hidden;
  return { ...about, takes: direct ? 'text' : 'keys', field, described: field.described, control: controlInfo(element) };
}

/**
 * @param {number} id
 * @returns {string} the state of a checkbox or a native list, for comparison with its later state; '' for other elements
 */
export function choiceState(id) {
  const control = controlOf(attachedElement(id));
  if (control instanceof HTMLSelectElement) return JSON.stringify([...control.selectedOptions].map(({ value }) => value));
  return control instanceof HTMLInputElement && /^(checkbox|radio)$/.test(control.type) ? String(control.checked) : control.ariaChecked ?? '';
}
