// This module shows what a page opens outside its screenshot: a dialog, a password prompt, or the list of a <select>.

import { announce, byId, field, make, write } from './dom.js';

const options = /** @type {HTMLSelectElement} */ (byId('page-menu-options'));
/** The id of the HTTP authentication prompt that is shown. */
let challengeId = '';

/**
 * @param {Tab | undefined} tab
 * @param {Tab | undefined} before The same tab, as it was shown so far.
 * @param {boolean} held
 */
export function showPopups(tab, before, held) {
  const { dialog, menu, challenge } = tab ?? {};
  for (const [id, content] of Object.entries({ 'page-dialog': dialog, 'page-menu': menu, 'page-auth': challenge })) {
    if (!content && byId(id).contains(document.activeElement)) byId(held ? 'keys' : 'screen').focus({ preventScroll: true });
    byId(id).hidden = !content;
  }
  for (const id of ['page-dialog-text', 'page-dialog-accept', 'page-dialog-dismiss']) field(id).disabled = !held;
  if (dialog && JSON.stringify(dialog) !== JSON.stringify(before?.dialog)) fillDialog(dialog);
  if (menu && JSON.stringify(menu) !== JSON.stringify(before?.menu)) fillMenu(menu);
  if ((challenge?.id ?? '') !== challengeId) fillChallenge(challenge);
}

/** @param {Tab['challenge']} challenge */
function fillChallenge(challenge) {
  challengeId = challenge?.id ?? '';
  // What was typed for one site must not be sent to the next.
  /** @type {HTMLFormElement} */ (byId('page-auth')).reset();
  if (!challenge) return;
  const { origin, realm } = challenge;
  write(byId('page-auth-title'), `Sign in to ${origin}`);
  const about = [realm && `The site says: “${realm}”.`, origin.startsWith('http:') && 'The connection is not encrypted.'];
  write(byId('page-auth-about'), about.filter(Boolean).join(' '));
  announce(`${origin} asks for a user name and a password.`);
  if (byId('browser').contains(document.activeElement)) byId('page-auth-user').focus();
}

/** @param {string} id Takes the keyboard, if the page had it. */
function takeKeys(id) {
  if (document.activeElement === byId('keys')) byId(id).focus();
}

/** @param {PageDialog} dialog */
function fillDialog({ type, message, defaultText }) {
  const text = field('page-dialog-text');
  write(byId('page-dialog-message'), type === 'beforeunload' ? 'Leave this page?' : message);
  text.hidden = type !== 'prompt';
  text.value = defaultText;
  byId('page-dialog-dismiss').hidden = type === 'alert';
  // Keys that were meant for the page must not confirm anything.
  takeKeys({ prompt: 'page-dialog-text', alert: 'page-dialog-accept' }[type] ?? 'page-dialog-dismiss');
  if (document.activeElement === text) text.select();
}

/** @param {NonNullable<Tab['menu']>} menu */
function fillMenu(menu) {
  options.replaceChildren();
  /** @type {HTMLElement} */
  let parent = options;
  menu.forEach(({ index, label, group, selected }, position) => {
    if (group !== menu[position - 1]?.group) {
      parent = group ? options.appendChild(Object.assign(make('optgroup', ''), { label: group })) : options;
    }
    parent.append(Object.assign(make('option', '', label), { value: index, selected }));
  });
  takeKeys(options.id);
}

/** @param {(input: object) => void} send */
export function answerPopups(send) {
  /** @param {string} id @param {() => object} accepted @param {() => object} dismissed */
  function answer(id, accepted, dismissed) {
    byId(id).onsubmit = (event) => {
      event.preventDefault();
      send(accepted());
    };
    byId(`${id}-dismiss`).onclick = () => send(dismissed());
    byId(id).onkeydown = (event) => {
      if (event.key === 'Escape') send(dismissed());
    };
  }
  const chosen = () => ({ kind: 'choose', index: Number(options.value || -1) });
  answer('page-dialog', () => ({ kind: 'acceptDialog', text: field('page-dialog-text').value }), () => ({ kind: 'dismissDialog' }));
  answer('page-menu', chosen, () => ({ kind: 'choose', index: -1 }));
  const credentials = () => ({ user: field('page-auth-user').value, password: field('page-auth-password').value });
  answer('page-auth', () => ({ kind: 'authenticate', challenge: challengeId, ...credentials() }), () => ({ kind: 'cancelAuth', challenge: challengeId }));
  options.onclick = (event) => {
    if (event.target instanceof HTMLOptionElement) send(chosen());
  };
  options.onkeydown = (event) => {
    if (event.key !== 'Enter') return;
    event.preventDefault();
    if (!event.repeat) send(chosen());
  };
}
