// Writes controls in a snapshot.

import { CONTROL_ROLES, hasOwnPointer, isEditableRoot, isSecretField, LINK_ROLES, roleOf } from '../dom/aria.js';
import { hasContrast, IMAGE_TAGS, ownBackground } from '../dom/contrast.js';
import { idOf, shadowOf } from '../dom/core.js';
import { blockText } from '../dom/editor-text.js';
import { editorAt } from '../dom/editor.js';
import { pressListeners } from '../dom/inspector.js';
import { fieldValue, labelsOf, nameOf } from '../dom/name.js';
import { cleanText, printable, rawVisibleText, shortUrl, truncate, visibleText } from '../dom/text.js';
import {
  isBoxReachable, isBoxVisible, isTextVisible, MIN_OPACITY, MIN_TEXT_PX, renderedChildren, viewIn, viewOf,
} from '../dom/visible.js';
import { readEditor } from './editor.js';
import { hintsFor, neighbourOf } from './hints.js';
import { delegatedRows } from './rows.js';
import { headingLevel } from './scope.js';
import { HARD_SPACE, headingMark, TAGGED_ROLES, tidyLines } from './snapshot.js';

/** @import { View } from '../dom/visible.js' */
/** @import { Snapshot } from './snapshot.js' */

/** Text that only a screen reader gets is truncated to this length, so that it can't carry long instructions. */
export const MAX_HIDDEN_NAME_LENGTH = 300;
const MAX_CLICKABLE_NAME_LENGTH = 100;
const MAX_LISTED_OPTIONS = 20;
const MAX_LISTED_ICONS = 3;

/** @type {(key: string, value: string) => string} */
export const property = (key, value) => `${key}=${JSON.stringify(value)}`;

/**
 * @param {string} name
 * @param {string} text
 * @returns {boolean} whether the name includes all of the text
 */
function nameIncludes(name, text) {
  /** @type {(words: string) => string} */
  const letters = (words) => words.toLowerCase().replace(/[^\p{L}\p{N}]/gu, '');
  return name === text || letters(name).includes(letters(text));
}

/**
 * @param {Snapshot} snapshot
 * @param {string} token
 * @returns {string}
 */
export function separated(snapshot, token) {
  return snapshot.request.interactive ? `\n${token}\n` : ` ${token} `;
}

/**
 * Reports whether a user can see a control. A styled checkbox, picker or upload button is often a transparent native
 * control on top of a drawing.
 * @param {View} view
 * @returns {boolean}
 */
export function isControlVisible(view) {
  if (isBoxVisible(view)) return true;
  const { element, parent } = view;
  if (element.matches('select, input:is([type=checkbox], [type=radio], [type=file], [type=range], [type=date], [type=color])')) {
    return (parent?.opacity ?? 1) >= MIN_OPACITY && isBoxReachable(view);
  }
  if (element.localName === 'input' && element.matches('[role=combobox], :focus')) {
    return parent !== null && !view.gone && view.style.visibility === 'visible' && isBoxVisible(parent);
  }
  return hasVisibleChild(view);
}

/**
 * A box with no size of its own may still show children that float or are positioned.
 * @param {View} view
 * @returns {boolean}
 */
function hasVisibleChild(view) {
  return !view.gone && renderedChildren(view).some((child) => {
    if (child instanceof Text) return /\S/.test(child.data) && isTextVisible(child, view);
    return child instanceof Element && (isBoxVisible(viewIn(view, child)) || hasVisibleChild(viewIn(view, child)));
  });
}

/**
 * Reports whether a control consists only of unreadable text, such as a white link on white.
 * @param {View} view
 * @returns {boolean}
 */
function isBlankText(view) {
  const { element, style } = view;
  if (!element.textContent?.trim() || ownBackground(style) !== undefined || parseFloat(style.borderTopWidth) > 0) return false;
  return [element, ...element.querySelectorAll('*')].every((part) => {
    const own = getComputedStyle(part);
    if (part instanceof SVGGeometryElement || part instanceof SVGUseElement || part instanceof SVGImageElement) return false;
    if (IMAGE_TAGS.has(part.localName) || shadowOf(part) || ownBackground(own) !== undefined) return false;
    return ['::before', '::after'].every((pseudo) => getComputedStyle(part, pseudo).content === 'none');
  });
}

/**
 * @param {Snapshot} snapshot
 * @param {View} view
 * @param {string} role
 * @returns {string}
 */
