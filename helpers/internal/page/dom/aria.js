// ARIA roles, and which elements a user can operate.

import { parentOf, shadowOf, wordSet } from './core.js';
import { pressListeners } from './inspector.js';
import { labelsOf } from './name.js';
import { visibleText } from './text.js';
import { hitsAtCentre, isBoxVisible, overlaps, selectMeasured, viewOf, viewportArea } from './visible.js';

/** @import { View } from './visible.js' */

export const LINK_ROLES = wordSet('link doc-backlink doc-biblioref doc-glossref doc-noteref');
export const CONTROL_ROLES = wordSet(`${[...LINK_ROLES].join(' ')} button checkbox combobox listbox menuitem menuitemcheckbox
  menuitemradio option radio searchbox slider spinbutton switch tab textbox treeitem`);
const UNTYPED_INPUTS = /^(button|submit|reset|image|checkbox|radio|file|hidden)$/;
const OTHER_ROLES = wordSet(`alert alertdialog application article banner blockquote caption cell code columnheader
  complementary contentinfo definition deletion dialog directory document emphasis feed figure form generic grid gridcell
  group heading image img insertion list listitem log main mark marquee math menu menubar meter navigation none note
  paragraph presentation progressbar radiogroup region row rowgroup rowheader scrollbar search separator status strong
  subscript superscript table tablist tabpanel term time timer toolbar tooltip tree treegrid`);

const TAG_ROLES = new Map(
  Object.entries({
    article: 'article', aside: 'complementary', blockquote: 'blockquote', button: 'button', caption: 'caption',
    dd: 'definition', details: 'group', dialog: 'dialog', dt: 'term', fieldset: 'group', figure: 'figure', form: 'form',
    h1: 'heading', h2: 'heading', h3: 'heading', h4: 'heading', h5: 'heading', h6: 'heading', hr: 'separator',
    li: 'listitem', main: 'main', math: 'math', menu: 'list', meter: 'meter', nav: 'navigation', ol: 'list',
    optgroup: 'group', option: 'option', output: 'status', p: 'paragraph', progress: 'progressbar', search: 'search',
    table: 'table', tbody: 'rowgroup', textarea: 'textbox', tfoot: 'rowgroup', thead: 'rowgroup', tr: 'row', ul: 'list',
  }),
);
const INPUT_ROLES = new Map(
  Object.entries({
    button: 'button', checkbox: 'checkbox', color: 'button', file: 'button', hidden: '', image: 'button',
    number: 'spinbutton', radio: 'radio', range: 'slider', reset: 'button', search: 'searchbox', submit: 'button',
  }),
);

/**
 * The fields that have ever been password fields. A "show password" button may have changed their type since.
 * @type {WeakSet<Element>}
 */
const passwordFields = new WeakSet();

/**
 * @param {Element} element
 * @returns {string} its ARIA role, or '' for none or generic
 */
export function roleOf(element) {
  for (const role of element.getAttribute('role')?.toLowerCase().split(/\s+/) ?? []) {
    if (role === 'none' || role === 'presentation') {
      if (element.matches('a[href], button, input, select, textarea, [tabindex], [aria-label], [aria-labelledby]')) break;
      return '';
    }
    if (role === 'generic') return '';
    if (role === 'image') return 'img';
    if (CONTROL_ROLES.has(role) || OTHER_ROLES.has(role) || /^doc-[a-z]{3,16}$/.test(role)) return role;
  }
  return nativeRole(element);
}

/**
 * @param {Element} element
 * @returns {string}
 */
