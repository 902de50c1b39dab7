// Decides whether text contrasts with what is painted behind it.

import { isContainingBlock } from './clip.js';
import { MAX_DEPTH } from './deep.js';
import {
  intersection, isBoxVisible, measurements, MIN_OPACITY, overlaps, renderedChildren, viewIn, viewOf,
} from './visible.js';

/** @import { Area, View } from './visible.js' */

/** @typedef {[number, number, number, number]} Colour red, green and blue to 255, and alpha to 1 */
/** @typedef {{element: Element, box: Area, colour: Colour | null}} PaintedBox A box with a background colour, or with an image if colour is null. */

/** Text is unreadable if it differs from its background by less than this in every channel. */
const MIN_CONTRAST = 16;
const BAND_HEIGHT_PX = 512;
const MIN_BACKDROP_STROKE_PX = 8;
export const IMAGE_TAGS = new Set(['img', 'video', 'canvas', 'svg', 'iframe', 'object', 'embed']);

/** @type {Map<string, Colour>} */
const parsedColours = new Map();

/**
 * @param {string} css a computed colour, in any colour space
 * @returns {Colour}
 */
function parseColour(css) {
  let colour = parsedColours.get(css);
  if (colour) return colour;
  if (css.startsWith('rgb')) {
    const [red = 0, green = 0, blue = 0, alpha = 1] = css.slice(css.indexOf('(') + 1).split(',').map(parseFloat);
    colour = [red, green, blue, alpha];
  } else {
    const context = /** @type {OffscreenCanvasRenderingContext2D} */ (
      new OffscreenCanvas(1, 1).getContext('2d', { willReadFrequently: true })
    );
    context.fillStyle = css;
    context.fillRect(0, 0, 1, 1);
    const [red = 0, green = 0, blue = 0, alpha = 0] = context.getImageData(0, 0, 1, 1).data;
    colour = [red, green, blue, alpha / 255];
  }
  parsedColours.set(css, colour);
  return colour;
}

/**
 * Returns the colour that an element and its ancestors paint behind its text.
 * @param {View} view
 * @returns {Colour | null} null for an image
 */
export function backdropOf(view) {
  for (const { style } of selfAndAncestors(view)) {
    if (style.backgroundImage !== 'none') return null;
    if (parseColour(style.backgroundColor)[3] === 1) break;
  }
  return backgroundColourOf(view);
}

/**
 * Works like backdropOf, but ignores images, which is enough for most text.
 * @param {View | null} view
 * @returns {Colour | null} null if unknown
 */
function backgroundColourOf(view) {
  if (!view) {
    const meta = document.querySelector('meta[name=color-scheme]')?.getAttribute('content');
    const scheme = getComputedStyle(document.documentElement).colorScheme.replace('normal', meta ?? '');
    const dark = scheme.includes('dark') && (!scheme.includes('light') || matchMedia('(prefers-color-scheme: dark)').matches);
    if (dark) return [18, 18, 18, 1];
    return window === window.top ? [255, 255, 255, 1] : (measurements().backdrop ?? null);
  }
  if (view.backgroundColour !== undefined) return view.backgroundColour;
  const own = parseColour(view.style.backgroundColor);
  const alpha = own[3];
  if (alpha === 1) return (view.backgroundColour = own);
  // On a deep page, work from the root down, so that no call recurses far.
  if (view.depth >= MAX_DEPTH && view.parent?.backgroundColour === undefined) selfAndAncestors(view).slice(1).reverse().forEach(backgroundColourOf);
  const below = backgroundColourOf(view.parent);
  if (!below || alpha === 0) return (view.backgroundColour = below);
  /** @type {(channel: 0 | 1 | 2) => number} */
  const mix = (channel) => own[channel] * alpha + below[channel] * (1 - alpha);
  return (view.backgroundColour = [mix(0), mix(1), mix(2), 1]);
}

/**
 * @param {View} view
 * @returns {Colour} the colour of its text
 */
function textColourOf({ element, style }) {
  if (!(element instanceof SVGElement) || element instanceof SVGForeignObjectElement) {
    return parseColour(style.webkitTextFillColor);
  }
  return parseColour(style.fill === 'none' ? style.stroke.replace('none', 'transparent') : style.fill);
}

/**
 * @param {View} view
 * @param {Colour | null} backdrop
 * @returns {boolean} whether the view's text can be read on that backdrop
 */
function isReadableOn(view, backdrop) {
  const textColour = textColourOf(view);
  const strength = textColour[3] * view.opacity;
  if (!backdrop) return strength >= MIN_OPACITY;
  const difference = Math.max(Math.abs(textColour[0] - backdrop[0]), Math.abs(textColour[1] - backdrop[1]), Math.abs(textColour[2] - backdrop[2]));
  return difference * strength >= MIN_CONTRAST;
}

