// This module shows what a page opens outside its screenshot: a dialog, or the list of a <select>.

import { byId, field, make, write } from './dom.js';

const options = /** @type {HTMLSelectElement} */ (byId('page-menu-options'));

/**
 * @param {Tab | undefined} tab
 * @param {Tab | undefined} before The same tab, as it was shown so far.
 * @param {boolean} held
 */
export function showPopups(tab, before, held) {
  const { dialog, menu } = tab ?? {};
  for (const [id, content] of Object.entries({ 'page-dialog': dialog, 'page-menu': menu })) {
    if (!content && byId(id).contains(document.activeElement)) byId(held ? 'keys' : 'screen').focus({ preventScroll: true });
    byId(id).hidden = !content;
  }
  for (const id of ['page-dialog-text', 'page-dialog-accept', 'page-dialog-dismiss']) field(id).disabled = !held;
  if (dialog && JSON.stringify(dialog) !== JSON.stringify(before?.dialog)) fillDialog(dialog);
  if (menu && JSON.stringify(menu) !== JSON.stringify(before?.menu)) fillMenu(menu);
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
  options.replaceChildren(...menu.map(({ index, label, selected }) => Object.assign(make('option', '', label), { value: index, selected })));
  takeKeys(options.id);
}

/** @param {(input: object) => void} send */
export function answerPopups(send) {
  /** @param {string} id @param {() => object} accepted @param {object} dismissed */
  function answer(id, accepted, dismissed) {
    byId(id).onsubmit = (event) => {
      event.preventDefault();
      send(accepted());
    };
    byId(`${id}-dismiss`).onclick = () => send(dismissed);
    byId(id).onkeydown = (event) => {
      if (event.key === 'Escape') send(dismissed);
    };
  }
  const chosen = () => ({ kind: 'choose', index: Number(options.value || -1) });
  answer('page-dialog', () => ({ kind: 'acceptDialog', text: field('page-dialog-text').value }), { kind: 'dismissDialog' });
  answer('page-menu', chosen, { kind: 'choose', index: -1 });
  options.onclick = (event) => {
    if (event.target instanceof HTMLOptionElement) send(chosen());
  };
  options.onkeydown = (event) => {
    if (event.key !== 'Enter') return;
    event.preventDefault();
    if (!event.repeat) send(chosen());
  };
}
