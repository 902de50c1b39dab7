// This module shows the open approval requests.

import { decide } from './connection.js';
import { announce, byId, deadline, duration, fromTemplate, linesOf, make, part, reconcile, write } from './dom.js';
import { SteadyButtons } from './steady.js';

/** Fields after this many are folded away, unless they are a reason for the request. */
const firstFields = 8;
/** @type {Record<string, [name: string, meaning: string]>} */
const loanChoices = {
  'read-only': ['Read only', 'It can send no writing request.'],
  'every-write': ['Ask before every write', 'Each writing request waits for you.'],
  risky: ['Ask before risky steps', 'Ordinary changes go ahead without you.'],
};

const list = byId('asks');
/** @type {WeakMap<HTMLElement, string>} The request that each card shows, as JSON. */
const shown = new WeakMap();

/** The buttons of the sidebar, which move whenever a card comes, goes or grows. */
export const waitingButtons = new SteadyButtons();
const disarm = () => waitingButtons.disarm();
const moves = new ResizeObserver(disarm);
for (const section of byId('rail').children) moves.observe(section);
addEventListener('focus', disarm);
addEventListener('close', disarm, { capture: true });
document.addEventListener('visibilitychange', disarm);

/** @param {Ask} ask */
function create(ask) {
  const card = fromTemplate('ask-template');
  part(card, '.what').id = `ask-${ask.id}`;
  for (const button of card.querySelectorAll('button')) button.setAttribute('aria-describedby', `ask-${ask.id}`);

  /** @param {string} label @param {string} verb */
  function answer(label, verb) {
    const confirm = /** @type {HTMLInputElement | null} */ (card.querySelector('.choices :checked'))?.value;
    decide(label, verb, { ask: ask.id, forSpace: Boolean(card.querySelector('.lasting :checked')), confirm });
    // The next key press must not land on the next request's button.
    byId('asks-title').focus({ preventScroll: true });
    disarm();
  }
  waitingButtons.add(part(card, '.approve'), () => answer('Approve', 'approve'));
  waitingButtons.add(part(card, '.deny'), () => answer('Deny', 'deny'));
  announce(`Waiting for you: ${ask.action}`);
  return card;
}

/** @param {HTMLElement} card @param {Ask} ask */
function update(card, ask) {
  write(part(card, '.when'), deadline(ask.expires));
  const content = JSON.stringify({ ...ask, created: '', expires: '' });
  if (shown.get(card) === content) return;
  shown.set(card, content);
  disarm();

  const { title, row, key, question, method, url, fields = [], paused, kind, loan } = ask.review ?? {};
  /** @param {string | undefined} text */
  const quoted = (text) => text && `“${text}”`;
  const once = kind ? `Allow every ${kind} in this space` : 'Don’t ask this again in this space';
  const texts = {
    what: ask.action, space: ask.space, title, where: ask.origin, 'row-text': row, key, question: quoted(question), method, url,
    target: question === ask.name ? '' : [ask.role, quoted(ask.name)].filter(Boolean).join(' '),
    length: loan && `${loan.site} for ${duration(loan.seconds)}`,
    detail: ask.code || ask.detail === url ? '' : ask.detail,
    'lasting span': ask.shared ? 'Approval covers every row of the batch.' : once,
  };
  for (const [name, text = ''] of Object.entries(texts)) write(part(card, `.${name}`), text);
  const visible = {
    picture: ask.pictured, unpictured: !ask.pictured && (ask.role || title), request: method || url || fields.length > 0,
    line: method || url, paused, choices: loan, 'lasting input': !ask.shared,
  };
  for (const [name, show] of Object.entries(visible)) part(card, `.${name}`).hidden = !show;
  /** @type {HTMLInputElement} */ (part(card, '.lasting input')).disabled = Boolean(ask.shared);
  showFields(card, fields);
  // Each line has its number, so that a line that wraps can't pass for two.
  part(card, '.code').replaceChildren(...(ask.code ? linesOf(ask.code) : []).map((line) => make('li', 'foreign', line)));
  showChoices(part(card, '.choices'), ask.id, loan?.choices ?? []);
}

/** @param {HTMLElement} card @param {Field[]} fields */
function showFields(card, fields) {
  const rest = fields.filter(({ notable }, index) => index >= firstFields && !notable);
  /** @param {Field} field */
  function entryOf({ name, value, notable }) {
    const [entry, text] = [make('div', notable ? 'notable' : ''), make('dd', '')];
    text.append(...linesOf(value).map((line) => make('div', 'foreign', line)));
    entry.append(make('dt', 'foreign', name), text);
    return entry;
  }
  part(card, '.first').replaceChildren(...fields.filter((field) => !rest.includes(field)).map(entryOf));
  part(card, '.rest').replaceChildren(...rest.map(entryOf));
  part(card, 'details').hidden = rest.length === 0;
  write(part(card, 'summary'), `${rest.length} more field${rest.length > 1 ? 's' : ''}`);
}

/** @param {HTMLElement} group @param {string} name @param {string[]} choices The last is the default. */
function showChoices(group, name, choices) {
  const chosen = /** @type {HTMLInputElement | null} */ (group.querySelector(':checked'))?.value ?? '';
  group.replaceChildren(part(group, 'legend'), ...choices.map((value) => {
    const label = fromTemplate('choice-template');
    const [title, meaning] = loanChoices[value] ?? [value, ''];
    Object.assign(part(label, 'input'), { name, value, checked: value === (choices.includes(chosen) ? chosen : choices.at(-1)) });
    write(part(label, 'strong'), title);
    write(part(label, 'small'), meaning);
    return label;
  }));
}

/** @param {Ask[]} asks */
export function showAsks(asks) {
  if (reconcile(list, asks, create, update)) disarm();
}
