// page.route and context.route. They are mocks whose requests the script answers, so the rules for mocks apply.

const host = require('../host');
const { checkChoice, checkOptions, urlMatches } = require('./calls');
const { lowerCased, Request, Response } = require('./network');
const { Tab } = require('./tab');

/** @import { Options } from './calls' */
/** @import { Page } from './page' */
/** @typedef {{id: number, page: Page | null, url: any, handler: Function, times: number}} Rule */

/** @type {Rule[]} */
let rules = [];

const contentTypes = { html: 'text/html', css: 'text/css', js: 'text/javascript', json: 'application/json', svg: 'image/svg+xml' };

class Route {
  /** @param {any} routed A wire.RoutedRequest. */
  constructor(routed) {
    this._id = routed.id;
    this._request = new Request(routed, routed.resourceType);
  }

  /** @param {string} how @param {Options} options */
  async _answer(how, options) { await host.call('answerRoutedRequest', [this._id, how, options]); }

  /** @param {string} how @param {Options} [options] */
  async _pass(how, options) {
    const own = this._request.headers();
    const given = Object.entries(lowerCased(checkOptions(options, 'headers').headers));
    if (given.some(([name, value]) => value === undefined && name in own)) throw host.failure('bad_argument', 'a header can be added, but not removed', '');
    return this._answer(how, { headers: Object.fromEntries(given.filter(([name, value]) => own[name] !== value)) });
  }

  request() { return this._request; }
  /** @param {string} reason */
  abort(reason = 'failed') { return this._answer('fulfill', { abort: reason }); }
  /** @param {Options} [options] */
  continue(options) { return this._pass('continue', options); }
  /** @param {Options} [options] */
  fallback(options) { return this._pass('fallback', options); }

  /** @param {Options} [given] */
  async fulfill(given) {
    const { path, response, ...reply } = checkOptions(given, 'status headers contentType body json path response');
    // A helper takes null for an option that is left out.
    if (reply.json === null) Object.assign(reply, { json: undefined, body: 'null', contentType: reply.contentType ?? contentTypes.json });
    if (path) {
      reply.body = await host.call('readFile', [path, 'buffer']);
      reply.contentType ??= /** @type {Options} */ (contentTypes)[path.split('.').at(-1)];
    }
    if (response) {
      reply.status ??= response.status();
      // The body has been decoded, and may have been replaced.
      reply.headers ??= Object.fromEntries(Object.entries(response.headers()).filter(([name]) => !/^(content-(length|encoding)|transfer-encoding)$/.test(name)));
      if (!('json' in reply)) reply.body ??= await response.body();
    }
    return this._answer('fulfill', reply);
  }

  /** Sends the request from outside the browser, as fetch() does, so without the space's cookies. @param {Options} [given] */
  async fetch(given) {
    const request = this._request;
    const { url = request.url(), method = request.method(), headers = request.headers(), postData = request.postData() } = checkOptions(given, 'url method headers postData');
    const isJson = typeof postData === 'object' && postData !== null && !ArrayBuffer.isView(postData);
    const answer = await require('../fetch').fetch(url, { method, headers, body: isJson ? JSON.stringify(postData) : postData });
    const body = require('../buffer').Buffer.from(await answer.arrayBuffer());
    const details = { statusText: answer.statusText, headers: Object.fromEntries(answer.headers) };
    return new Response({ url: answer.url, status: answer.status, details: () => details }, () => request, async () => body);
  }
}

/** @param {Rule} rule @param {any} routed */
async function handle(rule, routed) {
  const route = new Route(routed);
  const inOtherTab = rule.page && routed.tab && routed.tab !== rule.page._tab.readNow('currentTab')?.targetId;
  if (inOtherTab || rule.times <= 0 || (typeof rule.url === 'function' && !urlMatches(rule.url, routed.url))) return route.fallback();
  rule.times--;
  return rule.handler(route, route.request());
}

/**
 * Hands a rule's requests to its handler. As in Playwright, a handler that throws ends the script.
 * @param {Rule} rule
 */
async function serve(rule) {
  const pauseForUser = 250;
  try {
    for (let routed; (routed = await host.call('nextRoutedRequest', [rule.id], true));) void handle(rule, routed);
  } catch (/** @type {any} */ error) {
    if (error?.code !== 'user_in_control') throw error;
    host.setTimeout(() => void serve(rule), pauseForUser).unref();
  }
}

/**
 * @param {Page | null} page It is null for every page.
 * @param {any} url
 * @param {Function} handler
 * @param {Options} [options]
 */
async function add(page, url, handler, options) {
  const { times = Infinity } = checkOptions(options, 'times');
  if (typeof handler !== 'function') throw host.failure('bad_argument', 'a route needs a function', 'Write route => route.fulfill({ json }).');
  const rule = { id: await host.call('routeRequests', [typeof url === 'function' ? '**' : url]), page, url, handler, times };
  rules.push(rule);
  Tab.hasRoutes = true;
  void serve(rule);
}

/** @param {Page | null} page @param {any} [url] @param {Function} [handler] */
async function remove(page, url, handler) {
  const removed = rules.filter((rule) => rule.page === page && `${rule.url}` === `${url ?? rule.url}` && rule.handler === (handler ?? rule.handler));
  rules = rules.filter((rule) => !removed.includes(rule));
  Tab.hasRoutes = rules.length > 0;
  for (const { id } of removed) await host.call('unrouteRequests', [id]);
}

/** @param {Page | null} page @param {Options} [options] */
async function removeAll(page, options) {
  // A handler that answers after its route is gone never fails, so these two are the same.
  checkChoice('behavior', checkOptions(options, 'behavior').behavior ?? 'default', ['default', 'ignoreErrors']);
  await remove(page);
}

module.exports = { add, remove, removeAll };
