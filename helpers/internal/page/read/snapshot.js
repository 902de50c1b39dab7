// Takes the snapshot of one document, as lines of text with placeholders that Go resolves.

import { activeModal, actsAsControl, CONTROL_ROLES, isEditableRoot, roleOf } from '../dom/aria.js';
import { idOf, refMark } from '../dom/core.js';
import { editorAt } from '../dom/editor.js';
import { isFrameOwner } from '../dom/geometry.js';
import { labelsOf, nameOf } from '../dom/name.js';
import { childrenInScreenOrder } from '../dom/order.js';
import { cleanText, rawVisibleText, renderedText, truncate } from '../dom/text.js';
import { hitsAtCentre, intersection, isImageVisible, isInline, isTextVisible, viewIn, viewOf } from '../dom/visible.js';
import { locatorOf } from '../locate/locator.js';
import { isCell, isRow, isTable, spansOf } from './content.js';
import { writeEditor } from './editor.js';
import { beginSnapshot, elementsAbove, frameMark, headingLevel, listFrame } from './scope.js';
import { writeClickable, writeControl, writeLabel } from './snapshot-controls.js';
import { writeIcon, writeMedia } from './snapshot-media.js';

/** @import { Area, View } from '../dom/visible.js' */
/** @import { ListedFrame, SnapshotRequest } from './scope.js' */

/** @typedef {{id: number, role: string, name: string, box?: Area, locator?: string}} ListedControl */
/** @typedef {{text: string, across: number, down: number, header: boolean}} Cell */

/** A space that tidyLines keeps. Page text can't contain it, because it is a control code. */
export const HARD_SPACE = '\u0007';
export const TAGGED_ROLES = /^(alert|alertdialog|dialog|listbox|main|menu|menubar|navigation|radiogroup|tablist|tree)$/;
const FRAME_TAGS = new Set(['iframe', 'frame', 'object', 'embed']);
const MAX_JOINED_ROW_LENGTH = 240;

/** @type {(element: Element) => string} Marks a heading, which gets a ref only if Go lists it. */
export const headingMark = (element) => `\u0005${idOf(element)}\u0006`;

/**
 * @param {string} text
 * @returns {string[]} its non-blank lines, without extra spaces
 */
export function tidyLines(text) {
  const lines = [];
  for (const raw of text.split('\n')) {
    const line = raw.trim();
    if (line) lines.push(line.includes('  ') ? line.replace(/ {2,}/g, ' ') : line);
  }
  return lines;
}

/** Writes the visible content from the top down. Each method returns text with a line break around each block. */
export class Snapshot {
  /** @param {SnapshotRequest} request */
  constructor(request) {
    this.request = request;
    /** @type {ListedControl[]} */
    this.controls = [];
    /** @type {ListedFrame[]} */
    this.frames = [];
    /** Whether text is left out, because it was not requested or is already in a control's name. */
    this.muted = Boolean(request.interactive);
    /** @type {Element | null} the link or button being written */
    this.control = null;
    this.inert = false;
    /** @type {Cell[] | null} those of the row being written */
    this.cells = null;
    /** @type {number[]} for each column, how many more rows an earlier cell spans */
    this.spans = [];
    this.ordinal = 0;
    /** @type {string[]} the names of the icons found so far */
    this.icons = [];
    /** @type {Set<Element>} the rows of lists that have one listener for all of them */
    this.rows = new Set();
    /** @type {Element | null} */
    this.root = null;
  }

  /**
   * @param {Node[]} nodes siblings, anywhere in the document
   * @returns {string}
   */
  from(nodes) {
    const [first] = nodes;
    if (!(first instanceof Element)) return '';
    this.root = first;
    this.inert = Boolean(first.closest('[inert]')) && !first.matches(':modal');
    const view = viewOf(first);
    return `\n${view.parent && nodes.length > 1 ? this.children(view.parent, nodes) : this.element(view)}\n`;
  }

