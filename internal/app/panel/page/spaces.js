// This module shows the list of spaces and their help requests, and the heading, controls and details of the selected one.

import { decide } from './connection.js';
import { announce, byId, clock, deadline, field, fromTemplate, make, part, reconcile, write, writePill } from './dom.js';
import { SteadyButtons } from './steady.js';
import { showActions } from './trail.js';

const confirmEnd = /** @type {HTMLDialogElement} */ (byId('confirm-end'));

/** @type {Space | undefined} */
let chosen;
/** @type {Space[]} */
let known = [];
/** @type {number | undefined} The id of the selected space. It stays when that space ends, as long as there are others. */
let selected;
/** @type {Map<string, string>} The unsent notes, by requestOf. */
const notes = new Map();
const note = field('help-note');

// Take is the way to stop an agent, so only a change of space delays it.
const takeButton = new SteadyButtons();
const returnButtons = new SteadyButtons();
// On a narrow screen the sidebar is above these buttons, and moves them.
new ResizeObserver(() => returnButtons.disarm()).observe(byId('rail'));

/** @param {Space | undefined} space @returns {string} What Give back would answer. */
const requestOf = (space) => `${space?.id} ${space?.ownership} ${space?.help?.deadline}`;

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
  // Only the user changes the selection, so that a press or a key can't land in another space.
  if (spaces.length === 0) selected = undefined;
  selected ??= (spaces.find(({ help }) => help) ?? spaces.find(isHeld) ?? spaces[0])?.id;
  const before = chosen;
  chosen = spaces.find(({ id }) => id === selected);
  if (known.length === 0 && chosen) takeButton.disarm();
  known = spaces;
  if (chosen?.id !== before?.id && byId('space').contains(document.activeElement)) byId('spaces-title').focus({ preventScroll: true });
  if (requestOf(chosen) !== requestOf(before)) {
    returnButtons.disarm();
    note.value = notes.get(requestOf(chosen)) ?? '';
  }

  /** @param {number} id */
  function select(id) {
    selected = id;
    onChoice();
  }
  showHelpRequests(spaces, select);
  reconcile(byId('spaces'), spaces, (space) => {
    const item = fromTemplate('space-template');
    part(item, 'button').onclick = () => select(space.id);
    return item;
  }, (item, space) => {
    write(part(item, '.name'), space.name);
    write(part(item, '.place'), summary(space));
    writePill(part(item, '.pill'), owner(space));
    part(item, 'button').ariaCurrent = String(space === chosen);
  });
  byId('no-spaces').hidden = byId('no-space').hidden = spaces.length > 0;
  byId('space-ended').hidden = Boolean(chosen) || spaces.length === 0;
  byId('space').hidden = !chosen;
  if (chosen) showFacts(chosen);
  return chosen;
}

/** @param {Space[]} spaces @param {(id: number) => void} select */
function showHelpRequests(spaces, select) {
  const requests = spaces.flatMap((space) => space.help ? [{ ...space.help, id: requestOf(space), space }] : []);
  reconcile(byId('helps'), requests, (request) => {
    const card = fromTemplate('help-template');
    write(part(card, '.what'), request.prompt);
    write(part(card, '.space'), request.space.name);
    part(card, '.show').ariaLabel = `Show the page of ${request.space.name}`;
    part(card, '.show').onclick = () => {
      select(request.space.id);
      byId('space-name').focus({ preventScroll: true });
      byId('space').scrollIntoView();
    };
    announce(`The agent in ${request.space.name} asks for help until ${clock(request.deadline)}: ${request.prompt}`);
    return card;
  }, (card, request) => write(part(card, '.when'), deadline(request.deadline)));
}

/** @param {Space} space */
function showFacts(space) {
  write(byId('space-name'), space.name);
  writePill(byId('space-owner'), owner(space));
  takeButton.refresh();
  returnButtons.refresh();
  byId('help').hidden = !space.help;
  write(byId('help-prompt'), space.help?.prompt ?? '');
  write(byId('help-deadline'), space.help ? `until ${deadline(space.help.deadline)}` : '');
  const logins = (space.logins ?? []).map(({ site, until }) => ({ id: until ? `${site} until ${clock(until)}` : site }));
  reconcile(byId('logins'), logins, ({ id }) => make('li', 'foreign', id), () => {});
  write(byId('logins-title'), logins.length > 0 ? 'Logins' : 'No logins');
  showActions(space.name);
}

/** @param {string} label @param {string} verb */
const returnControl = (label, verb) => decide(label, verb, { space: chosen?.id, help: chosen?.help?.deadline, note: note.value });

takeButton.add(byId('take'), () => decide('Take', 'take', { space: chosen?.id }), () => !isHeld(chosen));
returnButtons.add(byId('give-back'), () => returnControl('Give back', 'giveBack'), () => isHeld(chosen));
returnButtons.add(byId('help-cancel'), () => returnControl('I can’t help', 'cancelHelp'));
note.oninput = () => notes.set(requestOf(chosen), note.value);
byId('help').onsubmit = (event) => {
  event.preventDefault();
  byId('give-back').focus();
};
byId('end').onclick = () => {
  const space = chosen;
  write(byId('confirm-end-name'), `“${space?.name}”`);
  confirmEnd.returnValue = '';
  confirmEnd.onclose = () => {
    if (confirmEnd.returnValue === 'end') decide('End', 'end', { space: space?.id });
  };
  confirmEnd.showModal();
};
