// The matchers that expect has for a locator or a page. Each retries until it passes or its timeout ends.

const host = require('../host');
const { show } = require('../expect');
const { checkOptions, checkTimeout, poll, urlMatches } = require('./calls');
const { refuseMissing } = require('./unsupported');

/** @import { Options } from './calls' */
/** @import { Locator } from './locator' */
/** @import { Page } from './page' */
/** @typedef {{isNot: boolean}} Context */
/** @typedef {string | RegExp} Text */

const defaultTimeout = 5000;

/** @type {(text: string) => string} */
const normalized = (text) => text.replace(/[\u200B\u00AD]/g, '').replace(/\s+/g, ' ').trim();

/**
 * @param {string | null} actual
 * @param {Text} expected
 * @param {{ignoreCase?: boolean, part?: boolean, normalize?: boolean}} how
 */
function textFits(actual, expected, { ignoreCase, part, normalize }) {
  if (typeof expected !== 'string' && !(expected instanceof RegExp)) {
    throw host.failure('bad_argument', `expected a string or a RegExp to compare with, but received ${show(expected)}`, '');
  }
  if (actual === null) return false;
  if (expected instanceof RegExp) {
    const flags = ignoreCase === undefined ? expected.flags : expected.flags.replace('i', '') + (ignoreCase ? 'i' : '');
    return actual.search(new RegExp(expected.source, flags)) >= 0;
  }
  const [have, want] = [actual, expected].map((text) => (normalize ? normalized(text) : text)).map((text) => (ignoreCase ? text.toLowerCase() : text));
  return part ? have.includes(want) : have === want;
}

/**
 * @param {Context} context
 * @param {string} subject
 * @param {string} expected
 * @param {Options} options
 * @param {() => Promise<{pass: boolean | undefined, seen: string}>} look Without a verdict, the matcher fails even if it is negated.
 */
async function retry({ isNot }, subject, expected, options, look) {
  const ms = checkTimeout(options.timeout ?? defaultTimeout);
  let seen = '';
  const met = await poll(ms, async () => {
    const result = await look();
    seen = result.seen;
    return result.pass === !isNot;
  });
  return { pass: met !== isNot, received: subject, expected: `${expected}, but after ${ms} ms ${seen}` };
}

/**
 * Judges a property of a locator's one element.
 * @param {Context} context
 * @param {Locator} locator
 * @param {{expected: string, property: string, name?: string, test: (value: any) => boolean, ifMissing?: boolean}} check
 * @param {Options} options
 */
function judgeOne(context, locator, { expected, property, name, test, ifMissing }, options) {
  return retry(context, `${locator}`, expected, options, async () => {
    const { values } = await locator._read(property, 'atMostOne', {}, name);
    if (values.length === 0) return { pass: ifMissing, seen: 'nothing matches it' };
    // Only the script's own code, under the rules for js(), can read a secret field. The message still has the dots.
    const value = property === 'value' && /^•+$/.test(values[0]) ? await locator.evaluate('field => (field.control ?? field).value') : values[0];
    return { pass: test(value), seen: `${name ?? property} is ${show(values[0])}` };
  });
}

/**
 * Returns a matcher for a state that is true or false.
 * @param {string} state
 * @param {string} property
 * @param {{inverted?: boolean, option?: string, canBeMissing?: boolean}} how The option may ask for the opposite state.
 */
const stateMatcher = (state, property, { inverted = false, option = '', canBeMissing = false } = {}) =>
  /** @this {Context} @param {Locator} locator @param {Options} [given] */
  function (locator, given) {
    const options = checkOptions(given, `timeout ${option}`);
    const wanted = (options[option] ?? true) !== inverted;
    const expected = `to be ${options[option] === false ? 'not ' : ''}${state}`;
    const test = (/** @type {unknown} */ value) => (state === 'attached' || value === true) === wanted;
    return judgeOne(this, locator, { expected, property, test, ifMissing: canBeMissing ? !wanted : undefined }, options);
  };

