// Implements URL and URLSearchParams for V8's side-effect check, which rejects the browser's own.

/**
 * The classes give the browser's result for ordinary URLs, and refuse any other instead of guessing.
 * @param {() => never} refuse
 */
function makeUrls(refuse) {
  /** @param {string} text */
  const decode = (text) => {
    try {
      return decodeURIComponent(text.replaceAll('+', ' ').replace(/%(?![\da-f]{2})/gi, '%25'));
    } catch {
      return refuse();
    }
  };
  /** @param {string} char */
  const percent = (char) => (char < '\x7f' ? `%${char.charCodeAt(0).toString(16).toUpperCase()}` : encodeURIComponent(char));
  /** @param {string} text */
  const encode = (text) => encodeURIComponent(text).replace(/[!'()~]/g, percent).replaceAll('%20', '+');

  class URLSearchParams {
    /** @param {any} init */
    constructor(init = '') {
      /** @type {string[][]} */
      this.pairs = typeof init === 'object'
        ? [...(Symbol.iterator in init ? init : Object.entries(init))].map((pair) => [`${pair[0]}`, `${pair[1]}`])
        : `${init}`.replace(/^\?/, '').split('&').filter(Boolean).map((pair) => [decode(pair.split('=')[0]), decode(pair.split('=').slice(1).join('='))]);
      this.edited = false;
    }
    get size() { return this.pairs.length; }
    /** @param {string} name */
    getAll(name) { return this.pairs.filter((pair) => pair[0] === `${name}`).map((pair) => pair[1]); }
    /** @param {string} name */
    get(name) { return this.getAll(name)[0] ?? null; }
    /** @param {string} name @param {string} [value] */
    has(name, value) { return this.getAll(name).some((held) => value === undefined || held === `${value}`); }
    /** @param {string[][]} pairs */
    become(pairs) { this.pairs = pairs; this.edited = true; }
    /** @param {string} name @param {string} value */
    append(name, value) { this.become([...this.pairs, [`${name}`, `${value}`]]); }
    /** @param {string} name @param {string} [value] */
    delete(name, value) { this.become(this.pairs.filter((pair) => pair[0] !== `${name}` || (value !== undefined && pair[1] !== `${value}`))); }
    /** @param {string} name @param {string} value */
    set(name, value) {
      const at = this.pairs.findIndex((pair) => pair[0] === `${name}`);
      this.delete(name);
      this.pairs.splice(at < 0 ? this.size : at, 0, [`${name}`, `${value}`]);
    }
    sort() { refuse(); }
    /** @param {(value: string, name: string, self: this) => void} visit */
    forEach(visit) { for (const pair of this.pairs) visit(pair[1], pair[0], this); }
    keys() { return this.pairs.map((pair) => pair[0]).values(); }
    values() { return this.pairs.map((pair) => pair[1]).values(); }
    entries() { return this.pairs.values(); }
    [Symbol.iterator]() { return this.entries(); }
    toString() { return this.pairs.map((pair) => pair.map(encode).join('=')).join('&'); }
  }

  /** @param {string} path */
  function withoutDots(path) {
    const kept = [];
    for (const segment of path.replace(/\/(\.\.?)$/, '/$1/').split('/').slice(1)) {
      if (segment === '..') kept.pop();
      else if (segment !== '.') kept.push(segment);
    }
    return `/${kept.join('/')}`;
  }

  /**
   * @param {string} mark
   * @param {string} text
   * @param {RegExp} unsafe
   */
  const marked = (mark, text, unsafe) => (text === '' ? '' : mark + (text[0] === mark ? text.slice(1) : text).replace(unsafe, percent));
  /** @param {string} text */
  const queryOf = (text) => marked('?', text, /[ "#<>']|[^\0-~]/gu);
  /** @param {string} text */
  const fragmentOf = (text) => marked('#', text, /[ "<>`]|[^\0-~]/gu);

  /**
   * @param {unknown} address
   * @param {unknown} [base]
   * @returns {{protocol: string, hostname: string, port: string, pathname: string, query: string, fragment: string}}
   */
  function parse(address, base) {
    const text = (address === location ? location.href : `${address}`).replace(/^ +| +$|[\t\n\r]/g, '');
    const from = base === undefined ? undefined : parse(base);
    const parts = /^([a-z][a-z\d+.-]*:)?(\/\/[^/?#]*)?([^?#]*)(\?[^#]*)?(#.*)?$/is.exec(text) ?? refuse();
    const [authority, path, query, fragment] = [parts[2], parts[3], parts[4] ?? '', fragmentOf(parts[5] ?? '')];
    const protocol = parts[1]?.toLowerCase() ?? from?.protocol;
    if (protocol === undefined) throw new TypeError("Failed to construct 'URL': Invalid URL");
    if (/[^ -~\xa0-\uffff]/.test(text)) refuse();
    if (parts[1] && /^(mailto|tel|sms|javascript|about):$/.test(protocol) && /^(?!\/)[ -~]*[!-~]$/.test(path) && !/[ "<>']/.test(query)) {
      return { protocol, hostname: '', port: '', pathname: path, query: queryOf(query), fragment };
    }
    if (!/^https?:$/.test(protocol) || (parts[1] && !authority) || /[\\^|]|%2e/i.test(path)) refuse();
    const pathname = path.replace(/[ "<>`{}]|[^\0-~]/gu, percent);
    if (from && !authority) {
      const whole = pathname[0] === '/' ? pathname : from.pathname.replace(/[^/]*$/, (file) => pathname || file);
      return { protocol, hostname: from.hostname, port: from.port, pathname: withoutDots(whole), query: path || query ? queryOf(query) : from.query, fragment };
    }
    const host = /^\/\/((?:[\w-]+\.)*[a-z][\w-]*|(?:(?:1?[1-9]?\d|10\d|2[0-4]\d|25[0-5])(?:\.(?=\d)|(?=:|$))){4})(?::([1-9]\d{0,4}))?$/i.exec(authority) ?? refuse();
    if (Number(host[2]) > 65535 || /xn--/i.test(host[1])) refuse();
    const port = host[2] === (protocol === 'http:' ? '80' : '443') ? '' : host[2] ?? '';
    return { protocol, hostname: host[1].toLowerCase(), port, pathname: withoutDots(pathname), query: queryOf(query), fragment };
  }

  class URL {
    /** @param {unknown} address @param {unknown} [base] */
    constructor(address, base) {
      this.parts = parse(address, base);
      this.searchParams = new URLSearchParams(this.parts.query);
    }
    /** @param {unknown} address @param {unknown} [base] */
    static parse(address, base) { try { return new URL(address, base); } catch { return null; } }
    /** @param {unknown} address @param {unknown} [base] */
    static canParse(address, base) { return URL.parse(address, base) !== null; }
    static createObjectURL() { refuse(); }
    static revokeObjectURL() { refuse(); }
    get username() { return ''; }
    set username(_) { refuse(); }
    get password() { return ''; }
    set password(_) { refuse(); }
    get protocol() { return this.parts.protocol; }
    set protocol(_) { refuse(); }
    get hostname() { return this.parts.hostname; }
    set hostname(_) { refuse(); }
    get port() { return this.parts.port; }
    set port(_) { refuse(); }
    get pathname() { return this.parts.pathname; }
    set pathname(_) { refuse(); }
    get host() { return this.hostname + (this.port && `:${this.port}`); }
    set host(_) { refuse(); }
    get origin() { return this.host ? `${this.protocol}//${this.host}` : 'null'; }
    get query() { return this.searchParams.edited ? queryOf(this.searchParams.toString()) : this.parts.query; }
    get search() { return this.query === '?' ? '' : this.query; }
    set search(text) { this.parts.query = queryOf(`${text}`); this.searchParams = new URLSearchParams(this.parts.query); }
    get hash() { return this.parts.fragment === '#' ? '' : this.parts.fragment; }
    set hash(text) { this.parts.fragment = fragmentOf(`${text}`); }
    get href() { return (this.host ? this.origin : this.protocol) + this.pathname + this.query + this.parts.fragment; }
    set href(_) { refuse(); }
    toString() { return this.href; }
    toJSON() { return this.href; }
  }

  return { URL, URLSearchParams };
}