/**
 * Reports whether a view's text is readable on the backgrounds of its ancestors.
 * @param {View} view
 * @returns {boolean}
 */
export function hasContrast(view) {
  if (isReadableOn(view, backgroundColourOf(view)) || isReadableOn(view, backdropOf(view))) return true;
  if (view.style.textShadow !== 'none' || parseFloat(view.style.webkitTextStrokeWidth) > 0) return true;
  const outline = view.element instanceof SVGTextContentElement ? paintOf(view.style.stroke, view.style.strokeOpacity) : undefined;
  if (outline !== undefined && isReadableOn(view, outline)) return true;
  return selfAndAncestors(view).some(({ style }) => style.backgroundClip.includes('text') || style.mixBlendMode === 'difference');
}

/**
 * Reports whether text that has no contrast with its ancestors lies on another element that gives it some, as a white
 * title on a photograph does.
 * @param {DOMRect} box of the text
 * @param {View} view
 * @returns {boolean}
 */
export function hasContrastWithOtherBox(box, view) {
  const ancestors = new Set(selfAndAncestors(view).map(({ element }) => element));
  let ground = view;
  // Only what is drawn within the nearest opaque ancestor can lie on its background.
  for (; ; ground = ground.parent) {
    for (const pseudo of ['::before', '::after']) {
      const style = getComputedStyle(ground.element, pseudo);
      if (style.content === 'none' || style.position !== 'absolute') continue;
      const covers = parseFloat(style.width) >= box.width && parseFloat(style.height) >= box.height / 2;
      const colour = ownBackground(style);
      if (covers && colour !== undefined && isReadableOn(view, colour)) return true;
    }
    if (!ground.parent || parseColour(ground.style.backgroundColor)[3] === 1) break;
  }
  const x = box.left + box.width / 2;
  const y = box.top + box.height / 2;
  const centre = { left: x, top: y, right: x, bottom: y };
  return (paintedBoxes().get(Math.floor(y / BAND_HEIGHT_PX)) ?? []).some(({ element, box: painted, colour }) => {
    if (!overlaps(painted, centre, 0) || ancestors.has(element) || !isReadableOn(view, colour)) return false;
    if (element instanceof SVGGeometryElement && !isPaintedAt(element, x, y)) return false;
    return selfAndAncestors(viewOf(element)).includes(ground);
  });
}

/**
 * @param {CSSStyleDeclaration} style
 * @returns {Colour | null | undefined} its background colour, null for an image, or undefined for none
 */
export function ownBackground(style) {
  if (style.backgroundImage !== 'none') return null;
  const colour = parseColour(style.backgroundColor);
  return colour[3] > 0.2 ? colour : undefined;
}

/**
 * @param {string} paint a computed fill or stroke
 * @param {string} opacity
 * @returns {Colour | null | undefined} its colour, null for a gradient or a pattern, or undefined for none
 */
function paintOf(paint, opacity) {
  if (paint === 'none') return undefined;
  const colour = paint.startsWith('url') ? null : parseColour(paint);
  return (colour?.[3] ?? 1) * Number(opacity) > 0.2 ? colour : undefined;
}

/**
 * @param {SVGGeometryElement} shape
 * @param {number} x
 * @param {number} y
 * @returns {boolean} whether its fill, or its stroke if it has no fill, covers that point of the viewport
 */
function isPaintedAt(shape, x, y) {
  const point = new DOMPoint(x, y).matrixTransform(shape.getScreenCTM()?.inverse());
  const { fill, fillOpacity } = viewOf(shape).style;
  return paintOf(fill, fillOpacity) === undefined ? shape.isPointInStroke(point) : shape.isPointInFill(point);
}

/**
 * @param {View} view
 * @returns {PaintedBox | null} what the element itself paints
 */
function paintedBoxOf(view) {
  const { element, style, tag } = view;
  const isShape = element instanceof SVGGeometryElement;
  const isImage = IMAGE_TAGS.has(tag) || tag === 'image' || tag === 'use';
  const colour = isImage ? null : isShape ? paintOf(style.fill, style.fillOpacity) : ownBackground(style);
  if (colour !== undefined) return isBoxVisible(view) ? { element, box: element.getBoundingClientRect(), colour } : null;
  // A ring of a doughnut chart is a thick stroke, which lies partly outside the shape's box.
  const stroke = isShape ? paintOf(style.stroke, style.strokeOpacity) : undefined;
  if (!isShape || stroke === undefined || view.opacity < MIN_OPACITY || style.visibility !== 'visible') return null;
  const drawing = element.ownerSVGElement?.getBoundingClientRect();
  const isThick = parseFloat(style.strokeWidth) * Math.hypot(element.getScreenCTM()?.a ?? 1, element.getScreenCTM()?.b ?? 0) >= MIN_BACKDROP_STROKE_PX;
  return drawing && isThick ? { element, box: drawing, colour: stroke } : null;
}