/**
 * Returns a matcher for a text, or for a list with a text for each match.
 * @param {string} words
 * @param {string} property
 * @param {{name?: string, options?: string, part?: boolean, normalize?: boolean, fits?: typeof textFits}} how
 */
const textMatcher = (words, property, { name, options: names = '', fits = textFits, ...how } = {}) =>
  /** @this {Context} @param {Locator} locator @param {Text | Text[]} wanted @param {Options} [given] */
  function (locator, wanted, given) {
    const options = checkOptions(given, `timeout ${names}`);
    const read = options.useInnerText ? 'innerText' : property;
    const expected = `to ${words} ${show(wanted)}`;
    /** @type {(actual: string, one: Text) => boolean} */
    const test = (actual, one) => fits(actual, one, { ...how, ignoreCase: options.ignoreCase });
    if (!Array.isArray(wanted)) return judgeOne(this, locator, { expected, property: read, name, test: (actual) => test(actual, wanted) }, options);
    return retry(this, `${locator}`, expected, options, async () => {
      const { values } = await locator._read(read, 'all', {}, name);
      const inOrder = values.reduce((count, actual) => count + Number(count < wanted.length && test(actual, wanted[count])), 0);
      return { pass: inOrder === wanted.length && (how.part === true || values.length === inOrder), seen: `they are ${show(values)}` };
    });
  };

const textOptions = { options: 'ignoreCase useInnerText', normalize: true };

const locatorMatchers = {
  toBeAttached: stateMatcher('attached', 'visible', { option: 'attached', canBeMissing: true }),
  toBeVisible: stateMatcher('visible', 'visible', { option: 'visible', canBeMissing: true }),
  toBeHidden: stateMatcher('hidden', 'visible', { inverted: true, canBeMissing: true }),
  toBeEnabled: stateMatcher('enabled', 'enabled', { option: 'enabled' }),
  toBeDisabled: stateMatcher('disabled', 'enabled', { inverted: true }),
  toBeEditable: stateMatcher('editable', 'editable', { option: 'editable' }),
  toBeChecked: stateMatcher('checked', 'checked', { option: 'checked' }),
  toBeFocused: stateMatcher('focused', 'focused'),
  toBeEmpty: stateMatcher('empty', 'empty'),
  toHaveText: textMatcher('have the text', 'text', textOptions),
  toContainText: textMatcher('contain the text', 'text', { ...textOptions, part: true }),
  toHaveValue: textMatcher('have the value', 'value'),
  toHaveId: textMatcher('have the id', 'attribute', { name: 'id' }),
  toHaveRole: textMatcher('have the role', 'role'),
  toHaveAccessibleName: textMatcher('have the name', 'name', { options: 'ignoreCase', normalize: true }),
  toHaveAccessibleDescription: textMatcher('have the description', 'description', { options: 'ignoreCase', normalize: true }),
  toHaveClass: textMatcher('have the class', 'attribute', { name: 'class', fits: (actual, wanted) => textFits(actual ?? '', wanted, {}) }),
  toContainClass: textMatcher('contain the class', 'attribute', {
    name: 'class',
    fits: (actual, wanted) => normalized(`${wanted}`).split(' ').every((name) => normalized(actual ?? '').split(' ').includes(name)),
  }),

  /** @this {Context} @param {Locator} locator @param {string} name @param {any} [value] @param {Options} [options] */
  toHaveAttribute(locator, name, value, options) {
    if (typeof value === 'string' || value instanceof RegExp) {
      return textMatcher(`have the ${name}`, 'attribute', { name, options: 'ignoreCase' }).call(this, locator, value, options);
    }
    const check = { expected: `to have the attribute ${name}`, property: 'attribute', name, test: (/** @type {unknown} */ actual) => actual !== null };
    return judgeOne(this, locator, check, checkOptions(value ?? options, 'timeout'));
  },

  /** @this {Context} @param {Locator} locator @param {string} name @param {Text} value @param {Options} [options] */
  toHaveCSS(locator, name, value, options) { return textMatcher(`have the ${name}`, 'css', { name }).call(this, locator, value, options); },

  /** @this {Context} @param {Locator} locator @param {number} count @param {Options} [options] */
  toHaveCount(locator, count, options) {
    return retry(this, `${locator}`, `to have ${show(count)} matches`, checkOptions(options, 'timeout'), async () => {
      const actual = await locator.count();
      return { pass: actual === count, seen: `it has ${actual}` };
    });
  },

  /** @this {Context} @param {Locator} locator @param {Text[]} wanted @param {Options} [options] */
  toHaveValues(locator, wanted, options) {
    const test = (/** @type {{value: string, selected: boolean}[] | null} */ list) => {
      const selected = (list ?? []).filter((option) => option.selected);
      return selected.length === wanted.length && selected.every(({ value }, i) => textFits(value, wanted[i], {}));
    };
    return judgeOne(this, locator, { expected: `to have the values ${show(wanted)}`, property: 'options', test }, checkOptions(options, 'timeout'));
  },

  /** @this {Context} @param {Locator} locator @param {Options} [given] */
  toBeInViewport(locator, given) {
    const options = checkOptions(given, 'ratio timeout');
    const test = (/** @type {number} */ ratio) => ratio > 0 && ratio > (options.ratio ?? 0) - 1e-9;
    return judgeOne(this, locator, { expected: 'to be in the viewport', property: 'viewportRatio', test, ifMissing: false }, options);
  },

  /** @this {Context} @param {Locator} locator @param {string} template @param {Options} [options] */
  toMatchAriaSnapshot(locator, template, options) {
    if (typeof template !== 'string') throw host.failure('bad_argument', 'toMatchAriaSnapshot needs a template', 'Pass it as a string; snapshot files are not kept.');
    const check = { expected: `to match ${show(template)}`, property: 'ariaSnapshot', test: require('./aria-template').templateTest(template) };
    return judgeOne(this, locator, check, checkOptions(options, 'timeout'));
  },

  /** @this {Context} @param {Locator} locator @param {string} name @param {unknown} value @param {Options} [options] */
  toHaveJSProperty(locator, name, value, options) {
    return retry(this, `${locator}`, `to have ${name} equal to ${show(value)}`, checkOptions(options, 'timeout'), async () => {
      if ((await locator.count()) === 0) return { pass: undefined, seen: 'nothing matches it' };
      const actual = await locator.evaluate('(element, path) => path.reduce((object, key) => object?.[key], element)', name.split('.'));
      // inputValue has dots for a secret field.
      const shown = name === 'value' ? await locator.inputValue().catch(() => actual) : actual;
      return { pass: host.json(actual) === host.json(value), seen: `it is ${show(shown)}` };
    });
  },
};

