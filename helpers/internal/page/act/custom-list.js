// Finds an option of a custom list, scrolling to it if it isn't drawn yet, and checks that it was chosen.

import { isTextInput, roleOf } from '../dom/aria.js';
import { attachedElement, elementOf, flatContains, idOf, parentOf } from '../dom/core.js';
import { elementLabel } from '../dom/describe.js';
import { isLaidOut } from '../dom/geometry.js';
import { cleanText, foldCase, rawVisibleText, visibleText } from '../dom/text.js';
import { isTextVisible, startMeasurements, viewOf } from '../dom/visible.js';
import { missingOptionReason, optionLabel, optionNamed } from './choice.js';
import { attachedField, textFieldOf } from './field.js';
import { waitForFrames } from './hit-point.js';
import { chipLabels, openItems, renderedElements } from './popup.js';
import { awaitRedraw } from './scroll.js';

/** @import { NotReady } from './hit-point.js' */

/**
 * What is known about the choice of one option.
 * @typedef {object} Choice
 * @property {Set<Element> | null} before what was rendered while the list was closed
 * @property {Set<string>} labels those of the options seen so far
 * @property {Set<string>} otherLabels those of the options that were not chosen
 * @property {string} typed the text in the list's field at the start
 * @property {string[]} chips the labels of the list's chips at the start
 * @property {boolean} [rewound] whether the search has gone to the top of the list
 * @property {boolean} [multiple]
 * @property {Element[]} popups the boxes around items that have no option role
 * @property {number} mentions how often the page showed the option's label outside those boxes before the click
 */

/** @type {WeakMap<Element, Choice>} */
const choices = new WeakMap();

/**
 * @param {Element} list
 * @returns {string} the text in its field
 */
function typedText(list) {
  const field = textFieldOf(list);
  return field && isTextInput(field) ? field.value : '';
}

/**
 * Starts the choice of an option.
 * @param {number} id
 * @returns {boolean} whether the list is open
 */
export function beginChoice(id) {
  const list = attachedElement(id);
  // A list that stays open after one choice is recognised in the same way for the next.
  const before = choices.get(list)?.before ?? null;
  const known = choices.get(list)?.popups.some(isLaidOut) ? before : null;
  const { items, popups } = openItems(list, known);
  // Some lists never update aria-expanded, and a second click would close them.
  const isOpen = items.length > 0 && (list.getAttribute('aria-expanded') !== 'false' || (known !== null && popups.length > 0));
  choices.set(list, {
    before: isOpen ? known : renderedElements(), labels: new Set(), otherLabels: new Set(), typed: typedText(list), chips: chipLabels(list), popups: [], mentions: 0,
  });
  return isOpen;
}

/**
 * @param {Element} item
 * @returns {string} its first line, which is its title if a description follows
 */
function titleOf(item) {
  return cleanText(rawVisibleText(viewOf(item)).trim().split('\n')[0]);
}

/**
 * @param {Element[]} items
 * @param {string} wanted
 * @returns {{option: Element, label: string} | null}
 */
function itemNamed(items, wanted) {
  const option = optionNamed(items, wanted);
  if (option) return { option, label: optionLabel(option) };
  const titled = items.filter((item) => foldCase(titleOf(item)) === foldCase(cleanText(wanted)));
  return titled.length === 1 ? { option: titled[0], label: titleOf(titled[0]) } : null;
}

/**
 * @param {Element} list
 * @param {Element[]} items
 * @returns {Element | null} the box that scrolls the items, but not the list's button or field
 */
function scrollerOf(list, items) {
  for (let box = items.length > 0 ? parentOf(items[items.length >> 1]) : null; box; box = parentOf(box)) {
    if (box !== list && flatContains(box, list) && roleOf(list) !== 'listbox') return null;
    if (box === document.body) return null;
    if (box.scrollHeight > box.clientHeight + 1 && getComputedStyle(box).overflowY !== 'visible') return box;
  }
  return null;
}

/**
 * Scrolls a list, and waits until its items fill the box again.
 * @param {Element} box
 * @param {number} top
 * @param {() => Element[]} currentItems
 * @returns {Promise<boolean>} whether it moved
 */
