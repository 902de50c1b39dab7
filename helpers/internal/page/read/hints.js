// Describes what has no words: icons, and controls without a name.

import { ownBackground } from '../dom/contrast.js';
import { cleanText, truncate } from '../dom/text.js';
import { isBoxVisible, measurements, viewOf } from '../dom/visible.js';

/** @import { View } from '../dom/visible.js' */

const MAX_HINT_LENGTH = 40;
const MAX_HINT_CLASSES = 3;
const MIN_ICON_PX = 6;
const MAX_ICON_PX = 64;
/** Matches the class that names an icon, as in icon-lock, fa-lock or lock-icon. */
const ICON_CLASS = /^(?:(?:[\w-]*icons?|ico|i|fa|bi|mdi|ph|pi|ri|ti|bx|la|lucide|feather)[-_]+([a-z][\w-]*)|([a-z][\w-]*?)[-_]+icon)$/i;
/** Matches the names of sizes and styles, which icon sets write in the same way. */
const ICON_MODIFIER = /^(x*[sl]|sm|md|lg|small|medium|large|fw|solid|regular|light|thin|bold|brands|duotone|fill|outlined?|spin|left|right|inline|only|svg|wrapper|container|button|btn)$/i;

/**
 * @param {string} url
 * @returns {string} its fragment, or else its file name without the extension
 */
