// This module keeps a press that was meant for something else from reaching a button.

const steadyMs = 800;

/**
 * A group of buttons that work only after what they act on has stayed the same for a moment. They ignore a press that
 * began before that, and the second click of a double click. They keep the focus while they are disabled.
 */
export class SteadyButtons {
  #armed = false;
  #timer = 0;
  /** @type {Map<HTMLElement, () => boolean>} */
  #buttons = new Map();

  /** Call it when the buttons have moved, or what they act on has changed. */
  disarm() {
    this.#armed = false;
    this.refresh();
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => {
      this.#armed = true;
      for (const button of this.#buttons.keys()) if (!button.isConnected) this.#buttons.delete(button);
      this.refresh();
    }, steadyMs);
  }

  /** Call it when a button's condition may have changed. */
  refresh() {
    for (const [button, applies] of this.#buttons) button.ariaDisabled = String(!this.#armed || !applies());
  }

  /** @param {HTMLElement} button @param {() => void} action @param {() => boolean} applies Whether it has anything to do. */
  add(button, action, applies = () => true) {
    this.#buttons.set(button, applies);
    const works = () => this.#armed && applies();
    let beganEarly = false;
    button.onpointerdown = button.onkeydown = (/** @type {Event} */ event) => {
      if (!(event instanceof KeyboardEvent && event.repeat)) beganEarly = !works();
    };
    button.onclick = (event) => {
      if (works() && !beganEarly && event.detail < 2) action();
      beganEarly = false;
    };
  }
}