async function scrollList(box, top, currentItems) {
  const from = box.scrollTop;
  box.scrollTo({ top, behavior: 'instant' });
  if (Math.abs(box.scrollTop - from) < 1) return false;
  const isDrawn = () => {
    const frame = box.getBoundingClientRect();
    const rows = currentItems().map((item) => item.getBoundingClientRect());
    return rows.some((row) => row.top <= frame.top + 2 * row.height) && rows.some((row) => row.bottom >= frame.bottom - 2 * row.height);
  };
  // The browser sends this event only at the next frame, and one frame for each screenful is too slow for a long list.
  box.dispatchEvent(new Event('scroll'));
  await new Promise((resolve) => {
    // A framework may render in a task of its own. Unlike a timer, a message has no minimum delay.
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = resolve;
    port2.postMessage(null);
  });
  await awaitRedraw(isDrawn);
  return true;
}

/**
 * Looks for an option. If it isn't drawn, the list is scrolled from top to bottom, which a later call continues.
 * @param {number} id
 * @param {string} wanted
 * @param {number} milliseconds how long to keep scrolling
 * @returns {Promise<NotReady | object>} Go's customOption
 */
export async function findOption(id, wanted, milliseconds) {
  const list = attachedElement(id);
  const choice = /** @type {Choice} */ (choices.get(list));
  const currentItems = () => {
    startMeasurements(null);
    const { items, popups } = openItems(list, choice.before);
    choice.popups = popups;
    return items;
  };
  const end = performance.now() + milliseconds;
  for (let scrolled = false, centred = false; ;) {
    const items = currentItems();
    for (const item of items) choice.labels.add(optionLabel(item));
    const found = itemNamed(items, wanted);
    const box = scrollerOf(list, items);
    if (found) {
      if (centred || !box || !(centre(box, found.option) || scrolled)) return describeOption(choice, found.option, found.label);
      // Scrolling may redraw the rows, or reuse the element for another option.
      centred = true;
      await waitForFrames(2);
      continue;
    }
    if (!box) break;
    if (performance.now() > end && box.scrollTop + box.clientHeight < box.scrollHeight - 2) return unfinishedReason(list, choice, box, wanted);
    // The last item that is drawn moves to the top, so that none is skipped.
    const last = Math.max(...items.map((item) => item.getBoundingClientRect().top)) - box.getBoundingClientRect().top;
    const { rewound } = choice;
    choice.rewound = true;
    const moved = await scrollList(box, rewound ? box.scrollTop + Math.max(last, box.clientHeight / 2) : 0, currentItems);
    if (rewound && !moved) break;
    scrolled ||= moved;
  }
  // Many lists no longer offer an option that has a chip.
  const chip = choice.chips.find((label) => foldCase(label) === foldCase(cleanText(wanted)));
  return chip ? { id: 0, label: chip, selected: true } : missingOptionReason(list, [...choice.labels], wanted);
}

/**
 * Scrolls an option to the middle of its box, unless all of it is in view.
 * @param {Element} box
 * @param {Element} option
 * @returns {boolean} whether it was out of view
 */
function centre(box, option) {
  const [frame, row] = [box.getBoundingClientRect(), option.getBoundingClientRect()];
  if (!flatContains(box, option) || (row.top >= frame.top && row.bottom <= frame.bottom)) return false;
  box.scrollBy({ top: row.top + row.height / 2 - frame.top - frame.height / 2, behavior: 'instant' });
  return true;
}

/**
 * @param {Element} list
 * @param {Choice} choice
 * @param {Element} box
 * @param {string} wanted
 * @returns {NotReady}
 */
function unfinishedReason(list, choice, box, wanted) {
  const reason = missingOptionReason(list, [...choice.labels], wanted);
  const percent = Math.floor((100 * (box.scrollTop + box.clientHeight)) / box.scrollHeight);
  return { ...reason, message: `${reason.message} in the first ${percent}% of its list`, hint: `Filter the list, or pass a longer timeout. ${reason.hint}` };
}

/**
 * @param {Choice} choice
 * @param {Element} option
 * @param {string} label
 * @returns {object} Go's customOption
 */
function describeOption(choice, option, label) {
  choice.multiple = option.querySelector('input[type=checkbox]') !== null;
  for (let outer = parentOf(option); outer; outer = parentOf(outer)) choice.multiple ||= outer.getAttribute('aria-multiselectable') === 'true';
  choice.otherLabels = choice.labels.difference(new Set(['', label, optionLabel(option)]));
  if (choice.popups.length > 0) choice.mentions = countMentions(label, choice.popups);
  const marked = isMarked(option);
  return { id: idOf(option), label, marked, selected: marked && (choice.multiple || choice.chips.includes(label)) };
}

