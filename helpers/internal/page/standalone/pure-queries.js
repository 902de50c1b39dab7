// Runs under V8's side-effect check, for pure.js. It replaces the browser's methods that only read, but that the check
// rejects and JavaScript can't imitate. A call without an answer is listed and returns a guess. answer-queries.js then
// answers the list, and the code runs again, so no result ever depends on a guess.

/**
 * @param {() => never} refuse
 * @param {(node: Node, name: string) => any} nodeProperty
 * @param {{store: {roots: Node[], copies: Set<Node>, answers: Map<any, any>} | null, unanswered: unknown[], prunes: boolean}} state
 *   prunes says that every property access goes through read(), so that the code may remove nodes from its own copies
 */
function makeQueries(refuse, nodeProperty, { store, unanswered, prunes }) {
  /** @type {Node[]} The nodes that the code has removed from its copies. They are only left out of what it reads. */
  const removed = [];
  /** @type {Map<Node, Node[]>} The same nodes by document. Each copy has its own. */
  const removedFrom = new Map();
  /** @type {(node: Node) => Node} */
  const documentOf = (node) => nodeProperty(node, 'ownerDocument') ?? node;
  const copiesMade = [0];
  /** @type {(outer: Node, inner: Node) => boolean} */
  const contains = (outer, inner) => Node.prototype.contains.call(outer, inner);

  /** @type {(node: Node) => number[]} */
  function pathOf(node) {
    const parent = nodeProperty(node, 'parentNode');
    if (parent) return [...pathOf(parent), Array.prototype.indexOf.call(nodeProperty(parent, 'childNodes'), node)];
    if (node instanceof ShadowRoot) return [...pathOf(node.host), -1];
    const root = store?.roots.indexOf(node) ?? -1;
    return root < 0 ? refuse() : [root];
  }

  /** @type {(guess: unknown, name: string, ...args: unknown[]) => any} */
  function ask(guess, name, ...args) {
    const keys = args.map((arg) => (arg instanceof Node ? arg : JSON.stringify(arg)));
    const answer = keys.reduce((level, key) => level?.get(key), (store ?? refuse()).answers.get(name))?.get(null);
    if (answer?.refused) refuse();
    if (answer?.error) {
      const error = new Error(answer.error.message);
      error.name = answer.error.name;
      throw error;
    }
    // An array is copied, so that the code may sort it.
    if (answer) return Array.isArray(answer.value) ? [...answer.value] : answer.value;
    unanswered.push([name, ...keys.map((key) => (key instanceof Node ? { path: pathOf(key) } : { json: key }))]);
    return guess;
  }

  /** @param {any} node Returns the node as it would be after the removals. */
  function pruned(node) {
    const inside = node instanceof Node && isCopy(node) ? removedInside(node) : [];
    return inside.length > 0 ? ask(node, 'without', node, ...inside) : node;
  }

  /** @type {(node: Node) => boolean} */
  const isCopy = (node) => store?.copies.has(documentOf(node)) ?? false;

  /** @type {(root: Node) => Node[]} */
  const removedInside = (root) => (removedFrom.get(documentOf(root)) ?? []).filter((node) => node !== root && contains(root, node));

  /** @param {Node} node */
  function remove(node) {
    if (!prunes || removed.includes(node) || !(isCopy(node) || unanswered.length > 0)) refuse();
    removed.push(node);
    if (!removedFrom.has(documentOf(node))) removedFrom.set(documentOf(node), []);
    removedFrom.get(documentOf(node))?.push(node);
    return node;
  }

  /** @type {(root: any, selector: string) => Element[]} */
  function select(root, selector) {
    // These selectors depend on siblings or children, which may have been removed.
    if (removed.length > 0 && /:(nth|first|last|only|empty|has)|[+~]/.test(selector)) refuse();
    const inside = removedInside(root);
    return [...root.querySelectorAll(selector)].filter((element) => !inside.some((node) => contains(node, element)));
  }

  /**
   * Returns what to read a property of a copy from, in code that may remove nodes from it.
   * @param {any} self
   * @param {string} name
   */
  function read(self, name) {
    if (!prunes || !(self instanceof Node) || !isCopy(self)) return self;
    if (/^(textContent|(inner|outer)(Text|HTML)|childElementCount|title)$/.test(name)) return pruned(self);
    if (name === 'querySelectorAll') return { querySelectorAll: (/** @type {string} */ selector) => select(self, selector) };
    if (name === 'querySelector') return { querySelector: (/** @type {string} */ selector) => select(self, selector)[0] ?? null };
    const unaffected = /^(tagName|node(Name|Type)|id|class(Name|List)|dataset|href|src|(get|has)Attribute|body|head|documentElement|parent(Node|Element))$/;
    return unaffected.test(name) && !removed.includes(self) ? self : refuse();
  }

  /** @param {{resultType: number, nodes: Node[], numberValue?: number, stringValue?: string, booleanValue?: boolean}} answer */
  function xpathResult({ resultType, nodes, numberValue, stringValue, booleanValue }) {
    const rest = [...nodes].reverse();
    return {
      resultType, numberValue, stringValue, booleanValue, singleNodeValue: nodes[0] ?? null, snapshotLength: nodes.length,
      snapshotItem: (/** @type {number} */ index) => nodes[index] ?? null, iterateNext: () => rest.pop() ?? null,
    };
  }

  /** @type {(guess: unknown, name: string) => (...args: unknown[]) => any} */
  const asker = (guess, name) => (...args) => ask(guess, name, ...args);

  const globals = {
    matchMedia: asker({ matches: false, media: '' }, 'matchMedia'),
    atob: asker('', 'atob'),
    btoa: asker('', 'btoa'),
    DOMParser: class {
      /** @type {(text: string, type: string) => Document} */
      parseFromString(text, type) { return ask(document, 'parseFromString', `${text}`, type, copiesMade[0]++); }
    },
    XMLSerializer: class {
      /** @param {Node} node */
      serializeToString(node) { return ask('', 'serializeToString', pruned(node)); }
    },
  };

  /** @type {(self: any, name: string) => false | undefined | ((...args: any[]) => unknown)} */
  function replacementFor(self, name) {
    /** @type {(type: Function, guess: unknown) => false | ((...args: any[]) => unknown)} */
    const on = (type, guess) => self instanceof type && ((...args) => ask(guess, name, self, ...args));
    switch (name) {
      case 'checkVisibility':
        return on(Element, true);
      case 'getClientRects':
        return on(Element, []);
      case 'compareDocumentPosition':
        return on(Node, 0);
      case 'elementFromPoint':
        return on(Document, document.documentElement);
      case 'elementsFromPoint':
        return on(Document, []);
      case 'isEqualNode':
        return self instanceof Node && ((other) => ask(false, name, pruned(self), pruned(other)));
      case 'cloneNode':
        return self instanceof Node && ((deep) => ask(self, name, pruned(self), Boolean(deep), copiesMade[0]++));
      case 'remove':
        return (self instanceof Element || self instanceof CharacterData) && (() => void remove(self));
      case 'removeChild':
        return self instanceof Node && ((child) => (nodeProperty(child, 'parentNode') === self ? remove(child) : refuse()));
      case 'evaluate':
        return self instanceof Document && ((expression, context, resolver, type) => (resolver || removed.length > 0
          ? refuse()
          : xpathResult(ask({ nodes: [] }, name, self, expression, context, type ?? 0))));
      case 'getEntries':
      case 'getEntriesByType':
      case 'getEntriesByName':
        return self === performance && asker([], name);
      case 'escape':
      case 'supports':
        return self === CSS && asker('x', name);
      case 'matchMedia':
      case 'atob':
      case 'btoa':
        return self === window && globals[name];
    }
    return undefined;
  }

  return { globals, replacementFor, read, pruned };
}
