// Turns a tab's CDP events, as drainEvents returns them, into a Page's events.

const host = require('../host');
const { listen, nameTimeout } = require('./calls');
const { lastPopupOf, openedByScript, watchNewPages } = require('./context');
const { Emitter } = require('./emitter');
const { nextDownload, upload } = require('./files');
const { Network } = require('./network');

/** @import { Page } from './page' */

const names = 'close console dialog domcontentloaded download filechooser framenavigated load pageerror popup request requestfailed requestfinished response';

/**
 * @param {any} object A CDP RemoteObject.
 * @returns {string}
 */
function previewOf({ type, subtype, value, description, preview }) {
  if (!preview || (subtype && subtype !== 'array')) return value === undefined ? (description ?? type) : `${value}`;
  const items = preview.properties.map((/** @type {any} */ item) => (subtype ? item.value : `${item.name}: ${item.value}`)).join(', ');
  return subtype ? `[${items}]` : `{${items}}`;
}

/**
 * Returns a console argument's value. The event has only the first level of an object, and shortens long texts.
 * @param {any} object A CDP RemoteObject.
 */
function argumentValue(object) {
  const { type, subtype, preview } = object;
  if ('value' in object || type === 'undefined') return object.value;
  if (type === 'number') return Number(object.unserializableValue);
  /** @type {{name: string, type: string, subtype?: string, value: string}[]} */
  const fields = preview?.properties ?? [];
  const isPlain = (/** @type {typeof fields[0]} */ field) => field.subtype === 'null' || /^(number|boolean|string)$/.test(field.type) && !field.value.includes('…');
  if (!preview || preview.overflow || (subtype && subtype !== 'array') || !fields.every(isPlain)) {
    throw host.failure('bad_argument', `the event has only a preview of ${previewOf(object)}`, 'Use await consoleLogs(), which has nested values.');
  }
  const read = (/** @type {typeof fields[0]} */ field) => (field.type === 'string' ? field.value : field.type === 'number' ? Number(field.value) : JSON.parse(field.value));
  return Object.assign(subtype ? [] : {}, Object.fromEntries(fields.map((field) => [field.name, read(field)])));
}

/** @type {Record<string, (events: PageEvents, params: any) => void>} */
const handlers = {
  'Page.loadEventFired': (events) => events.emit('load', events.page),
  'Page.domContentEventFired': (events) => events.emit('domcontentloaded', events.page),
  'Page.frameNavigated': (events, { frame }) => events.frameNavigated(frame.id),
  'Page.navigatedWithinDocument': (events, { frameId }) => events.frameNavigated(frameId),
  'Page.javascriptDialogOpening': (events, params) => events.dialogOpened(params),
  'Page.downloadWillBegin'(events, { url }) { events.downloadUrl = url; },

  'Page.fileChooserOpened'(events, { mode }) {
    const { page } = events;
    const opener = page._tab.lastClicked;
    events.emit('filechooser', {
      page: () => page,
      isMultiple: () => mode === 'selectMultiple',
      setFiles: async (/** @type {unknown} */ files, /** @type {any} */ options) => upload(page._tab, opener, files, options),
    });
  },

  'Runtime.consoleAPICalled'(events, { type, args, stackTrace }) {
    const text = args.map(previewOf).join(' ');
    const { url = '', lineNumber = 0, columnNumber = 0 } = stackTrace?.callFrames[0] ?? {};
    events.logged(type, text, { url, lineNumber, columnNumber }, args);
  },

  'Log.entryAdded'(events, { entry: { level, text, url = '', lineNumber = 0 } }) {
    events.logged(level, text, { url, lineNumber, columnNumber: 0 }, []);
  },

  'Runtime.exceptionThrown'(events, { exceptionDetails: { exception, text } }) {
    const stack = exception ? previewOf(exception) : text;
    const [, name = 'Error', message = stack] = /^(\w*(?:Error|Exception)): ([^]*?)(?:\n {4}at |$)/.exec(stack) ?? [];
    events.emit('pageerror', Object.assign(new Error(message), { name, stack }));
  },
};

class PageEvents extends Emitter {
  /** @param {Page} page */
  constructor(page) {
    super(names, () => this.readEvents());
    this.page = page;
    this.network = new Network(this);
    this.downloadUrl = '';
    /** @type {unknown[]} What the listeners for dialogs are still doing. */
    this.answers = [];
    this.dialogWasHeard = false;
    /** @type {(() => Page[]) | undefined} */
    this.newPages = undefined;
  }

