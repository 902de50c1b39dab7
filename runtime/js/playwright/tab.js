// The helper calls behind one Page.

const host = require('../host');
const { checkTimeout, nameTimeout } = require('./calls');

/** @import { Options } from './calls' */
/** @import { PageEvents } from './page-events' */

/** How many seconds an action waits for its requests while the script has a route, which may hold them back on purpose. */
const routedSettle = 0.1;

class Tab {
  /** @param {string | undefined} id Without one, this is whichever tab is current. */
  constructor(id) {
    this.id = id;
    /** @type {{action?: number, navigation?: number}} */
    this.timeouts = {};
    /** @type {PageEvents | undefined} It is set once the script listens for something. */
    this.events = undefined;
    /** @type {Set<string>} The modifiers that keyboard.down holds. */
    this.modifiers = new Set();
    /** @type {unknown} What was clicked last, which a file chooser needs. */
    this.lastClicked = undefined;
    /** @type {{time: number, result?: any} | undefined} The latest input since the script last navigated. It has a result once it has ended. */
    this.lastAction = undefined;
    /** @type {Tab | null} */
    this.opener = null;
    /** @type {Map<string, import('./frame').Frame>} Each inner frame has one object, so that scripts can compare them. */
    this.frames = new Map();
    /** The URL that was seen last, which a closed page still reports. */
    this.lastUrl = 'about:blank';
  }

  /**
   * @param {Options} options
   * @param {'action' | 'navigation'} kind
   * @returns {number} milliseconds
   */
  timeout(options, kind = 'action') {
    return checkTimeout(options.timeout ?? this.timeouts[kind] ?? this.timeouts.action ?? Tab.defaults[kind] ?? Tab.defaults.action);
  }

  /**
   * Returns a helper's options for this tab and Playwright's timeout.
   * @param {Options} options
   * @param {'action' | 'navigation'} [kind]
   */
  helperOptions(options, kind) {
    return { tab: this.id, timeout: this.timeout(options, kind) / 1000 };
  }

  /**
   * Calls a helper, and then delivers the events that have arrived.
   * @param {string} helper
   * @param {...unknown} args
   * @returns {Promise<any>}
   */
  async call(helper, ...args) {
    // A helper that waits may give up one poll before its timeout.
    const halfway = host.now() + 500 * (/** @type {Options | undefined} */ (args.at(-1))?.timeout ?? 0);
    for (;;) {
      try {
        const result = await host.call(helper, args);
        await this.events?.deliver();
        return result;
      } catch (/** @type {any} */ error) {
        if (error?.code === 'dialog_open' && error.effect !== 'none' && /^js(On)?$/.test(helper)) {
          error.hint = 'The code has started, but its result is lost. Open the dialog with locator.click(), or inside setTimeout(() => …) in the page. '
            + 'Unless a listener answers it, call handleDialog({ accept }).';
        }
        const mayRepeat = error?.code === 'dialog_open' && error.effect === 'none';
        if (!mayRepeat || !(await this.events?.deliver())) throw nameTimeout(error, host.now() >= halfway);
      }
    }
  }

  /**
   * Calls a helper that sends input. A dialog that nothing listens for is dismissed.
   * @param {string} helper
   * @param {unknown[]} args
   * @param {Options} options Playwright's.
   * @param {Options} more The helper's.
   */
  async act(helper, args, options, more = {}) {
    /** @type {Tab['lastAction']} */
    const action = this.lastAction = { time: Date.now() };
    const settle = options.noWaitAfter ? 0 : Tab.hasRoutes ? routedSettle : undefined;
    const result = action.result = await this.call(helper, ...args, { ...this.helperOptions(options), settle, ...more });
    if (result.popup) require('./context').pageFor(result.popup)._tab.opener = this;
    for (let { dialog } = result; /^(confirm|prompt)$/.test(dialog?.type) && !this.events?.heardDialog();) {
      ({ dialog } = await host.call('handleDialog', [{ accept: false, tab: this.id }]));
      await host.call('noteDismissedDialog', []);
    }
    if (result.download) await this.events?.downloadStarted();
    return result;
  }

  /**
   * Calls a helper that only reads, without waiting for anything else. It returns null if the tab doesn't exist.
   * @param {string} helper
   */
  readNow(helper) {
    try {
      return host.callNow(helper, [{ tab: this.id }]);
    } catch (/** @type {any} */ error) {
      if (error?.code === 'not_found') return null;
      throw error;
    }
  }
}

/** @type {{action: number, navigation?: number}} The context's timeouts. */
Tab.defaults = { action: 30_000 };
Tab.hasRoutes = false;

exports.Tab = Tab;
