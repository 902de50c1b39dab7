// Locator and ElementHandle. Each action is one helper call, which does the waiting and the checks.

const host = require('../host');
const { ownMatchers } = require('../expect');
const { checkChoice, checkOptions, nameTimeout, poll, timedOut } = require('./calls');
const { checkOneArgument, evaluateOn, evaluateOnAll } = require('./evaluate');
const { click, mouseOf, typeKeys, withHeldKeys } = require('./input');
const { Finder, FrameLocator } = require('./selectors');

/** @import { Options } from './calls' */

const waits = 'timeout noWaitAfter';

class Locator extends Finder {
  /**
   * Returns the locator as the helpers take it.
   * @param {{x: number, y: number}} [position]
   */
  _target(position) { return { description: this._description, steps: this._steps, position }; }

  [host.show]() { return this._target(); }
  get [ownMatchers]() { return require('./matchers').locatorMatchers; }

  /**
   * Reads a property of each match, without running the script's code in the page.
   * @param {string} property One of those in locate/properties.js, or ref or count.
   * @param {'all' | 'atMostOne' | 'one'} matches
   * @param {Options} options
   * @param {string} [name]
   * @returns {Promise<{values: any[], frame: string}>}
   */
  _read(property, matches, options = {}, name = '') {
    return this._tab.call('readLocator', this._target(), property, name, { ...this._tab.helperOptions(options), matches });
  }

  /** @param {string} property @param {Options} [options] @param {string} [name] */
  async _readOne(property, options, name) { return (await this._read(property, 'one', checkOptions(options, 'timeout'), name)).values[0]; }

  /**
   * Returns a pointer's target. A forced one is a point, so that whatever covers the element gets the input.
   * @param {Options} options
   */
  async _pointerTarget(options) {
    if (!options.force) return this._target(options.position);
    const center = await this._center(options);
    if (!options.position) return center;
    const { width, height } = await this._readOne('box');
    return { x: center.x - width / 2 + options.position.x, y: center.y - height / 2 + options.position.y };
  }

  /** @param {Options} options */
  _center({ timeout }) { return this._tab.call('elementCenter', this._target(), this._tab.helperOptions({ timeout })); }

  /** @param {Options} [options] */
  filter(options) { return this._extend(this._filterSteps(options), 'filter', options); }
  /** @param {Locator} other */
  and(other) { return this._extend([{ kind: 'and', inner: this._innerSteps(other) }], 'and', other); }
  /** @param {Locator} other */
  or(other) { return this._extend([{ kind: 'or', inner: this._innerSteps(other) }], 'or', other); }
  /** @param {Locator} parent */
  within(parent) { return parent.locator(this); }
  visible() { return this._extend([{ kind: 'visible' }], 'visible'); }
  first() { return this._extend([{ kind: 'nth', index: 0 }], 'first'); }
  last() { return this._extend([{ kind: 'nth', index: -1 }], 'last'); }
  /** @param {number} index */
  nth(index) {
    if (!Number.isInteger(index)) throw host.failure('bad_argument', `nth takes a whole number, not ${host.display(index)}`, '');
    return this._extend([{ kind: 'nth', index }], 'nth', index);
  }
  /** @returns {any} */
  contentFrame() { return new FrameLocator(this); }
  /** @param {string} description */
  describe(description) { return Object.assign(new Locator(this._tab, this._steps, description), { description: () => description }); }
  /** @returns {string | null} */
  description() { return null; }
  toString() { return this._description; }
  page() { return require('./context').pageOf(this._tab); }