  /**
   * @param {View} view
   * @param {Node[]} [nodes]
   * @returns {string}
   */
  children(view, nodes = childrenInScreenOrder(view)) {
    if (view.tag === 'use') return this.muted ? '' : rawVisibleText(view);
    const [only] = nodes;
    if (nodes.length === 1 && only instanceof Text) return this.text(only, view);
    const pieces = [];
    let last = '';
    /** @type {View | null} */
    let lastView = null;
    for (const node of nodes) {
      const inner = node instanceof Element ? viewIn(view, node) : null;
      const piece = inner ? this.element(inner) : node instanceof Text ? this.text(node, view) : '';
      if (!piece) continue;
      if ((inner || lastView) && runTogether(last, piece) && (hasGap(lastView, 'right') || hasGap(inner, 'left'))) pieces.push(' ');
      /** @type {string} */
      const line = inner?.line && inner.line === lastView?.line && !this.request.interactive ? joinRow(pieces.slice(-1).concat(piece)) : '';
      if (line) pieces[pieces.length - 1] = `\n${line}\n`;
      else pieces.push(piece);
      last = piece;
      lastView = inner;
    }
    const sideBySide = pieces.length > 1 && view.display.endsWith('flex') && view.style.flexDirection.startsWith('row');
    return (sideBySide && !this.request.interactive && joinRow(pieces)) || pieces.join('');
  }

  /**
   * @param {Text} node
   * @param {View} view of its parent
   * @returns {string}
   */
  text(node, view) {
    if (this.muted || !isTextVisible(node, view)) return '';
    const text = renderedText(node, view);
    return view.keepsLines ? text.replaceAll('\t', '  ').replace(/^ +| {2,}/gm, (spaces) => HARD_SPACE.repeat(spaces.length)) : text;
  }

  /**
   * @param {View} view
   * @returns {string}
   */
  element(view) {
    const { element } = view;
    if (view.gone) return '';
    if (view.tag === 'br') return '\n';
    const wasInert = this.inert;
    this.inert ||= element.hasAttribute('inert');
    const editor = this.inert ? undefined : editorAt(element);
    const ownRole = roleOf(element);
    const role = editor || (!CONTROL_ROLES.has(ownRole) && isEditableRoot(element)) ? 'textbox' : ownRole;
    let text = editor ? writeEditor(this, editor, element) : this.content(view, role);
    if (view.scrolls && !this.request.plain && text.trim() && !this.control && !CONTROL_ROLES.has(role)) {
      text = `\n<scrolls ${scrollState(element)} ${this.list(element, 'scrollable', '')}>\n${text}\n</scrolls>\n`;
    }
    this.inert = wasInert;
    if (this.cells && isCell(role, view)) {
      this.cells.push({ text, ...spansOf(element), header: role === 'columnheader' });
      return '';
    }
    if (!isInline(view)) return `\n${text}\n`;
    if (view.display === 'inline' || !text.includes('\n')) return text;
    const lines = tidyLines(text);
    return lines.length === 1 && !this.request.interactive ? ` ${lines[0]} ` : `\n${text}\n`;
  }

  /**
   * @param {View} view
   * @param {string} role
   * @returns {string}
   */
  content(view, role) {
    const { element } = view;
    if (CONTROL_ROLES.has(role) && !this.inert && (role !== 'listbox' || element instanceof HTMLSelectElement)) {
      return writeControl(this, view, role);
    }
    if (view.tag === 'label' && element instanceof HTMLLabelElement && element.control && !this.inert) return writeLabel(this, view, element.control);
    if (FRAME_TAGS.has(view.tag) && isFrameOwner(element)) {
      if (!isImageVisible(view)) return '';
      this.frames.push(listFrame(view));
      return `\n${frameMark(element)}\n`;
    }
    if (!this.inert && !this.control && !this.request.plain && (actsAsControl(view) || this.rows.has(element))) return writeClickable(this, view, role);
    return this.structure(view, role);
  }

