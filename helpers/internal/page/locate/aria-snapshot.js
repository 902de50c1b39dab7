// Writes the accessibility tree in the YAML form of Playwright's ariaSnapshot.

import { isSecretField, isTextInput } from '../dom/aria.js';
import { fullNameOf } from '../dom/name.js';
import { flatChildren } from '../dom/visible.js';
import { ariaRole, ariaStates, isAriaHidden } from './states.js';
import { normalizeSpace } from './steps.js';

/** @typedef {string | {key: string, url: string | null, placeholder: string | null, children: Item[]}} Item */

/**
 * @param {Node} node
 * @returns {Item[]} its text, its own item, or the items inside it if it has no role
 */
function itemsOf(node) {
  if (node instanceof Text) return [node.data];
  if (!(node instanceof Element) || isAriaHidden(node)) return [];
  const role = node.localName === 'iframe' ? 'iframe' : ariaRole(node);
  const inside = isTextInput(node) ? [isSecretField(node) ? '' : node.value] : [...flatChildren(node)].flatMap(itemsOf);
  if (!role) return getComputedStyle(node).display === 'inline' && node.localName !== 'br' ? inside : [' ', ...inside, ' '];
  const name = fullNameOf(node);
  const states = Object.entries(ariaStates(node)).filter(([, state]) => state).map(([key, state]) => (state === true ? ` [${key}]` : ` [${key}=${state}]`));
  const children = joinTexts(inside);
  const placeholder = role === 'textbox' ? node.getAttribute('placeholder') : null;
  return [{
    key: role + (name ? ` ${JSON.stringify(name)}` : '') + states.join(''),
    url: role === 'link' ? node.getAttribute('href') : null,
    placeholder: placeholder === name ? null : placeholder,
    children: children.length === 1 && children[0] === name ? [] : children,
  }];
}

/**
 * @param {Item[]} items
 * @returns {Item[]} the items with neighbouring texts joined, and empty ones left out
 */
function joinTexts(items) {
  /** @type {Item[]} */
  const joined = [];
  for (const item of items) joined.push(typeof item === 'string' && typeof joined.at(-1) === 'string' ? joined.pop() + item : item);
  return joined.map((item) => (typeof item === 'string' ? normalizeSpace(item) : item)).filter(Boolean);
}

/** @type {(text: string) => boolean} */
const needsQuotes = (text) => /^$|^[-&*[\],?!>|@"'#%]|:(\s|$)|\s#|[{}`]|^(y|n|yes|no|true|false|on|off|null)$/i.test(text) || !Number.isNaN(Number(text));
/** @type {(text: string) => string} */
const scalar = (text) => (needsQuotes(text) ? JSON.stringify(text) : text);

/**
 * @param {Item} item
 * @returns {string[]}
 */
function linesOf(item) {
  if (typeof item === 'string') return [`- text: ${scalar(item)}`];
  const { url, placeholder, children } = item;
  const key = needsQuotes(item.key) ? `'${item.key.replaceAll("'", "''")}'` : item.key;
  const properties = Object.entries({ url, placeholder }).flatMap(([name, value]) => (value === null ? [] : [`- /${name}: ${scalar(value)}`]));
  if (properties.length === 0 && children.length === 1 && typeof children[0] === 'string') return [`- ${key}: ${scalar(children[0])}`];
  const inner = [...properties, ...children.flatMap(linesOf)];
  return [`- ${key}${inner.length > 0 ? ':' : ''}`, ...inner.map((line) => `  ${line}`)];
}

/**
 * @param {Element} element
 * @returns {string}
 */
export function ariaSnapshot(element) {
  return joinTexts(itemsOf(element)).flatMap(linesOf).join('\n');
}
