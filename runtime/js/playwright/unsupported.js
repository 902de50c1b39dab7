// The parts of Playwright that aren't supported, and what to use instead.

const host = require('../host');

const pictures = {
  toHaveScreenshot: 'Use expect((await compareScreenshot(path)).same).toBe(true).',
};
const handles = 'Use evaluate() for a value, or a locator for an element.';
const snapshots = 'Use ariaSnapshot(), or snapshot() for a list of controls with their refs.';
const shared = {
  prependListener: 'Use on().',
  'exposeFunction exposeBinding': 'The page cannot call the script. Have it store values, and read them with page.evaluate().',
  setExtraHTTPHeaders: 'Use await setHeaders(origin, headers), which sends them to that origin alone.',
  'routeFromHAR routeWebSocket': 'Use page.route(url, handler) or mockRoute(url, reply) for HTTP requests.',
  '.request': "Use browserFetch(url, options) with the page's cookies, or fetch(url) without them.",
  '.clock': 'Use await emulate({ clock: time }).',
};

/** Maps names to a hint. A name that starts with a dot is a property. */
const missing = {
  page: {
    ...shared,
    evaluateHandle: handles,
    'addLocatorHandler removeLocatorHandler': 'Close the overlay yourself: if (await locator.isVisible()) await locator.click().',
    'consoleMessages pageErrors clearConsoleMessages clearPageErrors': 'Use await consoleLogs({ level, clear }).',
    requests: 'Use await networkLog().',
    'pause pickLocator cancelPickLocator hideHighlight': 'Use snapshotText() to look at the page, or requestHelp(prompt) to involve the user.',
    'video .screencast': 'Pass --video FILE to run.',
    ariaSnapshotJSON: snapshots,
    getByRef: "Use a ref from snapshotText(), as in page.locator('@5').",
    'workers requestGC .coverage .webmcp': "Use cdp(method, params); help('methods') lists what it may send.",
    '.accessibility': 'Use page.ariaSnapshot() or snapshotText().',
    '.localStorage .sessionStorage': 'Use page.evaluate(() => localStorage.getItem(key)).',
    // These are Puppeteer's.
    setViewport: 'Use page.setViewportSize({ width, height }).',
    select: 'Use page.selectOption(selector, value).',
    waitForNetworkIdle: "Use page.waitForLoadState('networkidle').",
    '$x waitForXPath': "Use page.locator('xpath=…').",
  },
  frame: {
    evaluateHandle: handles,
    frameElement: "Use page.locator('iframe').",
    'goto waitForNavigation': 'Act in the frame, and then use frame.waitForURL(url).',
  },
  locator: {
    'evaluateHandle getProperty getProperties jsonValue': handles,
    ariaSnapshotJSON: snapshots,
    waitForElementState: 'Use locator.waitFor({ state }), or expect(locator).toBeEnabled().',
    'highlight hideHighlight': 'Use captureScreenshot({ annotate: true }).',
    normalize: 'Use locator.toString().',
    drop: 'Use uploadFile(locator, paths) for files, or locator.dragTo(target).',
  },
  download: {
    createReadStream: 'Use await readFile(await download.path()).',
    'cancel delete': "The file is already saved in the space's own folder. Remove this call.",
  },
  jsHandle: {
    'asElement click evaluate getProperty innerText textContent': 'It has only jsonValue(). For an element, use page.waitForSelector(selector).',
  },
  context: {
    ...shared,
    close: 'The space stays open for the next run. Remove this call, or end it with completeTaskSpace(name, { keep: false }).',
    'cookies storageState setStorageState': 'Scripts never get cookie values. Use saveState(name), and useOrCreateTaskSpace(space, { state: name }).',
    clearCookies: 'Use await newTaskSpace(name), which starts without cookies.',
    addInitScript: 'Use page.addInitScript().',
    newCDPSession: 'Use cdp(method, params).',
    setHTTPCredentials: 'Use await setHeaders(origin, {}, { user, password }).',
    'backgroundPages serviceWorkers': 'Only tabs are listed: use context.pages().',
    browser: 'There is no browser object. newTaskSpace(name) is a new context.',
    '.tracing': 'Pass --trace FILE.html to run.',
  },
  'expect(locator)': { ...pictures, toHaveAccessibleErrorMessage: "Use toHaveAttribute('aria-invalid', 'true'), and toHaveText on the message." },
  'expect(page)': pictures,
};

/**
 * Defines the members that throw.
 * @template {object} T
 * @param {T} target
 * @param {keyof typeof missing} owner
 */
exports.refuseMissing = (target, owner) => {
  for (const [names, hint] of Object.entries(missing[owner])) {
    for (const entry of names.split(' ')) {
      const name = entry.replace('.', '');
      const refuse = () => {
        throw host.failure('bad_argument', `${owner}.${name} isn't supported`, hint);
      };
      // expect copies a value's matchers, so they have to be enumerable.
      const member = entry === name ? { value: Object.assign(refuse, { unsupported: true }), enumerable: owner.startsWith('expect') } : { get: refuse };
      Object.defineProperty(target, name, { ...member, configurable: true });
    }
  }
  return target;
};
