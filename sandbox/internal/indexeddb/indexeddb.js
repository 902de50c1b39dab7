/* exported copyDatabases */

/**
 * Reads the origin's databases, or creates the given ones. It runs in an empty page, without any of the site's code.
 * @param {string} expectedOrigin
 * @param {any[] | null} toWrite
 * @returns {Promise<string>} JSON with the databases that were read, and the problems, which quote no value
 */
async function copyDatabases(expectedOrigin, toWrite) {
  // A larger database is a cache rather than a sign-in.
  const [maxRecords, maxLength, openTimeout] = [10_000, 4 << 20, 5000];
  const constants = { undefined, null: null, NaN, Infinity, '-Infinity': -Infinity, '-0': -0 };
  const arrays = {
    i8: Int8Array, ui8: Uint8Array, ui8c: Uint8ClampedArray, i16: Int16Array, ui16: Uint16Array, i32: Int32Array, ui32: Uint32Array,
    f32: Float32Array, f64: Float64Array, bi64: BigInt64Array, bui64: BigUint64Array,
  };
  /** @type {Set<string>} */
  const problems = new Set();
  class Unlendable extends Error {}

  /** @param {Uint8Array} bytes */
  const toBase64 = (bytes) => btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(''));
  /** @param {string} text */
  const fromBase64 = (text) => Uint8Array.from(atob(text), (char) => char.charCodeAt(0)).buffer;

  /** @type {(value: any, ids?: Map<object, number>) => unknown} */
  function encode(value, ids = new Map()) {
    const constant = Object.entries(constants).find((entry) => Object.is(entry[1], value));
    if (constant) return { v: constant[0] };
    if (typeof value === 'bigint') return { bi: `${value}` };
    if (typeof value !== 'object') return value;
    if (value instanceof Date) return { d: value.toJSON() ?? '' };
    if (value instanceof RegExp) return { r: { p: value.source, f: value.flags } };
    if (value instanceof ArrayBuffer) return { ab: { b: toBase64(new Uint8Array(value)) } };
    const array = Object.entries(arrays).find((entry) => value instanceof entry[1]);
    if (array) return { ta: { k: array[0], b: toBase64(new Uint8Array(value.buffer, value.byteOffset, value.byteLength)) } };
    if (ids.has(value)) return { ref: ids.get(value) };
    const id = ids.set(value, ids.size + 1).size;
    /** @param {Iterable<unknown>} items */
    const encodeAll = (items) => Array.from(items, (item) => encode(item, ids));
    if (Array.isArray(value)) return { id, a: encodeAll(value) };
    // Playwright has no form for these two.
    if (value instanceof Set) return { id, set: encodeAll(value) };
    if (value instanceof Map) return { id, map: Array.from(value, encodeAll) };
    if (Object.getPrototypeOf(value) !== Object.prototype) throw new Unlendable(`contains a ${value.constructor.name}`);
    return { id, o: Object.entries(value).map(([k, v]) => ({ k, v: encode(v, ids) })) };
  }

  /** @type {(form: any, objects?: Map<number, any>) => unknown} */
  function decode(form, objects = new Map()) {
    if (typeof form !== 'object' || form === null) return form;
    if ('v' in form) return Reflect.get(constants, form.v);
    if ('bi' in form) return BigInt(form.bi);
    if ('d' in form) return new Date(form.d);
    if ('r' in form) return new RegExp(form.r.p, form.r.f);
    if ('ab' in form) return fromBase64(form.ab.b);
    if ('ta' in form) return new (Reflect.get(arrays, form.ta.k))(fromBase64(form.ta.b));
    if ('ref' in form) return objects.get(form.ref);
    if ('e' in form) return new Error(form.e.m);
    /** @type {<T>(object: T, items: any[], add: (object: T, item: any) => unknown) => T} */
    const fill = (object, items, add) => {
      objects.set(form.id, object);
      for (const item of items) add(object, item);
      return object;
    };
    if ('a' in form) return fill(/** @type {unknown[]} */ ([]), form.a, (list, item) => list.push(decode(item, objects)));
    if ('set' in form) return fill(new Set(), form.set, (set, item) => set.add(decode(item, objects)));
    if ('map' in form) return fill(new Map(), form.map, (map, [key, item]) => map.set(decode(key, objects), decode(item, objects)));
    return fill({}, form.o, (object, { k, v }) => Object.defineProperty(object, k, { value: decode(v, objects), enumerable: true, configurable: true }));
  }

  /** @type {(request: IDBRequest) => Promise<any>} */
  const resultOf = (request) => new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

  /** @param {IDBObjectStore | IDBIndex} owner */
  const keyPathOf = ({ keyPath }) => (Array.isArray(keyPath) ? { keyPathArray: keyPath } : { keyPath: keyPath ?? undefined });

  /** @type {(database: IDBDatabase, store: IDBObjectStore) => Promise<object>} */
  async function readStore(database, store) {
    const indexes = Array.from(store.indexNames, (name) => store.index(name))
      .map((index) => ({ name: index.name, ...keyPathOf(index), multiEntry: index.multiEntry, unique: index.unique }));
    const [keys, values] = await Promise.all([store.getAllKeys(null, maxRecords + 1), store.getAll(null, maxRecords + 1)].map(resultOf));
    if (keys.length > maxRecords) throw new Unlendable(`has a store with over ${maxRecords} records`);
    const records = [];
    for (const [i, value] of values.entries()) {
      try {
        records.push({ keyEncoded: store.keyPath === null ? encode(keys[i]) : undefined, valueEncoded: encode(value) });
      } catch (error) {
        if (!(error instanceof Unlendable)) throw error;
        problems.add(`a record of "${database.name}" ${error.message}`);
      }
    }
    return { name: store.name, autoIncrement: store.autoIncrement, ...keyPathOf(store), indexes, records };
  }

  /** @param {{name: string}} listed */
  async function read({ name }) {
    const request = indexedDB.open(name);
    // The database has been deleted since it was listed, and must not be created again.
    request.onupgradeneeded = () => request.transaction?.abort();
    const opened = resultOf(request);
    const late = new Promise((_, reject) => setTimeout(reject, openTimeout, new Unlendable('is busy')));
    try {
      const database = await Promise.race([opened, late]);
      const names = [...database.objectStoreNames];
      const transaction = names.length > 0 && database.transaction(names);
      const stores = await Promise.all(names.map((store) => readStore(database, transaction.objectStore(store))));
      if (JSON.stringify(stores).length > maxLength) throw new Unlendable(`is over ${maxLength >> 20} MB`);
      return { name, version: database.version, stores };
    } finally {
      opened.then((database) => database.close(), () => {});
    }
  }

  /** @param {any} database */
  async function write({ name, version, stores }) {
    const request = indexedDB.open(name, version);
    // An exception here aborts the upgrade, so a database is created whole or not at all.
    request.onupgradeneeded = () => {
      for (const { name: storeName, keyPath, keyPathArray, autoIncrement, indexes, records } of stores ?? []) {
        const store = request.result.createObjectStore(storeName, { keyPath: keyPathArray ?? keyPath, autoIncrement });
        for (const index of indexes ?? []) store.createIndex(index.name, index.keyPathArray ?? index.keyPath, index);
        for (const record of records ?? []) {
          const key = store.keyPath === null ? record.key ?? decode(record.keyEncoded) : undefined;
          store.put('value' in record ? record.value : decode(record.valueEncoded), key);
        }
      }
    };
    (await resultOf(request)).close();
  }

  if (origin !== new URL(expectedOrigin).origin) throw new Error('another origin has loaded');
  const databases = [];
  for (const database of toWrite ?? await indexedDB.databases()) {
    try {
      databases.push(await (toWrite ? write : read)(database));
    } catch (error) {
      problems.add(`"${database.name}" ${error instanceof Unlendable ? error.message : `failed with ${/** @type {Error} */ (error).name}`}`);
    }
  }
  return JSON.stringify({ databases: databases.filter(Boolean), problems: [...problems] });
}
