// Reads the visible content as HTML, as plain text or as table rows.

import { isEditableRoot, roleOf } from '../dom/aria.js';
import { attachedElement, Failure, refMark } from '../dom/core.js';
import { blockText } from '../dom/editor-text.js';
import { editorAt, hasCodeStyle } from '../dom/editor.js';
import { isFrameOwner } from '../dom/geometry.js';
import { buttonCaption, shapeTitle } from '../dom/name.js';
import { childrenInScreenOrder } from '../dom/order.js';
import { cleanText, rawVisibleText, renderedText, truncate, visibleText } from '../dom/text.js';
import { isBoxVisible, isImageVisible, isInline, isTextVisible, viewIn, viewOf } from '../dom/visible.js';
import { readEditor, textWithEditors } from './editor.js';
import { beginSnapshot, frameMark, headingLevel, listFrame } from './scope.js';
import { isControlVisible, isValueMasked, MAX_HIDDEN_NAME_LENGTH, shownValue } from './snapshot-controls.js';
import { tidyLines } from './snapshot.js';

/** @import { View } from '../dom/visible.js' */
/** @import { ListedFrame, SnapshotRequest } from './scope.js' */

const KEPT_TAGS =
  /^(a|article|aside|b|blockquote|caption|code|dd|del|dl|dt|em|figcaption|figure|footer|h[1-6]|header|i|kbd|li|main|nav|ol|p|pre|s|section|strong|table|tbody|td|tfoot|th|thead|time|tr|ul)$/;
const TAGS_BY_ROLE = new Map(
  Object.entries({ cell: 'td', columnheader: 'th', grid: 'table', gridcell: 'td', list: 'ul', listitem: 'li', row: 'tr', rowheader: 'th', table: 'table' }),
);
const MASKED_VALUE = '••••••••';
const MAX_SPAN = 200;

