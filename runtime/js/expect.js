const host = require('./host');
const { absent } = require('./common');

/** The most characters of a value that a message shows. */
const maxShown = 200;

/**
 * @typedef {object} Verdict
 * @property {boolean} pass
 * @property {string} [expected] What the value should be or do, such as "to be 3". A negated matcher puts "not" first.
 * @property {string} [received] Describes the value, if showing it isn't enough.
 * @property {string} [hint]
 */

/**
 * A matcher judges a value. One that retries returns a promise, and reads this.isNot to know which verdict to wait for.
 * @typedef {(this: {isNot: boolean}, actual: any, ...args: any[]) => Verdict | Promise<Verdict>} Matcher
 */

/** Names the property in which a value, such as a locator, offers matchers of its own, as a Record<string, Matcher>. */
const ownMatchers = Symbol('matchers');

/** Stands for any value that passes a test, inside an expected value. */
class Pattern {
  /** @param {string} text @param {(actual: any) => boolean} test */
  constructor(text, test) {
    this.text = text;
    this.test = test;
  }

  [host.show]() { return this.text; }
}

/** @param {unknown} value */
function show(value) {
  const text = typeof value === 'string' ? JSON.stringify(value) : host.display(value);
  return text.length > maxShown ? `${text.slice(0, maxShown)}…` : text;
}

/** @param {any} value */
function comparable(value) {
  if (value instanceof Date || value instanceof RegExp || value instanceof Error) {
    return value instanceof Date ? value.getTime() : String(value);
  }
  if (value instanceof Map) return Object.fromEntries([...value].map(([key, item]) => [host.json(key), item]));
  if (value instanceof Set) return [...value].map(host.json).sort();
  if (value instanceof ArrayBuffer) return [...new Uint8Array(value)];
  return typeof value.toJSON === 'function' ? value.toJSON() : value;
}

/**
 * Returns the first place where two values differ, or null if they are equal. An undefined property counts as absent.
 * @param {any} actual
 * @param {any} expected
 * @param {boolean} partial Whether actual's objects may have more properties.
 * @param {string} path
 * @param {unknown[]} parents The objects that contain actual, to end a cycle.
 * @returns {{path: string, actual: unknown, expected: unknown} | null}
 */
function difference(actual, expected, partial = false, path = '', parents = []) {
  if (Object.is(actual, expected) || parents.includes(actual)) return null;
  const here = { path, actual, expected };
  if (expected instanceof Pattern) return expected.test(actual) ? null : here;
  const kind = (/** @type {unknown} */ value) => Object.prototype.toString.call(value);
  if (typeof actual !== 'object' || actual === null || kind(actual) !== kind(expected)) return here;
  const [left, right] = [comparable(actual), comparable(expected)];
  if (typeof left !== 'object' || left === null) return Object.is(left, right) ? null : here;
  const list = Array.isArray(left);
  for (const key of new Set([...Object.keys(right), ...(partial && !list ? [] : Object.keys(left))])) {
    const found = difference(left[key], right[key], partial, list ? `${path}[${key}]` : `${path}.${key}`, [...parents, actual]);
    if (found) return found;
  }
  return list && left.length !== right.length ? here : null;
}

/**
 * @param {string} verb
 * @param {boolean} partial
 * @returns {Matcher}
 */
const equality = (verb, partial) => (actual, expected) => {
  const found = difference(actual, expected, partial);
  const hint = found?.path ? `At ${found.path}, expected ${show(found.expected)} and received ${show(found.actual)}.` : undefined;
  return { pass: !found, expected: `to ${verb} ${show(expected)}`, hint };
};

/**
 * Throws for a value that a matcher can't judge, so that `.not` doesn't let it pass.
 * @param {boolean} fits
 * @param {unknown} value
 * @param {string} wanted
 */
function need(fits, value, wanted) {
  if (!fits) throw host.assertionFailure(`expected ${wanted}, but received ${show(value)}`, '', host.line());
}

/**
 * @param {string} words
 * @param {(a: number, b: number) => boolean} holds
 * @returns {Matcher}
 */
const comparison = (words, holds) => (actual, limit) => {
  for (const value of [actual, limit]) need(['number', 'bigint'].includes(typeof value) && !Number.isNaN(value), value, 'a number');
  return { pass: holds(actual, limit), expected: `to be ${words} ${limit}` };
};

