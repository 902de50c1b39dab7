// What a Page and its frames have in common: evaluation, waits, and the methods that take a selector.

const host = require('../host');
const { checkChoice, checkOptions, poll, sleep, timedOut, urlMatches } = require('./calls');
const { callSource, checkOneArgument, evaluate, sourceOf } = require('./evaluate');
const { Finder } = require('./selectors');

/** @import { Options } from './calls' */
/** @import { Tab } from './tab' */
/** @typedef {{id: string, url: string, name: string, parent?: string}} ListedFrame */

const loadStates = ['load', 'domcontentloaded', 'networkidle', 'commit'];

class Frame extends Finder {
  /**
   * @param {Tab} tab
   * @param {ListedFrame} [listed] It is left out for the main frame.
   */
  constructor(tab, listed) {
    super(tab, listed ? [{ kind: 'document', value: listed.id }] : [], '');
    this._listed = listed;
  }

  [host.show]() { return { url: this.url() }; }

  /** @returns {ListedFrame[]} */
  _listFrames() { return this._tab.readNow('listFrames') ?? []; }

  /** @param {ListedFrame} listed @returns {Frame} */
  _frameOf(listed) {
    if (!listed.parent) return this.page();
    const frame = this._tab.frames.get(listed.id) ?? new Frame(this._tab, listed);
    this._tab.frames.set(listed.id, frame);
    return Object.assign(frame, { _listed: listed });
  }

  /** @returns {string} */
  url() {
    if (!this._listed) return (this._tab.lastUrl = this._tab.readNow('currentTab')?.url ?? this._tab.lastUrl);
    return (this._listFrames().find(({ id }) => id === this._listed?.id) ?? this._listed).url;
  }

  isDetached() { return Boolean(this._listed) && !this._listFrames().some(({ id }) => id === this._listed?.id); }
  name() { return this._listed?.name ?? ''; }
  /** @returns {import('./page').Page} */
  page() { return require('./context').pageOf(this._tab); }
  parentFrame() { return this._listFrames().filter(({ id }) => id === this._listed?.parent).map((listed) => this._frameOf(listed))[0] ?? null; }

  childFrames() {
    const all = this._listFrames();
    return all.filter(({ parent }) => parent === (this._listed ?? all[0]).id).map((listed) => this._frameOf(listed));
  }

  /** @returns {Promise<string>} */
  title() { return this.locator(':root')._readOne('title'); }
  /** @returns {Promise<string>} */
  content() { return this.locator(':root')._readOne('content'); }

  /** @param {string | Function} code @param {unknown} [arg] @param {...unknown} extra */
  async evaluate(code, arg, ...extra) {
    checkOneArgument(extra);
    return evaluate(this._tab, this._listed?.id, code, arg);
  }

  /** @param {string} selector */
  async $(selector) { return (await this.locator(selector).first().elementHandles())[0] ?? null; }
  /** @param {string} selector */
  $$(selector) { return this.locator(selector).elementHandles(); }

  /** @this {Finder} @param {string} selector @param {string | Function} code @param {unknown} [arg] @param {...unknown} extra */
  async $eval(selector, code, arg, ...extra) {
    checkOneArgument(extra);
    const [handle] = await this.locator(selector).first().elementHandles();
    if (!handle) throw host.failure('not_found', `nothing matches ${selector}`, '$eval does not wait. Use page.locator(selector).evaluate(fn), which does.');
    return handle.evaluate(code, arg);
  }

  /** @param {string} selector @param {string | Function} code @param {unknown} [arg] @param {...unknown} extra */
  $$eval(selector, code, arg, ...extra) { return this.locator(selector).evaluateAll(code, arg, ...extra); }

  /** @this {Finder} @param {string} selector @param {Options} [given] */
  async waitForSelector(selector, given) {
    const { strict, ...options } = checkOptions(given, 'state strict timeout');
    await this._match(selector, strict).waitFor(options);
    return ['hidden', 'detached'].includes(options.state) ? null : this._match(selector).elementHandle({ timeout: options.timeout });
  }

  /** @param {string} source @param {string} target @param {Options} [given] */
  dragAndDrop(source, target, { strict, ...options } = {}) { return this._match(source, strict).dragTo(this._match(target, strict), options); }

  /** @param {string} state @param {Options} [given] */
  async waitForLoadState(state = 'load', given = {}) {
    checkChoice('the state', state, loadStates);
    const options = this._tab.helperOptions(checkOptions(given, 'timeout'), 'navigation');
    if (state === 'commit') return;
    let reached;
    if (this._listed) {
      const isReady = state === 'domcontentloaded' ? /interactive|complete/ : /complete/;
      reached = await poll(options.timeout * 1000, async () => isReady.test(await this.locator(':root')._readOne('readyState')));
    } else {
      // waitForUrl also waits until the page is parsed.
      reached = await (state === 'domcontentloaded' ? this._tab.call('waitForUrl', '*', options) : this._tab.call('waitForLoad', options));
    }
    if (reached && state === 'networkidle') reached = await this._tab.call('waitForNetworkIdle', options);
    if (!reached) throw timedOut(options.timeout * 1000, state);
  }