  async count() { return (await this._read('count', 'all')).values.length; }
  async all() { return Array.from({ length: await this.count() }, (_, index) => this.nth(index)); }
  async allTextContents() { return (await this._read('textContent', 'all')).values; }
  async allInnerTexts() { return (await this._read('innerText', 'all')).values; }
  /** @param {Options} [options] */
  textContent(options) { return this._readOne('textContent', options); }
  /** @param {Options} [options] */
  innerText(options) { return this._readOne('innerText', options); }
  /** @param {Options} [options] */
  innerHTML(options) { return this._readOne('innerHTML', options); }
  /** @param {Options} [options] */
  inputValue(options) { return this._readOne('value', options); }
  /** @param {string} name @param {Options} [options] */
  getAttribute(name, options) { return this._readOne('attribute', options, name); }
  /** @param {Options} [options] */
  ariaSnapshot(options) { return this._readOne('ariaSnapshot', options); }
  /** @param {Options} [options] */
  async isVisible(options) { return (await this._read('visible', 'atMostOne', checkOptions(options, 'timeout'))).values[0] === true; }
  /** @param {Options} [options] */
  async isHidden(options) { return !(await this.isVisible(options)); }
  /** @param {Options} [options] */
  isEnabled(options) { return this._readOne('enabled', options); }
  /** @param {Options} [options] */
  async isDisabled(options) { return !(await this.isEnabled(options)); }
  /** @param {Options} [options] */
  isEditable(options) { return this._readOne('editable', options); }
  /** @param {Options} [options] */
  async isChecked(options) { return (await this._readOne('checked', options)) === true; }

  /** @param {Options} [options] */
  async boundingBox(options) {
    const box = await this._readOne('box', options);
    const frame = this._steps.findLastIndex(({ kind }) => kind === 'frame');
    if (!box || frame < 0) return box;
    const owner = new Locator(this._tab, this._steps.slice(0, frame), this._description);
    const outer = await owner.boundingBox();
    for (const [axis, side] of [['x', 'left'], ['y', 'top']]) {
      box[axis] += outer[axis];
      for (const style of [`border-${side}-width`, `padding-${side}`]) box[axis] += parseFloat(await owner._readOne('css', {}, style));
    }
    return box;
  }

  /** @param {Options} [given] */
  async waitFor(given) {
    const { state = 'visible', ...options } = checkOptions(given, 'state timeout');
    checkChoice('state', state, ['attached', 'detached', 'visible', 'hidden']);
    const ms = this._tab.timeout(options);
    const reached = await poll(ms, async () => {
      const [visible] = (await this._read('visible', 'atMostOne')).values;
      return { attached: visible !== undefined, detached: visible === undefined, visible, hidden: !visible }[/** @type {string} */ (state)];
    });
    if (!reached) throw timedOut(ms, `${this._description} to be ${state}`, 'See what is there with snapshotText().');
  }

  /** @param {string | Function} code @param {unknown} [arg] @param {Options} [options] */
  async evaluate(code, arg, options) { return evaluateOn(this._tab, await this._readOne('ref', options), code, arg); }
  /** @param {string | Function} code @param {unknown} [arg] @param {...unknown} extra */
  async evaluateAll(code, arg, ...extra) {
    checkOneArgument(extra);
    return evaluateOnAll(this, code, arg);
  }

  /** @param {string | Function} code @param {unknown} [arg] @param {Options} [options] */
  async waitForFunction(code, arg, options) {
    const ms = this._tab.timeout(checkOptions(options, 'timeout'));
    if (!(await poll(ms, async () => await this.count() > 0 && this.evaluate(code, arg, options)))) throw timedOut(ms, 'the function to return a truthy value');
  }

  /** @param {number} ref @returns {ElementHandle} */
  _handle(ref) { return new ElementHandle(this._tab, [{ kind: 'ref', value: `${ref}` }], `@${ref}`); }
  /** @param {Options} [options] */
  async elementHandle(options) { return this._handle(await this._readOne('ref', options)); }
  async elementHandles() { return (await this._read('ref', 'all')).values.map((ref) => this._handle(ref)); }

  /** @param {Options} [given] */
  async click(given) {
    const options = checkOptions(given, `button clickCount delay modifiers position force trial ${waits}`);
    if (options.trial) return this._tryPointer(options);
    const target = await this._pointerTarget(options);
    if (!options.force || await this.isEnabled()) return click(this._tab, 'click', target, options);
    // The helper refuses a disabled control, so there is no effect to report.
    const mouse = Object.assign(mouseOf(this._tab), { _at: target });
    await mouse.down({ button: options.button });
    return mouse.up({ button: options.button });
  }

  /** Makes a click's checks, and only moves the mouse. @param {Options} options */
  async _tryPointer(options) {
    const ms = this._tab.timeout(options);
    if (!(await poll(ms, () => this.isEnabled({ timeout: ms })))) throw timedOut(ms, `${this._description} to be enabled`);
    return this._tab.act('hover', [await this._pointerTarget(options)], options);
  }

