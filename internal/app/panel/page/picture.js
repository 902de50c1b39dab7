// This module draws the picture of an approval request.

import { byId, part } from './dom.js';

const enlarged = /** @type {HTMLDialogElement} */ (byId('enlarged'));

/** @param {Picture} picture @param {ImageBitmap} image @returns {HTMLCanvasElement} In CSS pixels, with the target outlined. */
function outlined({ width, height, target }, image) {
  const canvas = Object.assign(document.createElement('canvas'), { width, height, role: 'img', ariaLabel: 'The page when the agent asked' });
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
  pen.drawImage(image, 0, 0, width, height);
  if (target) {
    const gap = 6;
    pen.roundRect(target.x - gap, target.y - gap, target.width + 2 * gap, target.height + 2 * gap, gap);
    Object.assign(pen, { lineWidth: gap, strokeStyle: '#f08c00' }).stroke();
  }
  return canvas;
}

/**
 * Returns the part of a page that shows the target with its context, which is usually above the target and towards the
 * middle.
 * @param {Picture} picture
 * @param {number} shape Its width over its height.
 * @returns {[x: number, y: number, width: number, height: number]}
 */
function surroundings({ width, height, target }, shape) {
  if (!target) return [0, 0, width, width / shape];
  const wide = Math.min(Math.max(640, target.width * 1.2, target.height * 1.2 * shape), Math.max(width, height * shape));
  const high = wide / shape;
  /** @param {number} low @param {number} value @param {number} top */
  const clamp = (low, value, top) => Math.max(low, Math.min(value, top));
  const margin = Math.max(0, Math.min(40, (wide - target.width) / 2));
  const x = clamp(target.x + target.width + margin - wide, (width - wide) / 2, target.x - margin);
  const y = target.y - (high - target.height) * 0.8;
  return [clamp(0, x, width - wide), clamp(0, y, height - high), wide, high];
}

/**
 * Shows a request's target on its card. Pressing it shows the whole page.
 * @param {Picture} header
 * @param {ImageBitmap} image
 */
export function showTarget(header, image) {
  const card = byId('asks').querySelector(`[data-id="${CSS.escape(header.of)}"]`);
  if (!card) return;
  const picture = { ...header, width: header.width || image.width, height: header.height || image.height };
  const whole = outlined(picture, image);
  const excerpt = /** @type {HTMLCanvasElement} */ (part(card, 'canvas'));
  const pen = /** @type {CanvasRenderingContext2D} */ (excerpt.getContext('2d'));
  pen.reset();
  pen.imageSmoothingQuality = 'high';
  pen.drawImage(whole, ...surroundings(picture, excerpt.width / excerpt.height), 0, 0, excerpt.width, excerpt.height);
  part(card, '.picture').onclick = () => {
    byId('enlarged-picture').replaceChildren(whole);
    enlarged.showModal();
  };
}