export function writeControl(snapshot, view, role) {
  const { element } = view;
  const plainLink = role === 'link' && writePlainLink(snapshot, view);
  if (plainLink) return plainLink;
  if (isField(element, role)) return isControlVisible(view) ? separated(snapshot, controlToken(snapshot, element, role, '')) : '';
  const seen = visibleText(element);
  if (!seen && (!isControlVisible(view) || isBlankText(view))) return '';

  const position = snapshot.controls.length;
  const iconCount = snapshot.icons.length;
  let nested = '';
  if (element.firstElementChild || shadowOf(element)) {
    const { muted, control, cells } = snapshot;
    Object.assign(snapshot, { muted: true, control: element, cells: null });
    nested = snapshot.children(view);
    Object.assign(snapshot, { muted, control, cells });
  }
  const inner = snapshot.controls.splice(position);
  const token = controlToken(snapshot, element, role, inner.length > 0 ? '' : seen, element, iconDetails(snapshot.icons.splice(iconCount), seen));
  for (const control of inner) snapshot.controls.push(control);
  if (inner.length > 0) return separated(snapshot, token) + nested;

  const heading = element.firstElementChild && element.querySelector('h1, h2, h3, h4, h5, h6');
  if (heading && seen) return `\n${headingMark(heading)}${'#'.repeat(headingLevel(heading) || 2)} ${token}\n`;
  if (!token.endsWith(')')) return separated(snapshot, token);
  const text = element.textContent ?? '';
  return (/^\s/.test(text) ? ' ' : '') + token + (/\s$/.test(text) ? ' ' : '');
}

/**
 * This is the fast path for most links: those with one visible text node, which is their name, and no state.
 * @param {Snapshot} snapshot
 * @param {View} view
 * @returns {string} '' for any other link
 */
function writePlainLink(snapshot, view) {
  const { element } = view;
  const node = element.firstChild;
  const { interactive, urls } = snapshot.request;
  if (interactive || urls || view.tag !== 'a' || view.display !== 'inline' || !(node instanceof Text) || node.nextSibling) return '';
  if (element.getAttributeNames().some((name) => name.startsWith('aria-'))) return '';
  const { data } = node;
  const name = cleanText(data);
  if (!name || !isTextVisible(node, view)) return '';
  // A link that is no wider than its text has no generated content, and comparing widths is cheaper than reading
  // styles.
  if (!(Math.abs(/** @type {HTMLElement} */ (element).offsetWidth - (view.visibleWidth ?? 0)) <= 1)) return '';
  return `${/^\s/.test(data) ? ' ' : ''}[${name}](${snapshot.list(element, 'link', name)})${/\s$/.test(data) ? ' ' : ''}`;
}

/**
 * @param {Element} element
 * @param {string} role
 * @returns {boolean} whether its content is its value
 */
function isField(element, role) {
  if (/^(input|select|textarea)$/.test(element.localName) || isEditableRoot(element)) return true;
  return /^(textbox|searchbox|combobox|slider|spinbutton)$/.test(role) && !element.querySelector('input, [role=option]');
}

/**
 * @param {Snapshot} snapshot
 * @param {Element} element
 * @param {string} role
 * @param {string} seen its visible text
 * @param {Element} [drawn] the element that is shown in its place
 * @param {string[]} [extras] more properties
 * @returns {string} `[name](@1)` for a plain link, else `[role "name" states @1]`
 */
export function controlToken(snapshot, element, role, seen, drawn, extras = []) {
  const { interactive, urls } = snapshot.request;
  const name = truncate(nameOf(element), MAX_HIDDEN_NAME_LENGTH + seen.length);
  const details = controlStates(element);
  if (isField(element, role)) details.push(...fieldDetails(element, role, name, element === snapshot.root));
  else if (seen && !nameIncludes(name, seen)) details.push(property('text', seen));
  const isLink = LINK_ROLES.has(role);
  const url = isLink && (urls || !name) ? shortUrl(element) : '';
  if (!url && !seen && needsHint(element, name)) details.push(...hintsFor(element, drawn));
  details.push(...extras);
  const ref = snapshot.list(element, role, name, drawn) + (url && ` ${url}`);
  if (isLink && name && details.length === 0 && !interactive) return `[${name}](${ref})`;
  return `[${[role, ...(name ? [JSON.stringify(name)] : []), ...details, ref].join(' ')}]`;
}

/**
 * @param {string[]} icons the names of those in a control
 * @param {string} seen its visible text
 * @returns {string[]} the icons that say more than the text does
 */
function iconDetails(icons, seen) {
  // An arrow that only marks a menu says nothing.
  const telling = seen ? icons.filter((icon) => !nameIncludes(seen, icon) && !/chevron|caret|angle-|dropdown/.test(icon)) : [];
  return telling.length > 0 ? [property('icon', [...new Set(telling)].slice(0, MAX_LISTED_ICONS).join(' '))] : [];
}

/**
 * @param {Element} element a control without visible text
 * @param {string} name
 * @returns {boolean} whether the name fails to tell it from the control next to it
 */
