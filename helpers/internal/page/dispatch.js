// How Go calls an entry point by name.

import { Failure } from './dom/core.js';
import * as index from './index.js';
import { queryLocator } from './locate/match.js';

/** @import { Locator } from './locate/match.js' */

/** @type {Record<string, (...args: any[]) => unknown>} */
const entryPoints = index;

/**
 * Runs an entry point. It returns JSON text, which crosses the protocol faster than an object.
 * @param {string} entry
 * @param {...unknown} args
 * @returns {Promise<string>}
 */
export async function dispatch(entry, ...args) {
  try {
    return JSON.stringify({ value: await entryPoints[entry](...args) });
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    return JSON.stringify({ failure: { code: error.code, message: error.message, hint: error.hint } });
  }
}

/**
 * Calls another entry point on a locator's match, if there is exactly one and it is visible. This saves a round trip.
 * @param {Locator} locator
 * @param {boolean} preferFields
 * @param {string} entry
 * @param {...unknown} args
 * @returns {Promise<{id: number, result?: unknown}>}
 */
export async function onSoleMatch(locator, preferFields, entry, ...args) {
  const { hidden, ids } = queryLocator(locator, 0, preferFields);
  return hidden || ids.length !== 1 ? { id: 0 } : { id: ids[0], result: await entryPoints[entry](ids[0], ...args) };
}
