// Runs in the main world, on the value that a script's code returned. The page may have replaced any global or array
// method there, so this uses syntax instead, and reaches the few built-ins that it needs through literals.

/**
 * Copies a result into values that JSON can represent. The protocol would return {} for a date, a map or a node.
 * @param {any} result
 * @param {boolean} isCalled whether result is a function that the script wants called
 * @returns {Promise<unknown>}
 */
async function exportResult(result, isCalled) {
  const plain = /** @type {any} */ ({});
  // This is Symbol.iterator.
  const iterator = plain.constructor.getOwnPropertySymbols(''.constructor.prototype)[0];
  /** @typedef {{value: object, outer: Path} | null} Path the objects that are being copied, innermost first */

  // This is what remains of the limit on a reply. V8's side-effect check allows a write to an array, but not to a let.
  const room = [96 << 20];

  /** @type {(text: string) => string} Refuses a result that is sure to be too large, before the browser serializes it. */
  function counted(text) {
    room[0] -= text.length;
    if (room[0] < 0) throw new Error('run-browser: result too large');
    return text;
  }

  /** @type {(value: any, path: Path) => unknown} */
  function copy(value, path) {
    if (typeof value === 'string') return counted(value);
    if (typeof value === 'bigint') return `${value}`;
    if (typeof value === 'number') return value - value === 0 ? value : null;
    if (typeof value === 'function' || typeof value === 'symbol') return undefined;
    if (typeof value !== 'object' || value === null) return value;
    if (value.window === value) return '[Window]';
    const tag = plain.toString.call(value);
    const node = nodeLabel(value, tag);
    if (node) return `[${node} node: return its properties]`;
    for (let at = path; at; at = at.outer) if (at.value === value) return '[Circular]';
    return copyObject(value, tag, { value, outer: path });
  }

  /** @type {(value: any, tag: string) => string} Returns '' for a value that is not a node. */
  function nodeLabel(value, tag) {
    // Named elements shadow the properties of a document and of a form.
    if (tag === '[object HTMLDocument]') return '#document';
    const isForm = tag === '[object HTMLFormElement]';
    if (!isForm && (typeof value.nodeType !== 'number' || typeof value.cloneNode !== 'function')) return '';
    const id = isForm ? plain.constructor.getOwnPropertyDescriptor(Element.prototype, 'id').get.call(value) : value.id;
    return `${isForm ? 'form' : value.nodeName.toLowerCase()}${id ? `#${id}` : ''}`;
  }

  /** @type {(value: any, tag: string, path: Path) => unknown} */
  function copyObject(value, tag, path) {
    if (tag === '[object Error]' || (Error?.prototype && value instanceof Error)) return { name: value.name, message: value.message };
    if (tag === '[object RegExp]') return `${value}`;
    if (tag === '[object Date]') return value.getTime() === value.getTime() ? value.toISOString() : null;
    if (tag === '[object ArrayBuffer]') return copy(new Uint8Array(value), path);
    const fields = plain.constructor.create(null);
    /** @type {(key: string, item: unknown) => void} */
    const addField = (key, item) => {
      const copied = copy(item, path);
      if (copied !== undefined) fields[counted(key)] = copied;
    };
    if (tag === '[object Map]') {
      for (const entry of value) addField(typeof entry[0] === 'symbol' ? entry[0].toString() : `${entry[0]}`, entry[1]);
      return fields;
    }
    if (typeof value[iterator] === 'function') return copyItems(value, tag, path);
    if (typeof value.toJSON === 'function' && value.toJSON !== plain.toJSON) return copy(value.toJSON(), path);
    // V8's side-effect check rejects the bytecode for a plain value[key] in a for...in loop.
    for (const key in value) if (plain.hasOwnProperty.call(value, key)) addField(key, value[`${key}`]);
    return fields;
  }

  /** @type {(iterable: any, tag: string, path: Path) => unknown[]} */
  function copyItems(iterable, tag, path) {
    const items = [];
    if (tag === '[object Array]' || iterable[iterator] === [][iterator]) {
      for (let i = 0; i < iterable.length; i++) items[i] = copy(iterable[i], path) ?? null;
    } else {
      for (const item of iterable) items[items.length] = copy(item, path) ?? null;
    }
    return items;
  }

  return copy(await (isCalled ? result() : result), null);
}
