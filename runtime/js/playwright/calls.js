// Options, timeouts and errors, which all of Playwright's objects share.

const host = require('../host');

/** @typedef {Record<string, any>} Options */

/** The longest timeout in milliseconds, which also stands for Playwright's 0. The run's own timeout still applies. */
const longestTimeout = 900_000;

/**
 * Returns the options that are set, and throws for one that isn't supported.
 * @param {Options | undefined} given
 * @param {string} supported Their names, separated by spaces.
 * @returns {Options}
 */
function checkOptions(given, supported) {
  if (given === undefined || given === null) return {};
  if (typeof given !== 'object') throw host.failure('bad_argument', `the options must be an object, not ${host.display(given)}`, '');
  const names = supported.split(' ').filter(Boolean);
  const set = Object.entries(given).filter(([, value]) => value !== undefined);
  for (const [name] of set) {
    if (names.includes(name)) continue;
    const hint = names.length > 0 ? `Leave it out. This call takes ${names.join(', ')}.` : 'This call takes no options.';
    throw host.failure('bad_argument', `the option ${name} isn't supported here`, hint);
  }
  return Object.fromEntries(set);
}

/**
 * @param {string} name
 * @param {unknown} value
 * @param {unknown[]} choices
 */
function checkChoice(name, value, choices) {
  if (!choices.includes(value)) throw host.failure('bad_argument', `${name} can't be ${host.json(value)} here`, `Use ${choices.join(', ')}.`);
}

/**
 * @param {unknown} ms A timeout as the script gave it.
 * @returns {number}
 */
function checkTimeout(ms) {
  if (typeof ms !== 'number' || !(ms >= 0)) throw host.failure('bad_argument', `a timeout is in milliseconds, and can't be ${host.display(ms)}`, '');
  return Math.min(ms || longestTimeout, longestTimeout);
}

/**
 * Gives Playwright's name to an error that waiting didn't fix.
 * @param {any} error
 * @param {boolean} waited
 */
function nameTimeout(error, waited = true) {
  if (error?.code === 'timeout' || waited && ['not_found', 'covered', 'disabled', 'not_editable'].includes(error?.code)) error.name = 'TimeoutError';
  return error;
}

/**
 * @param {number} ms
 * @param {string} what
 * @param {string} [hint]
 */
const timedOut = (ms, what, hint = '') => nameTimeout(host.failure('timeout', `Timeout ${ms}ms exceeded while waiting for ${what}`, hint));

/** @type {(ms: number) => Promise<void>} */
const sleep = (ms) => new Promise((resolve) => void host.setTimeout(resolve, ms));

/**
 * Calls a test until it passes or the time is up, and reports which.
 * @param {number} ms
 * @param {() => unknown} test
 * @param {number[]} intervals The pauses in milliseconds. The last one repeats.
 */
async function poll(ms, test, intervals = [10, 20, 50, 50, 100]) {
  const deadline = host.now() + ms;
  for (let i = 0; !(await test()); i++) {
    if (host.now() >= deadline) return false;
    await sleep(Math.min(intervals[Math.min(i, intervals.length - 1)], deadline - host.now()));
  }
  return true;
}

/**
 * Calls a helper for the script's listeners, which hear nothing while the user has control.
 * @param {string} helper It returns a list.
 * @param {...unknown} args
 * @returns {any[] | null} null if the tab doesn't exist
 */
function listen(helper, ...args) {
  try {
    return host.callNow(helper, args, true);
  } catch (/** @type {any} */ error) {
    if (error?.code === 'user_in_control') return [];
    if (error?.code === 'not_found') return null;
    throw error;
  }
}

/**
 * @param {string | RegExp | ((url: any) => boolean)} pattern A glob for the whole URL, or for its path if it starts with a slash.
 * @param {string} url
 */
function urlMatches(pattern, url) {
  if (typeof pattern === 'function') return Boolean(pattern(new (require('../url').URL)(url)));
  if (pattern instanceof RegExp) return url.search(pattern) >= 0;
  const source = pattern.replace(/\/\*\*\/|\*\*|\*|\{[^}]*\}|[^\w]/g, (token) => {
    if (token[0] === '{' && token.length > 1) return `(?:${token.slice(1, -1).replace(/[^\w,]/g, '\\$&').replaceAll(',', '|')})`;
    return { '/**/': '/(?:.*/)?', '**': '.*', '*': '[^/]*' }[token] ?? `\\${token}`;
  });
  const subject = pattern.startsWith('/') ? url.replace(/^\w+:\/\/[^/]*/, '') : url;
  return new RegExp(`^${source}$`).test(subject) || `${pattern}/` === url && /^\w+:\/\/[^/]*$/.test(pattern);
}

module.exports = { checkChoice, checkOptions, checkTimeout, listen, nameTimeout, poll, sleep, timedOut, urlMatches };
