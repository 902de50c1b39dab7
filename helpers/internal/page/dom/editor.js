// Finds code editors and terminals. Most of them draw their own text, and receive input through a hidden textarea or
// an EditContext.

import { isEditableRoot } from './aria.js';
import { flatContains, parentOf } from './core.js';
import { measurements, overlaps, selectMeasured } from './visible.js';

/**
 * @typedef {object} Editor
 * @property {HTMLElement} input the element that has the focus while a user types
 * @property {Element} root the box that a user sees
 * @property {Element} lines the element that contains the drawn lines
 * @property {boolean} terminal
 * @property {Library} [library]
 */

/**
 * Selectors for the parts of an editor library, which tell its text apart from its menus and measuring elements.
 * @typedef {object} Library
 * @property {string} root
 * @property {string} input
 * @property {string[]} lines the first of these that matches contains the lines
 * @property {string} [numbers] the line numbers, in a library that draws a wrapped line as several rows
 * @property {string} [sizer] the box that is as tall as all of the lines, or has no height if they fit
 * @property {boolean} [terminal]
 */

/** @type {Library[]} */
const LIBRARIES = [
  { root: '.monaco-editor', input: '.inputarea, .native-edit-context', lines: ['.view-lines'], numbers: '.line-numbers', sizer: '.view-lines' },
  { root: '.CodeMirror', input: '.CodeMirror > div > textarea, .CodeMirror-code', lines: ['.CodeMirror-code'] },
  { root: '.cm-editor', input: '.cm-content', lines: ['.cm-content'] },
  { root: '.ace_editor', input: '.ace_text-input', lines: ['.ace_text-layer'], numbers: '.ace_gutter-cell', sizer: '.ace_scrollbar-v > div' },
  { root: '.xterm', input: '.xterm-helper-textarea', lines: ['.xterm-rows', '.xterm-accessibility-tree', '.xterm-screen'], terminal: true },
];
const POSSIBLE_INPUTS = 'textarea, [role=textbox], [contenteditable], .native-edit-context';
/** A field that is narrower than this shows no text. */
const MIN_FIELD_WIDTH = 20;

/**
 * Returns the editor whose input element this is.
 * @param {Element} input
 * @returns {Editor | null}
 */
export function editorOf(input) {
  const hasContext = Boolean(/** @type {{editContext?: object}} */ (input).editContext);
  if (!(input instanceof HTMLElement) || !(hasContext || input.matches(POSSIBLE_INPUTS))) return null;
  for (const library of LIBRARIES) {
    const root = input.matches(library.input) && input.closest(library.root);
    if (!root) continue;
    const lines = library.lines.map((selector) => root.querySelector(selector)).find(Boolean) ?? root;
    return { input, root, lines, terminal: Boolean(library.terminal), library };
  }
  if (hasContext || input instanceof HTMLTextAreaElement) return drawnEditorOf(input, hasContext);
  return isEditableRoot(input) && looksLikeCode(input) ? { input, root: input, lines: input, terminal: false } : null;
}

/**
 * @param {HTMLElement} input a textarea, or an element with an EditContext
 * @param {boolean} hasContext
 * @returns {Editor | null}
 */
function drawnEditorOf(input, hasContext) {
  const itself = { input, root: input, lines: input, terminal: false };
  if (!input.checkVisibility({ visibilityProperty: true }) || input.matches('[readonly][aria-hidden=true]')) return null;
  const hidden = hiddenBoxOf(input);
  if (!hidden) return hasContext ? itself : null;
  const singleLine = input.ariaMultiLine === 'false';
  let root = parentOf(hidden);
  while (root && (root.clientWidth < 2 * MIN_FIELD_WIDTH || root.clientHeight < 10)) root = parentOf(root);
  if (!root) return null;
  const surface = surfaceBeside(hidden);
  // A hidden textarea among other fields is a trap for spam, or a copy of some widget's value.
  const isWidget = !root.matches('html, body, form') && ![...root.querySelectorAll('input, select, textarea, [contenteditable], iframe')]
    .some((other) => other !== input && other.ariaHidden !== 'true' && other.checkVisibility({ visibilityProperty: true }));
  const hasOtherText = surface && !hasCodeStyle(root) && [...root.children].some((part) => !part.contains(surface) && !part.contains(input) && /\p{L}/u.test(part.textContent ?? ''));
  if (surface && (!isWidget || hasOtherText)) return { input, root: surface, lines: surface, terminal: singleLine };
  if (!isWidget) return singleLine || hasContext ? { ...itself, terminal: singleLine } : null;
  const atCaret = input.tabIndex >= 0 && overlaps(hidden.getBoundingClientRect(), root.getBoundingClientRect(), 0) && hidden.clientWidth <= MIN_FIELD_WIDTH;
  const drawsText = hasContext || singleLine || atCaret || [root, ...root.querySelectorAll('*')].some((part) => part !== input && mayDrawText(part));
  return drawsText ? { input, root, lines: root, terminal: singleLine } : null;
}