  /**
   * Writes an element's content in the format for its role.
   * @param {View} view
   * @param {string} role
   * @param {(text: string) => string} [mark] adds the element's ref, if it has one
   * @returns {string}
   */
  structure(view, role, mark = (text) => text) {
    const { element } = view;
    const icon = (!role || role === 'img') && (view.tag === 'svg' || !element.firstChild) && writeIcon(this, view);
    if (icon) return mark(icon);
    if (this.control && !/^(group|menu)$/.test(role)) return this.children(view);
    if (role === 'heading') return this.heading(view, mark);
    if (isRow(role, view)) return this.row(view, mark);
    if (role === 'listitem' && !isInline(view)) return this.item(view, mark);
    const media = writeMedia(this, view, role);
    if (media !== null) return mark(media);

    const { muted, control, cells, spans, ordinal } = this;
    const startsTable = isTable(role, view);
    if (control) Object.assign(this, { muted: Boolean(this.request.interactive), control: null });
    if (startsTable) Object.assign(this, { cells: null, spans: [] });
    if (view.tag === 'ol' && element instanceof HTMLOListElement) this.ordinal = element.reversed && !element.hasAttribute('start') ? element.childElementCount : element.start;
    const text = mark(this.children(view));
    if (control || startsTable || role === 'list') Object.assign(this, { muted, control, cells, spans, ordinal });

    if (control) return tidyLines(text).map((line) => `\n${HARD_SPACE.repeat(2)}${line}`).join('');
    if (view.tag === 'pre' && !muted && text.trim()) return `\`\`\`\n${text}\n\`\`\``;
    if (role && TAGGED_ROLES.test(role) && text.trim()) {
      const name = /^(alert|main|navigation)$/.test(role) ? '' : truncate(nameOf(element), 80);
      const ref = role === 'listbox' ? ` ${this.list(element, role, name)}` : '';
      return `\n<${role}${name && ` ${JSON.stringify(name)}`}${ref}>\n${text}\n</${role}>\n`;
    }
    const struck = text && !muted && view.legible !== undefined && view.style.textDecorationLine.includes('line-through');
    return struck ? text.replace(/\S(?:.*\S)?/g, '~~$&~~') : text;
  }

  /**
   * @param {View} view
   * @param {(text: string) => string} mark
   * @returns {string}
   */
  heading(view, mark) {
    const { muted } = this;
    this.muted = false;
    const text = tidyLines(mark(this.children(view))).join(' ');
    this.muted = muted;
    return text && `\n${headingMark(view.element)}${'#'.repeat(headingLevel(view.element))} ${text}\n`;
  }

  /**
   * @param {View} view
   * @param {(text: string) => string} mark
   * @returns {string}
   */
  item(view, mark) {
    const { element } = view;
    const list = element.parentElement;
    let bullet = '- ';
    if (list instanceof HTMLOListElement && view.style.listStyleType !== 'none') {
      const number = parseInt(element.getAttribute('value') ?? '', 10) || this.ordinal || [...list.children].indexOf(element) + 1;
      this.ordinal = number + (list.reversed ? -1 : 1);
      bullet = `${number}. `;
    }
    const text = mark(this.children(view));
    if (this.request.interactive) return text;
    return tidyLines(text)
      .map((line, i) => (line.startsWith('\u0005') ? line : (i === 0 && !line.startsWith('- ') ? bullet : HARD_SPACE.repeat(2)) + line))
      .join('\n');
  }

  /**
   * @param {View} view
   * @param {(text: string) => string} mark
   * @returns {string}
   */
  row(view, mark) {
    const outer = this.cells;
    /** @type {Cell[]} */
    const cells = (this.cells = []);
    const loose = this.children(view).trim();
    this.cells = outer;
    if (loose) cells.push({ text: loose, across: 1, down: 1, header: false });
    const whole = cells.map((cell) => cell.text).join('\n');
    // A row that contains headings, tables, code or frames is page layout, not data.
    const isLayout = ['\u0005', '\u0003', '\n| ', '```'].some((sign) => whole.includes(sign));
    if (isLayout || this.request.interactive) return mark(whole);

    const { spans } = this;
    /** @type {string[]} */
    const columns = [];
    for (const { text, across, down } of cells) {
      while ((spans[columns.length] ?? 0) > 0) columns.push('^');
      const lines = tidyLines(text.replaceAll(HARD_SPACE, ' ')).map((line) => line.replace(/^- /, ''));
      for (let i = 0; i < across; i++) {
        spans[columns.length] = down;
        columns.push(i === 0 ? lines.join('; ').replaceAll('|', '\\|') : '');
      }
    }
    this.spans = spans.map((rows) => rows - 1);
    columns.length -= (cells.at(-1)?.across ?? 1) - 1;
    if (!whole.trim()) return mark('');
    const rule = cells.length > 1 && cells.every((cell) => cell.header) ? `\n${'|-'.repeat(columns.length)}|` : '';
    return `\n${mark(`| ${columns.join(' | ')} |`)}${rule}\n`;
  }

