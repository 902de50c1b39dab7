// Reads SVG text, whose parts are placed by coordinates and may be copies of text elsewhere.

import { hasContrast, hasContrastWithOtherBox, isUnderCover } from './contrast.js';
import { isBoxVisible, MIN_OPACITY, MIN_TEXT_PX, overlaps } from './visible.js';

/** @import { View } from './visible.js' */

const PLACED = 'tspan:is([x], [y], [dx], [dy]), textPath';

/**
 * @param {DOMRect} box
 * @param {DOMMatrix} matrix
 * @returns {DOMRect}
 */
function transformed({ left, top, right, bottom }, matrix) {
  const [p1, p2, p3, p4] = [[left, top], [right, top], [right, bottom], [left, bottom]].map(([x, y]) => new DOMPoint(x, y).matrixTransform(matrix));
  return new DOMQuad(p1, p2, p3, p4).getBounds();
}

/**
 * Returns the white space that stands for the distance between a text node and the one before it. Parts that touch,
 * such as kerned letters or an exponent, get none.
 * @param {Text} node
 * @returns {string}
 */
export function gapBefore(node) {
  const placed = node.parentElement?.closest(PLACED);
  const text = placed?.closest('text');
  if (!placed || !text || !/\S/.test(node.data)) return '';
  const walker = document.createTreeWalker(text, NodeFilter.SHOW_TEXT, (other) => (/\S/.test(other.nodeValue ?? '') ? NodeFilter.FILTER_ACCEPT : NodeFilter.FILTER_SKIP));
  walker.currentNode = node;
  const previous = /** @type {Text | null} */ (walker.previousNode());
  if (!previous || placed.contains(previous)) return '';
  const toLocal = DOMMatrix.fromMatrix(text.getScreenCTM() ?? undefined).inverse();
  /** @type {(part: Text, index: number) => DOMRect} */
  const characterBox = (part, index) => {
    const range = new Range();
    range.setStart(part, index);
    range.setEnd(part, index + 1);
    return transformed(range.getBoundingClientRect(), toLocal);
  };
  const [last, first] = [characterBox(previous, previous.data.trimEnd().length - 1), characterBox(node, node.data.search(/\S/))];
  const height = Math.max(last.height, first.height);
  // Text that is only drawn through a copy can't be measured.
  if (!(height > 0)) return ' ';
  if (Math.abs(first.top + first.bottom - last.top - last.bottom) / 2 > 0.6 * height) return '\n';
  const isSpaced = /\s$/.test(previous.data) || /^\s/.test(node.data);
  return !isSpaced && Math.max(first.left - last.right, last.left - first.right) > 0.15 * height ? ' ' : '';
}

/**
 * @param {SVGGraphicsElement} source what a use element copies
 * @param {SVGTextElement} text the source, or a part of it
 * @param {DOMRect} drawn the box of the whole copy
 * @returns {DOMRect} the box of the text's copy, or of the whole copy if the source is not laid out
 */
function boxOfCopy(source, text, drawn) {
  const [whole, from, to] = [source.getBBox(), text.getScreenCTM(), source.getScreenCTM()];
  if (!from || !to || !whole.width || !whole.height) return drawn;
  const { x, y, width, height } = text.getBBox();
  const matrix = new DOMMatrix().translate(drawn.x, drawn.y).scale(drawn.width / whole.width, drawn.height / whole.height).translate(-whole.x, -whole.y);
  return transformed(new DOMRect(x, y, width, height), matrix.multiply(DOMMatrix.fromMatrix(to).inverse()).multiply(from));
}

/**
 * Returns the visible text that a use element draws, with a line break around each text. The browser hides the copy
 * from scripts, so its source is read instead.
 * @param {View} view
 * @returns {string}
 */
export function copiedText(view) {
  const { element: use } = view;
  if (!(use instanceof SVGUseElement) || !use.href.baseVal.startsWith('#')) return '';
  const source = /** @type {Document | ShadowRoot} */ (use.getRootNode()).getElementById(use.href.baseVal.slice(1));
  if (!(source instanceof SVGGraphicsElement) || !(source.matches('text') || source.querySelector('text')) || !isBoxVisible(view)) return '';
  const [drawn, original] = [use.getBoundingClientRect(), source.getBoundingClientRect()];
  // A copy at the place of its source is an outline or a shadow.
  if (original.width > 0 && Math.hypot(original.x - drawn.x, original.y - drawn.y) < MIN_TEXT_PX) return '';
  const inheritedFill = getComputedStyle(source.parentElement ?? source).fill;
  /** @type {(element: Element, opacity: number, box: DOMRect) => string} */
  const read = (element, opacity, box) => {
    const style = getComputedStyle(element);
    if (!element.matches('symbol, svg, g, a, text, tspan, textPath') || (style.display === 'none' && element.localName !== 'symbol')) return '';
    opacity *= Number(style.opacity);
    if (element instanceof SVGTextElement) box = boxOfCopy(source, element, drawn);
    // A copy inherits its colour from the use element.
    const copy = { ...view, opacity, style: style.fill === inheritedFill ? view.style : style };
    const isVisible = () => opacity >= MIN_OPACITY && style.visibility === 'visible' && parseFloat(style.fontSize) > 0 && box.height >= MIN_TEXT_PX
      && overlaps(box, view.bounds, 1.5) && (hasContrast(copy) || hasContrastWithOtherBox(box, copy)) && !isUnderCover(box, view);
    const content = [...element.childNodes].map((child) => {
      if (child instanceof Element) return read(child, opacity, box);
      return child instanceof Text && element.closest('text') && isVisible() ? gapBefore(child) + child.data.replace(/\s+/g, ' ') : '';
    }).join('');
    return content && element instanceof SVGTextElement ? `\n${content}\n` : content;
  };
  return read(source, view.opacity, drawn);
}
