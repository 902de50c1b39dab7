// Reads the text of editors, with its indentation and blank lines, in screen order and without line numbers.

import { childrenInScreenOrder } from './order.js';
import { printable } from './text.js';
import { isBoxVisible, isInline, isTextVisible, viewIn, viewOf } from './visible.js';

/** @import { Editor, Library } from './editor.js' */
/** @import { View } from './visible.js' */

/** @typedef {{text: string, block: Element}} Row A line of text, and the block that contains it. */

/**
 * Which text is read: 'visible' text, also text that is 'scrolled' out of an editor's box, or 'all' of it.
 * @typedef {'visible' | 'scrolled' | 'all'} Reach
 */

const EVERYWHERE = { left: -Infinity, top: -Infinity, right: Infinity, bottom: Infinity };
const PLACEHOLDER = '[contenteditable=false]:is([aria-hidden=true], [class*=placeholder], [data-slate-placeholder])';
/** Some browsers can't lay out more than this, so editors give this height to layers that have no end. */
const ENDLESS_PX = 1e6;
const SCROLLBAR_PX = 20;

/** @type {(view: View) => boolean} */
const collapsesSpaces = ({ style }) => style.getPropertyValue('white-space-collapse') === 'collapse';

/**
 * @param {View} view a block
 * @param {Reach} reach
 * @param {boolean} isCode whether line numbers are expected
 * @returns {Row[]}
 */
function rowsOf(view, reach, isCode) {
  /** @type {Row[]} */
  const rows = [];
  let line = '';
  /** @type {(always: boolean) => void} */
  const endLine = (always) => {
    const text = collapsesSpaces(view) ? line.replace(/ $/, '') : line;
    if (text || always) rows.push({ text: text.replaceAll('\u00A0', ' '), block: view.element });
    line = '';
  };
  /** @type {(parent: View) => void} */
  const readChildren = (parent) => {
    for (const child of childrenInScreenOrder(parent)) {
      if (child instanceof Text) {
        if (reach !== 'all' && !isTextVisible(child, reach === 'scrolled' ? { ...parent, inside: EVERYWHERE } : parent)) continue;
        let text = printable(child.data);
        // No-break spaces are never collapsed, and editors indent with them.
        if (collapsesSpaces(parent)) text = text.replace(/[ \t\n]+/g, ' ').replace(/^ /, /(^| )$/.test(line) ? '' : ' ');
        text.split('\n').forEach((part, i) => {
          if (i > 0) endLine(true);
          line += part;
        });
      } else if (child instanceof Element) {
        readElement(viewIn(parent, child));
      }
    }
  };
  /** @type {(inner: View) => void} */
  const readElement = (inner) => {
    const { element } = inner;
    if (inner.gone || element.matches(PLACEHOLDER) || (isCode && isLineNumber(inner))) return;
    if (inner.tag === 'br') return endLine(true);
    // CodeMirror 5 draws a tab as spaces.
    if (element.getAttribute('cm-text') === '\t') line += '\t';
    else if (isInline(inner)) readChildren(inner);
    else if (inner.display === 'table-cell') line += `${line && ' '}${rowsOf(inner, reach, isCode).map(({ text }) => text).join(' ')}`;
    else {
      const inside = rowsOf(inner, reach, isCode);
      if (inside.length === 0 && isCode && isBlankRow(inner)) inside.push({ text: '', block: element });
      if (inside.length > 0) endLine(false);
      for (const row of inside) rows.push(row);
    }
  };
  readChildren(view);
  endLine(false);
  return rows;
}

/**
 * Reports whether an element contains only line numbers, which are set apart from the text that can be edited.
 * @param {View} view
 * @returns {boolean}
 */
