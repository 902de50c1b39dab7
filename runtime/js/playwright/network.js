// Request and Response, from a tab's Network events.

const host = require('../host');
const { Buffer } = require('../buffer');
const { poll, timedOut } = require('./calls');

/** @import { Page } from './page' */
/** @import { PageEvents } from './page-events' */
/** @typedef {Record<string, string>} Fields */

/** As many requests are kept as networkLog has. */
const maxRequests = 1000;

/** @type {(headers?: Fields) => Fields} */
const lowerCased = (headers = {}) => Object.fromEntries(Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value]));

class Message {
  /** @param {string} url @param {() => Fields | undefined} headers */
  constructor(url, headers) {
    this._url = url;
    this._headers = headers;
  }

  url() { return this._url; }
  headers() { return lowerCased(this._headers()); }
  async allHeaders() { return this.headers(); }
  async headersArray() { return Object.entries(this._headers() ?? {}).map(([name, value]) => ({ name, value })); }
  /** @param {string} name */
  async headerValue(name) { return this.headers()[name.toLowerCase()] ?? null; }
}

class Request extends Message {
  /**
   * @param {{url: string, method: string, headers?: Fields, postData?: string}} sent
   * @param {string} type
   * @param {Network} [network]
   */
  constructor(sent, type, network) {
    super(sent.url, () => sent.headers);
    this._sent = sent;
    this._type = type.toLowerCase();
    this._network = network;
    this.id = '';
    this.frameId = '';
    /** When it was sent, as Date.now() counts. */
    this.time = 0;
    this.ended = false;
    this.errorText = '';
    /** @type {Response | undefined} */
    this.answer = undefined;
    /** @type {Request | undefined} */
    this.previous = undefined;
  }

  [host.show]() { return { method: this.method(), url: this.url() }; }
  method() { return this._sent.method; }
  resourceType() { return this._type; }
  isNavigationRequest() { return this._type === 'document'; }
  postData() { return this._sent.postData ?? null; }
  postDataBuffer() { return this._sent.postData === undefined ? null : Buffer.from(this._sent.postData); }
  failure() { return this.errorText ? { errorText: this.errorText } : null; }
  redirectedFrom() { return this.previous ?? null; }

  frame() {
    const page = this._network?.events.page;
    const listed = page?._listFrames().find(({ id }) => id === this.frameId);
    if (!page || !listed) throw host.failure('not_found', "the request's frame isn't known", 'Use request.resourceType() or request.url().');
    return page._frameOf(listed);
  }

  postDataJSON() {
    const data = this.postData();
    if (data === null || !this.headers()['content-type']?.includes('x-www-form-urlencoded')) return JSON.parse(data ?? 'null');
    return Object.fromEntries(new (require('../url').URLSearchParams)(data));
  }

  async response() {
    if (!this._network) throw host.failure('bad_argument', 'a routed request has no response yet', 'Use route.fetch() or page.waitForResponse(url).');
    await this._network.until(() => this.answer || this.ended);
    return this.answer ?? null;
  }
}

class Response extends Message {
  /**
   * @param {{url: string, status: number, details: () => {statusText?: string, headers?: Fields} | undefined}} head
   * @param {() => Request | undefined} request
   * @param {() => Promise<any>} body It returns a string or bytes.
   */
  constructor({ url, status, details }, request, body) {
    super(url, () => details()?.headers);
    this._status = status;
    this._details = details;
    this.request = request;
    this._body = body;
  }

  [host.show]() { return { status: this._status, url: this.url() }; }
  frame() { return this.request()?.frame(); }
  status() { return this._status; }
  statusText() { return this._details()?.statusText ?? ''; }
  ok() { return this._status >= 200 && this._status < 300; }
  async body() { return Buffer.from(await this._body()); }
  async text() { return (await this._body()).toString(); }
  async json() { return JSON.parse(await this.text()); }

  async finished() {
    const request = this.request();
    await request?._network?.until(() => request.ended);
    return request?.errorText ? new Error(request.errorText) : null;
  }
}

/** The requests of one tab. */
class Network {
  /** @param {PageEvents} events */
  constructor(events) {
    this.events = events;
    /** @type {Map<string, Request>} */
    this.requests = new Map();
  }

  /** @param {() => unknown} test */
  async until(test) {
    const ms = this.events.page._tab.timeout({});
    if (!(await poll(ms, () => test() || (this.events.collect(), test())))) throw timedOut(ms, 'the response');
  }

  /** @param {Request | undefined} request */
  async bodyOf(request) {
    if (!request) throw host.failure('not_found', 'the response is no longer in the log', 'Use page.content().');
    await this.until(() => request.ended);
    return host.call('responseBody', [request.id, { tab: this.events.page._tab.id }]);
  }

  /** @param {string} url */
  lastDocument(url) {
    this.events.collect();
    return [...this.requests.values()].findLast((request) => request.isNavigationRequest() && request.url() === url.split('#')[0]);
  }

  /** @param {Request} request @param {any} response */
  answered(request, response) {
    request.answer = new Response({ url: response.url, status: response.status, details: () => response }, () => request, () => this.bodyOf(request));
    this.events.emit('response', request.answer);
  }

  /** @param {Request} request @param {string} errorText */
  end(request, errorText = '') {
    Object.assign(request, { ended: true, errorText });
    this.events.emit(errorText ? 'requestfailed' : 'requestfinished', request);
  }

  /** @param {string} method @param {any} params */
  handle(method, params) {
    const known = this.requests.get(params.requestId);
    if (method === 'Network.requestWillBeSent' && !params.request.url.startsWith('data:')) {
      if (known && params.redirectResponse) {
        this.answered(known, params.redirectResponse);
        this.end(known);
      }
      const request = new Request(params.request, params.type ?? 'other', this);
      Object.assign(request, { id: params.requestId, frameId: params.frameId, time: params.wallTime * 1000, previous: params.redirectResponse && known });
      this.requests.set(request.id, request);
      if (this.requests.size > maxRequests) this.requests.delete(this.requests.keys().next().value ?? '');
      this.events.emit('request', request);
    } else if (known && method === 'Network.responseReceived') {
      this.answered(known, params.response);
    } else if (known && /^Network.loading(Finished|Failed)$/.test(method)) {
      this.end(known, params.errorText);
    }
  }
}

/**
 * Returns the response that a navigation ended with. The events are read only if the script wants more than its status.
 * @param {Page} page
 * @param {string} url
 * @param {number} status
 */
function documentResponse(page, url, status) {
  /** @type {Request | undefined} */
  let found;
  const request = () => (found ??= page._events.network.lastDocument(url));
  return new Response({ url: url.split('#')[0], status, details: () => request()?.answer?._details() }, request, () => page._events.network.bodyOf(request()));
}

exports.documentResponse = documentResponse;
exports.lowerCased = lowerCased;
exports.Network = Network;
exports.Request = Request;
exports.Response = Response;
