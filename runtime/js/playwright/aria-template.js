// Matches an aria snapshot against a template, for toMatchAriaSnapshot.

const host = require('../host');

/** @typedef {string | RegExp} Text */
/** @typedef {{role: string, name?: Text, states: Record<string, string>, children: Item[]}} Item A text, and a property such as /url, has its value as name. */

const itemForm = /^(\/?\w+)(?: ("(?:\\.|[^"\\])*"|\/(?:\\.|[^/\\])*\/))?((?: \[[^\]]*\])*)(?::\s*(.*))?$/;

/**
 * @param {string} text As YAML has it.
 * @param {boolean} allowsRegExp
 * @returns {Text}
 */
function textOf(text, allowsRegExp) {
  const plain = text[0] === '"' ? JSON.parse(text) : text.replace(/^'(.*)'$/, (_, inner) => inner.replaceAll("''", "'"));
  return allowsRegExp && /^\/.+\/$/.test(plain) ? new RegExp(plain.slice(1, -1)) : plain;
}

/**
 * @param {string} yaml
 * @param {boolean} isTemplate
 * @returns {Item[]}
 */
function parse(yaml, isTemplate) {
  /** @type {{indent: number, children: Item[]}[]} */
  const open = [{ indent: -1, children: [] }];
  for (const line of yaml.split('\n').filter((each) => each.trim())) {
    const entry = /^\s*- (.*?)\s*$/.exec(line)?.[1].replace(/^'((?:''|[^'])*)'/, (_, key) => key.replaceAll("''", "'"));
    const [, role, name, states, value] = itemForm.exec(entry ?? '') ?? [];
    if (!role || role === '/children') {
      throw host.failure('bad_argument', `the line ${host.json(line.trim())} isn't supported in a template`, 'Write lines as ariaSnapshot() returns them.');
    }
    /** @type {Item} */
    const item = { role, name: name ? textOf(name, isTemplate) : undefined, states: {}, children: [] };
    for (const [, key, state = 'true'] of states.matchAll(/\[(\w+)(?:=([^\]]*))?\]/g)) item.states[key] = state;
    if (value && /^(text$|\/)/.test(role)) item.name = textOf(value, isTemplate);
    else if (value) item.children.push({ role: 'text', name: textOf(value, isTemplate), states: {}, children: [] });
    const indent = line.indexOf('-');
    while (open[0].indent >= indent) open.shift();
    open[0].children.push(item);
    open.unshift({ indent, children: item.children });
  }
  return open[open.length - 1].children;
}

/** @type {(item: Item, wanted: Item) => boolean} */
function fits(item, { role, name, states, children }) {
  const actual = `${item.name ?? ''}`;
  return item.role === role && (name instanceof RegExp ? name.test(actual) : actual === (name ?? actual)) &&
    Object.entries(states).every(([key, state]) => (item.states[key] ?? 'false') === state) && containsInOrder(item.children, children);
}

/** @type {(items: Item[], wanted: Item[]) => boolean} */
function containsInOrder(items, wanted) {
  return items.reduce((count, item) => count + Number(count < wanted.length && fits(item, wanted[count])), 0) === wanted.length;
}

/**
 * Returns a test of whether a snapshot has the template's items, as siblings and in order, at any depth.
 * @param {string} template
 * @returns {(snapshot: string) => boolean}
 */
exports.templateTest = (template) => {
  const wanted = parse(template, true);
  /** @type {(items: Item[]) => boolean} */
  const search = (items) => containsInOrder(items, wanted) || items.some(({ children }) => search(children));
  return (snapshot) => search(parse(snapshot, false));
};
