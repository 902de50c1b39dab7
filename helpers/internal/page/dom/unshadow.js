// A form's fields shadow its properties: with <input name=children>, form.children is that input.
//
// No module imports this one. The bundler rewrites each `x.name` in the page code to `unshadowed(x).name`, if forms
// have a property of that name (see internal/bundlepage). It also rewrites `const { name } = x`, but not a
// destructured parameter or `x[name]`, so don't use those on an element that may be a form.
// A document's named elements shadow its properties only in the main world, so a document needs none of this.

const formPrototype = HTMLFormElement.prototype;

/** @type {ProxyHandler<HTMLFormElement>} */
const throughPrototype = {
  get(form, name) {
    const value = Reflect.get(formPrototype, name, form);
    return typeof value === 'function' ? value.bind(form) : value;
  },
  set(form, name, value) {
    const setter = /** @type {any} */ (formPrototype).__lookupSetter__(name);
    setter?.call(form, value);
    return Boolean(setter);
  },
};

/**
 * Returns an object that has the value's true properties.
 * @template T
 * @param {T} value
 * @returns {T}
 */
export function unshadowed(value) {
  // This is several times faster than instanceof.
  return Object.getPrototypeOf(value) === formPrototype ? /** @type {T} */ (new Proxy(/** @type {any} */ (value), throughPrototype)) : value;
}
