// Listeners for events that the worker has to ask for.

const host = require('../host');
const { checkChoice, poll, timedOut } = require('./calls');

/** How often events are collected while the script listens, in milliseconds. They are also collected after each call. */
const interval = 25;

/** How long a wait allows for a new action or a new event, before it takes an event of the last action. In milliseconds. */
const missedEventDelay = 500;

class Emitter {
  /**
   * @param {string} events Their names, separated by spaces.
   * @param {() => void} collect Emits the events that have happened since it was last called.
   */
  constructor(events, collect) {
    this.events = events.split(' ');
    this.collect = collect;
    /** @type {{event: string, listener: Function, once: boolean}[]} */
    this.listeners = [];
    this.timerCount = 0;
  }

  /** @param {string} event */
  listensFor(event) { return this.listeners.some((entry) => entry.event === event); }

  /** @param {string} event @param {Function} listener @param {boolean} once */
  add(event, listener, once) {
    checkChoice('the event', event, this.events);
    if (typeof listener !== 'function') throw host.failure('bad_argument', 'a listener must be a function', '');
    // What has already happened is not for this listener.
    this.collect();
    this.listeners.push({ event, listener, once });
    const timer = ++this.timerCount;
    const tick = () => {
      if (timer !== this.timerCount || this.listeners.length === 0) return;
      this.collect();
      host.setTimeout(tick, interval).unref();
    };
    host.setTimeout(tick, interval).unref();
  }

  /** @param {string} [event] @param {Function} [listener] */
  remove(event, listener) {
    this.listeners = this.listeners.filter((entry) => entry.event !== (event ?? entry.event) || entry.listener !== (listener ?? entry.listener));
  }

  /**
   * @param {string} event
   * @param {unknown} value
   * @returns {unknown[]} what the listeners returned
   */
  emit(event, value) {
    const called = this.listeners.filter((entry) => entry.event === event);
    this.listeners = this.listeners.filter((entry) => !entry.once || entry.event !== event);
    return called.map(({ listener }) => listener(value));
  }

  /**
   * @param {string} event
   * @param {((value: any) => unknown) | undefined} predicate
   * @param {number} ms
   * @param {() => unknown[]} [missed] Returns the events that the script's last action has caused.
   */
  async waitFor(event, predicate, ms, missed) {
    /** @type {unknown[]} */
    const queue = [];
    const listener = (/** @type {unknown} */ value) => void queue.push(value);
    this.add(event, listener, false);
    // An action here returns later than Playwright's, so a wait that follows it may start after its event.
    const early = missed?.() ?? [];
    const giveUp = host.now() + Math.min(missedEventDelay, ms / 2);
    try {
      const found = await poll(ms, async () => {
        if (early.length > 0 && host.now() > giveUp) {
          const still = missed?.() ?? [];
          queue.push(...early.splice(0).filter((value) => still.includes(value)));
        }
        while (queue.length > 0 && predicate && !(await predicate(queue[0]))) queue.shift();
        return queue.length > 0;
      }, [5]);
      if (!found) throw timedOut(ms, `the event ${event}`, 'Start to wait before the action that causes it, and await the promise afterwards.');
      return queue[0];
    } finally {
      this.remove(event, listener);
    }
  }
}

exports.Emitter = Emitter;