  readEvents() {
    const events = listen('drainEvents', { tab: this.page._tab.id });
    for (const { method, params } of events ?? []) {
      if (method.startsWith('Network.')) this.network.handle(method, params);
      else handlers[method]?.(this, params);
    }
    if (!events && this.page._tab.id) {
      this.emit('close', this.page);
      this.remove();
    }
    for (const opened of this.newPages?.() ?? []) {
      if (opened === this.page || openedByScript.has(opened)) continue;
      opened._tab.opener ??= this.page._tab;
      if (opened._tab.opener === this.page._tab) this.emit('popup', opened);
    }
  }

  /** @param {string} event @param {Function} listener @param {boolean} once */
  add(event, listener, once) {
    if (event === 'popup') this.newPages ??= watchNewPages();
    super.add(event, listener, once);
  }

  /** Emits the events so far, and waits until the listeners have answered any dialog. It reports whether one did. */
  async deliver() {
    if (this.listeners.length > 0) this.collect();
    const answered = this.answers.length > 0;
    while (this.answers.length > 0) {
      await this.answers.shift();
      this.collect();
    }
    return answered;
  }

  /** Reports whether a listener got the latest dialog. */
  heardDialog() {
    const heard = this.dialogWasHeard;
    this.dialogWasHeard = false;
    return heard;
  }

  /** @param {{type: string, message: string, defaultPrompt?: string}} params */
  dialogOpened({ type, message, defaultPrompt = '' }) {
    const { page } = this;
    /** @type {(options: object) => Promise<void>} */
    const answer = (options) => {
      // Other dialogs have been accepted already.
      const done = /^(confirm|prompt)$/.test(type) ? host.call('handleDialog', [{ ...options, tab: page._tab.id }]) : Promise.resolve();
      this.answers.push(done);
      return done.then(() => undefined);
    };
    this.dialogWasHeard = this.listensFor('dialog');
    const results = this.emit('dialog', {
      page: () => page,
      type: () => type,
      message: () => message,
      defaultValue: () => defaultPrompt,
      accept: (/** @type {string} */ text) => answer({ accept: true, text: type === 'prompt' ? text : undefined }),
      dismiss: () => answer({ accept: false }),
      [host.show]: () => ({ type, message }),
    });
    this.answers.push(...results.filter((result) => result instanceof Promise));
  }

  /** @param {string} id */
  frameNavigated(id) {
    const listed = this.listensFor('framenavigated') && this.page._listFrames().find((frame) => frame.id === id);
    if (listed) this.emit('framenavigated', this.page._frameOf(listed));
  }

  /** @param {string} type @param {string} text @param {object} location @param {any[]} args */
  logged(type, text, location, args) {
    this.emit('console', {
      page: () => this.page,
      type: () => type,
      text: () => text,
      location: () => location,
      args: () => args.map((arg) => ({ jsonValue: async () => argumentValue(arg) })),
      toString: () => text,
      [host.show]: () => ({ type, text }),
    });
  }

  /** @param {number} ms */
  async nextDownload(ms) {
    const download = await nextDownload(this.page, ms, () => url).catch((error) => Promise.reject(nameTimeout(error)));
    this.collect();
    const url = this.downloadUrl;
    this.emit('download', download);
    return download;
  }

  async downloadStarted() {
    if (this.listensFor('download') && !this.awaitsDownload) await this.nextDownload(this.page._tab.timeout({}));
  }

  /**
   * Returns a function that lists the events of the action that has just ended. It lists none once another has begun.
   * @param {string} event
   * @returns {() => unknown[]}
   */
  missed(event) {
    const tab = this.page._tab;
    const action = tab.lastAction;
    const began = Date.now();
    return () => {
      if (!action?.result || action !== tab.lastAction) return [];
      if (event === 'popup') return lastPopupOf(tab);
      if (event === 'framenavigated') return action.result.url ? [this.page] : [];
      const caused = [...this.network.requests.values()].filter(({ time }) => time >= action.time);
      // A newer request that has no response yet may be the one that the script means.
      if (caused.some(({ time, ended }) => time > began && !ended)) return [];
      return event === 'request' ? caused : caused.flatMap(({ answer }) => (event === 'response' && answer) || []);
    };
  }

  /** @param {string} event @param {((value: any) => unknown) | undefined} predicate @param {number} ms */
  async waitFor(event, predicate, ms) {
    if (event !== 'download') return super.waitFor(event, predicate, ms, this.missed(event));
    // The browser lets a download that no action started finish only while waitForDownload is waiting.
    this.awaitsDownload = true;
    try {
      for (;;) {
        const download = await this.nextDownload(ms);
        if (!predicate || await predicate(download)) return download;
      }
    } finally {
      this.awaitsDownload = false;
    }
  }
}

exports.PageEvents = PageEvents;
