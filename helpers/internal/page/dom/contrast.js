// Whether text differs from what is painted behind it.

import { MAX_DEPTH } from './deep.js';
import {
  common, drawnChildren, FAINTEST_OPACITY, holdsPositioned, isBoxSeen, overlaps, survey, viewIn, viewOf,
} from './visible.js';

/** @import { Area, View } from './visible.js' */

/** @typedef {[number, number, number, number]} Colour red, green and blue to 255, and alpha to 1 */
/** @typedef {{element: Element, box: Area, colour: Colour | null}} Painter a box with a colour, or with a picture */

/** Below this difference in every channel, text melts into its background. */
const FAINTEST_DIFFERENCE = 16;
const PAINTER_BAND_PX = 512;
export const PICTURES = new Set(['img', 'video', 'canvas', 'svg', 'iframe', 'object', 'embed']);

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
    const pen = /** @type {OffscreenCanvasRenderingContext2D} */ (
      new OffscreenCanvas(1, 1).getContext('2d', { willReadFrequently: true })
    );
    pen.fillStyle = css;
    pen.fillRect(0, 0, 1, 1);
    const [red = 0, green = 0, blue = 0, alpha = 0] = pen.getImageData(0, 0, 1, 1).data;
    colour = [red, green, blue, alpha / 255];
  }
  parsedColours.set(css, colour);
  return colour;
}

/**
 * What an element and its ancestors paint behind its text.
 * @param {View} view
 * @returns {Colour | null} null for a picture
 */
export function backdropOf(view) {
  for (const { style } of lineageOf(view)) {
    if (style.backgroundImage !== 'none') return null;
    if (parseColour(style.backgroundColor)[3] === 1) break;
  }
  return groundColourOf(view);
}

/**
 * backdropOf without a look at pictures, which is enough for most text.
 * @param {View | null} view
 * @returns {Colour | null} null if unknown
 */
function groundColourOf(view) {
  if (!view) {
    const meta = document.querySelector('meta[name=color-scheme]')?.getAttribute('content');
    const scheme = getComputedStyle(document.documentElement).colorScheme.replace('normal', meta ?? '');
    const dark = scheme.includes('dark') && (!scheme.includes('light') || matchMedia('(prefers-color-scheme: dark)').matches);
    if (dark) return [18, 18, 18, 1];
    return window === window.top ? [255, 255, 255, 1] : (survey().backdrop ?? null);
  }
  if (view.groundColour !== undefined) return view.groundColour;
  const own = parseColour(view.style.backgroundColor);
  const alpha = own[3];
  if (alpha === 1) return (view.groundColour = own);
  // On a deep page, work from the root down, so that no call recurses far.
  if (view.depth >= MAX_DEPTH && view.parent?.groundColour === undefined) lineageOf(view).slice(1).reverse().forEach(groundColourOf);
  const below = groundColourOf(view.parent);
  if (!below || alpha === 0) return (view.groundColour = below);
  /** @type {(channel: 0 | 1 | 2) => number} */
  const mix = (channel) => own[channel] * alpha + below[channel] * (1 - alpha);
  return (view.groundColour = [mix(0), mix(1), mix(2), 1]);
}

/**
 * @param {View} view
 * @returns {Colour} that of its text
 */
