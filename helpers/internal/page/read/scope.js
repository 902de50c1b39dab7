// Which part of a document a look takes in.

import { roleOf } from '../dom/aria.js';
import { backdropOf, blankCovers } from '../dom/contrast.js';
import { idOf, liveElement, parentOf } from '../dom/core.js';
import { frameMatrix } from '../dom/geometry.js';
import { cleanText } from '../dom/text.js';
import { common, drawnChildren, hitsAtCentre, screenArea, startSurvey, viewIn, viewOf } from '../dom/visible.js';
import { transformedArea } from './capture.js';

/** @import { Colour } from '../dom/contrast.js' */
/** @import { Area, View } from '../dom/visible.js' */

/**
 * @typedef {object} SnapshotRequest
 * @property {number} [within] the element to show in place of the document
 * @property {boolean} [viewport] only what is on screen
 * @property {Area} [area] the part of this frame that is on screen
 * @property {Colour | null} [backdrop] what lies behind this frame
 * @property {boolean} [interactive] only controls and headings
 * @property {boolean} [plain] no marks on what only acts as a control, or scrolls
 * @property {boolean} [urls]
 * @property {boolean} [listed] give the controls as a list too, which locators and boxes need
 * @property {boolean} [locators]
 * @property {boolean} [boxes] where each control is
 */

/** @typedef {{id: number, area: Area, backdrop: Colour | null}} ListedFrame */

/** @type {(element: Element) => string} Go puts the frame's own text in its place. */
export const frameMark = (element) => `\u0003${idOf(element)}\u0004`;

/**
 * Starts a fresh look at the document, as a request from Go describes it.
 * @param {SnapshotRequest} request
 * @returns {Node[]} what to walk
 */
export function beginLook({ within, viewport, area, backdrop }) {
  const look = startSurvey(viewport ? (area ?? screenArea()) : null);
  look.backdrop = backdrop ?? null;
  look.covers = blankCovers();
  if (within) return sectionOf(liveElement(within));
  return document.documentElement ? [document.documentElement] : [];
}

/**
 * @param {Element} element
 * @returns {number} from 1, or 0 if it is no heading
 */
export function headingLevel(element) {
  if (roleOf(element) !== 'heading') return 0;
  const level = Number(element.getAttribute('aria-level')) || Number(element.localName[1]) || 2;
  return Math.min(Math.max(level, 1), 6);
}

/**
 * What `within` stands for: an element, or for a heading the section that it starts.
 * @param {Element} element
 * @returns {Node[]} siblings
 */
function sectionOf(element) {
  const level = headingLevel(element);
  if (!level) return [element];
  /** @type {(node: Node) => boolean} */
  const endsSection = (node) =>
    node instanceof Element &&
    [node, ...node.querySelectorAll('h1, h2, h3, h4, h5, h6, [role=heading]')].some((other) => (headingLevel(other) || 7) <= level);
  // A heading is often wrapped, alone or with a few words such as "edit".
  const room = (element.textContent ?? '').length + 24;
  /** @type {(wrapper: Element) => boolean} */
  const onlyWraps = (wrapper) => {
    if (!/^(div|header|hgroup|a|span)$/.test(wrapper.localName)) return false;
    return cleanText(wrapper.textContent ?? '').length <= room && !wrapper.querySelector('p, ul, ol, table, input, select, textarea');
  };
  let start = element;
  while (start.parentElement && onlyWraps(start.parentElement)) start = start.parentElement;
  /** @type {Node[]} */
  const nodes = [start];
  for (let node = start.nextSibling; node && !endsSection(node); node = node.nextSibling) nodes.push(node);
  return nodes;
}

/**
 * What a frame needs to know of its surroundings.
 * @param {View} view
 * @returns {ListedFrame}
 */
export function listFrame(view) {
  const { element, bounds } = view;
  const area = transformedArea(common(element.getBoundingClientRect(), bounds), frameMatrix(element).inverse());
  return { id: idOf(element), area, backdrop: backdropOf(view) };
}

/**
 * The boxes outside a modal that float over it, as its menus and toasts often do.
 * @param {Element} modal
 * @returns {Element[]}
 */
export function floatersOver(modal) {
  const around = new Set();
  for (let at = parentOf(modal); at; at = parentOf(at)) around.add(at);
  /** @type {(view: View) => Element[]} */
  const search = (view) => {
    const { element } = view;
    if (view.gone || element === modal) return [];
    if (!around.has(element) && /fixed|absolute/.test(view.style.position) && hitsAtCentre(element).includes(element)) return [element];
    return drawnChildren(view).flatMap((child) => (child instanceof Element ? search(viewIn(view, child)) : []));
  };
  return modal.matches(':modal') ? [] : search(viewOf(document.documentElement));
}
