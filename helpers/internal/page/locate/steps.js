// Runs the steps of a selector in Playwright's syntax, or of a Playwright locator. Package locator parses them.

import { Failure, selectAll, shadowOf } from '../dom/core.js';
import { fullNameOf, labelsOf } from '../dom/name.js';
import { cleanText, truncate } from '../dom/text.js';
import { byXPath, hasHref } from './match.js';
import { mayBeInName } from './name-filter.js';
import { ariaRole, ariaStates, hasBox, isAriaHidden } from './states.js';

/** @typedef {{value: string, mode: 'part' | 'whole' | 'node' | 'regexp', flags?: string}} Pattern */
/**
 * @typedef {object} Step
 * @property {string} kind a key of SEARCHES or FILTERS, or nth, and, or, or group
 * @property {string} [value]
 * @property {string} [combinator]
 * @property {Pattern} [text]
 * @property {Record<string, unknown>} [states]
 * @property {number} [index]
 * @property {boolean} [not]
 * @property {Step[]} [inner]
 */
/** @typedef {Element | Document} Scope */

/**
 * The text of each element, during one query.
 * @type {Map<Node, string>}
 */
const texts = new Map();

/** @type {(element: Element) => boolean} */
const isTextless = (element) => /^(script|style|noscript)$/.test(element.localName) || Boolean(document.head?.contains(element));

/**
 * Returns the text in an element and its shadow root, whether or not it is visible.
 * @param {Node} node
 * @returns {string}
 */
export function textIn(node) {
  if (node instanceof Text) return node.data;
  if (!(node instanceof Element) || isTextless(node)) return '';
  if (node instanceof HTMLInputElement && /^(button|submit|reset)$/.test(node.type)) return node.value;
  let text = texts.get(node);
  if (text === undefined) {
    text = [...node.childNodes, ...(shadowOf(node)?.childNodes ?? [])].map(textIn).join('');
    if (texts.size === 0) queueMicrotask(() => texts.clear());
    texts.set(node, text);
  }
  return text;
}

/** @type {(text: string) => string} */
export const normalizeSpace = (text) => text.replace(/[\u200B\u00AD]/g, '').replace(/\s+/g, ' ').trim();

/**
 * @param {Pattern | undefined} pattern
 * @returns {(text: string) => boolean}
 */
function textTest(pattern) {
  if (!pattern) return () => true;
  if (pattern.mode === 'regexp') {
    try {
      const expression = new RegExp(pattern.value, pattern.flags);
      return (text) => text.search(expression) >= 0;
    } catch {
      throw new Failure('bad_argument', `/${truncate(cleanText(pattern.value), 120)}/ is not a valid regular expression`);
    }
  }
  const wanted = normalizeSpace(pattern.value);
  if (pattern.mode === 'part') return (text) => normalizeSpace(text).toLowerCase().includes(wanted.toLowerCase());
  return (text) => normalizeSpace(text) === wanted;
}

/**
 * Returns a test for the innermost elements that match a text.
 * @param {Step} step
 * @returns {(element: Element) => boolean}
 */
function ownTextTest({ text }) {
  const fits = textTest(text);
  if (text?.mode === 'node') {
    return (element) => {
      if (element instanceof HTMLInputElement) return fits(textIn(element));
      // Frameworks split a text into several nodes, with comments between them.
      const runs = [...element.childNodes].map((node) => (node instanceof Element ? '\0' : textIn(node))).join('').split('\0');
      return !isTextless(element) && runs.some(fits);
    };
  }
  /** @type {(element: Element) => boolean} */
  const contains = (element) => !isTextless(element) && fits(textIn(element));
  return (element) => contains(element) && ![...element.children, ...(shadowOf(element)?.children ?? [])].some(contains);
}

/**
 * @param {Element} element
 * @returns {string[]} the texts that label it
 */
function labelTexts(element) {
  const referenced = element.hasAttribute('aria-labelledby') ? element.ariaLabelledByElements : null;
  if (referenced?.length) return referenced.map(textIn);
  const own = element.getAttribute('aria-label');
  return own?.trim() ? [own] : labelsOf(element).map(textIn);
}

/**
 * @param {Step} step
 * @returns {(element: Element) => boolean}
 */
function roleTest({ value, text, states: { includeHidden, ...states } = {} }) {
  const fits = textTest(text);
  return (element) => {
    if (ariaRole(element) !== (value === 'image' ? 'img' : value)) return false;
    if (text && text.mode !== 'regexp' && !mayBeInName(element, text.value)) return false;
    const hidden = isAriaHidden(element);
    if (hidden && !includeHidden) return false;
    if (Object.entries(states).some(([name, state]) => ariaStates(element)[name] !== state)) return false;
    return !text || fits(fullNameOf(element) || (hidden ? normalizeSpace(textIn(element)) : ''));
  };
}

