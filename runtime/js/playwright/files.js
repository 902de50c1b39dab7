// Screenshots, uploads and downloads.

const host = require('../host');
const { checkChoice, checkOptions } = require('./calls');

/** @import { Options } from './calls' */
/** @import { Tab } from './tab' */

/** @type {(path: string) => Promise<any>} */
const readBytes = (path) => host.call('readFile', [path, 'buffer']);

/**
 * @param {Tab} tab
 * @param {Options} options
 * @param {Options} area The helper's options for what to capture.
 */
async function screenshot(tab, options, area) {
  const { path, type, scale = 'device' } = options;
  checkChoice('scale', scale, ['css', 'device']);
  if (type !== undefined && type !== (/\.jpe?g$/i.test(path) ? 'jpeg' : 'png')) {
    throw host.failure('bad_argument', "a screenshot's type comes from its path", 'Pass a path that ends in .png or .jpg.');
  }
  return readBytes(await tab.call('captureScreenshot', path, { ...tab.helperOptions(options), ...area, raw: scale === 'device' }));
}

/**
 * @param {Tab} tab
 * @param {unknown} target
 * @param {unknown} files
 * @param {Options} [options]
 */
function upload(tab, target, files, options) {
  if ([files].flat().some((file) => typeof file !== 'string')) {
    throw host.failure('bad_argument', 'files are uploaded by their paths', 'Save it first with await writeFile(name, buffer), and pass that name.');
  }
  return tab.act('uploadFile', [target, files], checkOptions(options, 'timeout noWaitAfter'));
}

/**
 * Waits for the download that the last action started, or for the next one.
 * @param {unknown} page
 * @param {number} ms
 * @param {() => string} url
 */
async function nextDownload(page, ms, url) {
  const { name, path } = await host.call('waitForDownload', [{ timeout: ms / 1000 }]);
  return require('./unsupported').refuseMissing({
    page: () => page,
    url,
    suggestedFilename: () => name,
    path: async () => path,
    failure: async () => null,
    /** @param {string} destination */
    async saveAs(destination) { await host.call('writeFile', [destination, await readBytes(path)]); },
    [host.show]: () => ({ name, path }),
  }, 'download');
}

module.exports = { nextDownload, readBytes, screenshot, upload };
