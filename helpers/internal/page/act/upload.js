// How an element takes files.

import { controlOf, isControl } from '../dom/aria.js';
import { Failure, idOf, liveElement } from '../dom/core.js';
import { described } from '../dom/describe.js';
import { controlOfKind } from './choice.js';
import { controlInfo, isDisabled, waitUntilEnabled } from './hit-point.js';

/** @import { Wait } from './hit-point.js' */

/**
 * @param {number} id
 * @returns {Wait | object} Go's uploadRoute
 */
export function uploadMethod(id) {
  const element = liveElement(id);
  const input = controlOfKind(element, 'input[type=file]');
  if (!(input instanceof HTMLInputElement)) return { clickable: isControl(controlOf(element)), described: described(element) };
  if (isDisabled(input)) return waitUntilEnabled(input);
  if (input.webkitdirectory) throw new Failure('rejected', `${described(input)} takes a folder, not files`, 'Look for an input that takes files.');
  return { input: idOf(input), multiple: input.multiple, control: controlInfo(input) };
}
