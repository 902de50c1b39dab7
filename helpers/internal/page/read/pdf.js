// Reads the text of the PDF in the browser's viewer. The browser parses the file in a process of its own, and the
// viewer returns the text through its postMessage interface.

import { printable } from '../dom/text.js';

const VIEWER_ORIGIN = 'chrome-extension://mhjfbmdgcfjbbpaeojofohoefgiehjai';
const MAX_LENGTH = 1_000_000;
const ASK_INTERVAL_MS = 100;

/** @type {string | undefined} */
let text;
/** @type {Promise<void> | undefined} */
let reading;
let needsPassword = false;

/**
 * @param {string} selected
 * @returns {string}
 */
function tidyText(selected) {
  const lines = printable(selected.slice(0, MAX_LENGTH).toWellFormed()).trim();
  if (selected.length > MAX_LENGTH) return `${lines}\n(The rest of this PDF is left out. saveUrl(url, path) saves the file.)`;
  return lines || '(This PDF has no text. If it is a scan, use captureScreenshot().)';
}

/** @returns {Promise<void>} */
function askViewer() {
  return new Promise((resolve) => {
    // The viewer drops messages until it has started, and then reports when the file has loaded.
    const timer = setInterval(() => postMessage({ type: 'initialize' }, VIEWER_ORIGIN), ASK_INTERVAL_MS);
    let asked = false;
    addEventListener('message', ({ source, data }) => {
      if (source !== window) return;
      if (data?.type === 'passwordPrompted') needsPassword = true;
      if (data?.type === 'getSelectedTextReply') text = tidyText(String(data.selectedText));
      if (data?.type === 'documentLoaded' && !asked) {
        asked = true;
        clearInterval(timer);
        if (data.load_state === 'failed') text = "(The browser can't open this PDF.)";
        else for (const type of ['selectAll', 'getSelectedText']) postMessage({ type }, VIEWER_ORIGIN);
      }
      if (text !== undefined) resolve();
    });
    postMessage({ type: 'initialize' }, VIEWER_ORIGIN);
  });
}

/**
 * Starts to read the PDF, if this document is the viewer.
 * @returns {string} its text, or '' if that has not arrived yet
 */
export function pdfTextSoFar() {
  if (origin === VIEWER_ORIGIN) reading ??= askViewer();
  return text ?? '';
}

/**
 * @param {number} timeoutMs
 * @returns {Promise<string>} the PDF's text, or a sentence in brackets that says why there is none
 */
export async function readPdf(timeoutMs) {
  pdfTextSoFar();
  await Promise.race([reading, new Promise((resolve) => setTimeout(resolve, timeoutMs))]);
  return text ?? `(This PDF ${needsPassword ? 'needs its password' : 'is still loading, or needs a password'}. Read the page again afterwards.)`;
}

/** @returns {boolean} whether this document is a PDF, whose viewer is then a frame inside it */
export function isPdf() {
  return document.contentType === 'application/pdf';
}
