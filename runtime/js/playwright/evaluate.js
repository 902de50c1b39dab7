// Runs a script's functions in the page, through js() and jsOn().

const host = require('../host');
const { Finder } = require('./selectors');

/** @import { Tab } from './tab' */
/** @typedef {{tag: string, siblings: number, path: number[]}} Place Where an element is. See locate/properties.js. */

const movedMessage = 'the page changed while its elements were collected';

// These run in the page. They are short because an approval request shows them, and only read, so they need none.
const elementAt = `({ tag, siblings, path }) => {
  const found = path.reduce((at, i) => (i < 0 ? at?.shadowRoot : at?.children[i]), document);
  if (found?.localName !== tag || found.parentNode.childElementCount !== siblings) throw new Error('${movedMessage}');
  return found;
}`;
const wrapResult = `function wrap(v) {
  if (v instanceof Promise) return v.then(wrap);
  return v === undefined || v instanceof Date || typeof v === 'number' && !isFinite(v) ? { $type: typeof v, text: String(+v) } : v;
}`;

/** @param {any} result */
function unwrapResult(result) {
  if (result?.$type === 'undefined') return undefined;
  if (result?.$type === 'number' && 'text' in result) return Number(result.text);
  return result?.$type === 'object' && 'text' in result ? new Date(Number(result.text)) : result;
}

/**
 * Returns the source of an expression that has this value in the page.
 * @param {any} value
 * @returns {Promise<string>}
 */
async function sourceOf(value) {
  if (value instanceof Finder) {
    const { Locator } = require('./locator');
    if (value instanceof Locator) return `(${elementAt})(${JSON.stringify(await value._readOne('place'))})`;
  }
  if (typeof value === 'function' || value instanceof Finder || value instanceof Promise) {
    throw host.failure('bad_argument', `${host.display(value)} can't be passed to the page`, 'Pass plain data, or an element handle.');
  }
  if (typeof value === 'string') return JSON.stringify(value);
  if (typeof value === 'bigint') return `${value}n`;
  if (value instanceof Date) return `new Date(${value.getTime()})`;
  if (Object.is(value, -0)) return '-0';
  if (typeof value !== 'object' || value === null || value instanceof RegExp) return `${value}`;
  if (value instanceof Error) return `Object.assign(new Error(${JSON.stringify(value.message)}), { name: ${JSON.stringify(value.name)} })`;
  if (value instanceof require('../url').URL) return `new URL(${JSON.stringify(`${value}`)})`;
  const parts = [];
  const isList = Array.isArray(value) || ArrayBuffer.isView(value);
  for (const [key, item] of Object.entries(value)) {
    parts.push((isList ? '' : `${JSON.stringify(key)}: `) + (typeof item === 'number' && item !== 0 ? item : await sourceOf(item)));
  }
  if (ArrayBuffer.isView(value)) return `new ${/** @type {any} */ (value)[Symbol.toStringTag]}([${parts.join(', ')}])`;
  return isList ? `[${parts.join(', ')}]` : `{ ${parts.join(', ')} }`;
}

/**
 * Returns the source of a call of the script's code. A string may be an expression or a function.
 * @param {string | Function} code
 * @param {string[]} args Their sources.
 */
function callSource(code, ...args) {
  if (typeof code === 'function') {
    // The source of a method, as in { read() {} }, is an expression only inside an object.
    const source = isExpression(`${code}`) ? `${code}` : `Object.values({ ${code}\n })[0]`;
    return `(${source}\n)(${args.join(', ')})`;
  }
  return `((f, ...args) => (typeof f === 'function' ? f(...args) : f))((${code.replace(/[;\s]+$/, '')}\n), ${args.join(', ')})`;
}

/** @param {unknown[]} extra What the script passed after the one argument. */
function checkOneArgument(extra) {
  if (extra.length > 0) throw host.failure('bad_argument', 'too many arguments: the function takes only one', 'Put them in an array, as in ([a, b]) => a + b, [1, 2].');
}

/** @param {string} code It is parsed, but not run. */
function isExpression(code) {
  try {
    return Boolean(new Function(`return (${code}\n)`));
  } catch {
    return false;
  }
}

/**
 * @param {Tab} tab
 * @param {string | undefined} frame Its id, if it isn't the main frame.
 * @param {string} source
 */
function run(tab, frame, source) {
  const id = frame ?? tab.id;
  return tab.call('js', source, ...(id ? [id] : []));
}

/**
 * @param {Tab} tab
 * @param {string | undefined} frame
 * @param {string | Function} code
 * @param {unknown} [arg]
 */
async function evaluate(tab, frame, code, arg) {
  if (typeof code === 'string' && !isExpression(code)) return run(tab, frame, code);
  return unwrapResult(await run(tab, frame, `((result, wrap) => wrap(result))(${callSource(code, await sourceOf(arg))}, ${wrapResult})`));
}

/**
 * @param {Tab} tab
 * @param {number} ref
 * @param {string | Function} code
 * @param {unknown} arg
 */
async function evaluateOn(tab, ref, code, arg) {
  const source = `$element => ((result, wrap) => wrap(result))(${callSource(code, '$element', await sourceOf(arg))}, ${wrapResult})`;
  return unwrapResult(await tab.call('jsOn', `@${ref}`, source));
}

/**
 * Calls the code with every match of a locator. It looks again if they move before the code has started.
 * @param {import('./locator').Locator} locator
 * @param {string | Function} code
 * @param {unknown} arg
 */
async function evaluateOnAll(locator, code, arg) {
  const maxAttempts = 5;
  for (let attempt = 1; ; attempt++) {
    const { values, frame } = await locator._read('place', 'all');
    const call = callSource(code, `${JSON.stringify(values)}.map(${elementAt})`, await sourceOf(arg));
    try {
      return unwrapResult(await run(locator._tab, frame || undefined, `((result, wrap) => wrap(result))(${call}, ${wrapResult})`));
    } catch (/** @type {any} */ error) {
      if (attempt === maxAttempts || !`${error?.message}`.endsWith(movedMessage)) throw error;
    }
  }
}

module.exports = { callSource, checkOneArgument, evaluate, evaluateOn, evaluateOnAll, sourceOf };
