// The globals page and context. The context is the space, and each of its tabs has one Page.

const host = require('../host');
const { checkOptions, checkTimeout, listen } = require('./calls');
const { Page } = require('./page');
const { Tab } = require('./tab');

/** @import { Options } from './calls' */
/** @import { Emitter } from './emitter' */
/** @typedef {{targetId: string, url: string, active: boolean}} ListedTab */

const page = new Page(new Tab(undefined));
const pages = [page];

/** @type {(tab: Tab) => Page} */
const pageOf = (tab) => pages.find((each) => each._tab === tab) ?? page;

/** @returns {ListedTab[]} */
const listTabs = () => host.callNow('listTabs', []);

/** @param {{targetId: string, active?: boolean}} listed */
function pageFor({ targetId, active }) {
  if (active && !page._tab.id) return page;
  const known = pages.find((each) => each._tab.id === targetId);
  return known ?? pages[pages.push(new Page(new Tab(targetId))) - 1];
}

/** Ties the global page to its tab, before another tab becomes the current one. */
function keepMainPage() {
  page._tab.id ??= page._tab.readNow('currentTab')?.targetId;
}

/**
 * Returns a function that lists the pages that have opened since it was last called. A popup is blank until its first
 * page arrives, so a blank one is listed only after a moment.
 */
function watchNewPages() {
  const blankTimeout = 1000;
  const known = new Set(listTabs().map(({ targetId }) => targetId));
  /** @type {Map<string, number>} */
  const firstSeen = new Map();
  return () => (listen('listTabs') ?? []).filter(({ targetId, url }) => {
    if (!firstSeen.has(targetId)) firstSeen.set(targetId, host.now());
    const isReady = (url && url !== 'about:blank') || host.now() - (firstSeen.get(targetId) ?? 0) > blankTimeout;
    return isReady && !known.has(targetId) && known.add(targetId);
  }).map(pageFor);
}

/**
 * @param {Tab} tab
 * @returns {Page[]} the page that its last action opened, if any
 */
const lastPopupOf = (tab) => (tab.lastAction?.result?.popup ? [pageFor(tab.lastAction.result.popup)] : []);

/** @type {WeakSet<Page>} The pages that newPage opened, which are no popups. */
const openedByScript = new WeakSet();

class BrowserContext {
  /** @returns {Emitter} */
  get _events() {
    if (!this._emitter) {
      const newPages = watchNewPages();
      this._emitter = new (require('./emitter').Emitter)('page', () => newPages().forEach((opened) => this._emitter?.emit('page', opened)));
    }
    return this._emitter;
  }

  [host.show]() { return { pages: this.pages() }; }
  pages() { return listTabs().map(pageFor); }

  /** The new page becomes the current tab, so that helpers and later runs use it. */
  async newPage() {
    keepMainPage();
    const opened = pageFor({ targetId: await host.call('openBlankTab', []), active: true });
    keepMainPage();
    openedByScript.add(opened);
    return opened;
  }

  /** @param {string} event @param {Function} listener */
  on(event, listener) { return this._events.add(event, listener, false), this; }
  /** @param {string} event @param {Function} listener */
  once(event, listener) { return this._events.add(event, listener, true), this; }
  /** @param {string} event @param {Function} listener */
  off(event, listener) { return this._events.remove(event, listener), this; }

  /** @param {string} event @param {Options | Function} [given] */
  async waitForEvent(event, given) {
    const { predicate, timeout } = typeof given === 'function' ? { predicate: given, timeout: undefined } : checkOptions(given, 'predicate timeout');
    const missed = () => pages.flatMap((each) => lastPopupOf(each._tab));
    return this._events.waitFor(event, predicate, checkTimeout(timeout ?? Tab.defaults.action), missed);
  }

  /** @param {any} url @param {Function} handler @param {Options} [options] */
  route(url, handler, options) { return require('./route').add(null, url, handler, options); }
  /** @param {any} url @param {Function} [handler] */
  unroute(url, handler) { return require('./route').remove(null, url, handler); }
  /** @param {Options} [options] */
  unrouteAll(options) { return require('./route').removeAll(null, options); }

  /** @param {object[]} cookies */
  async addCookies(cookies) { await host.call('setCookies', [cookies]); }
  /** @param {boolean} offline */
  async setOffline(offline) { await host.call('emulate', [{ offline }]); }
  /** @param {object | null} geolocation */
  async setGeolocation(geolocation) { await host.call('emulate', [{ geolocation: geolocation ?? false }]); }
  /** @param {string[]} permissions @param {Options} [options] */
  async grantPermissions(permissions, options) { await host.call('emulate', [{ ...checkOptions(options, ''), permissions }]); }
  async clearPermissions() { await this.grantPermissions([]); }
  /** @param {number} ms */
  setDefaultTimeout(ms) { Tab.defaults.action = checkTimeout(ms); }
  /** @param {number} ms */
  setDefaultNavigationTimeout(ms) { Tab.defaults.navigation = checkTimeout(ms); }
}

require('./unsupported').refuseMissing(BrowserContext.prototype, 'context');

module.exports = { context: new BrowserContext(), keepMainPage, lastPopupOf, openedByScript, page, pageFor, pageOf, watchNewPages };