function fileNameOf(url) {
  return /^(data|blob):/.test(url) ? '' : (/#(.+)$/.exec(url) ?? /([^/.]+)[^/]*$/.exec(url.split('?')[0]))?.[1] ?? '';
}

/**
 * @param {string} className
 * @returns {string} the icon that it names, or ''
 */
function iconInClass(className) {
  const [, after, before] = ICON_CLASS.exec(className) ?? [];
  const name = after ?? before ?? '';
  return ICON_MODIFIER.test(name) ? '' : name;
}

/**
 * @param {Element} element
 * @returns {string} the name that an icon set's markup gives it, or ''
 */
function declaredIcon(element) {
  const sprite = element.localName === 'svg' ? element.querySelector('use')?.href.baseVal : '';
  const given = element.getAttribute('data-icon') || fileNameOf(sprite ?? '');
  if (given) return iconInClass(given) || given;
  return byRarity([...element.classList].filter(iconInClass)).map(iconInClass)[0] ?? '';
}

/**
 * @param {string} className
 * @returns {number} how many elements have it
 */
function usesOf(className) {
  const counts = (measurements().classCounts ??= new Map());
  if (counts.size === 0) {
    for (const element of document.querySelectorAll('[class]')) {
      for (const name of element.classList) counts.set(name, (counts.get(name) ?? 0) + 1);
    }
  }
  return counts.get(className) ?? 0;
}

/**
 * @param {string[]} classNames
 * @returns {string[]} the rarest first, because a class that many elements share says little about one of them
 */
function byRarity(classNames) {
  return classNames.toSorted((a, b) => usesOf(a) - usesOf(b));
}

/**
 * Returns the name of an icon: a small svg, or a small empty element that CSS draws with an image, a mask or a glyph.
 * @param {View} view
 * @returns {string} '' for any other element
 */
export function iconName(view) {
  const { element, style, tag } = view;
  if (tag !== 'svg' && (!(element instanceof HTMLElement) || tag === 'img' || !element.hasAttributes())) return '';
  const { width, height } = element.getBoundingClientRect();
  if (Math.min(width, height) < MIN_ICON_PX || Math.max(width, height) > MAX_ICON_PX || !isBoxVisible(view)) return '';
  if (tag === 'svg') return truncate(cleanText(declaredIcon(element)), MAX_HINT_LENGTH);
  let url = imageUrlOf(style);
  for (const pseudo of url === undefined ? ['::before', '::after'] : []) {
    const generated = getComputedStyle(element, pseudo);
    if (generated.content !== 'none') url ??= imageUrlOf(generated) ?? (/^"[^\s"]{1,2}"/u.test(generated.content) ? '' : undefined);
  }
  if (url === undefined) return '';
  const name = element.getAttribute('aria-label') || element.getAttribute('title') || declaredIcon(element) ||
    byRarity([...element.classList].filter((className) => !/^(icon|ico|sprite)s?$/i.test(className)))[0] || fileNameOf(url);
  return truncate(cleanText(name), MAX_HINT_LENGTH);
}

/**
 * @param {CSSStyleDeclaration} style
 * @returns {string | undefined} the URL of the image that it draws
 */
function imageUrlOf(style) {
  return /url\("(.*?)"\)/.exec(`${style.backgroundImage} ${style.maskImage} ${style.content}`)?.[1];
}

/**
 * Returns the element of the same kind next to this one. Each may be alone in a wrapper, such as a list item.
 * @param {Element} element
 * @returns {Element | undefined}
 */
export function neighbourOf(element) {
  const wrapper = element.parentElement;
  const cousins = [wrapper?.previousElementSibling, wrapper?.nextElementSibling].map((other) => other?.firstElementChild);
  const near = [element.previousElementSibling, element.nextElementSibling, ...(wrapper?.firstElementChild === element ? cousins : [])];
  return near.find((other) => other?.localName === element.localName) ?? undefined;
}

/**
 * @param {Element} element
 * @returns {string} the colour that fills it or its only child, as in #ff7f50, or ''
 */
function colourOf(element) {
  for (const part of element.childElementCount === 1 ? [element.children[0], element] : [element]) {
    const colour = ownBackground(viewOf(part).style);
    if (colour) return `#${colour.slice(0, 3).map((channel) => Math.round(channel).toString(16).padStart(2, '0')).join('')}`;
  }
  return '';
}

/**
 * @param {Element} element
 * @param {Element | undefined} neighbour
 * @returns {string} a value or a data attribute in which the two differ
 */
function differingValue(element, neighbour) {
  // The value attribute of a text field may be a secret.
  if (!neighbour || element.matches('textarea, select, input:not([type=radio], [type=checkbox])')) return '';
  const values = element.getAttributeNames()
    .filter((name) => /^(value$|data-)/.test(name) && neighbour.hasAttribute(name) && neighbour.getAttribute(name) !== element.getAttribute(name))
    .map((name) => element.getAttribute(name) ?? '');
  return values.find((value) => /[a-z]{3}|^#/i.test(value)) ?? values[0] ?? '';
}

/**
 * @param {Element} element
 * @returns {string} the names in its markup that say most about it
 */
function markupNames(element) {
  const parts = [element, ...[...element.querySelectorAll('[class], svg, img')].slice(0, 8)];
  const own = byRarity(parts.filter((part) => !(part instanceof SVGGeometryElement)).flatMap((part) => [...part.classList]));
  const drawings = parts.map((part) => {
    if (part instanceof HTMLImageElement) return fileNameOf(part.src);
    return part.matches('svg:has(use), [data-icon]') ? declaredIcon(part) : '';
  });
  // The strokes of a drawing often have a class that all drawings share.
  const strokes = byRarity(parts.filter((part) => part instanceof SVGGeometryElement).flatMap((part) => [...part.classList]))
    .filter((className) => own.length === 0 || usesOf(className) < usesOf(own[0]));
  const names = new Set([...drawings, ...own.filter(iconInClass), ...strokes, ...own].filter(Boolean));
  return [...names].slice(0, MAX_HINT_CLASSES).join(' ');
}

/**
 * Returns what best tells a control without words apart from its neighbours.
 * @param {Element} element
 * @param {Element} [drawn] the element that is shown in its place
 * @returns {string[]} the properties hint and color, if there is something to say
 */
export function hintsFor(element, drawn = element) {
  const neighbour = neighbourOf(element);
  const title = element.querySelector('[title]')?.getAttribute('title');
  // An id with digits or colons is usually generated.
  const given = title || element.getAttribute('name') || (/[\d:«]/.test(element.id) ? '' : element.id);
  const words = [differingValue(element, neighbour), given || markupNames(element) || element.id];
  const hint = truncate(cleanText(words.join(' ')), MAX_HINT_LENGTH);
  const details = hint ? [`hint=${JSON.stringify(hint)}`] : [];
  const other = drawn === element ? neighbour : neighbourOf(drawn);
  const colour = other ? colourOf(drawn) : '';
  if (other && colour && colour !== colourOf(other) && !hint.toLowerCase().includes(colour)) details.push(`color=${colour}`);
  return details;
}
