// Runs in our isolated world of each document while the user controls its space. It reports that the user is active,
// but never what they type. The page can move or hide the banner, so its button only opens the control page, where the
// user hands control back.

(() => {
  const world = /** @type {any} */ (globalThis);
  if (world.showTakeover) return;

  const style = `
    div { position: fixed; inset: auto 0 16px; width: fit-content; max-width: min(46rem, 92vw); margin: 0 auto; box-sizing: border-box;
      display: flex; gap: 12px; align-items: center; padding: 12px 16px; border: 1px solid #fff4; border-radius: 12px; overflow-wrap: anywhere;
      font: 15px/1.4 system-ui, sans-serif; background: #1f2430; color: #fff; box-shadow: 0 4px 20px #0006 }
    b, span, small { display: block }
    small { color: #fcd34d; font-size: 13px }
    button { flex: none; font: inherit; padding: 6px 14px; border: 1px solid #fff6; border-radius: 8px; background: none; color: inherit; cursor: pointer }
    button:first-of-type { border-color: #2563eb; background: #2563eb }`;

  /** @type {HTMLElement | undefined} */
  let host;
  /** @type {HandoffView | null} */
  let shown = null;

  /**
   * @param {string} tag
   * @param {...(string | Node)} content
   */
  const make = (tag, ...content) => {
    const element = document.createElement(tag);
    element.append(...content);
    return element;
  };

  const drawBanner = () => {
    host?.remove();
    if (!shown?.banner || window !== top || !(document.documentElement instanceof HTMLElement)) return;
    const [handBackButton, hide] = [make('button', 'Give back…'), make('button', 'Hide')];
    handBackButton.addEventListener('click', (event) => event.isTrusted && world.report('person:controltab'));
    hide.addEventListener('click', () => host?.remove());
    const title = shown.prompt ? 'The agent asks for your help' : 'You have control';
    const bar = make('div', make('section', make('b', title), make('span', shown.prompt), make('small', shown.caution)), handBackButton, hide);
    Object.assign(bar, { popover: 'manual', role: 'status' });
    const sheet = new CSSStyleSheet();
    sheet.replaceSync(style);
    host = make('div');
    host.style.cssText = 'all: initial !important; display: contents !important';
    const root = host.attachShadow({ mode: 'closed' });
    root.adoptedStyleSheets = [sheet];
    root.append(bar);
    document.documentElement.append(host);
    bar.showPopover();
  };

  /** @param {Event} event */
  const reportInput = (event) => {
    if (!event.isTrusted) return;
    if (event.type === 'pointerdown') world.report('person:pressed');
    // A page can cause an input event with execCommand, but neither of these.
    if (event.type === 'keydown' || event.type === 'beforeinput') world.report('person:typed');
  };

  /** @param {HandoffView | null} view null when the agent has the space again */
  world.showTakeover = (view) => {
    shown = view;
    world.onPersonInput = view ? reportInput : undefined;
    world.listenToInput?.();
    if (!view) world.clearHighlights?.();
    else if (window === top) world.report('person:shown');
    if (document.readyState === 'loading') addEventListener('DOMContentLoaded', drawBanner);
    else drawBanner();
  };
})();