function needsHint(element, name) {
  return !name || ['aria-label', 'title'].some((key) => element.getAttribute(key) === name && neighbourOf(element)?.getAttribute(key) === name);
}

/**
 * @param {Element} element
 * @returns {string[]}
 */
function controlStates(element) {
  const states = [];
  if (element instanceof HTMLInputElement && /^(checkbox|radio)$/.test(element.type)) {
    if (element.indeterminate) states.push('mixed');
    else if (element.checked) states.push('checked');
  } else if (element.ariaChecked === 'true' || element.ariaChecked === 'mixed') {
    states.push(element.ariaChecked === 'true' ? 'checked' : 'mixed');
  }
  const details = element.localName === 'summary' ? element.parentElement : null;
  const expanded = details instanceof HTMLDetailsElement ? String(details.open) : element.ariaExpanded;
  if (expanded === 'true' || expanded === 'false') states.push(expanded === 'true' ? 'expanded' : 'collapsed');
  if (element.ariaPressed === 'true') states.push('pressed');
  if (element.ariaSelected === 'true') states.push('selected');
  if (element.ariaCurrent && element.ariaCurrent !== 'false') states.push('current');
  if (element.localName === 'a' && !element.hasAttribute('aria-disabled')) return states;
  if (element.matches(':disabled, [aria-disabled=true], [aria-disabled=true] *')) states.push('disabled');
  if (element.matches('[readonly], [aria-readonly=true]')) states.push('readonly');
  if (element.matches(':required, [aria-required=true]')) states.push('required');
  if (element.matches(':user-invalid, [aria-invalid=true]')) states.push('invalid');
  return states;
}

/**
 * @param {Element} field
 * @returns {boolean} whether its value is a secret, or has a colour or size that can't be read
 */
export function isValueMasked(field) {
  if (isSecretField(field)) return true;
  if (!(field instanceof HTMLTextAreaElement) && !(field instanceof HTMLInputElement && /^(text|search|url|email|tel)$/.test(field.type))) return false;
  const view = viewOf(field);
  return !hasContrast(view) || parseFloat(view.style.fontSize) < MIN_TEXT_PX;
}

/**
 * @param {Element} element
 * @returns {string} what a field shows, or '' for one that has no text
 */
export function shownValue(element) {
  if (element instanceof HTMLInputElement) {
    if (element.type === 'file') return cleanText([...(element.files ?? [])].map((file) => file.name).join(', '));
    if (/^(checkbox|radio|button|submit|reset|image|hidden)$/.test(element.type)) return '';
  }
  if (isEditableRoot(element)) return blockText(element, 'visible').trimEnd();
  return printable(fieldValue(element) ?? tidyLines(rawVisibleText(viewOf(element))).join('\n'));
}

/**
 * @param {Element} element
 * @param {string} role
 * @param {string} name
 * @param {boolean} allOptions
 * @returns {string[]}
 */
function fieldDetails(element, role, name, allOptions) {
  const details = [];
  if (element instanceof HTMLInputElement && /^(password|file|color|date|datetime-local|month|time|week)$/.test(element.type)) {
    details.push(`type=${element.type}`);
  }
  const editor = editorAt(element);
  if (role === 'textbox' && (editor || isMultiline(element))) details.push('multiline');
  const drawn = editor && readEditor(editor);
  const secret = !drawn && isValueMasked(element);
  const value = drawn?.text ?? shownValue(element);
  const placeholder = cleanText(element.getAttribute('placeholder') ?? '');
  if (value) details.push(secret ? 'filled' : property('value', value).replace(/ {2,}/g, (spaces) => HARD_SPACE.repeat(spaces.length)));
  else if (placeholder && placeholder !== name) details.push(property('placeholder', truncate(placeholder, MAX_HIDDEN_NAME_LENGTH)));
  if (drawn?.note) details.push(drawn.note);
  if (role === 'slider') {
    for (const end of ['min', 'max']) {
      const limit = parseFloat(element.getAttribute(end) ?? element.getAttribute(`aria-value${end}`) ?? '');
      if (!Number.isNaN(limit)) details.push(`${end}=${limit}`);
    }
  }
  if (element instanceof HTMLSelectElement) {
    const options = [...element.options].filter((option) => !option.hidden && option.style.display !== 'none');
    const listed = allOptions ? options : options.slice(0, MAX_LISTED_OPTIONS);
    if (element.multiple) details.push('multiple');
    details.push(`options=${JSON.stringify(listed.map((option) => truncate(cleanText(option.label), MAX_HIDDEN_NAME_LENGTH)))}`);
    if (listed.length < options.length) details.push(`+${options.length - listed.length} more`);
  } else if (/box$|^spin/.test(role) && role !== 'checkbox' && element.matches(':focus')) {
    details.push('focused');
  }
  return details;
}

