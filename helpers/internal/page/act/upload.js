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
  return { input: idOf(input), multiple: input.multiple, folder: input.webkitdirectory, control: controlInfo(input) };
}

/** @type {Promise<unknown>} Resolves when the input of the last expectFolder call has its files. */
let folderListed = Promise.resolve();

/**
 * Must be called before a file input is given a folder, which the browser lists in the background.
 * @param {HTMLInputElement} input
 */
export function expectFolder(input) {
  if (!input.webkitdirectory) throw new Failure('rejected', 'the file input takes files, not a folder', 'Pass the paths of the files.');
  folderListed = new Promise((resolve) => {
    for (const type of ['input', 'cancel']) input.addEventListener(type, resolve, { once: true, capture: true });
  });
}

export async function awaitFolder() {
  await folderListed;
}
