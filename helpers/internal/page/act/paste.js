// Pastes into and copies from the page with synthetic clipboard events, which never touch the system's clipboard.

import { attachedElement, wordSet } from '../dom/core.js';
import { drawnText, hasRoomForMore } from '../dom/editor-text.js';
import { editorOf } from '../dom/editor.js';
import { attachedField, readField } from './field.js';
import { installGuard, world } from './guard.js';
import { nextFrame } from './hit-point.js';

const FORMATTING_TAGS = wordSet(`a b blockquote br caption code dd del div dl dt em h1 h2 h3 h4 h5 h6 hr i img li mark ol p pre s span
  strong sub sup table tbody td tfoot th thead tr u ul`);
const DROPPED_TAGS = wordSet('script style template title iframe object noscript');

/**
 * Returns HTML with nothing but formatting, so that a paste can't be used to run code in the page.
 * @param {string} html
 * @returns {string}
 */
function formattingOnly(html) {
  const { body } = new DOMParser().parseFromString(html, 'text/html');
  /** @type {(text: string) => string} */
  const escape = (text) => text.replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`);
  /** @type {(attribute: Attr) => boolean} */
  const isKept = ({ name, value }) => /^(alt|title|colspan|rowspan|start)$/.test(name)
    || (name === 'href' && /^(https?:|mailto:|tel:|[/#])/i.test(value)) || (name === 'src' && /^(https?:|data:image\/|\/)/i.test(value));
  /** @type {(node: Node) => string} */
  const write = (node) => {
    if (node instanceof Text) return escape(node.data);
    if (!(node instanceof Element) || DROPPED_TAGS.has(node.localName)) return '';
    const [tag, content] = [node.localName, [...node.childNodes].map(write).join('')];
    if (!FORMATTING_TAGS.has(tag)) return content;
    const attributes = [...node.attributes].filter(isKept).map(({ name, value }) => ` ${name}="${escape(value)}"`).join('');
    return `<${tag}${attributes}>${/^(br|hr|img)$/.test(tag) ? '' : `${content}</${tag}>`}`;
  };
  return write(body);
}

/**
 * Dispatches a paste event. It reports `taken` if the page handled it, or if the HTML was inserted here. Otherwise Go
 * inserts the text, as a synthetic event has no default action.
 * @param {string} token
 * @param {number} id
 * @param {string} text
 * @param {string} html
 */
export function paste(token, id, text, html) {
  const element = /** @type {HTMLElement} */ (attachedElement(id));
  const clipboardData = new DataTransfer();
  const markup = html && formattingOnly(html);
  clipboardData.setData('text/plain', text);
  if (markup) clipboardData.setData('text/html', markup);
  installGuard(token, [], () => {});
  world.report(`${token} set`);

  let bubbled = false;
  const onBubble = () => (bubbled = true);
  const changes = new MutationObserver(() => {});
  addEventListener('paste', onBubble);
  changes.observe(document, { subtree: true, childList: true, characterData: true });
  const cancelled = !element.dispatchEvent(new ClipboardEvent('paste', { clipboardData, bubbles: true, cancelable: true, composed: true }));
  const changed = changes.takeRecords().length > 0;
  changes.disconnect();
  removeEventListener('paste', onBubble);

  // Where the browser's default action would show nothing, a page has no reason to cancel it.
  const showsPaste = element.isContentEditable || (element.matches('input, textarea') && !editorOf(element));
  const taken = cancelled || (!showsPaste && (changed || !bubbled));
  if (taken || (markup && element.isContentEditable && document.execCommand('insertHTML', false, markup))) world.report(`${token} taken`);
}

/**
 * Reads a field once its text has changed, or after a timeout. An editor may apply a paste asynchronously, and draws it
 * in a later frame.
 * @param {number} id
 * @param {string} before
 * @param {string} wanted the text that it should have
 * @param {number} timeoutMs
 * @returns {Promise<object>} Go's fieldState
 */
export async function readChangedField(id, before, wanted, timeoutMs) {
  const deadline = performance.now() + timeoutMs;
  while (before !== wanted && readField(id).value === before && performance.now() < deadline) await nextFrame();
  if (attachedField(id).localName !== 'input') await nextFrame();
  return readField(id);
}

/**
 * @param {number} id a rich editor
 * @returns {boolean}
 */
export function hasUndrawnLines(id) {
  return hasRoomForMore(attachedField(id));
}

/**
 * Returns what copying an editor's selection would put on the clipboard, or null if the editor doesn't offer it. This
 * includes the lines that are not drawn.
 * @param {number} id
 * @returns {string | null}
 */
export function copySelection(id) {
  const input = attachedField(id);
  const editor = editorOf(input);
  const drawn = editor && drawnText(editor, 'all');
  // With nothing selected, many editors copy the current line and a line break.
  if (drawn?.text === '' && !drawn.onCanvas) return '';
  const clipboardData = new DataTransfer();
  input.dispatchEvent(new ClipboardEvent('copy', { clipboardData, bubbles: true, cancelable: true, composed: true }));
  if (clipboardData.types.includes('text/plain')) return clipboardData.getData('text/plain').replaceAll('\r\n', '\n');
  if (!(input instanceof HTMLTextAreaElement) || !drawn || drawn.onCanvas) return null;
  // Some editors put the selection in their textarea. Others leave the last input there, which is not their text.
  const selected = input.value.slice(input.selectionStart, input.selectionEnd);
  /** @type {(text: string) => string} */
  const letters = (text) => text.replace(/[^\p{L}\p{N}]/gu, '');
  return selected && letters(selected).includes(letters(drawn.text)) ? selected : null;
}
