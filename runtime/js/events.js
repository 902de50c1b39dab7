const host = require('./host');
const { tag } = require('./common');

/** @type {Record<string, number>} */
const legacyCodes = {
  InvalidCharacterError: 5, NotSupportedError: 9, TypeMismatchError: 17, AbortError: 20,
  QuotaExceededError: 22, TimeoutError: 23, DataCloneError: 25,
};

class DOMException extends Error {
  constructor(message = '', name = 'Error') {
    super(message);
    Object.defineProperty(this, 'name', { value: name, writable: true, configurable: true });
  }

  get code() {
    return legacyCodes[this.name] ?? 0;
  }
}

const stopped = Symbol('stopped');

class Event {
  /** @type {EventTarget | null} */
  target = null;
  defaultPrevented = false;
  [stopped] = false;

  /**
   * @param {string} type
   * @param {{cancelable?: boolean}} [options]
   */
  constructor(type, options) {
    this.type = `${type}`;
    this.cancelable = Boolean(options?.cancelable);
  }

  preventDefault() {
    this.defaultPrevented = this.cancelable;
  }

  stopImmediatePropagation() {
    this[stopped] = true;
  }
}

/** @typedef {((event: Event) => void) | {handleEvent(event: Event): void}} Listener */

class EventTarget {
  /** @type {{type: string, listener: Listener, once: boolean}[]} */
  #entries = [];

  /**
   * @param {string} type
   * @param {Listener} listener
   * @param {{once?: boolean, signal?: AbortSignal}} [options]
   */
  addEventListener(type, listener, options) {
    if (!listener || options?.signal?.aborted) return;
    if (this.#entries.some((entry) => entry.type === type && entry.listener === listener)) return;
    this.#entries.push({ type, listener, once: Boolean(options?.once) });
    options?.signal?.addEventListener('abort', () => this.removeEventListener(type, listener));
  }

  /**
   * @param {string} type
   * @param {Listener} listener
   */
  removeEventListener(type, listener) {
    this.#entries = this.#entries.filter((entry) => entry.type !== type || entry.listener !== listener);
  }

  /** @param {Event} event */
  dispatchEvent(event) {
    event.target = this;
    for (const entry of this.#entries.filter(({ type }) => type === event.type)) {
      if (event[stopped] || !this.#entries.includes(entry)) continue;
      const { listener } = entry;
      if (entry.once) this.removeEventListener(entry.type, listener);
      try {
        if (typeof listener === 'function') listener.call(this, event);
        else listener.handleEvent(event);
      } catch (error) {
        Promise.reject(error); // This fails the run without throwing in the dispatcher.
      }
    }
    return !event.defaultPrevented;
  }
}

const abort = Symbol('abort');

class AbortSignal extends EventTarget {
  /** @type {unknown} */
  #reason;
  /** @type {((event: Event) => void) | null} */
  onabort = null;

  constructor() {
    super();
    this.addEventListener('abort', (event) => this.onabort?.(event));
  }

  /** @param {unknown} [reason] */
  static abort(reason) {
    const signal = new AbortSignal();
    signal[abort](reason);
    return signal;
  }

  /** @param {number} ms */
  static timeout(ms) {
    if (typeof ms !== 'number' || !(ms >= 0)) throw new TypeError('AbortSignal.timeout takes milliseconds');
    const signal = new AbortSignal();
    const reason = new DOMException('The operation was aborted due to timeout', 'TimeoutError');
    host.setTimeout(() => signal[abort](reason), ms).unref();
    return signal;
  }

  /** @param {Iterable<AbortSignal>} sources */
  static any(sources) {
    const signal = new AbortSignal();
    for (const source of sources) {
      if (source.aborted) signal[abort](source.reason);
      source.addEventListener('abort', () => signal[abort](source.reason), { signal });
    }
    return signal;
  }

  get aborted() {
    return this.#reason !== undefined;
  }

  get reason() {
    return this.#reason;
  }

  throwIfAborted() {
    if (this.aborted) throw this.#reason;
  }

  /** @param {unknown} reason */
  [abort](reason = new DOMException('This operation was aborted', 'AbortError')) {
    if (this.aborted) return;
    this.#reason = reason;
    this.dispatchEvent(new Event('abort'));
  }

  [host.show]() {
    return { aborted: this.aborted };
  }
}

class AbortController {
  signal = new AbortSignal();

  /** @param {unknown} [reason] */
  abort(reason) {
    this.signal[abort](reason);
  }
}

tag(DOMException, Event, EventTarget, AbortSignal, AbortController);
module.exports = { DOMException, Event, EventTarget, AbortSignal, AbortController };
