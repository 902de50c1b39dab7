// Boxes and lists.

import { controlOf, isTextInput, roleOf } from '../dom/aria.js';
import { elementOf, Failure, holds, idOf, liveElement, parentOf, selectAll } from '../dom/core.js';
import { described } from '../dom/describe.js';
import { isLaidOut, standIn } from '../dom/geometry.js';
import { nameOf } from '../dom/name.js';
import { cleanText, foldCase, shortened, visibleText } from '../dom/text.js';
import { bringToHand, changeField, textFieldOf } from './field.js';
import { controlInfo, isDisabled, waitBecause, waitUntilEnabled, waitUntilShown } from './hit-point.js';

/** @import { Wait } from './hit-point.js' */

const CHECKABLE = 'input[type=checkbox], input[type=radio], [aria-checked], [aria-pressed], [role=checkbox], [role=switch], [role=radio]';
const LISTS = 'select, [role=combobox], [role=listbox], [aria-haspopup=listbox]';

/**
 * The control of a kind that an element stands for: itself, the one that it labels or lies in, or the only one inside it.
 * @param {Element} element
 * @param {string} selector
 * @returns {Element | null}
 */
export function controlOfKind(element, selector) {
  const own = [element, controlOf(element)].find((candidate) => candidate.matches(selector));
  if (own) return own;
  const inside = selectAll(selector, element);
  const shown = inside.length > 1 ? inside.filter((inner) => isLaidOut(standIn(inner)) && !inner.matches('[aria-hidden=true], [role=listbox]')) : inside;
  return shown.length === 1 ? shown[0] : null;
}

/**
 * @param {number} id
 * @returns {object} Go's checkState
 */
export function checkState(id) {
  const element = liveElement(id);
  const box = controlOfKind(element, CHECKABLE);
  if (!box) throw new Failure('not_editable', `${described(element)} is not a checkbox, radio button or switch`, 'Use click, or aim at the box itself.');
  const native = box instanceof HTMLInputElement;
  const claim = box.getAttribute('aria-checked') ?? box.getAttribute('aria-pressed');
  return {
    id: idOf(isLaidOut(standIn(box)) ? box : element),
    checked: native ? box.checked : claim === 'true',
    mixed: native ? box.indeterminate : claim === 'mixed',
    radio: /radio$/.test(roleOf(box)),
    described: described(box),
  };
}

/**
 * @param {number} id
 * @returns {boolean} whether it is chosen from, not typed in
 */
export function isList(id) {
  const list = controlOfKind(liveElement(id), LISTS);
  return !!list && (!textFieldOf(list) || !!textFieldOf(list)?.matches('[readonly]'));
}

/**
 * The option that a label or value names: exactly, or else but for case.
 * @template {Element} T
 * @param {T[]} options
 * @param {string} wanted
 * @returns {T | undefined}
 */
function optionNamed(options, wanted) {
  const label = cleanText(wanted);
  return options.find((option) => optionLabel(option) === label)
    ?? options.find((option) => (option.getAttribute('value') ?? option.getAttribute('data-value')) === wanted)
    ?? options.find((option) => foldCase(optionLabel(option)) === foldCase(label));
}

/**
 * @param {Element} option
 * @returns {string}
 */
function optionLabel(option) {
  return option instanceof HTMLOptionElement ? cleanText(option.label) : nameOf(option) || visibleText(option);
}

/**
 * @param {Element} list
 * @param {Element[]} options
 * @param {string} wanted
 * @returns {Wait}
 */
function waitForOption(list, options, wanted) {
  const labels = options.map(optionLabel).filter(Boolean);
  const sought = foldCase(cleanText(wanted));
  const near = [sought, ...sought.split(' '), sought.slice(0, 3)].flatMap((part) => labels.filter((label) => foldCase(label).includes(part)));
  const likeliest = labels.length > 12 ? [...new Set([...near, ...labels])] : labels;
  let room = 400;
  const shown = likeliest.slice(0, 12).map((label) => JSON.stringify(shortened(label, 80))).filter((label) => (room -= label.length) > 0);
  return waitBecause('not_found', `${described(list)} has no option ${JSON.stringify(shortened(cleanText(wanted), 60))}`,
    labels.length > 0 ? `Options: ${shown.join(', ')}${labels.length > shown.length ? ` and ${labels.length - shown.length} more` : ''}.` : 'It shows none. If it filters as you type, use fillInput first.');
}

/**
 * @param {number} id
 * @param {string[]} wanted
 * @returns {Wait | object} Go's listState
 */
