// Runs under V8's side-effect check, for pure.js. It imitates the classes that only read a page, but that the check
// rejects. The browser's own FormData also runs the page's formdata listeners, and this one doesn't.

/**
 * @param {() => never} refuse
 * @param {(node: Node, name: string) => any} nodeProperty
 */
function makeDom(refuse, nodeProperty) {
  /** @type {(field: any, disabled: Element[]) => string[]} Returns the values that a field submits. */
  function valuesOf(field, disabled) {
    const { localName, type } = field;
    if (localName.includes('-')) refuse();
    if (!['input', 'select', 'textarea'].includes(localName) || !field.name || disabled.includes(field)) return [];
    if (localName === 'select') return [...field.options].filter((option) => option.selected && !disabled.includes(option)).map((option) => option.value);
    if (type === 'file') return field.files.length > 0 ? [...field.files] : [/** @type {any} */ ({})];
    const isLeftOut = type === 'checkbox' || type === 'radio' ? !field.checked : ['submit', 'image', 'reset', 'button'].includes(type);
    return isLeftOut ? [] : [field.value];
  }

  class FormData {
    /** @type {(form?: HTMLFormElement, submitter?: HTMLElement) => [string, any][]} */
    static pairsOf(form, submitter) {
      if (form === undefined) return [];
      if (!(form instanceof HTMLFormElement)) throw new TypeError("Failed to construct 'FormData': parameter 1 is not of type 'HTMLFormElement'.");
      const fields = [...Object.getOwnPropertyDescriptor(HTMLFormElement.prototype, 'elements')?.get?.call(form) ?? []];
      let root = /** @type {any} */ (form);
      while (nodeProperty(root, 'parentNode')) root = nodeProperty(root, 'parentNode');
      const disabled = submitter ? refuse() : [...root.querySelectorAll(':disabled')];
      return fields.flatMap((field) => valuesOf(field, disabled).map((value) => /** @type {[string, any]} */ ([field.name, value])));
    }

    /** @param {[HTMLFormElement?, HTMLElement?]} args */
    constructor(...args) { this.pairs = FormData.pairsOf(...args); }

    /** @param {string} name */
    getAll(name) { return this.pairs.filter((pair) => pair[0] === name).map((pair) => pair[1]); }

    /** @param {string} name */
    get(name) { return this.getAll(name)[0] ?? null; }

    /** @param {string} name */
    has(name) { return this.getAll(name).length > 0; }

    /** @param {(value: unknown, name: string, all: FormData) => void} visit */
    forEach(visit) { this.pairs.forEach((pair) => visit(pair[1], pair[0], this)); }

    keys() { return this.pairs.map((pair) => pair[0]).values(); }
    values() { return this.pairs.map((pair) => pair[1]).values(); }
    entries() { return this.pairs.values(); }
    [Symbol.iterator]() { return this.entries(); }
    append() { refuse(); }
    set() { refuse(); }
    delete() { refuse(); }
  }

  /**
   * Returns a TreeWalker, or a NodeIterator, that can only go forward.
   * @param {boolean} isIterator an iterator starts before its root, and enters the nodes that its filter rejects
   * @param {Node} root
   * @param {number} [whatToShow]
   * @param {any} [filter]
   */
  function walk(isIterator, root, whatToShow = 0xffffffff, filter = null) {
    const [accept, reject, skip] = [1, 2, 3];
    /** @param {Node} node */
    function judge(node) {
      if (!(whatToShow & (1 << (nodeProperty(node, 'nodeType') - 1)))) return skip;
      return filter ? Number(typeof filter === 'function' ? filter(node) : filter.acceptNode(node)) : accept;
    }
    /** @type {(from: Node, enters: boolean) => Node | null} */
    function following(from, enters) {
      let next = enters ? nodeProperty(from, 'firstChild') : null;
      for (let node = from; !next && node && node !== root; node = nodeProperty(node, 'parentNode')) next = nodeProperty(node, 'nextSibling');
      return next;
    }
    const started = [!isIterator];
    const walker = {
      root, whatToShow, filter, currentNode: root, nextNode,
      previousNode: refuse, parentNode: refuse, firstChild: refuse, lastChild: refuse, nextSibling: refuse, previousSibling: refuse,
    };
    /** @returns {Node | null} */
    function nextNode() {
      let node = started[0] ? following(walker.currentNode, true) : root;
      started[0] = true;
      while (node) {
        const verdict = judge(node);
        if (verdict === accept) return (walker.currentNode = node);
        node = following(node, isIterator || verdict !== reject);
      }
      return null;
    }
    return walker;
  }

  return { FormData, walk };
}
