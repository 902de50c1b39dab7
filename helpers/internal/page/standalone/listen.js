// Runs in our isolated world before any of the page's scripts. These listeners therefore run first, and a page can't
// hide input from them or handle it earlier.

(() => {
  const world = /** @type {any} */ (globalThis);
  /** @type {(event: Event) => void} */
  const relay = (event) => {
    world.onPersonInput?.(event);
    world.onInput?.(event);
  };
  const types = 'pointerdown mousedown pointerup mouseup click auxclick dblclick contextmenu keydown keypress keyup beforeinput input';
  // document.open() removes every listener, so this is called again before each action.
  world.listenToInput ??= () => {
    for (const type of types.split(' ')) addEventListener(type, relay, true);
  };
  world.stopListening ??= () => {
    for (const type of types.split(' ')) removeEventListener(type, relay, true);
  };
  world.listenToInput();
})();
