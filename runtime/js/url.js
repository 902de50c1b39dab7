const host = require('./host');
const { absent, pairsOf, tag, wellFormed } = require('./common');
const { Pairs } = require('./pairs');

/** @param {string} text */
function formEncode(text) {
  return encodeURIComponent(text)
    .replace(/[!'()~]/g, (char) => `%${char.charCodeAt(0).toString(16).toUpperCase()}`)
    .replaceAll('%20', '+');
}

/** @param {string} text */
function formDecode(text) {
  return text
    .replaceAll('+', ' ')
    .replace(/(?:%[0-9a-fA-F]{2})+/g, (run) => host.toText(host.toBytes(run.replaceAll('%', ''), 'hex'), 'utf8'));
}

/**
 * @param {string} query
 * @returns {[string, string][]}
 */
function parseQuery(query) {
  const fields = (query.startsWith('?') ? query.slice(1) : query).split('&');
  return fields.filter(Boolean).map((field) => {
    const [name, ...value] = field.split('=');
    return [formDecode(name), formDecode(value.join('='))];
  });
}

/** @type {(params: URLSearchParams) => import('./pairs').State<string>} */
let stateOf;

class URLSearchParams extends /** @type {typeof Pairs<string>} */ (Pairs) {
  #state;

  static {
    stateOf = (params) => params.#state;
  }

  /** @param {unknown} init */
  constructor(init = '') {
    /** @type {import('./pairs').State<string>} */
    const state = { list: [] };
    super(state, wellFormed);
    this.#state = state;
    if (typeof init !== 'object') this.#state.list = parseQuery(wellFormed(init));
    else if (init !== null) for (const [name, value] of pairsOf(init)) this.append(name, value);
  }

  get size() {
    return this.#state.list.length;
  }

  sort() {
    this.#state.list.sort(([a], [b]) => Number(a > b) - Number(a < b));
    this.#state.changed?.();
  }

  toString() {
    return this.#state.list.map((pair) => pair.map(formEncode).join('=')).join('&');
  }
}

/**
 * @param {unknown} input
 * @param {unknown} [base]
 */
function parse(input, base) {
  return host.parseURL(`${input}`, base === undefined ? base : `${base}`);
}

/**
 * @param {unknown} input
 * @param {unknown} [base]
 */
function mustParse(input, base) {
  const record = parse(input, base);
  if (record) return record;
  throw Object.assign(new TypeError(`Invalid URL: ${input}`), { code: 'ERR_INVALID_URL', input: `${input}` });
}

class URL {
  #record;
  /** @type {URLSearchParams | undefined} */
  #params;

  /**
   * @param {unknown} input
   * @param {unknown} [base]
   */
  constructor(input, base) {
    this.#record = mustParse(input, base);
  }

  /**
   * @param {unknown} input
   * @param {unknown} [base]
   */
  static canParse(input, base) {
    return parse(input, base) !== null;
  }

  /**
   * @param {unknown} input
   * @param {unknown} [base]
   */
  static parse(input, base) {
    return URL.canParse(input, base) ? new URL(input, base) : null;
  }

  static {
    for (const name of 'href protocol username password host hostname port pathname search hash'.split(' ')) {
      Object.defineProperty(this.prototype, name, {
        configurable: true,
        enumerable: true,
        /** @this {URL} */
        get() {
          return this.#record[name];
        },
        /** @this {URL} */
        set(value) {
          this.#record = name === 'href' ? mustParse(value) : host.setURL(this.#record.href, name, `${value}`);
          if (this.#params) stateOf(this.#params).list = parseQuery(this.#record.search);
        },
      });
    }
  }

  get origin() {
    const { protocol, pathname } = this.#record;
    const record = protocol === 'blob:' && /^https?:/.test(pathname) ? parse(pathname) : this.#record;
    return record && /^(https?|wss?|ftp):$/.test(record.protocol) ? `${record.protocol}//${record.host}` : 'null';
  }

  get searchParams() {
    if (!this.#params) {
      const params = new URLSearchParams(this.#record.search);
      stateOf(params).changed = () => {
        this.#record = host.setURL(this.#record.href, 'search', params.toString());
      };
      this.#params = params;
    }
    return this.#params;
  }

  toString() {
    return this.#record.href;
  }

  toJSON() {
    return this.#record.href;
  }
}

tag(URL, URLSearchParams);
absent(URL, 'URL', 'createObjectURL revokeObjectURL', 'Use it in the page, inside js().');
module.exports = { URL, URLSearchParams };