function nativeRole(element) {
  if (element instanceof HTMLInputElement) {
    const role = INPUT_ROLES.get(element.type) ?? 'textbox';
    return element.list && /box$|^spin/.test(role) ? 'combobox' : role;
  }
  if (element instanceof HTMLSelectElement) return element.multiple || element.size > 1 ? 'listbox' : 'combobox';
  if (isEditableRoot(element)) return 'textbox';
  const tag = element.localName;
  switch (tag) {
    case 'a':
    case 'area':
      return element.hasAttribute('href') || element.hasAttribute('xlink:href') ? 'link' : '';
    case 'img':
      return element.getAttribute('alt') === '' && !element.matches('[title], [aria-label], [aria-labelledby]') ? '' : 'img';
    case 'summary':
      return element.parentElement?.localName === 'details' ? 'button' : '';
    case 'section':
      return element.matches('[aria-label], [aria-labelledby]') ? 'region' : '';
    case 'header':
    case 'footer':
      if (element.parentElement?.closest('article, aside, main, nav, section')) return '';
      return tag === 'header' ? 'banner' : 'contentinfo';
    case 'td':
      return 'cell';
    case 'th': {
      const scope = element.getAttribute('scope') ?? (element.parentElement?.querySelector(':scope > td') ? 'row' : 'col');
      return scope.startsWith('row') ? 'rowheader' : 'columnheader';
    }
    default:
      return TAG_ROLES.get(tag) ?? '';
  }
}

/**
 * @param {Element} element
 * @returns {boolean}
 */
export function isEditableRoot(element) {
  const marked = element.hasAttribute('contenteditable') || (element.localName === 'body' && document.designMode === 'on');
  if (!marked || !(element instanceof HTMLElement) || !element.isContentEditable) return false;
  return element.localName === 'body' || !element.parentElement?.isContentEditable;
}

/**
 * Reports whether a user can operate the element, judging by its role or its behaviour.
 * @param {Element} element
 * @returns {boolean}
 */
export function isControl(element) {
  return CONTROL_ROLES.has(roleOf(element)) || actsAsControl(viewOf(element));
}

/**
 * Reports whether an element has its own click listener, tab stop or pointer cursor.
 * @param {View} view
 * @returns {boolean}
 */
export function actsAsControl(view) {
  const { element, parent } = view;
  if (!parent || element === document.body) return isEditableRoot(element);
  if (pressListeners.has(element) || hasOwnPointer(view)) return true;
  if (!element.hasAttributes()) return false;
  return (
    element.hasAttribute('onclick') ||
    element.getAttribute('draggable') === 'true' ||
    parseInt(element.getAttribute('tabindex') ?? '', 10) >= 0 ||
    isEditableRoot(element)
  );
}

/**
 * @param {View} view
 * @returns {boolean}
 */
export function hasOwnPointer(view) {
  const { parent } = view;
  view.cursor ??= view.style.cursor;
  if (!parent || (view.cursor !== 'pointer' && view.cursor !== 'grab' && view.cursor !== 'move')) return false;
  parent.cursor ??= parent.style.cursor;
  return parent.cursor !== view.cursor;
}

/**
 * Reports whether the element is a password or payment card field, whose value is never shown.
 * @param {Element} element
 * @returns {boolean}
 */
export function isSecretField(element) {
  if (element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement) {
    const masked = element.type === 'password' || getComputedStyle(element).getPropertyValue('-webkit-text-security') !== 'none';
    if (masked) passwordFields.add(element);
    if (passwordFields.has(element)) return true;
    const hints = `${element.getAttribute('autocomplete')} ${element.name} ${element.id}`;
    if (element.type === 'text' && /passw(or)?d/i.test(hints)) return true;
  }
  return isCardField(element);
}

/**
 * Reports whether the element is a field for a payment card's number, security code or expiry date.
 * @param {Element} element
 * @returns {boolean}
 */
export function isCardField(element) {
  const typed = element instanceof HTMLInputElement && /^(text|tel|number|password|month)$/.test(element.type);
  if (!typed && !(element instanceof HTMLSelectElement)) return false;
  if (/\bcc-(number|csc|exp)/i.test(element.getAttribute('autocomplete') ?? '')) return true;
  const hints = ['name', 'id', 'aria-label', 'placeholder'].map((name) => element.getAttribute(name) ?? '');
  hints.push(...labelsOf(element).map((label) => label.textContent ?? ''));
  const words = hints.join(' | ').replace(/([a-z])([A-Z])/g, '$1 $2').replace(/[_-]/g, ' ');
  if (/\b((card|cc) ?(num(ber)?|no|code|exp\w*|verification)|(credit|debit) ?card(?! ?(holder|name|type))|cv[vc]2?|csc)\b/i.test(words)) return true;
  return typed && isCardNumber(element.value);
}

