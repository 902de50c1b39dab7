// Accessible names, by https://www.w3.org/TR/accname-1.2/ and HTML-AAM.

import { actsAsControl, CONTROL_ROLES, isSecretField, roleOf } from './aria.js';
import { MAX_DEPTH } from './deep.js';
import { cleanText } from './text.js';
import {
  flatChildren, isTextVisible, measurements, MIN_OPACITY, MIN_TEXT_PX, renderedChildren, viewIn, viewOf,
} from './visible.js';

/**
 * @typedef {object} NameComputation The state of one name computation.
 * @property {Set<Element>} visited
 * @property {boolean} visibleOnly whether to leave out text that no user can see
 * @property {boolean} [referenced] whether this is inside an aria-labelledby target
 * @property {boolean} [includeHidden] whether that target is hidden, in which case hidden parts count
 */

const NAMED_BY_CONTENT =
  /^(button|cell|checkbox|columnheader|gridcell|heading|link|menuitem\w*|option|radio|row|rowheader|switch|tab|tooltip|treeitem|doc-(backlink|\w+ref))$/;
const CAPTION_TAGS = new Map(Object.entries({ fieldset: 'legend', figure: 'figcaption', table: 'caption', svg: 'title' }));

/**
 * Returns the element's accessible name. Invisible text is left out if there is visible text, so an icon button keeps
 * its screen-reader name, but a button with a caption can't carry hidden text. The name never contains a password or a
 * card value.
 * @param {Element} element
 * @returns {string}
 */
export function nameOf(element) {
  return cleanText(ownName(element, true));
}

/**
 * Returns the accessible name as a screen reader gets it. Use it for matching, never for output.
 * @param {Element} element
 * @returns {string}
 */
export function fullNameOf(element) {
  return cleanText(ownName(element, false));
}

/**
 * @param {Element} element
 * @param {boolean} preferSeen
 * @returns {string}
 */
function ownName(element, preferSeen) {
  /** @type {(source: (naming: NameComputation) => string) => string} */
  const read = (source) => {
    const seen = preferSeen ? source({ visited: new Set([element]), visibleOnly: true }) : '';
    return /[\p{L}\p{N}]/u.test(seen) ? seen : source({ visited: new Set([element]), visibleOnly: false }).trim();
  };
  const referenced = element.hasAttribute('aria-labelledby') ? read((naming) => referencedName(element, naming)) : '';
  const given = referenced || element.getAttribute('aria-label')?.trim();
  const native = given || (element instanceof HTMLAnchorElement ? '' : read((naming) => nativeName(element, naming)));
  if (native) return native;
  const role = roleOf(element);
  const byContent = NAMED_BY_CONTENT.test(role) || (!CONTROL_ROLES.has(role) && actsAsControl(viewOf(element)));
  const content = byContent ? read((naming) => contentName(element, naming)) : '';
  return content || ['title', 'placeholder', 'aria-placeholder'].map((name) => element.getAttribute(name)).find(Boolean) || '';
}

/**
 * @param {Element} element
 * @param {NameComputation} naming
 * @returns {string} the text of its aria-labelledby targets
 */
function referencedName(element, naming) {
  const root = /** @type {Document | ShadowRoot} */ (element.getRootNode());
  const names = (element.getAttribute('aria-labelledby') ?? '').split(/\s+/).map((id) => {
    const target = id && root.getElementById?.(id);
    if (!target) return '';
    if (target === element) naming.visited.delete(element);
    const includeHidden = !target.checkVisibility({ visibilityProperty: true }) || Boolean(target.closest('[aria-hidden=true]'));
    return partName(target, { ...naming, referenced: true, includeHidden, visibleOnly: naming.visibleOnly && !includeHidden });
  });
  return names.join(' ').trim();
}

/**
 * Returns the labels of a field. The labels property is not used, because it walks the whole document for each field.
 * @param {Element} element
 * @returns {Element[]}
 */
export function labelsOf(element) {
  if (!('labels' in element) && !element.localName.includes('-')) return [];
  const { labels } = measurements();
  const root = /** @type {Document | ShadowRoot} */ (element.getRootNode());
  if (!labels.has(root)) {
    labels.set(root, []);
    for (const label of root.querySelectorAll('label')) {
      const { control } = label;
      if (control) labels.set(control, [...(labels.get(control) ?? []), label]);
    }
  }
  return labels.get(element) ?? [];
}

/**
 * @param {Element} element
 * @param {NameComputation} naming
 * @returns {string} the name that HTML or SVG gives it
 */
function nativeName(element, naming) {
  const labelled = labelsOf(element).map((label) => partName(label, naming)).join(' ').trim();
  if (labelled) return labelled;
  const tag = element.localName;
  if (element instanceof HTMLInputElement) return buttonCaption(element);
  if (tag === 'img' || tag === 'area') return element.getAttribute('alt') ?? '';
  if (tag === 'option' || tag === 'optgroup') return /** @type {HTMLOptionElement} */ (element).label;
  const captionTag = element instanceof SVGElement ? 'title' : CAPTION_TAGS.get(tag);
  const caption = captionTag && element.querySelector(`:scope > ${captionTag}`);
  if (!caption) return '';
  return captionTag === 'title' ? (caption.textContent ?? '') : partName(caption, naming).trim();
}

