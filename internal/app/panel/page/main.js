// This module connects the daemon's messages to the parts of the page.

import { showAsks, waitingButtons } from './asks.js';
import { connect } from './connection.js';
import { byId, write } from './dom.js';
import { showGrants } from './grants.js';
import { forgetWatch, showFrame, showLive } from './live.js';
import { showTarget } from './picture.js';
import { showSpaces } from './spaces.js';
import { extendTrail, forgetTrail, showFound, showTrail } from './trail.js';

const problemMs = 8000;
const title = document.title;

/** @type {Space[]} */
let spaces = [];
/** @type {Ask[]} */
let asks = [];
/** @type {Grant[]} */
let grants = [];
let view = 'space';
let problemTimer = 0;

function render() {
  for (const name of ['space', 'trail']) {
    byId(`${name}-view`).hidden = view !== name;
    byId(`show-${name}`).ariaPressed = String(view === name);
  }
  showAsks(asks);
  showGrants(grants);
  const chosen = showSpaces(spaces, () => show('space'));
  showLive(view === 'space' ? chosen : undefined);
  if (view === 'trail') showTrail();
  const waiting = asks.length + spaces.filter(({ help }) => help).length;
  byId('no-asks').hidden = waiting > 0;
  byId('asks-count').hidden = waiting === 0;
  write(byId('asks-count'), String(waiting));
  document.title = waiting > 0 ? `(${waiting}) ${title}` : title;
}

/** @param {string} name */
function show(name) {
  view = name;
  render();
}

/** @param {Message} message */
function receive(message) {
  switch (message.type) {
    case 'state':
      ({ spaces = [], asks = [], grants = [] } = message);
      byId('app').hidden = byId('views').hidden = false;
      return render();
    case 'trail':
      extendTrail(message.rows);
      return render();
    case 'found':
      return showFound(message);
    case 'frame':
      return showFrame(message, message.image);
    case 'target':
      return showTarget(message, message.image);
    case 'problem':
      return showProblem(message.text);
  }
}

/** @param {string} text */
function showProblem(text) {
  const toast = byId('problem');
  write(toast, text);
  toast.hidden = false;
  clearTimeout(problemTimer);
  problemTimer = setTimeout(() => { toast.hidden = true; }, problemMs);
}

/** @param {'open' | 'lost' | 'locked'} state */
function showConnection(state) {
  const status = byId('connection');
  status.dataset.state = state;
  write(status, { open: 'Connected', lost: 'Disconnected', locked: 'Locked' }[state]);
  byId('app').inert = state !== 'open';
  byId('lost').hidden = state !== 'lost';
  byId('locked').hidden = state !== 'locked';
  if (state === 'locked') byId('app').hidden = byId('views').hidden = true;
  if (state === 'open') {
    forgetTrail();
    forgetWatch();
    waitingButtons.disarm();
  }
}

byId('show-space').onclick = () => show('space');
byId('show-trail').onclick = () => show('trail');
document.addEventListener('visibilitychange', render);

// Holding a key down presses a button only once.
addEventListener('keydown', (event) => {
  if (event.repeat && event.target instanceof HTMLButtonElement && (event.key === 'Enter' || event.key === ' ')) event.preventDefault();
}, { capture: true });

connect(receive, showConnection);
