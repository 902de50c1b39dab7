// The audit trail, and a space's last actions, which come from it.

import { byId, clock, field, make, reconcile, write, writePill } from './dom.js';

const kept = 1000;
const lastActions = 6;

/** @type {(Entry & { id: number })[]} Newest first. */
let entries = [];
let lastId = 0;

export function forgetTrail() {
  entries = [];
}

/** @param {Entry[]} added Oldest first. */
export function extendTrail(added) {
  entries = [...added.map((entry) => ({ ...entry, id: ++lastId })).reverse(), ...entries].slice(0, kept);
}

/** @type {Record<string, string>} */
const kindNames = { run: 'Script', denial: 'Refused', ask: 'Ask', login: 'Login', person: 'You' };

/** @param {Entry} entry What a script did for the user, such as handing off, counts as done by the agent. */
const titleOf = ({ kind, run, helper }) => kind === 'person' && run ? 'Agent' : kindNames[kind] ?? helper ?? kind;

/** @param {Entry} entry @returns {[text: string, tone: string]} */
function outcome({ kind, code, effect }) {
  if (kind === 'denial') return ['denied', 'bad'];
  if (code) return [code.replaceAll('_', ' '), code === 'approval_required' || code === 'user_in_control' ? 'ask' : 'bad'];
  if (effect === 'unknown') return ['effect unknown', 'ask'];
  if (effect === 'committed' || kind === 'run' && effect) return ['done', 'good'];
  return [effect === 'none' ? 'no effect' : '', ''];
}

/** @param {string} tag @param {Entry} entry */
function eventOf(tag, entry) {
  const element = make(tag, 'foreign');
  element.append(make('strong', '', titleOf(entry)));
  for (const text of [entry.kind in kindNames && entry.helper, entry.detail, entry.target]) {
    if (text) element.append(' ', make('span', 'foreign', text));
  }
  return element;
}

/** @param {Entry} entry */
function createRow(entry) {
  const [row, time, event, result] = [make('tr', ''), make('td', ''), eventOf('td', entry), make('td', '')];
  time.append(make('time', '', clock(entry.time)));
  if (entry.rule) event.append(make('span', 'rule foreign', entry.rule));
  result.append(writePill(make('span', 'pill'), outcome(entry)));
  row.append(time, make('td', 'foreign', entry.space), event, make('td', 'foreign', entry.origin), result);
  return row;
}

export function showTrail() {
  const words = field('trail-filter').value.toLowerCase().split(/\s+/);
  const matching = entries.filter((entry) => {
    const text = [...Object.values(entry), titleOf(entry), outcome(entry)[0]].join(' ').toLowerCase();
    return words.every((word) => text.includes(word));
  });
  reconcile(byId('trail'), matching, createRow, () => {});
  byId('trail-table').hidden = matching.length === 0;
  byId('no-trail').hidden = matching.length > 0;
  write(byId('no-trail'), entries.length > 0 ? 'No entry matches.' : 'Nothing has been recorded yet.');
}

field('trail-filter').oninput = showTrail;

/** @param {Entry} entry */
function createAction(entry) {
  const item = make('li', '');
  item.append(make('time', '', clock(entry.time)), eventOf('span', entry), writePill(make('span', 'pill'), outcome(entry)));
  return item;
}

/** @param {string} space */
export function showActions(space) {
  const actions = entries.filter((entry) => entry.space === space && entry.kind !== 'run').slice(0, lastActions);
  reconcile(byId('actions'), actions, createAction, () => {});
  byId('no-actions').hidden = actions.length > 0;
}