/**
 * @param {Element} field
 * @returns {boolean} whether it takes several lines of text
 */
function isMultiline(field) {
  if (field instanceof HTMLInputElement) return false;
  return field instanceof HTMLTextAreaElement || (field.ariaMultiLine ?? String(isEditableRoot(field))) === 'true';
}

/**
 * Writes a label. Its text is left out if its field's name repeats it, and it takes the place of a hidden field.
 * @param {Snapshot} snapshot
 * @param {View} view
 * @param {Element} field
 * @returns {string}
 */
export function writeLabel(snapshot, view, field) {
  const label = view.element;
  const role = roleOf(field);
  if (!CONTROL_ROLES.has(role)) return snapshot.children(view);
  const fieldSeen = isControlVisible(viewOf(field));
  const replacesField = !fieldSeen && field.matches('[type=checkbox], [type=radio], [type=file]') &&
    label === labelsOf(field).find((other) => isControlVisible(viewOf(other)));
  const token = replacesField ? separated(snapshot, controlToken(snapshot, field, role, '', label)) : '';
  const fieldWritten = replacesField || (fieldSeen && (!snapshot.request.within || Boolean(snapshot.root?.contains(field))));
  const { muted, control } = snapshot;
  if (fieldWritten && nameIncludes(truncate(nameOf(field), MAX_HIDDEN_NAME_LENGTH), visibleText(label))) {
    Object.assign(snapshot, { muted: true, control: label });
  }
  const text = snapshot.children(view);
  const onOneLine = snapshot.muted && !muted;
  Object.assign(snapshot, { muted, control });
  return token + (onOneLine ? text.replaceAll('\n', ' ') : text);
}

/**
 * Writes an element that is a control only because of a listener, a tab stop or its cursor.
 * @param {Snapshot} snapshot
 * @param {View} view
 * @param {string} role
 * @returns {string}
 */
export function writeClickable(snapshot, view, role) {
  const { element } = view;
  const box = element.getBoundingClientRect();
  const pointer = hasOwnPointer(view);
  // An application's root, a backdrop or a list usually has a listener only for event delegation.
  const spreads = box.width * box.height > (innerWidth * innerHeight) / 2 && box.height > 300;
  const rows = pointer || snapshot.rows.has(element) ? [] : delegatedRows(element, spreads);
  for (const row of rows) snapshot.rows.add(row);
  // Some pages give the role of a menu to the button that opens it.
  if (role === 'menu' && element.ariaExpanded === 'false' && !element.querySelector('[role^=menuitem]')?.checkVisibility()) return writeControl(snapshot, view, 'button');
  if (rows.length > 0 || view.scrolls || TAGGED_ROLES.test(role) || (spreads && !pointer) || !isControlVisible(view)) return snapshot.structure(view, role);

  const position = snapshot.controls.length;
  const frames = snapshot.frames.length;
  const iconCount = snapshot.icons.length;
  return snapshot.structure(view, role, (text) => {
    const inner = snapshot.controls.slice(position);
    if (inner.at(-1)?.id === idOf(element) || snapshot.frames.length > frames) return text;
    const seen = visibleText(element);
    const isItem = role === 'row' || role === 'listitem' || snapshot.rows.has(element) || element.hasAttribute('onclick') || element.hasAttribute('draggable');
    if (inner.length > 0 && (!(pointer || isItem) || nameIncludes(inner.map(({ name }) => name).join(''), seen))) return text;
    if (!seen && isBlankText(view)) return text;
    const isShort = inner.length === 0 && seen.length <= MAX_CLICKABLE_NAME_LENGTH && role !== 'row' && tidyLines(text).length <= 2;
    const onlyTabStop = !pointer && !pressListeners.has(element) && !isItem;
    if (!isShort && onlyTabStop) return text;

    const name = truncate(isShort ? nameOf(element) || seen : seen, MAX_CLICKABLE_NAME_LENGTH);
    const kind = view.cursor === 'grab' || view.cursor === 'move' || element.getAttribute('draggable') === 'true' ? 'draggable' : 'clickable';
    const named = name && (isShort || snapshot.muted) ? [JSON.stringify(name)] : [];
    const replacesText = isShort && nameIncludes(name, seen);
    const details = controlStates(element);
    if (!seen && needsHint(element, name)) details.push(...hintsFor(element));
    if (replacesText) details.push(...iconDetails(snapshot.icons.splice(iconCount), seen));
    const token = separated(snapshot, `[${[kind, ...named, ...details, snapshot.list(element, kind, name)].join(' ')}]`);
    if (replacesText) return token;
    return role === 'row' ? text + token : token + text.replace(/^\s+(?=[\p{L}\p{N}])/u, '');
  });
}