/** @param {any} value */
function itemsOf(value) {
  need(typeof value?.[Symbol.iterator] === 'function', value, 'a string or a list');
  return [...value];
}

/**
 * @param {string} text
 * @param {string | RegExp} pattern
 */
function matches(text, pattern) {
  need(typeof pattern === 'string' || pattern instanceof RegExp, pattern, 'a string or a RegExp to look for');
  return typeof pattern === 'string' ? text.includes(pattern) : text.search(pattern) >= 0;
}

/** @type {Record<string, Matcher>} */
const matchers = {
  toBe(actual, expected) {
    const pass = Object.is(actual, expected);
    const hint = pass || difference(actual, expected) ? undefined : 'They are equal, but not the same object. Use toEqual.';
    return { pass, expected: `to be ${show(expected)}`, hint };
  },
  toEqual: equality('equal', false),
  toStrictEqual: equality('equal', false),
  toMatchObject: equality('match', true),
  toContain: (actual, item) => ({
    pass: typeof actual === 'string' ? matches(actual, item) : itemsOf(actual).includes(item),
    expected: `to contain ${show(item)}`,
  }),
  toContainEqual: (actual, item) => ({ pass: itemsOf(actual).some((each) => !difference(each, item)), expected: `to contain ${show(item)}` }),
  toMatch(actual, pattern) {
    need(typeof actual === 'string', actual, 'a string');
    return { pass: matches(actual, pattern), expected: `to match ${show(pattern)}` };
  },
  toHaveLength(actual, length) {
    need(typeof actual?.length === 'number', actual, 'a value with a length');
    return { pass: actual.length === length, expected: `to have length ${show(length)}`, hint: `Its length is ${actual.length}.` };
  },
  toHaveProperty(actual, path, ...value) {
    const keys = Array.isArray(path) ? path : `${path}`.split(/[.[\]]+/).filter(Boolean);
    const found = keys.reduce((object, key) => object?.[key], actual);
    if (value.length === 0) return { pass: found !== undefined, expected: `to have the property ${show(path)}` };
    return { pass: !difference(found, value[0]), expected: `to have ${show(path)} equal to ${show(value[0])}` };
  },
  toBeTruthy: (actual) => ({ pass: Boolean(actual), expected: 'to be truthy' }),
  toBeFalsy: (actual) => ({ pass: !actual, expected: 'to be falsy' }),
  toBeNull: (actual) => ({ pass: actual === null, expected: 'to be null' }),
  toBeUndefined: (actual) => ({ pass: actual === undefined, expected: 'to be undefined' }),
  toBeDefined: (actual) => ({ pass: actual !== undefined, expected: 'to be defined' }),
  toBeNaN: (actual) => ({ pass: Number.isNaN(actual), expected: 'to be NaN' }),
  toBeInstanceOf: (actual, type) => ({ pass: actual instanceof type, expected: `to be an instance of ${type.name}` }),
  toBeGreaterThan: comparison('greater than', (a, b) => a > b),
  toBeGreaterThanOrEqual: comparison('at least', (a, b) => a >= b),
  toBeLessThan: comparison('less than', (a, b) => a < b),
  toBeLessThanOrEqual: comparison('at most', (a, b) => a <= b),
  toBeCloseTo(actual, expected, digits = 2) {
    return comparison('close to', (a, b) => a === b || Math.abs(a - b) < 10 ** -digits / 2).call(this, actual, expected);
  },
  async toPass(actual, options) {
    need(typeof actual === 'function', actual, 'a function');
    await require('./expect-retry').retry(actual, options, 0);
    return { pass: true, expected: 'to pass', received: 'the function' };
  },
  toThrow(actual, pattern = '') {
    const expected = pattern === '' ? 'to throw' : `to throw ${pattern.name ?? show(pattern)}`;
    let thrown = actual;
    if (!(actual instanceof Error)) {
      need(typeof actual === 'function', actual, 'a function');
      try {
        actual();
        return { pass: false, expected, received: 'the function' };
      } catch (error) {
        thrown = error;
      }
    }
    const pass = typeof pattern === 'function' ? thrown instanceof pattern : matches(`${thrown?.message ?? thrown}`, pattern);
    return { pass, expected, received: `the function, which threw ${show(thrown)},` };
  },
};

