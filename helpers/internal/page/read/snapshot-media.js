// Writes images, icons, drawings, media players and gauges in a snapshot.

import { actsAsControl } from '../dom/aria.js';
import { fieldValue, nameOf, shapeTitle } from '../dom/name.js';
import { cleanText, truncate, visibleText } from '../dom/text.js';
import { isBoxVisible, isImageVisible } from '../dom/visible.js';
import { iconName } from './hints.js';
import { controlToken, MAX_HIDDEN_NAME_LENGTH, property, separated } from './snapshot-controls.js';

/** @import { View } from '../dom/visible.js' */
/** @import { Snapshot } from './snapshot.js' */

/** The parts of a drawing that a snapshot can show. */
const DRAWING_PARTS = 'text, foreignObject, a, :scope * > title, [aria-label], [onclick], [tabindex], [role]';

/**
 * Writes an icon that has no accessible name. Inside a control, it only records the icon for that control.
 * @param {Snapshot} snapshot
 * @param {View} view of an svg or an empty element
 * @returns {string} '' if nothing is written
 */
export function writeIcon(snapshot, view) {
  const { element, tag } = view;
  const isNamed = tag === 'svg' ? shapeTitle(element) || element.querySelector(DRAWING_PARTS) : element.matches('[role=img][aria-label]');
  const name = isNamed ? '' : iconName(view);
  if (!name) return '';
  snapshot.icons.push(name);
  return snapshot.muted ? '' : ` [icon ${JSON.stringify(name)}] `;
}

/**
 * Writes an SVG drawing or shape that has a title, followed by its parts.
 * @param {Snapshot} snapshot
 * @param {View} view
 * @param {string} title
 * @returns {string}
 */
function writeShape(snapshot, view, title) {
  const { element, tag } = view;
  const name = truncate(title, MAX_HIDDEN_NAME_LENGTH);
  let token = '';
  if (!snapshot.muted && isBoxVisible(view)) {
    // A chart often shows more when the pointer is on a shape. A clickable one gets its ref as a control.
    const isPartOfControl = actsAsControl(view) || (view.style.cursor === 'pointer' && element.parentElement?.childElementCount === 1);
    token = ` [img ${JSON.stringify(name)}${tag === 'svg' || isPartOfControl ? '' : ` ${snapshot.list(element, 'img', name)}`}] `;
  }
  return token + snapshot.children(view);
}

/**
 * @param {Snapshot} snapshot
 * @param {View} view
 * @param {string} role
 * @returns {string | null} null if the element is not an image, a media player or a gauge
 */
export function writeMedia(snapshot, view, role) {
  const { element, tag } = view;
  const title = shapeTitle(element);
  if (title && (!role || role === 'img' || role === 'group')) return writeShape(snapshot, view, title);
  const isObject = tag === 'object' && element.hasAttribute('data') && !visibleText(element) && !element.querySelector('img');
  if (isObject || tag === 'canvas' || tag === 'video' || tag === 'audio' || tag === 'embed') {
    if (!isBoxVisible(view)) return '';
    const name = truncate(nameOf(element), MAX_HIDDEN_NAME_LENGTH);
    return separated(snapshot, `[${tag}${name && ` ${JSON.stringify(name)}`} ${snapshot.list(element, tag, name)}]`);
  }
  if (tag === 'img' && element.hasAttribute('usemap') && isBoxVisible(view)) {
    const map = document.querySelector(`map[name="${CSS.escape(element.getAttribute('usemap')?.slice(1) ?? '')}"]`);
    const areas = [...(map?.querySelectorAll('area[href]') ?? [])];
    return areas.map((area) => separated(snapshot, controlToken(snapshot, area, 'link', '', element))).join('');
  }
  if (role !== 'img' && role !== 'progressbar' && role !== 'meter') return null;
  if (role === 'img' && tag !== 'img' && element.textContent?.trim() && visibleText(element)) return null;
  if (tag === 'svg' && element.querySelector(DRAWING_PARTS)) return null;
  if (snapshot.muted || !(role === 'img' ? isImageVisible(view) : isBoxVisible(view))) return '';
  const name = truncate(nameOf(element), MAX_HIDDEN_NAME_LENGTH);
  if (role === 'img') return name && `[img ${JSON.stringify(name)}]`;
  const native = element instanceof HTMLProgressElement || element instanceof HTMLMeterElement;
  const value = native ? element.hasAttribute('value') && `${element.value}/${element.max}` : fieldValue(element);
  return ` [${role}${name && ` ${JSON.stringify(name)}`}${value ? ` ${property('value', cleanText(value))}` : ''}] `;
}
