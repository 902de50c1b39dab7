// Implements browserFetch. The isolated world has the page's origin and cookies, but the page can't patch its fetch.

import { Failure } from '../dom/core.js';
import { cleanText, truncate } from '../dom/text.js';

/**
 * @param {string} url
 * @returns {string}
 */
export function absoluteUrl(url) {
  return URL.canParse(url, document.baseURI) ? new URL(url, document.baseURI).href : url;
}

/**
 * @param {{url: string, method: string, headers: [string, string][], body: string | null}} request its body is base64
 * @param {number} timeoutMs
 * @param {number} maxBytes
 * @param {RequestInit} options cache, credentials, mode and redirect
 * @returns {Promise<{url: string, status: number, headers: [string, string][], body: string}>}
 */
export async function fetchFromPage({ url, method, headers, body }, timeoutMs, maxBytes, options) {
  let request;
  try {
    const bytes = body === null ? null : Uint8Array.from(atob(body), (char) => char.charCodeAt(0));
    request = new Request(url, { ...options, method, headers, body: bytes, signal: AbortSignal.timeout(timeoutMs + 1000) });
  } catch (error) {
    throw new Failure('bad_argument', cleanText(String(error)));
  }
  try {
    const response = await fetch(request);
    if (response.type.startsWith('opaque')) {
      throw new Failure('http_error', "the request was sent, but the page can't read the response", "Remove mode: 'no-cors' or redirect: 'manual'.");
    }
    const content = await readAtMost(response, maxBytes);
    return { url: response.url, status: response.status, headers: [['content-type', response.headers.get('content-type') ?? '']], body: content };
  } catch (error) {
    if (error instanceof Failure) throw error;
    const foreign = new URL(url).origin !== location.origin;
    const hint = foreign ? 'CORS may forbid it from this page. Open that site first, or use serverFetch.' : 'See networkLog().';
    throw new Failure('http_error', `${truncate(cleanText(url), 200)} can't be fetched from this page`, hint);
  }
}

/**
 * @param {Response} response
 * @param {number} maxBytes
 * @returns {Promise<string>} its body in base64
 */
async function readAtMost(response, maxBytes) {
  const reader = response.body?.getReader();
  let binary = '';
  for (let part = await reader?.read(); part && !part.done; part = await reader?.read()) {
    for (let i = 0; i < part.value.length; i += 8192) binary += String.fromCharCode(...part.value.subarray(i, i + 8192));
    if (binary.length > maxBytes) {
      await reader?.cancel();
      throw new Failure('limit', `the response is over ${maxBytes >> 20} MB`, 'Ask for a part with a Range header, or download it.');
    }
  }
  return btoa(binary);
}
