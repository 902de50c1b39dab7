// How a snapshot writes controls and pictures.

import { CONTROL_ROLES, hasOwnPointer, isEditableRoot, isSecretField, LINK_ROLES, roleOf } from '../dom/aria.js';
import { paintOf, PICTURES, standsOut } from '../dom/contrast.js';
import { idOf, shadowOf } from '../dom/core.js';
import { pressListeners } from '../dom/inspector.js';
import { fieldValue, labelsOf, nameOf } from '../dom/name.js';
import { cleanText, printable, seenText, shortened, shortUrl, visibleText } from '../dom/text.js';
import {
  drawnChildren, FAINTEST_OPACITY, isBoxPlaced, isBoxSeen, isPictureSeen, isTextSeen, SMALLEST_TEXT_PX, viewIn,
  viewOf,
} from '../dom/visible.js';
import { headingLevel } from './scope.js';
import { headingMark, TAGGED_ROLES, tidyLines } from './snapshot.js';

/** @import { View } from '../dom/visible.js' */
/** @import { Snapshot } from './snapshot.js' */

/** Text that only a screen reader gets is cut to this, so it can't carry an essay. */
export const LONGEST_UNSEEN_NAME = 300;
const LONGEST_CLICKABLE_NAME = 100;
const LISTED_OPTIONS = 20;

/** @type {(key: string, value: string) => string} */
const property = (key, value) => `${key}=${JSON.stringify(value)}`;

/**
 * @param {string} name
 * @param {string} text
 * @returns {boolean} whether the name says all that the text does
 */
function nameHolds(name, text) {
  /** @type {(words: string) => string} */
  const letters = (words) => words.toLowerCase().replace(/[^\p{L}\p{N}]/gu, '');
  return name === text || letters(name).includes(letters(text));
}

/**
 * @param {Snapshot} snapshot
 * @param {string} token
 * @returns {string}
 */
function setApart(snapshot, token) {
  return snapshot.request.interactive ? `\n${token}\n` : ` ${token} `;
}

/**
 * Whether a control is there for a person. A styled checkbox, picker or upload
 * button is often a transparent native one laid over a drawing.
 * @param {View} view
 * @returns {boolean}
 */
export function isControlSeen(view) {
  if (isBoxSeen(view)) return true;
  const { element, parent } = view;
  if (element.matches('select, input:is([type=checkbox], [type=radio], [type=file], [type=range], [type=date], [type=color])')) {
    return (parent?.opacity ?? 1) >= FAINTEST_OPACITY && isBoxPlaced(view);
  }
  if (element.localName === 'input' && element.matches('[role=combobox], :focus')) {
    return parent !== null && !view.gone && view.style.visibility === 'visible' && isBoxSeen(parent);
  }
  return hasSeenChild(view);
}

/**
 * A box with no size of its own may still show children that float or are positioned.
 * @param {View} view
 * @returns {boolean}
 */
function hasSeenChild(view) {
  return !view.gone && drawnChildren(view).some((child) => {
    if (child instanceof Text) return /\S/.test(child.data) && isTextSeen(child, view);
    return child instanceof Element && (isBoxSeen(viewIn(view, child)) || hasSeenChild(viewIn(view, child)));
  });
}

/**
 * Whether a control is only text that can't be read, such as a white link on white.
 * @param {View} view
 * @returns {boolean}
 */
function isBlankText(view) {
  const { element, style } = view;
  if (!element.textContent?.trim() || paintOf(style) !== undefined || parseFloat(style.borderTopWidth) > 0) return false;
  return [element, ...element.querySelectorAll('*')].every((part) => {
    const own = getComputedStyle(part);
    if (PICTURES.has(part.localName) || shadowOf(part) || paintOf(own) !== undefined) return false;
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
  if (isField(element, role)) return isControlSeen(view) ? setApart(snapshot, controlToken(snapshot, element, role, '')) : '';
  const seen = visibleText(element);
  if (!seen && (!isControlSeen(view) || isBlankText(view))) return '';

  const position = snapshot.controls.length;
  let nested = '';
  if (element.firstElementChild || shadowOf(element)) {
    const { muted, control, cells } = snapshot;
    Object.assign(snapshot, { muted: true, control: element, cells: null });
    nested = snapshot.children(view);
    Object.assign(snapshot, { muted, control, cells });
  }
  const inner = snapshot.controls.splice(position);
  const token = controlToken(snapshot, element, role, inner.length > 0 ? '' : seen);
  for (const control of inner) snapshot.controls.push(control);
  if (inner.length > 0) return setApart(snapshot, token) + nested;

  const heading = element.firstElementChild && element.querySelector('h1, h2, h3, h4, h5, h6');
  if (heading && seen) return `\n${headingMark(heading)}${'#'.repeat(headingLevel(heading) || 2)} ${token}\n`;
  if (!token.endsWith(')')) return setApart(snapshot, token);
  const text = element.textContent ?? '';
  return (/^\s/.test(text) ? ' ' : '') + token + (/\s$/.test(text) ? ' ' : '');
}

/**
 * The short way for most links: one seen text, which is then the name, and no state.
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
  if (!name || !isTextSeen(node, view)) return '';
  // A link that is no wider than its text has none that CSS generates, and widths are the cheaper test.
  if (!(Math.abs(/** @type {HTMLElement} */ (element).offsetWidth - (view.seenWidth ?? 0)) <= 1)) return '';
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
 * @param {string} seen the text that is written on it
 * @param {Element} [drawn] what stands for it on screen
 * @returns {string} `[name](@1)` for a plain link, else `[role "name" states @1]`
 */