function isLineNumber(view) {
  const { element, style, parent } = view;
  if (!/^\s*\d[\d\s]*$/.test(element.textContent ?? '')) return false;
  if (element.matches('[aria-hidden=true], [contenteditable=false], [class*=gutter i], [class*=line-num i], [class*=linenum i], [class*=lineno i]')) return true;
  if (style.userSelect === 'none' && parent?.style.userSelect !== 'none') return true;
  // A column of consecutive numbers is a gutter if it is to the left of the text.
  const numbers = (/** @type {HTMLElement} */ (element).innerText ?? '').trim().split(/\s*\n\s*/).map(Number);
  const [own, next] = [element, element.nextElementSibling].map((box) => box?.getBoundingClientRect());
  return !isInline(view) && !!own && !!next && next.right > own.right + own.width && (next.left >= own.right - 1 || style.float === 'left') && next.top < own.bottom - 1 && isConsecutive(numbers);
}

/** @type {(numbers: number[]) => boolean} */
const isConsecutive = (numbers) => numbers.every((number, i) => number === numbers[0] + i);

/** @type {(style: CSSStyleDeclaration) => number} */
const lineHeightOf = (style) => parseFloat(style.lineHeight) || parseFloat(style.fontSize) * 1.25;

/**
 * Reports whether a block without text is an empty line, as opposed to a cursor, a highlight or a spacer.
 * @param {View} view
 * @returns {boolean}
 */
function isBlankRow({ element, style }) {
  const { height } = element.getBoundingClientRect();
  if (Math.abs(height / lineHeightOf(style) - 1) > 0.5 || element.matches('textarea, canvas, [contenteditable=false]')) return false;
  return [...(element.parentElement?.children ?? [])].some((other) => {
    return other.localName === element.localName && other.classList[0] === element.classList[0] && other.textContent !== '';
  });
}

/**
 * Joins the rows of a wrapped line. Only the first of them has a line number.
 * @param {Editor} editor
 * @param {Row[]} rows
 * @returns {string[]}
 */
function unwrapped({ root, library }, rows) {
  const numbers = (library?.numbers ? [...root.querySelectorAll(library.numbers)] : [])
    .map((cell) => ({ number: parseInt(cell.textContent ?? '', 10), box: cell.getBoundingClientRect() })).filter(({ box }) => box.height > 0);
  // Relative line numbers, and those at intervals, say nothing about wrapping.
  const counts = numbers.length > 0 && numbers.every(({ number }) => number > 0) && numbers.length <= rows.length
    && (numbers.length === 1 || numbers.some(({ number }) => numbers.some((other) => other.number === number + 1)));
  /** @type {string[]} */
  const lines = [];
  for (const { text, block } of rows) {
    const { top } = block.getBoundingClientRect();
    if (!counts || lines.length === 0 || numbers.some(({ box }) => Math.abs(box.top - top) < 4)) lines.push(text);
    else lines[lines.length - 1] += text.trimStart();
  }
  return lines;
}

/**
 * Reports whether a box has room for a line above or below the drawn rows. Room that is in view doesn't count, because
 * an editor would have drawn a line there.
 * @param {Element} sizer
 * @param {Element} root
 * @param {Row[]} rows
 * @returns {boolean}
 */
function hasRoomOutOfView(sizer, root, rows) {
  const [all, frame, first, last] = [sizer, root, rows[0].block, rows[rows.length - 1].block].map((box) => box.getBoundingClientRect());
  if (all.height === 0) return false;
  const { paddingTop, paddingBottom } = getComputedStyle(sizer);
  const line = lineHeightOf(getComputedStyle(rows[0].block));
  const above = first.top - all.top - parseFloat(paddingTop);
  const below = all.bottom - last.bottom - parseFloat(paddingBottom);
  return (above > 0.8 * line && first.top < Math.max(frame.top, 0) + line / 2)
    || (below > 0.8 * line && last.bottom > Math.min(frame.bottom, innerHeight) - Math.max(line, SCROLLBAR_PX));
}

/**
 * Reports whether an editor has room for lines that it has not drawn.
 * @param {{root: Element, lines: Element, library?: Library}} editor
 * @param {Row[]} rows
 * @returns {boolean}
 */
