// Page: navigation, emulation and events.

const host = require('../host');
const { ownMatchers } = require('../expect');
const { checkChoice, checkOptions, checkTimeout, timedOut, urlMatches } = require('./calls');
const { callSource, sourceOf } = require('./evaluate');
const { Frame, loadStates } = require('./frame');
const { Keyboard, mouseOf } = require('./input');

/** @import { Options } from './calls' */
/** @import { PageEvents } from './page-events' */
/** @import { Tab } from './tab' */

class Page extends Frame {
  /** @param {Tab} tab */
  constructor(tab) {
    super(tab);
    this.keyboard = new Keyboard(tab);
    this.mouse = mouseOf(tab);
    /** @type {Options} What emulateMedia has set. */
    this._media = {};
    this.touchscreen = { tap: (/** @type {number} */ x, /** @type {number} */ y) => tab.act('tap', [{ x, y }], {}) };
  }

  get [ownMatchers]() { return require('./matchers').pageMatchers; }
  /** @returns {PageEvents} */
  get _events() { return (this._tab.events ??= new (require('./page-events').PageEvents)(this)); }

  context() { return require('./context').context; }
  async opener() { return this._tab.opener && require('./context').pageOf(this._tab.opener); }
  mainFrame() { return this; }
  frames() { return this._listFrames().map((listed) => this._frameOf(listed)); }

  /** @param {string | Options} which */
  frame(which) {
    const { name, url } = typeof which === 'string' ? { name: which, url: undefined } : checkOptions(which, 'name url');
    const found = this._listFrames().find((listed) => (name === undefined ? urlMatches(url, listed.url) : listed.name === name));
    return found ? this._frameOf(found) : null;
  }

  /**
   * @param {string} helper
   * @param {unknown[]} args
   * @param {Options} [given]
   */
  async _navigate(helper, args, given) {
    const { waitUntil = 'load', ...options } = checkOptions(given, 'timeout waitUntil');
    checkChoice('waitUntil', waitUntil, loadStates);
    this._tab.lastAction = undefined;
    const needsLoad = waitUntil === 'load' || waitUntil === 'networkidle';
    const wait = helper === 'gotoAndWait' ? needsLoad : undefined;
    const { loaded, url, status, download } = await this._tab.call(helper, ...args, { ...this._tab.helperOptions(options, 'navigation'), wait });
    if (download) {
      await this._tab.events?.downloadStarted();
      throw Object.assign(host.failure('bad_argument', `Download is starting, so no page was opened: ${download.name}`,
        "Start page.waitForEvent('download') first and catch this error, or use gotoAndWait(url), which returns the download."), { effect: 'committed' });
    }
    if (needsLoad && !loaded) throw timedOut(this._tab.timeout(options, 'navigation'), `${url} to load`, "Pass { waitUntil: 'domcontentloaded' }.");
    if (waitUntil !== 'load') await this.waitForLoadState(waitUntil, options);
    return status && !url.startsWith('data:') ? require('./network').documentResponse(this, url, status) : null;
  }

  /** @param {string} url A path is relative to the current web page. @param {Options} [options] */
  async goto(url, options) {
    const isPath = /^\.{0,2}\//.test(url);
    const from = isPath || `${url}`.includes('#') ? this.url() : '';
    const isFile = isPath && !/^https?:/.test(from);
    const whole = isPath && !isFile ? new (require('../url').URL)(url, from).toString() : url;
    try {
      const response = await this._navigate('gotoAndWait', [whole], options);
      // A change of the fragment alone sends no request.
      return `${whole}`.startsWith(`${from.split('#')[0]}#`) ? null : response;
    } catch (/** @type {any} */ error) {
      if (isFile && ['denied', 'not_found'].includes(error?.code)) {
        error.hint = `There is no baseURL, so this was taken as a file. For a web page, pass the whole URL. ${error.hint ?? ''}`.trim();
      }
      throw error;
    }
  }

  /** @param {Options} [options] */
  reload(options) { return this._navigate('reload', [], options); }
  /** @param {Options} [options] */
  goBack(options) { return this._goThroughHistory('goBack', options); }
  /** @param {Options} [options] */
  goForward(options) { return this._goThroughHistory('goForward', options); }

  /** @param {string} helper @param {Options} [options] */
  async _goThroughHistory(helper, options) {
    try {
      return await this._navigate(helper, [], options);
    } catch (/** @type {any} */ error) {
      if (/history has no such page/.test(error?.message)) return null;
      throw error;
    }
  }

  /** @param {Options} [given] */
  async waitForNavigation(given) {
    const { url, waitUntil, ...options } = checkOptions(given, 'url timeout waitUntil');
    await this._events.waitFor('framenavigated', (frame) => frame === this && urlMatches(url ?? '**', this.url()), this._tab.timeout(options, 'navigation'));
    await this.waitForLoadState(waitUntil, options);
    return this._events.network.lastDocument(this.url())?.answer ?? null;
  }

