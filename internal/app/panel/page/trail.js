// This module shows the audit trail, and a space's last actions, which come from it.

import { send } from './connection.js';
import { byId, clock, field, make, reconcile, write, writePill } from './dom.js';

const kept = 1000;
const lastActions = 6;

/** @typedef {Row & { id: number }} ListedRow */

/** @type {ListedRow[]} The rows that the daemon has sent as they were written, newest first. */
let recent = [];
/** @type {Omit<Found, 'rows'> & { rows: ListedRow[] } | undefined} The daemon's answer to the latest search. */
let found;
/** @type {string | undefined} The latest search. */
let searched;
let lastId = 0;

/** @param {Row[]} rows Oldest first. @returns {ListedRow[]} Newest first. */
const listed = (rows) => rows.map((row) => ({ ...row, id: ++lastId })).reverse();

export function forgetTrail() {
  recent = [];
  found = searched = undefined;
}

/** @param {Row[]} added Oldest first. */
export function extendTrail(added) {
  recent = [...listed(added), ...recent];
  const dropped = recent.splice(kept);
  // Rows that are in neither list need a new search.
  if (found && dropped.length > 0 && Date.parse(dropped[0].time) >= Date.parse(found.until)) searched = undefined;
}

/** @param {Found} result */
export function showFound(result) {
  if (result.query !== searched) return;
  found = { ...result, rows: listed(result.rows) };
  showTrail();
}

/** @param {string} tag @param {Row} row */
function eventOf(tag, { event, details = [] }) {
  const element = make(tag, 'foreign');
  element.append(make('strong', '', event), ...details.flatMap((text) => [' ', make('span', 'foreign', text)]));
  return element;
}

/** @param {Row} row */
const resultOf = ({ result, tone }) => writePill(make('span', 'pill'), [result, tone]);

/** @param {Row} row */
function createRow(row) {
  const [line, time, event, result] = [make('tr', ''), make('td', ''), eventOf('td', row), make('td', '')];
  time.append(make('time', '', clock(row.time)));
  if (row.rule) event.append(make('span', 'rule foreign', row.rule));
  result.append(resultOf(row));
  line.append(time, make('td', 'foreign', row.space), event, make('td', 'foreign', row.origin), result);
  return line;
}

/** @param {Row} row @param {string} query The rule is that of row.contains in trail.go. */
function contains({ time, space, event, details = [], rule, origin, result }, query) {
  const text = [new Date(time).toTimeString().slice(0, 8), space, event, rule, origin, result, ...details].join(' ').toLowerCase();
  return query.toLowerCase().split(/\s+/).every((word) => text.includes(word));
}

export function showTrail() {
  const query = field('trail-filter').value.trim();
  if (query !== searched) {
    [searched, found] = [query, undefined];
    send('search', { text: query, zone: Intl.DateTimeFormat().resolvedOptions().timeZone });
  }
  const since = found ? Date.parse(found.until) : 0;
  const rows = [...recent.filter((row) => Date.parse(row.time) >= since && contains(row, query)), ...found?.rows ?? []];
  reconcile(byId('trail'), rows, createRow, () => {});
  byId('trail-table').hidden = rows.length === 0;
  byId('no-trail').hidden = rows.length > 0;
  write(byId('no-trail'), !found ? 'Searching…' : query ? 'No entry matches.' : 'Nothing has been recorded yet.');
  const count = `${rows.length} ${rows.length === 1 ? 'entry' : 'entries'}`;
  const note = found?.more ? `The newest ${count}. Search to find older ones.` : `${count}, newest first.`;
  write(byId('trail-note'), rows.length === 0 ? '' : found ? note : 'Searching older entries…');
}

field('trail-filter').oninput = showTrail;

/** @param {Row} row */
function createAction(row) {
  const item = make('li', '');
  item.append(make('time', '', clock(row.time)), eventOf('span', row), resultOf(row));
  return item;
}

/** @param {string} space */
export function showActions(space) {
  const actions = recent.filter((row) => row.space === space && row.kind !== 'run').slice(0, lastActions);
  reconcile(byId('actions'), actions, createAction, () => {});
  byId('no-actions').hidden = actions.length > 0;
}
