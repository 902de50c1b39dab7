// This module manages the WebSocket to the daemon. The key is stored for this tab only. A cookie would be sent to every
// other port of this host too.

import { byId, write } from './dom.js';

const retryMs = 1000;
/** The daemon sends messages more often than this, so a longer silence means that the connection is dead. */
const silenceMs = 20_000;
const refusedCode = 4403;
/** How long a decision may go without its receipt before the user is told. */
const receiptMs = 2000;

/** @type {WebSocket | undefined} */
let socket;

/** @param {string} verb @param {object} [details] */
export function send(verb, details) {
  if (socket?.readyState === WebSocket.OPEN) socket.send(JSON.stringify({ do: verb, ...details }));
}

/** @type {Map<number, { label: string, late: boolean }>} The decisions that have no receipt yet. */
const unconfirmed = new Map();
let lastReceipt = 0;

function showUnconfirmed() {
  const labels = [...new Set([...unconfirmed.values()].filter(({ late }) => late).map(({ label }) => `“${label}”`))];
  byId('unconfirmed').hidden = labels.length === 0;
  write(byId('unconfirmed-text'), `${labels.join(', ')} may not have reached the daemon. Check, and repeat it if necessary.`);
}

byId('unconfirmed-close').onclick = () => {
  for (const [receipt, { late }] of unconfirmed) if (late) unconfirmed.delete(receipt);
  showUnconfirmed();
};

/**
 * Sends one of the user's decisions, and tells them if it doesn't arrive. It is never sent again, because it may no
 * longer be what they want.
 * @param {string} label The button's text.
 * @param {string} verb
 * @param {object} details
 */
export function decide(label, verb, details) {
  const decision = { label, late: false };
  unconfirmed.set(++lastReceipt, decision);
  send(verb, { ...details, receipt: lastReceipt });
  setTimeout(() => {
    decision.late = true;
    showUnconfirmed();
  }, receiptMs);
}

/**
 * Connects, and reconnects whenever the connection is lost.
 * @param {(message: Message) => void} onMessage
 * @param {(state: 'open' | 'lost' | 'locked') => void} onState
 */
export function connect(onMessage, onState) {
  let key = new URLSearchParams(location.search).get('key') ?? sessionStorage.getItem('key');
  history.replaceState(null, '', '/');

  /** @param {Message} message */
  function receive(message) {
    if (message.type === 'received') {
      unconfirmed.delete(message.receipt);
      return showUnconfirmed();
    }
    if (message.type !== 'hello') return onMessage(message);
    key = message.key;
    sessionStorage.setItem('key', key);
    onState('open');
  }

  function open() {
    if (!key || !/^\w+$/.test(key)) return onState('locked');
    const opened = new WebSocket(`ws://${location.host}/socket`, ['panel', key]);
    socket = opened;
    opened.binaryType = 'arraybuffer';
    let silence = setTimeout(closed, silenceMs);

    /** @param {CloseEvent} [event] */
    function closed(event) {
      clearTimeout(silence);
      opened.onclose = opened.onmessage = null;
      opened.close();
      if (event?.code === refusedCode) return onState('locked');
      onState('lost');
      setTimeout(open, retryMs);
    }

    opened.onclose = closed;
    opened.onmessage = async ({ data }) => {
      clearTimeout(silence);
      silence = setTimeout(closed, silenceMs);
      if (typeof data === 'string') return receive(JSON.parse(data));
      const newline = new Uint8Array(data).indexOf(10);
      const heading = JSON.parse(new TextDecoder().decode(data.slice(0, newline)));
      try {
        const image = await createImageBitmap(new Blob([data.slice(newline + 1)]));
        receive({ ...heading, image });
        image.close();
      } finally {
        // The next frame waits for this, so a slow link drops frames rather than lags.
        if (heading.type === 'frame') send('seen');
      }
    };
  }
  open();
}
