// Presents a code editor or a terminal as one field, in snapshots and in text.

import { flatContains } from '../dom/core.js';
import { blockText, drawnText } from '../dom/editor-text.js';
import { editorAround, editorsIn, richEditorsIn } from '../dom/editor.js';
import { rawVisibleText } from '../dom/text.js';
import { isBoxVisible, isInline, viewOf } from '../dom/visible.js';
import { controlToken, separated } from './snapshot-controls.js';
import { tidyLines } from './snapshot.js';

/** @import { Editor } from '../dom/editor.js' */
/** @import { Snapshot } from './snapshot.js' */

const WIDGETS = 'input, textarea, select, button, a[href], [role=button], [role=checkbox], [role=listbox], [role=menu], [role=tooltip], [role=dialog]';
const ON_CANVAS = '(its text is on a canvas; use captureScreenshot)';
const PARTLY_DRAWN = '(only the lines in view are drawn; scroll for more)';

/** @type {(text: string) => string} */
const trimmed = (text) => text.replace(/^\n+|\s+$/g, '');

/**
 * Writes an editor as a textbox, followed by any widgets that are open in it, such as a search box or suggestions.
 * @param {Snapshot} snapshot
 * @param {Editor} editor
 * @param {Element} at the editor's root or its input, which may be beside the root
 * @returns {string}
 */
export function writeEditor(snapshot, { input, root, lines }, at) {
  if ((at !== root && at !== snapshot.root) || (root !== input && !isBoxVisible(viewOf(root)))) return '';
  const token = separated(snapshot, controlToken(snapshot, input, 'textbox', '', root));
  const widgets = [...root.querySelectorAll(WIDGETS)].filter((widget) => {
    return widget !== input && (lines === root || !lines.contains(widget)) && !widget.closest('[aria-hidden=true]');
  });
  const outermost = widgets.filter((widget) => !widgets.some((other) => other !== widget && other.contains(widget)));
  return token + outermost.map((widget) => snapshot.element(viewOf(widget))).join('');
}

/**
 * @param {Editor} editor
 * @returns {{text: string, note: string}} its text, and a note for the reader if that is not all of it
 */
export function readEditor(editor) {
  const { text, partial, onCanvas } = drawnText(editor);
  return { text, note: onCanvas ? ON_CANVAS : partial ? PARTLY_DRAWN : '' };
}

/**
 * Returns the text of an element that is an editor, is one of its layers or contains code or rich editors. It returns
 * null for any other element.
 * @param {Element} element
 * @returns {string | null}
 */
export function textWithEditors(element) {
  /** @type {(editor: Editor) => string} */
  const textOf = (editor) => Object.values(readEditor(editor)).filter(Boolean).join('\n');
  const around = editorAround(element);
  if (around) return element === around.input || flatContains(element, around.lines) ? textOf(around) : null;
  const rich = richEditorsIn(element).filter((root) => root !== element && !isInline(viewOf(root)));
  const editors = [
    ...editorsIn(element).map((editor) => ({ root: editor.root, read: () => textOf(editor) })),
    ...rich.map((root) => ({ root, read: () => trimmed(blockText(root, 'visible')) })),
  ].filter(({ root }) => isBoxVisible(viewOf(root)));
  if (rich.length > 0) editors.sort((a, b) => (a.root.compareDocumentPosition(b.root) & Node.DOCUMENT_POSITION_FOLLOWING ? -1 : 1));
  if (editors.length === 0) return null;
  const keepsSpaces = viewOf(element).style.getPropertyValue('white-space-collapse') === 'preserve';
  /** @type {(text: string) => string[]} */
  const linesOf = (text) => (keepsSpaces ? [trimmed(text)].filter(Boolean) : tidyLines(text));
  /** @type {string[]} */
  const lines = [];
  let rest = rawVisibleText(viewOf(element));
  for (const editor of editors) {
    const own = rawVisibleText(viewOf(editor.root));
    const at = own.trim() ? rest.indexOf(`\n${own}\n`) : -1;
    if (at < 0 && own.trim()) continue;
    const before = at < 0 ? [] : linesOf(rest.slice(0, at));
    for (const line of [...before, editor.read()]) if (line) lines.push(line);
    if (at >= 0) rest = rest.slice(at + own.length + 1);
  }
  return lines.concat(linesOf(rest)).join('\n');
}
