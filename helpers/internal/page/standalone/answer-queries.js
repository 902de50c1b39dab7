// Runs in the isolated world for read-only code, without V8's side-effect check. A script chooses the queries and their
// arguments, so each one must change nothing, send nothing and run none of the page's code, whatever it is given.

/**
 * Answers the queries of pure-queries.js, and keeps the answers in a global for the code's next attempt.
 * @param {string} key the global's name
 * @param {[string, ...({path: number[]} | {json?: string})[]][]} queries each one's name and arguments
 */
function answerQueries(key, queries) {
  const world = /** @type {any} */ (window);
  const store = (world[key] ??= { roots: [document], copies: new Set(), answers: new Map() });
  /** @type {(node: Node, name: string, type?: Function) => any} Reads a property that a named element may shadow. */
  const read = (node, name, type = Node) => Reflect.get(type.prototype, name, node);
  /** @type {(type: Function, name: string) => (self: any, ...args: any[]) => any} */
  const method = (type, name) => (self, ...args) => type.prototype[name].apply(self, args);
  const refused = Symbol('refused');
  const clone = method(Node, 'cloneNode');

  /**
   * Copies a node into a document without a window, in which no image loads and no handler or custom element runs.
   * @type {(node: Node, deep: boolean) => Node}
   */
  const copy = (node, deep) => (node instanceof Document ? clone(node, deep) : clone(document, false).importNode(node, deep));

  /** @param {Node} node */
  function remember(node) {
    store.roots.push(node);
    store.copies.add(read(node, 'ownerDocument') ?? node);
    return node;
  }

  /** @type {(node: Node, ...removed: Node[]) => Node} */
  function without(node, ...removed) {
    const copied = copy(node, true);
    const [originals, copies] = [node, copied].map((root) => method(Document, 'createNodeIterator')(document, root));
    const unwanted = new Set(removed);
    const found = [];
    for (let twin = copies.nextNode(); twin; twin = copies.nextNode()) if (unwanted.has(originals.nextNode())) found.push(twin);
    for (const twin of found) method(Node, 'removeChild')(read(twin, 'parentNode'), twin);
    return remember(copied);
  }

  /** @type {(owner: Document, expression: string, context: Node, type: number) => object} */
  function evaluate(owner, expression, context, type) {
    const result = method(Document, 'evaluate')(owner, expression, context, null, type);
    const { resultType } = result;
    const name = ['', 'numberValue', 'stringValue', 'booleanValue'][resultType];
    if (name) return { resultType, nodes: [], [name]: result[name] };
    if (resultType >= XPathResult.ANY_UNORDERED_NODE_TYPE) return { resultType, nodes: [result.singleNodeValue] };
    const isSnapshot = resultType >= XPathResult.UNORDERED_NODE_SNAPSHOT_TYPE;
    const nodes = [];
    for (let node; (node = isSnapshot ? result.snapshotItem(nodes.length) : result.iterateNext());) nodes.push(node);
    return { resultType, nodes };
  }

  /** @type {(given: unknown, type: DOMParserSupportedType) => unknown} */
  function parseFromString(given, type) {
    const text = `${given}`;
    // Even in a document without a window, a base can cause a violation report, and a meta can set the page's referrer
    // policy. In XML, an entity could spell either.
    const reachesPage = /[<:](base|meta)(?![\w-])(?! charset=["']?[\w-]+["']? ?\/?>)|<!ENTITY/i.test(text);
    return reachesPage ? refused : remember(new DOMParser().parseFromString(text, type));
  }

  /** @type {(name: string) => (...args: unknown[]) => object[]} */
  const entries = (name) => (...args) => method(Performance, name)(performance, ...args).map((/** @type {object} */ entry) => {
    const fields = JSON.parse(JSON.stringify(entry));
    return Object.defineProperty({ ...fields }, 'toJSON', { value: () => fields });
  });

  /** @type {Record<string, (...args: any[]) => unknown>} */
  const known = {
    without,
    evaluate,
    cloneNode: (node, deep) => remember(copy(node, deep)),
    parseFromString,
    serializeToString: (node) => new XMLSerializer().serializeToString(node),
    checkVisibility: method(Element, 'checkVisibility'),
    getClientRects: (element) => [...method(Element, 'getClientRects')(element)],
    compareDocumentPosition: method(Node, 'compareDocumentPosition'),
    isEqualNode: method(Node, 'isEqualNode'),
    elementFromPoint: method(Document, 'elementFromPoint'),
    elementsFromPoint: method(Document, 'elementsFromPoint'),
    getEntries: entries('getEntries'),
    getEntriesByType: entries('getEntriesByType'),
    getEntriesByName: entries('getEntriesByName'),
    matchMedia: (text) => ({ matches: matchMedia(text).matches, media: matchMedia(text).media }),
    escape: (text) => CSS.escape(text),
    supports: (...args) => Reflect.apply(CSS.supports, CSS, args),
    atob: (text) => atob(text),
    btoa: (text) => btoa(text),
  };

  /** @param {number[]} path the index of a root, and then of each child; -1 enters a shadow root */
  const nodeAt = ([root, ...steps]) => steps.reduce((node, step) => node && (step < 0 ? read(node, 'shadowRoot', Element) : read(node, 'childNodes')[step]), store.roots[root]);

  for (const [name, ...given] of queries) {
    // An answer is filed under its nodes. If the page has moved one meanwhile, the code misses it and asks again.
    const keys = given.map((arg) => ('path' in arg ? nodeAt(arg.path) : arg.json));
    let level = store.answers;
    for (const part of [name, ...keys]) level = level.get(part) ?? level.set(part, new Map()).get(part);
    if (!Object.hasOwn(known, name) || level.has(null)) continue;
    try {
      const value = known[name](...keys.map((part) => (typeof part === 'string' ? JSON.parse(part) : part)));
      level.set(null, value === refused ? { refused: true } : { value });
    } catch (error) {
      const { name: kind, message } = /** @type {Error} */ (error);
      level.set(null, { error: { name: kind, message } });
    }
  }
}