function controlToken(snapshot, element, role, seen, drawn) {
  const { interactive, urls } = snapshot.request;
  const name = shortened(nameOf(element), LONGEST_UNSEEN_NAME + seen.length);
  const details = controlStates(element);
  if (isField(element, role)) details.push(...fieldDetails(element, role, name, element === snapshot.root));
  else if (seen && !nameHolds(name, seen)) details.push(property('text', seen));
  const isLink = LINK_ROLES.has(role);
  const url = isLink && (urls || !name) ? shortUrl(element) : '';
  if (!name && !url && !seen) details.push(...markupHint(element));
  const ref = snapshot.list(element, role, name, drawn) + (url && ` ${url}`);
  if (isLink && name && details.length === 0 && !interactive) return `[${name}](${ref})`;
  return `[${[role, ...(name ? [JSON.stringify(name)] : []), ...details, ref].join(' ')}]`;
}

/**
 * @param {Element} element that has no name
 * @returns {string[]} the markup that best tells it from its neighbours
 */
function markupHint(element) {
  const icon = element.querySelector('[class]');
  const title = element.querySelector('[title]')?.getAttribute('title');
  const hint = title || element.getAttribute('name') || element.id || icon?.getAttribute('class') || element.getAttribute('class');
  return hint ? [property('hint', shortened(cleanText(hint), 40))] : [];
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
 * @returns {boolean} whether its value is a secret, or typed in ink that can't be read
 */
export function isValueWithheld(field) {
  if (isSecretField(field)) return true;
  if (!(field instanceof HTMLTextAreaElement) && !(field instanceof HTMLInputElement && /^(text|search|url|email|tel)$/.test(field.type))) return false;
  const view = viewOf(field);
  return !standsOut(view) || parseFloat(view.style.fontSize) < SMALLEST_TEXT_PX;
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
  return printable(fieldValue(element) ?? tidyLines(seenText(viewOf(element))).join('\n'));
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
  const secret = isValueWithheld(element);
  const value = shownValue(element);
  const placeholder = cleanText(element.getAttribute('placeholder') ?? '');
  if (value) details.push(secret ? 'filled' : property('value', value));
  else if (placeholder && placeholder !== name) details.push(property('placeholder', shortened(placeholder, LONGEST_UNSEEN_NAME)));
  if (role === 'slider') {
    for (const end of ['min', 'max']) {
      const limit = parseFloat(element.getAttribute(end) ?? element.getAttribute(`aria-value${end}`) ?? '');
      if (!Number.isNaN(limit)) details.push(`${end}=${limit}`);
    }
  }
  if (element instanceof HTMLSelectElement) {
    const options = [...element.options].filter((option) => !option.hidden && option.style.display !== 'none');
    const listed = allOptions ? options : options.slice(0, LISTED_OPTIONS);
    if (element.multiple) details.push('multiple');
    details.push(`options=${JSON.stringify(listed.map((option) => shortened(cleanText(option.label), LONGEST_UNSEEN_NAME)))}`);
    if (listed.length < options.length) details.push(`+${options.length - listed.length} more`);
  } else if (/box$|^spin/.test(role) && role !== 'checkbox' && element.matches(':focus')) {
    details.push('focused');
  }
  return details;
}

/**
 * A label says nothing that its field's name says, and stands in for a field that is hidden.
 * @param {Snapshot} snapshot
 * @param {View} view
 * @param {Element} field
 * @returns {string}
 */
export function writeLabel(snapshot, view, field) {
  const label = view.element;
  const role = roleOf(field);
  if (!CONTROL_ROLES.has(role)) return snapshot.children(view);
  const fieldSeen = isControlSeen(viewOf(field));
  const standsIn = !fieldSeen && field.matches('[type=checkbox], [type=radio], [type=file]') &&
    label === labelsOf(field).find((other) => isControlSeen(viewOf(other)));
  const token = standsIn ? setApart(snapshot, controlToken(snapshot, field, role, '', label)) : '';
  const fieldWritten = standsIn || (fieldSeen && (!snapshot.request.within || Boolean(snapshot.root?.contains(field))));
  const { muted, control } = snapshot;
  if (fieldWritten && nameHolds(shortened(nameOf(field), LONGEST_UNSEEN_NAME), visibleText(label))) {
    Object.assign(snapshot, { muted: true, control: label });
  }
  const text = snapshot.children(view);
  const onOneLine = snapshot.muted && !muted;
  Object.assign(snapshot, { muted, control });
  return token + (onOneLine ? text.replaceAll('\n', ' ') : text);
}

/**
 * An element that is a control only by a listener, a tab stop or its cursor.
 * @param {Snapshot} snapshot
 * @param {View} view
 * @param {string} role
 * @returns {string}
 */
export function writeClickable(snapshot, view, role) {
  const { element } = view;
  const box = element.getBoundingClientRect();
  const pointer = hasOwnPointer(view);
  // An application's root, a backdrop and a list listen on behalf of what is in them.
  const spreads = box.width * box.height > (innerWidth * innerHeight) / 2 && box.height > 300;
  if (view.scrolls || TAGGED_ROLES.test(role) || (spreads && !pointer) || !isControlSeen(view)) return snapshot.structure(view, role);

  const position = snapshot.controls.length;
  const frames = snapshot.frames.length;
  return snapshot.structure(view, role, (text) => {
    const inner = snapshot.controls.slice(position);
    if (inner.at(-1)?.id === idOf(element) || snapshot.frames.length > frames) return text;
    const seen = visibleText(element);
    const isItem = role === 'row' || role === 'listitem' || element.hasAttribute('onclick') || element.hasAttribute('draggable');
    if (inner.length > 0 && (!(pointer || isItem) || nameHolds(inner.map(({ name }) => name).join(''), seen))) return text;
    if (!seen && isBlankText(view)) return text;
    const isShort = inner.length === 0 && seen.length <= LONGEST_CLICKABLE_NAME && role !== 'row' && tidyLines(text).length <= 2;
    const onlyTabStop = !pointer && !pressListeners.has(element) && !isItem;
    if (!isShort && onlyTabStop) return text;

    const name = shortened(isShort ? nameOf(element) || seen : seen, LONGEST_CLICKABLE_NAME);
    const kind = view.cursor === 'grab' || element.getAttribute('draggable') === 'true' ? 'draggable' : 'clickable';
    const named = name && (isShort || snapshot.muted) ? [JSON.stringify(name)] : [];
    const details = [...controlStates(element), ...(name ? [] : markupHint(element))];
    const token = setApart(snapshot, `[${[kind, ...named, ...details, snapshot.list(element, kind, name)].join(' ')}]`);
    if (isShort && nameHolds(name, seen)) return token;
    return role === 'row' ? text + token : token + text.replace(/^\s+(?=[\p{L}\p{N}])/u, '');
  });
}

/**
 * @param {Snapshot} snapshot
 * @param {View} view
 * @param {string} role
 * @returns {string | null} null if the element is no picture, player or gauge
 */
export function writeMedia(snapshot, view, role) {
  const { element, tag } = view;
  if (tag === 'canvas' || tag === 'video' || tag === 'audio' || tag === 'embed') {
    if (!isBoxSeen(view)) return '';
    const name = shortened(nameOf(element), LONGEST_UNSEEN_NAME);
    return setApart(snapshot, `[${tag}${name && ` ${JSON.stringify(name)}`} ${snapshot.list(element, tag, name)}]`);
  }
  if (tag === 'img' && element.hasAttribute('usemap') && isBoxSeen(view)) {
    const map = document.querySelector(`map[name="${CSS.escape(element.getAttribute('usemap')?.slice(1) ?? '')}"]`);
    const areas = [...(map?.querySelectorAll('area[href]') ?? [])];
    return areas.map((area) => setApart(snapshot, controlToken(snapshot, area, 'link', '', element))).join('');
  }
  if (role !== 'img' && role !== 'progressbar' && role !== 'meter') return null;
  if (role === 'img' && tag !== 'img' && element.textContent?.trim() && visibleText(element)) return null;
  if (snapshot.muted || !(role === 'img' ? isPictureSeen(view) : isBoxSeen(view))) return '';
  const name = shortened(nameOf(element), LONGEST_UNSEEN_NAME);
  if (role === 'img') return name && `[img ${JSON.stringify(name)}]`;
  const native = element instanceof HTMLProgressElement || element instanceof HTMLMeterElement;
  const value = native ? element.hasAttribute('value') && `${element.value}/${element.max}` : fieldValue(element);
  return ` [${role}${name && ` ${JSON.stringify(name)}`}${value ? ` ${property('value', cleanText(value))}` : ''}] `;
}