  /**
   * Gives an element a ref.
   * @param {Element} element
   * @param {string} role
   * @param {string} name
   * @param {Element} [drawn] the element that is shown in its place
   * @returns {string} the ref's mark
   */
  list(element, role, name, drawn = element) {
    /** @type {ListedControl} */
    const control = { id: idOf(element), role, name };
    const hits = this.request.boxes ? hitsAtCentre(drawn) : null;
    if (hits && (hits.length === 0 || hits.includes(drawn) || hits[0]?.contains(drawn) || hits.some((hit) => labelsOf(element).includes(hit)))) {
      control.box = intersection(drawn.getBoundingClientRect(), viewOf(drawn).bounds);
    }
    this.controls.push(control);
    if (this.request.locators) control.locator = locatorOf(element);
    return refMark(element);
  }
}

/**
 * @param {string} before
 * @param {string} after
 * @returns {boolean} whether the two would read as one word
 */
function runTogether(before, after) {
  if (!before || after.charCodeAt(0) <= 32) return false;
  return /[\p{L}\p{N}\p{Sc}[~]/u.test(after.charAt(0)) && /[^\s([]/.test(before.slice(-1));
}

/**
 * @param {View | null} view
 * @param {'left' | 'right'} side
 * @returns {boolean}
 */
function hasGap(view, side) {
  if (!view) return false;
  return parseFloat(view.style.getPropertyValue(`margin-${side}`)) + parseFloat(view.style.getPropertyValue(`padding-${side}`)) >= 2;
}

/**
 * @param {string[]} pieces the text of boxes that are side by side
 * @returns {string} the pieces on one line, or '' if they don't fit
 */
function joinRow(pieces) {
  let row = '';
  for (const piece of pieces) {
    if (piece.length > 2 * MAX_JOINED_ROW_LENGTH) return '';
    const [line, ...more] = tidyLines(piece);
    if (!line) continue;
    if (more.length > 0 || line < ' ' || /^(- |\d+\. |\| )/.test(line) || row.length + line.length > MAX_JOINED_ROW_LENGTH) return '';
    row += !row ? line : /[\])]$/.test(row) || line.startsWith('[') ? ` ${line}` : ` · ${line}`;
  }
  return row;
}

/**
 * @param {Element} element
 * @returns {string} its scroll position and the maximum position
 */
function scrollState(element) {
  const { scrollLeft, scrollTop, scrollWidth, scrollHeight, clientWidth, clientHeight } = element;
  const across = scrollWidth > clientWidth + 1 ? `x=${Math.round(scrollLeft)}/${scrollWidth - clientWidth}` : '';
  const down = scrollHeight > clientHeight + 1 ? `y=${Math.round(scrollTop)}/${scrollHeight - clientHeight}` : '';
  return `${across} ${down}`.trim();
}

/** @param {SnapshotRequest} request */
export function takeSnapshot(request = {}) {
  const nodes = beginSnapshot(request);
  const snapshot = new Snapshot(request);
  const modal = request.within || nodes.length === 0 ? null : activeModal();
  const parts = modal ? [modal, ...elementsAbove(modal)].map((element) => [element]) : [nodes];
  const lines = tidyLines(parts.map((part) => snapshot.from(part)).join(''));
  return {
    text: lines.map((line) => line.replaceAll(HARD_SPACE, ' ').trimEnd()).filter(Boolean).join('\n'),
    controls: request.listed ? snapshot.controls : [],
    frames: snapshot.frames,
    modal: modal !== null,
    title: truncate(cleanText(document.title), 200),
    url: truncate(location.href, 300),
    scroll: document.scrollingElement ? scrollState(document.scrollingElement) : '',
  };
}