  /** @param {string | RegExp | ((url: any) => boolean)} url @param {Options} [given] */
  async waitForURL(url, given) {
    const { waitUntil, ...options } = checkOptions(given, 'timeout waitUntil');
    const ms = this._tab.timeout(options, 'navigation');
    if (!(await poll(ms, () => urlMatches(url, this.url())))) {
      throw timedOut(ms, `the URL ${host.display(url)}`, `The page is at ${this.url()}. A string must match all of it, as in '**/done'.`);
    }
    await this.waitForLoadState(waitUntil, options);
  }

  /** @param {number} ms */
  async waitForTimeout(ms) {
    await sleep(ms);
    // In the REPL, the timer that collects events has ended with the line that added the listener.
    if (this._tab.events?.listeners.length) this._tab.events.collect();
  }

  /** @param {string | Function} code @param {unknown} [arg] @param {Options} [given] */
  async waitForFunction(code, arg, given) {
    const { polling, ...options } = checkOptions(given, 'polling timeout');
    const ms = this._tab.timeout(options);
    // A node is truthy, but may have no JSON.
    const source = `((v, pack) => (v instanceof Promise ? v.then(pack) : pack(v)))(${callSource(code, await sourceOf(arg))}, (v) => (v ? [v] : null))`;
    /** @type {unknown[] | null} */
    let packed = null;
    const test = async () => (packed = await this.evaluate(source).catch((error) => {
      if (!/the page was replaced/.test(error?.message)) throw error;
    }));
    if (!(await poll(ms, test, typeof polling === 'number' ? [polling] : undefined))) throw timedOut(ms, 'the function to return a truthy value');
    return require('./unsupported').refuseMissing({ jsonValue: async () => packed?.[0], dispose: () => Promise.resolve() }, 'jsHandle');
  }

  /** @param {string} html @param {Options} [options] */
  async setContent(html, options) {
    const { waitUntil, timeout } = checkOptions(options, 'timeout waitUntil');
    await this.evaluate('html => { document.open(); document.write(html); document.close(); }', html);
    const ready = { commit: 'true', domcontentloaded: "document.readyState !== 'loading'" }[/** @type {string} */ (waitUntil)];
    await this.waitForFunction(ready ?? "document.readyState === 'complete'", undefined, { timeout });
    if (waitUntil === 'networkidle') await this.page().waitForLoadState(waitUntil, { timeout });
  }

  /** @param {Options} options */
  async addScriptTag(options) { await this._addTag('script', checkOptions(options, 'url path content type')); }
  /** @param {Options} options */
  async addStyleTag(options) { await this._addTag(options?.url ? 'link' : 'style', checkOptions(options, 'url path content')); }

  /** @param {string} tag @param {Options} options */
  async _addTag(tag, { url, path, content, type }) {
    const source = tag === 'link' ? { rel: 'stylesheet', href: url } : { src: url };
    const fields = { ...(url ? source : { textContent: path ? await host.call('readFile', [path]) : content }), ...(type && { type }) };
    await this.evaluate(`([tag, fields, loads]) => new Promise((onload, fail) => {
      const onerror = () => fail(new Error('it did not load'));
      document.head.append(Object.assign(document.createElement(tag), fields, { onload: () => onload(), onerror }));
      if (!loads) onload();
    })`, [tag, fields, Boolean(url)]);
  }
}

// page.fill(selector, text, options) is page.locator(selector).first().fill(text, options), and so on. The index is how
// many arguments come between the selector and the options.
[
  'check click dblclick focus hover innerHTML innerText inputValue isChecked isDisabled isEditable isEnabled isHidden isVisible tap textContent uncheck',
  'fill getAttribute press selectOption setChecked setInputFiles type',
  'dispatchEvent',
].forEach((names, count) => {
  for (const name of names.split(' ')) {
    /** @this {Frame} @param {string} selector @param {...any} args */
    const value = function (selector, ...args) {
      const { strict, ...options } = args[count] ?? {};
      return /** @type {any} */ (this._match(selector, strict))[name](...Array.from({ length: count }, (_, i) => args[i]), options);
    };
    Object.defineProperty(Frame.prototype, name, { value, writable: true, configurable: true });
  }
});

require('./unsupported').refuseMissing(Frame.prototype, 'frame');

exports.Frame = Frame;
exports.loadStates = loadStates;
