// How elements and pages are named to a script.

import { isControl, roleOf } from './aria.js';
import { liveElement, parentOf, refMark } from './core.js';
import { nameOf } from './name.js';
import { cleanText, shortened, visibleText } from './text.js';

/**
 * An element as an error names it, such as `@4 button#save "Save"`.
 * @param {Element} element
 * @returns {string}
 */
export function described(element) {
  const className = element.classList[0];
  const mark = element.id ? `#${element.id}` : className && !isControl(element) ? `.${className}` : '';
  const name = shortened(nameOf(element) || visibleText(element), 40);
  const kind = shortened(cleanText((roleOf(element) || element.localName) + mark), 50);
  // Page text may not pass for a ref.
  return `${refMark(element)} ${`${kind}${name ? ` ${JSON.stringify(name)}` : ''}`.replace(/@(?=\d)/g, '＠')}`;
}

/**
 * @param {number} id
 * @param {boolean} amongOthers adds the words around it, which tell it from its twins
 * @returns {string}
 */
export function describeElement(id, amongOthers) {
  const element = liveElement(id);
  if (!amongOthers) return described(element);
  const own = visibleText(element);
  for (let outer = parentOf(element); outer && outer !== document.body && outer.childElementCount < 30; outer = parentOf(outer)) {
    const around = cleanText(visibleText(outer).replace(own, ' '));
    if (around) return `${described(element)} by ${JSON.stringify(shortened(around, 30)).replace(/@(?=\d)/g, '＠')}`;
  }
  return described(element);
}

/** @returns {string} */
export function pageTitle() {
  return cleanText(document.title);
}

/** @returns {Record<string, string | number>} */
export function pageInfo() {
  return {
    title: shortened(cleanText(document.title), 300),
    w: innerWidth,
    h: innerHeight,
    sx: scrollX,
    sy: scrollY,
    pw: document.scrollingElement?.scrollWidth ?? innerWidth,
    ph: document.scrollingElement?.scrollHeight ?? innerHeight,
  };
}

/**
 * Resolves at the DOM's next change, or after ms.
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
