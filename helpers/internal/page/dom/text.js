// Text as a person reads it.

import { roleOf } from './aria.js';
import { parentViewOf } from './deep.js';
import { buttonCaption } from './name.js';
import { drawnChildren, isBoxSeen, isInline, isTextSeen, viewIn, viewOf } from './visible.js';

/** @import { View } from './visible.js' */

const UNPRINTABLE = /[\p{Cc}\p{Cs}\p{Default_Ignorable_Code_Point}\uFFF9-\uFFFB]+/gu;
const BEYOND_PLAIN_LATIN = /[^\n\t -~\u00A0-\u00AC\u00AE-\u034E\u2010-\u2027]/;
const JOINING_LETTER =
  /[\p{scx=Arab}\p{scx=Syrc}\p{scx=Mong}\p{scx=Deva}\p{scx=Beng}\p{scx=Guru}\p{scx=Gujr}\p{scx=Orya}\p{scx=Taml}\p{scx=Telu}\p{scx=Knda}\p{scx=Mlym}\p{scx=Sinh}\p{scx=Khmr}\p{scx=Mymr}]/u;

/**
 * What stays of a run of unprintable characters: its white space, or the one
 * joiner or selector that changes how its neighbours are drawn.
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
 * Drops control codes and invisible Unicode, and keeps line breaks and tabs.
 * @param {string} text
 * @returns {string}
 */
export function printable(text) {
  return BEYOND_PLAIN_LATIN.test(text) ? text.replace(UNPRINTABLE, printablePart) : text;
}

/**
 * Printable text on one line, with its white space collapsed and trimmed.
 * @param {string} text
 * @returns {string}
 */
export function cleanText(text) {
  return printable(text).replace(/\s+/g, ' ').trim();
}

/**
 * Cuts text to at most limit characters, never inside a surrogate pair.
 * @param {string} text
 * @param {number} limit
 * @returns {string}
 */
export function shortened(text, limit) {
  return text.length <= limit ? text : `${text.slice(0, limit - 1).replace(/[\uD800-\uDBFF]$/, '')}…`;
}

/**
 * What a person sees written in an element, on one line. Fields add nothing,
 * but a button made of an input adds its caption.
 * @param {Element} element
 * @returns {string}
 */
export function visibleText(element) {
  return cleanText(seenText(viewOf(element)));
}

/**
 * The uncleaned text that is seen in a view, with a line break around each block.
 * @param {View} view
 * @returns {string}
 */
export function seenText(view) {
  const { element } = view;
  if (view.gone) return '';
  if (element.localName === 'br') return '\n';
  if (element instanceof HTMLInputElement) {
    return roleOf(element) === 'button' && isBoxSeen(view) ? buttonCaption(element) : '';
  }
  let text = '';
  for (const child of drawnChildren(view)) {
    if (child instanceof Text) {
      if (isTextSeen(child, view)) text += drawnText(child, view);
    } else if (child instanceof Element) {
      const inner = viewIn(view, child);
      if (inner.display === 'none') continue;
      const edge = isInline(inner) ? '' : inner.display === 'table-cell' ? ' ' : '\n';
      text += edge + seenText(inner) + edge;
    }
  }
  return text;
}

/**
 * A text node's printable characters, with white space as its style draws it.
 * @param {Text} node
 * @param {View} view of its parent
 * @returns {string}
 */
export function drawnText(node, view) {
  view = parentViewOf(node, view);
  const text = printable(node.data);
  if (!/[^\S ]| {2}/.test(text)) return text;
  view.keepsLines ??= view.style.getPropertyValue('white-space-collapse') !== 'collapse';
  return view.keepsLines ? text.replace(/[\u2028\u2029]/g, '\n') : text.replace(/\s+/g, ' ');
}

/**
 * @param {Element} link
 * @returns {string} where it leads, as a path if that is on this origin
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