  /** @param {Options} [given] */
  async dblclick(given) {
    const options = checkOptions(given, `button modifiers position force ${waits}`);
    return click(this._tab, 'doubleClick', await this._pointerTarget(options), options);
  }

  /** @param {Options} [given] */
  async tap(given) {
    const options = checkOptions(given, `position force ${waits}`);
    return this._tab.act('tap', [await this._pointerTarget(options)], options);
  }

  /** @param {Options} [given] */
  async hover(given) {
    const options = checkOptions(given, `position force ${waits}`);
    // page.mouse continues from here.
    const mouse = mouseOf(this._tab);
    const point = /** @type {{x: number, y: number}} */ (await this._pointerTarget({ ...options, force: true }));
    if (mouse._button !== 'none') return mouse.move(point.x, point.y);
    mouse._at = point;
    return this._tab.act('hover', [await this._pointerTarget(options)], options);
  }

  /** @param {Locator} target @param {Options} [given] */
  async dragTo(target, given) {
    const options = checkOptions(given, `sourcePosition targetPosition ${waits}`);
    return this._tab.act('dragMouse', [[this._target(options.sourcePosition), target._target(options.targetPosition)]], options);
  }

  /** @param {Options} [options] */
  async scrollIntoViewIfNeeded(options) { await this._center(checkOptions(options, 'timeout')); }

  /** @param {string} text @param {Options} [options] */
  async fill(text, options) { return this._tab.act('fillInput', [this._target(), text], checkOptions(options, waits)); }
  /** @param {Options} [options] */
  clear(options) { return this.fill('', options); }
  /** @param {string} key @param {Options} [options] */
  async press(key, options) { return this._tab.act('dispatchKey', [this._target(), withHeldKeys(this._tab, key)], checkOptions(options, waits)); }

  /** @param {string} text @param {Options} [given] */
  async pressSequentially(text, given) {
    const options = checkOptions(given, `delay ${waits}`);
    const [first, ...rest] = text;
    if (first === undefined) return this.focus({ timeout: options.timeout });
    // The first key also moves the focus, which focus() could only do with page-changing code.
    const result = await this._tab.act('dispatchKey', [this._target(), first === '\n' ? 'Enter' : first], { ...options, ...(rest.length > 0 && { noWaitAfter: true }) });
    return rest.length > 0 ? typeKeys(this._tab, rest.join(''), options) : result;
  }

  /** @param {string} text @param {Options} [options] */
  type(text, options) { return this.pressSequentially(text, options); }

  /** @param {boolean} checked @param {Options} [given] */
  async setChecked(checked, given) {
    const options = checkOptions(given, `force ${waits}`);
    if (!options.force) return this._tab.act('setChecked', [this._target(), checked], options);
    if ((await this.isChecked({ timeout: options.timeout })) === checked) return { effect: 'none' };
    const result = await this.click(options);
    if ((await this.isChecked()) !== checked) throw host.failure('rejected', `clicking ${this._description} did not change its state`, '');
    return result;
  }

  /** @param {Options} [options] */
  check(options) { return this.setChecked(true, options); }
  /** @param {Options} [options] */
  uncheck(options) { return this.setChecked(false, options); }

  /** @param {any} wanted Values or labels, or objects with a value, a label or an index. @param {Options} [given] */
  async selectOption(wanted, given) {
    const options = checkOptions(given, waits);
    const ms = this._tab.timeout(options);
    const choices = wanted === null ? [] : [wanted].flat();
    /** @type {{value: string, label: string}[] | null} It is null for a custom list, which only the helper can read. */
    let offered = null;
    const find = (/** @type {any} */ one) => {
      const fields = typeof one === 'object' && Object.entries(checkOptions(one, 'value label index'));
      return offered?.find((option, index) => (fields
        ? fields.every(([key, value]) => /** @type {Options} */ ({ ...option, index })[key] === value)
        : option.value === `${one}` || option.label === `${one}`));
    };
    // The helper would also take another case, or a label in place of a value, so the exact options are awaited here.
    const arrived = await poll(ms, async () => !(offered = await this._readOne('options', { timeout: ms })) || choices.every(find));
    const missing = choices.find((one) => !find(one) && (!arrived || one.index !== undefined));
    if (missing !== undefined) {
      const hint = offered ? `Its options are ${host.json(/** @type {Options[]} */ (offered).slice(0, 30).map(({ value, label }) => ({ value, label })))}.` : 'Pass its label.';
      throw nameTimeout(host.failure('not_found', `${this._description} has no option ${host.json(missing)}`, hint), !arrived);
    }
    const names = choices.map((one) => {
      const found = find(one);
      if (!found) return one.label ?? one.value ?? one;
      // The helper looks among the labels first.
      return found.label && offered?.find(({ label }) => label === found.label) === found ? found.label : found.value;
    });
    const { value, url } = await this._tab.act('selectOption', [this._target(), names.length === 1 ? names[0] : names], options);
    const [after] = url ? [] : (await this._read('options', 'all')).values;
    return after ? after.filter((/** @type {any} */ option) => option.selected).map((/** @type {any} */ option) => option.value) : [value].flat();
  }

