// Decides how to give files to an element.

import { controlOf, isControl } from '../dom/aria.js';
import { attachedElement, Failure, idOf } from '../dom/core.js';
import { elementLabel } from '../dom/describe.js';
import { controlOfKind } from './choice.js';
import { controlInfo, disabledReason, isDisabled } from './hit-point.js';

/** @import { NotReady } from './hit-point.js' */

/**
 * @param {number} id
 * @returns {NotReady | object} Go's uploadRoute
 */
export function uploadMethod(id) {
  const element = attachedElement(id);
  const input = controlOfKind(element, 'input[type=file]');
  if (!(input instanceof HTMLInputElement)) return { clickable: isControl(controlOf(element)), described: elementLabel(element) };
  if (isDisabled(input)) return disabledReason(input);
  if (input.webkitdirectory) throw new Failure('rejected', `${elementLabel(input)} takes a folder, not files`, 'Look for an input that takes files.');
  return { input: idOf(input), multiple: input.multiple, control: controlInfo(input) };
}
