// page.keyboard and page.mouse.

const host = require('../host');
const { checkOptions, sleep } = require('./calls');

/** @import { Options } from './calls' */
/** @import { Tab } from './tab' */

/** The bit of each modifier in CDP's input events. */
const modifierBits = { Alt: 1, Control: 2, Meta: 4, Shift: 8 };

/**
 * Returns a key or a combination as pressKey names it. Control with an editing key works on every system.
 * @param {string} key
 */
const keyName = (key) => `${key}`.replaceAll('ControlOrMeta', 'Control').replace(/\b(Shift|Control|Alt|Meta)(Left|Right)\b/g, '$1');

/** @type {(tab: Tab, key: string) => string} */
const withHeldKeys = (tab, key) => [...tab.modifiers, keyName(key)].join('+');

/**
 * Types into whatever has the focus.
 * @param {Tab} tab
 * @param {string} text
 * @param {Options} options
 */
async function typeKeys(tab, text, options) {
  const parts = options.delay ? [...text] : [text];
  let result;
  let inField = true;
  for (const [i, part] of parts.entries()) {
    const own = i < parts.length - 1 ? { ...options, noWaitAfter: true } : options;
    try {
      if (inField) result = await tab.act('typeText', [part], own);
    } catch (/** @type {any} */ error) {
      // No field has the focus, but the page may listen for keys.
      if (error?.code !== 'not_editable' || error.effect !== 'none') throw error;
      inField = false;
    }
    for (const key of inField ? '' : part) result = await tab.act('pressKey', [key === '\n' ? 'Enter' : key], own);
    if (options.delay) await sleep(options.delay);
  }
  return result;
}

/**
 * @param {Tab} tab
 * @param {'click' | 'doubleClick'} helper
 * @param {unknown} target
 * @param {Options} options
 */
function click(tab, helper, target, options) {
  const modifiers = (options.modifiers ?? [...tab.modifiers]).map(keyName);
  tab.lastClicked = target;
  if (options.delay) {
    if (modifiers.length > 0 || options.clickCount > 1) throw host.failure('bad_argument', "delay can't be combined with modifiers or clickCount", 'Leave delay out.');
    return tab.act('dragMouse', [[target, target]], options, { button: options.button, delayMs: options.delay });
  }
  return tab.act(helper, [target], options, { button: options.button, clickCount: options.clickCount, modifiers });
}

class Keyboard {
  /** @param {Tab} tab */
  constructor(tab) { this._tab = tab; }

  /** @param {string} key @param {Options} [options] */
  async press(key, options) { return this._tab.act('pressKey', [withHeldKeys(this._tab, key)], checkOptions(options, '')); }

  /** @param {string} text @param {Options} [options] */
  async type(text, options) { return typeKeys(this._tab, text, checkOptions(options, 'delay')); }

  /** @param {string} text */
  async insertText(text) { await this._tab.call('cdp', 'Input.insertText', { text }, { tab: this._tab.id }); }

  /** @param {string} key */
  async down(key) { this._tab.modifiers.add(this._modifier(key)); }

  /** @param {string} key */
  async up(key) { this._tab.modifiers.delete(this._modifier(key)); }

  /** @param {string} key */
  _modifier(key) {
    if (Object.hasOwn(modifierBits, keyName(key))) return keyName(key);
    throw host.failure('bad_argument', 'only Alt, Control, Meta and Shift can be held down', `Use keyboard.press(${host.json(key)}).`);
  }
}

class Mouse {
  /** @param {Tab} tab */
  constructor(tab) {
    this._tab = tab;
    this._at = { x: 0, y: 0 };
    this._button = 'none';
  }

  /** @param {string} type @param {Options} more */
  async _send(type, more) {
    const modifiers = Object.entries(modifierBits).reduce((sum, [key, bit]) => sum + (this._tab.modifiers.has(key) ? bit : 0), 0);
    const buttons = { left: 1, right: 2, middle: 4 }[this._button] ?? 0;
    await this._tab.call('cdp', 'Input.dispatchMouseEvent', { type, ...this._at, button: this._button, buttons, modifiers, ...more }, { tab: this._tab.id });
  }

  /** @param {number} x @param {number} y @param {Options} [options] */
  async click(x, y, options) { return click(this._tab, 'click', (this._at = { x, y }), checkOptions(options, 'button clickCount delay')); }

  /** @param {number} x @param {number} y @param {Options} [options] */
  async dblclick(x, y, options) { return click(this._tab, 'doubleClick', (this._at = { x, y }), checkOptions(options, 'button')); }

  /** @param {number} x @param {number} y @param {Options} [options] */
  async move(x, y, options) {
    const { steps = 1 } = checkOptions(options, 'steps');
    const from = this._at;
    for (let i = 1; i <= steps; i++) {
      this._at = { x: from.x + ((x - from.x) * i) / steps, y: from.y + ((y - from.y) * i) / steps };
      await (this._button === 'none' ? this._tab.act('hover', [this._at], {}) : this._send('mouseMoved', {}));
    }
  }

  /** @param {Options} [options] */
  async down(options) {
    const { button = 'left', clickCount = 1 } = checkOptions(options, 'button clickCount');
    this._button = button;
    await this._send('mousePressed', { clickCount });
  }

  /** @param {Options} [options] */
  async up(options) {
    const { button = 'left', clickCount = 1 } = checkOptions(options, 'button clickCount');
    this._button = 'none';
    await this._send('mouseReleased', { button, clickCount });
  }

  /** @param {number} dx @param {number} dy */
  async wheel(dx, dy) { return this._tab.call('scroll', { dx, dy, ...this._at, tab: this._tab.id }); }
}

/** @type {WeakMap<Tab, Mouse>} */
const mice = new WeakMap();

/** @param {Tab} tab */
function mouseOf(tab) {
  const mouse = mice.get(tab) ?? new Mouse(tab);
  mice.set(tab, mouse);
  return mouse;
}

exports.click = click;
exports.Keyboard = Keyboard;
exports.mouseOf = mouseOf;
exports.typeKeys = typeKeys;
exports.withHeldKeys = withHeldKeys;
