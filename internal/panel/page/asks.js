// The open asks. Approve works only once the list has been still, and in
// view, for long enough that a press can't have been meant for something else.

import { send } from './connection.js';
import { announce, byId, clock, fromTemplate, part, reconcile, write } from './dom.js';

const stillMs = 800;
const list = byId('asks');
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
    // The next key must not land on the next ask's button.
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
  part(card, 'canvas').hidden = !ask.pictured;
}

/** @param {Ask[]} asks */
export function showAsks(asks) {
  if (reconcile(list, asks, create, update)) disarm();
  byId('no-asks').hidden = asks.length > 0;
  byId('asks-count').hidden = asks.length === 0;
  write(byId('asks-count'), String(asks.length));
}

/**
 * Draws the part of the page around an ask's target, and outlines the target.
 * @param {Picture} picture
 * @param {ImageBitmap} image
 */
export function showTarget({ of, width, height, target }, image) {
  const canvas = list.querySelector(`[data-id="${CSS.escape(of)}"] canvas`);
  const pen = canvas instanceof HTMLCanvasElement && canvas.getContext('2d');
  if (!pen) return;
  const shape = canvas.width / canvas.height;
  const wanted = target ? Math.max(440, target.width * 1.2, target.height * 1.2 * shape) : width;
  const shown = Math.min(wanted, Math.max(width, height * shape));
  /** @param {number} middle @param {number} span @param {number} whole */
  const start = (middle, span, whole) => Math.max(0, Math.min(middle - span / 2, whole - span));
  const left = target ? start(target.x + target.width / 2, shown, width) : 0;
  // What explains a control mostly stands above it.
  const above = target ? Math.max(0, shown / shape - target.height) / 4 : 0;
  const top = target ? start(target.y + target.height / 2 - above, shown / shape, height) : 0;

  pen.reset();
  pen.scale(canvas.width / shown, canvas.width / shown);
  pen.translate(-left, -top);
  pen.imageSmoothingQuality = 'high';
  pen.drawImage(image, 0, 0, width, height);
  if (!target) return;
  const gap = shown / 100;
  pen.roundRect(target.x - gap, target.y - gap, target.width + 2 * gap, target.height + 2 * gap, gap * 1.5);
  pen.lineWidth = gap;
  pen.strokeStyle = '#f08c00';
  pen.stroke();
}
