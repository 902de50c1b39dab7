// expect.poll and toPass, which repeat a check until it passes.

const { checkOptions, checkTimeout, poll } = require('./playwright/calls');

/**
 * Calls a check until it doesn't throw, and throws its last error at the timeout.
 * @param {() => unknown} check
 * @param {Record<string, any> | undefined} given
 * @param {number} defaultTimeout In milliseconds, where 0 is none.
 */
exports.retry = async (check, given, defaultTimeout) => {
  const { timeout = defaultTimeout, intervals = [100, 250, 500, 1000] } = checkOptions(given, 'timeout intervals');
  let failure;
  const passes = async () => {
    try {
      await check();
      return true;
    } catch (/** @type {any} */ error) {
      // Repeating these could act twice, or ask the user again and again.
      if (['denied', 'approval_required', 'effect_unknown'].includes(error?.code)) throw error;
      failure = error;
      return false;
    }
  };
  if (!(await poll(checkTimeout(timeout), passes, intervals))) throw failure;
};