/**
 * @param {Element} element
 * @returns {string} the title or label of an SVG drawing or shape, or ''
 */
export function shapeTitle(element) {
  if (!(element instanceof SVGGraphicsElement) || element instanceof SVGTextContentElement) return '';
  const title = element.firstElementChild && element.querySelector(':scope > title');
  return cleanText(element.getAttribute('aria-label') ?? title?.textContent ?? '');
}

/**
 * @param {HTMLInputElement} input
 * @returns {string} its caption, if it is a button
 */
export function buttonCaption(input) {
  const value = input.getAttribute('value');
  switch (input.type) {
    case 'button':
      return value ?? '';
    case 'submit':
      return value ?? 'Submit';
    case 'reset':
      return value ?? 'Reset';
    case 'image':
      return input.alt || value || input.title || 'Submit';
    case 'file':
      return input.multiple ? 'Choose Files' : 'Choose File';
    default:
      return '';
  }
}

/**
 * Returns what an element contributes to the name of another.
 * @param {Element} element
 * @param {NameComputation} naming
 * @returns {string}
 */
function partName(element, naming) {
  if (naming.visited.has(element) || /^(script|style|template|noscript)$/.test(element.localName)) return '';
  naming.visited.add(element);
  const view = viewOf(element);
  if (naming.visibleOnly && (view.gone || view.opacity < MIN_OPACITY)) return '';
  if (!naming.includeHidden && (view.display === 'none' || element.getAttribute('aria-hidden') === 'true')) return '';
  if (element.localName === 'br') return ' ';
  if (!element.hasAttributes() && view.display === 'inline' && element instanceof HTMLElement) return contentName(element, naming);

  const role = roleOf(element);
  if (/^(textbox|searchbox|combobox|listbox|slider|spinbutton)$/.test(role)) {
    return isSecretField(element) ? ' ' : ` ${fieldValue(element) ?? contentName(element, naming)} `;
  }
  if (!naming.includeHidden && view.style.visibility !== 'visible') return contentName(element, naming);
  const given =
    (naming.referenced ? '' : referencedName(element, naming)) ||
    element.getAttribute('aria-label')?.trim() ||
    (role === '' && element.localName === 'img' ? '' : nativeName(element, naming));
  if (given) return ` ${given} `;
  const content = contentName(element, naming);
  const title = content.trim() || (role === '' && !naming.referenced) ? '' : element.getAttribute('title');
  if (title) return ` ${title} `;
  return view.display === 'inline' || view.display === 'contents' ? content : ` ${content} `;
}

/**
 * @param {Element} element
 * @returns {string | null} the value of a field, or null if that is its content
 */
export function fieldValue(element) {
  if (element instanceof HTMLSelectElement) return [...element.selectedOptions].map((option) => option.label).join(', ');
  const spoken = element.getAttribute('aria-valuetext');
  if (element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement) return spoken ?? element.value;
  return spoken ?? element.getAttribute('aria-valuenow');
}

/**
 * @param {Element} element
 * @param {NameComputation} naming
 * @returns {string}
 */
function contentName(element, naming) {
  const view = viewOf(element);
  let text = '';
  for (const child of naming.includeHidden && view.depth < MAX_DEPTH ? flatChildren(element) : renderedChildren(view)) {
    if (child instanceof Text) {
      const counts = naming.visibleOnly ? isTextVisible(child, view) : naming.includeHidden || view.style.visibility === 'visible';
      if (counts) text += child.data;
    } else if (child instanceof Element && !/^(group|menu|tree)$/.test(child.getAttribute('role') ?? '')) {
      viewIn(view, child);
      text += partName(child, naming);
    }
  }
  return generatedText(element, '::before') + text + generatedText(element, '::after');
}

/**
 * Returns the text of a ::before or ::after pseudo-element, without icon-font glyphs.
 * @param {Element} element
 * @param {'::before' | '::after'} pseudo
 * @returns {string}
 */
function generatedText(element, pseudo) {
  const style = getComputedStyle(element, pseudo);
  const { content } = style;
  if (!content.includes('"') || style.display === 'none' || style.visibility !== 'visible') return '';
  if (parseFloat(style.fontSize) < MIN_TEXT_PX || Number(style.opacity) < MIN_OPACITY) return '';
  let text = '';
  for (const [token, quoted] of content.matchAll(/[\w-]+\((?:"(?:\\.|[^"\\])*"|[^)])*\)|"((?:\\.|[^"\\])*)"|\//g)) {
    // What follows a slash is the alternative text.
    text = token === '/' ? '' : text + (quoted ?? '');
  }
  text = text.replace(/\\(?:[\da-f]{1,6} ?|(.))/g, (_, character) => character ?? ' ').replace(/\p{Co}/gu, '');
  return style.display === 'inline' ? text : ` ${text} `;
}