/**
 * Returns every box that paints something, indexed by the horizontal bands that it crosses.
 * @returns {Map<number, PaintedBox[]>}
 */
function paintedBoxes() {
  const known = measurements();
  if (known.painters) return known.painters;
  /** @type {Map<number, PaintedBox[]>} */
  const bands = (known.painters = new Map());
  const pending = [viewOf(document.documentElement)];
  for (let view = pending.pop(); view; view = pending.pop()) {
    if (view.gone) continue;
    for (const child of renderedChildren(view)) if (child instanceof Element) pending.push(viewIn(view, child));
    const painted = paintedBoxOf(view);
    if (painted) addToBands(bands, painted);
  }
  return bands;
}

/**
 * @param {Map<number, PaintedBox[]>} bands
 * @param {PaintedBox} painter
 */
function addToBands(bands, painter) {
  for (let band = Math.floor(painter.box.top / BAND_HEIGHT_PX); band * BAND_HEIGHT_PX <= painter.box.bottom; band++) {
    const filed = bands.get(band) ?? [];
    filed.push(painter);
    bands.set(band, filed);
  }
}

/**
 * Returns the empty, opaque boxes that are positioned over the page and scroll with it.
 * @returns {Map<number, PaintedBox[]>}
 */
export function blankCovers() {
  /** @type {Map<number, PaintedBox[]>} */
  const bands = new Map();
  for (const element of document.querySelectorAll('div, span')) {
    if (element.firstElementChild || element.textContent?.trim()) continue;
    const style = getComputedStyle(element);
    if (style.position !== 'absolute' || style.transform !== 'none' || style.clipPath !== 'none' || style.mixBlendMode !== 'normal') continue;
    const colour = ownBackground(style);
    const view = viewOf(element);
    if (colour?.[3] !== 1 || view.opacity < 1 || style.maskImage !== 'none' || !isBoxVisible(view)) continue;
    addToBands(bands, { element, box: intersection(element.getBoundingClientRect(), view.bounds), colour });
  }
  return bands;
}

/**
 * Reports whether text is entirely under an empty, opaque box. If the paint order is uncertain, the text counts as
 * visible.
 * @param {DOMRect} box of the text
 * @param {View} view
 * @returns {boolean}
 */
export function isUnderCover(box, view) {
  const bands = measurements().covers;
  const covers = bands?.size ? bands.get(Math.floor(box.top / BAND_HEIGHT_PX)) : null;
  return Boolean(covers?.some(({ element, box: cover }) => {
    if (box.left < cover.left - 1 || box.right > cover.right + 1 || box.top < cover.top - 2 || box.bottom > cover.bottom + 2) return false;
    const [above, below] = [selfAndAncestors(viewOf(element)), selfAndAncestors(view)];
    const coverOnly = above.filter((at) => !below.includes(at));
    const textOnly = below.filter((at) => !above.includes(at));
    // Scrolling would move the cover off the text.
    if ([...textOnly, ...coverOnly].some(({ scrolls, style }) => scrolls || /fixed|sticky/.test(style.position))) return false;
    const coverLayer = Math.min(...coverOnly.map(({ style }) => parseInt(style.zIndex, 10)).filter(Number.isFinite), Infinity);
    const textLayer = Math.max(...textOnly.map(layerOf), -0.5);
    const lead = (Number.isFinite(coverLayer) ? coverLayer : 0) - textLayer;
    return lead > 0 || (lead === 0 && Boolean(view.element.compareDocumentPosition(element) & Node.DOCUMENT_POSITION_FOLLOWING));
  }));
}

/**
 * @param {View} view
 * @returns {View[]} the view and its ancestors
 */
function selfAndAncestors(view) {
  const views = [];
  for (let at = /** @type {View | null} */ (view); at; at = at.parent) views.push(at);
  return views;
}

/**
 * @param {View} view
 * @returns {number} its z-index; -0.5 for a box that is painted with the flow
 */
function layerOf({ style }) {
  const lifted = isContainingBlock(style, 'absolute') || style.opacity !== '1' || style.isolation !== 'auto' || style.willChange !== 'auto';
  return style.zIndex === 'auto' ? (lifted ? 0 : -0.5) : Number(style.zIndex);
}
