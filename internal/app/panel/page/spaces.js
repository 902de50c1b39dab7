// This module shows the list of spaces, and the heading, controls and details of the selected one.

import { send } from './connection.js';
import { byId, clock, field, fromTemplate, make, part, reconcile, write, writePill } from './dom.js';
import { showActions } from './trail.js';

const confirmEnd = /** @type {HTMLDialogElement} */ (byId('confirm-end'));

/** @type {Space | undefined} */
let chosen;
/** @type {Space[]} */
let known = [];

/** @param {Space | undefined} space Whether the user controls it. */
export const isHeld = (space) => space !== undefined && space.ownership !== 'agent';

/** @param {Space} space @returns {[text: string, tone: string]} */
function owner({ help, ownership, busy }) {
  if (help) return ['Needs your help', 'ask'];
  if (ownership !== 'agent') return [ownership === 'user' ? 'Left to you' : 'You control it', 'good'];
  return busy ? ['Agent, working', 'agent'] : ['Agent, idle', ''];
}

/** @param {Space} space */
function summary({ tabs = [], logins = [] }) {
  const { url = '' } = tabs.find(({ current }) => current) ?? {};
  const place = URL.canParse(url) && new URL(url).host || url || 'No tab';
  return [place, tabs.length > 1 && `${tabs.length} tabs`, logins.length > 0 && `${logins.length} login${logins.length > 1 ? 's' : ''}`]
    .filter(Boolean).join(' · ');
}

/**
 * @param {Space[]} spaces
 * @param {() => void} onChoice Called when the user chooses one.
 * @returns {Space | undefined} The chosen one.
 */
export function showSpaces(spaces, onChoice) {
  const before = chosen;
  const still = spaces.find(({ id }) => id === before?.id);
  // Show a new request for help, unless the user is working in another space.
  const calling = spaces.find(({ id, help }) => help && !known.find((old) => old.id === id)?.help);
  chosen = (isHeld(still) ? still : calling) ?? still ?? spaces.find(isHeld) ?? spaces[0];
  known = spaces;
  if (chosen?.id !== before?.id && byId('space').contains(document.activeElement)) byId('spaces-title').focus({ preventScroll: true });

  reconcile(byId('spaces'), spaces, (space) => {
    const item = fromTemplate('space-template');
    part(item, 'button').onclick = () => {
      chosen = known.find(({ id }) => id === space.id);
      onChoice();
    };
    return item;
  }, (item, space) => {
    write(part(item, '.name'), space.name);
    write(part(item, '.place'), summary(space));
    writePill(part(item, '.pill'), owner(space));
    part(item, 'button').ariaCurrent = String(space === chosen);
  });
  byId('no-spaces').hidden = byId('no-space').hidden = spaces.length > 0;
  byId('space').hidden = !chosen;
  if (chosen) showFacts(chosen);
  return chosen;
}

/** @param {Space} space */
function showFacts(space) {
  write(byId('space-name'), space.name);
  writePill(byId('space-owner'), owner(space));
  write(byId('control'), isHeld(space) ? 'Give back' : 'Take');
  byId('help').hidden = !space.help;
  write(byId('help-prompt'), space.help?.prompt ?? '');
  if (!space.help) field('help-note').value = '';
  write(byId('caution'), isHeld(space) && space.caution || '');
  const logins = (space.logins ?? []).map(({ site, until }) => ({ id: until ? `${site} until ${clock(until)}` : site }));
  reconcile(byId('logins'), logins, ({ id }) => make('li', 'foreign', id), () => {});
  write(byId('logins-title'), logins.length > 0 ? 'Logins' : 'No logins');
  showActions(space.name);
}

/** @param {string} verb */
const tell = (verb) => send(verb, { space: chosen?.id, note: field('help-note').value });

byId('control').onclick = (event) => {
  // The second half of a double click would undo the first.
  if (event.detail < 2) tell(isHeld(chosen) ? 'giveBack' : 'take');
};
byId('help').onsubmit = (event) => {
  event.preventDefault();
  byId('control').focus();
};
byId('help-cancel').onclick = () => tell('cancelHelp');
byId('end').onclick = () => {
  const space = chosen;
  write(byId('confirm-end-name'), `“${space?.name}”`);
  confirmEnd.returnValue = '';
  confirmEnd.onclose = () => {
    if (confirmEnd.returnValue === 'end') send('end', { space: space?.id });
  };
  confirmEnd.showModal();
};