/** @type {(text: string) => string} */
const escapeHtml = (text) => text.replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`);

/**
 * Returns HTML with only the visible content, and with shadow roots flattened.
 * @param {View} view
 * @param {ListedFrame[]} frames collects the frames that are found
 * @param {boolean} urls
 * @returns {string}
 */
function visibleHtml(view, frames, urls) {
  const { element } = view;
  const { localName } = element;
  if (view.gone) return '';
  if (localName === 'br' || localName === 'hr') return `<${localName}>`;
  if (isFrameOwner(element)) {
    if (!isImageVisible(view)) return '';
    frames.push(listFrame(view));
    return `<div>${frameMark(element)}</div>`;
  }
  if (element instanceof HTMLImageElement) {
    const alt = escapeHtml(truncate(cleanText(element.alt), MAX_HIDDEN_NAME_LENGTH));
    if (!alt || !isImageVisible(view)) return '';
    return urls && /^https?:/.test(element.src) ? `<img alt="${alt}" src="${escapeHtml(element.src)}">` : ` ${alt} `;
  }
  const editor = editorAt(element);
  if (editor) {
    const { text, note } = element === editor.root && isBoxVisible(view) ? readEditor(editor) : { text: '', note: '' };
    return `<div>${text && `<pre><code>${escapeHtml(text)}</code></pre>`}${note}</div>`;
  }
  if (/^(input|select|textarea)$/.test(localName)) return ` ${escapeHtml(fieldText(view))} `;

  const title = shapeTitle(element);
  const caption = title && isBoxVisible(view) ? `<div>${escapeHtml(truncate(title, MAX_HIDDEN_NAME_LENGTH))}</div>` : '';
  const content = caption + (localName === 'use' ? escapeHtml(rawVisibleText(view)) : nodesHtml(view, childrenInScreenOrder(view), frames, urls));
  const role = element.hasAttribute('role') ? roleOf(element) : '';
  let tag = KEPT_TAGS.test(localName) ? localName : (TAGS_BY_ROLE.get(role) ?? (isInline(view) ? 'span' : 'div'));
  if (role === 'heading') tag = `h${headingLevel(element)}`;
  if (!content.trim() && tag !== 'td' && tag !== 'th') return isInline(view) ? content : '<div></div>';
  const href = urls && element instanceof HTMLAnchorElement && /^(https?|mailto|tel):/.test(element.href) && element.href;
  if (tag === 'a' && !href) tag = 'span';
  // Readability scores classes and ids. Markdown keeps only a code block's language.
  const attributes = ['class', 'id', 'role', 'colspan', 'rowspan', 'start'].map((name) => {
    const value = element.getAttribute(name);
    return value ? ` ${name}="${escapeHtml(cleanText(value).replace(/\b(lang(?:uage)?-)(?![\w+#]{1,12}(?: |$))/g, ''))}"` : '';
  });
  const gap = view.display.startsWith('inline-') || (!isInline(view) && /^(a|b|code|em|i|span|strong|time)$/.test(tag)) ? ' ' : '';
  return `${gap}<${tag}${attributes.join('')}${href ? ` href="${escapeHtml(href)}"` : ''}>${content}</${tag}>${gap}`;
}

/**
 * @param {View} view
 * @param {Node[]} nodes some of its children
 * @param {ListedFrame[]} frames
 * @param {boolean} urls
 * @returns {string}
 */
function nodesHtml(view, nodes, frames, urls) {
  let html = '';
  for (const node of nodes) {
    if (node instanceof Element) {
      html += visibleHtml(viewIn(view, node), frames, urls);
    } else if (node instanceof Text && isTextVisible(node, view)) {
      const text = escapeHtml(renderedText(node, view));
      html += view.keepsLines && !view.element.closest('pre') ? text.replaceAll('\n', '<br>') : text;
    }
  }
  return html;
}

/**
 * @param {View} view of a native field
 * @returns {string} its text, masked if it is a secret
 */
function fieldText(view) {
  const { element } = view;
  if (!isControlVisible(view)) return '';
  const value = shownValue(element);
  if (value) return isValueMasked(element) ? MASKED_VALUE : value;
  return element instanceof HTMLInputElement && element.type !== 'file' ? cleanText(buttonCaption(element)) : '';
}

/** @param {SnapshotRequest} request */
export function readHtml(request = {}) {
  const nodes = beginSnapshot(request);
  /** @type {ListedFrame[]} */
  const frames = [];
  const view = nodes[0] instanceof Element ? viewOf(nodes[0]) : null;
  const urls = Boolean(request.urls);
  let text = '';
  if (view) text = view.parent && nodes.length > 1 ? nodesHtml(view.parent, nodes, frames, urls) : visibleHtml(view, frames, urls);
  return { text, frames, title: truncate(cleanText(document.title), 200), url: truncate(location.href, 300) };
}

/** @param {number} id */
export function readText(id) {
  beginSnapshot({});
  const view = viewOf(attachedElement(id));
  const withEditors = textWithEditors(view.element);
  if (withEditors !== null) return withEditors;
  if (/^(input|select|textarea)$/.test(view.element.localName)) return fieldText(view);
  const isIndentedCode = view.element.textContent?.includes('\u00A0\u00A0') && hasCodeStyle(view.element);
  if (isIndentedCode || isEditableRoot(view.element)) return blockText(view.element, 'visible').replace(/^\n+|\s+$/g, '');
  const text = rawVisibleText(view);
  return view.style.getPropertyValue('white-space-collapse') === 'preserve' ? text.replace(/^\n+|\s+$/g, '') : tidyLines(text).join('\n');
}

/**
 * @param {Element} cell
 * @returns {{across: number, down: number}}
 */
export function spansOf(cell) {
  const native = cell instanceof HTMLTableCellElement;
  const across = native ? cell.colSpan : Number(cell.ariaColSpan);
  // A row span of 0 reaches to the end of the row group.
  const down = native ? cell.rowSpan || Infinity : Number(cell.ariaRowSpan);
  return { across: Math.min(Math.max(Math.trunc(across) || 1, 1), MAX_SPAN), down: Math.max(down || 1, 1) };
}

/**
 * Returns the outermost visible descendants of a view that pass a test. It does not look inside nested tables.
 * @param {View} view
 * @param {(role: string, view: View) => boolean} wanted
 * @param {View[]} [found]
 * @returns {View[]}
 */
function partsOf(view, wanted, found = []) {
  for (const child of childrenInScreenOrder(view)) {
    const inner = child instanceof Element && viewIn(view, child);
    if (!inner || inner.gone) continue;
    const role = roleOf(inner.element);
    if (wanted(role, inner)) found.push(inner);
    else if (!isTable(role, inner)) partsOf(inner, wanted, found);
  }
  return found;
}

/** @type {(role: string, view: View) => boolean} */
export const isTable = (role, view) => /^(table|grid|treegrid)$/.test(role) || view.display === 'table' || view.element.localName === 'table';
/** @type {(role: string, view: View) => boolean} */
export const isRow = (role, view) => role === 'row' || view.display === 'table-row';
/** @type {(role: string, view: View) => boolean} */
export const isCell = (role, view) => /cell$|^(column|row)header$/.test(role) || view.display === 'table-cell';

/**
 * @param {View} cell
 * @returns {string} its text, or else the state of its fields or the names of its images
 */
function cellText(cell) {
  const text = cleanText(rawVisibleText(cell));
  if (!cell.element.firstElementChild) return text;
  const extras = [...cell.element.querySelectorAll('input, select, textarea, img[alt]')].map((part) => {
    const view = viewOf(part);
    if (part instanceof HTMLImageElement) return !text && isBoxVisible(view) ? truncate(part.alt, MAX_HIDDEN_NAME_LENGTH) : '';
    if (part instanceof HTMLInputElement && /^(checkbox|radio)$/.test(part.type)) return !text && roleOf(cell.element) !== 'columnheader' && !part.closest('thead') && isControlVisible(view) ? String(part.checked) : '';
    return roleOf(part) === 'button' ? '' : fieldText(view);
  });
  return cleanText([text, ...extras].join(' '));
}

/**
 * Returns a table's cells by row and column. A cell is repeated in every position that it spans.
 * @param {View} table
 * @returns {{cells: string[], header: boolean, title: boolean}[]}
 */
function gridOf(table) {
  /** @type {{text: string, rows: number}[]} */
  let above = [];
  /** @type {View | null} */
  let group = null;
  return partsOf(table, isRow).map((row) => {
    if (row.element.localName === 'tr' && row.parent !== group) above = [];
    group = row.parent;
    /** @type {string[]} */
    const cells = [];
    above.forEach((span, column) => {
      if (span.rows-- > 0) cells[column] = span.text;
    });
    const own = partsOf(row, isCell);
    const inHead = row.parent?.element.localName === 'thead';
    let column = 0;
    let headers = 0;
    let data = 0;
    for (const cell of own) {
      const text = cellText(cell);
      const { across, down } = spansOf(cell.element);
      if (cell.element.localName === 'th' || roleOf(cell.element) === 'columnheader') headers++;
      else if (text) data++;
      column = Math.max(column, Math.min(Number(cell.element.ariaColIndex) - 1 || 0, 5 * MAX_SPAN));
      while (cells[column] !== undefined) column++;
      for (let i = 0; i < across; i++, column++) {
        cells[column] = text;
        above[column] = { text, rows: down - 1 };
      }
    }
    return { cells, header: inHead || (headers > 0 && data === 0), title: own.length === 1 && cells.length > 1 };
  });
}

/** @param {number} id a table, an element inside one, or an element that contains exactly one */
export function readTable(id) {
  beginSnapshot({});
  const view = viewOf(attachedElement(id));
  const tables = isTable(roleOf(view.element), view) ? [view] : partsOf(view, isTable);
  for (let at = view.parent; at && tables.length === 0; at = at.parent) if (isTable(roleOf(at.element), at)) tables.push(at);
  const [table] = tables;
  if (!table) throw new Failure('not_found', 'The target is not a table or grid, and does not contain one.', 'Read it with getText or js.');
  if (tables.length > 1) {
    const listed = tables.slice(0, 8).map(({ element }) => `${refMark(element)} ${JSON.stringify(truncate(visibleText(element), 40))}`);
    throw new Failure('ambiguous', `The target contains ${tables.length} tables: ${listed.join(', ')}.`, 'Pass the ref of one.');
  }

  const grid = gridOf(table).filter(({ cells }) => cells.some(Boolean));
  const firstData = grid.findIndex(({ header }) => !header);
  const head = grid.splice(0, firstData < 0 ? grid.length : firstData);
  // A title that spans the whole table is not a column name.
  const naming = head.filter(({ title }) => !title).map(({ cells }) => cells);
  const width = [...head, ...grid].reduce((widest, { cells }) => Math.max(widest, cells.length), 0);
  /** @type {Set<string>} */
  const keys = new Set();
  for (let column = 0; column < width; column++) {
    const name = [...new Set(naming.map((cells) => cells[column]).filter(Boolean))].join(' ') || `column${column + 1}`;
    let key = name;
    for (let copy = 2; keys.has(key); copy++) key = `${name} ${copy}`;
    keys.add(key);
  }
  const names = [...keys];
  return grid.map(({ cells }) => Object.fromEntries(names.map((key, column) => [key, cells[column] ?? ''])));
}