  /** @param {string | string[]} files @param {Options} [options] */
  async setInputFiles(files, options) { return require('./files').upload(this._tab, this._target(), files, options); }

  /** @param {Options} [options] */
  focus(options) { return this.evaluate('element => element.focus()', undefined, options); }
  /** @param {Options} [options] */
  blur(options) { return this.evaluate('element => element.blur()', undefined, options); }
  /** @param {Options} [options] */
  selectText(options) { return this.evaluate('e => { e.focus(); if (e.select) e.select(); else getSelection().selectAllChildren(e); }', undefined, options); }

  /** @param {string} type @param {object} [init] @param {Options} [options] */
  dispatchEvent(type, init, options) {
    const classes = { Mouse: /^(mouse|(dbl|aux)?click|contextmenu)/, Keyboard: /^key/, Pointer: /^pointer/, Focus: /^(focus|blur)/, Drag: /^(drag|drop)/, Wheel: /^wheel/ };
    const kind = Object.entries(classes).find(([, names]) => names.test(type))?.[0] ?? '';
    const code = `(element, [type, init]) => { element.dispatchEvent(new ${kind}Event(type, init)); }`;
    return this.evaluate(code, [type, { bubbles: true, cancelable: true, composed: true, ...init }], options).catch(async (error) => {
      // There is no result to lose, so it is enough that a listener answers the dialog.
      if (error?.code !== 'dialog_open' || error.effect === 'none' || !(await this._tab.events?.deliver())) throw error;
    });
  }

  /** @param {Options} [options] */
  async screenshot(options) { return require('./files').screenshot(this._tab, checkOptions(options, 'path type scale timeout'), { target: this._target() }); }
}

/** A locator for one ref, with the methods that search inside a handle. */
class ElementHandle extends Locator {
  /** @param {string} selector */
  async $(selector) { return (await this.locator(selector).first().elementHandles())[0] ?? null; }
  /** @param {string} selector */
  $$(selector) { return this.locator(selector).elementHandles(); }
  /** @param {string} selector @param {string | Function} code @param {unknown} [arg] @param {...unknown} extra */
  $eval(selector, code, arg, ...extra) { return require('./frame').Frame.prototype.$eval.call(this, selector, code, arg, ...extra); }
  /** @param {string} selector @param {string | Function} code @param {unknown} [arg] @param {...unknown} extra */
  $$eval(selector, code, arg, ...extra) { return this.locator(selector).evaluateAll(code, arg, ...extra); }
  async contentFrame() {
    const { frame } = await new FrameLocator(this).locator(':root')._read('count', 'all');
    return this.page().frames().find((each) => each._listed?.id === frame) ?? null;
  }

  /** @param {string} selector @param {Options} [options] */
  waitForSelector(selector, options) { return require('./frame').Frame.prototype.waitForSelector.call(this, selector, options); }

  /** An element that has been removed is hidden. @param {Options} [options] */
  async isVisible(options) {
    return super.isVisible(options).catch((error) => (error?.code === 'stale_ref' ? false : Promise.reject(error)));
  }

  asElement() { return this; }
  /** A ref keeps nothing alive, so there is nothing to release. */
  dispose() { return Promise.resolve(); }
}

require('./unsupported').refuseMissing(Locator.prototype, 'locator');

exports.ElementHandle = ElementHandle;
exports.Locator = Locator;