/**
 * @param {Element} option
 * @returns {boolean} whether it shows that it is selected
 */
function isMarked(option) {
  if (option.matches('[aria-selected=true], [aria-checked=true], :has(input:checked)')) return true;
  return roleOf(option) !== 'option' && [...option.classList].some((name) => /^(?!un|not)(\w+[-_]+)*(checked|selected)$/.test(name));
}

/**
 * @param {string} label
 * @param {Element[]} popups
 * @returns {number} how many texts outside the popups are the label, alone or as an entry as in "Tags: one, two"
 */
function countMentions(label, popups) {
  const walker = document.createTreeWalker(document.documentElement, NodeFilter.SHOW_TEXT);
  let count = 0;
  for (let node = walker.nextNode(); node; node = walker.nextNode()) {
    const { data, parentElement } = /** @type {Text} */ (node);
    if (!data.includes(label) || !parentElement || popups.some((popup) => flatContains(popup, parentElement))) continue;
    const isEntry = cleanText(data) === label || data.split(/[:,;]/).map(cleanText).includes(label);
    if (isEntry && isTextVisible(/** @type {Text} */ (node), viewOf(parentElement))) count++;
  }
  return count;
}

/**
 * @param {string} text
 * @param {string} label
 * @returns {boolean} whether the text contains the label, and not just a larger number that starts with it
 */
function containsLabel(text, label) {
  const [, ...rests] = foldCase(text).split(foldCase(label));
  return rests.some((rest) => !(/\d$/.test(label) && /^\d/.test(rest)));
}

/**
 * Checks a selection, which shows on the option, in the list's own text or in the text next to it. If the items have
 * no option role, it may also show elsewhere on the page.
 * @param {number} id
 * @param {number} optionId
 * @param {string} label
 * @returns {object} Go's listState
 */
export function readCustomList(id, optionId, label) {
  const list = attachedElement(id);
  const choice = /** @type {Choice} */ (choices.get(list));
  const option = elementOf(optionId);
  // A virtual list may have redrawn the option, or reused its element.
  // If the options have their role, whatever else has appeared near the list is no option.
  const drawn = itemNamed(openItems(list, choice.popups.length > 0 ? choice.before : null).items, label)?.option;
  const marked = drawn ? isMarked(drawn) : Boolean(option && isMarked(option) && cleanText(option.textContent ?? '').includes(label));
  const typed = typedText(list);
  const words = [typed];
  for (let outer = /** @type {Element | null} */ (list), level = 0; outer && level < 3; outer = parentOf(outer), level++) {
    if (outer !== document.body && !(drawn && flatContains(outer, drawn))) words.push(visibleText(outer));
  }
  // A list may shorten the label. Text that was typed to filter it doesn't count as that.
  const isShortened = (/** @type {string} */ text) => text.length > 1 && label.startsWith(text) && !(drawn && text === choice.typed);
  // The chip "JavaScript" doesn't show that "Java" was chosen.
  const longerChips = choice.chips.filter((chip) => chip !== label && containsLabel(chip, label) && choice.otherLabels.has(chip));
  const withoutChips = (/** @type {string} */ text) => longerChips.reduce((rest, chip) => rest.replace(chip, ''), text);
  const shows = words.map(withoutChips).some((text) => containsLabel(text, label) || isShortened(text)) ||
    (choice.popups.length > 0 && countMentions(label, choice.popups) > choice.mentions);
  const shown = typed || visibleText(list);
  const showsOtherOption = !choice.multiple && choice.otherLabels.has(shown);
  return { chosen: marked || (shows && !showsOtherOption), offered: Boolean(drawn), described: elementLabel(list) };
}

/**
 * @param {number} id a list in which an option has been chosen
 * @returns {boolean}
 */
export function isListOpen(id) {
  const list = attachedElement(id);
  return list.ariaExpanded === 'true' && openItems(list, choices.get(list)?.before ?? null).items.length > 0;
}

/**
 * Reports whether a field has an open list of suggestions for its text.
 * @param {number} id
 * @returns {boolean}
 */
export function offersSuggestion(id) {
  const field = attachedField(id);
  const list = field.closest('[role=combobox]') ?? field;
  const typed = foldCase(cleanText(typedText(field)));
  const matches = (/** @type {Element} */ item) => /\p{L}/u.test(typed) && foldCase(optionLabel(item)).includes(typed);
  return openItems(list, null).items.some((item) => matches(item) || (list.ariaExpanded === 'true' && roleOf(item) === 'option'));
}