/**
 * @param {Element} hidden
 * @returns {Element | undefined} the largest box next to a hidden input that may draw its text
 */
function surfaceBeside(hidden) {
  const beside = [hidden.previousElementSibling, hidden.nextElementSibling].filter((box) => !!box).filter((box) => {
    return box.clientWidth >= 2 * MIN_FIELD_WIDTH && !box.matches('input, textarea, [contenteditable], :has(input, textarea)') && mayDrawText(box);
  });
  return beside.sort((a, b) => b.clientWidth * b.clientHeight - a.clientWidth * a.clientHeight)[0];
}

/**
 * @param {Element} element
 * @returns {boolean}
 */
function mayDrawText(element) {
  return element.localName === 'canvas' || getComputedStyle(element).cursor === 'text' || hasCodeStyle(element);
}

/**
 * @param {HTMLElement} input
 * @returns {Element | null} the box, which is the input or its wrapper, that keeps it from being seen
 */
function hiddenBoxOf(input) {
  return [input, input.parentElement].find((box) => {
    if (!box) return false;
    const { position, opacity, overflow, color } = getComputedStyle(box);
    const narrow = box.getBoundingClientRect().width <= MIN_FIELD_WIDTH && (box === input || overflow !== 'visible');
    const transparent = box === input && (opacity === '0' || (narrow && color === 'rgba(0, 0, 0, 0)'));
    return /absolute|fixed/.test(position) ? narrow || transparent : narrow && transparent;
  }) ?? null;
}

/**
 * @param {Element} element
 * @returns {boolean}
 */
export function hasCodeStyle(element) {
  const { whiteSpace, fontFamily } = getComputedStyle(element);
  return whiteSpace === 'pre' || /mono|courier|consolas|menlo/i.test(fontFamily);
}

/**
 * @param {Element} editable
 * @returns {boolean} whether it edits lines of plain text, as opposed to paragraphs
 */
function looksLikeCode(editable) {
  return getComputedStyle(editable).getPropertyValue('white-space-collapse') !== 'collapse' && hasCodeStyle(editable) && !editable.querySelector('p');
}

/** @type {WeakMap<object, Map<Element, Editor>>} */
const editorsByMeasurements = new WeakMap();

/** @returns {Map<Element, Editor>} the document's editors, by their roots and their inputs */
function allEditors() {
  let editors = editorsByMeasurements.get(measurements());
  if (editors) return editors;
  editorsByMeasurements.set(measurements(), (editors = new Map()));
  for (const input of selectMeasured(POSSIBLE_INPUTS)) {
    const editor = editorOf(input);
    if (editor) editors.set(editor.root, editor).set(input, editor);
  }
  return editors;
}

/**
 * Returns the editor whose root or input this element is. It is cheap enough to call for every element of a page.
 * @param {Element} element
 * @returns {Editor | undefined}
 */
export function editorAt(element) {
  return allEditors().get(element);
}

/**
 * Returns the editor that an element is part of.
 * @param {Element} element
 * @returns {Editor | undefined}
 */
export function editorAround(element) {
  for (let outer = /** @type {Element | null} */ (element); outer; outer = parentOf(outer)) {
    const editor = editorAt(outer);
    if (editor) return editor;
  }
  return undefined;
}

/**
 * @param {Element} element
 * @returns {Editor[]}
 */
export function editorsIn(element) {
  return [...new Set(allEditors().values())].filter(({ root }) => flatContains(element, root));
}

/**
 * Returns the input of the editor that a page shows in place of a hidden textarea, and that is next to it.
 * @param {Element} element
 * @returns {Element | undefined}
 */
export function editorReplacing(element) {
  /** @type {(box: Element | null) => boolean} */
  const isHiddenTextarea = (box) => box instanceof HTMLTextAreaElement && !box.checkVisibility({ visibilityProperty: true });
  if (!isHiddenTextarea(element)) return undefined;
  const found = /** @type {const} */ (['nextElementSibling', 'previousElementSibling']).flatMap((side) => {
    const box = element[side];
    if (!box || box.querySelector('label')) return [];
    // CodeMirror 5 always follows its textarea. Any other editor between two of them could belong to either.
    if (box.matches('.CodeMirror') ? side !== 'nextElementSibling' : isHiddenTextarea(box[side])) return [];
    return [...new Set([...editorsIn(box).filter(({ terminal }) => !terminal).map(({ input }) => input), ...richEditorsIn(box)])];
  });
  return found.length === 1 ? found[0] : undefined;
}

/**
 * @param {Element} element
 * @returns {Element[]} the outermost editable elements at or in it, apart from code editors
 */
export function richEditorsIn(element) {
  const all = selectMeasured('[contenteditable]').filter((inner) => isEditableRoot(inner) && flatContains(element, inner) && !editorAround(inner));
  return all.filter((inner) => !inner.parentElement?.closest('[contenteditable]:not([contenteditable=false])'));
}