const pageMatchers = {
  /** @this {Context} @param {Page} page @param {string} template @param {Options} [options] */
  toMatchAriaSnapshot(page, template, options) { return locatorMatchers.toMatchAriaSnapshot.call(this, page.locator('body'), template, options); },

  /** @this {Context} @param {Page} page @param {Text} wanted @param {Options} [options] */
  toHaveTitle(page, wanted, options) {
    return retry(this, 'the page', `to have the title ${show(wanted)}`, checkOptions(options, 'timeout'), async () => {
      const title = await page.title();
      return { pass: textFits(title, wanted, { normalize: true }), seen: `it is ${show(title)}` };
    });
  },

  /** @this {Context} @param {Page} page @param {Text | ((url: any) => boolean)} wanted @param {Options} [given] */
  toHaveURL(page, wanted, given) {
    const options = checkOptions(given, 'ignoreCase timeout');
    return retry(this, 'the page', `to have the URL ${show(wanted)}`, options, async () => {
      const url = page.url();
      const whole = typeof wanted === 'string' && /^(\/|https?:)/.test(wanted) && /^https?:/.test(url) ? new (require('../url').URL)(wanted, url).toString() : wanted;
      return { pass: typeof whole === 'function' ? urlMatches(whole, url) : textFits(url, whole, options), seen: `it is ${url}` };
    });
  },
};

refuseMissing(locatorMatchers, 'expect(locator)');
refuseMissing(pageMatchers, 'expect(page)');

module.exports = { locatorMatchers, pageMatchers };
