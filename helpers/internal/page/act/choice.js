// Checkboxes, radio buttons and select elements. Custom lists are in custom-list.js.

import { controlOf, roleOf } from '../dom/aria.js';
import { attachedElement, Failure, idOf, selectAll } from '../dom/core.js';
import { elementLabel } from '../dom/describe.js';
import { isLaidOut, operableElement } from '../dom/geometry.js';
import { nameOf } from '../dom/name.js';
import { cleanText, foldCase, truncate, visibleText } from '../dom/text.js';
import { changeField, scrollToOperate, textFieldOf } from './field.js';
import { controlInfo, disabledReason, hiddenReason, isDisabled, notReady } from './hit-point.js';

/** @import { NotReady } from './hit-point.js' */

const CHECKABLE = 'input[type=checkbox], input[type=radio], [aria-checked], [aria-pressed], [role=checkbox], [role=switch], [role=radio]';
const LISTS = 'select, [role=combobox], [role=listbox], [aria-haspopup=listbox]';
/** A field that draws its own suggestions turns off those of the browser. */
const SUGGESTING_FIELDS = '[aria-autocomplete], input[autocomplete=off]:focus';

/**
 * Returns the control that matches a selector: the element, the control that it labels or is inside, or the only one
 * inside it.
 * @param {Element} element
 * @param {string} selector
 * @returns {Element | null}
 */
export function controlOfKind(element, selector) {
  const own = [element, controlOf(element)].find((candidate) => candidate.matches(selector));
  if (own) return own;
  const inside = selectAll(selector, element);
  const shown = inside.length > 1 ? inside.filter((inner) => isLaidOut(operableElement(inner)) && !inner.matches('[aria-hidden=true], [role=listbox]')) : inside;
  return shown.length === 1 ? shown[0] : null;
}

/**
 * @param {number} id
 * @returns {object} Go's checkState
 */
export function checkState(id) {
  const element = attachedElement(id);
  const box = controlOfKind(element, CHECKABLE);
  if (!box) throw new Failure('not_editable', `${elementLabel(element)} is not a checkbox, radio button or switch`, 'Use click, or target the checkbox itself.');
  const native = box instanceof HTMLInputElement;
  const ariaValue = box.getAttribute('aria-checked') ?? box.getAttribute('aria-pressed');
  return {
    id: idOf(isLaidOut(operableElement(box)) ? box : element),
    checked: native ? box.checked : ariaValue === 'true',
    mixed: native ? box.indeterminate : ariaValue === 'mixed',
    radio: /radio$/.test(roleOf(box)),
    described: elementLabel(box),
  };
}

/**
 * @param {number} id
 * @returns {boolean} whether the user selects from it instead of typing in it
 */
export function isList(id) {
  const list = controlOfKind(attachedElement(id), LISTS);
  return !!list && (!textFieldOf(list) || !!textFieldOf(list)?.matches('[readonly]'));
}

/**
 * Returns the option with a label or value, preferring an exact match to a case-insensitive one.
 * @template {Element} T
 * @param {T[]} options
 * @param {string} wanted
 * @returns {T | undefined}
 */
export function optionNamed(options, wanted) {
  const label = cleanText(wanted);
  return options.find((option) => optionLabel(option) === label)
    ?? options.find((option) => (option.getAttribute('value') ?? option.getAttribute('data-value')) === wanted)
    ?? options.find((option) => foldCase(optionLabel(option)) === foldCase(label));
}

/**
 * @param {Element} option
 * @returns {string}
 */
export function optionLabel(option) {
  if (option instanceof HTMLOptionElement) return cleanText(option.label);
  return roleOf(option) === 'option' ? nameOf(option) || visibleText(option) : visibleText(option) || nameOf(option);
}

/**
 * @param {Element} list
 * @param {string[]} offered the labels of its options
 * @param {string} wanted
 * @returns {NotReady}
 */
export function missingOptionReason(list, offered, wanted) {
  const labels = offered.filter(Boolean);
  const sought = foldCase(cleanText(wanted));
  const near = [sought, ...sought.split(' '), sought.slice(0, 3)].flatMap((part) => labels.filter((label) => foldCase(label).includes(part)));
  const likeliest = labels.length > 12 ? [...new Set([...near, ...labels])] : labels;
  let room = 400;
  const shown = likeliest.slice(0, 12).map((label) => JSON.stringify(truncate(label, 80))).filter((label) => (room -= label.length) > 0);
  return notReady('not_found', `${elementLabel(list)} has no option ${JSON.stringify(truncate(cleanText(wanted), 60))}`,
    labels.length > 0 ? `Options: ${shown.join(', ')}${labels.length > shown.length ? ` and ${labels.length - shown.length} more` : ''}.` : 'It shows none. If it filters as you type, use fillInput first.');
}

