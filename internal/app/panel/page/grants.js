// This module shows the standing grants.

import { waitingButtons } from './asks.js';
import { decide } from './connection.js';
import { byId, clock, fromTemplate, part, reconcile, write } from './dom.js';

/** @param {Grant} grant */
function create({ id }) {
  const item = fromTemplate('grant-template');
  part(item, '.allows').id = `grant-${id}`;
  part(item, 'button').setAttribute('aria-describedby', `grant-${id}`);
  waitingButtons.add(part(item, 'button'), () => {
    decide('Withdraw', 'withdraw', { grant: id });
    byId('spaces-title').focus({ preventScroll: true });
  });
  return item;
}

/** @param {HTMLElement} item @param {Grant} grant */
function update(item, { allows, space, origin, expires }) {
  write(part(item, '.allows'), allows);
  write(part(item, '.place'), [space, origin, Date.parse(expires) > 0 && `until ${clock(expires)}`].filter(Boolean).join(' · '));
}

/** @param {Grant[]} grants */
export function showGrants(grants) {
  byId('standing').hidden = grants.length === 0;
  if (reconcile(byId('grants'), grants, create, update)) waitingButtons.disarm();
}
