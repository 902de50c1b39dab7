// Describes elements and pages for a script's results and errors.

import { isControl, roleOf } from './aria.js';
import { attachedElement, parentOf, refMark } from './core.js';
import { nameOf } from './name.js';
import { cleanText, truncate, visibleText } from './text.js';

/**
 * Describes an element for an error message, such as `@4 button#save "Save"`.
 * @param {Element} element
 * @returns {string}
 */
export function elementLabel(element) {
  const className = element.classList[0];
  const mark = element.id ? `#${element.id}` : className && !isControl(element) ? `.${className}` : '';
  const name = truncate(nameOf(element) || visibleText(element), 40);
  const kind = truncate(cleanText((roleOf(element) || element.localName) + mark), 50);
  // Page text must not look like a ref.
  return `${refMark(element)} ${`${kind}${name ? ` ${JSON.stringify(name)}` : ''}`.replace(/@(?=\d)/g, '＠')}`;
}

/**
 * @param {number} id
 * @param {boolean} amongOthers whether to add nearby text, which tells it apart from similar elements
 * @returns {string}
 */
export function describeElement(id, amongOthers) {
  const element = attachedElement(id);
  if (!amongOthers) return elementLabel(element);
  const own = visibleText(element);
  for (let outer = parentOf(element); outer && outer !== document.body && outer.childElementCount < 30; outer = parentOf(outer)) {
    const around = cleanText(visibleText(outer).replace(own, ' '));
    if (around) return `${elementLabel(element)} by ${JSON.stringify(truncate(around, 30)).replace(/@(?=\d)/g, '＠')}`;
  }
  return elementLabel(element);
}

/** @returns {string} */
export function pageTitle() {
  return cleanText(document.title);
}

/**
 * @param {boolean} mobile whether innerWidth and innerHeight grow to fit a page that is too wide
 * @returns {Record<string, string | number>}
 */
export function pageInfo(mobile) {
  const viewport = mobile ? document.scrollingElement : null;
  return {
    title: truncate(cleanText(document.title), 300),
    w: viewport?.clientWidth ?? innerWidth,
    h: viewport?.clientHeight ?? innerHeight,
    sx: scrollX,
    sy: scrollY,
    pw: document.scrollingElement?.scrollWidth ?? innerWidth,
    ph: document.scrollingElement?.scrollHeight ?? innerHeight,
  };
}

/**
 * Resolves at the next DOM mutation, or after ms milliseconds.
 * @param {number} ms
 * @returns {Promise<void>}
 */
export function nextMutation(ms) {
  return new Promise((resolve) => {
    const done = () => {
      observer.disconnect();
      clearTimeout(timer);
      resolve();
    };
    const observer = new MutationObserver(done);
    const timer = setTimeout(done, ms);
    observer.observe(document, { subtree: true, childList: true, attributes: true, characterData: true });
  });
}
