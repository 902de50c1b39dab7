// The live view of one space: its tabs, address and picture.

import { send } from './connection.js';
import { byId, field, make, reconcile, write } from './dom.js';
import { passInput } from './input.js';
import { answerPopups, showPopups } from './popups.js';
import { isHeld } from './spaces.js';

const screen = /** @type {HTMLCanvasElement} */ (byId('screen'));
const address = field('address');

/** @type {Space | undefined} */
let space;
/** @type {Tab | undefined} */
let tab;
/** The tab that the user chose. Without one, the view follows the agent. */
let chosen = '';
/** The tab whose frames the daemon was asked for. */
let watched = '';
/** @type {Picture | undefined} What the screen shows. */
let frame;
/** @type {number | undefined} The space that the daemon was last asked to restore. */
let restored;

const held = () => Boolean(tab) && isHeld(space);

/** @param {object} input */
function sendInput(input) {
  if (held()) send('input', { tab: tab?.id, input });
}

passInput({ held, size: () => frame ?? screen, send: sendInput });
answerPopups(sendInput);

/** @param {Space | undefined} next The space in view, if any is. */
export function showLive(next) {
  const tabs = next?.tabs ?? [];
  if (next?.id !== space?.id || isHeld(space) && !isHeld(next)) {
    chosen = '';
  } else if (isHeld(next)) {
    // Follow a tab that opens while the user has control, because a sign-in often continues there.
    chosen = tabs.findLast(({ id }) => !space?.tabs?.some((old) => old.id === id))?.id ?? chosen;
  }
  space = next;
  const before = tab;
  tab = tabs.find(({ id }) => id === chosen) ?? tabs.find(({ current }) => current) ?? tabs[0];

  const wanted = document.hidden ? '' : tab?.id ?? '';
  if (wanted !== watched) send('watch', { tab: wanted });
  watched = wanted;
  if (isHeld(space) && !tab && restored !== space?.id) {
    // After a restart no agent can reopen the tabs of a space that the user controls.
    restored = space?.id;
    send('open', { space: restored });
  }

  reconcile(byId('tabs'), tabs, createTab, (button, { id, title, url }) => {
    write(button, title || url);
    button.ariaPressed = String(id === tab?.id);
  });
  byId('browser').classList.toggle('held', held());
  if (!held() && document.activeElement === byId('keys')) screen.focus();
  for (const id of ['back', 'forward', 'reload']) field(id).disabled = !held();
  address.readOnly = !isHeld(space);
  if (document.activeElement !== address || !isHeld(space)) address.value = tab?.url ?? '';
  byId('browser').classList.toggle('openable', isHeld(space));
  const needsPassword = tab?.unauthorized && !tab.challenge && 'This site wants a user name and a password. Reload the page to enter them.';
  write(byId('caution'), isHeld(space) ? [space?.caution, needsPassword].filter(Boolean).join(' ') : '');
  showScreen();
  showPopups(tab, before?.id === tab?.id ? before : undefined, held());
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
  field('zoom').disabled = !visible;
  const noTab = `This space has no tab. ${isHeld(space) ? 'Enter an address above to open one.' : 'Take it to open one.'}`;
  write(byId('no-picture'), !tab ? noTab : tab.crashed ? 'This page has crashed.' : 'Waiting for the picture…');
}

/** @param {Picture} picture @param {ImageBitmap} image */
export function showFrame(picture, image) {
  if (picture.of !== tab?.id) return;
  frame = picture;
  if (screen.width !== image.width || screen.height !== image.height) {
    screen.width = image.width;
    screen.height = image.height;
  }
  screen.style.setProperty('--page-width', `${picture.width}px`);
  screen.getContext('2d')?.drawImage(image, 0, 0);
  showScreen();
}

for (const kind of ['back', 'forward', 'reload']) byId(kind).onclick = () => sendInput({ kind });
byId('toolbar').onsubmit = (event) => {
  event.preventDefault();
  const text = address.value.trim();
  if (!text || !isHeld(space)) return;
  if (tab) sendInput({ kind: 'go', text });
  else send('open', { space: space?.id, text });
  address.blur();
  screen.focus();
};
address.onblur = () => showLive(space);
byId('zoom').onclick = () => {
  const viewport = byId('viewport');
  byId('zoom').ariaPressed = String(viewport.classList.toggle('zoomed'));
  viewport.scrollTo((viewport.scrollWidth - viewport.clientWidth) / 2, 0);
};
