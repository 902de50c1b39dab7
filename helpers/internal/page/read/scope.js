// Decides which part of a document a snapshot covers.

import { roleOf } from '../dom/aria.js';
import { backdropOf, blankCovers } from '../dom/contrast.js';
import { attachedElement, idOf, parentOf } from '../dom/core.js';
import { frameMatrix } from '../dom/geometry.js';
import { rootElement } from '../dom/inspector.js';
import { cleanText } from '../dom/text.js';
import {
  hitsAtCentre, intersection, renderedChildren, startMeasurements, viewIn, viewOf, viewportArea,
} from '../dom/visible.js';
import { transformedArea } from './capture.js';

/** @import { Colour } from '../dom/contrast.js' */
/** @import { Area, View } from '../dom/visible.js' */

/**
 * @typedef {object} SnapshotRequest
 * @property {number} [within] the element to show instead of the whole document
 * @property {boolean} [viewport] only what is on screen
 * @property {Area} [area] the part of this frame that is on screen
 * @property {Colour | null} [backdrop] the colour behind this frame
 * @property {boolean} [interactive] only controls and headings
 * @property {boolean} [plain] do not mark scrollable boxes, or elements that are controls only by behaviour
 * @property {boolean} [urls]
 * @property {boolean} [listed] also return the controls as a list, which locators and boxes need
 * @property {boolean} [locators]
 * @property {boolean} [boxes] include the position of each control
 */

/** @typedef {{id: number, area: Area, backdrop: Colour | null}} ListedFrame */

/** @type {(element: Element) => string} Returns a placeholder that Go replaces with the frame's text. */
export const frameMark = (element) => `\u0003${idOf(element)}\u0004`;

/**
 * Starts new measurements of the document for a request from Go.
 * @param {SnapshotRequest} request
 * @returns {Node[]} the nodes to walk
 */
export function beginSnapshot({ within, viewport, area, backdrop }) {
  const measured = startMeasurements(viewport ? (area ?? viewportArea()) : null);
  measured.backdrop = backdrop ?? null;
  measured.covers = blankCovers();
  if (within) return sectionOf(attachedElement(within));
  return document.documentElement ? [document.documentElement] : [];
}

/**
 * Returns the ids of the root element, and of an element that contains all that `within` selects.
 * @param {number} within
 * @returns {{root: number, part: number}}
 */
export function partToRead(within) {
  const root = rootElement();
  const nodes = within ? sectionOf(attachedElement(within)) : [];
  const part = nodes.length > 1 ? nodes[0].parentElement : nodes[0];
  // In a shadow root, a slot may show elements from anywhere.
  return { root, part: part instanceof Element && part.getRootNode() === document ? idOf(part) : root };
}

/**
 * @param {Element} element
 * @returns {number} its level, starting at 1, or 0 if it is not a heading
 */
export function headingLevel(element) {
  if (roleOf(element) !== 'heading') return 0;
  const level = Number(element.getAttribute('aria-level')) || Number(element.localName[1]) || 2;
  return Math.min(Math.max(level, 1), 6);
}

/**
 * Returns the nodes that `within` selects: the element, or for a heading, the section that it starts.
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
 * Returns what a child frame's snapshot needs to know about its surroundings.
 * @param {View} view
 * @returns {ListedFrame}
 */
export function listFrame(view) {
  const { element, bounds } = view;
  const area = transformedArea(intersection(element.getBoundingClientRect(), bounds), frameMatrix(element).inverse());
  return { id: idOf(element), area, backdrop: backdropOf(view) };
}

/**
 * Returns the elements outside a modal dialog that are shown above it, as its menus and toasts often are.
 * @param {Element} modal
 * @returns {Element[]}
 */
export function elementsAbove(modal) {
  const around = new Set();
  for (let at = parentOf(modal); at; at = parentOf(at)) around.add(at);
  /** @type {(view: View) => Element[]} */
  const search = (view) => {
    const { element } = view;
    if (view.gone || element === modal) return [];
    if (!around.has(element) && /fixed|absolute/.test(view.style.position) && hitsAtCentre(element).includes(element)) return [element];
    return renderedChildren(view).flatMap((child) => (child instanceof Element ? search(viewIn(view, child)) : []));
  };
  return modal.matches(':modal') ? [] : search(viewOf(document.documentElement));
}