export function prepareList(id, wanted) {
  const element = liveElement(id);
  const list = controlOfKind(element, LISTS);
  if (!list) throw new Failure('not_editable', `${described(element)} is not a list to choose from`, 'For a menu, click it and then its item.');
  if (!(list instanceof HTMLSelectElement)) return { id: idOf(list), native: false };
  if (isDisabled(list)) return waitUntilEnabled(list);
  // The widget that stands in for a hidden list is its neighbour. Without one, the list is just hidden.
  const styled = !isLaidOut(list) || list.matches('[aria-hidden=true]');
  const widget = [list.nextElementSibling, list.previousElementSibling, list.parentElement].find((near) => near && near !== document.body && isLaidOut(near));
  const wait = styled ? (widget ? null : waitUntilShown(list)) : bringToHand(list);
  if (wait) return wait;
  if (wanted.length !== 1 && !list.multiple) throw new Failure('bad_argument', `${described(list)} takes exactly one option`);
  const indexes = [];
  for (const one of wanted) {
    const option = optionNamed([...list.options], one);
    if (!option) return waitForOption(list, [...list.options].filter((offered) => !offered.matches(':disabled')), one);
    if (option.matches(':disabled')) return waitBecause('disabled', `option ${JSON.stringify(optionLabel(option))} of ${described(list)} is disabled`, 'Choose another.');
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
    described: described(list),
  };
}

/**
 * @param {number} id
 * @param {number[]} indexes
 * @returns {object}
 */
export function readList(id, indexes) {
  return nativeListState(/** @type {HTMLSelectElement} */ (liveElement(id)), indexes);
}

/**
 * @param {string} token
 * @param {number} id
 * @param {number[]} indexes
 */
export function selectNativeOptions(token, id, indexes) {
  const list = /** @type {HTMLSelectElement} */ (liveElement(id));
  list.focus({ preventScroll: true });
  changeField(token, list, () => {
    if (!list.multiple) list.selectedIndex = indexes[0];
    else for (const option of list.options) option.selected = indexes.includes(option.index);
  });
}

/**
 * The options that a custom list shows now: those of the box that it names, or else any that aren't another list's.
 * @param {Element} list
 * @returns {Element[]}
 */
function openOptions(list) {
  const root = /** @type {Document | ShadowRoot} */ (list.getRootNode());
  const named = `${list.getAttribute('aria-controls') ?? ''} ${list.getAttribute('aria-owns') ?? ''}`.trim().split(/\s+/).map((id) => root.getElementById(id));
  const boxes = [list, ...named.filter((box) => !!box)];
  const shown = selectAll('[role=option]', document).filter(isLaidOut);
  const own = shown.filter((option) => boxes.some((box) => holds(box, option)));
  if (own.length > 0 || boxes.length > 1 || list.getAttribute('aria-expanded') === 'false') return own;
  return shown;
}

/**
 * @param {number} id
 * @returns {boolean}
 */
export function isListOpen(id) {
  const list = liveElement(id);
  return list.getAttribute('aria-expanded') !== 'false' && openOptions(list).length > 0;
}

/**
 * The labels of the options that a list offered beside the wanted one, if it takes only one.
 * @type {WeakMap<Element, string[]>}
 */
const rivalLabels = new WeakMap();

/**
 * @param {number} id
 * @param {string} wanted
 * @returns {Wait | object} Go's customOption
 */
export function findOption(id, wanted) {
  const list = liveElement(id);
  const options = openOptions(list);
  const option = optionNamed(options, wanted);
  if (!option) return waitForOption(list, options, wanted);
  let multiple = false;
  for (let outer = parentOf(option); outer; outer = parentOf(outer)) multiple ||= outer.getAttribute('aria-multiselectable') === 'true';
  rivalLabels.set(list, multiple ? [] : options.map(optionLabel).filter((label) => label && label !== optionLabel(option)));
  return { id: idOf(option), label: optionLabel(option), selected: multiple && option.getAttribute('aria-selected') === 'true' };
}

/**
 * A choice shows on its option, or in the list's own text or the words next to it.
 * @param {number} id
 * @param {number} optionId
 * @param {string} label
 * @returns {{chosen: boolean, described: string}}
 */
export function readCustomList(id, optionId, label) {
  const list = liveElement(id);
  const option = elementOf(optionId);
  const marked = !!option?.matches('[aria-selected=true], [aria-checked=true]');
  const shut = !option || !isLaidOut(option);
  const field = textFieldOf(list);
  const words = [field && isTextInput(field) ? field.value : ''];
  for (let outer = /** @type {Element | null} */ (list), level = 0; outer && level < 3; outer = parentOf(outer), level++) {
    if (outer !== document.body && (shut || !holds(outer, option))) words.push(visibleText(outer));
  }
  const shows = words.some((text) => text !== '' && (foldCase(text).includes(foldCase(label)) || (text.length > 1 && label.startsWith(text))));
  const showsRival = !!rivalLabels.get(list)?.includes(words[0] || visibleText(list));
  return { chosen: marked || (shows && !showsRival), described: described(list) };
}
