// Collects the facts from which the sandbox judges the risk of operating a control.

import { controlOf, isCardField, isCardNumber, isTextInput } from '../dom/aria.js';
import { elementOf, parentOf } from '../dom/core.js';
import { nameOf } from '../dom/name.js';
import { truncate, visibleText } from '../dom/text.js';

/**
 * Works like closest, but crosses shadow roots.
 * @param {Element} element
 * @param {string} css
 */
function closestAround(element, css) {
  let outer = /** @type {Element | null} */ (element);
  while (outer && !outer.matches(css)) outer = parentOf(outer);
  return outer;
}

/**
 * @param {Element} field
 * @returns {string} what is typed in it
 */
function typedIn(field) {
  return field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement ? field.value : '';
}

/** Reports whether card details are typed anywhere in the document, outside shadow roots. */
function hasTypedCardDetails() {
  return [...document.querySelectorAll('input')].some((input) => /\d{3}/.test(input.value) && isCardField(input));
}

/**
 * @param {HTMLFormElement} form
 * @param {Element | undefined} submitter
 */
function formRiskFacts(form, submitter) {
  const fields = [...form.elements];
  const button = submitter ?? fields.find(submitsForm);
  const passwords = fields.filter((field) => field.matches('[type=password]') && typedIn(field));
  const composer = fields.find((field) => field.localName === 'textarea' && typedIn(field));
  return {
    button: button && !submitter ? truncate(nameOf(button), 80) : '',
    action: URL.parse(button?.getAttribute('formaction') ?? form.getAttribute('action') ?? '', document.baseURI)?.href ?? '',
    card: fields.some((field) => isCardField(field) && (typedIn(field) || field.checkVisibility())),
    password: passwords.length > 0,
    newPassword: passwords.length > 1 || passwords.some((field) => /new/i.test(`${field.getAttribute('autocomplete')} ${field.getAttribute('name')}`)),
    composer: composer ? truncate(`${nameOf(composer)} ${composer.getAttribute('name') ?? ''}`, 80) : '',
  };
}

/** @param {Element} element */
function submitsForm(element) {
  return (element instanceof HTMLButtonElement || element instanceof HTMLInputElement) && /^(submit|image)$/.test(element.type);
}

/**
 * @param {Element} control
 * @returns {object} the sandbox's Stakes
 */
export function riskFactsOf(control) {
  const link = closestAround(control, 'a[href], area[href]')?.getAttribute('href');
  const isInput = control instanceof HTMLInputElement && !/^(button|reset|submit|image|file)$/.test(control.type);
  const form = isInput || submitsForm(control) ? /** @type {HTMLInputElement} */ (control).form : null;
  const isEditor = control instanceof HTMLTextAreaElement || (control instanceof HTMLElement && control.isContentEditable);
  const dialog = isInput || isEditor ? null : closestAround(control, 'dialog, [role=dialog], [role=alertdialog]');
  const { x, y, width, height } = control.getBoundingClientRect();
  return {
    href: link && !/^#(?!!?\/)/.test(link) ? URL.parse(link, document.baseURI)?.href : '',
    leadsNowhere: /^\s*(#!?\s*$|javascript:)/i.test(link ?? '') || (control.localName === 'a' && !link),
    field: isEditor ? 'editor' : isTextInput(control) ? 'line' : isInput ? 'other' : '',
    isPassword: control.matches('[type=password]'),
    isCard: isCardField(control),
    form: form && formRiskFacts(form, isInput ? undefined : control),
    cardOnPage: hasTypedCardDetails(),
    question: dialog ? truncate(visibleText(dialog), 200) : '',
    expands: control.matches('[aria-expanded=false], [aria-haspopup]:not([aria-haspopup=false], [aria-expanded=true])'),
    live: [...document.querySelectorAll('button, [role=button], input[type=submit]')]
      .some((button) => /^\s*(unpublish|(switch|revert|convert) to draft)\b/i.test(button.getAttribute('value') || button.textContent || '')),
    box: window === top ? { x, y, width, height } : undefined,
  };
}

/** @param {string[] | null} numbers the numbers in a script's code, which count if the page has a card field */
export function containsCardDetails(numbers) {
  return hasTypedCardDetails() || (!!numbers?.some(isCardNumber) && [...document.querySelectorAll('input')].some(isCardField));
}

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
 * Describes what operating a control would send. The sandbox shows it to the user, and binds their approval to it.
 * @param {number} id
 * @returns {object} the sandbox's Page
 */
export function describeForm(id) {
  const element = elementOf(id);
  const control = element && controlOf(element);
  const form = control && 'form' in control && control.form instanceof HTMLFormElement ? control.form : null;
  // A field named "elements" hides the form's own property.
  const fields = form ? [...Reflect.get(HTMLFormElement.prototype, 'elements', form)] : [...document.querySelectorAll(`input:not([type=hidden]), select, ${EDITORS}`)];
  const attribute = (/** @type {string} */ name) => control?.getAttribute(`form${name}`) ?? form?.getAttribute(name);
  return {
    method: form ? attribute('method') ?? 'get' : '',
    action: form ? URL.parse(attribute('action') ?? '', document.baseURI)?.href : '',
    fields: fields.flatMap(valuesOf),
    draft: [...document.querySelectorAll(EDITORS)].some((editor) => editor.checkVisibility() && (typedIn(editor) || editor.textContent?.trim())),
  };
}
