// Extracts and cleans the text that a user can read.

import { roleOf } from './aria.js';
import { parentViewOf } from './deep.js';
import { buttonCaption } from './name.js';
import { childrenInScreenOrder } from './order.js';
import { copiedText, gapBefore } from './svg-text.js';
import { isBoxVisible, isInline, isTextVisible, viewIn, viewOf } from './visible.js';

/** @import { View } from './visible.js' */

const UNPRINTABLE = /[\p{Cc}\p{Cs}\p{Default_Ignorable_Code_Point}\uFFF9-\uFFFB]+/gu;
const BEYOND_PLAIN_LATIN = /[^\n\t -~\u00A0-\u00AC\u00AE-\u034E\u2010-\u2027]/;
const JOINING_LETTER =
  /[\p{scx=Arab}\p{scx=Syrc}\p{scx=Mong}\p{scx=Deva}\p{scx=Beng}\p{scx=Guru}\p{scx=Gujr}\p{scx=Orya}\p{scx=Taml}\p{scx=Telu}\p{scx=Knda}\p{scx=Mlym}\p{scx=Sinh}\p{scx=Khmr}\p{scx=Mymr}]/u;

/**
 * Returns what to keep of a run of unprintable characters: its white space, or a joiner or variation selector that
 * changes how its neighbours are drawn.
 * @param {string} run
 * @param {number} at
 * @param {string} text
 * @returns {string}
 */
function printablePart(run, at, text) {
  const space = run.replace(/[\v\f\u0085]/g, '\n').replace(/[^\n\t\r]/g, '').replace(/\r\n?/g, '\n');
  if (space) return space;
  const before = [...text.slice(Math.max(0, at - 2), at)].pop() ?? '';
  const after = text.slice(at + run.length, at + run.length + 2);
  if (/[\p{Extended_Pictographic}\p{Emoji_Modifier}]/u.test(before)) {
    if (/^\uFE0F?\u200D$/.test(run) && /^\p{Extended_Pictographic}/u.test(after)) return run;
    return run === '\uFE0F' ? run : '';
  }
  if (run === '\uFE0F' && after.startsWith('\u20E3')) return run;
  return (run === '\u200C' || run === '\u200D') && JOINING_LETTER.test(before) ? run : '';
}

/**
 * Removes control codes and invisible Unicode characters, but keeps line breaks and tabs.
 * @param {string} text
 * @returns {string}
 */
export function printable(text) {
  return BEYOND_PLAIN_LATIN.test(text) ? text.replace(UNPRINTABLE, printablePart) : text;
}

/**
 * Returns printable text on one line, with its white space collapsed and trimmed.
 * @param {string} text
 * @returns {string}
 */
export function cleanText(text) {
  return printable(text).replace(/\s+/g, ' ').trim();
}

/**
 * Truncates text to at most limit characters, never inside a surrogate pair.
 * @param {string} text
 * @param {number} limit
 * @returns {string}
 */
export function truncate(text, limit) {
  return text.length <= limit ? text : `${text.slice(0, limit - 1).replace(/[\uD800-\uDBFF]$/, '')}…`;
}

/**
 * Returns an element's visible text on one line. Field values are left out, but the caption of an input button is
 * included.
 * @param {Element} element
 * @returns {string}
 */
export function visibleText(element) {
  return cleanText(rawVisibleText(viewOf(element)));
}

/**
 * Returns the visible text in a view without cleaning it, with a line break around each block.
 * @param {View} view
 * @returns {string}
 */
export function rawVisibleText(view) {
  const { element } = view;
  if (view.gone) return '';
  if (element.localName === 'br') return '\n';
  if (view.tag === 'use') return printable(copiedText(view));
  if (element instanceof HTMLInputElement) {
    return roleOf(element) === 'button' && isBoxVisible(view) ? buttonCaption(element) : '';
  }
  let text = '';
  for (const child of childrenInScreenOrder(view)) {
    if (child instanceof Text) {
      if (isTextVisible(child, view)) text += renderedText(child, view);
    } else if (child instanceof Element) {
      const inner = viewIn(view, child);
      if (inner.display === 'none') continue;
      const edge = isInline(inner) ? '' : inner.display === 'table-cell' ? ' ' : '\n';
      text += edge + rawVisibleText(inner) + edge;
    }
  }
  return text;
}

/**
 * Returns a text node's printable characters, with white space as its style renders it.
 * @param {Text} node
 * @param {View} view of its parent
 * @returns {string}
 */
export function renderedText(node, view) {
  view = parentViewOf(node, view);
  const text = styledText(node, view);
  return view.tag === 'tspan' || view.tag === 'textPath' ? gapBefore(node) + text : text;
}

/**
 * @param {Text} node
 * @param {View} view of its parent
 * @returns {string}
 */
function styledText(node, view) {
  const text = printable(node.data);
  if (!/[^\S ]| {2}/.test(text)) return text;
  view.keepsLines ??= view.style.getPropertyValue('white-space-collapse') !== 'collapse';
  return view.keepsLines ? text.replace(/[\u2028\u2029]/g, '\n') : text.replace(/\s+/g, ' ');
}

/**
 * @param {Element} link
 * @returns {string} its URL, as a path if it has this page's origin
 */
export function shortUrl(link) {
  const url = URL.parse(link.getAttribute('href') ?? '', link.baseURI);
  if (!url || (link.getAttribute('href') ?? '#') === '#' || /^(javascript|data):$/.test(url.protocol)) return '';
  if (url.origin !== location.origin || url.origin === 'null') return cleanText(url.href);
  const samePage = url.hash && url.pathname === location.pathname && url.search === location.search;
  return samePage ? url.hash : url.pathname + url.search + url.hash;
}

/**
 * @param {string} text
 * @returns {string}
 */
export function foldCase(text) {
  return text.normalize().toLowerCase().replace(/[‘’]/g, "'").replace(/[“”]/g, '"').replaceAll('…', '...');
}