/**
 * @param {number} id
 * @param {string[]} wanted
 * @returns {NotReady | object} Go's listState
 */
export function prepareList(id, wanted) {
  const element = attachedElement(id);
  const list = controlOfKind(element, LISTS) ?? controlOfKind(element, SUGGESTING_FIELDS);
  if (!list) throw new Failure('not_editable', `${elementLabel(element)} is not a list to choose from`, 'For a menu, click it and then its item.');
  if (!(list instanceof HTMLSelectElement)) return { id: idOf(list), native: false };
  if (isDisabled(list)) return disabledReason(list);
  // A custom widget for a hidden select is next to it. Without one, the select is simply hidden.
  const styled = !isLaidOut(list) || list.matches('[aria-hidden=true]');
  const widget = [list.nextElementSibling, list.previousElementSibling, list.parentElement].find((near) => near && near !== document.body && isLaidOut(near));
  const wait = styled ? (widget ? null : hiddenReason(list)) : scrollToOperate(list);
  if (wait) return wait;
  if (wanted.length !== 1 && !list.multiple) throw new Failure('bad_argument', `${elementLabel(list)} takes exactly one option`);
  const indexes = [];
  for (const one of wanted) {
    const option = optionNamed([...list.options], one);
    if (!option) return missingOptionReason(list, [...list.options].filter((offered) => !offered.matches(':disabled')).map(optionLabel), one);
    if (option.matches(':disabled')) return notReady('disabled', `option ${JSON.stringify(optionLabel(option))} of ${elementLabel(list)} is disabled`, 'Choose another.');
    indexes.push(option.index);
  }
  return { ...nativeListState(list, indexes), id: idOf(list), native: true, indexes, control: controlInfo(list) };
}

/**
 * @param {HTMLSelectElement} list
 * @param {number[]} indexes
 * @returns {{chosen: boolean, value: string | string[], described: string}}
 */
function nativeListState(list, indexes) {
  return {
    chosen: [...list.options].every((option) => option.selected === indexes.includes(option.index)),
    value: list.multiple ? [...list.selectedOptions].map((option) => option.value) : list.value,
    described: elementLabel(list),
  };
}

/**
 * @param {number} id
 * @param {number[]} indexes
 * @returns {object} Go's listState
 */
export function readList(id, indexes) {
  const list = /** @type {HTMLSelectElement} */ (attachedElement(id));
  const mirror = mirrors.get(list);
  const label = optionLabel(list.options[indexes[0]] ?? list);
  const isStale = mirror?.widget.isConnected && visibleText(mirror.widget) === mirror.text && mirror.text !== label;
  return { ...nativeListState(list, indexes), staleWidget: isStale ? idOf(mirror.widget) : 0, label };
}

/**
 * For a hidden select, the widget that showed its selection before the last change.
 * @type {WeakMap<Element, {widget: Element, text: string, index: number}>}
 */
const mirrors = new WeakMap();

/** @param {HTMLSelectElement} list */
function recordMirror(list) {
  mirrors.delete(list);
  if (list.multiple || isLaidOut(list) || !list.nextElementSibling) return;
  const widget = controlOfKind(list.nextElementSibling, '[role=combobox], [aria-haspopup=listbox]');
  const text = widget ? visibleText(widget) : '';
  const selected = list.options[list.selectedIndex];
  if (widget && text && selected && text === optionLabel(selected)) mirrors.set(list, { widget, text, index: list.selectedIndex });
}

/**
 * Undoes a change that a select's widget ignored, so that the widget sees a change when its own option is clicked.
 * @param {number} id
 */
export function restoreSelection(id) {
  const list = /** @type {HTMLSelectElement} */ (attachedElement(id));
  list.selectedIndex = mirrors.get(list)?.index ?? list.selectedIndex;
}

/**
 * @param {string} token
 * @param {number} id
 * @param {number[]} indexes
 */
export function selectNativeOptions(token, id, indexes) {
  const list = /** @type {HTMLSelectElement} */ (attachedElement(id));
  recordMirror(list);
  list.focus({ preventScroll: true });
  changeField(token, list, () => {
    if (!list.multiple) list.selectedIndex = indexes[0];
    else for (const option of list.options) option.selected = indexes.includes(option.index);
  });
}