/**
 * Returns the matchers of one expectation.
 * @param {any} actual
 * @param {{label: string, isNot: boolean, awaits?: 'resolves' | 'rejects'}} how
 * @returns {any}
 */
function expectation(actual, how) {
  const known = { ...matchers, ...actual?.[ownMatchers] };
  /**
   * @param {string} name
   * @param {unknown[]} args
   */
  function check(name, args) {
    const line = host.line(); // A matcher that waits fails after the script's frame is gone.
    const fail = (/** @type {string} */ message, hint = '') => host.assertionFailure(how.label + message, hint, line);
    const judge = (/** @type {unknown} */ value) => {
      const conclude = (/** @type {Verdict} */ { pass, expected = `to pass ${name}`, received, hint }) => {
        if (pass === how.isNot) throw fail(`expected ${received ?? show(value)} ${how.isNot ? 'not ' : ''}${expected}`, hint);
      };
      const verdict = known[name].call({ isNot: how.isNot }, value, ...args);
      return verdict instanceof Promise ? verdict.then(conclude) : conclude(verdict);
    };
    if (how.awaits === 'resolves') return Promise.resolve(actual).then(judge);
    if (how.awaits === 'rejects') {
      return Promise.resolve(actual).then((value) => Promise.reject(fail(`expected a rejection, but received ${show(value)}`)), judge);
    }
    if (actual instanceof Promise) throw fail('expect received a promise', 'Await it: expect(await getText(target)).');
    return judge(actual);
  }
  return new Proxy({}, {
    get(_, name) {
      if (name === 'not') return expectation(actual, { ...how, isNot: !how.isNot });
      if (name === 'resolves' || name === 'rejects') return expectation(actual, { ...how, awaits: name });
      if (typeof name !== 'string' || name === 'then' || name === 'toJSON') return undefined;
      if (Object.hasOwn(known, name)) return (/** @type {unknown[]} */ ...args) => check(name, args);
      throw Object.assign(new TypeError(`expect has no matcher ${name} for this value`), { hint: `Use ${Object.keys(known).join(', ')}.` });
    },
  });
}

/**
 * @param {unknown} actual
 * @param {string | {message?: string}} [message] Starts the text of a failure.
 */
function expect(actual, message) {
  const label = typeof message === 'object' ? message?.message : message;
  return expectation(actual, { label: label ? `${label}: ` : '', isNot: false });
}

/**
 * Returns matchers that call a function again until its result passes.
 * @param {() => unknown} read
 * @param {{message?: string, timeout?: number, intervals?: number[]}} options
 */
expect.poll = (read, { message, ...options } = {}) => {
  const defaultTimeout = 5000;
  /** @type {(isNot: boolean) => any} */
  const polling = (isNot) => new Proxy({}, {
    get(_, name) {
      if (name === 'not') return polling(!isNot);
      if (!(isNot ? expect(null).not : expect(null))[name]) return undefined;
      return (/** @type {unknown[]} */ ...args) => require('./expect-retry').retry(async () => {
        const checks = expect(await read(), message);
        return (isNot ? checks.not : checks)[name](...args);
      }, options, defaultTimeout);
    },
  });
  return polling(false);
};

/** @type {Record<string, (actual: any, wanted: any) => boolean>} */
const patterns = {
  anything: (actual) => actual !== null && actual !== undefined,
  any: (actual, type) => actual !== null && actual !== undefined && Object(actual) instanceof type,
  stringContaining: (actual, part) => typeof actual === 'string' && actual.includes(part),
  stringMatching: (actual, pattern) => typeof actual === 'string' && actual.search(pattern) >= 0,
  arrayContaining: (actual, items) => Array.isArray(actual) && items.every((/** @type {unknown} */ item) => actual.some((each) => !difference(each, item))),
  objectContaining: (actual, fields) => Object(actual) === actual && Object.entries(fields).every(([key, value]) => !difference(actual[key], value)),
};
for (const [name, test] of Object.entries(patterns)) {
  Object.assign(expect, { [name]: (/** @type {unknown} */ wanted) => new Pattern(`${name}(${wanted === undefined ? '' : show(wanted)})`, (actual) => test(actual, wanted)) });
}
absent(expect, 'expect', 'soft', 'Use expect(value), inside try and catch if the script should go on.');
absent(expect, 'expect', 'configure extend', 'Pass { timeout } to a matcher, and write a check of your own as a function.');

module.exports = { expect, ownMatchers, show };
