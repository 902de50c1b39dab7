const host = require('./host');
const { wellFormed } = require('./common');

/**
 * @template Value
 * @typedef {{list: [string, Value][], changed?: () => void}} State
 */

/**
 * An ordered list of names and values, on which URLSearchParams and FormData are built.
 * @template Value
 */
class Pairs {
  #state;
  #convert;

  /**
   * @param {State<Value>} state The list, and what to call after each change.
   * @param {(value: any, fileName?: string) => Value} convert
   */
  constructor(state, convert) {
    this.#state = state;
    this.#convert = convert;
  }

  /**
   * @param {string} name
   * @param {unknown} value
   * @param {string} [fileName]
   */
  append(name, value, fileName) {
    this.#state.list.push([wellFormed(name), this.#convert(value, fileName)]);
    this.#state.changed?.();
  }

  /**
   * @param {string} name
   * @param {unknown} value
   * @param {string} [fileName]
   */
  set(name, value, fileName) {
    const matches = this.#matcher(name);
    const first = this.#state.list.findIndex(matches);
    this.#state.list = this.#state.list.filter((pair) => !matches(pair));
    this.#state.list.splice(first < 0 ? Infinity : first, 0, [wellFormed(name), this.#convert(value, fileName)]);
    this.#state.changed?.();
  }

  /**
   * @param {string} name
   * @param {string} [value]
   */
  delete(name, value) {
    const matches = this.#matcher(name, value);
    this.#state.list = this.#state.list.filter((pair) => !matches(pair));
    this.#state.changed?.();
  }

  /** @param {string} name */
  get(name) {
    return this.#state.list.find(this.#matcher(name))?.[1] ?? null;
  }

  /** @param {string} name */
  getAll(name) {
    return this.#state.list.filter(this.#matcher(name)).map((pair) => pair[1]);
  }

  /**
   * @param {string} name
   * @param {string} [value]
   */
  has(name, value) {
    return this.#state.list.some(this.#matcher(name, value));
  }

  /**
   * @param {(value: Value, name: string, pairs: this) => void} visit
   * @param {unknown} [self]
   */
  forEach(visit, self) {
    for (const [name, value] of this) visit.call(self, value, name, this);
  }

  /** @returns {Generator<[string, Value]>} */
  *entries() {
    for (let i = 0; i < this.#state.list.length; i++) yield [...this.#state.list[i]];
  }

  *keys() {
    for (const pair of this) yield pair[0];
  }

  *values() {
    for (const pair of this) yield pair[1];
  }

  [Symbol.iterator]() {
    return this.entries();
  }

  [host.show]() {
    return this.#state.list;
  }

  /**
   * @param {string} name
   * @param {string} [value]
   * @returns {(pair: [string, Value]) => boolean}
   */
  #matcher(name, value) {
    const key = wellFormed(name);
    return (pair) => pair[0] === key && (value === undefined || pair[1] === wellFormed(value));
  }
}

module.exports = { Pairs };