  /** @param {string} event @param {Function} listener */
  on(event, listener) { return this._events.add(event, listener, false), this; }
  /** @param {string} event @param {Function} listener */
  once(event, listener) { return this._events.add(event, listener, true), this; }
  /** @param {string} event @param {Function} listener */
  off(event, listener) { return this._events.remove(event, listener), this; }
  /** @param {string} event @param {Function} listener */
  addListener(event, listener) { return this.on(event, listener); }
  /** @param {string} event @param {Function} listener */
  removeListener(event, listener) { return this.off(event, listener); }
  /** @param {string} [event] */
  removeAllListeners(event) { return this._events.remove(event), this; }

  /** @param {string} event @param {Options | Function} [given] */
  async waitForEvent(event, given) {
    const { predicate, ...options } = typeof given === 'function' ? { predicate: given } : checkOptions(given, 'predicate timeout');
    return this._events.waitFor(event, predicate, this._tab.timeout(options));
  }

  /** @param {string} event @param {any} wanted @param {Options} [options] */
  async _waitForTraffic(event, wanted, options) {
    const predicate = typeof wanted === 'function' ? wanted : (/** @type {any} */ message) => urlMatches(wanted, message.url());
    return this._events.waitFor(event, predicate, this._tab.timeout(checkOptions(options, 'timeout')));
  }

  /** @param {string | RegExp | Function} wanted @param {Options} [options] */
  waitForRequest(wanted, options) { return this._waitForTraffic('request', wanted, options); }
  /** @param {string | RegExp | Function} wanted @param {Options} [options] */
  waitForResponse(wanted, options) { return this._waitForTraffic('response', wanted, options); }

  /** @param {any} url @param {Function} handler @param {Options} [options] */
  route(url, handler, options) { return require('./route').add(this, url, handler, options); }
  /** @param {any} url @param {Function} [handler] */
  unroute(url, handler) { return require('./route').remove(this, url, handler); }
  /** @param {Options} [options] */
  unrouteAll(options) { return require('./route').removeAll(this, options); }

  /** @param {{width: number, height: number}} size */
  async setViewportSize(size) { await this._tab.call('emulate', { ...checkOptions(size, 'width height'), tab: this._tab.id }); }

  viewportSize() {
    const info = this._tab.readNow('pageInfo');
    return info?.w ? { width: info.w, height: info.h } : null;
  }

  /** @param {Options} [given] */
  async emulateMedia(given) {
    const { media, ...options } = checkOptions(given, 'colorScheme reducedMotion media');
    if (options.colorScheme === null || options.colorScheme === 'no-preference') options.colorScheme = 'light';
    if (options.reducedMotion === null) options.reducedMotion = false;
    if (Object.keys(options).length > 0) await this._tab.call('emulate', { ...options, tab: this._tab.id });
    const all = Object.assign(this._media, options, media !== undefined && { media: media ?? '' });
    if (all.media === undefined) return;
    // The command replaces the features too.
    const features = [{ name: 'prefers-color-scheme', value: all.colorScheme || '' }, { name: 'prefers-reduced-motion', value: all.reducedMotion || '' }];
    await this._tab.call('cdp', 'Emulation.setEmulatedMedia', { media: all.media, features }, { tab: this._tab.id });
  }

  /** @param {string | Function | Options} script @param {unknown} [arg] */
  async addInitScript(script, arg) {
    const { path, content } = typeof script === 'object' ? checkOptions(script, 'path content') : { path: '', content: script };
    const source = typeof content === 'function' ? callSource(content, await sourceOf(arg)) : (content ?? await host.call('readFile', [path]));
    await this._tab.call('cdp', 'Page.addScriptToEvaluateOnNewDocument', { source }, { tab: this._tab.id });
  }

  /** @param {Options} [given] */
  async screenshot(given) {
    const options = checkOptions(given, 'path fullPage clip type scale timeout');
    let { clip } = options;
    if (clip && !options.fullPage) {
      const { sx, sy } = await this._tab.call('pageInfo', { tab: this._tab.id });
      clip = { ...clip, x: clip.x + sx, y: clip.y + sy };
    }
    return require('./files').screenshot(this._tab, options, clip ? { clip } : { full: options.fullPage });
  }

  /** @param {Options} [given] */
  async pdf(given) {
    const { path, printBackground = true, ...options } = checkOptions(given, 'path format landscape printBackground');
    checkChoice('printBackground', printBackground, [true]);
    return require('./files').readBytes(await this._tab.call('savePdf', path, { ...options, tab: this._tab.id }));
  }

  /** @param {Options} [options] */
  ariaSnapshot(options) { return this.locator('body').ariaSnapshot(options); }

  /** @param {number} ms */
  setDefaultTimeout(ms) { this._tab.timeouts.action = checkTimeout(ms); }
  /** @param {number} ms */
  setDefaultNavigationTimeout(ms) { this._tab.timeouts.navigation = checkTimeout(ms); }

  async bringToFront() {
    if (!this._tab.id) return;
    require('./context').keepMainPage();
    await host.call('switchTab', [this._tab.id]);
  }

  isClosed() { return this._tab.readNow('currentTab') === null; }

  /** @param {Options} [options] */
  async close(options) {
    checkOptions(options, '');
    const open = this._tab.readNow('currentTab');
    if (!open) return;
    this._tab.lastUrl = open.url;
    if (!this._tab.id) require('./context').keepMainPage();
    await this._tab.call('closeTab', this._tab.id);
  }
}

require('./unsupported').refuseMissing(Page.prototype, 'page');

exports.Page = Page;
