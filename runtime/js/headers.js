const host = require('./host');
const { pairsOf, tag } = require('./common');

/** @param {unknown} name */
function checkName(name) {
  if (!/^[!#$%&'*+.^_`|~0-9A-Za-z-]+$/.test(`${name}`)) throw new TypeError(`"${name}" isn't a valid header name`);
  return `${name}`.toLowerCase();
}

/** @param {unknown} value */
function checkValue(value) {
  const text = `${value}`.replace(/^[\t\n\r ]+|[\t\n\r ]+$/g, '');
  if (/[\0\r\n]/.test(text)) throw new TypeError("a header's value can't contain a line break or a NUL");
  return text;
}

class Headers {
  /** @type {Map<string, string[]>} */
  #values = new Map();

  /** @param {unknown} init */
  constructor(init = []) {
    for (const [name, value] of pairsOf(init)) this.append(name, value);
  }

  /**
   * @param {string} name
   * @param {string} value
   */
  append(name, value) {
    const key = checkName(name);
    this.#values.set(key, [...(this.#values.get(key) ?? []), checkValue(value)]);
  }

  /**
   * @param {string} name
   * @param {string} value
   */
  set(name, value) {
    this.#values.set(checkName(name), [checkValue(value)]);
  }

  /** @param {string} name */
  get(name) {
    const key = checkName(name);
    return this.#values.get(key)?.join(key === 'cookie' ? '; ' : ', ') ?? null;
  }

  /** @param {string} name */
  has(name) {
    return this.#values.has(checkName(name));
  }

  /** @param {string} name */
  delete(name) {
    this.#values.delete(checkName(name));
  }

  getSetCookie() {
    return [...(this.#values.get('set-cookie') ?? [])];
  }

  entries() {
    const names = [...this.#values.keys()].sort();
    return names
      .flatMap((name) => (name === 'set-cookie' ? this.getSetCookie() : [`${this.get(name)}`]).map((value) => [name, value]))
      .values();
  }

  keys() {
    return Array.from(this, ([name]) => name).values();
  }

  values() {
    return Array.from(this, ([, value]) => value).values();
  }

  /**
   * @param {(value: string, name: string, headers: Headers) => void} visit
   * @param {unknown} [self]
   */
  forEach(visit, self) {
    for (const [name, value] of this.entries()) visit.call(self, value, name, this);
  }

  [Symbol.iterator]() {
    return this.entries();
  }

  [host.show]() {
    return Object.fromEntries(Array.from(this.keys(), (name) => [name, this.get(name)]));
  }
}

tag(Headers);
module.exports = { Headers };
