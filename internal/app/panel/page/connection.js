// This module manages the WebSocket to the daemon. The key is stored for this tab only. A cookie would be sent to every
// other port of this host too.

const retryMs = 1000;
/** The daemon sends messages more often than this, so a longer silence means that the connection is dead. */
const silenceMs = 20_000;
const refusedCode = 4403;

/** @type {WebSocket | undefined} */
let socket;

/** @param {string} verb @param {object} [details] */
export function send(verb, details) {
  if (socket?.readyState === WebSocket.OPEN) socket.send(JSON.stringify({ do: verb, ...details }));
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