/**
 * @param {Step} step
 * @param {Scope} scope
 * @returns {Element[]}
 */
function byCompound({ value, combinator }, scope) {
  const selector = value || '*';
  try {
    document.createDocumentFragment().querySelector(selector);
  } catch {
    throw new Failure('bad_argument', `${truncate(cleanText(selector), 120)} is not valid CSS`, 'To match by text, write text=Save or :has-text("Save").');
  }
  if (!combinator) return selectAll(selector, scope);
  const element = scope instanceof Element ? scope : document.documentElement;
  let related = [element];
  if (combinator === '>') {
    related = [...element.children, ...(shadowOf(element)?.children ?? [])];
  } else if (combinator !== '&') {
    related = [];
    for (let next = element.nextElementSibling; next; next = combinator === '~' ? next.nextElementSibling : null) related.push(next);
  }
  return related.filter((candidate) => candidate.matches(selector));
}

/**
 * The steps that look for elements, starting from each element so far.
 * @type {Record<string, (step: Step, scope: Scope) => Element[]>}
 */
const SEARCHES = {
  css: byCompound,
  xpath: ({ value = '' }, scope) => byXPath(value, scope),
  href: ({ value = '' }, scope) => selectAll('a[href], area[href]', scope).filter((link) => hasHref(link, value)),
  role: (step, scope) => selectAll('*', scope).filter(roleTest(step)),
  text: (step, scope) => [...(scope instanceof Element ? [scope] : []), ...selectAll('*', scope)].filter(ownTextTest(step)),
  label({ text }, scope) {
    const fits = textTest(text);
    return selectAll('*', scope).filter((element) => labelTexts(element).some(fits));
  },
  attribute({ value = '', text }, scope) {
    const fits = textTest(text);
    return selectAll(`[${CSS.escape(value)}]`, scope).filter((element) => fits(element.getAttribute(value) ?? ''));
  },
  group: ({ inner = [] }, scope) => bySteps(inner, scope),
};

/**
 * The steps that keep some of the elements so far. root is where the selector started.
 * @type {Record<string, (step: Step, root: Scope) => (element: Element) => boolean>}
 */
const FILTERS = {
  visible: () => hasBox,
  ownText: ownTextTest,
  hasText({ text }) {
    const fits = textTest(text);
    return (element) => !isTextless(element) && fits(textIn(element));
  },
  has: ({ inner = [] }) => (element) => bySteps(inner, element).length > 0,
  and({ inner = [] }, root) {
    const others = new Set(bySteps(inner, root));
    return (element) => others.has(element);
  },
};

/**
 * @param {Element[]} elements
 * @returns {Element[]} each of them once, in the order of the document and then of its shadow roots
 */
function inOrder(elements) {
  const unique = new Set(elements);
  return unique.size < 2 ? [...unique] : selectAll('*', document).filter((element) => unique.has(element));
}

/**
 * @param {Step[]} steps
 * @param {Scope} root
 * @returns {Element[]}
 */
export function bySteps(steps, root) {
  let found = [root];
  const elements = () => found.filter((scope) => scope instanceof Element);
  for (const step of steps) {
    if (Object.hasOwn(SEARCHES, step.kind)) {
      const results = found.flatMap((scope) => SEARCHES[step.kind](step, scope));
      found = found.length > 1 ? inOrder(results) : results;
    } else if (Object.hasOwn(FILTERS, step.kind)) {
      const test = FILTERS[step.kind](step, root);
      found = elements().filter((element) => test(element) !== Boolean(step.not));
    } else if (step.kind === 'or') {
      found = inOrder([...elements(), ...bySteps(step.inner ?? [], root)]);
    } else if (step.kind === 'nth') {
      const element = found.at(step.index ?? 0);
      found = element ? [element] : [];
    } else {
      throw new Failure('bad_argument', 'a ref may only start a selector, and a frame locator may not be inside has, and or or');
    }
  }
  return elements();
}

/**
 * @param {Node} node
 * @returns {boolean} whether the page's own code can reach it, which it can't in a closed shadow root
 */
export function isInOpenTree(node) {
  const root = node.getRootNode();
  return !(root instanceof ShadowRoot) || (root.mode === 'open' && isInOpenTree(root.host));
}
