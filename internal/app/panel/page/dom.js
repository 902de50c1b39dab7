// These functions make all changes to the page. None of them parses markup.

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} id */
export const field = (id) => /** @type {HTMLInputElement} */ (byId(id));

/** @param {Element} parent @param {string} selector */
export const part = (parent, selector) => /** @type {HTMLElement} */ (parent.querySelector(selector));

/** @param {string} id A template with one element. */
export function fromTemplate(id) {
  const { content } = /** @type {HTMLTemplateElement} */ (byId(id));
  return /** @type {HTMLElement} */ (document.importNode(content, true).firstElementChild);
}

/**
 * Sets an element's text, without the codes that reorder or hide characters.
 * @param {Element} element
 * @param {string} text
 */
export function write(element, text) {
  const plain = text.replace(/[\p{Cc}\p{Bidi_Control}]/gu, '');
  if (element.textContent !== plain) element.textContent = plain;
}

/** @param {string} tag @param {string} className @param {string} [text] */
export function make(tag, className, text = '') {
  const element = document.createElement(tag);
  element.className = className;
  write(element, text);
  return element;
}

/** @param {HTMLElement} pill @param {[text: string, tone: string]} look */
export function writePill(pill, [text, tone]) {
  write(pill, text);
  pill.dataset.tone = tone;
  return pill;
}

/**
 * Gives a list one child for each item. A child is reused for as long as its item exists, so it keeps the focus.
 * @template {{ id: string | number }} T
 * @param {HTMLElement} list
 * @param {T[]} items
 * @param {(item: T) => HTMLElement} create
 * @param {(child: HTMLElement, item: T) => void} update
 * @returns {boolean} Whether a child came, went or moved.
 */
export function reconcile(list, items, create, update) {
  const children = /** @type {HTMLElement[]} */ ([...list.children]);
  const gone = children.filter((child) => !items.some((item) => String(item.id) === child.dataset.id));
  gone.forEach((child) => child.remove());
  let changed = gone.length > 0;
  items.forEach((item, index) => {
    const child = children.find((old) => old.dataset.id === String(item.id)) ?? create(item);
    child.dataset.id = String(item.id);
    update(child, item);
    if (list.children[index] !== child) {
      list.insertBefore(child, list.children[index] ?? null);
      changed = true;
    }
  });
  return changed;
}

/** @param {string} timestamp @returns {string} The time, with the day unless that is today. */
export function clock(timestamp) {
  const date = new Date(timestamp);
  const time = date.toLocaleTimeString([], { hour: '2-digit', minute: '2-digit', second: '2-digit', hourCycle: 'h23' });
  if (date.toDateString() === new Date().toDateString()) return time;
  return `${date.toLocaleDateString([], { month: 'short', day: 'numeric' })}, ${time}`;
}

/** @param {number} seconds @returns {string} Such as "1 h 30 min". */
export function duration(seconds) {
  const minutes = Math.round(seconds / 60);
  if (seconds < 60) return `${Math.round(seconds)} s`;
  return [minutes >= 60 && `${Math.floor(minutes / 60)} h`, minutes % 60 && `${minutes % 60} min`].filter(Boolean).join(' ');
}

/** @param {string} timestamp @returns {string} The time, and how long remains until then. */
export function deadline(timestamp) {
  const seconds = (Date.parse(timestamp) - Date.now()) / 1000;
  return `${clock(timestamp)} (${seconds < 60 ? 'under 1 min' : duration(seconds)} left)`;
}

/** @param {string} text @returns {string[]} Its lines, by JavaScript's definition of a line break. */
export const linesOf = (text) => text.split(/\r\n|[\n\r\u2028\u2029]/);

/** @param {string} text Read out by a screen reader. */
export function announce(text) {
  const kept = 10;
  const log = byId('announcer');
  log.append(make('p', '', text));
  if (log.children.length > kept) log.firstElementChild?.remove();
}
