// Collects the facts from which the sandbox judges the risk of operating a control.

import { isCardField, isCardNumber, isTextInput } from '../dom/aria.js';
import { parentOf } from '../dom/core.js';
import { nameOf } from '../dom/name.js';
import { truncate, visibleText } from '../dom/text.js';

/**
 * Works like closest, but crosses shadow roots.
 * @param {Element} element
 * @param {string} css
 */
export function closestAround(element, css) {
  let outer = /** @type {Element | null} */ (element);
  while (outer && !outer.matches(css)) outer = parentOf(outer);
  return outer;
}

/**
 * @param {Element} field
 * @returns {string} what is typed in it
 */
export function typedIn(field) {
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

/**
 * Collects what a request doesn't say about its own fields.
 * @returns {object} the sandbox's FieldFacts
 */
function fieldFacts() {
  const numbered = [...document.querySelectorAll('select')]
    .flatMap(({ name, selectedOptions }) => [...selectedOptions].map(({ value, label }) => ({ name, value, label })))
    .filter(({ value }) => /^\d+$/.test(value));
  return {
    passwords: [...document.querySelectorAll('input[type=password]')].flatMap((field) => field.getAttribute('name') || field.id || []),
    labels: Object.fromEntries(numbered.map(({ name, value, label }) => [`${name}=${value}`, truncate(label, 80)])),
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
    fieldFacts: fieldFacts(),
    box: window === top ? { x, y, width, height } : undefined,
  };
}

/** @param {string[] | null} numbers the numbers in a script's code, which count if the page has a card field */
export function containsCardDetails(numbers) {
  return hasTypedCardDetails() || (!!numbers?.some(isCardNumber) && [...document.querySelectorAll('input')].some(isCardField));
}
