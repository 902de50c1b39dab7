// Wraps a script's code under V8's side-effect check. It replaces methods that only read, but that the check still
// rejects. This file must not use any such method itself.

/**
 * @param {(pure: object) => (...args: any[]) => unknown} makeCode
 * @param {(pure: object) => (result: unknown, isCalled: boolean) => unknown} makeExport
 * @param {{urls: (refuse: () => never) => object, dom?: typeof makeDom, queries?: typeof makeQueries}} parts
 *   the last two are left out for code that names nothing in them
 * @param {{store: any, prunes: boolean, stopAt: number}} options the step to stop at, and the rest for pure-queries.js
 * @param {unknown[]} args
 * @returns {string} "v" and JSON, "e" and an exception, "q" and the unanswered queries, or "s" and the id of the step that it
 *   stopped at. It is a string because the browser would run an object's getters unchecked.
 */
function runPure(makeCode, makeExport, parts, { store, prunes, stopAt }, args) {
  /** @type {unknown[]} */
  const unanswered = [];
  const steps = { count: 0, stoppedAt: -1 };

  /**
   * Aborts the evaluation with a side effect, which no code can catch. After a guess, the code may have gone wrong, so
   * it gets another attempt.
   * @returns {never}
   */
  function refuse() {
    if (unanswered.length === 0) queueMicrotask(() => {});
    throw new Error('this code must run under the side-effect check');
  }

  /** @type {(id: number, value: unknown) => unknown} Counts a step. Each one from stopAt on throws instead of acting. */
  function step(id, value) {
    if (++steps.count === stopAt) steps.stoppedAt = id;
    if (steps.count >= stopAt) throw new Error('stopped');
    return value;
  }

  /** @param {any} value */
  const awaited = (value) => (typeof value?.then === 'function' ? refuse() : value);

  /**
   * @param {any} target
   * @param {any[]} sources
   */
  function assign(target, ...sources) {
    for (const source of sources) for (const key of Object.keys(source ?? {})) target[key] = source[key];
    return target;
  }

  /**
   * @param {Element} element
   * @param {string} selector
   */
  function matches(element, selector) {
    if (selector.includes(':scope') || !nodeProperty(element, 'parentNode')) refuse();
    return Array.prototype.indexOf.call(parentQuery(element, selector), element) >= 0;
  }

  /** @type {(node: Node, name: string) => any} Reads a property of Node, which a form's field may shadow. */
  const nodeProperty = (node, name) => Object.getOwnPropertyDescriptor(Node.prototype, name)?.get?.call(node);

  const dom = parts.dom?.(refuse, nodeProperty);
  const queries = parts.queries?.(refuse, nodeProperty, { store, unanswered, prunes });

  /** @type {(element: Element, selector: string) => NodeList} */
  function parentQuery(element, selector) {
    const parent = nodeProperty(element, 'parentNode');
    return (parent instanceof Element ? Element.prototype : parent).querySelectorAll.call(parent, selector);
  }

  /** @param {string} text */
  const quoted = (text) => `"${text.replace(/["\\\n\r\f]/g, (char) => `\\${char.charCodeAt(0).toString(16)} `)}"`;

  /** @param {any} value */
  const isRoot = (value) => value instanceof Document || value instanceof DocumentFragment;

  /**
   * Returns the replacement for a method of the receiver, if there is one.
   * @param {any} self
   * @param {string} name
   * @returns {false | undefined | ((...args: any[]) => unknown)}
   */
  function replacementFor(self, name) {
    switch (name) {
      case 'getElementById':
        return isRoot(self) && ((id) => (id === '' ? null : (queries?.read(self, 'querySelector') ?? self).querySelector(`[id=${quoted(`${id}`)}]`)));
      case 'createTreeWalker':
      case 'createNodeIterator':
        return self instanceof Document && ((root, show, filter) => dom?.walk(name === 'createNodeIterator', queries?.pruned(root) ?? root, show, filter));
      case 'isSameNode':
        return self instanceof Node && ((other) => self === other);
      case 'matches':
        return self instanceof Element && ((selector) => matches(self, selector));
      case 'closest':
        return self instanceof Element && ((selector) => {
          if (selector.includes(':scope')) refuse();
          const found = on(self, 'getRootNode').getRootNode().querySelectorAll(selector);
          let element = /** @type {Element | null} */ (self);
          while (element && Array.prototype.indexOf.call(found, element) < 0) element = nodeProperty(element, 'parentElement');
          return element;
        });
      case 'getRootNode':
        return self instanceof Node && ((options) => {
          let node = options?.composed ? refuse() : self;
          while (nodeProperty(node, 'parentNode')) node = nodeProperty(node, 'parentNode');
          return node;
        });
      case 'getPropertyValue':
        return self instanceof CSSStyleDeclaration && ((key) => (key.startsWith('--') ? refuse() : /** @type {any} */ (self)[key] ?? ''));
      case 'getItem':
        return self instanceof Storage && ((key) => (key in Storage.prototype ? refuse() : self[key] ?? null));
      case 'toString':
        return self === location && (() => location.href);
      case 'toJSON':
        return self instanceof DOMRectReadOnly && (() => {
          const { x, y, width, height, top, right, bottom, left } = self;
          return { x, y, width, height, top, right, bottom, left };
        });
      case 'matchAll':
        return typeof self === 'string' && ((pattern) => {
          const expression = pattern instanceof RegExp && pattern.global ? new RegExp(pattern) : refuse();
          const all = [];
          for (let match = expression.exec(self); match; match = expression.exec(self)) all.push(match[0] === '' ? refuse() : match);
          return all.values();
        });
      case 'assign':
        return self === Object && assign;
      case 'fromEntries':
        return self === Object && ((entries) => {
          const object = /** @type {any} */ ({});
          for (const entry of entries) object[entry[0] === '__proto__' ? refuse() : entry[0]] = entry[1];
          return object;
        });
      case 'all':
        return self === Promise && ((values) => [...values].map(awaited));
      case 'resolve':
        return self === Promise && awaited;
    }
    return undefined;
  }

  /**
   * @param {any} receiver
   * @param {string} name
   * @returns {any} what to call the method on
   */
  function on(receiver, name) {
    const method = queries?.replacementFor(receiver, name) || replacementFor(receiver, name);
    if (!method) return queries ? queries.read(receiver, name) : receiver;
    const holder = /** @type {any} */ ({});
    holder[name] = method;
    return holder;
  }

  // In the main world the page may have replaced JSON or added a toJSON to everything. The code then runs unchecked, if it may.
  if (JSON.stringify({ a: [1] }) !== '{"a":[1]}') refuse();
  const pure = assign({ on, awaited, assign, step, FormData: dom?.FormData }, parts.urls(refuse), queries?.globals);
  const outcome = attempt();
  if (unanswered.length > 0) return `q${JSON.stringify(unanswered)}`;
  return steps.stoppedAt < 0 ? outcome : `s${steps.stoppedAt}`;

  function attempt() {
    try {
      const value = awaited(makeCode(pure)(...args));
      return `v${JSON.stringify(makeExport(pure)(value, false) ?? null)}`;
    } catch (error) {
      try {
        return error instanceof Error ? `e${error.name}: ${error.message}` : `e${JSON.stringify(error)}`;
      } catch {
        return 'ean exception';
      }
    }
  }
}
