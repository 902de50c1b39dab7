// What a saved script needs of the page: targets that outlast a change of layout, and the secrets to keep out.

const ROW_SELECTOR = 'tr, li, article, section, fieldset, form, dialog, nav, [role=row], [role=listitem], [role=dialog]';
/** Each candidate costs a search of the page. */
const MAX_CANDIDATES = 12;

/**
 * A target that names the element alone, and never by its position. It costs a
 * search or two, where locatorOf surveys the whole page.
 * @param {number} id
 * @returns {string} '' if there is none
 */
api.lastingLocator = (id) => {
  let tried = 0;
  for (const [target, locator] of lastingCandidates(liveElement(id))) {
    const { ids } = /** @type {{ids: number[]}} */ (api.match(locator, 0, false));
    if (ids.length === 1 && ids[0] === id) return target;
    if (++tried === MAX_CANDIDATES) break;
  }
  return '';
};

/**
 * @param {Element} element
 * @returns {Generator<[string, Locator]>} targets, best first, each with what it parses to
 */
function* lastingCandidates(element) {
  for (const target of matchingLocators(element)) {
    const [, kind, value] = /^loc=(\w+):(.*)$/s.exec(target) ?? [];
    yield [target, kind === 'role' ? { kind, value: roleOf(element), name: nameOf(element), exact: true } : { kind, value }];
  }
  const text = quotableText(element);
  if (text) yield [`text="${text}"`, { kind: 'text', value: text, exact: true }];

  const named = ['aria-label', 'name', 'title', 'type'].find((name) => isQuotable(element.getAttribute(name) ?? ''));
  const test = text ? `[normalize-space()="${text}"]` : named ? `[@${named}="${element.getAttribute(named)}"]` : '';
  if (!/^[a-z][a-z\d-]*$/.test(element.localName)) return;
  for (const scope of scopesAround(element)) {
    const path = `${scope}//${element.localName}${test}`;
    yield [`xpath=${path}`, { kind: 'xpath', value: path }];
  }
}

/**
 * @param {Element} element
 * @returns {Generator<string>} XPaths of what it lies in, nearest first: by a naming attribute, or a row by a text in it
 */
function* scopesAround(element) {
  const MAX_ROWS = 3;
  let rows = 0;
  for (let at = element.parentElement; at && at !== document.body; at = at.parentElement) {
    for (const attribute of NAMING_ATTRIBUTES) {
      const value = at.getAttribute(attribute) ?? '';
      if (isQuotable(value) && !GENERATED.test(value)) yield `//*[@${attribute}="${value}"]`;
    }
    const isCard = at.localName === 'div' && at.classList.length > 0 && isQuotable(at.className);
    if (!(isCard || at.matches(ROW_SELECTOR)) || !/^[a-z]+$/.test(at.localName)) continue;
    const labels = [...at.querySelectorAll('*')].slice(0, 50).filter((inner) => inner.childElementCount === 0 && !element.contains(inner));
    // A row's number or price is no name for it.
    const label = labels.map(quotableText).find((words) => /\p{L}{2}/u.test(words) && words !== quotableText(element));
    if (label && rows++ < MAX_ROWS) yield `//${at.localName}${isCard ? `[@class="${at.className}"]` : ''}[.//*[normalize-space()="${label}"]]`;
  }
}

/**
 * @param {Element} element
 * @returns {string} its text, if a target can hold that
 */
function quotableText(element) {
  const text = cleanText(element.textContent ?? '');
  return !element.matches('textarea, select') && isQuotable(text) ? text : '';
}

/**
 * @param {string} text
 * @returns {boolean}
 */
function isQuotable(text) {
  return text !== '' && text.length <= 80 && text === cleanText(text) && !/["\\]|@\d|<<</.test(text);
}

/** @returns {string[]} what stands in the password and card fields */
api.secretValues = () =>
  /** @type {HTMLInputElement[]} */ (selectAll('input', document)).filter((field) => field.value !== '' && isSecretField(field)).map((field) => field.value);
