const host = require('./host');
const { absent, tag, viewOf } = require('./common');
const { Headers } = require('./headers');

/** @typedef {InstanceType<typeof import('./events').AbortSignal>} Signal */

/**
 * Returns a body's bytes, and the content type that it implies. It recognizes classes by their tags, so that a plain
 * request doesn't load their modules.
 * @param {any} body
 * @returns {[Uint8Array, string]}
 */
function extract(body) {
  const view = viewOf(body);
  if (view) return [view.slice(), ''];
  const kind = body[Symbol.toStringTag];
  if (kind === 'FormData') return extract(require('./forms').multipart(body));
  if (kind === 'Blob' || kind === 'File') return [body[require('./forms').content], body.type];
  if (`${body}` === '[object Object]') {
    throw new TypeError("a body can't be a plain object: use JSON.stringify(body) or new URLSearchParams(body)");
  }
  const type = kind === 'URLSearchParams' ? 'application/x-www-form-urlencoded' : 'text/plain';
  return [new Uint8Array(host.toBytes(`${body}`, 'utf8')), `${type};charset=UTF-8`];
}

/** The key of the method that returns a Body's bytes without consuming them. */
const peek = Symbol('peek');

/** The base class of Request and Response. */
class Body {
  /** @type {Uint8Array | null} */
  #bytes = null;
  #used = false;

  /**
   * @param {unknown} body
   * @param {unknown} headers
   */
  constructor(body, headers) {
    this.headers = new Headers(headers ?? []);
    if (body == null) return;
    const [bytes, type] = extract(body);
    this.#bytes = bytes;
    if (type && !this.headers.has('content-type')) this.headers.set('content-type', type);
  }

  get body() {
    if (this.#bytes === null) return null;
    const stream = {};
    absent(stream, 'body', 'getReader pipeTo pipeThrough tee on pipe', 'There are no streams: use text(), json() or arrayBuffer().');
    return Object.assign(stream, { cancel: async () => void this.#take() });
  }

  get bodyUsed() {
    return this.#used;
  }

  [peek]() {
    if (this.#used) throw new TypeError('the body has been read already: keep the first result, or clone() before');
    return this.#bytes;
  }

  #take() {
    const bytes = this[peek]();
    this.#used = bytes !== null;
    return bytes ?? new Uint8Array();
  }

  async bytes() {
    return this.#take().slice();
  }

  async arrayBuffer() {
    return this.#take().slice().buffer;
  }

  async blob() {
    const { Blob } = require('./forms');
    return new Blob([this.#take()], { type: this.headers.get('content-type') ?? '' });
  }

  #text() {
    const text = host.toText(this.#take(), 'utf8');
    return text.startsWith('\ufeff') ? text.slice(1) : text;
  }

  async text() {
    return this.#text();
  }

  async json() {
    return JSON.parse(this.#text());
  }
}

class Request extends Body {
  /**
   * @param {unknown} input
   * @param {{method?: string, headers?: unknown, body?: unknown, redirect?: string, signal?: Signal | null} | null} [init]
   */
  constructor(input, init) {
    const base = input instanceof Request ? input : undefined;
    super(init?.body ?? base?.[peek](), init?.headers ?? base?.headers);
    const url = host.parseURL(base?.url ?? `${input}`, undefined);
    if (!url) throw new TypeError(`Invalid URL: ${input}. fetch needs a whole URL; browserFetch takes one relative to the page.`);
    /** @type {string} */
    this.url = url.href;
    const method = `${init?.method ?? base?.method ?? 'GET'}`;
    /** @type {string} */
    this.method = /^(delete|get|head|options|patch|post|put)$/i.test(method) ? method.toUpperCase() : method;
    /** @type {string} */
    this.redirect = init?.redirect ?? base?.redirect ?? 'follow';
    /** @type {Signal | null} */
    this.signal = init?.signal ?? base?.signal ?? null;
    if (!['follow', 'manual', 'error'].includes(this.redirect)) throw new TypeError("redirect must be 'follow', 'manual' or 'error'");
    if (this[peek]() && ['GET', 'HEAD'].includes(this.method)) throw new TypeError(`a ${this.method} request can't have a body`);
  }

  clone() {
    return new Request(this);
  }
}

class Response extends Body {
  url = '';
  redirected = false;
  type = 'default';

  /**
   * @param {unknown} [body]
   * @param {{status?: number, statusText?: string, headers?: unknown}} [init]
   */
  constructor(body, init) {
    super(body, init?.headers);
    this.status = Number(init?.status ?? 200);
    this.statusText = `${init?.statusText ?? ''}`;
    if (!(this.status >= 200 && this.status <= 599)) throw new RangeError('a status must be from 200 to 599');
  }

  /**
   * @param {unknown} value
   * @param {{status?: number, statusText?: string, headers?: unknown}} [init]
   */
  static json(value, init) {
    const headers = new Headers(init?.headers);
    if (!headers.has('content-type')) headers.set('content-type', 'application/json');
    return new Response(JSON.stringify(value), { ...init, headers });
  }

  get ok() {
    return this.status >= 200 && this.status < 300;
  }

  clone() {
    return Object.assign(new Response(this[peek]()), this, { headers: new Headers(this.headers) });
  }
}

/**
 * @param {unknown} input
 * @param {ConstructorParameters<typeof Request>[1]} [init]
 */
async function fetch(input, init) {
  const request = new Request(input, init);
  const { url, method, redirect, signal } = request;
  signal?.throwIfAborted();
  const bytes = request[peek]();
  const body = bytes && host.toText(bytes, 'base64');
  const [pending, id] = host.fetch({ url, method, redirect, headers: [...request.headers], body }, host.line());
  /** @type {import('./host').FetchResponse} */
  const answer = await new Promise((resolve, reject) => {
    const abort = () => {
      host.abort(id);
      reject(signal?.reason);
    };
    signal?.addEventListener('abort', abort);
    pending.then(resolve, reject).then(() => signal?.removeEventListener('abort', abort));
  });
  const empty = method === 'HEAD' || [204, 205, 304].includes(answer.status);
  const response = new Response(empty ? null : host.toBytes(answer.body ?? '', 'base64'), { headers: answer.headers });
  const { status, statusText, redirected } = answer;
  return Object.assign(response, { url: answer.url, status, statusText, redirected, type: 'basic' });
}

tag(Request, Response);
absent(Body.prototype, 'body', 'formData', 'Use new URLSearchParams(await response.text()).');
absent(Response, 'Response', 'error redirect', 'Use new Response(body, {status, headers}).');
module.exports = { fetch, Request, Response };
