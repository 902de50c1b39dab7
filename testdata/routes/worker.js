// A dedicated, shared or service worker that posts to the address that it is sent.
function serve(event, port) {
  if (location.search === '?nest') {
    const inner = new Worker('worker.js');
    inner.onmessage = () => port.postMessage('done');
    inner.postMessage(event.data);
    return;
  }
  fetch(event.data, { method: 'POST', mode: 'no-cors', body: 'x' }).catch(() => {}).then(() => port.postMessage('done'));
}
onmessage = (event) => serve(event, event.source ?? self);
self.onconnect = ({ ports: [port] }) => { port.onmessage = (event) => serve(event, port); };