function inkOf({ element, style }) {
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
function readsOn(view, backdrop) {
  const ink = inkOf(view);
  const strength = ink[3] * view.opacity;
  if (!backdrop) return strength >= FAINTEST_OPACITY;
  const difference = Math.max(Math.abs(ink[0] - backdrop[0]), Math.abs(ink[1] - backdrop[1]), Math.abs(ink[2] - backdrop[2]));
  return difference * strength >= FAINTEST_DIFFERENCE;
}

/**
 * Whether a view's text can be read on the backgrounds of its ancestors.
 * @param {View} view
 * @returns {boolean}
 */
export function standsOut(view) {
  if (readsOn(view, groundColourOf(view)) || readsOn(view, backdropOf(view))) return true;
  if (view.style.textShadow !== 'none' || parseFloat(view.style.webkitTextStrokeWidth) > 0) return true;
  return lineageOf(view).some(({ style }) => style.backgroundClip.includes('text') || style.mixBlendMode === 'difference');
}

/**
 * Whether text that melts into its ancestors lies on something else that sets
 * it off, as a white title does on a photograph.
 * @param {DOMRect} box of the text
 * @param {View} view
 * @returns {boolean}
 */
export function isOnOtherPaint(box, view) {
  const ancestors = new Set(lineageOf(view).map(({ element }) => element));
  let ground = view;
  // Only what is drawn within the nearest opaque ancestor can lie on its background.
  for (; ; ground = ground.parent) {
    for (const pseudo of ['::before', '::after']) {
      const style = getComputedStyle(ground.element, pseudo);
      if (style.content === 'none' || style.position !== 'absolute') continue;
      const covers = parseFloat(style.width) >= box.width && parseFloat(style.height) >= box.height / 2;
      const colour = paintOf(style);
      if (covers && colour !== undefined && readsOn(view, colour)) return true;
    }
    if (!ground.parent || parseColour(ground.style.backgroundColor)[3] === 1) break;
  }
  const x = box.left + box.width / 2;
  const y = box.top + box.height / 2;
  const centre = { left: x, top: y, right: x, bottom: y };
  return (painters().get(Math.floor(y / PAINTER_BAND_PX)) ?? []).some(({ element, box: painted, colour }) => {
    if (!overlaps(painted, centre, 0) || ancestors.has(element) || !readsOn(view, colour)) return false;
    return lineageOf(viewOf(element)).includes(ground);
  });
}

/**
 * @param {CSSStyleDeclaration} style
 * @returns {Colour | null | undefined} its background: a colour, null for a picture, or nothing
 */
export function paintOf(style) {
  if (style.backgroundImage !== 'none') return null;
  const colour = parseColour(style.backgroundColor);
  return colour[3] > 0.2 ? colour : undefined;
}

/**
 * Every box that paints something, filed under the horizontal bands it crosses.
 * @returns {Map<number, Painter[]>}
 */
function painters() {
  const known = survey();
  if (known.painters) return known.painters;
  /** @type {Map<number, Painter[]>} */
  const bands = (known.painters = new Map());
  const pending = [viewOf(document.documentElement)];
  for (let view = pending.pop(); view; view = pending.pop()) {
    if (view.gone) continue;
    const { element } = view;
    for (const child of drawnChildren(view)) if (child instanceof Element) pending.push(viewIn(view, child));
    const colour = PICTURES.has(element.localName) ? null : paintOf(view.style);
    if (colour === undefined || !isBoxSeen(view)) continue;
    fileInBands(bands, { element, box: element.getBoundingClientRect(), colour });
  }
  return bands;
}

/**
 * @param {Map<number, Painter[]>} bands
 * @param {Painter} painter
 */
function fileInBands(bands, painter) {
  for (let band = Math.floor(painter.box.top / PAINTER_BAND_PX); band * PAINTER_BAND_PX <= painter.box.bottom; band++) {
    const filed = bands.get(band) ?? [];
    filed.push(painter);
    bands.set(band, filed);
  }
}

/**
 * The blank, opaque boxes that are laid over the page and scroll with it.
 * @returns {Map<number, Painter[]>}
 */
export function blankCovers() {
  /** @type {Map<number, Painter[]>} */
  const bands = new Map();
  for (const element of document.querySelectorAll('div, span')) {
    if (element.firstElementChild || element.textContent?.trim()) continue;
    const style = getComputedStyle(element);
    if (style.position !== 'absolute' || style.transform !== 'none' || style.clipPath !== 'none' || style.mixBlendMode !== 'normal') continue;
    const colour = paintOf(style);
    const view = viewOf(element);
    if (colour?.[3] !== 1 || view.opacity < 1 || style.maskImage !== 'none' || !isBoxSeen(view)) continue;
    fileInBands(bands, { element, box: common(element.getBoundingClientRect(), view.bounds), colour });
  }
  return bands;
}

/**
 * Whether text lies wholly under a blank cover. Where the order of painting is
 * in doubt, the text counts as seen.
 * @param {DOMRect} box of the text
 * @param {View} view
 * @returns {boolean}
 */
export function isUnderCover(box, view) {
  const bands = survey().covers;
  const covers = bands?.size ? bands.get(Math.floor(box.top / PAINTER_BAND_PX)) : null;
  return Boolean(covers?.some(({ element, box: cover }) => {
    if (box.left < cover.left - 1 || box.right > cover.right + 1 || box.top < cover.top - 2 || box.bottom > cover.bottom + 2) return false;
    const [above, below] = [lineageOf(viewOf(element)), lineageOf(view)];
    const coverOnly = above.filter((at) => !below.includes(at));
    const textOnly = below.filter((at) => !above.includes(at));
    // Scrolling would part the two.
    if ([...textOnly, ...coverOnly].some(({ scrolls, style }) => scrolls || /fixed|sticky/.test(style.position))) return false;
    const coverLayer = Math.min(...coverOnly.map(({ style }) => parseInt(style.zIndex, 10)).filter(Number.isFinite), Infinity);
    const textLayer = Math.max(...textOnly.map(layerOf), -0.5);
    const lead = (Number.isFinite(coverLayer) ? coverLayer : 0) - textLayer;
    return lead > 0 || (lead === 0 && Boolean(view.element.compareDocumentPosition(element) & Node.DOCUMENT_POSITION_FOLLOWING));
  }));
}

/**
 * @param {View} view
 * @returns {View[]} it and its ancestors
 */
function lineageOf(view) {
  const views = [];
  for (let at = /** @type {View | null} */ (view); at; at = at.parent) views.push(at);
  return views;
}

/**
 * @param {View} view
 * @returns {number} its z-index; -0.5 for a box that is painted with the flow
 */
function layerOf({ style }) {
  const lifted = holdsPositioned(style, 'absolute') || style.opacity !== '1' || style.isolation !== 'auto' || style.willChange !== 'auto';
  return style.zIndex === 'auto' ? (lifted ? 0 : -0.5) : Number(style.zIndex);
}
