// Runs in our isolated world. It uses no clipboard, because all spaces share the browser's.
/* exported paste */

/**
 * Sends a paste event to the focused element.
 * @param {string} text
 * @returns {boolean} true if the page left it to the browser to insert the text
 */
function paste(text) {
  let target = document.activeElement;
  while (target?.shadowRoot?.activeElement) target = target.shadowRoot.activeElement;
  const clipboardData = new DataTransfer();
  clipboardData.setData('text/plain', text);
  return (target ?? document).dispatchEvent(new ClipboardEvent('paste', { clipboardData, bubbles: true, cancelable: true, composed: true }));
}
