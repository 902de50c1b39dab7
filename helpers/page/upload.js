// How an element takes files.

/**
 * @param {number} id
 * @returns {Wait | object} Go's uploadRoute
 */
api.uploadRoute = (id) => {
  const element = liveElement(id);
  const input = controlOfKind(element, 'input[type=file]');
  if (!(input instanceof HTMLInputElement)) return { clickable: isControl(controlOf(element)), described: described(element) };
  if (isDisabled(input)) return waitUntilEnabled(input);
  if (input.webkitdirectory) throw new Failure('rejected', `${described(input)} takes a folder, not files`, 'Look for an input that takes files.');
  return { input: idOf(input), multiple: input.multiple, control: controlInfo(input) };
};
