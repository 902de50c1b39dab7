// The methods that make a locator: locator(), getByRole() and their relatives. Package locator describes the steps.

const host = require('../host');
const { checkOptions } = require('./calls');

/** @import { Options } from './calls' */
/** @import { Tab } from './tab' */
/** @typedef {Record<string, unknown>} Step */
/** @typedef {string | RegExp} Text */

/**
 * @param {Text} text
 * @param {boolean} [exact]
 */
function pattern(text, exact) {
  if (text instanceof RegExp) return { value: text.source, flags: text.flags, mode: 'regexp' };
  if (typeof text !== 'string') throw host.failure('bad_argument', `expected a string or a RegExp, but received ${host.display(text)}`, '');
  return { value: text, mode: exact ? 'whole' : 'part' };
}

/**
 * Returns a call as the script may have written it, for error messages.
 * @param {string} method
 * @param {unknown[]} args
 * @returns {string}
 */
function describeCall(method, args) {
  /** @type {(value: any) => string} */
  const show = (value) => {
    if (value instanceof Finder) return value._description;
    if (typeof value === 'string') return `'${value}'`;
    if (typeof value !== 'object' || value === null || value instanceof RegExp) return `${value}`;
    return `{ ${Object.entries(value).map(([key, item]) => `${key}: ${show(item)}`).join(', ')} }`;
  };
  return `${method}(${args.filter((arg) => arg !== undefined).map(show).join(', ')})`;
}

/** @param {unknown} locator */
function stepsOf(locator) {
  if (locator instanceof Finder && locator._steps.length > 0) return locator._steps;
  throw host.failure('bad_argument', `expected a locator, but received ${host.display(locator)}`, 'Make one with page.locator(selector).');
}

/** What a page, a frame, a frame locator and a locator have in common. */
class Finder {
  /**
   * @param {Tab} tab
   * @param {Step[]} steps
   * @param {string} description
   */
  constructor(tab, steps, description) {
    this._tab = tab;
    this._steps = steps;
    this._description = description;
  }

  /**
   * Returns a locator with more steps.
   * @param {Step[]} steps
   * @param {string} method
   * @param {...unknown} args
   * @returns {import('./locator').Locator}
   */
  _extend(steps, method, ...args) {
    const description = [this._description, describeCall(method, args)].filter(Boolean).join('.');
    return new (require('./locator').Locator)(this._tab, [...this._steps, ...steps], description);
  }

  /**
   * Returns the steps of another locator, without the frames that both are in.
   * @param {unknown} other
   */
  _innerSteps(other) {
    const steps = stepsOf(other);
    const frames = steps.findLastIndex(({ kind }) => kind === 'frame' || kind === 'document') + 1;
    return host.json(steps.slice(0, frames)) === host.json(this._steps.slice(0, frames)) ? steps.slice(frames) : steps;
  }

  /**
   * @param {Options | undefined} options
   * @returns {Step[]}
   */
  _filterSteps(options) {
    return Object.entries(checkOptions(options, 'has hasNot hasText hasNotText visible')).map(([name, value]) => {
      if (name === 'visible') return { kind: 'visible', not: !value };
      const not = name.includes('Not');
      return name.endsWith('Text') ? { kind: 'hasText', text: pattern(value), not } : { kind: 'has', inner: this._innerSteps(value), not };
    });
  }

  /**
   * @param {string} method
   * @param {Step} step
   * @param {Text} text
   * @param {Options} [options]
   */
  _byText(method, step, text, options) {
    return this._extend([{ ...step, text: pattern(text, checkOptions(options, 'exact').exact) }], method, text, options);
  }

  /** @param {string | Finder} selector @param {Options} [options] */
  locator(selector, options) {
    const steps = typeof selector === 'string' ? [{ kind: 'selector', value: selector }] : [{ kind: 'group', inner: this._innerSteps(selector) }];
    return this._extend([...steps, ...this._filterSteps(options)], 'locator', selector, options);
  }

  /**
   * Returns the locator of a method that takes a selector. Unless it is strict, that is the first match.
   * @param {string} selector
   * @param {boolean} [strict]
   */
  _match(selector, strict) { return strict ? this.locator(selector) : this.locator(selector).first().describe(selector); }

  /** @param {string} selector */
  frameLocator(selector) { return this.locator(selector).contentFrame(); }

  /** @param {string} role @param {Options} [options] */
  getByRole(role, options) {
    const { name, exact, ...states } = checkOptions(options, 'name exact checked disabled expanded includeHidden level pressed selected');
    const text = name === undefined ? undefined : pattern(name, exact);
    return this._extend([{ kind: 'role', value: `${role}`.toLowerCase(), text, states }], 'getByRole', role, options);
  }

  /** @param {Text} text @param {Options} [options] */
  getByText(text, options) { return this._byText('getByText', { kind: 'text' }, text, options); }

  /** @param {Text} text @param {Options} [options] */
  getByLabel(text, options) { return this._byText('getByLabel', { kind: 'label' }, text, options); }

  /** @param {Text} text @param {Options} [options] */
  getByPlaceholder(text, options) { return this._byText('getByPlaceholder', { kind: 'attribute', value: 'placeholder' }, text, options); }

  /** @param {Text} text @param {Options} [options] */
  getByAltText(text, options) { return this._byText('getByAltText', { kind: 'attribute', value: 'alt' }, text, options); }

  /** @param {Text} text @param {Options} [options] */
  getByTitle(text, options) { return this._byText('getByTitle', { kind: 'attribute', value: 'title' }, text, options); }

  /** @param {Text} id */
  getByTestId(id) { return this._extend([{ kind: 'attribute', value: 'data-testid', text: pattern(id, true) }], 'getByTestId', id); }
}

class FrameLocator extends Finder {
  /** @param {import('./locator').Locator} owner */
  constructor(owner) {
    super(owner._tab, [...owner._steps, { kind: 'frame' }], `${owner._description}.contentFrame()`);
    this._owner = owner;
  }

  owner() { return this._owner; }
  first() { return this.nth(0); }
  last() { return this.nth(-1); }
  /** @param {number} index */
  nth(index) { return new FrameLocator(this._owner.nth(index)); }
  [host.show]() { return this._description; }
}

exports.Finder = Finder;
exports.FrameLocator = FrameLocator;