/**
 * @param {string} text
 * @returns {boolean} whether it has a card number's prefix, length and check digit
 */
export function isCardNumber(text) {
  const digits = text.replace(/[ -]/g, '');
  if (!/^(3[47]\d{13}|[2-6]\d{15}|[46]\d{18}|3[068]\d{12})$/.test(digits)) return false;
  const sum = [...digits].reverse().reduce((total, digit, i) => {
    const value = Number(digit) * (1 + (i % 2));
    return total + (value > 9 ? value - 9 : value);
  }, 0);
  return sum % 10 === 0;
}

/**
 * Returns the modal dialog that blocks the rest of this document, if there is one.
 * @returns {Element | null}
 */
export function activeModal() {
  const dialogs = selectMeasured('dialog[open], [aria-modal=true], [role=dialog], [role=alertdialog]');
  const open = dialogs.filter((dialog) => isBoxVisible(viewOf(dialog)) || visibleText(dialog) !== '');
  const native = open.filter((dialog) => dialog.matches(':modal'));
  const modals = open.filter((dialog) => {
    if (native.includes(dialog)) return true;
    return (native.length === 0 || native.some((outer) => outer.contains(dialog))) && blocksPage(dialog);
  });
  const isTopmost = (/** @type {Element} */ dialog) => hitsAtCentre(dialog).find((hit) => modals.includes(hit)) === dialog;
  return modals.findLast(isTopmost) ?? modals.at(-1) ?? null;
}

/**
 * Reports whether an ARIA dialog blocks the page. aria-modal is not enough, because cookie banners often set it and
 * many real modals don't.
 * @param {Element} dialog
 * @returns {boolean}
 */
function blocksPage(dialog) {
  const box = dialog.getBoundingClientRect();
  if (box.width > 0 && box.height > 0 && !overlaps(box, viewportArea(), 2)) return false;
  if (dialog.closest('[inert], [aria-hidden=true]')) return false;
  if (document.body && getComputedStyle(document.body).pointerEvents === 'none') return true;
  const saysModal = dialog.getAttribute('aria-modal') === 'true';
  const atEdge = box.top < innerHeight / 20 || box.bottom > innerHeight * 0.95;
  if (saysModal && (!atEdge || getComputedStyle(dialog).position !== 'fixed')) return true;
  return [0.1, 0.9].every((x) => [0.2, 0.8].every((y) => {
    const hit = document.elementFromPoint(innerWidth * x, innerHeight * y);
    if (!hit) return false;
    if (dialog.contains(hit) || shadowOf(hit)?.contains(dialog)) return true;
    const cover = hit.getBoundingClientRect();
    const fills = cover.width >= innerWidth * 0.95 && cover.height >= innerHeight * 0.95;
    const floats = /fixed|absolute/.test(getComputedStyle(hit).position);
    return fills && floats && (hit.childElementCount === 0 || hit.textContent?.trim() === dialog.textContent?.trim());
  }));
}

/**
 * Returns the control that input to an element operates: the element, an ancestor, or the control that it labels.
 * @param {Element} element
 * @returns {Element}
 */
export function controlOf(element) {
  for (let outer = /** @type {Element | null} */ (element); outer && outer !== document.body; outer = parentOf(outer)) {
    if (outer instanceof HTMLLabelElement && outer.control) return outer.control;
    if (CONTROL_ROLES.has(roleOf(outer))) return outer;
  }
  return element;
}

/**
 * @param {Element} element
 * @returns {element is HTMLInputElement | HTMLTextAreaElement}
 */
export function isTextInput(element) {
  return element instanceof HTMLTextAreaElement || (element instanceof HTMLInputElement && !UNTYPED_INPUTS.test(element.type));
}
