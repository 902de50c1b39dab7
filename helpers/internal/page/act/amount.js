// Collects the evidence for which amount a field means by a value such as 1.250.

import { parentOf } from '../dom/core.js';

/** @type {WeakMap<Element, string>} The separators that fields have shown to be decimal. */
const decimalSeparators = new WeakMap();

/**
 * Notes a value such as 0.001, which a mask that fills its decimals first shows after one digit.
 * @param {Element | null} field
 */
export function noteDecimalSeparator(field) {
  const separator = field instanceof HTMLInputElement && /^\D*0([.,])00+\d\D*$/.exec(field.value)?.[1];
  if (separator) decimalSeparators.set(field, separator);
}

/**
 * @param {Element} field
 * @returns {string} the decimal separator of its language, or '' if the page doesn't name one
 */
function languageSeparator(field) {
  const language = field.closest('[lang]')?.getAttribute('lang') ?? document.documentElement.lang;
  try {
    return new Intl.NumberFormat(language).formatToParts(0.5).find(({ type }) => type === 'decimal')?.value ?? '';
  } catch {
    return '';
  }
}

/**
 * @param {HTMLInputElement} field
 * @returns {object} Go's readback.Evidence
 */
export function amountEvidenceOf(field) {
  // A mask often keeps the plain number that the form sends in a hidden input.
  const hidden = [...(parentOf(field)?.querySelectorAll('input[type=hidden]') ?? [])].map((input) => /** @type {HTMLInputElement} */ (input).value);
  return {
    numbers: [field.ariaValueNow, ...hidden].filter((text) => text && text !== field.value).map(Number).filter(Number.isFinite),
    decimal: field.type === 'number' ? '.' : decimalSeparators.get(field) ?? '',
    languageDecimal: languageSeparator(field),
  };
}
