// Describes what a control would act on. The sandbox shows that to the user, and binds their approval to it.

import { controlOf, isCardField } from '../dom/aria.js';
import { elementOf } from '../dom/core.js';
import { cleanText, truncate } from '../dom/text.js';
import { closestAround, typedIn } from './risk.js';

const EDITORS = 'textarea, [contenteditable]:not([contenteditable=false])';

/**
 * @param {Element} field
 * @returns {{name: string, value: string, file?: boolean, hidden?: boolean, secret?: boolean}[]} what the field would send
 */
function valuesOf(field) {
  const name = field.getAttribute('name') || field.getAttribute('aria-label') || field.id || field.localName;
  if (field instanceof HTMLSelectElement) return [...field.selectedOptions].map(({ value }) => ({ name, value }));
  if (field instanceof HTMLTextAreaElement) return [{ name, value: field.value }];
  if (!(field instanceof HTMLInputElement)) return field.matches(EDITORS) ? [{ name, value: field.textContent ?? '' }] : [];
  if (/^(button|reset|submit|image)$/.test(field.type) || (/^(checkbox|radio)$/.test(field.type) && !field.checked)) return [];
  if (field.files) return [...field.files].map((file) => ({ name, value: `${file.name} (${file.size} bytes)`, file: true }));
  return [{ name, value: field.value, hidden: field.type === 'hidden', secret: field.type === 'password' || isCardField(field) }];
}

/**
 * Returns an element's text without the times in it, which change while the user decides.
 * @param {Element} element
 */
function lastingText(element) {
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  let text = '';
  while (text.length < 2000 && walker.nextNode()) {
    const node = /** @type {Text} */ (walker.currentNode);
    if (node.data.trim() && !node.parentElement?.closest('time, [datetime], script, style')) text += ` ${node.data}`;
  }
  return truncate(cleanText(text.replace(/\b(\d+|an?|a few)\s*\p{L}+ ago\b|\bjust now\b/giu, '')), 200);
}

/**
 * Returns the text of the row that a control belongs to. That is the largest element around it without another control
 * like it, or else its table row or list item.
 * @param {Element} control
 */
function rowOf(control) {
  const root = /** @type {Document | ShadowRoot} */ (control.getRootNode());
  const label = (/** @type {Element} */ element) => [element.textContent?.trim(), element.getAttribute('aria-label'), element.getAttribute('value')].join();
  const alike = [...root.querySelectorAll(CSS.escape(control.localName))].filter((other) => other !== control && label(other) === label(control));
  let row = alike.length ? control : closestAround(control, 'tr, li, [role=row], [role=listitem]');
  while (alike.length && row?.parentElement && !alike.some((other) => row?.parentElement?.contains(other))) row = row.parentElement;
  const text = row ? lastingText(row) : '';
  return text === lastingText(control) ? '' : text;
}

/**
 * @param {number} id the element that is about to be operated
 * @returns {object} the sandbox's Page
 */
export function describeForm(id) {
  const element = elementOf(id);
  const control = element && controlOf(element);
  const form = control && 'form' in control && control.form instanceof HTMLFormElement ? control.form : null;
  const all = (/** @type {string} */ css) => [...document.querySelectorAll(css)];
  // A field named "elements" hides the form's own property.
  const own = form ? [...Reflect.get(HTMLFormElement.prototype, 'elements', form), ...all('[contenteditable]').filter((editor) => editor.closest('form') === form)] : [];
  const fields = own.flatMap(valuesOf);
  // A script may send fields from outside the form too.
  const others = all(`input:not([type=hidden]), select, ${EDITORS}`).filter((field) => !own.includes(field)).flatMap(valuesOf);
  const attribute = (/** @type {string} */ name) => control?.getAttribute(`form${name}`) ?? form?.getAttribute(name);
  // A form with neither attribute is nearly always sent by a script, so it doesn't tell the request.
  const tellsRequest = attribute('method') || attribute('action');
  return {
    url: location.href,
    row: control ? rowOf(control) : '',
    method: tellsRequest ? attribute('method') ?? 'get' : '',
    action: tellsRequest ? URL.parse(attribute('action') ?? '', document.baseURI)?.href : '',
    fields: fields.some((field) => !field.hidden) ? fields : [...fields, ...others],
    context: [
      ...others.map((field) => field.value),
      ...all('[aria-selected=true], [aria-checked=true]').map((chosen) => rowOf(chosen) || lastingText(chosen)),
      ...all('[aria-haspopup][aria-expanded=true]').map(rowOf),
    ].filter(Boolean),
    draft: all(EDITORS).some((editor) => editor.checkVisibility() && (typedIn(editor) || editor.textContent?.trim())),
  };
}
