// This module shows the open approval requests. Approve is enabled only after the list has been unchanged and visible
// for long enough that a press can't have been meant for something else.

import { send } from './connection.js';
import { announce, byId, clock, fromTemplate, part, reconcile, write } from './dom.js';

const stillMs = 800;
const list = byId('asks');
const enlarged = /** @type {HTMLDialogElement} */ (byId('enlarged'));
let armed = false;
let arming = 0;
/** @type {EventTarget | null} The button on which a press began before it was armed. */
let pressedEarly = null;

/** @param {boolean} state */
function setArmed(state) {
  armed = state;
  for (const button of list.querySelectorAll('.approve')) button.ariaDisabled = String(!armed);
}

export function disarm() {
  setArmed(false);
  clearTimeout(arming);
  arming = setTimeout(() => setArmed(true), stillMs);
}

new ResizeObserver(disarm).observe(list);
addEventListener('focus', disarm);
addEventListener('close', disarm, { capture: true });
document.addEventListener('visibilitychange', disarm);

/** @param {Ask} ask */
function create(ask) {
  const card = fromTemplate('ask-template');
  const approve = part(card, '.approve');
  const lasting = /** @type {HTMLInputElement} */ (part(card, '.lasting input'));
  lasting.hidden = lasting.disabled = Boolean(ask.shared);
  write(part(card, '.lasting span'), ask.shared ? 'Approval covers every row of the batch.' : 'Don’t ask this again in this space');
  part(card, '.what').id = `ask-${ask.id}`;
  for (const button of card.querySelectorAll('button')) button.setAttribute('aria-describedby', `ask-${ask.id}`);

  /** @param {boolean} approved */
  function answer(approved) {
    send(approved ? 'approve' : 'deny', { ask: ask.id, forSpace: lasting.checked });
    // The next key press must not land on the next request's button.
    byId('asks-title').focus({ preventScroll: true });
    disarm();
  }
  approve.onpointerdown = approve.onkeydown = (/** @type {Event} */ event) => {
    if (!(event instanceof KeyboardEvent && event.repeat)) pressedEarly = armed ? null : approve;
  };
  approve.onclick = (event) => {
    if (armed && pressedEarly !== approve && event.detail < 2) answer(true);
    pressedEarly = null;
  };
  part(card, '.deny').onclick = (event) => {
    if (event.detail < 2) answer(false);
  };
  announce(`Waiting for you: ${ask.action}`);
  return card;
}

/** @param {HTMLElement} card @param {Ask} ask */
function update(card, ask) {
  const target = [ask.role, ask.name && `“${ask.name}”`].filter(Boolean).join(' ');
  const texts = { what: ask.action, target, where: ask.origin, space: ask.space, when: clock(ask.created), detail: ask.detail };
  for (const [name, text = ''] of Object.entries(texts)) write(part(card, `.${name}`), text);
  part(card, '.picture').hidden = !ask.pictured;
}

/** @param {Ask[]} asks */
export function showAsks(asks) {
  if (reconcile(list, asks, create, update)) disarm();
  byId('no-asks').hidden = asks.length > 0;
  byId('asks-count').hidden = asks.length === 0;
  write(byId('asks-count'), String(asks.length));
}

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
 * @param {Picture} picture
 * @param {ImageBitmap} image
 */
export function showTarget(picture, image) {
  const card = list.querySelector(`[data-id="${CSS.escape(picture.of)}"]`);
  if (!card) return;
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
