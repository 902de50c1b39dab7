// Presents a code editor or a terminal as one field, in snapshots and in text.

import { flatContains } from '../dom/core.js';
import { drawnText } from '../dom/editor-text.js';
import { editorAround, editorsIn } from '../dom/editor.js';
import { rawVisibleText } from '../dom/text.js';
import { isBoxVisible, viewOf } from '../dom/visible.js';
import { controlToken, separated } from './snapshot-controls.js';
import { tidyLines } from './snapshot.js';

/** @import { Editor } from '../dom/editor.js' */
/** @import { Snapshot } from './snapshot.js' */

const WIDGETS = 'input, textarea, select, button, a[href], [role=button], [role=checkbox], [role=listbox], [role=menu], [role=tooltip], [role=dialog]';
const ON_CANVAS = '(its text is on a canvas; use captureScreenshot)';
const PARTLY_DRAWN = '(only the lines in view are drawn; scroll for more)';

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
 * Returns the text of an element that is an editor, is one of its layers or contains editors. It returns null for any
 * other element.
 * @param {Element} element
 * @returns {string | null}
 */
export function textWithEditors(element) {
  /** @type {(editor: Editor) => string} */
  const textOf = (editor) => Object.values(readEditor(editor)).filter(Boolean).join('\n');
  const around = editorAround(element);
  if (around) return element === around.input || flatContains(element, around.lines) ? textOf(around) : null;
  const editors = editorsIn(element).filter(({ root }) => isBoxVisible(viewOf(root)));
  if (editors.length === 0) return null;
  /** @type {string[]} */
  const lines = [];
  let rest = rawVisibleText(viewOf(element));
  for (const editor of editors) {
    const own = rawVisibleText(viewOf(editor.root));
    const at = own.trim() ? rest.indexOf(`\n${own}\n`) : -1;
    if (at < 0 && own.trim()) continue;
    const before = at < 0 ? [] : tidyLines(rest.slice(0, at));
    for (const line of [...before, textOf(editor)]) if (line) lines.push(line);
    if (at >= 0) rest = rest.slice(at + own.length + 1);
  }
  return lines.concat(tidyLines(rest)).join('\n');
}
