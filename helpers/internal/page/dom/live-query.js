// Keeps the matches of a selector up to date, so that a large page is not searched again at every action.

import { rootsIn } from './core.js';

/** After this many changes it is cheaper to stop observing, and to search the whole document next time. */
const MAX_CHANGES = 2000;

export class LiveQuery {
  /** @type {Set<Element> | null} */
  #matches = null;
  /** @type {MutationRecord[]} */
  #changes = [];
  #observer = new MutationObserver((records) => {
    if (this.#changes.length + records.length > MAX_CHANGES) this.reset();
    else this.#changes.push(...records);
  });

  /**
   * @param {string} selector it must depend only on the element's own attributes
   * @param {string[]} attributes the attributes that it tests
   */
  constructor(selector, attributes) {
    this.selector = selector;
    this.attributes = attributes;
  }

  /** Makes the next call search everything. Only that finds a shadow root that was attached to an old element. */
  reset() {
    this.#observer.disconnect();
    this.#matches = null;
    this.#changes = [];
  }

  /** @returns {Element[]} the matches in the document and its shadow roots, in document order within each root */
  current() {
    const changes = [...this.#changes.splice(0), ...this.#observer.takeRecords()];
    /** @type {Set<Element | Document>} */
    const scopes = new Set(this.#matches ? [] : [document]);
    const matches = this.#matches ?? new Set();
    for (const { target, addedNodes, type } of changes) {
      if (type === 'attributes') matches.add(/** @type {Element} */ (target));
      for (const node of addedNodes) if (node instanceof Element && node.isConnected) scopes.add(node);
    }
    for (const root of [...scopes].flatMap((scope) => rootsIn(scope))) {
      if (root instanceof Element) matches.add(root);
      else this.#observer.observe(root, { subtree: true, childList: true, attributeFilter: this.attributes });
      for (const element of root.querySelectorAll(this.selector)) matches.add(element);
    }
    const found = [...matches].filter((element) => element.isConnected && element.matches(this.selector));
    found.sort((a, b) => (a.compareDocumentPosition(b) & Node.DOCUMENT_POSITION_FOLLOWING ? -1 : 1));
    this.#matches = new Set(found);
    return found;
  }
}