function isPartlyDrawn({ root, lines, library }, rows) {
  if (rows.length === 0) return false;
  const sizer = library?.sizer && root.querySelector(library.sizer);
  if (sizer) return hasRoomOutOfView(sizer, root, rows);
  const lineHeight = lineHeightOf(getComputedStyle(rows[0].block));
  const hasSpacer = [...lines.children].some((child) => {
    return child.matches('div:empty') && getComputedStyle(child).position !== 'absolute' && child.getBoundingClientRect().height > 2 * lineHeight;
  });
  if (hasSpacer || lines.querySelector('.cm-gap')) return true;
  const top = rows[0].block.getBoundingClientRect().top;
  const drawn = rows[rows.length - 1].block.getBoundingClientRect().bottom - top;
  // The height of an editor that draws all of its lines and scrolls includes its padding.
  const scrolls = /auto|scroll/.test(getComputedStyle(root).overflowY) && root.scrollHeight > drawn + root.clientHeight;
  const scrolled = new DOMRect(0, root.getBoundingClientRect().top - root.scrollTop, 0, scrolls ? root.scrollHeight : 0);
  const content = [...root.querySelectorAll('div')].map((box) => box.getBoundingClientRect()).filter(({ height }) => height < ENDLESS_PX)
    .reduce((tallest, box) => (box.height > tallest.height ? box : tallest), scrolled);
  // A box that overflows the editor, and contains all of its rows, gives the height of the whole text.
  const overflowing = [...root.querySelectorAll('div')].filter((box) => {
    return box.offsetHeight > root.clientHeight && box.offsetHeight < ENDLESS_PX && rows.every(({ block }) => block !== box && box.contains(block));
  });
  if (!library && !(/** @type {HTMLElement} */ (root).isContentEditable) && overflowing.some((box) => hasRoomOutOfView(box, root, rows))) return true;
  const fillsBox = drawn >= Math.min(root.clientHeight, innerHeight) - lineHeight;
  // Empty room that is in view is no missing line: a search box or a hint may have pushed the text down.
  const startsLate = top > content.top + 1.5 * lineHeight && top < root.getBoundingClientRect().top + lineHeight;
  return content.height > drawn + 2 * lineHeight && (fillsBox || startsLate);
}

/**
 * Returns the text that an editor has drawn. partial is set if it has more lines, and onCanvas if there is no text to
 * read because it is painted.
 * @param {Editor} editor
 * @param {Reach} [reach]
 * @returns {{text: string, partial: boolean, onCanvas: boolean}}
 */
export function drawnText(editor, reach = 'scrolled') {
  const painted = [editor.root, ...editor.root.querySelectorAll('canvas')]
    .some((box) => box.localName === 'canvas' && isBoxVisible(viewOf(box)) && box.clientWidth > editor.root.clientWidth / 2);
  // The text that accompanies a canvas is for screen readers, and is transparent.
  const rows = rowsOf(viewOf(editor.lines), painted && editor.terminal ? 'all' : reach, true);
  const lines = unwrapped(editor, rows);
  const text = editor.terminal ? lines.map((line) => line.trimEnd()).join('\n').trimEnd() : lines.join('\n');
  return { text, partial: !editor.terminal && isPartlyDrawn(editor, rows), onCanvas: painted && !text.trim() };
}

/**
 * @param {Element} element a rich editor
 * @returns {boolean} whether it has room for lines that it has not drawn
 */
export function hasRoomForMore(element) {
  return isPartlyDrawn({ root: element, lines: element }, rowsOf(viewOf(element), 'all', false));
}

/**
 * Returns the text of a rich editor or any other block, with one line for each paragraph and without a placeholder.
 * @param {Element} element
 * @param {Reach} reach
 * @returns {string}
 */
export function blockText(element, reach) {
  return rowsOf(viewOf(element), reach, false).map(({ text }) => text).join('\n');
}
