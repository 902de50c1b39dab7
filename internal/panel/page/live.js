// The live view of one space: its tabs, address, picture and dialog.

import { send } from './connection.js';
import { byId, field, make, reconcile, write } from './dom.js';
import { passInput } from './input.js';
import { isHeld } from './spaces.js';

const screen = /** @type {HTMLCanvasElement} */ (byId('screen'));
const address = field('address');

/** @type {Space | undefined} */
let space;
/** @type {Tab | undefined} */
let tab;
/** The tab that the person chose. Without one, the view follows the agent. */
let chosen = '';
/** The tab whose frames the daemon was asked for. */
let watched = '';
/** @type {Picture | undefined} What the screen shows. */
let frame;

const held = () => Boolean(tab) && isHeld(space);

/** @param {object} input */
function sendInput(input) {
  if (held()) send('input', { tab: tab?.id, input });
}

passInput({ held, size: () => frame ?? screen, send: sendInput });

/** @param {Space | undefined} next The space in view, if any is. */
export function showLive(next) {
  const tabs = next?.tabs ?? [];
  if (next?.id !== space?.id || isHeld(space) && !isHeld(next)) {
    chosen = '';
  } else if (isHeld(next)) {
    // A tab that opens under the person's hands is where their sign-in goes on.
    chosen = tabs.findLast(({ id }) => !space?.tabs?.some((old) => old.id === id))?.id ?? chosen;
  }
  space = next;
  const before = tab;
  tab = tabs.find(({ id }) => id === chosen) ?? tabs.find(({ current }) => current) ?? tabs[0];

  const wanted = document.hidden ? '' : tab?.id ?? '';
  if (wanted !== watched) send('watch', { tab: wanted });
  watched = wanted;

  reconcile(byId('tabs'), tabs, createTab, (button, { id, title, url }) => {
    write(button, title || url);
    button.ariaPressed = String(id === tab?.id);
  });
  byId('browser').classList.toggle('held', held());
  if (!held() && document.activeElement === byId('keys')) screen.focus();
  for (const id of ['back', 'forward', 'reload']) field(id).disabled = !held();
  address.readOnly = !held();
  if (document.activeElement !== address || !held()) address.value = tab?.url ?? '';
  showScreen();
  showDialog(before?.id === tab?.id ? before?.dialog : undefined);
}

/** A new connection watches nothing yet. */
export function forgetWatch() {
  watched = '';
}

/** @param {Tab} created */
function createTab({ id }) {
  const button = make('button', 'foreign');
  button.onclick = () => {
    chosen = id;
    showLive(space);
  };
  return button;
}

function showScreen() {
  const visible = Boolean(tab && !tab.crashed && frame?.of === tab.id);
  screen.hidden = !visible;
  byId('no-picture').hidden = visible;
  write(byId('no-picture'), !tab ? 'This space has no tab.' : tab.crashed ? 'This page has crashed.' : 'Waiting for the picture…');
}

/** @param {Picture} picture @param {ImageBitmap} image */
export function showFrame(picture, image) {
  if (picture.of !== tab?.id) return;
  frame = picture;
  if (screen.width !== image.width || screen.height !== image.height) {
    screen.width = image.width;
    screen.height = image.height;
  }
  screen.getContext('2d')?.drawImage(image, 0, 0);
  showScreen();
}

/** @param {PageDialog | undefined} before The one that was shown so far. */
function showDialog(before) {
  const dialog = tab?.dialog;
  const form = byId('page-dialog');
  if (!dialog && form.contains(document.activeElement)) (held() ? byId('keys') : screen).focus({ preventScroll: true });
  form.hidden = !dialog;
  if (!dialog) return;
  const text = field('page-dialog-text');
  write(byId('page-dialog-message'), dialog.message || (dialog.type === 'beforeunload' ? 'Leave this page?' : ''));
  text.hidden = dialog.type !== 'prompt';
  byId('page-dialog-dismiss').hidden = dialog.type === 'alert';
  for (const control of [text, field('page-dialog-accept'), field('page-dialog-dismiss')]) control.disabled = !held();
  if (JSON.stringify(dialog) === JSON.stringify(before)) return;
  text.value = dialog.defaultText;
  if (document.activeElement !== byId('keys')) return;
  // Keys that were meant for the page must not accept it.
  byId({ prompt: 'page-dialog-text', alert: 'page-dialog-accept' }[dialog.type] ?? 'page-dialog-dismiss').focus();
  text.select();
}

byId('page-dialog').onsubmit = (event) => {
  event.preventDefault();
  sendInput({ kind: 'acceptDialog', text: field('page-dialog-text').value });
};
byId('page-dialog-dismiss').onclick = () => sendInput({ kind: 'dismissDialog' });

for (const kind of ['back', 'forward', 'reload']) byId(kind).onclick = () => sendInput({ kind });
byId('toolbar').onsubmit = (event) => {
  event.preventDefault();
  const typed = address.value.trim();
  sendInput({ kind: 'go', text: typed.includes('://') ? typed : `https://${typed}` });
  screen.focus();
};
address.onblur = () => showLive(space);
